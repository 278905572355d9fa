package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
)

// twoPart is the kind of zero-inflated, hurdle, beta and dispersion models. Their θ, φ and power are coefficients, so
// they have no outer parameters.
//
// Its search is in twopartsearch.go. That uses twopartstarts.go and damped.go, and ends in twopartlimits.go.
type twoPart struct {
	*driver
	model *likelihood.TwoPart
	// mean is the average of the responses that the distribution gives, and meanUnit a typical change in its predictor.
	mean, meanUnit float64
	columns        *columnScales // nil until a search needs them
}

func (t *twoPart) response() (likelihood.Response, error) {
	data, fam := &t.problem.Data, t.problem.Family
	t.model = likelihood.NewTwoPart(fam, data.X.Sections)
	r := t.model
	if len(r.Typical) != 1+len(data.X.Sections) || t.problem.Penalty != nil || !t.estimator.isMaximumLikelihood() {
		return nil, errors.New("a model with a zero part or a dispersion model is fitted by plain " +
			"maximum likelihood, with columns for each of its predictors")
	}
	m, err := t.moments()
	switch {
	case err != nil:
		return nil, err
	case m.zeros == 1 && fam.Distribution().Lower == 0:
		return nil, fmt.Errorf("%w: every response is zero, so there is no mean to estimate", ErrNoMaximum)
	case fam.IsBinomial() && !m.hasTrials:
		return nil, errors.New("with one trial in each row, extra zeros cannot be told from failures; " +
			"give cbind(successes, failures), or leave out the zero part")
	case m.variance == 0 && !r.IsDiscrete():
		return nil, fmt.Errorf("%w: the responses do not vary, so there is no dispersion to estimate", ErrNoMaximum)
	}
	t.mean = m.mean
	if least, most := fam.Means(); !(t.mean > least && t.mean < most) {
		t.mean, err = likelihood.MeanResponse(t.ctx, data, fam)
	}
	t.setTypical(m)
	return r, err
}

// responseMoments describe the responses. Under a hurdle, the mean and the variance are those of the positive ones.
type responseMoments struct {
	zeros, mean, variance float64
	hasTrials             bool
}

func (t *twoPart) moments() (responseMoments, error) {
	const trialsAt, allAt, zerosAt, totalAt, firstAt, secondAt, size = 0, 1, 2, 3, 4, 5, 6
	hurdle := t.model.IsHurdle()
	_, centre, err := t.problem.Data.ResponseRange(t.ctx) // Moments about a response keep their digits.
	if err != nil {
		return responseMoments{}, err
	}
	sums, err := t.problem.Data.Sum(t.ctx, size, 1, func(part *design.Data, sums []float64) error {
		design.EachRow(0, len(part.Y), part.Omit, func(row int) {
			y, weight := part.Y[row], part.Weight(row)
			if weight > part.Count(row) {
				sums[trialsAt] = 1
			}
			sums[allAt] += weight
			if y == 0 {
				sums[zerosAt] += weight
			}
			if y != 0 || !hurdle {
				sums[totalAt] += weight
				sums[firstAt] += weight * (y - centre)
				sums[secondAt] += weight * (y - centre) * (y - centre)
			}
		})
		return nil
	})
	if err != nil {
		return responseMoments{}, err
	}
	shift := sums[firstAt] / sums[totalAt]
	return responseMoments{
		zeros: sums[zerosAt] / sums[allAt], mean: centre + shift,
		variance: max(sums[secondAt]/sums[totalAt]-shift*shift, 0), hasTrials: sums[trialsAt] > 0,
	}, nil
}

