package mixed

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// These are falls in the criterion. A fall of f is a distance of √f standard errors.
const (
	// defaultTolerance is followed by one exact Newton step, which about doubles the digits.
	defaultTolerance = 1e-9
	// roughTolerance suffices to choose the number of quadrature points.
	roughTolerance = 1e-2
	// distinctFall separates two local maxima.
	distinctFall = 1e-6
	// boundaryFall is the most that may be given up to make a variance exactly zero.
	boundaryFall = 1e-7
	// settledFall is the most that the next finer quadrature may move the estimates.
	settledFall = 1e-9
)

// settledChange is the most that the next finer quadrature may change the criterion.
const settledChange = 1e-4

// pointCounts are the sizes of the quadrature rules that are tried in turn.
var pointCounts = []int{5, 7, 11, 15, 23, 35, 55, 85, 131, MaxPoints}

// newton returns the search for the model's criterion.
func (m *model) newton(size int) outer.Newton {
	scale := slices.Repeat([]float64{math.Inf(1)}, size)
	vec.Fill(scale[:m.betaAt()], 1)
	vec.Fill(scale[:len(m.elements)], m.unit)
	return outer.Newton{
		Criterion: m.criterion, Scale: scale, History: m.history,
		Tolerance:     cmp.Or(m.settings.Tolerance, defaultTolerance),
		MaxIterations: cmp.Or(m.settings.MaxIterations, solver.DefaultMaxIterations),
	}
}

// A maximum is a local maximum of the likelihood.
type maximum struct {
	*outer.Minimum
	// unsettled says that the most quadrature points were still too few.
	unsettled bool
	rule      rule
}

// maximise returns the highest maximum that it finds from a start. With an error it may return the last point.
func (m *model) maximise(ctx context.Context, start []float64) (maximum, error) {
	best, err := m.localMaximum(ctx, start)
	if err != nil && !solver.IsFailure(err) {
		return best, err
	}
	weak := m.weakRoots(best, err != nil)
	if len(weak) == 0 {
		return best, err
	}
	search := m.newton(len(start))
	search.Draft, search.Tolerance, search.History = true, distinctFall, nil
	for _, x := range m.otherStarts(start, weak) {
		other, otherErr := search.Minimise(ctx, x)
		if otherErr != nil && !solver.IsFailure(otherErr) {
			return best, otherErr
		}
		if otherErr != nil || err == nil && other.Value > best.Value-distinctFall {
			continue
		}
		higher, otherErr := m.localMaximum(ctx, other.X)
		if otherErr == nil && (err != nil || higher.Value < best.Value) {
			best, err = higher, nil
		}
		if best.rule.nodes != nil {
			m.rule = best.rule
		}
	}
	return best, cmp.Or(ctx.Err(), err)
}

// weakRoots lists the diagonal elements of Λ that are within a few standard errors of zero, or after a failure all.
func (m *model) weakRoots(at maximum, failed bool) (weak []int) {
	const fewErrors = 3
	var inverse *outer.Inverse
	if !failed {
		inverse = outer.Invert(at.Hessian, make([]bool, len(at.X)))
	}
	for k := range m.elements {
		if m.isRoot(k) && (failed || math.Abs(at.X[k]) < fewErrors*math.Sqrt(2*inverse.At(k, k))) {
			weak = append(weak, k)
		}
	}
	return weak
}

// localMaximum searches from one start. Unless the number of quadrature points was stated, it adds points until the
// estimates stand still.
func (m *model) localMaximum(ctx context.Context, start []float64) (at maximum, err error) {
	search := m.newton(len(start))
	if !m.criterion.isAdaptive() {
		at.rule = m.rule
		at.Minimum, err = search.Minimise(ctx, start)
		return at, err
	}
	draft := search
	draft.Draft, draft.Tolerance = true, roughTolerance
	m.rule = hermite(1)
	at.Minimum, err = draft.Minimise(ctx, start)
	if at.Minimum == nil || err != nil && !solver.IsFailure(err) {
		return at, err
	}
	if err != nil { // Laplace's approximation can fail where a better one does not.
		at.X = start
	}
	draft.Tolerance = search.Tolerance
	for k := -1; ; {
		next, err := m.enoughPoints(ctx, at.Minimum, max(k, 0), k >= 0)
		if err != nil {
			return at, err
		}
		at.rule, at.unsettled = hermite(pointCounts[next]), next == len(pointCounts)-1
		m.rule = at.rule
		if next == k {
			break
		}
		k = next
		draft.Curvature = at.Hessian
		at.Minimum, err = draft.Minimise(ctx, at.X)
		if err != nil {
			return at, err
		}
	}
	search.Curvature = at.Hessian
	at.Minimum, err = search.Minimise(ctx, at.X)
	return at, err
}

// enoughPoints returns the first of pointCounts, from the k'th on, that agrees at some parameters with the next.
// If known is set, those were evaluated with the k'th.
func (m *model) enoughPoints(ctx context.Context, at *outer.Minimum, k int, known bool) (_ int, err error) {
	evaluate := func(k int) (*outer.Point, error) {
		m.rule = hermite(pointCounts[k])
		m.history.CountPass()
		return m.criterion.Evaluate(ctx, at.X)
	}
	coarse, inverse := at.Point, outer.Invert(at.Hessian, make([]bool, len(at.X)))
	if !known {
		coarse, err = evaluate(k)
	}
	for ; err == nil && k < len(pointCounts)-1; k++ {
		var fine *outer.Point
		fine, err = evaluate(k + 1)
		if err == nil && math.Abs(fine.Value-coarse.Value) <= settledChange &&
			inverse.Fall(linalg.Difference(fine.Gradient, coarse.Gradient)) <= settledFall {
			break
		}
		coarse = fine
	}
	return k, err
}

// polish takes the last Newton step, makes a variance that is zero but for rounding exactly zero, and evaluates the
// parts at the result. It also marks the parameters that are zero.
func (m *model) polish(ctx context.Context, at maximum) (final *outer.Point, zero []bool, err error) {
	stepped := make([]float64, len(at.X))
	vec.AddScaled(stepped, at.X, 1, at.Step)
	for _, x := range [][]float64{stepped, slices.Clone(at.X)} {
		zero = m.negligible(at.Minimum, x)
		for j := range x {
			if zero[j] {
				x[j] = 0
			}
		}
		m.history.CountPass()
		final, err = m.criterion.Evaluate(ctx, x)
		if err != nil || final.Value <= at.Value+distinctFall {
			return final, zero, err
		}
	}
	final, err = m.criterion.Evaluate(ctx, at.X)
	return final, make([]bool, len(at.X)), err
}

// negligible marks the roots that the criterion cannot tell from zero, and such elements below them in Λ.
func (m *model) negligible(at *outer.Minimum, x []float64) []bool {
	const smallShare = 0.05 // Beyond this share of the unit, the curvature says nothing of the criterion at zero.
	zero := make([]bool, len(x))
	columnIsZero := false
	for j := range m.betaAt() {
		isSmall := x[j]*x[j]*math.Abs(at.Hessian.At(j, j))/2 <= boundaryFall
		if j < len(m.elements) {
			isSmall = isSmall && math.Abs(x[j]) <= smallShare*m.unit
		}
		if m.isRoot(j) {
			columnIsZero = isSmall
		}
		zero[j] = isSmall && (m.isRoot(j) || j < len(m.elements) && columnIsZero)
	}
	return zero
}
