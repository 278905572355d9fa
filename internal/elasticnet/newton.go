package elasticnet

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/solver"
)

const (
	epsilon = 0x1p-52
	// The quadratic model is minimised to within 1/innerAccuracy of what the step is expected to leave.
	innerAccuracy = 100
	// Along an exponential, each Newton step leaves 1/e of the decrement. So many such steps in a row, with no penalty,
	// mean that a coefficient is infinite.
	slowRateLow, slowRateHigh = 0.3, 0.45
	slowStepLimit             = 8

	errInfinite solver.Failure = "a coefficient without a penalty grows without limit, as under separation; " +
		"give it a penalty"
)

// A proximalNewton minimises the net on one working set. It keeps its quadratic model from one λ to the next, so the
// first step at each λ extrapolates the path and costs no pass.
type proximalNewton struct {
	quadratic
	set      *workingSet
	ctx      context.Context
	settings fit.Settings
	history  *solver.History

	sum       *solver.Sum      // at the origin of the quadratic model
	curvature solver.Curvature // the kind that passes form
	fresh     bool             // the Hessian was formed at the origin
	rate      float64          // the latest decrement over the one before it
	// constant is the latest relative decrement over the square of the one before, which Newton's method keeps steady.
	constant float64
	overdue  float64 // passes that a fresh Hessian might have saved
}

// begin makes the first pass.
func (p *proximalNewton) begin(beta []float64) error {
	p.rate, p.constant = 1, math.Inf(1)
	// Coordinate descent needs a Hessian that is positive definite.
	p.curvature = solver.Modified
	if response := p.set.Response; response.Properties().Canonical || response.Concave() && !response.Bounded() {
		p.curvature = solver.Observed
	}
	sum, err := p.pass(beta, p.curvature)
	if err != nil {
		return err
	}
	if sum.IsOutside() {
		return solver.ErrInvalidStart
	}
	p.accept(beta, sum)
	return nil
}

func (p *proximalNewton) pass(beta []float64, curvature solver.Curvature) (*solver.Sum, error) {
	p.history.CountPass()
	return p.set.pass(p.ctx, beta, curvature)
}

// exact reports whether the next step is one of Newton's method proper.
func (p *proximalNewton) exact() bool { return p.fresh && p.curvature != solver.Modified }

// solve leaves the minimum for λ in p.beta, and returns its deviance.
func (p *proximalNewton) solve(lambda float64) (deviance float64, err error) {
	const vanished = 1e-9 // As a share of the deviance. Slow steps that gain less than this have nothing left to fit.
	p.lambda = lambda
	before, wasExact, slowSteps := 0.0, false, 0
	for iteration := 0; ; iteration++ {
		value := p.sum.Deviance + p.cost(p.origin)
		goal := max(p.settings.Tolerance*value, p.sum.Noise, p.coefficientNoise())
		decrement, settled := p.minimise(p.ctx, func(decrement float64) float64 {
			return max(goal, min(p.remainder(decrement, value), decrement/innerAccuracy)) / innerAccuracy
		})
		if iteration > 0 {
			p.rate = decrement / before
			if wasExact {
				p.constant = p.rate / before * value
			}
			slowSteps++
			if !p.exact() || p.rate < slowRateLow || p.rate > slowRateHigh {
				slowSteps = 0
			}
		}
		if err := cmp.Or(p.ctx.Err(), p.history.Record(p.sum.Deviance, decrement)); err != nil {
			return 0, err
		}
		converged := settled && p.remainder(decrement, value) <= goal
		exhausted := iteration >= p.settings.MaxIterations
		switch {
		case lambda == 0 && slowSteps >= slowStepLimit && (converged || exhausted || decrement < vanished*value):
			return 0, errInfinite
		case converged && (!p.set.Response.Bounded() || decrement == 0):
			return max(p.sum.Deviance-p.fall(), 0), nil
		case converged && iteration > 0 && decrement <= goal: // Only a pass shows that a point is within the bounds.
			p.beta = slices.Clone(p.origin)
			return p.sum.Deviance, nil
		case exhausted:
			return 0, solver.ErrIterationLimit
		}
		before, wasExact = decrement, p.exact()
		if err := p.step(p.nextCurvature(iteration), value); err != nil {
			return 0, err
		}
	}
}

// coefficientNoise returns the decrement that a rounding of β by ten units in the last place can cause.
func (p *proximalNewton) coefficientNoise() float64 {
	const rounding = 10 * epsilon
	noise := 0.0
	for j, b := range p.origin {
		noise += rounding * rounding * b * b * p.diagonal[j]
	}
	return noise
}

// remainder estimates, on the safe side, the decrement that will be left after a step with the given one. A step that
// leaves little enough needs no pass to check it.
func (p *proximalNewton) remainder(decrement, value float64) float64 {
	const safety, minRate = 4, 0.01
	if p.exact() && decrement > 0 {
		return decrement * min(1, safety*max(p.constant, 1)*decrement/value)
	}
	return decrement * min(1, max(safety*p.rate, minRate))
}

// nextCurvature keeps an old Hessian until it has cost as many passes as a new one would.
func (p *proximalNewton) nextCurvature(iteration int) solver.Curvature {
	const renewEvery, slowRate, copyingRows = 25, 0.1, 1000
	updatable := p.dense == len(p.rows)
	if p.curvature == solver.Modified && updatable && iteration%renewEvery > 1 {
		return solver.NoCurvature // Secants learn the true curvature, which a new modified Hessian would forget.
	}
	// Copying the matrix takes about as long as summing it over copyingRows.
	x := p.set.X
	cost := x.GramCost() * (1 + copyingRows/float64(x.Rows())) * max(1, float64(p.set.copies)/2)
	if iteration > 0 {
		p.overdue++
	}
	if cost <= solver.CostlyInformation || !updatable || p.overdue > 2*cost || iteration > 0 && p.rate > slowRate {
		return p.curvature
	}
	return solver.NoCurvature
}

// step moves the origin towards the minimum of the quadratic model, as far as lowers the penalised deviance.
func (p *proximalNewton) step(curvature solver.Curvature, value float64) error {
	const margin = 10 // The penalty and the inner solution add rounding errors of their own.
	allowed := value + margin*solver.RoundingError(value, p.sum.Noise)
	step := linalg.Difference(p.beta, p.origin)
	return solver.HalveStep(p.origin, step, 1, func(beta []float64, length float64) (bool, error) {
		if length == 1 { // This has its zeros and its bounds exactly.
			beta = p.beta
		}
		sum, err := p.pass(beta, curvature)
		if err != nil || !(sum.Deviance+p.cost(beta) <= allowed) {
			curvature = p.curvature
			return false, err
		}
		p.accept(beta, sum)
		return true, nil
	})
}

// accept makes a point the origin of the quadratic model.
func (p *proximalNewton) accept(beta []float64, sum *solver.Sum) {
	p.fresh = sum.Information != nil
	if p.fresh {
		p.hessian, p.overdue = p.set.hessian(sum.Information), 0
		sum.Information = nil
	} else {
		p.update(linalg.Difference(beta, p.origin), linalg.Difference(p.score, sum.Score))
	}
	p.sum = sum
	p.origin, p.score, p.beta = beta, sum.Score, slices.Clone(beta)
}
