package study

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/streamtest"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

var (
	first    = flag.Int("first", 0, "the first problem")
	problems = flag.Int("problems", 400, "the number of problems")
)

func TestEveryAnswerIsVerified(t *testing.T) {
	counts := map[Outcome]int{}
	for seed := *first; seed < *first+*problems; seed++ {
		p := Draw(seed)
		outcome, err := p.Judge()
		counts[outcome]++
		if outcome == Wrong {
			t.Errorf("%v: %v", p, err)
		} else if err != nil {
			t.Logf("%v: %v", p, err)
		}
	}
	t.Log(counts)
	if counts[NotConverged]*1000 > *problems {
		t.Errorf("%d of %d fits did not converge", counts[NotConverged], *problems)
	}
}

func TestNoSolverIsWrong(t *testing.T) {
	for _, method := range []solver.Method{solver.IRLS, solver.Newton, solver.BFGS, solver.LBFGS} {
		for seed := *first; seed < *first+*problems/8; seed++ {
			if outcome, err := Draw(seed).Judge(glm.Solver(method)); outcome == Wrong {
				t.Errorf("%v by %s: %v", Draw(seed), method, err)
			}
		}
	}
}

// Separation, edges and lost digits take other sums when the rows come in parts.
func TestStreamedFitsEndAsThoseInMemory(t *testing.T) {
	for seed := *first; seed < *first+*problems/4; seed++ {
		p := Draw(seed)
		want, wantErr := p.Fit()
		got, err := p.fitFrom(func(t *table.Table) table.Source {
			return streamtest.Chunks(t, 0, 1+seed%5, 9, t.Rows())
		})
		if fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("%v: got the error %v, want %v", p, err, wantErr)
		}
		if err != nil || wantErr != nil {
			continue
		}
		for j, c := range want.Coefficients() {
			if other := got.Coef()[j]; math.Abs(other-c.Estimate) > 1e-8*(math.Abs(c.Estimate)+c.StdErr) {
				t.Errorf("%v: %s is %v, not %v", p, c.Name, other, c.Estimate)
			}
		}
		if !(math.Abs(got.Deviance()-want.Deviance()) <= 1e-8*want.Deviance()+1e-12) {
			t.Errorf("%v: got the deviance %v, want %v", p, got.Deviance(), want.Deviance())
		}
		if !slices.Equal(got.Notes(), want.Notes()) {
			t.Errorf("%v: got the notes %v, want %v", p, got.Notes(), want.Notes())
		}
	}
}

// The verifier must be able to say no.
func TestVerifierRefusesWrongAnswers(t *testing.T) {
	refused := 0
	for seed := range 100 {
		p := Draw(seed)
		m, err := p.Fit()
		if err != nil || m.SeparatedRows() != nil || m.EdgeRows() != nil || m.Rank() < len(m.Coef()) {
			continue
		}
		coef := m.Coef()
		coef[0] += 0.01 * p.typicalEta()
		if _, _, err := p.verifyMaximum(coef, p.allRows(), maximumAccuracy); err == nil {
			t.Errorf("%v: a moved intercept passed as the maximum", p)
		}
		if _, err := p.verifyDirections([][]float64{slices.Repeat([]float64{1}, len(coef))}); err == nil {
			t.Errorf("%v: a made-up direction passed as separating", p)
		}
		refused++
	}
	if refused < 30 {
		t.Errorf("only %d problems were ordinary", refused)
	}
}

// The search for a higher maximum must find one where there is one.
func TestVerifierFindsAHigherMaximum(t *testing.T) {
	p := Draw(1457)
	s := p.surface(-1, 0)
	_, local := s.least([][]float64{p.flatEta()}, p.typicalEta(), 0)
	_, global := s.least([][]float64{p.flatEta()}, p.typicalEta(), randomStarts)
	if !(global < 0.9*local) {
		t.Errorf("random starts reach %v, and one start %v", global, local)
	}
}

// Firth's penalty has a local maximum that fits an outlying row closely, and a higher one that does not.
func TestFirthLetsGoOfAnOutlier(t *testing.T) {
	if _, outcome, err := DrawSkewed(4343).JudgeGlobally(); outcome != Maximum {
		t.Error(err)
	}
}

// In these problems the highest maximum fits other rows closely than the first maximum does.
func TestMaximaThatAreHardToFind(t *testing.T) {
	for _, seed := range []int{642, 1457, 1722, 1916, 2240, 2721, 1136} {
		if _, outcome, err := Draw(seed).JudgeGlobally(); outcome != Maximum {
			t.Errorf("%v: %v", Draw(seed), err)
		}
	}
}
