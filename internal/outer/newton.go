package outer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// A Criterion is minus twice a marginal log-likelihood, as a smooth function of a few parameters.
type Criterion interface {
	// Evaluate returns the value and the gradient at x. Outside the domain the value is +Inf.
	Evaluate(ctx context.Context, x []float64) (*Point, error)
	// Curvature approximates the Hessian at the point that was evaluated last. It need not be positive definite.
	Curvature(ctx context.Context, at *Point) (*mat.SymDense, error)
}

// A Point is one evaluation of a [Criterion].
type Point struct {
	X, Gradient []float64
	Value       float64
	// Extra is whatever else the criterion worked out. The search only carries it.
	Extra any
}

// A Newton is a search for a local minimum of a criterion. Far from the minimum it steps by the criterion's own
// curvature, and near it by BFGS updates. It ends with a Hessian from differences of the gradient, which also
// rescues a search that is slow and leads it away from a saddle point.
type Newton struct {
	Criterion Criterion
	// Scale has a large change for each parameter, or +Inf. No step exceeds both it and the parameter's own size.
	Scale []float64
	// Lower and Upper bound the parameters, and either may be nil. Equal bounds hold a parameter at their value.
	Lower, Upper []float64
	// Tolerance is the fall in the criterion, as a Newton step predicts it, at which to stop.
	Tolerance     float64
	MaxIterations int
	// Draft says that the Hessian is not wanted, so the search may end without it, even at a saddle point.
	Draft bool
	// Curvature, unless nil, is the Hessian of a similar search, to start with.
	Curvature *mat.SymDense
	History   *solver.History
}

// A Minimum is where a search ended.
type Minimum struct {
	*Point
	// Step is the Newton step that remains, which gains digits.
	Step []float64
	// Hessian is an approximation if the search was a draft.
	Hessian *mat.SymDense
	// Neighbours has, for each parameter that is not held, the point at which that one was moved for the Hessian.
	// It is nil in a draft.
	Neighbours []*Point
}

const (
	// nearFall is the predicted fall below which the criterion is quadratic enough for BFGS updates.
	nearFall = 1.0
	// maxApproximateSteps is how many steps are taken before the exact Hessian is worth its evaluations.
	maxApproximateSteps = 15
	// A search that has been so slow then takes only stepsBetweenExact approximate steps between its exact ones.
	stepsBetweenExact = 3
	// sufficientShare is the share of the predicted fall that a step must achieve (Armijo's condition).
	sufficientShare = 1e-4
	// unresolvedRise is the relative change in the criterion that rounding can cause. The gradient then judges a step.
	unresolvedRise = 1e-10
	// noiseFall is a predicted fall that is no failure if no step achieves it: a thousandth of a standard error.
	noiseFall = 1e-6
	// shortestStep ends a line search, as a share of a step that is already limited by the scale.
	shortestStep = 1e-9
)

// Minimise searches from a start. With an error it still returns the last point, if there was one.
func (n Newton) Minimise(ctx context.Context, start []float64) (*Minimum, error) {
	at, err := n.evaluate(ctx, slices.Clone(start))
	if err != nil {
		return nil, err
	}
	if math.IsInf(at.Value, 1) {
		return nil, solver.ErrInvalidStart
	}
	m := &Minimum{Point: at, Hessian: n.Curvature}
	if m.Hessian == nil {
		m.Hessian, err = n.Criterion.Curvature(ctx, at)
	}
	if err != nil {
		return m, err
	}
	return m, n.iterate(ctx, m)
}

func (n *Newton) iterate(ctx context.Context, m *Minimum) error {
	approximateSteps, stalled := 0, false
	for range n.MaxIterations {
		var fall float64
		var downhill []float64
		m.Step, fall, downhill = n.step(m)
		exact := m.Neighbours != nil
		if !exact {
			if err := n.History.Record(m.Value, fall); err != nil {
				return err
			}
		}
		converged := fall <= n.Tolerance
		var err error
		switch {
		case converged && (n.Draft || exact && downhill == nil):
			return nil
		case !exact && (converged || stalled || approximateSteps >= maxApproximateSteps):
			approximateSteps = min(approximateSteps, maxApproximateSteps-stepsBetweenExact)
			err = n.differentiate(ctx, m)
		case converged:
			err = n.leaveSaddle(ctx, m, downhill)
		default:
			approximateSteps++
			err = n.advance(ctx, m, fall)
		}
		stalled = errors.Is(err, solver.ErrNoDescent)
		if stalled && exact && fall <= noiseFall {
			return nil
		}
		if err != nil && (!stalled || exact) {
			return err
		}
	}
	return solver.ErrIterationLimit
}

// evaluate moves x within the bounds, and evaluates the criterion there.
func (n *Newton) evaluate(ctx context.Context, x []float64) (*Point, error) {
	for j := range x {
		lower, upper := n.bounds(j)
		x[j] = max(lower, min(x[j], upper))
	}
	n.History.CountPass()
	at, err := n.Criterion.Evaluate(ctx, x)
	if err != nil {
		return nil, err
	}
	at.X = x
	if math.IsNaN(at.Value) || math.IsInf(at.Value, 0) || !vec.Finite(at.Gradient) {
		at.Value = math.Inf(1)
	}
	return at, nil
}

