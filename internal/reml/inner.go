package reml

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
)

// This file has the passes over the rows.

const (
	// innerTolerance is the tolerance of a fit of β within the search. The working model takes the step that remains.
	innerTolerance = 1e-9
	// finalTolerance is the default for the last fit. It leaves less error in β than that of the strengths causes.
	finalTolerance = 1e-15
	// minPivot is the relative Cholesky pivot at which the penalised information counts as singular.
	minPivot = 1e-14
)

// An objective is a penalised deviance whose passes keep their sums without the penalty, as their Extra.
type objective struct{ likelihood.Likelihood }

func (o objective) Pass(ctx context.Context, beta []float64, curvature solver.Curvature) (*solver.Sum, error) {
	plain := o.Likelihood
	plain.Penalty = nil
	sum, err := plain.Pass(ctx, beta, curvature)
	if err != nil || sum.IsOutside() {
		return sum, err
	}
	return penalised(o.Likelihood, sum, beta), nil
}

// penalised returns a copy of the sums of a pass, with a likelihood's penalty added.
func penalised(l likelihood.Likelihood, plain *solver.Sum, beta []float64) *solver.Sum {
	sum := *plain
	sum.Score, sum.Extra = slices.Clone(plain.Score), plain
	if plain.Information != nil {
		sum.Information = &linalg.System{Information: informationOf(plain).(*linalg.Bordered).Clone()}
	}
	l.AddPenalty(&sum, beta)
	return &sum
}

// plainSum returns the sums at a point without the penalty.
func plainSum(at *solver.Point) *solver.Sum { return at.Extra.(*solver.Sum) }

func informationOf(sum *solver.Sum) linalg.Information {
	return likelihood.System(sum.Information).Information
}

// likelihoodAt returns the likelihood for a family and the logs of the strengths.
func (s *search) likelihoodAt(fam family.Family, x []float64) likelihood.Likelihood {
	l := s.rows
	l.Response, l.Penalty = s.glm().WithFamily(fam), s.penalty.at(x)
	return l
}

func (s *search) glm() *likelihood.GLM { return s.rows.Response.(*likelihood.GLM) }

// newton minimises an objective by Newton's method, from the first of some starts that is valid.
func (s *search) newton(o solver.Objective, tolerance float64, starts ...[]float64) (at *solver.Point, err error) {
	search := solver.Search{
		Objective: o, Properties: s.glm().Properties(), Method: solver.Newton,
		Tolerance: tolerance, MaxIterations: s.settings.MaxIterations,
		Fixed: s.fixed, MinPivot: minPivot, Persistent: true, History: s.history,
	}
	search.Reported, search.Canonical = solver.Observed, search.Canonical && !s.family.Parameter().Estimated
	for _, start := range starts {
		at, err = search.Start(s.ctx, start, nil)
		if err == nil {
			at, err = search.IRLS(s.ctx, at)
		}
		if !solver.IsFailure(err) {
			break
		}
	}
	return at, err
}

// determinantSlope returns the derivative of log|XᵀWX + S| by β, given the inverse of that matrix. It is Xᵀ(w′h), where
// w′ is the derivative of a row's weight by η, and h is the variance of its η.
func (s *search) determinantSlope(
	l likelihood.Likelihood, beta []float64, inverse *linalg.Covariance,
) ([]float64, error) {
	g := l.Response.(*likelihood.GLM)
	arranged, quadratic := l.Arrange(beta), l.X.Quadratic(inverse)
	s.history.CountPass()
	sum, err := l.Products(s.ctx, false, likelihood.SameForAll(func(b *design.Block) (*likelihood.Terms, []float64) {
		t := l.Predict(b, arranged)
		scratch, variances := t.Scratch(b, 3), likelihood.Spare(b)
		slopes := scratch[0]
		weightSlopes(slopes, scratch[1], scratch[2], g, b, t.Eta[0])
		b.Variances(variances, quadratic)
		vec.Mul(slopes, slopes, variances)
		t.SetSingle(slopes, nil)
		return t, likelihood.Weights(b)
	}))
	if err != nil {
		return nil, err
	}
	if sum.IsOutside() {
		return nil, solver.ErrLeavesDomain
	}
	return sum.Score, nil
}

// weightSlopes sets dst to the derivative of each row's observed weight by η. Central differences serve any family and
// link, a user's own too.
func weightSlopes(dst, steps, moved []float64, g *likelihood.GLM, b *design.Block, eta []float64) {
	const step = 1e-4 // It leaves errors of about 1e-9 by truncation, and 1e-12 by rounding.
	vec.Fill(steps, step)
	switch {
	case g.Bounded():
		for i, value := range eta {
			steps[i] *= min(value-g.Lower, g.Upper-value)
		}
	case g.Family.Link() == link.Inverse() || g.Family.Link() == link.Identity(): // η has the response's units.
		for i, value := range eta {
			steps[i] *= max(math.Abs(value), math.Abs(g.Typical)*step, math.SmallestNonzeroFloat32)
		}
	}
	vec.AddScaled(moved, eta, 1, steps)
	copy(dst, g.FamilyTerms(b, moved, family.Extras{Observed: true}).Observed)
	vec.AddScaled(moved, eta, -1, steps)
	vec.AddScaled(dst, dst, -1, g.FamilyTerms(b, moved, family.Extras{Observed: true}).Observed)
	vec.Div(dst, dst, steps)
	vec.Scale(dst, dst, 0.5)
}
