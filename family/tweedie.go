package family

import (
	"math"

	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

const tweedieName = "tweedie"

// Tweedie has the variance φμ^power. A power between 1 and 2 allows exact zeros
// beside positive amounts, such as insurance losses. Its link is the log. The
// power is estimated, unless [Family.WithPower] states it.
func Tweedie() Family {
	return Family{dist: tweedie(1.5), link: link.Log(),
		parameter: Parameter{Name: powerName, Value: 1.5, Estimated: true}}
}

// WithPower returns the Tweedie family with a known power, above 1.
func (f Family) WithPower(power float64) Family {
	return f.WithParameter(Parameter{Name: powerName, Value: power})
}

// maxPower is the largest power of the mean that a variance may have.
const maxPower = 10

const (
	// A power within nearGamma of 2 is taken as the gamma, since the general deviance divides by their difference.
	nearGamma = 1e-7
	// Below the dispersion saddlepointBelow, the saddlepoint approximation with one correction is exact to rounding.
	saddlepointBelow = 1e-6
	// A term whose log is negligibleLogTerm below that of the largest changes no digit of a sum.
	negligibleLogTerm = 37
)

func tweedie(power float64) *Distribution {
	d := *gamma
	switch {
	case math.Abs(power-2) < nearGamma:
	case power == 3:
		d = *inverseGaussian
	default:
		d.Closed = power < 2
		d.Canonical, d.CanonicalScale = link.Power(1-power), 1/(1-power)
		d.Variance = powerVariance(power)
		d.Deviance = tweedieDeviance(power)
		d.Law = nil
		if power < 2 {
			d.Law = compoundLaw(power)
		}
		density := newTweedieDensity(power)
		d.LogDensity = func(y, mu, weight, dispersion float64) float64 {
			if y == mu {
				return density.atOwnMean(y, dispersion/weight)
			}
			a, b := 1-power, 2-power
			halfDeviance := math.Pow(mu, b) / b
			if y > 0 {
				halfDeviance += math.Pow(y, b)/(a*b) - y*math.Pow(mu, a)/a
			}
			return density.atOwnMean(y, dispersion/weight) - halfDeviance*weight/dispersion
		}
	}
	d.Name = tweedieName
	return &d
}

// tweedieDeviance is 2(y^b/(ab) - yμ^a/a + μ^b/b), for a = 1 - power and b = 2 - power.
func tweedieDeviance(power float64) func(dst, y, mu []float64) {
	a, b := 1-power, 2-power
	return inPieces(func(dst, y, mu []float64) {
		var scratch [piece]float64
		part := scratch[:len(dst)]
		vec.Shift(part, mu, -tiny)
		vec.Pow(part, part, a)
		vec.AddScaled(dst, mu, -b/a, y)
		vec.Mul(dst, dst, part)
		vec.Pow(part, y, b)
		vec.AddScaled(dst, dst, 1/a, part)
		vec.Scale(dst, dst, 2/b)
	})
}
