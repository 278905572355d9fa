package mixed

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// This file finds the conditional mode of a part's random effects, in a model that is not linear.

// A mode is the state of a part at the u that minimises the penalised deviance.
type mode struct {
	*rowTerms
	response *response
	fixed    []float64 // the part of η that does not depend on u
	products []float64 // Zᵀ times the score
	half     cellMatrix
}

// These are Newton decrements of the penalised deviance.
const (
	// modeTolerance is tiny because the Hessian of the criterion is made from differences of its gradient.
	modeTolerance = 1e-19
	// Below noiseDecrement, a step that gains nothing has met the rounding error.
	noiseDecrement = 1e-10
	// Below quadraticDecrement a full step is safe, and an earlier factorisation may still serve.
	quadraticDecrement = 1e-4
	// fastProgress is the share of the decrement that a step with an earlier factorisation may leave.
	fastProgress = 1e-3
	// maxModeSteps allows for the slow descent of an exponential, where each step moves η by one.
	maxModeSteps = 300
)

// findMode runs Newton's method from the last mode. It leaves H factored at the new one.
func (w *worker) findMode(r *response, beta []float64) (*mode, error) {
	fixed, err := w.fixedPart(beta)
	if err != nil {
		return nil, err
	}
	m := &mode{rowTerms: w.newTerms(), response: r, fixed: fixed}
	value := w.startingValue(m)
	previous, mark := math.Inf(1), w.used
	for range maxModeSteps {
		if math.IsInf(value, 1) {
			break
		}
		w.rewind(mark)
		step, decrement, err := w.newtonStep(m, previous)
		if err != nil {
			return nil, err
		}
		if step == nil {
			return m, nil
		}
		previous = decrement
		value = w.descend(m, value, step, decrement)
	}
	clear(w.u)
	return nil, errOutside
}

// startingValue evaluates the part at the last mode, unless u = 0 is clearly better.
func (w *worker) startingValue(m *mode) float64 {
	const hugeDeviance = 1e3 // of a row, on average
	value := w.penalisedDeviance(m, w.u)
	if value <= hugeDeviance*float64(len(w.rows)) {
		return value
	}
	if w.penalisedDeviance(m, w.zeros(w.size())) < value {
		clear(w.u)
	}
	return w.penalisedDeviance(m, w.u)
}

// penalisedDeviance evaluates the rows at some u. It returns +Inf if one is outside the domain.
func (w *worker) penalisedDeviance(m *mode, u []float64) float64 {
	defer w.rewind(w.used)
	w.zTimes(m.eta, m.fixed, w.times(w.lambda, u))
	if !m.response.allows(m.eta) {
		return math.Inf(1)
	}
	m.response.evaluate(w.part, m.rowTerms, true)
	if value := floats.Sum(m.deviance) + vec.Dot(u, u); !math.IsNaN(value) {
		return value
	}
	return math.Inf(1)
}

// newtonStep returns the next step and its decrement, given that of the last one. At the mode the step is nil.
func (w *worker) newtonStep(m *mode, previous float64) (step []float64, decrement float64, err error) {
	m.products = w.zProducts(m.score)
	gradient := w.times(w.lambdaT, m.products)
	vec.AddScaled(gradient, gradient, -1, w.u)
	solve := func() {
		step = w.system.solve(w.arena, gradient)
		decrement = vec.Dot(step, gradient)
	}
	if w.factored {
		solve()
		if decrement > modeTolerance && decrement < min(quadraticDecrement, fastProgress*previous) {
			return step, decrement, nil
		}
	}
	var concave bool
	m.half, concave, err = w.factor(w.gram(m.weight))
	if err == nil && !concave { // Fisher scoring goes on where Newton's method cannot.
		m.response.evaluate(w.part, m.rowTerms, false)
		_, _, err = w.factor(w.gram(m.weight))
	}
	if err != nil {
		return nil, 0, err
	}
	if !w.factored {
		return nil, 0, errOutside
	}
	solve()
	if concave && (decrement <= modeTolerance || decrement < noiseDecrement && decrement > previous/2) {
		return nil, 0, nil
	}
	return step, decrement, nil
}

// descend moves u along a step, and returns the new penalised deviance, or +Inf if nothing lowers it.
func (w *worker) descend(m *mode, from float64, step []float64, decrement float64) (value float64) {
	err := solver.HalveStep(w.u, step, 1, func(u []float64, _ float64) (bool, error) {
		value = w.penalisedDeviance(m, u)
		isSafe := decrement < quadraticDecrement && !math.IsInf(value, 1)
		accepted := isSafe || value <= from+solver.RoundingError(from, 0)
		if accepted {
			w.u = u
		}
		return accepted, nil
	})
	if err != nil {
		return math.Inf(1)
	}
	return value
}
