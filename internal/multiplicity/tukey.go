package multiplicity

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/internal/chebyshev"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/prob"
)

// A Range is the distribution of the studentised range: the largest of some independent standard normal
// means less the smallest, over an independent estimate of their standard deviation.
type Range struct {
	Means int
	DF    float64 // of the estimate, or +Inf if the standard deviation is known
}

// Tukey returns the p-value of each t or z statistic, as one of all the pairs of means.
func (r Range) Tukey(statistics []float64) []float64 {
	p := make([]float64, len(statistics))
	var ranges []float64
	var places []int
	for i, t := range statistics {
		if math.IsNaN(t) || !(r.DF > 0) {
			p[i] = math.NaN()
		} else if !math.IsInf(t, 0) {
			ranges = append(ranges, math.Sqrt2*math.Abs(t))
			places = append(places, i)
		}
	}
	// Each tail is a double integral, and there may be many thousands of pairs.
	_ = chebyshev.Interpolate(ranges, func(nodes []float64) ([]float64, [][]float64, error) { // it cannot fail
		tails := lists.Map(nodes, r.tail)
		return tails, [][]float64{tails}, nil
	}, func(k int, tails, weights []float64) { p[places[k]] = min(1, chebyshev.Combine(weights, tails)) })
	return p
}

// HalfWidth returns the half-width, in standard errors of a difference, of simultaneous intervals for all pairs.
func (r Range) HalfWidth(level float64) float64 {
	if !(r.DF > 0) {
		return math.NaN()
	}
	excess := func(q float64) float64 { return math.Log((1 - level) / r.tail(q)) }
	return prob.Crossing(excess, 3, 1, 0, math.Inf(1)) / math.Sqrt2
}

// knownDF is the degrees of freedom from which the estimate's error changes no digit that matters.
const knownDF = 1e12

// tail returns the probability that the range exceeds q, with its relative accuracy far into the tail.
//
// It averages the tail for a known deviation over t, the log of the estimate. The integrand is smooth and
// vanishes at both ends, so the trapezoid rule converges geometrically. Its step resolves both factors.
func (r Range) tail(q float64) float64 {
	if r.DF >= knownDF || q <= 0 {
		return r.normalTail(q)
	}
	const negligible = 1e-17
	step := min(0.25/math.Log(float64(r.Means+8)), 0.5/math.Sqrt(2*r.DF))
	sum, total := r.normalTail(q), 1.0
	for _, side := range []float64{-step, step} {
		for k, density := 1.0, 1.0; density > negligible*sum; k++ {
			t := k * side
			density = math.Exp(r.DF * (t - math.Expm1(2*t)/2))
			sum += density * r.normalTail(q*math.Exp(t))
			total += density
		}
	}
	return sum / total
}

// normalTail integrates, over the largest mean z, the chance that some other mean lies below z - w.
func (r Range) normalTail(w float64) float64 {
	const (
		step      = 0.125
		halfWidth = 9  // standard deviations each side of w/2, about which the integrand lies
		maxRange  = 60 // beyond which the tail underflows
	)
	switch {
	case w <= 0:
		return 1
	case w > maxRange:
		return 0
	}
	normal, others, sum := distuv.UnitNormal, float64(r.Means-1), 0.0
	for z := w/2 - halfWidth; z <= w/2+halfWidth; z += step {
		below := normal.CDF(z)
		someFarBelow := -math.Expm1(others * math.Log1p(-min(1, normal.CDF(z-w)/below)))
		sum += normal.Prob(z) * math.Pow(below, others) * someFarBelow
	}
	return min(1, float64(r.Means)*step*sum)
}
