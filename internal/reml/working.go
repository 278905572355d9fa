package reml

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// A working is the working model at a fit of β. It takes the deviance to be quadratic in β, and log|XᵀWX + S| to be
// linear in it. At the strengths of that fit it has the value and the gradient of the true criterion, and for a linear
// model it is exact everywhere. It implements [outer.Criterion], less a constant.
type working struct {
	*search
	family family.Family
	beta   []float64
	sum    *solver.Sum // at beta, without the penalty
	slope  []float64   // of log|XᵀWX + S| by β, or nil for zero

	// The terms with φ are offset + df·log(1 + Δ/deviance), where Δ is the change in the penalised deviance.
	// If φ is fixed, df is zero and they are offset + Δ.
	offset, df, deviance float64
	changeAtFit          float64 // what Δ is measured from
	dispersion           float64
}

// A workingFit is the solution of a working model at some strengths.
type workingFit struct {
	penalty likelihood.Penalty
	factor  linalg.Factor
	inverse *linalg.Covariance
	beta    []float64
	step    []float64 // from the model's own β
	change  float64   // in the penalised deviance

	// By block: Sⱼβ, which is half the gradient of the penalty, and βᵀSⱼβ. The strength is part of Sⱼ.
	gradients [][]float64
	roughness []float64
}

// solve returns nil if the penalised information is singular.
func (w *working) solve(x []float64) (*workingFit, error) {
	l := w.rows
	l.Penalty = w.penalty.at(x)
	sum := penalised(l, w.sum, w.beta)
	system := likelihood.System(sum.Information)
	ok, err := system.Factorize(w.ctx, w.fixed, minPivot)
	if !ok || err != nil {
		return nil, err
	}
	f := &workingFit{penalty: l.Penalty, factor: system.Cholesky}
	f.step, f.beta = system.Solve(sum.Score), slices.Clone(w.beta)
	vec.AddScaled(f.beta, f.beta, 1, f.step)
	// In this form an error in the step has only a second-order effect, and a huge penalty cancels nothing.
	f.change = vec.Dot(f.step, informationOf(w.sum).Times(f.step)) - 2*vec.Dot(f.step, w.sum.Score) - w.changeAtFit
	for _, block := range f.penalty {
		gradient, roughness := make([]float64, len(f.beta)), 0.0
		for _, row := range block.Rows {
			value, _ := row.Dot(f.beta)
			row.AddTo(gradient, block.Strength*value)
			roughness += block.Strength * value * value
		}
		f.gradients = append(f.gradients, gradient)
		f.roughness = append(f.roughness, roughness)
		f.change += roughness
	}
	f.inverse, err = f.factor.Inverse(w.ctx)
	return f, err
}

// dispersionTerms returns the terms with φ, less their offset, and two derivatives by the penalised deviance.
func (w *working) dispersionTerms(change float64) (value, first, second float64) {
	if w.df == 0 {
		return change, 1, 0
	}
	const cancelled = 1e-12 // No more than this share of the deviance can be told from zero.
	change = max(change, (cancelled-1)*w.deviance)
	first = w.df / (w.deviance + change)
	return w.df * math.Log1p(change/w.deviance), first, -first * first / w.df
}

// Evaluate is part of [outer.Criterion].
func (w *working) Evaluate(_ context.Context, x []float64) (*outer.Point, error) {
	f, err := w.solve(x)
	if f == nil || err != nil {
		return &outer.Point{Value: math.Inf(1)}, err
	}
	return w.pointOf(x, f), nil
}

func (w *working) pointOf(x []float64, f *workingFit) *outer.Point {
	value, perDeviance, _ := w.dispersionTerms(f.change)
	logPenalty, ranks := w.penalty.logDeterminant(f.penalty)
	at := &outer.Point{X: x, Value: value + f.factor.LogDeterminant() - logPenalty, Extra: f}
	if w.slope != nil {
		at.Value += vec.Dot(w.slope, f.step)
	}
	response := w.slopeResponse(f)
	for _, b := range w.penalty.estimated {
		// The derivative of β by the log of a strength is -(XᵀWX + S)⁻¹Sⱼβ.
		slope := perDeviance*f.roughness[b] + shrinkage(f.inverse, f.penalty[b]) - ranks[b] -
			vec.Dot(response, f.gradients[b])
		at.Gradient = append(at.Gradient, slope)
	}
	return at
}

