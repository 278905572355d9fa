// Package outer estimates the parameters that lie outside the linear predictors: the negative binomial's θ, the Tweedie
// power, and the dispersion that weighs a prior against the data.
//
// Each is nearly orthogonal to β, so [Maximise] fits β and the parameters in turn, which settles in a few rounds. The
// profile likelihood of a parameter can have several local maxima, so the search starts from both ends of its range.
//
// Variances and smoothing parameters are not orthogonal to β, and have criteria of their own in packages mixed and
// reml. [Newton] is the search for those.
package outer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/solver"
)

const (
	maxRounds = 100
	// The search has converged when no parameter changes by more than tolerance, on the log scale. While it is still
	// comparing local maxima, roughTolerance is enough.
	tolerance      = 1e-8
	roughTolerance = 1e-3
	// sameMaximum is the distance on the log scale within which a search is bound for a maximum that is already known.
	sameMaximum = 0.02
)

// ErrNoMaximum says that the likelihood keeps rising towards values that the model does not allow.
var ErrNoMaximum = errors.New("the likelihood has no maximum")

// An Inner is the fit of β at given values of the outer parameters.
type Inner struct {
	Likelihood likelihood.Likelihood
	Beta       []float64
	// Deviance, Penalty and Pearson are the sums at Beta.
	Deviance, Penalty, Pearson float64
	// Inverse is the inverse of the information in the coefficients that are not Fixed. Only a prior needs them.
	Inverse *linalg.Covariance
	Fixed   []bool
	// Unique says that there is no other local maximum in β.
	Unique bool
	// Eta returns the linear predictor of a part, given its likelihood. If it is nil, that is Xβ.
	Eta func(part likelihood.Likelihood) ([]float64, error)
}

// A Parameter is a positive number, perhaps infinite, that is estimated beside β.
type Parameter interface {
	Value() float64
	// SetValue moves the parameter, and forgets how it got to where it was.
	SetValue(value float64)
	// Apply puts the parameter's value into a likelihood.
	Apply(l *likelihood.Likelihood)
	// Update moves to the nearest best value for the β of a fit. At an end of the range that the model does not allow,
	// it returns an error that wraps [ErrNoMaximum].
	Update(ctx context.Context, fit *Inner) error
}

// A multimodal parameter has a profile likelihood that can have several local maxima.
type multimodal interface {
	Parameter
	// nextStart returns a value to search from, given the starts so far and the maxima that they led to, or false if
	// the range has been covered.
	nextStart(tried []trial) (float64, bool)
	// logLikelihood compares local maxima. It may leave out terms that depend on neither β nor the parameter.
	logLikelihood(ctx context.Context, fit *Inner) (float64, error)
}

// A trial is a start, and the local maximum that it led to.
type trial struct{ start, end float64 }

// A FitFunc fits β at the parameters' present values, starting from where it last ended.
type FitFunc func(Stage) (*Inner, error)

// A Stage says how little a fit of β may do. The zero value asks for everything.
type Stage struct {
	// Rough says that the fit needs neither all its digits nor standard errors.
	Rough bool
	// Local says that the nearest local maximum in β will do.
	Local bool
}

// Maximise finds the highest maximum over β and some parameters. Its last call of fit is at their estimates.
func Maximise(ctx context.Context, parameters []Parameter, fit FitFunc) error {
	if len(parameters) == 0 {
		_, err := fit(Stage{})
		return err
	}
	s := search{parameters: parameters, fit: fit}
	for _, p := range parameters {
		if p, ok := p.(multimodal); ok {
			if err := s.moveToHighest(ctx, p); err != nil {
				return err
			}
		}
	}
	_, err := s.alternate(ctx, false, func() bool { return false })
	return err
}

type search struct {
	parameters []Parameter
	fit        FitFunc
}

// alternate fits β and the parameters in turn until they settle, or until stop says that there is no need to go on.
// It returns the last fit of β, also with an error from a parameter.
func (s search) alternate(ctx context.Context, rough bool, stop func() bool) (*Inner, error) {
	limit := tolerance
	if rough {
		limit = roughTolerance
	}
	// The first and the last round look for the highest maximum in β. The rounds between them follow one.
	stage := Stage{Rough: rough}
	for range maxRounds {
		fit, err := s.fit(stage)
		if err != nil {
			return nil, err
		}
		change := 0.0
		for _, p := range s.parameters {
			before := p.Value()
			if err := p.Update(ctx, fit); err != nil {
				return fit, err
			}
			change = max(change, distance(before, p.Value()))
		}
		settled := change < limit
		if stop() || settled && (rough || fit.Unique || !stage.Local) {
			return fit, nil
		}
		stage.Local = !settled
	}
	return nil, solver.Failure(fmt.Sprintf("the family's parameter was still moving after %d rounds", maxRounds))
}

// distance is measured on the log scale.
func distance(a, b float64) float64 {
	if a == b {
		return 0
	}
	return math.Abs(math.Log(a / b))
}

// A localMaximum is where a search ended. Its error is set if that is at an end of the range.
type localMaximum struct {
	value float64
	fit   *Inner
	err   error
}

// moveToHighest searches from each of a parameter's starts, and moves it to the highest local maximum.
func (s search) moveToHighest(ctx context.Context, p multimodal) error {
	var maxima []localMaximum
	var tried []trial
	var firstFailure error
	known := func() bool {
		return slices.ContainsFunc(maxima, func(m localMaximum) bool {
			return distance(m.value, p.Value()) < sameMaximum
		})
	}
	for start, more := p.Value(), true; more; start, more = p.nextStart(tried) {
		p.SetValue(start)
		fit, err := s.alternate(ctx, true, known)
		switch {
		case err == nil || fit != nil && errors.Is(err, ErrNoMaximum):
			if !known() {
				maxima = append(maxima, localMaximum{p.Value(), fit, err})
			}
		case !solver.IsFailure(err) && !errors.Is(err, ErrNoMaximum):
			return err
		case firstFailure == nil:
			firstFailure = err
		}
		tried = append(tried, trial{start, p.Value()})
	}
	if len(maxima) == 0 {
		return firstFailure
	}
	best, err := highest(ctx, p, maxima)
	if err != nil {
		return err
	}
	p.SetValue(best.value)
	return best.err
}

func highest(ctx context.Context, p multimodal, maxima []localMaximum) (localMaximum, error) {
	best, most := maxima[0], math.Inf(-1)
	if len(maxima) == 1 {
		return best, nil
	}
	for _, m := range maxima {
		p.SetValue(m.value)
		value, err := p.logLikelihood(ctx, m.fit)
		if err != nil {
			return best, err
		}
		if value > most {
			best, most = m, value
		}
	}
	return best, nil
}
