// Package responses draws the responses of the studies' problems.
package responses

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/link"
)

// A Response is a family, with a way to draw from it at a linear predictor near zero.
type Response struct {
	Name   string // as the scripts in R know it
	Family family.Family
	Draw   func(r *rand.Rand, eta float64) float64
}

// The responses.
var (
	// Gaussian has a standard deviation of one.
	Gaussian = Response{"gaussian", family.Gaussian(), drawGaussian}
	// Logistic is 0 or 1, under the logit link.
	Logistic = Response{"logit", family.Binomial(), drawLogistic}
	// Probit is 0 or 1, with η scaled to give about the probabilities of Logistic.
	Probit = Response{"probit", family.Binomial().WithLink(link.Probit()), drawProbit}
	// Poisson has the mean 2·exp(η).
	Poisson = Response{"poisson", family.Poisson(), drawPoisson}
	// Gamma has the mean exp(η) and a shape of 3.
	Gamma = Response{"gamma", family.Gamma().WithLink(link.Log()), drawGamma}
	// NegativeBinomial has the mean of Poisson, and a θ of 3.
	NegativeBinomial = Response{"negbin", family.NegativeBinomial(), drawNegativeBinomial}
)

func drawGaussian(r *rand.Rand, eta float64) float64 { return eta + r.NormFloat64() }

func drawLogistic(r *rand.Rand, eta float64) float64 {
	return distuv.Bernoulli{P: 1 / (1 + math.Exp(-eta)), Src: r}.Rand()
}

func drawProbit(r *rand.Rand, eta float64) float64 {
	return distuv.Bernoulli{P: distuv.UnitNormal.CDF(eta / 1.6), Src: r}.Rand()
}

func drawPoisson(r *rand.Rand, eta float64) float64 {
	return distuv.Poisson{Lambda: 2 * math.Exp(eta), Src: r}.Rand()
}

func drawGamma(r *rand.Rand, eta float64) float64 {
	return distuv.Gamma{Alpha: 3, Beta: 3 / math.Exp(eta), Src: r}.Rand()
}

func drawNegativeBinomial(r *rand.Rand, eta float64) float64 {
	return drawPoisson(r, math.Log(drawGamma(r, eta)))
}
