package linalg

import (
	"context"
	"errors"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

const (
	// lanes is the number of systems that are solved at once. They share each read of the rows.
	lanes = 4
	// solverTolerance is the relative residual at which conjugate gradients stop.
	solverTolerance = 1e-9
	// A direction p with pᵀSp below nullCurvature times pᵀDp is a null vector, apart from rounding. Only an
	// inconsistent system leads there. A growing residual is no such sign: it also grows where a few rows join
	// two large components.
	nullCurvature = 1e-13
	// After slowIterations, a squared residual above slowShare of the first shows that convergence will be slow.
	slowIterations = 8
	slowShare      = 1e-7
	// The Cholesky factor takes over once it costs no more than workPerRow multiplications for each row and iteration
	// so far, which is about ten times what those iterations took.
	workPerRow    = 1000
	maxIterations = 20_000
)

var errSlowLevels = errors.New("the absorbed effects are too weakly connected to be solved; " +
	"absorb fewer, or coarser ones")

type quad = vec.Quad

// rightSides has the right-hand side of each lane.
type rightSides [lanes][]float64

// rightSidesOf fills any spare lanes with zeros.
func rightSidesOf(systems []levelSystem) *rightSides {
	var sides rightSides
	var zeros []float64
	if len(systems) < lanes {
		zeros = make([]float64, len(systems[0].right))
	}
	for k := range sides {
		sides[k] = zeros
		if k < len(systems) {
			sides[k] = systems[k].right
		}
	}
	return &sides
}

func (r *rightSides) at(level int) quad {
	return quad{A: r[0][level], B: r[1][level], C: r[2][level], D: r[3][level]}
}

// conjugateGradients solves up to four systems, with the diagonal as the preconditioner (Hestenes and Stiefel 1952).
// If mayStop is set, it stops without a solution as soon as a Cholesky factor would be quicker.
func (f *absorbedFactor) conjugateGradients(ctx context.Context, systems []levelSystem, mayStop bool) (bool, error) {
	s := f.block.sorted()
	right := rightSidesOf(systems)
	var size quad // rᵀD⁻¹r of the right-hand sides
	for level, reciprocal := range f.reciprocals {
		size = size.Plus(right.at(level).TimesEach(right.at(level)).Times(reciprocal))
	}
	cg := newIteration(len(f.reciprocals)-s.count, func(j int) float64 { return f.reciprocals[s.level(j)] })
	goals := size.Times(solverTolerance * solverTolerance).Array()
	for k, system := range systems {
		goals[k] = max(goals[k], system.noise)
	}
	solved := make([]quad, s.count)
	// residualAt also solves for the eliminated levels.
	residualAt := func(x []quad) error {
		for level := range solved {
			solved[level] = right.at(s.from + level)
		}
		left, err := f.eliminate(ctx, x, solved)
		for j := range left {
			cg.residual[j] = right.at(s.level(j)).Minus(left[j])
		}
		return err
	}
	if err := residualAt(cg.x); err != nil {
		return false, err
	}
	cg.start(goals)
	for iteration := 0; !cg.finished(); iteration++ {
		slow := iteration == slowIterations && cg.isAbove(size.Times(slowShare)) || iteration > 3*slowIterations
		if slow && mayStop && f.block.explicit().costsAtMost(workPerRow*float64(iteration*len(s.place))) {
			return false, nil
		}
		if iteration == maxIterations {
			return false, errSlowLevels
		}
		product, err := f.eliminate(ctx, cg.direction, nil)
		if err != nil {
			return false, err
		}
		cg.step(product)
	}
	if err := residualAt(cg.best); err != nil {
		return false, err
	}
	for level, value := range solved {
		values := value.Array()
		for k := range systems {
			systems[k].solution[s.from+level] = values[k]
		}
	}
	for k, system := range systems {
		for j, value := range cg.best {
			system.solution[s.level(j)] = value.Array()[k]
			if system.residual != nil {
				system.residual[s.level(j)] = cg.residual[j].Array()[k]
			}
		}
	}
	return true, nil
}

// An iteration is the state of preconditioned conjugate gradients for four systems with one matrix.
type iteration struct {
	x, best, residual, direction []quad
	diagonal, preconditioner     []float64
	// For each system: the squared residual rᵀD⁻¹r, the least so far, the one at which to stop,
	// and whether it has stopped.
	norm, least, goal [lanes]float64
	stopped           [lanes]bool
}

func newIteration(size int, preconditioner func(j int) float64) *iteration {
	cg := &iteration{
		x: make([]quad, size), best: make([]quad, size), residual: make([]quad, size), direction: make([]quad, size),
		diagonal: make([]float64, size), preconditioner: make([]float64, size),
	}
	for j := range size {
		cg.preconditioner[j] = preconditioner(j)
		if cg.preconditioner[j] > 0 {
			cg.diagonal[j] = 1 / cg.preconditioner[j]
		}
	}
	return cg
}

// start takes the first residual.
func (cg *iteration) start(goal [lanes]float64) {
	cg.goal, cg.norm = goal, cg.squaredResidual()
	cg.least = cg.norm
	cg.nextDirection(quad{})
}

func (cg *iteration) squaredResidual() [lanes]float64 {
	var sum quad
	for j, r := range cg.residual {
		sum = sum.Plus(r.TimesEach(r).Times(cg.preconditioner[j]))
	}
	return sum.Array()
}

func (cg *iteration) nextDirection(beta quad) {
	for j, r := range cg.residual {
		cg.direction[j] = r.Times(cg.preconditioner[j]).Plus(cg.direction[j].TimesEach(beta))
	}
	for k, norm := range cg.norm {
		cg.stopped[k] = cg.stopped[k] || !(norm > cg.goal[k])
	}
}

func (cg *iteration) finished() bool { return !slices.Contains(cg.stopped[:], false) }

// isAbove reports whether a system that has not stopped has a squared residual above its limit.
func (cg *iteration) isAbove(limits quad) bool {
	for k, limit := range limits.Array() {
		if !cg.stopped[k] && cg.least[k] > limit {
			return true
		}
	}
	return false
}

// step takes the matrix times the direction.
func (cg *iteration) step(product []quad) {
	var curvature, length quad
	for j, p := range cg.direction {
		curvature = curvature.Plus(p.TimesEach(product[j]))
		length = length.Plus(p.TimesEach(p).Times(cg.diagonal[j]))
	}
	var alpha, beta, improved [lanes]float64
	for k, c := range curvature.Array() {
		cg.stopped[k] = cg.stopped[k] || !(c > nullCurvature*length.Array()[k])
		if !cg.stopped[k] {
			alpha[k] = cg.norm[k] / c
		}
	}
	for j, p := range cg.direction {
		cg.x[j] = cg.x[j].Plus(p.TimesEach(vec.QuadOf(alpha)))
		cg.residual[j] = cg.residual[j].Minus(product[j].TimesEach(vec.QuadOf(alpha)))
	}
	norm := cg.squaredResidual()
	for k := range lanes {
		if !cg.stopped[k] {
			beta[k] = norm[k] / cg.norm[k]
		}
		if norm[k] < cg.least[k] {
			cg.least[k], improved[k] = norm[k], 1
		}
	}
	for j, x := range cg.x {
		cg.best[j] = cg.best[j].Plus(x.Minus(cg.best[j]).TimesEach(vec.QuadOf(improved)))
	}
	cg.norm = norm
	cg.nextDirection(vec.QuadOf(beta))
}
