package family

import (
	"math"

	"github.com/goglm/goglm/internal/prob"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

// Gaussian is for real responses with a constant variance. Its link is the identity.
func Gaussian() Family { return canonicalFamily(gaussian, false) }

// Binomial is for yes or no, and for successes out of trials. Its link is the logit.
func Binomial() Family { return canonicalFamily(binomial, true) }

// Poisson is for counts. Its link is the log.
func Poisson() Family { return canonicalFamily(poisson, false) }

// Gamma is for positive responses whose spread is proportional to their mean.
// Its link is the inverse, as in R, though the log is the usual choice.
func Gamma() Family { return canonicalFamily(gamma, false) }

// InverseGaussian is for positive responses with variance φμ³. Its link is 1/μ².
func InverseGaussian() Family { return canonicalFamily(inverseGaussian, false) }

func canonicalFamily(d *Distribution, binomial bool) Family {
	return Family{dist: d, link: d.Canonical, binomial: binomial, canonical: true}
}

// tiny keeps 0·log 0 and 0/0 at zero. Adding it changes no other number.
const tiny = 1e-305

var gaussian = &Distribution{
	Name: "gaussian", Law: gaussianLaw, Lower: math.Inf(-1), Upper: math.Inf(1),
	Canonical: link.Identity(), CanonicalScale: 1,
	Variance: powerVariance(0),
	Deviance: squaredError,
	LogDensity: func(y, mu, weight, dispersion float64) float64 {
		return prob.GaussianLogDensity(y, mu, dispersion/weight)
	},
}

var binomial = &Distribution{
	Name: "binomial", Law: binomialLaw, Lower: 0, Upper: 1, Closed: true, FixedDispersion: true,
	Canonical: link.Logit(), CanonicalScale: 1,
	Variance: func(v, slope, mu []float64) {
		for i, m := range mu {
			v[i], slope[i] = m*(1-m), 1-2*m
		}
	},
	Deviance: func(dst, y, mu []float64) {
		for i, m := range mu {
			dst[i] = 2 * (prob.XLogY(y[i], y[i]/m) + prob.XLogY(1-y[i], (1-y[i])/(1-m)))
		}
	},
	// The weight is the number of trials. Unlike R, this does not round it: the gamma function extends the binomial
	// coefficient to fractions.
	LogDensity: func(y, mu, weight, _ float64) float64 {
		if y == mu && y*(1-y) == 0 { // The response is certain, as it is in most rows of a saturated model.
			return 0
		}
		return prob.BinomialLogDensity(weight*y, weight, mu)
	},
}

var poisson = &Distribution{
	Name: "poisson", Law: poissonLaw, Lower: 0, Upper: math.Inf(1), Closed: true, FixedDispersion: true,
	Canonical: link.Log(), CanonicalScale: 1,
	Variance: powerVariance(1),
	Deviance: inPieces(poissonDeviance),
	LogDensity: func(y, mu, weight, _ float64) float64 {
		if !isCount(y) {
			return math.NaN()
		}
		return weight * prob.PoissonLogDensity(y, mu)
	},
}

var gamma = &Distribution{
	Name: "gamma", Law: gammaLaw, Lower: 0, Upper: math.Inf(1),
	Canonical: link.Inverse(), CanonicalScale: -1,
	Variance: powerVariance(2),
	Deviance: inPieces(gammaDeviance),
	LogDensity: func(y, mu, weight, dispersion float64) float64 {
		return prob.GammaLogDensity(y, mu, weight/dispersion)
	},
}

var inverseGaussian = &Distribution{
	Name: "inverse-gaussian", Law: inverseGaussianLaw, Lower: 0, Upper: math.Inf(1),
	Canonical: link.InverseSquared(), CanonicalScale: -0.5,
	Variance: powerVariance(3),
	Deviance: func(dst, y, mu []float64) {
		vec.Div(dst, y, mu)
		vec.Shift(dst, dst, 1)
		vec.Mul(dst, dst, dst)
		vec.Div(dst, dst, y)
	},
	LogDensity: func(y, mu, weight, dispersion float64) float64 {
		return prob.InverseGaussianLogDensity(y, mu, dispersion/weight)
	},
}

func powerVariance(power float64) func(v, slope, mu []float64) {
	return func(v, slope, mu []float64) {
		if power == 0 {
			vec.Fill(v, 1)
			clear(slope)
			return
		}
		vec.Pow(slope, mu, power-1)
		vec.Mul(v, slope, mu)
		vec.Scale(slope, slope, power)
	}
}
