package mixed

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
)

// errOutside says that the likelihood is zero at some parameters, or that u has no mode there.
var errOutside = errors.New("the parameters are outside the domain")

// A generalized is the criterion of a model that is not linear. Its parameters are Λ, any nuisance, and β.
type generalized struct{ *model }

func (*generalized) scaleAt([]float64) float64 { return 1 }

func (g *generalized) startingBeta() []float64 { return pick(g.start, g.free) }

func (g *generalized) isAdaptive() bool { return g.settings.Points == 0 && g.problem.isScalar() }

func (g *generalized) Evaluate(ctx context.Context, x []float64) (*outer.Point, error) {
	r, beta := g.responseAt(x), g.beta(x)
	sum, err := g.sum(ctx, x, 1+len(x), func(w *worker, sum []float64) error {
		m, err := w.findMode(r, beta)
		if err != nil {
			return err
		}
		return g.addPart(w, m, x, &sum[0], sum[1:])
	})
	return g.point(x, sum, err)
}

// point turns the sum of the parts' values and gradients into the criterion.
func (m *model) point(x, sum []float64, err error) (*outer.Point, error) {
	if errors.Is(err, errOutside) {
		return &outer.Point{Value: math.Inf(1)}, nil
	}
	if err != nil {
		return nil, err
	}
	at := &outer.Point{X: x, Value: sum[0], Gradient: sum[1:]}
	if m.nuisance != nil {
		value, slope := m.nuisance.constant(x[m.nuisanceAt()])
		at.Value += value
		at.Gradient[m.nuisanceAt()] += slope
	}
	return at, nil
}

// An integral is minus twice the log of a part's likelihood, less log|H|, with its derivatives at a fixed mode and H.
type integral struct {
	value    float64
	score    []float64 // minus half the derivative with respect to each row's η
	nuisance float64
	// byMode has the derivatives with respect to the mode. It is nil if they are zero.
	byMode []float64
	// byDeterminant has, for each level, one plus the derivative with respect to log|H|. It is nil for ones.
	byDeterminant []float64
}

// laplace takes the penalised deviance at the mode as the integral, and adds its derivatives for Λ to a gradient.
func (g *generalized) laplace(w *worker, m *mode, x, gradient []float64) integral {
	in := integral{value: floats.Sum(m.deviance) + vec.Dot(w.u, w.u), score: m.score}
	w.addProducts(gradient, -2, m.products, w.u)
	if g.nuisance != nil {
		in.nuisance = floats.Sum(g.nuisance.devianceSlopes(w, x[g.nuisanceAt()], m.rowTerms))
	}
	return in
}

// addPart adds a part's value and gradient.
//
// A parameter changes log|H| directly, through the weights, and through the mode. With the leverages
// h = diag(ZΛH⁻¹ΛᵀZᵀ), the derivative with respect to η at a fixed mode is w′h. One solve with H, for the adjoint v,
// then gives the change through the mode for all parameters at once.
func (g *generalized) addPart(w *worker, m *mode, x []float64, value *float64, gradient []float64) error {
	inverse, err := w.inverse()
	if err != nil {
		return err
	}
	var in integral
	if len(g.rule.nodes) == 1 {
		in = g.laplace(w, m, x, gradient)
	} else {
		in = g.quadrature(w, m, inverse[0][0], x, gradient)
		vec.Mul(inverse[0][0], inverse[0][0], in.byDeterminant)
	}
	*value += in.value + w.system.logDeterminant()
	w.addDeterminantGradient(gradient, m.half, inverse)

	_, covariance := w.congruent(inverse, w.lambda)
	leverages := w.rowQuadratics(covariance)
	byEta := m.response.weightSlopes(w, m.rowTerms)
	vec.Mul(byEta, byEta, leverages)
	byMode := w.times(w.lambdaT, w.zProducts(byEta))
	if in.byMode != nil {
		vec.AddScaled(byMode, byMode, 1, in.byMode)
	}
	adjoint, moved := w.system.solve(w.arena, byMode), w.rowVector()
	w.zTimes(moved, nil, w.times(w.lambda, adjoint))
	if g.nuisance != nil {
		score, weight := g.nuisance.termSlopes(w, x[g.nuisanceAt()], m.rowTerms)
		gradient[g.nuisanceAt()] += in.nuisance + vec.Dot(weight, leverages) + vec.Dot(score, moved)
	}
	vec.Mul(moved, moved, m.weight)
	vec.AddScaled(byEta, byEta, -1, moved)
	w.addProducts(gradient, 1, w.zProducts(byEta), w.u)
	w.addProducts(gradient, 1, m.products, adjoint)

	vec.AddScaled(byEta, byEta, -2, in.score)
	byBeta, err := w.xProducts(byEta)
	for k, column := range g.free {
		gradient[g.betaAt()+k] += byBeta[column]
	}
	return err
}
