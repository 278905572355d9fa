package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/internal/prob"
	"github.com/goglm/goglm/internal/vec"
)

// A Law has the distribution function and the sampler of a response, which quantile residuals and simulation need.
// A row of weight w is the average of w rows of weight one.
type Law struct {
	// Split returns P(Y < y), P(Y = y) and P(Y > y), each to full relative precision.
	// They are NaN if y is not a possible response.
	Split func(y, mu, weight, dispersion float64) (below, at, above float64)
	Draw  func(rng *rand.Rand, mu, weight, dispersion float64) float64
}

var gaussianLaw = &Law{
	Split: func(y, mu, weight, dispersion float64) (below, at, above float64) {
		z := (y - mu) / math.Sqrt(dispersion/weight)
		return distuv.UnitNormal.CDF(z), 0, distuv.UnitNormal.CDF(-z)
	},
	Draw: func(rng *rand.Rand, mu, weight, dispersion float64) float64 {
		return mu + math.Sqrt(dispersion/weight)*rng.NormFloat64()
	},
}

// isCount reports whether y is a whole number, allowing for the rounding of a proportion times its trials.
func isCount(y float64) bool {
	const rounding = 1e-7
	return math.Abs(y-math.Round(y)) <= rounding*max(y, 1)
}

// splitCount splits at a count, given P(Y < k) and P(Y ≥ k) for k ≥ 1.
func splitCount(count float64, tails func(k float64) (less, rest float64)) (below, at, above float64) {
	if !isCount(count) {
		return math.NaN(), math.NaN(), math.NaN()
	}
	count = math.Round(count)
	upTo, above := tails(count + 1)
	from := 1.0
	if count > 0 {
		below, from = tails(count)
	}
	if upTo < 0.5 {
		return below, upTo - below, above
	}
	return below, from - above, above
}

func drawGamma(rng *rand.Rand, shape, mean float64) float64 {
	if shape*mean == 0 {
		return 0
	}
	return prob.DrawGamma(rng, shape, shape/mean)
}

var binomialLaw = &Law{
	Split: func(y, mu, trials, _ float64) (below, at, above float64) {
		if !isCount(trials) {
			y = math.NaN()
		}
		return splitCount(y*trials, func(k float64) (less, rest float64) {
			if k > math.Round(trials) {
				return 1, 0
			}
			rest, less = prob.BetaTails(k, math.Round(trials)-k+1, mu)
			return less, rest
		})
	},
	Draw: func(rng *rand.Rand, mu, trials, _ float64) float64 {
		if !isCount(trials) {
			return math.NaN()
		}
		return prob.DrawBinomial(rng, math.Round(trials), mu) / math.Round(trials)
	},
}

var poissonLaw = &Law{
	Split: func(y, mu, weight, _ float64) (below, at, above float64) {
		return splitCount(y*weight, func(k float64) (less, rest float64) {
			rest, less = prob.GammaTails(k, mu*weight)
			return less, rest
		})
	},
	Draw: func(rng *rand.Rand, mu, weight, _ float64) float64 { return prob.DrawPoisson(rng, mu*weight) / weight },
}

func negativeBinomialLaw(theta float64) *Law {
	return &Law{
		Split: func(y, mu, weight, _ float64) (below, at, above float64) {
			return splitCount(y*weight, func(k float64) (less, rest float64) {
				return prob.BetaTails(theta*weight, k, theta/(theta+mu))
			})
		},
		Draw: func(rng *rand.Rand, mu, weight, _ float64) float64 {
			return prob.DrawPoisson(rng, drawGamma(rng, theta*weight, mu*weight)) / weight
		},
	}
}

var gammaLaw = &Law{
	Split: func(y, mu, weight, dispersion float64) (below, at, above float64) {
		below, above = prob.GammaTails(weight/dispersion, weight/dispersion*y/mu)
		return below, 0, above
	},
	Draw: func(rng *rand.Rand, mu, weight, dispersion float64) float64 {
		return drawGamma(rng, weight/dispersion, mu)
	},
}

var inverseGaussianLaw = &Law{
	Split: func(y, mu, weight, dispersion float64) (below, at, above float64) {
		root := math.Sqrt(weight / (dispersion * y))
		z, mills := root*(y/mu-1), []float64{0}
		// The second term is exp(2λ/μ)·Φ(-root·(y/μ + 1)). Mills's ratio gives it without overflow.
		vec.Mills(mills, []float64{root * (y/mu + 1)})
		reflected := mills[0] * distuv.UnitNormal.Prob(z)
		return distuv.UnitNormal.CDF(z) + reflected, 0, distuv.UnitNormal.CDF(-z) - reflected
	},
	// The method of Michael, Schucany and Haas (1976): the deviance is χ², and gives two roots to choose between.
	Draw: func(rng *rand.Rand, mu, weight, dispersion float64) float64 {
		z := rng.NormFloat64()
		half := z * z * mu * dispersion / weight / 2
		larger := 1 + half + math.Sqrt(half*(2+half))
		if rng.Float64()*(1+larger) < 1 {
			return mu * larger
		}
		return mu / larger
	},
}

// compoundLaw is the Tweedie distribution for a power below 2: the sum of a Poisson number of gamma amounts.
func compoundLaw(power float64) *Law {
	shape := (2 - power) / (power - 1)
	claims := func(mu, weight, dispersion float64) float64 {
		return math.Pow(mu, 2-power) * weight / (dispersion * (2 - power))
	}
	return &Law{
		Split: func(y, mu, weight, dispersion float64) (below, at, above float64) {
			rate := claims(mu, weight, dispersion)
			if y == 0 {
				return 0, math.Exp(-rate), -math.Expm1(-rate)
			}
			below = math.Exp(-rate)
			// The Poisson probabilities are negligible beyond 12 standard deviations, plus some more for a small rate.
			const deviations, margin = 12, 40
			halfWidth := deviations * math.Sqrt(rate)
			for j := max(1, math.Floor(rate-halfWidth)); j < rate+halfWidth+margin; j++ {
				lower, upper := prob.GammaTails(j*shape, y*rate*shape/mu)
				chance := distuv.Poisson{Lambda: rate}.Prob(j)
				below += chance * lower
				above += chance * upper
				if j > 2*rate && chance < math.Exp(-negligibleLogTerm)*min(below, above) {
					break // The chances at least halve from here on, so the rest change no digit.
				}
			}
			return below, 0, above
		},
		Draw: func(rng *rand.Rand, mu, weight, dispersion float64) float64 {
			rate := claims(mu, weight, dispersion)
			count := prob.DrawPoisson(rng, rate)
			return drawGamma(rng, count*shape, count*mu/max(rate, tiny))
		},
	}
}
