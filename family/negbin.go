package family

import (
	"math"

	"github.com/goglm/goglm/internal/prob"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

const negativeBinomialName = "negbin"

// NegativeBinomial is for overdispersed counts, with variance μ + μ²/θ. Its link
// is the log. θ is estimated, unless [Family.WithTheta] states it.
func NegativeBinomial() Family {
	theta := Parameter{Name: thetaName, Value: math.Inf(1), Estimated: true}
	return Family{dist: negativeBinomial(theta.Value), link: link.Log(), parameter: theta}
}

// WithTheta returns the negative binomial family with a known θ. +Inf gives the Poisson.
func (f Family) WithTheta(theta float64) Family {
	return f.WithParameter(Parameter{Name: thetaName, Value: theta})
}

func negativeBinomial(theta float64) *Distribution {
	d := *poisson
	d.Name = negativeBinomialName
	if math.IsInf(theta, 1) {
		return &d
	}
	d.Canonical = nil
	d.Law = negativeBinomialLaw(theta)
	d.Variance = func(v, slope, mu []float64) {
		vec.Scale(slope, mu, 1/theta)
		vec.Shift(v, slope, -1)
		vec.AddScaled(slope, slope, 1, v)
		vec.Mul(v, v, mu)
	}
	// 2y·log(y/μ) + 2(y + θ)·log((μ + θ)/(y + θ))
	d.Deviance = inPieces(func(dst, y, mu []float64) {
		var scratch [2 * piece]float64
		second, total := scratch[:len(dst)], scratch[piece:][:len(dst)]
		logRatio(dst, second, y, mu)
		vec.Shift(total, y, -theta)
		vec.AddScaled(second, mu, -1, y)
		vec.Div(second, second, total)
		vec.Log1p(second, second)
		vec.Mul(second, second, total)
		vec.AddScaled(dst, dst, 1, second)
		vec.Scale(dst, dst, 2)
	})
	d.LogDensity = func(y, mu, weight, _ float64) float64 {
		if !isCount(y) {
			return math.NaN()
		}
		return weight * (logRising(theta, y) - prob.LogGamma(y+1) +
			prob.XLogY(y, mu/(mu+theta)) - theta*math.Log1p(mu/theta))
	}
	return &d
}

// logRising is the log of the rising factorial, Γ(x + n)/Γ(x). The difference of the logs would cancel when x is huge.
func logRising(x, n float64) float64 {
	const large = 1e4 // From here on, the terms that the series leaves out are below rounding.
	if x < large {
		return prob.LogGamma(x+n) - prob.LogGamma(x)
	}
	return n*math.Log(x+n) + (x-0.5)*math.Log1p(n/x) - n - n/(12*x*(x+n)) // by Stirling's series
}