func (n *Newton) bounds(j int) (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if n.Lower != nil {
		lower = n.Lower[j]
	}
	if n.Upper != nil {
		upper = n.Upper[j]
	}
	return lower, upper
}

// step returns the Newton step in the parameters that no bound holds back, and the fall that it predicts.
// If the Hessian is not positive definite, it also returns a direction of negative curvature.
func (n *Newton) step(m *Minimum) (step []float64, fall float64, downhill []float64) {
	held := make([]bool, len(m.X))
	for j, x := range m.X {
		lower, upper := n.bounds(j)
		held[j] = x <= lower && m.Gradient[j] >= 0 || x >= upper && m.Gradient[j] <= 0
	}
	inverse := Invert(m.Hessian, held)
	step = inverse.descent(m.Gradient)
	fall = -vec.Dot(step, m.Gradient) / 2
	if n.excess(m.X, step) > 1 {
		// Damping shortens the step where the curvature is weak, and leaves it as it is elsewhere.
		damped := inverse.modified()
		for j, g := range m.Gradient {
			damped.SetSym(j, j, damped.At(j, j)+math.Abs(g)/n.longest(m.X, j))
		}
		step = Invert(damped, held).descent(m.Gradient)
		vec.Scale(step, step, 1/max(1, n.excess(m.X, step)))
	}
	return step, fall, inverse.downhill
}

func (n *Newton) longest(x []float64, j int) float64 { return max(n.Scale[j], math.Abs(x[j])) }

// excess returns how many times too long a step is.
func (n *Newton) excess(x, step []float64) (most float64) {
	for j, move := range step {
		most = max(most, math.Abs(move)/n.longest(x, j))
	}
	return most
}

// lineSearch halves a step until it is accepted.
func (n *Newton) lineSearch(
	ctx context.Context, from *Point, step []float64, shortest float64, accept func(*Point, float64) bool,
) (to *Point, err error) {
	err = solver.HalveStep(from.X, step, 1, func(x []float64, length float64) (bool, error) {
		if length < shortest {
			return false, solver.ErrNoDescent
		}
		to, err = n.evaluate(ctx, x)
		return err == nil && !math.IsInf(to.Value, 1) && accept(to, length), err
	})
	return to, err
}

// advance takes a step, and brings the Hessian up to date.
func (n *Newton) advance(ctx context.Context, m *Minimum, fall float64) error {
	const belowTolerance = 100 // A step that would gain this much less than the tolerance counts as no progress.
	from := m.Point
	slope := vec.Dot(from.Gradient, m.Step)
	to, err := n.lineSearch(ctx, from, m.Step, shortestStep, func(to *Point, length float64) bool {
		rise := to.Value - from.Value
		if math.Abs(rise) <= unresolvedRise*(1+math.Abs(from.Value)) {
			return vec.Dot(to.Gradient, m.Step) <= -slope/2 && length*fall > n.Tolerance/belowTolerance
		}
		return rise <= sufficientShare*length*slope
	})
	if err != nil {
		return err
	}
	m.Point, m.Neighbours = to, nil
	if fall > nearFall {
		m.Hessian, err = n.Criterion.Curvature(ctx, to)
		return err
	}
	m.Hessian = updated(m.Hessian, from, to)
	return nil
}

// leaveSaddle moves along a direction of negative curvature, if that lowers the criterion.
func (n *Newton) leaveSaddle(ctx context.Context, m *Minimum, downhill []float64) error {
	const shortest = 1e-3 // A shorter move gains less than noiseFall.
	vec.Scale(downhill, downhill, 1/max(1, n.excess(m.X, downhill)))
	to, err := n.lineSearch(ctx, m.Point, downhill, shortest, func(to *Point, _ float64) bool {
		return to.Value < m.Value-unresolvedRise*(1+math.Abs(m.Value))
	})
	if err != nil {
		return err
	}
	m.Point = to
	return n.differentiate(ctx, m)
}

// differentiate sets the Hessian from forward differences of the gradient.
func (n *Newton) differentiate(ctx context.Context, m *Minimum) error {
	// With a move of this share of a standard error, the errors of truncation and of rounding are both about as large.
	const share = 1e-5
	size := len(m.X)
	columns, neighbours := mat.NewDense(size, size, nil), make([]*Point, size)
	// The last parameter goes first, since a criterion may be able to move it without redoing the work for the others.
	for j, value := range slices.Backward(m.X) {
		lower, upper := n.bounds(j)
		if lower == upper {
			continue
		}
		move := share * min(n.longest(m.X, j), math.Sqrt(2/math.Abs(m.Hessian.At(j, j))))
		if value+move > upper {
			move = -move
		}
		x := slices.Clone(m.X)
		x[j] += move
		near, err := n.evaluate(ctx, x)
		if err != nil {
			return err
		}
		if math.IsInf(near.Value, 1) {
			return solver.ErrLeavesDomain
		}
		neighbours[j] = near
		for i, g := range near.Gradient {
			columns.Set(i, j, (g-m.Gradient[i])/(x[j]-value))
		}
	}
	hessian := mat.NewSymDense(size, nil)
	for j := range size {
		for i := range j + 1 {
			hessian.SetSym(i, j, (columns.At(i, j)+columns.At(j, i))/2)
		}
	}
	m.Hessian, m.Neighbours = hessian, neighbours
	return nil
}
