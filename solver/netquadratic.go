package solver

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// A hessian is an information matrix stored for coordinate descent. The
// coordinates from inner on are the levels of one factor, whose block is diagonal.
type hessian struct {
	rows     [][]float64 // from inner on, only the first inner elements
	diagonal []float64
	inner    int
}

// newHessian damps the diagonal a little. That moves no minimum, and keeps steps finite where columns are aliased.
func newHessian(size, inner int, at func(a, b int) float64) *hessian {
	h := &hessian{rows: make([][]float64, size), diagonal: make([]float64, size), inner: inner}
	memory := make([]float64, inner*(2*size-inner))
	for a := range size {
		width := size
		h.diagonal[a] = at(a, a) * (1 + 1e-11)
		if a < inner {
			memory[a] = h.diagonal[a]
		} else {
			width = inner
		}
		h.rows[a], memory = memory[:width], memory[width:]
		for b := range min(a, inner) {
			value := at(a, b)
			h.rows[a][b], h.rows[b][a] = value, value
		}
	}
	return h
}

// addColumn adds a multiple of column j to dst.
func (h *hessian) addColumn(dst []float64, j int, scale float64) {
	row := h.rows[j]
	if vec.AddScaled(dst[:len(row)], dst, scale, row); j >= h.inner {
		dst[j] += scale * h.diagonal[j]
	}
}

// times sets dst to the matrix times v, and is quick where v has many zeros.
func (h *hessian) times(dst, v []float64) {
	clear(dst)
	for j, value := range v {
		if value != 0 {
			h.addColumn(dst, j, value)
		}
	}
}

// correct is the update of BFGS, after which the matrix turns a move into the
// fall in the score that came with it. The matrix must have no diagonal block.
func (h *hessian) correct(move, fall []float64) {
	promised := make([]float64, len(move))
	h.times(promised, move)
	expected, found := vec.Dot(move, promised), vec.Dot(move, fall)
	if !(found > expected/100 && found < 4*expected) {
		return
	}
	for j, row := range h.rows {
		vec.AddScaled(row, row, fall[j]/found, fall)
		vec.AddScaled(row, row, -promised[j]/expected, promised)
		h.diagonal[j] = row[j]
	}
}

// A restraint is what holds one coefficient b back: its bounds, and a cost of λ·(lasso·|b| + ridge·b²/2).
type restraint struct {
	lasso, ridge, lower, upper float64
	size                       float64 // what lasso would be at α = 1, and zero for no penalty
}

// A quadratic is the penalised second-order model of half the deviance around a point.
type quadratic struct {
	*hessian
	restraints    []restraint
	lambda        float64
	origin, score []float64

	beta, slope []float64 // the present trial, and the model's score there
}

const mostSweeps = 2000

// minimise moves beta to the minimum, and returns the Newton decrement of the
// step from the origin. Given that, slack says how much may be left to gain.
// Coordinate descent decides which coefficients are at zero or at a bound. It is
// slow on correlated columns, so conjugate gradients move the others between sweeps.
func (q *quadratic) minimise(ctx context.Context, slack func(decrement float64) float64) (decrement float64, settled bool) {
	q.slope = make([]float64, len(q.beta))
	q.times(q.slope, difference(q.beta, q.origin))
	vec.AddScaled(q.slope, q.score, -1, q.slope)
	for sweep := 0; sweep < mostSweeps && ctx.Err() == nil; sweep++ {
		gain := q.sweep()
		if decrement = q.decrement(); !(gain > slack(decrement)) && sweep > 0 {
			return decrement, true
		}
		q.glide(slack(decrement) / 4)
	}
	return decrement, false
}

func difference(a, b []float64) []float64 {
	d := make([]float64, len(a))
	vec.AddScaled(d, a, -1, b)
	return d
}

func (q *quadratic) decrement() (sum float64) {
	for j, r := range q.restraints {
		step := q.beta[j] - q.origin[j]
		sum += step * (q.score[j] - q.slope[j] + q.lambda*r.ridge*step)
	}
	return max(sum, 0)
}

