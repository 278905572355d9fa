package mixed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/profile"
	"github.com/goglm/goglm/solver"
)

// Residual stands for the term in a call of [StdDevInterval] for the root of the dispersion.
const Residual = -1

// StdDevInterval returns the profile likelihood interval for the standard deviation of one column of a term.
// At its limits the root of the rise in the criterion is the given quantile.
func StdDevInterval(
	ctx context.Context, problem Problem, settings Settings, term, column int, quantile float64,
) (limits [2]float64, err error) {
	defer parallel.Catch(&err)
	leading := make([]int, len(problem.Terms))
	if term != Residual {
		leading[term] = column
	}
	m, at, err := maximised(ctx, &problem, settings, leading)
	if err != nil {
		return limits, err
	}
	m.history = nil
	c := &curve{model: m, ctx: ctx, least: at.Minimum, index: m.nuisanceAt()}
	toStdDev := func(x float64) float64 { return math.Exp(x / 2) }
	if term != Residual {
		b := m.blocks[slices.IndexFunc(m.blocks, func(b block) bool { return b.term == term })]
		c.index = slices.Index(m.elements, [2]int{b.first, b.first})
		toStdDev = func(x float64) float64 { return math.Abs(x * b.raw[0][0]) }
	}
	scale := 1.0
	if term != Residual && problem.Family.IsLinear() {
		scale = m.criterion.scaleAt(at.X)
		c.absolute = &absolute{m.criterion, c.index, m.nuisanceAt(), at.X[m.nuisanceAt()]}
	}
	estimate := profile.Point{Value: at.X[c.index], Coef: at.X}
	step := quantile * math.Sqrt(2*outer.Invert(at.Hessian, make([]bool, len(at.X))).At(c.index, c.index))
	step = math.Copysign(min(step, m.newton(len(at.X)).Scale[c.index]), estimate.Value)
	for side, step := range []float64{-step, step} {
		limit, err := c.limit(estimate, step, quantile)
		if err != nil {
			return limits, err
		}
		limits[side] = scale * toStdDev(limit)
	}
	slices.Sort(limits[:])
	return limits, nil
}

// A curve is the profile of one parameter of a model.
type curve struct {
	*model
	ctx   context.Context
	least *outer.Minimum
	index int
	// absolute, unless nil, takes the place of the model's criterion.
	absolute *absolute
}

// An absolute is the criterion of a linear model in which one element of Λ is measured in a fixed σ₀, and not in σ.
// Holding that parameter then holds a standard deviation.
type absolute struct {
	linear            outer.Criterion
	index, nuisanceAt int
	logVariance       float64 // of σ₀
}

// relative returns the linear criterion's own parameters, and σ₀/σ.
func (a *absolute) relative(x []float64) (_ []float64, ratio float64) {
	x, ratio = slices.Clone(x), math.Exp((a.logVariance-x[a.nuisanceAt])/2)
	x[a.index] *= ratio
	return x, ratio
}

func (a *absolute) Evaluate(ctx context.Context, x []float64) (*outer.Point, error) {
	relative, ratio := a.relative(x)
	inner, err := a.linear.Evaluate(ctx, relative)
	if err != nil || inner.Gradient == nil {
		return inner, err
	}
	gradient := slices.Clone(inner.Gradient)
	gradient[a.nuisanceAt] -= gradient[a.index] * relative[a.index] / 2
	gradient[a.index] *= ratio
	return &outer.Point{X: x, Value: inner.Value, Gradient: gradient, Extra: inner}, nil
}

// Curvature is right only in the other parameters, which are all that a profile moves.
func (a *absolute) Curvature(ctx context.Context, at *outer.Point) (*mat.SymDense, error) {
	inner := at.Extra.(*outer.Point)
	h, err := a.linear.Curvature(ctx, inner)
	if err != nil {
		return nil, err
	}
	rate, last := -inner.X[a.index]/2, a.nuisanceAt
	own := h.At(last, last) + rate*(2*h.At(last, a.index)+rate*h.At(a.index, a.index))
	for j := range last {
		h.SetSym(j, last, h.At(j, last)+rate*h.At(j, a.index))
	}
	h.SetSym(last, last, own)
	return h, nil
}

// limit returns the limit on one side. That of a root goes no further than zero.
func (c *curve) limit(estimate profile.Point, step, quantile float64) (float64, error) {
	if c.isRoot(c.index) && math.Signbit(step) != math.Signbit(estimate.Value) {
		zero, err := c.At(0, estimate)
		if err == nil {
			zero, err = c.Highest(zero)
		}
		if err != nil || zero.Rise <= quantile*quantile {
			return 0, err
		}
		step = math.Copysign(min(math.Abs(step), math.Abs(estimate.Value)/2), step)
	}
	return profile.Limit(c, estimate, step, quantile)
}

func (c *curve) At(value float64, from profile.Point) (profile.Point, error) {
	const nudge = 0.02 // of the unit; a root that starts at zero would stay there in a draft
	if c.isRoot(c.index) && value*c.least.X[c.index] < 0 {
		value = 0
	}
	start := slices.Clone(from.Coef)
	for k := range c.betaAt() {
		if scale := c.newton(len(start)).Scale[k]; c.isRoot(k) && math.Abs(start[k]) < nudge*nudge*scale {
			start[k] = nudge * scale
		}
	}
	return c.minimise(value, start, true)
}

// Highest searches again with the exact Hessian, and with the other sign for the correlations of the held effect.
func (c *curve) Highest(at profile.Point) (profile.Point, error) {
	if at.Coef == nil {
		return at, nil
	}
	starts := [][]float64{at.Coef}
	if next := c.index + 1; next < len(c.elements) && !c.isRoot(next) {
		mirrored := slices.Clone(at.Coef)
		for k := next; !c.isRoot(k); k++ {
			mirrored[k] = -mirrored[k]
		}
		starts = append(starts, mirrored)
	}
	for _, start := range starts {
		if other, err := c.minimise(at.Value, start, false); err == nil && other.Rise < at.Rise {
			at = other
		}
	}
	return at, c.ctx.Err()
}

func (c *curve) minimise(value float64, start []float64, draft bool) (profile.Point, error) {
	search := c.newton(len(start))
	if c.absolute != nil {
		search.Criterion = c.absolute
	}
	search.Lower = slices.Repeat([]float64{math.Inf(-1)}, len(start))
	search.Upper = slices.Repeat([]float64{math.Inf(1)}, len(start))
	search.Lower[c.index], search.Upper[c.index], search.Draft = value, value, draft
	held, err := search.Minimise(c.ctx, start)
	switch {
	case errors.Is(err, solver.ErrInvalidStart):
		return profile.Point{Value: value, Rise: math.Inf(1)}, nil
	case solver.IsFailure(err):
		return profile.Point{}, fmt.Errorf("%w: %w", solver.ErrNotConverged, err)
	case err != nil:
		return profile.Point{}, err
	}
	return profile.Point{Value: value, Rise: held.Value - c.least.Value, Coef: held.X}, nil
}
