package reml

import (
	"cmp"
	"context"
	"math"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

const (
	// lastGain is the predicted fall in the criterion from which the step is taken without checking it.
	lastGain = 1e-7
	// So is a step that gains up to smallGain, if the working model's error should leave less than remainingGain.
	smallGain, remainingGain = 1e-3, 1e-8
	// The trust region starts at firstRadius, in the logs of the strengths. Below minRadius only rounding is left.
	firstRadius, minRadius = 20, 1e-4
	maxRounds              = 200

	errUnsettled solver.Failure = "the smoothing parameters do not settle"
)

// A search is the state of one fit.
type search struct {
	ctx      context.Context
	settings fit.Settings
	history  *solver.History
	family   family.Family
	penalty  *penalty
	limits   searchRange
	record   *likelihood.Record

	// first is the fit of the columns that have no penalty. rows is its likelihood, and start its β.
	first *fit.Solution
	rows  likelihood.Likelihood
	start []float64
	fixed []bool
	// redundant is [Solution.Redundant].
	redundant []int

	observations, unpenalised float64
	// dispersionShift is how far the last log φ lay from its Gaussian estimate.
	dispersionShift float64
}

// A trial is a fit of β at some strengths, with the working model there.
type trial struct {
	*working
	at *outer.Point
}

// value returns the criterion.
func (t *trial) value() float64 { return t.offset + t.at.Value }

// fitAt fits β at some strengths, from a guess that the search falls back from if it must.
// The working model borrows the slope of an earlier one, which may be nil, until [trial.updateSlope].
func (s *search) fitAt(fam family.Family, x, guess []float64, earlier *trial) (*trial, error) {
	starts := [][]float64{guess}
	w := &working{search: s, family: fam}
	if earlier != nil {
		starts = append(starts, earlier.beta)
		w.slope = earlier.slope
	}
	at, err := s.newton(objective{s.likelihoodAt(fam, x)}, innerTolerance, starts...)
	if err != nil {
		return nil, err
	}
	return w.expandAt(x, at.Beta, plainSum(at))
}

// expandAt completes a working model from the sums of a pass at beta.
func (w *working) expandAt(x, beta []float64, sum *solver.Sum) (*trial, error) {
	const noiseMultiple = 1e4 // A deviance within this many times its rounding error counts as an exact fit.
	w.beta, w.sum = beta, sum
	f, err := w.solve(x)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, solver.ErrSingular
	}
	w.changeAtFit = f.change
	f.change = 0
	w.deviance = max(sum.Deviance+w.changeAtFit, 0) + noiseMultiple*sum.Noise + math.SmallestNonzeroFloat32
	w.dispersion, w.offset, err = w.profileDispersion(w.family, w.deviance)
	if err != nil {
		return nil, err
	}
	if !w.family.Distribution().FixedDispersion {
		w.df = w.deviance / w.dispersion
	}
	return &trial{w, w.pointOf(x, f)}, nil
}

// updateSlope makes the gradient of the working model exact.
func (t *trial) updateSlope() (err error) {
	if t.family.IsLinear() {
		return nil
	}
	f := fitOf(t.at)
	t.slope, err = t.determinantSlope(t.likelihoodAt(t.family, t.at.X), t.beta, f.inverse)
	t.at = t.pointOf(t.at.X, f)
	return err
}

// isLastStep reports whether a step of the working model will end at the minimum, given the gain that it predicts.
// The part of the gradient that comes through the weights measures how far the model is from exact. With many rows it
// is very near.
func (t *trial) isLastStep(predicted float64) bool {
	f, inexact := fitOf(t.at), 0.0
	response := t.slopeResponse(f)
	for _, gradient := range f.gradients {
		inexact += math.Abs(vec.Dot(response, gradient))
	}
	return predicted < lastGain || predicted < smallGain && predicted*inexact*inexact < remainingGain
}

