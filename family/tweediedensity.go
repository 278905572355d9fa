package family

import (
	"math"
	"sync"

	"github.com/goglm/goglm/internal/prob"
)

// A tweedieDensity gives the part of the density that has no closed form. By
// scaling, that is the density at 1 for a mean of 1 and a dispersion ξ = φ·y^(power-2).
type tweedieDensity struct {
	power, shape float64
	constants    func() []float64 // of the first terms of the series
}

func newTweedieDensity(power float64) *tweedieDensity {
	t := &tweedieDensity{power: power, shape: (2 - power) / (power - 1)}
	t.constants = sync.OnceValue(func() []float64 {
		const tabulated = 256
		constants := make([]float64, tabulated)
		for j := range constants {
			constants[j] = t.constant(float64(j))
		}
		return constants
	})
	return t
}

func (t *tweedieDensity) constant(j float64) float64 {
	return prob.LogGamma(j+1) + prob.LogGamma(j*t.shape)
}

// atOwnMean returns the log density at y for a mean of y.
func (t *tweedieDensity) atOwnMean(y, dispersion float64) float64 {
	if y == 0 {
		return 0
	}
	logY := math.Log(y)
	switch xi := dispersion * math.Exp((t.power-2)*logY); {
	case xi < saddlepointBelow:
		return xi*t.power*(t.power-3)/24 - math.Log(2*math.Pi*xi)/2 - logY
	case t.power < 2:
		return t.series(xi) - logY
	default:
		return t.stable(xi) - logY
	}
}

// series is that of Dunn and Smyth (2005), over the Poisson number j of gamma amounts. It starts at the largest term
// and works outwards. Where the peak is wide the terms vary smoothly, so it takes one in every few and scales the sum.
func (t *tweedieDensity) series(xi float64) float64 {
	rate, scale, constants := 1/((2-t.power)*xi), xi*(t.power-1), t.constants()
	growth := math.Log(rate) - t.shape*math.Log(scale)
	logTerm := func(j float64) float64 {
		if j < float64(len(constants)) {
			return j*growth - constants[int(j)]
		}
		return j*growth - t.constant(j)
	}
	peak, stride := max(1, math.Round(rate)), max(1, math.Floor(math.Sqrt(rate*(t.power-1))/2))
	const searchedBelow = 1e3 // Above this, the rate itself is near enough to the peak.
	for peak < searchedBelow && logTerm(peak+1) > logTerm(peak) {
		peak++
	}
	top, sum := logTerm(peak), 1.0
	for _, step := range [2]float64{stride, -stride} {
		for j := peak + step; j >= 1; j += step {
			drop := logTerm(j) - top
			sum += math.Exp(drop)
			if drop <= -negligibleLogTerm || math.IsNaN(drop) {
				break
			}
		}
	}
	return top + math.Log(sum*stride) - rate - 1/scale
}

// stable serves powers above 2, where the distribution is an exponentially tilted positive stable one.
// Its series alternates and cancels, so this sums Kanter's integral over u in
// (0, π) instead, by the trapezoid rule in v for u = π·tanh v.
func (t *tweedieDensity) stable(xi float64) float64 {
	const (
		negligibleLogIntegrand = 50
		maxV                   = 300 // keeps exp(2v) from overflowing
	)
	alpha := (t.power - 2) / (t.power - 1)
	least := (1 - alpha) * (1 - alpha) / (alpha * xi)
	step, sum := min(0.1*(1-alpha), 0.15/math.Sqrt(least*alpha)), 0.5
	for v := step; v < maxV; v += step {
		u, rest := math.Pi*math.Tanh(v), 2*math.Pi/(1+math.Exp(2*v))
		logSine := math.Log(math.Sin(min(u, rest)))
		logRatio := alpha/(1-alpha)*(math.Log(math.Sin(alpha*u)/alpha)-logSine) +
			math.Log(math.Sin((1-alpha)*u)/(1-alpha)) - logSine
		excess := least * math.Expm1(logRatio)
		sum += math.Exp(logRatio-excess) / math.Pow(math.Cosh(v), 2)
		if excess >= negligibleLogIntegrand+logRatio || math.IsNaN(excess) {
			break
		}
	}
	return math.Log(alpha / (1 - alpha) * least * step * sum)
}
