package elasticnet

import (
	"math"

	"github.com/goglm/goglm/internal/vec"
)

// A freeProblem is a quadratic model in only the coefficients that are inside their smooth range.
// They are copied out with their part of the Hessian, which is then small enough to stay in cache.
type freeProblem struct {
	indexes            []int
	beta, lower, upper []float64
	residual           []float64 // minus half the gradient of the penalised model
	ridge              []float64
	preconditioner     []float64 // the inverse of the diagonal, or zero once a coefficient is blocked
}

func (q *quadratic) freeProblem() *freeProblem {
	room := func() []float64 { return make([]float64, 0, len(q.beta)) }
	f := &freeProblem{beta: room(), lower: room(), upper: room(), residual: room(), ridge: room(),
		preconditioner: room()}
	for j, c := range q.coordinates {
		b := q.beta[j]
		if lower, upper := c.smoothRange(b); b > lower && b < upper && q.diagonal[j] > 0 {
			f.indexes = append(f.indexes, j)
			f.beta = append(f.beta, b)
			f.lower = append(f.lower, lower)
			f.upper = append(f.upper, upper)
			f.residual = append(f.residual, q.modelScore[j]-q.lambda*(math.Copysign(c.lasso, b)+c.ridge*b))
			f.ridge = append(f.ridge, q.lambda*c.ridge)
			f.preconditioner = append(f.preconditioner, 1/(q.diagonal[j]+q.lambda*c.ridge))
		}
	}
	return f
}

// conjugateGradients moves the coefficients that are inside their smooth range, until less than slack is left to gain.
// One that reaches an end of that range stays there.
func (q *quadratic) conjugateGradients(slack float64) {
	f := q.freeProblem()
	if !(f.precondition(make([]float64, len(f.beta))) > slack) {
		return
	}
	q.freeHessian.setToPart(q.hessian, f.indexes)
	f.minimise(&q.freeHessian, slack)
	for i, j := range f.indexes {
		q.addColumn(q.modelScore, j, q.beta[j]-f.beta[i])
		q.beta[j] = f.beta[i]
	}
}

// precondition sets dst to the preconditioned residual, and returns about how much is left to gain.
func (f *freeProblem) precondition(dst []float64) float64 {
	vec.Mul(dst, f.residual, f.preconditioner)
	return vec.Dot(dst, f.residual)
}

func (f *freeProblem) minimise(h *hessian, slack float64) {
	n := len(f.beta)
	direction, product, scratch := make([]float64, n), make([]float64, n), make([]float64, n)
	before := math.Inf(1)
	const stepsPerCoefficient = 10 // One would do, but for rounding and the restarts.
	for range stepsPerCoefficient * (n + 1) {
		left := f.precondition(scratch)
		if !(left > slack) {
			return
		}
		vec.AddScaled(direction, scratch, left/before, direction)
		h.times(product, direction)
		vec.Mul(scratch, f.ridge, direction)
		vec.AddScaled(product, product, 1, scratch)
		curvature := vec.Dot(direction, product)
		if !(curvature > 0) {
			return
		}
		length, blocked, end := f.ratioTest(direction, left/curvature)
		vec.AddScaled(f.beta, f.beta, length, direction)
		vec.AddScaled(f.residual, f.residual, -length, product)
		before = left
		if blocked >= 0 { // The method restarts without that coefficient.
			f.beta[blocked], f.preconditioner[blocked], before = end, 0, math.Inf(1)
		}
	}
}

// ratioTest shortens a step to the first end of a smooth range on its way. Blocked is -1 if there is none.
func (f *freeProblem) ratioTest(direction []float64, length float64) (_ float64, blocked int, end float64) {
	blocked = -1
	for i, b := range f.beta {
		reached := b + length*direction[i]
		if reached >= f.lower[i] && reached <= f.upper[i] || direction[i] == 0 {
			continue
		}
		blocked, end = i, max(f.lower[i], min(reached, f.upper[i]))
		length = (end - b) / direction[i]
	}
	return length, blocked, end
}
