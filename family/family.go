// Package family pairs the distribution of a response with a link.
//
// Choose by what the response is:
//
//	any real number          Gaussian
//	yes or no, or k of n     Binomial, QuasiBinomial
//	a count                  Poisson; if overdispersed, NegativeBinomial or QuasiPoisson
//	a positive amount        Gamma, InverseGaussian
//	an amount or exactly 0   Tweedie
//	a share between 0 and 1  Beta
//	a class                  Multinomial; if ordered, Ordinal
//
// The constructors give R's default links; [Family.WithLink] chooses another. A mistake,
// such as a negative θ, is reported by the fit or by [Family.Validate].
//
// To add a family, describe it in a [Distribution] and call [New], or start from an
// exponential family with [FromExponential]. [Terms] and [Family.Evaluate] are for solvers.
package family

import (
	"errors"
	"fmt"
	"math"

	"github.com/goglm/goglm/link"
)

// A Distribution describes a response by its mean μ. Its variance is
// φ·V(μ)/w, for a dispersion φ and a prior weight w. The functions on slices
// may be called concurrently.
type Distribution struct {
	Name string
	// Lower and Upper bound the mean. Closed says that a response may equal a bound.
	Lower, Upper float64
	Closed       bool
	// FixedDispersion says that φ is 1. Otherwise it is estimated.
	FixedDispersion bool
	// Variance sets v to V(μ), and slope to its derivative.
	Variance func(v, slope, mu []float64)
	// Deviance sets dst to the deviance of each row at a weight of one.
	Deviance func(dst, y, mu []float64)
	// LogDensity is a row's log-likelihood. It is nil for a quasi family.
	LogDensity func(y, mu, weight, dispersion float64) float64
	// Law may be nil.
	Law *Law
	// Canonical, which may be nil, is the link whose η, times CanonicalScale, is
	// the natural parameter.
	Canonical      link.Link
	CanonicalScale float64
}

// A Family is a distribution with a link. It is a value, and never changes.
type Family struct {
	dist       *Distribution
	link       link.Link
	binomial   bool // evaluated from the link's tails
	canonical  bool
	parameter  Parameter
	parts      Parts
	quasiPower *float64 // of a Quasi family whose variance is a power of the mean
	err        error    // from a constructor, reported by Validate
}

// New returns the family with a distribution of your own.
func New(d Distribution, l link.Link) Family { return Family{dist: &d}.WithLink(l) }

// WithLink returns the family with another link.
func (f Family) WithLink(l link.Link) Family {
	f.link = l
	f.canonical = l != nil && f.dist != nil && f.dist.Canonical != nil && f.dist.Canonical.Name() == l.Name()
	return f
}

// Validate reports whether the family can be fitted.
func (f Family) Validate() error {
	switch {
	case f.err != nil:
		return f.err
	case f.dist == nil:
		return errors.New("the family is empty: pass one such as family.Gaussian()")
	case f.link == nil:
		return fmt.Errorf("the %s family has a nil link: pass one such as link.Log()", f.Name())
	case f.IsCategorical():
		return f.validateCategorical()
	case f.dist.Variance == nil || f.dist.Deviance == nil:
		return fmt.Errorf("the %s family needs both a Variance and a Deviance", f.Name())
	case f.canonical && f.dist.CanonicalScale == 0:
		return fmt.Errorf("the %s family has a Canonical link, so it needs a CanonicalScale, usually 1", f.Name())
	}
	if lo, hi := f.Means(); !(lo < hi) {
		return fmt.Errorf("the %s family has no mean that the %s link allows: check Lower and Upper",
			f.Name(), f.link.Name())
	}
	return nil
}

// Name returns the name of the distribution, which is empty if there is none.
func (f Family) Name() string {
	if f.dist == nil {
		return ""
	}
	return f.dist.Name
}

// Distribution returns a copy of the family's distribution.
func (f Family) Distribution() Distribution { return *f.dist }

// Link returns the family's link.
func (f Family) Link() link.Link { return f.link }

// String returns the names of the distribution and the link.
func (f Family) String() string {
	if f.dist == nil || f.link == nil {
		return "no family"
	}
	return fmt.Sprintf("%s (link = %s)", f.Name(), f.link.Name())
}

// IsCanonical reports whether η is a multiple of the natural parameter, so that
// the observed information equals the expected one.
func (f Family) IsCanonical() bool { return f.canonical }

// IsBinomial reports whether the response is a share of successes.
func (f Family) IsBinomial() bool { return f.binomial }

// IsLinear reports whether the fit is least squares.
func (f Family) IsLinear() bool { return f.dist == gaussian && f.canonical }

// VariancePower returns p, if the variance function is known to be μ^p.
func (f Family) VariancePower() (power float64, ok bool) {
	switch f.dist {
	case gaussian:
		return 0, true
	case poisson, quasiPoisson:
		return 1, true
	case gamma:
		return 2, true
	case inverseGaussian:
		return 3, true
	}
	if f.parameter.Name == powerName {
		return f.parameter.Value, true
	}
	if f.quasiPower != nil {
		return *f.quasiPower, true
	}
	return 0, false
}

// IsConcave reports whether the log-likelihood is known to have no more than one local maximum.
func (f Family) IsConcave() bool {
	name := f.link.Name()
	switch {
	case f.canonical:
		return true
	case f.binomial:
		return name == "probit" || name == "cloglog" || name == "loglog" || name == "log" || name == "identity"
	case f.parameter.Name == thetaName:
		return name == "log"
	}
	// With the variance μ^p and the link μ^k, the log-likelihood is concave in η if k lies between 1 - p and 2 - p.
	power, isPower := f.VariancePower()
	exponent, isPowerLink := map[string]float64{"identity": 1, "sqrt": 0.5, "log": 0, "inverse": -1}[name]
	return isPower && power >= 1 && isPowerLink && exponent >= 1-power && exponent <= 2-power
}

// Means returns the open interval of means that both distribution and link allow.
func (f Family) Means() (lo, hi float64) {
	lo, hi = f.link.Means()
	return max(lo, f.dist.Lower), min(hi, f.dist.Upper)
}

// Predictors returns the open interval of η that gives valid means.
func (f Family) Predictors() (lo, hi float64) {
	lo, hi = f.Means()
	lo, hi = link.At(f.link, lo), link.At(f.link, hi)
	if lo == hi { // 1/μ meets itself at the two infinities
		return math.Inf(-1), math.Inf(1)
	}
	return min(lo, hi), max(lo, hi)
}

// Check returns an error that says what to do if y cannot be a response.
func (f Family) Check(y float64) error {
	if f.parts.Any() {
		if decided, err := f.checkWithParts(y); decided {
			return err
		}
	}
	d := f.dist
	switch {
	case y > d.Lower && y < d.Upper, d.Closed && (y == d.Lower || y == d.Upper) && !math.IsInf(y, 0):
		return nil
	case f.binomial:
		return errors.New("a binomial response lies between 0 and 1; for counts, write cbind(successes, failures)")
	case y == 0 && d.Lower == 0:
		return fmt.Errorf("a %s response is above 0; for exact zeros, use a hurdle, "+
			"or the tweedie family with a power below 2", d.Name)
	case d.Lower == 0 && math.IsInf(d.Upper, 1):
		return fmt.Errorf("a %s response cannot be negative; correct or remove the row, or use the gaussian family",
			d.Name)
	}
	return fmt.Errorf("a %s response lies between %v and %v; correct or remove the row", d.Name, d.Lower, d.Upper)
}
