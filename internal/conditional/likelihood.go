package conditional

import (
	"context"
	"errors"
	"math"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// strata are the rows of a conditional fit, as its objective.
type strata struct {
	slopes int
	all    []stratum // those that have both a case and a control
}

type stratum struct {
	rows          []row
	trials, cases int
}

// A row has its columns and its offset less those of the stratum's first row, which changes nothing but the rounding.
type row struct {
	x             []float64
	offset        float64
	trials, cases int
}

// wholeTolerance allows for a share of successes that was rounded to seven digits.
const wholeTolerance = 1e-6

func newStrata(x *design.Matrix) (*strata, error) {
	data := x.Data()
	groups := data.X.Groups[len(data.X.Groups)-1]
	s := &strata{slopes: data.X.Reported()}
	byLevel := make([]stratum, len(groups.Columns))
	values := make([]float64, x.Fitted()*s.slopes)
	var entries linalg.Sparse
	whole := true
	x.EachRow(func(i int) {
		trials, cases := data.Weight(i), data.Weight(i)*data.Y[i]
		whole = whole && math.Abs(trials-math.Round(trials))+math.Abs(cases-math.Round(cases)) <= wholeTolerance*trials
		r := row{x: values[:s.slopes], trials: int(math.Round(trials)), cases: int(math.Round(cases))}
		values = values[s.slopes:]
		entries = data.X.AppendRow(entries[:0], i)
		for _, e := range entries {
			if e.Column < s.slopes {
				r.x[e.Column] = e.Value
			}
		}
		if data.Offset != nil {
			r.offset = data.Offset[i]
		}
		own := &byLevel[groups.Codes[i]]
		own.rows = append(own.rows, r)
		own.trials += r.trials
		own.cases += r.cases
	})
	if !whole {
		return nil, errors.New("a conditional fit needs whole numbers of trials and of cases in every row; " +
			"leave out the weights, or give counts as cbind(cases, controls)")
	}
	work, largest := 0.0, stratum{}
	for _, own := range byLevel {
		if own.cases == 0 || own.cases == own.trials {
			continue
		}
		own.standardise()
		s.all = append(s.all, own)
		const exponential = 20 // Its cost, in multiplications.
		work += float64(own.trials) * float64(own.cases) * float64(s.slopes*s.slopes+exponential)
		if own.trials > largest.trials {
			largest = own
		}
	}
	if work > maxWork {
		return nil, errTooLarge(float64(largest.trials), float64(largest.cases))
	}
	return s, nil
}

// standardise takes the first row from all. If most trials are cases, it swaps cases with controls and changes the
// sign of the columns, which gives the same likelihood with a shorter recursion.
func (s *stratum) standardise() {
	swap := 2*s.cases > s.trials
	for i := len(s.rows) - 1; i >= 0; i-- {
		r := &s.rows[i]
		vec.AddScaled(r.x, r.x, -1, s.rows[0].x)
		r.offset -= s.rows[0].offset
		if swap {
			vec.Scale(r.x, r.x, -1)
			r.offset, r.cases = -r.offset, r.trials-r.cases
		}
	}
	if swap {
		s.cases = s.trials - s.cases
	}
}

// Pass is part of [solver.Objective].
func (s *strata) Pass(ctx context.Context, beta []float64, curvature solver.Curvature) (*solver.Sum, error) {
	const strataPerTask = 512
	p := s.slopes
	size := 1 + p
	if curvature != solver.NoCurvature {
		size += p * (p + 1) / 2
	}
	tasks := max(1, (len(s.all)+strataPerTask-1)/strataPerTask)
	flat, err := parallel.Sum(ctx, tasks, size, func(task int, sum []float64) error {
		r := recursion{slopes: p, size: size, difference: make([]float64, p)}
		for _, own := range s.all[task*strataPerTask : min((task+1)*strataPerTask, len(s.all))] {
			r.add(sum, own, beta)
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !vec.Finite(flat) {
		return solver.Outside(), nil
	}
	sum := &solver.Sum{Deviance: max(2*flat[0], 0), Score: flat[1 : 1+p]}
	vec.Scale(sum.Score, sum.Score, -1)
	if curvature != solver.NoCurvature {
		information, lower := linalg.NewDense(p), flat[1+p:]
		for a := range p {
			for b := range a + 1 {
				information.Add(a, b, lower[a*(a+1)/2+b])
			}
		}
		sum.Information = &linalg.System{Information: information}
	}
	return sum, nil
}

// A recursion sums over all ways to choose a stratum's cases, in trials × cases steps
// (Gail, Lubin and Rubinstein 1981).
//
// After some trials, state k describes the ways to choose k of them, each with the weight exp(Σ η). It has the log of
// their total weight, and the mean and the lower triangle of the covariance of Σ x. In that form nothing overflows.
type recursion struct {
	slopes, size int // the size of a state
	states       []float64
	difference   []float64
}

func (r *recursion) state(k int) []float64 { return r.states[k*r.size:][:r.size] }

// add adds a stratum's minus log-likelihood to a sum, with its gradient and its Hessian.
func (r *recursion) add(sum []float64, s stratum, beta []float64) {
	r.states = append(r.states[:0], make([]float64, (s.cases+1)*r.size)...)
	for k := 1; k <= s.cases; k++ {
		r.state(k)[0] = math.Inf(-1)
	}
	seen := 0
	for _, own := range s.rows {
		eta := own.offset + vec.Dot(own.x, beta)
		sum[0] -= float64(own.cases) * eta
		vec.AddScaled(sum[1:][:r.slopes], sum[1:], -float64(own.cases), own.x)
		for range own.trials {
			seen++
			// A state with fewer cases could no longer reach the stratum's number.
			for k := min(seen, s.cases); k >= max(1, s.cases-(s.trials-seen)); k-- {
				r.mix(r.state(k), r.state(k-1), own.x, eta)
			}
		}
	}
	vec.AddScaled(sum, sum, 1, r.state(s.cases))
}

// mix adds one trial to a state. The ways to choose its cases are those without the trial, and those of the state
// before with it, so the new moments are those of a mixture of the two.
func (r *recursion) mix(state, before, x []float64, eta float64) {
	logOdds := before[0] + eta - state[0]
	smaller := math.Exp(-math.Abs(logOdds))
	state[0] = max(state[0], before[0]+eta) + math.Log1p(smaller)
	with, without := smaller/(1+smaller), 1/(1+smaller)
	if logOdds > 0 {
		with, without = without, with
	}
	p, d := r.slopes, r.difference
	for j := range p {
		d[j] = before[1+j] + x[j] - state[1+j]
		state[1+j] += with * d[j]
	}
	if len(state) == 1+p {
		return
	}
	at := 1 + p
	for a := range p {
		for b := range a + 1 {
			state[at] = without*state[at] + with*(before[at]+without*d[a]*d[b])
			at++
		}
	}
}