// descend returns the local minimum of the criterion that a trial leads to. Its point is the last, small step.
func (t *trial) descend() (*trial, error) {
	radius, moved := float64(firstRadius), true
	for range maxRounds {
		if len(t.at.X) == 0 || radius < minRadius {
			return t, nil
		}
		if moved {
			if err := t.updateSlope(); err != nil {
				return nil, err
			}
		}
		proposal, err := t.minimise(t.at.X, radius)
		if err != nil {
			return nil, err
		}
		predicted := t.at.Value - proposal.Value
		if t.isLastStep(predicted) {
			return &trial{t.working, proposal}, nil
		}
		next, err := t.fitAt(t.family, proposal.X, fitOf(proposal).beta, t)
		if err != nil && !solver.IsFailure(err) {
			return nil, err
		}
		gained := math.Inf(-1)
		if err == nil {
			gained = t.value() - next.value() + solver.RoundingError(math.Abs(t.value()), 0)
		}
		// The usual rules of a trust region (Nocedal and Wright 2006, algorithm 4.1).
		length := linalg.MaxAbs(linalg.Difference(proposal.X, t.at.X))
		if gained < predicted/4 {
			radius = length / 4
		} else if gained > 3*predicted/4 {
			radius = max(radius, 2*length)
		}
		moved = gained > 0
		if moved {
			t = next
		}
	}
	return nil, errUnsettled
}

// maximise returns the highest maximum of the restricted likelihood that it can find.
func (s *search) maximise() (*trial, error) {
	t, err := s.firstTrial()
	if err != nil {
		return nil, err
	}
	for range maxRounds {
		t, err = s.localMaximum(t)
		if err != nil {
			return nil, err
		}
		better, err := t.betterMinimum()
		if better == nil || err != nil {
			return t, err
		}
		t = better
	}
	return nil, errUnsettled
}

// solution fits β to all its digits at the end of the search.
func (s *search) solution(t *trial) (*Solution, error) {
	l := s.likelihoodAt(t.family, t.at.X)
	if l.X.Data().Parts == nil && !s.settings.Draft && s.first.Separation == nil {
		l.Record = s.record
	}
	tolerance := s.settings.Tolerance
	if tolerance == solver.DefaultTolerance {
		tolerance = finalTolerance
	}
	at, err := s.newton(objective{l}, tolerance, fitOf(t.at).beta, t.beta)
	if err != nil {
		return nil, err
	}
	sum := at.Sum
	if !t.family.IsCanonical() || l.Record != nil && !l.Record.Has(at.Beta) {
		// As in mgcv, the errors and the degrees of freedom come from the expected information.
		s.history.CountPass()
		sum, err = objective{l}.Pass(s.ctx, at.Beta, solver.Expected)
		if err != nil {
			return nil, err
		}
		ok, err := sum.Information.Factorize(s.ctx, s.fixed, minPivot)
		if !ok || err != nil {
			return nil, cmp.Or(err, error(solver.ErrSingular))
		}
	}
	inverse, err := likelihood.System(sum.Information).Cholesky.Inverse(s.ctx)
	if err != nil {
		return nil, err
	}
	found := fit.NewSolution(l, at.Beta, sum, s.history)
	found.Family, found.Method, found.Unique = t.family, solver.Newton, l.Response.Concave()
	found.Basis, found.Covariance, found.Rank = l.Basis(), inverse, l.EffectiveRank(inverse, s.fixed)
	found.Aliases, found.Separation, found.LeftOut = s.first.Aliases, s.first.Separation, s.fixed
	found.Coef = found.Basis.Raw(at.Beta)
	return &Solution{
		Solution: found, Strengths: s.penalty.strengths(t.at.X),
		Criterion: t.value(), RestrictedDispersion: t.dispersion,
		Redundant: s.redundant, penalty: l.Penalty, information: informationOf(sum.Extra.(*solver.Sum)),
	}, nil
}
