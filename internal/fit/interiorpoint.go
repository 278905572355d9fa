package fit

import (
	"cmp"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// interiorPoint follows the maxima under ever weaker barriers (Fiacco and McCormick 1968). The rows that keep closing
// in on a bound are the active set, and one last move puts them on it.
func (m *oneMean) interiorPoint() (attempt, error) {
	path, err := m.bestBarrierPath()
	at := path.last
	if err != nil {
		return attempt{at: at}, err
	}
	active, err := m.activeRows(at.Beta, path.before)
	if err == nil && active.Len() == 0 { // The maximum is inside, or the likelihood is level where it meets the bound.
		m.persistent = true
		at, err = m.searchFrom(from(at.Beta))
		if err == nil {
			active, err = m.activeRows(at.Beta, at.Beta)
		}
	}
	switch {
	case err != nil:
		return attempt{at: at}, err
	case active.Len() == 0:
		return m.succeeded(at)
	}
	return m.moveOntoBounds(at, active)
}

// activeRows returns the rows that touch a bound, or have closed in on one since an earlier β.
func (m *oneMean) activeRows(beta, earlier []float64) (*design.RowSet, error) {
	return m.X.Select(m.ctx, func(part *design.Matrix) ([]int, error) {
		eta, err := m.On(part).Eta(m.ctx, beta)
		before, earlierErr := m.On(part).Eta(m.ctx, earlier)
		return part.Filter(func(row int) bool {
			gap := m.gap(eta[row])
			const frozenGap = 20 * touchingGap // A frozen row stays a little further out.
			touching := gap <= frozenGap
			closing := gap < closingGap && gap*closingFactor < m.gap(before[row])
			return (touching || closing) && m.mayTouch(part.Data().Y[row], eta[row])
		}), cmp.Or(err, earlierErr)
	})
}

// The strengths of the barrier are shares of the mean deviance, and each is weaker than the last by a fixed factor.
const (
	// Under strongBarrier the start does not matter. Under weakBarrier a search stays near its own local maximum.
	strongBarrier, weakBarrier, weakestBarrier = 1e-1, 1e-3, 2e-14
	barrierWeakening                           = 100
	// Below roundedBarrier, a failure is put down to rounding.
	roundedBarrier = 2e-8
)

// A barrierPath has the maximum under the weakest barrier, and β under the one before it.
type barrierPath struct {
	last   *solver.Point
	before []float64
}

// bestBarrierPath follows the barriers from a constant mean. If the likelihood is not concave, it also follows them
// from where the last path ended, so that an outer search keeps its maximum, and from where the other starts lead.
func (m *oneMean) bestBarrierPath() (barrierPath, error) {
	constant, _, err := m.fromConstant(m.Likelihood, m.history)
	if err != nil {
		return barrierPath{}, err
	}
	path, pathErr := m.followBarriers(constant, strongBarrier)
	if m.isUnique() || pathErr != nil && !solver.IsFailure(pathErr) {
		return path, pathErr
	}
	starts, err := m.otherBarrierStarts()
	if err != nil {
		return path, err
	}
	for _, beta := range starts {
		// A point at a bound is moved back a little, so that the barrier's weights do not swamp the others.
		const retreat = 1e-6
		start := linalg.Difference(constant, beta)
		vec.AddScaled(start, beta, retreat, start)
		other, err := m.followBarriers(start, weakBarrier)
		switch {
		case solver.IsFailure(err):
		case err != nil:
			return other, err
		case pathErr != nil || isHigher(other.last, path.last):
			path, pathErr = other, nil
		}
	}
	if pathErr == nil {
		m.lastPath, m.lastPathOn = path, m.X
	}
	return path, pathErr
}

func (m *oneMean) otherBarrierStarts() (starts [][]float64, err error) {
	if m.lastPathOn == m.X {
		starts = append(starts, m.lastPath.last.Beta)
	}
	if !m.wantsHighest() {
		return starts, nil
	}
	best, err := m.bestOfStarts(1, nil)
	if best != nil {
		starts = append(starts, best.Beta)
	}
	return starts, err
}

// followBarriers maximises under ever weaker barriers, each time from the maximum before.
func (m *oneMean) followBarriers(beta []float64, firstStrength float64) (path barrierPath, err error) {
	meanDeviance, err := m.meanDeviance(beta)
	if err != nil {
		return path, err
	}
	barrier := likelihood.Barrier{GLM: m.glm(), Reach: m.reach()}
	for strength := firstStrength; strength > weakestBarrier; strength /= barrierWeakening {
		stage := likelihood.BarrierStage{Strength: strength * meanDeviance}
		if path.last != nil {
			stage.Frozen, err = m.RowsAt(m.ctx, beta, func(_, eta float64) bool { return m.gap(eta) <= touchingGap })
			if err != nil {
				return path, err
			}
		}
		barrier.Stages = append(barrier.Stages, stage)
		next, err := m.maximiseWith(barrier, beta, strength)
		if solver.IsFailure(err) && strength < roundedBarrier {
			break
		}
		if err != nil {
			return barrierPath{last: next}, err
		}
		path, beta = barrierPath{last: next, before: beta}, next.Beta
	}
	return path, nil
}

func (m *oneMean) meanDeviance(beta []float64) (float64, error) {
	sum, err := m.Pass(m.ctx, beta, solver.NoCurvature)
	if err != nil {
		return 0, err
	}
	weight, err := m.X.Total(m.ctx, (*design.Data).Weight)
	return cmp.Or(sum.Value()/weight, 1), err
}

// maximiseWith solves one stage, to well within what its barrier adds to a single row.
func (m *oneMean) maximiseWith(barrier likelihood.Barrier, beta []float64, strength float64) (*solver.Point, error) {
	const accuracy, minBarrierPivot = 1e-4, 1e-15
	l := m.On(m.X)
	l.Response = barrier
	s := m.plainSearch(l)
	s.Canonical, s.InformationCost, s.Method, s.Draft, s.History = false, 0, solver.Newton, false, nil
	s.Persistent, s.MinPivot = true, minBarrierPivot
	s.Rough, s.Tolerance = true, accuracy*strength/float64(m.X.Rows())
	at, err := m.irlsFrom(s, beta, nil)
	if err == nil {
		err = m.history.Record(at.Deviance, at.Decrement)
	}
	return at, err
}