// slopeResponse returns (XᵀWX + S)⁻¹ times the slope.
func (w *working) slopeResponse(f *workingFit) []float64 {
	if w.slope == nil {
		return make([]float64, len(f.beta))
	}
	return f.factor.Solve(w.slope)
}

// shrinkage returns tr(VSⱼ), the degrees of freedom that a block takes away.
func shrinkage(v *linalg.Covariance, block likelihood.PenaltyBlock) (trace float64) {
	for _, row := range block.Rows {
		trace += v.Between(row, row)
	}
	return block.Strength * trace
}

// manyRows is the size from which a block of the penalty is too large to take its rows in pairs.
const manyRows = 400

// jointShrinkage returns tr(VSⱼVSₖ). Between two large blocks, which are random intercepts, it leaves out the products
// of different rows, which add little.
func jointShrinkage(v *linalg.Covariance, j, k likelihood.PenaltyBlock) (trace float64) {
	large := len(j.Rows) > manyRows && len(k.Rows) > manyRows
	for i, row := range j.Rows {
		others := k.Rows
		if large {
			others = nil
			if i < len(k.Rows) && slices.Equal(row, k.Rows[i]) {
				others = k.Rows[i : i+1]
			}
		}
		for _, other := range others {
			covariance := v.Between(row, other)
			trace += j.Strength * covariance * (k.Strength * covariance)
		}
	}
	return trace
}

// Curvature is part of [outer.Criterion]. It is exact but for a small part of the term in the slope.
func (w *working) Curvature(_ context.Context, at *outer.Point) (*mat.SymDense, error) {
	f, estimated := at.Extra.(*workingFit), w.penalty.estimated
	_, first, second := w.dispersionTerms(f.change)
	shared := w.penalty.sharedProducts(f.penalty)
	hessian := mat.NewSymDense(len(estimated), nil)
	for j, a := range estimated {
		move := f.factor.Solve(f.gradients[a])
		for k, b := range estimated[:j+1] {
			value := second*f.roughness[a]*f.roughness[b] - 2*first*vec.Dot(move, f.gradients[b]) -
				jointShrinkage(f.inverse, f.penalty[a], f.penalty[b]) + shared[a][b]
			if j == k {
				value += at.Gradient[j]
			}
			hessian.SetSym(j, k, value)
		}
	}
	return hessian, nil
}

// minimise returns the local minimum of the working model that a start leads to, no further than radius from it.
func (w *working) minimise(start []float64, radius float64) (*outer.Point, error) {
	const tolerance, maxIterations, longStep = 1e-9, 200, 3
	// The search limits a step by the size of the parameter too, so it is given the distance from the start.
	search := outer.Newton{
		Criterion: shifted{w, start}, Scale: slices.Repeat([]float64{longStep}, len(start)),
		Tolerance: tolerance, MaxIterations: maxIterations, Draft: true,
	}
	for j, x := range start {
		search.Lower = append(search.Lower, min(0, max(w.limits.lower[j]-x, -radius)))
		search.Upper = append(search.Upper, max(0, min(w.limits.upper[j]-x, radius)))
	}
	found, err := search.Minimise(w.ctx, make([]float64, len(start)))
	if found == nil || err != nil && !solver.IsFailure(err) {
		return nil, err
	}
	// A search that has stalled has still gained something, and the true criterion will judge it.
	vec.AddScaled(found.X, found.X, 1, start)
	return found.Point, nil
}

// shifted is a working model with another origin.
type shifted struct {
	*working
	origin []float64
}

func (s shifted) Evaluate(ctx context.Context, distance []float64) (*outer.Point, error) {
	x := slices.Clone(s.origin)
	vec.AddScaled(x, x, 1, distance)
	return s.working.Evaluate(ctx, x)
}

func fitOf(at *outer.Point) *workingFit { return at.Extra.(*workingFit) }
