package mixed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
)

// A Solution is the answer to a [Problem].
type Solution struct {
	// The embedded solution is conditional: its η includes the modes of the random effects. Its covariance is
	// that of β in the mixed model, and already includes the dispersion. Its deviance is minus twice the marginal
	// log-likelihood.
	*fit.Solution
	*Estimate
	Dispersion float64
}

func (m *model) solution(ctx context.Context, at maximum) (*Solution, error) {
	final, zero, err := m.polish(ctx, at)
	if err != nil {
		return nil, err
	}
	r, inverse := m.responseAt(final.X), outer.Invert(at.Hessian, zero)
	s := &Solution{Estimate: m.newEstimate(final), Dispersion: r.dispersion}
	beta, covariance := m.criterion.fixedEffects(final, inverse)
	m.criterion.describe(s.Estimate, at, inverse, zero)
	offset, err := m.addModes(ctx, s.Estimate, final.X, beta)
	if err != nil {
		return nil, err
	}
	s.Solution, err = m.plain.Conditional(ctx, m.withStdErr(r.family, final.X, inverse), beta, offset, m.history)
	if err != nil {
		return nil, err
	}
	s.Deviance, s.Fractional = m.deviance(final.Value)
	s.Solution.Covariance = linalg.DenseCovariance(len(beta), covariance)
	return s, nil
}

// withStdErr gives an estimated θ = 1/x² its standard error.
func (m *model) withStdErr(fam family.Family, x []float64, inverse *outer.Inverse) family.Family {
	parameter, j := fam.Parameter(), m.nuisanceAt()
	if !parameter.Estimated {
		return fam
	}
	parameter.StdErr = 2 * math.Sqrt(2*inverse.At(j, j)) / math.Abs(x[j]*x[j]*x[j])
	return fam.WithParameter(parameter)
}

func (l *linear) fixedEffects(at *outer.Point, _ *outer.Inverse) (beta, covariance []float64) {
	estimate := at.Extra.(*linearFit)
	beta = slices.Clone(l.start)
	for k, column := range l.free {
		beta[column] += estimate.beta[k]
	}
	return beta, l.covarianceOf(estimate.root, 0, l.responseAt(at.X).dispersion)
}

func (g *generalized) fixedEffects(at *outer.Point, inverse *outer.Inverse) (beta, covariance []float64) {
	return g.beta(at.X), g.covarianceOf(inverse.Root, g.betaAt(), 2)
}

func (l *linear) describe(e *Estimate, at maximum, inverse *outer.Inverse, _ []bool) {
	e.REML = l.reml
	e.Satterthwaite = l.covarianceChanges(at.Minimum, inverse)
}

func (g *generalized) describe(e *Estimate, at maximum, inverse *outer.Inverse, zero []bool) {
	e.Points, e.Unsettled = len(at.rule.nodes), at.unsettled
	e.Directions = g.directions(inverse, zero)
}

// covarianceOf adds up the outer products of vectors, which have the free coefficients from some place on.
func (m *model) covarianceOf(root [][]float64, from int, scale float64) []float64 {
	size := len(m.start)
	covariance, full := make([]float64, size*size), make([]float64, size)
	for _, v := range root {
		for k, column := range m.free {
			full[column] = v[from+k]
		}
		for a, value := range full {
			vec.AddScaled(covariance[a*size:][:size], covariance[a*size:], scale*value, full)
		}
	}
	return covariance
}

// covarianceChanges returns the change in a linear model's covariance of β for a standard error's move along each of
// some uncorrelated directions of the variance parameters. The differences are those that gave the Hessian.
func (l *linear) covarianceChanges(at *outer.Minimum, inverse *outer.Inverse) [][]float64 {
	_, centre := l.fixedEffects(at.Point, nil)
	changes := newVectors(len(inverse.Root), len(centre))
	for j, near := range at.Neighbours {
		_, moved := l.fixedEffects(near, nil)
		vec.AddScaled(moved, moved, -1, centre)
		for k, root := range inverse.Root {
			vec.AddScaled(changes[k], changes[k], math.Sqrt2*root[j]/(near.X[j]-at.X[j]), moved)
		}
	}
	return changes
}

// directions returns uncorrelated moves of Λ by a standard error, each with the move of β that goes with it.
func (m *model) directions(inverse *outer.Inverse, zero []bool) (directions []Direction) {
	size := len(m.elements)
	covariance := mat.NewSymDense(size, nil)
	for a := range size {
		for b := range a + 1 {
			covariance.SetSym(a, b, inverse.At(a, b))
		}
	}
	for _, whitening := range outer.Invert(covariance, zero[:size]).Root {
		move := make([]float64, len(zero))
		for _, root := range inverse.Root {
			vec.AddScaled(move, move, math.Sqrt2*vec.Dot(whitening, root[:size]), root)
		}
		d := Direction{Coef: make([]float64, len(m.start)), Root: product(m.rawMap(m.problem.Terms), m.lambda(move))}
		for k, column := range m.free {
			d.Coef[column] = move[m.betaAt()+k]
		}
		directions = append(directions, d)
	}
	return directions
}

func (m *model) newEstimate(final *outer.Point) *Estimate {
	e := &Estimate{
		Criterion: final.Value, Parameters: len(m.elements), Shares: make([]float64, len(m.problem.Terms)),
	}
	total := 0.0
	for _, p := range m.parts {
		e.MeanResponse += vec.Dot(p.y, p.weights)
		total += floats.Sum(p.weights)
	}
	e.MeanResponse /= total
	lambda := m.lambda(floats.ScaleTo(make([]float64, len(final.X)), m.criterion.scaleAt(final.X), final.X))
	e.Root = product(m.rawMap(m.problem.Terms), lambda)
	for _, b := range m.blocks {
		for _, row := range lambda[b.first:][:len(b.columns)] {
			e.Shares[b.term] += vec.Dot(row, row)
		}
	}
	return e
}

// deviance returns minus twice the log-likelihood with every constant, or the criterion if a count is not whole.
func (m *model) deviance(criterion float64) (deviance float64, fractional bool) {
	if m.nuisance != nil { // The criterion already has the constants.
		return criterion, false
	}
	deviance = criterion + m.problem.saturated(m.rows)
	if math.IsNaN(deviance) || math.IsInf(deviance, 0) {
		return criterion, true
	}
	return deviance, false
}