// fall returns how much lower the model's deviance is at beta than at the origin.
func (q *quadratic) fall() float64 {
	step := difference(q.beta, q.origin)
	return vec.Dot(step, q.score) + vec.Dot(step, q.slope)
}

// sweep minimises over each coordinate in turn, by soft thresholding.
func (q *quadratic) sweep() (gain float64) {
	for j, r := range q.restraints {
		pull, stiffness := q.slope[j]+q.diagonal[j]*q.beta[j], q.diagonal[j]+q.lambda*r.ridge
		best := 0.0
		if excess := math.Abs(pull) - q.lambda*r.lasso; excess > 0 && stiffness > 0 {
			best = max(r.lower, min(math.Copysign(excess, pull)/stiffness, r.upper))
		}
		if move := best - q.beta[j]; move != 0 {
			q.addColumn(q.slope, j, -move)
			q.beta[j], gain = best, gain+stiffness*move*move
		}
	}
	return gain
}

// smoothRange returns the interval around b in which its cost has no corner.
func (r restraint) smoothRange(b float64) (lower, upper float64) {
	switch {
	case r.lasso == 0:
		return r.lower, r.upper
	case b > 0:
		return 0, r.upper
	}
	return r.lower, 0
}

// glide runs conjugate gradients on the coefficients that are not at a corner,
// until less than slack is left to gain. One that reaches a corner stays there.
func (q *quadratic) glide(slack float64) {
	var free []int
	for j, r := range q.restraints {
		if lower, upper := r.smoothRange(q.beta[j]); q.beta[j] > lower && q.beta[j] < upper && q.diagonal[j] > 0 {
			free = append(free, j)
		}
	}
	direction, bend, residual := make([]float64, len(q.beta)), make([]float64, len(q.beta)), make([]float64, len(q.beta))
	before := math.Inf(1)
	for range 10*len(free) + 10 {
		left := 0.0
		for _, j := range free {
			r := q.restraints[j]
			pull := q.slope[j] - q.lambda*(math.Copysign(r.lasso, q.beta[j])+r.ridge*q.beta[j])
			residual[j] = pull / (q.diagonal[j] + q.lambda*r.ridge)
			left += pull * residual[j]
		}
		if !(left > slack) {
			return
		}
		vec.AddScaled(direction, residual, left/before, direction)
		q.times(bend, direction)
		curvature := vec.Dot(direction, bend)
		for _, j := range free {
			curvature += q.lambda * q.restraints[j].ridge * direction[j] * direction[j]
		}
		if !(curvature > 0) {
			return
		}
		length, blocked, corner := q.room(free, direction, left/curvature)
		vec.AddScaled(q.beta, q.beta, length, direction)
		vec.AddScaled(q.slope, q.slope, -length, bend)
		if before = left; blocked >= 0 {
			free = slices.DeleteFunc(free, func(j int) bool { return j == blocked })
			q.beta[blocked], residual[blocked], before = corner, 0, math.Inf(1)
		}
	}
}

// room shortens a step to the first corner on its way. Blocked is -1 if there is none.
func (q *quadratic) room(free []int, direction []float64, length float64) (_ float64, blocked int, corner float64) {
	blocked = -1
	for _, j := range free {
		end, upper := q.restraints[j].smoothRange(q.beta[j])
		if direction[j] > 0 {
			end = upper
		}
		if math.Abs(end-q.beta[j]) < length*math.Abs(direction[j]) {
			length, blocked, corner = (end-q.beta[j])/direction[j], j, end
		}
	}
	return length, blocked, corner
}

// moveTo makes a point the origin, and the first trial.
func (q *quadratic) moveTo(beta, score []float64) {
	q.origin, q.score, q.beta = beta, score, slices.Clone(beta)
}

// cost returns the penalty on the scale of the deviance.
func (q *quadratic) cost(beta []float64) (sum float64) {
	for j, r := range q.restraints {
		sum += 2*r.lasso*math.Abs(beta[j]) + r.ridge*beta[j]*beta[j]
	}
	return q.lambda * sum
}