// setTypical gives each predictor the value that the moments suggest for a model with no slopes.
func (t *twoPart) setTypical(m responseMoments) {
	r, fam := t.model, t.problem.Family
	r.Typical[0], r.TypicalResponse = link.At(fam.Link(), t.mean), t.mean
	t.meanUnit = 1
	if least, _ := fam.Link().Means(); least != 0 || r.Bounded() { // The predictor has the units of the response.
		_, slope := link.MeanAt(fam.Link(), r.Typical[0])
		t.meanUnit = math.Sqrt(max(m.variance, math.SmallestNonzeroFloat32)) / math.Abs(slope)
	}
	if r.Zero >= 0 {
		const least = 0.01 // A start nearer to a limit would be slow to leave it.
		zeros := min(max(m.zeros, least), 1-least)
		if !r.IsHurdle() { // The distribution gives some of the zeros.
			zeros /= 2
		}
		r.Typical[r.Zero] = link.At(link.Logit(), zeros)
	}
	if r.Power >= 0 {
		const typicalPower = 1.5
		r.Typical[r.Power], r.MaxPower = typicalPower, likelihood.MaxPower(m.zeros > 0)
	}
	switch power, _ := fam.VariancePower(); {
	case r.Dispersion < 0 || fam.IsCount(): // θ starts at 1.
	case fam.IsBeta():
		const leastPrecision = 0.1 // The estimate from the moments can be zero.
		r.Typical[r.Dispersion] = math.Log(max(t.mean*(1-t.mean)/m.variance-1, leastPrecision))
	default:
		r.Typical[r.Dispersion] = math.Log(m.variance / math.Pow(math.Abs(t.mean), power))
	}
}

func (*twoPart) defaultMethod() solver.Method { return solver.Newton }

func (*twoPart) parameters() ([]outer.Parameter, error) { return nil, nil }

func (t *twoPart) starts() []start { return []start{t.fromTypical} }

// fromTypical starts the mean as a GLM would, and each other predictor at its typical value.
func (t *twoPart) fromTypical(l likelihood.Likelihood, history *solver.History) ([]float64, *solver.Hessian, error) {
	if err := t.measureColumns(); err != nil {
		return nil, nil, err
	}
	// A hurdle's zeros, and a negative binomial's large counts, are better served by the Poisson's variance.
	fam := t.problem.Family.Known()
	if fam.IsBeta() {
		fam = family.QuasiBinomial().WithLink(fam.Link())
	} else if fam.IsCount() || t.model.IsHurdle() {
		fam = family.QuasiPoisson().WithLink(fam.Link())
	}
	glm, first := *t.driver, l.X.Spec().Sections[0].First
	glm.Likelihood = likelihood.New(l.X, likelihood.NewGLM(fam, t.mean))
	glm.skip = slices.Clone(t.skip)
	for column := first; column < len(glm.skip); column++ {
		glm.skip[column] = true
	}
	if len(l.Held) > 0 && l.Held[0].Column < first {
		glm.Held = l.Held
	}
	for _, start := range (&oneMean{driver: &glm}).starts() {
		beta, _, err := start(glm.Likelihood, history)
		if solver.IsFailure(err) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		for k := 1; k < l.Shape.Predictors; k++ {
			t.setConstant(beta, k, t.model.Typical[k])
		}
		if !t.model.Bounded() {
			return beta, nil, nil
		}
		if sum, err := l.Pass(t.ctx, beta, solver.NoCurvature); err != nil || !sum.IsOutside() {
			return beta, nil, err
		}
	}
	beta := make([]float64, l.Shape.Size)
	for k, value := range t.model.Typical {
		t.setConstant(beta, k, value)
	}
	return beta, nil, nil
}

// finish counts the observations at each limit.
func (t *twoPart) finish(_ *solver.Point, s *Solution) error {
	if t.Limits.Infinite == nil {
		return nil
	}
	counts, err := t.X.Data().Sum(t.ctx, 2*likelihood.PartialMargins, 0,
		func(part *design.Data, counts []float64) error {
			for _, number := range t.Limits.Infinite.In(part.Index) {
				row, j := number/likelihood.PartialMargins, number%likelihood.PartialMargins
				counts[2*j+int(max(t.Limits.Sides(part.Index, row)[j], 0))] += part.Count(row)
			}
			return nil
		})
	for i, count := range counts {
		s.AtLimits[i/2][i%2] = int(count)
	}
	return err
}
