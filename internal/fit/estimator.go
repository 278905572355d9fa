package fit

import (
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// An Estimator says which equations a fit solves.
type Estimator interface {
	// configure adapts a search for the maximum of a driver's likelihood.
	configure(s *solver.Search, d *driver)
	// isMaximumLikelihood reports whether the estimates can be infinite, or lie on the boundary of the domain.
	isMaximumLikelihood() bool
	// nonConcavity is about how much the curvature at a local maximum differs from that of a concave objective, as a
	// share of it. It is zero if there can be no higher maximum.
	nonConcavity(d *driver, at *solver.Point) (float64, error)
	// searchScale is the rise in deviance from a point within which other maxima are typically found.
	searchScale(at *solver.Point) float64
}

// The estimators.
var (
	MaximumLikelihood Estimator = maximumLikelihood{}
	// Firth is mean bias reduction, for a model with one mean and a fixed dispersion.
	Firth Estimator = firth{}
)

type maximumLikelihood struct{}

func (maximumLikelihood) configure(*solver.Search, *driver) {}

func (maximumLikelihood) isMaximumLikelihood() bool { return true }

func (maximumLikelihood) nonConcavity(d *driver, at *solver.Point) (float64, error) {
	if d.Response.Concave() {
		return 0, nil
	}
	// A row that is fitted close to a bound dominates both kinds of information or drops out of both, which hides
	// their difference.
	if kind, ok := d.kind.(boundarySolver); ok && kind.isNearBound(at) {
		return fullNonConcavity, nil
	}
	return d.informationGap(at)
}

func (maximumLikelihood) searchScale(at *solver.Point) float64 { return at.Magnitude() }

type firth struct{}

func (firth) configure(s *solver.Search, d *driver) {
	s.Objective = likelihood.Firth{Likelihood: d.Likelihood, Aliased: d.leftOut(), MinPivot: s.MinPivot}
	if !s.Canonical {
		s.Accept = acceptByScore
	}
	// Every pass gives the expected information, whatever it is asked for.
	s.Canonical, s.Approximate, s.InformationCost = true, true, 0
}

func (firth) isMaximumLikelihood() bool { return false }

// nonConcavity rests on the curvature of Jeffreys's prior, which beside the information is of the order of the variance
// of η. Under a link that is not canonical there is no objective by which to compare two roots.
//
// Another maximum gives the leverage to other rows: to ones whose η is now very uncertain, or away from an outlier in
// a numeric column. A level with few events or none has a large variance too, but no other rows can take its leverage.
func (firth) nonConcavity(d *driver, at *solver.Point) (float64, error) {
	const typicalVariance = 10 // Second maxima need a standard error of η of several units.
	if !d.Response.Properties().Canonical {
		return 0, nil
	}
	extra := likelihood.ExtraOf(at.Sum)
	gap := extra.EtaVariance / typicalVariance
	if gap < minNonConcavity || extra.UncertainRows {
		return gap, nil
	}
	if uncertain, err := d.hasUncertainSlope(at); !uncertain {
		return 0, err
	}
	return gap, nil
}

// searchScale does not grow with the rows. The likelihood is concave, so at another maximum the deviance is higher
// by no more than the prior's penalty is lower.
func (firth) searchScale(at *solver.Point) float64 {
	const largest = 200
	return min(at.Magnitude(), largest)
}

// acceptByScore judges a step towards a root of the adjusted score, which is not the gradient of any objective.
// The step must not overshoot the point where the score along it changes sign.
func acceptByScore(from *solver.Point, to *solver.Sum, length float64) bool {
	const maxOvershoot = 0.8
	// In a tail of the link the score levels off, so a leap into a tail shows only in the deviance. The adjustment
	// itself costs about one unit of deviance for each coefficient. Beyond a few times that, the step must achieve
	// a tenth of the fall that it predicts.
	const risePerCoefficient, fallDivisor = 4, 10
	allowed := risePerCoefficient*float64(len(from.Beta)) - length*from.Decrement/fallDivisor
	return to.Deviance <= from.Deviance+allowed && vec.Dot(to.Score, from.Step) >= -maxOvershoot*from.Decrement
}
