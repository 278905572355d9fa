package solver

import (
	"math"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// pace is what a search has seen of its own progress. It decides when to stop,
// and what each pass must add up.
type pace struct {
	iterations int
	first      float64 // the deviance before the first of them
	ratio      float64 // the latest decrement over the one before; zero at first
	shortened  bool    // the latest step was cut
	leftDomain bool    // for leaving the domain
	blocked    int     // such steps in a row
	futile     int     // cut steps in a row that gained nothing
	creeping   int     // steps in a row that fell well short
	scoring    bool    // steps use the expected information, though the observed one differs
	surprises  int     // times that a pass which was to be the last was not
}

const (
	creepLimit   = 3
	blockedLimit = 8
	// handover is the decrement, as a share of the deviance, at which other methods give way to full Newton steps.
	handover = 1e-9
	// costlyGram is the cost of XᵀWX, in plain passes, from which it pays to reuse an old one.
	costlyGram = 1.5
)

// goal returns the decrement at which the search has converged.
func (s *search) goal(at *point) float64 {
	scale := at.Deviance
	if at.Pearson > 0 { // the standard errors come from this, and it can be far smaller
		scale = min(scale, at.Pearson)
	}
	if s.rough > 0 {
		return max(s.rough*scale, at.Noise)
	}
	if s.unitScale { // the decrement is then in squared standard errors
		scale = min(scale, 1e6)
	}
	return max(s.settings.Tolerance*scale, at.Noise)
}

func (s *search) converged(at *point) bool {
	goal := s.goal(at)
	stalled := s.ratio > 0.7 && at.decrement <= 1e4*goal // rounding, amplified by collinearity
	return at.decrement <= goal || stalled
}

// finished also wants the expected information, from which the standard errors come.
func (s *search) finished(at *point) bool {
	return s.converged(at) && (s.rough > 0 || s.settings.Draft || at.curvature == Expected || s.observedOnly && at.curvature == Observed)
}

func (s *search) firstCurvature(seed *metric) Curvature {
	switch {
	case seed != nil && (s.constant || s.gramCost > costlyGram):
		return NoCurvature
	case s.settings.Method == IRLS:
		s.scoring = !s.canonical && !s.observedOnly
		return Expected
	}
	return Observed
}

// nextCurvature asks for the expected information when the next pass looks like being the last.
func (s *search) nextCurvature(at *point) Curvature {
	if s.constant {
		return NoCurvature
	}
	if s.scoring = s.scoring && at.decrement > handover*at.Deviance && s.iterations < 20; s.scoring {
		return Expected
	}
	goal, ratio := s.goal(at), s.ratio
	if at.curvature != NoCurvature {
		ratio *= ratio // Newton's method doubles the digits
	}
	if s.settings.Draft && at.decrement < 1e-3*at.Deviance && s.ratio < 0.01 && !s.shortened {
		return NoCurvature
	}
	if s.converged(at) || ratio > 0 && at.decrement*ratio <= goal && s.surprises < 2 && !s.strayed(at) {
		return Expected
	}
	if s.gramCost > costlyGram && !s.shortened && !s.strayed(at) {
		if at.curvature != NoCurvature && ratio < 1e-2 || at.curvature == NoCurvature &&
			(ratio == 0 || ratio < 1 && math.Log(goal/at.decrement)/math.Log(ratio) < min(s.gramCost+5, 40)) {
			return NoCurvature
		}
	}
	return Observed
}

// strayed reports whether the point has the expected information where Newton's method needs the observed.
func (s *search) strayed(at *point) bool { return !s.canonical && at.curvature == Expected }

// observe takes note of an iteration.
func (s *search) observe(from, to *point) error {
	if s.iterations++; s.iterations == 1 {
		s.first = from.Deviance
	}
	s.ratio = to.decrement / from.decrement
	if s.strayed(to) && !s.scoring && !s.converged(to) {
		s.surprises++
	}
	if s.blocked++; !s.leftDomain {
		s.blocked = 0
	}
	if s.futile++; !s.shortened || to.Deviance < from.Deviance*(1-1e-13) {
		s.futile = 0
	}
	// Along an exponential, a Newton step leaves 1/e of the slope.
	if s.creeping++; s.shortened || to.curvature == NoCurvature || vec.Dot(to.Score, from.step) < 0.24*from.decrement {
		s.creeping = 0
	}
	if err := s.log.record(to); err != nil {
		return err
	}
	if s.futile >= blockedLimit && !s.converged(to) {
		return errStuck
	}
	if s.blocked >= blockedLimit && !s.patient {
		return errBlocked
	}
	vanishing := to.Deviance < 0.02*s.first
	if s.onCreep != nil && s.creeping >= creepLimit-1 && (vanishing || to.decrement < 0.01*to.Deviance) {
		check := s.onCreep
		s.onCreep = nil
		return check(to, vanishing)
	}
	return nil
}

// A journal keeps the history of a fit. A nil one keeps nothing.
type journal struct {
	progress func(Iteration)
	passes   int
	history  []Iteration
}

func (j *journal) countPass() {
	if j != nil {
		j.passes++
	}
}

func (j *journal) record(at *point) (err error) {
	if j == nil {
		return nil
	}
	defer parallel.Catch(&err)
	iteration := Iteration{Deviance: at.Deviance, Decrement: min(at.decrement, math.MaxFloat64), Passes: j.passes}
	if j.history = append(j.history, iteration); j.progress != nil {
		j.progress(iteration)
	}
	return nil
}
