package solver

import (
	"fmt"
	"math"

	"github.com/goglm/goglm/family"
)

// Some things are estimated beside β: the negative binomial's θ, the Tweedie's
// power, and the dispersion that weighs a prior. Each is all but orthogonal to β,
// so fitting the one and the other in turn settles in a few rounds.
const (
	outerRounds    = 100
	outerTolerance = 1e-8
)

// maximiseInTurn fits β and whatever else there is to estimate.
func (f *fit) maximiseInTurn() (attempt, error) {
	update, wanted := f.outerUpdate(), f.settings.Tolerance
	if update != nil { // the first round need not be exact
		f.settings.Tolerance = max(wanted, 1e-8)
	}
	for range outerRounds {
		a, err := f.maximise()
		if err != nil || update == nil {
			return a, err
		}
		fitted, weight := f.family, f.penalty.strength
		change, err := update(a)
		if err != nil || change < outerTolerance && f.settings.Tolerance == wanted {
			// The sums belong to the values that β was fitted with, which are as good.
			p := f.family.Parameter()
			if p.Value, f.penalty.strength = fitted.Parameter().Value, weight; p.Estimated {
				f.family = fitted.WithParameter(p)
			}
			return a, err
		}
		f.settings.Tolerance, f.edge, f.onEdge, f.edgeDeviance, f.reweighings = wanted, nil, nil, 0, 0
		f.resume = func() ([]float64, *metric, error) { return a.at.beta, nil, nil }
	}
	return attempt{}, setback(fmt.Sprintf("the family's parameter was still moving after %d rounds", outerRounds))
}

// outerUpdate returns a function that updates the estimate and reports its relative change, or nil.
func (f *fit) outerUpdate() func(attempt) (float64, error) {
	var estimate func(beta []float64) (family.Parameter, error)
	switch p := f.family.Parameter(); {
	case p.Estimated && p.Name == "theta":
		estimate = f.estimateTheta
	case p.Estimated:
		estimate = (&powerEstimator{fit: f}).estimate
	}
	weighs := f.penalty.Prior != nil && f.pearson
	if estimate == nil && !weighs {
		return nil
	}
	first, lastAt, lastGap := f.penalty.strength, math.NaN(), math.NaN()
	return func(a attempt) (change float64, err error) {
		if weighs {
			observations, err := f.observations()
			if err != nil {
				return 0, err
			}
			dispersion := a.at.Pearson / (observations - f.penalty.effectiveRank(f.x.Basis(), a.inverse, f.skip))
			if !(dispersion > 1e-12*first) || math.IsInf(dispersion, 0) {
				return 0, fmt.Errorf("%w: the rows can be fitted exactly, so there is no dispersion to weigh the prior against; use a family with a fixed one, or fewer terms", ErrNoMaximum)
			}
			// Repeating the estimate closes in slowly where the prior matters, so follow the secant.
			at, gap := math.Log(f.penalty.strength), math.Log(dispersion/f.penalty.strength)
			stretch := (at - lastAt) / (lastGap - gap)
			if !(stretch > 0) {
				stretch = 1
			}
			lastAt, lastGap = at, gap
			change, f.penalty.strength = math.Abs(gap), math.Exp(at+max(-5, min(gap*min(stretch, 50), 5)))
		}
		if estimate == nil {
			return change, nil
		}
		p, err := estimate(a.at.beta)
		if old := f.family.Parameter().Value; err == nil && p.Value != old {
			change = max(change, math.Abs(math.Log(p.Value/old)))
		}
		f.family = f.family.WithParameter(p)
		return change, err
	}
}
