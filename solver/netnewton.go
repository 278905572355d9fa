package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

const errRunaway setback = "a coefficient without a penalty grows without limit, as under separation; give it a penalty"

// A proximal is the proximal Newton method on one working set. It keeps its
// quadratic model from one λ to the next, so the first step at each is an
// extrapolation of the path that costs no pass.
type proximal struct {
	quadratic
	set      *workingSet
	ctx      context.Context
	settings Settings
	log      *journal

	sum       *Sum      // at the origin
	curvature Curvature // the kind that passes form
	fresh     bool      // the Hessian was formed at the origin
	ratio     float64   // the latest decrement over the one before it
	bend      float64   // the same over the square of the one before, which Newton's method keeps constant
	overdue   float64   // passes that a fresh Hessian might have saved
}

// begin makes the first pass.
func (p *proximal) begin(beta []float64) error {
	p.curvature, p.ratio, p.bend = Cautious, 1, math.Inf(1)
	if fam := p.set.family; fam.IsCanonical() {
		p.curvature = Expected
	} else if fam.IsConcave() && !p.bounded() {
		p.curvature = Observed
	}
	sum, err := p.pass(beta, p.curvature)
	if err != nil {
		return err
	}
	if math.IsInf(sum.Deviance, 1) {
		return errOutside
	}
	p.arrive(beta, sum)
	return nil
}

func (p *proximal) pass(beta []float64, curvature Curvature) (*Sum, error) {
	p.log.countPass()
	return p.set.pass(p.ctx, beta, curvature)
}

// bounded reports whether a step can leave the valid means.
func (p *proximal) bounded() bool {
	return p.set.classes == nil && !(math.IsInf(p.set.lo, -1) && math.IsInf(p.set.hi, 1))
}

// exact reports whether the next step is one of Newton's method proper.
func (p *proximal) exact() bool { return p.fresh && p.curvature != Cautious }

// solve leaves the minimum for λ in p.beta, and returns its deviance.
func (p *proximal) solve(lambda float64) (deviance float64, err error) {
	p.lambda = lambda
	before, creeping, wasExact := 0.0, 0, false
	for iteration := 0; ; iteration++ {
		scale := p.sum.Deviance + p.cost(p.origin)
		goal := max(p.settings.Tolerance*scale, p.sum.Noise, p.rounding())
		decrement, settled := p.minimise(p.ctx, func(d float64) float64 { return max(goal, min(p.remainder(d, scale), d/100)) / 100 })
		if iteration > 0 {
			if p.ratio = decrement / before; wasExact {
				p.bend = p.ratio / before * scale
			}
			if creeping++; !p.exact() || p.ratio < 0.3 || p.ratio > 0.45 { // along an exponential the ratio is 1/e
				creeping = 0
			}
		}
		if err := cmp.Or(p.ctx.Err(), p.log.record(&point{Sum: p.sum, decrement: decrement})); err != nil {
			return 0, err
		}
		switch converged := settled && p.remainder(decrement, scale) <= goal; {
		case lambda == 0 && creeping >= 8 && (converged || decrement < 1e-9*scale || iteration >= p.settings.MaxIterations):
			return 0, errRunaway
		case converged && (!p.bounded() || decrement == 0):
			return max(p.sum.Deviance-p.fall(), 0), nil
		case converged && iteration > 0 && decrement <= goal: // only a pass shows that a point is valid
			p.beta = slices.Clone(p.origin)
			return p.sum.Deviance, nil
		case iteration >= p.settings.MaxIterations:
			return 0, errSlow
		}
		before, wasExact = decrement, p.exact()
		if err := p.advance(p.nextCurvature(iteration), scale); err != nil {
			return 0, err
		}
	}
}

// rounding returns the decrement that the rounding of β itself can cause.
func (p *proximal) rounding() (sum float64) {
	for j, b := range p.origin {
		sum += 100 * epsilon * epsilon * b * b * p.diagonal[j]
	}
	return sum
}

// remainder estimates, on the safe side, the decrement that will be left after
// a step with the given one. A step that leaves little enough needs no pass to check it.
func (p *proximal) remainder(decrement, scale float64) float64 {
	if p.exact() && decrement > 0 {
		return decrement * min(1, 4*max(p.bend, 1)*decrement/scale)
	}
	return decrement * min(1, max(4*p.ratio, 0.01))
}

// nextCurvature keeps an old Hessian until it has cost as many passes as a new one would.
func (p *proximal) nextCurvature(iteration int) Curvature {
	if p.curvature == Cautious && p.inner == len(p.rows) && iteration%25 > 1 {
		return NoCurvature // secants learn the true curvature, which a new cautious matrix would forget
	}
	x := p.set.x
	cost := x.GramCost() * (1 + 1000/float64(x.Rows())) * max(1, float64(p.set.Classes)/2) // with few rows, copying it counts
	if iteration > 0 {
		p.overdue++
	}
	if cost <= costlyGram || p.inner < len(p.rows) || p.overdue > 2*cost || iteration > 0 && p.ratio > 0.1 {
		return p.curvature
	}
	return NoCurvature
}

// advance moves the origin to the model's minimum, and halves the move while
// the objective rises or a mean leaves its range.
func (p *proximal) advance(curvature Curvature, objective float64) error {
	beta, step := p.beta, difference(p.beta, p.origin)
	blur := 1e-12*objective + 4*math.Sqrt(p.sum.Noise*objective) + 4*p.sum.Noise
	for length := 0.5; length > 1e-30; length /= 2 {
		sum, err := p.pass(beta, curvature)
		if err != nil {
			return err
		}
		if sum.Deviance+p.cost(beta) <= objective+blur {
			p.arrive(beta, sum)
			return nil
		}
		vec.AddScaled(beta, p.origin, length, step)
		curvature = p.curvature
	}
	return errStuck
}

func (p *proximal) arrive(beta []float64, sum *Sum) {
	if p.fresh = sum.Information != nil; p.fresh {
		p.hessian, p.overdue, sum.Information = p.set.hessian(sum.Information), 0, nil
	} else {
		p.correct(difference(beta, p.origin), difference(p.score, sum.Score))
	}
	p.sum = sum
	p.moveTo(beta, sum.Score)
}
