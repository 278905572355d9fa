package family

import (
	"errors"
	"fmt"
	"math"
)

// Zeros says how a model treats the responses that are zero.
type Zeros string

// The treatments of zeros.
const (
	// OrdinaryZeros come from the distribution like any other response.
	OrdinaryZeros Zeros = ""
	// InflatedZeros come from the distribution, or are extra zeros with a probability of their own.
	InflatedZeros Zeros = "zero-inflated"
	// HurdleZeros have a probability of their own, and the distribution is truncated to the positive responses.
	HurdleZeros Zeros = "hurdle"
)

// Parts lists the linear predictors that a model has after that of its mean, in their order. Package glm sets them
// from its options. A dispersion or a power that is constant has a predictor too, so that one search estimates all.
type Parts struct {
	Zeros      Zeros `json:"zeros,omitempty"`
	Dispersion bool  `json:"dispersion,omitempty"`
	Power      bool  `json:"power,omitempty"`
}

// Any reports whether there is a predictor besides the mean's.
func (p Parts) Any() bool { return p != Parts{} }

// Parts returns the family's further linear predictors.
func (f Family) Parts() Parts { return f.parts }

// PartsFor returns the predictors that the family needs for a treatment of zeros and, if modelled is set, for a model
// of its dispersion. It is for package glm, whose options ZeroInflated, Hurdle and DispersionModel give the formulas.
func (f Family) PartsFor(zeros Zeros, modelled bool) (Parts, error) {
	if zeros == OrdinaryZeros && !modelled && f.dist != beta {
		return Parts{}, nil
	}
	f.parts = Parts{
		Zeros: zeros, Dispersion: !f.dist.FixedDispersion || f.parameter.Estimated,
		Power: f.parameter.Name == powerName && f.parameter.Estimated,
	}
	return f.parts, f.checkParts(modelled)
}

// WithParts returns the family with the predictors that [Family.PartsFor] gave.
func (f Family) WithParts(parts Parts) Family {
	f.parts = parts
	if f.parameter.Name == thetaName && f.parameter.Estimated { // An earlier estimate may be of no use as a start.
		return f.WithParameter(Parameter{Name: thetaName, Value: math.Inf(1), Estimated: true})
	}
	return f
}

// IsCount reports whether the family is the Poisson or the negative binomial.
func (f Family) IsCount() bool { return f.dist == poisson || f.parameter.Name == thetaName }

// IsBeta reports whether the family is [Beta].
func (f Family) IsBeta() bool { return f.dist == beta }

func (f Family) checkParts(modelled bool) error {
	positive := f.dist == gamma || f.dist == inverseGaussian || f.dist == beta
	hasDispersion := positive || f.dist == gaussian || f.parameter.Name != ""
	switch zeros := f.parts.Zeros; {
	case zeros == InflatedZeros && positive:
		return fmt.Errorf("the %s family has no zeros of its own to inflate; use a hurdle", f.Name())
	case zeros == InflatedZeros && !f.IsCount() && f.dist != binomial:
		return fmt.Errorf("a zero-inflated model takes the poisson, negbin or binomial family, not %s", f.Name())
	case zeros == HurdleZeros && !f.IsCount() && !positive:
		return fmt.Errorf("a hurdle model takes the poisson, negbin, gamma, inverse-gaussian or beta family, not %s",
			f.Name())
	case zeros != OrdinaryZeros && zeros != InflatedZeros && zeros != HurdleZeros:
		return fmt.Errorf("unknown treatment of zeros %q", zeros)
	case modelled && !hasDispersion:
		return fmt.Errorf("a dispersion model takes the gaussian, gamma, inverse-gaussian, tweedie, negbin or beta "+
			"family, not %s", f.Name())
	case modelled && !f.parts.Dispersion:
		return errors.New("a dispersion model estimates theta, so it cannot also be stated; leave one of them out")
	}
	return nil
}

// checkWithParts is [Family.Check] where a further predictor changes the responses that are valid.
func (f Family) checkWithParts(y float64) (decided bool, err error) {
	switch {
	case y == 0 && f.parts.Zeros == HurdleZeros:
		return true, nil
	case f.dist == beta && (y == 0 || y == 1):
		return true, errors.New("a beta response lies strictly between 0 and 1; " +
			"for shares that can be exactly 0 or 1, use the quasibinomial family")
	case f.IsCount() && y > 0 && !math.IsInf(y, 1) && (!isCount(y) || y < 0.5): // A zero must be exact.
		return true, errors.New("this model needs whole counts; for a rate, give the count and an exposure")
	}
	return false, nil
}
