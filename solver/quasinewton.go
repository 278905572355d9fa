package solver

import (
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// maxCarriedSecants is how many secants are carried over to a new information that is only approximate.
const maxCarriedSecants = 8

// A Hessian approximates minus the Hessian of the log-likelihood. It is an information matrix, perhaps from an earlier
// point or from a sample of the rows, with the BFGS updates of the steps since then. With many columns, several such
// quasi-Newton steps cost less than one new XᵀWX.
type Hessian struct {
	information Information
	curvature   Curvature // which information it is, if that is known
	share       float64   // of the rows, that the information was summed over
	secants     []secant
}

// A secant is a move in β, and the fall in the score that came with it.
type secant struct {
	move, fall []float64
	product    float64
}

// newHessian returns the Hessian that is a factored information, with no updates.
func newHessian(information Information) *Hessian {
	return &Hessian{information: information, share: 1}
}

// Extrapolated returns the Hessian for more rows, of which its own are the given share.
func (h *Hessian) Extrapolated(share float64) *Hessian {
	return &Hessian{information: h.information, share: h.share * share}
}

// updated adds the secant between two points. It leaves out one with no positive curvature, as BFGS must.
func (h *Hessian) updated(from, to *Point) *Hessian {
	if from.Sum == nil {
		return h
	}
	s := secant{move: make([]float64, len(to.Beta)), fall: make([]float64, len(to.Beta))}
	vec.AddScaled(s.move, to.Beta, -1, from.Beta)
	vec.AddScaled(s.fall, from.Score, -1, to.Score)
	s.product = vec.Dot(s.move, s.fall)
	if !(s.product > 0) {
		return h
	}
	next := *h
	next.secants = append(slices.Clip(h.secants), s)
	return &next
}

// withSecantsOf returns a new Hessian with the latest secants of the point before, and with the step from there.
// More than a standard error from the minimum, the curvature changes too fast for old secants to help.
func (h *Hessian) withSecantsOf(from, to *Point) *Hessian {
	if from.Sum == nil || vec.Dot(to.Score, h.Solve(to.Score)) > 1 {
		return h
	}
	carried := *h
	earlier := from.Hessian.secants
	carried.secants = earlier[max(0, len(earlier)-maxCarriedSecants):]
	return carried.updated(from, to)
}

// Solve returns the step for a score, by the two-loop recursion of L-BFGS (Nocedal and Wright 2006, algorithm 7.4).
func (h *Hessian) Solve(score []float64) []float64 {
	alpha := make([]float64, len(h.secants))
	if len(h.secants) > 0 {
		score = slices.Clone(score)
	}
	for i, s := range slices.Backward(h.secants) {
		alpha[i] = vec.Dot(s.move, score) / s.product
		vec.AddScaled(score, score, -alpha[i], s.fall)
	}
	step := h.information.Solve(score)
	vec.Scale(step, step, h.share)
	for i, s := range h.secants {
		vec.AddScaled(step, step, alpha[i]-vec.Dot(s.fall, step)/s.product, s.move)
	}
	return step
}
