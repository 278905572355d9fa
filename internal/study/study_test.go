package study

import (
	"flag"
	"slices"
	"testing"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/solver"
)

var (
	first    = flag.Int("first", 0, "the first problem")
	problems = flag.Int("problems", 1000, "the number of problems")
)

func TestEveryAnswerIsVerified(t *testing.T) {
	counts := map[Outcome]int{}
	for seed := *first; seed < *first+*problems; seed++ {
		p := Draw(seed)
		outcome, err := p.Judge()
		if counts[outcome]++; outcome == Wrong {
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
		if _, _, err := p.VerifyMaximum(coef, p.AllRows(), Accuracy); err == nil {
			t.Errorf("%v: a moved intercept passed as the maximum", p)
		}
		if _, err := p.VerifyDirections([][]float64{slices.Repeat([]float64{1}, len(coef))}); err == nil {
			t.Errorf("%v: a made-up direction passed as separating", p)
		}
		refused++
	}
	if refused < 30 {
		t.Errorf("only %d problems were ordinary", refused)
	}
}
