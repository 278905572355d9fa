// Package predictive finds prediction intervals. The distribution of a new response is that of the family, averaged
// over the normal distribution of the estimate of its linear predictor.
package predictive

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/prob"
	"github.com/goglm/goglm/link"
)

// A Row is a new observation.
type Row struct {
	// Eta is the linear predictor of its mean, and StdErr the standard error of that.
	Eta, StdErr float64
	// Law gives its distribution at any value of the inverse link of that predictor.
	Law func(mean float64) likelihood.RowLaw
}

// A Finder finds the intervals of one row after another, and reuses its memory.
type Finder struct {
	Family family.Family
	// Deviations is the half-width of a normal interval, in standard deviations. Beyond each limit lies the
	// probability of the normal tail. A quantile of Student's t so allows for an estimated dispersion.
	Deviations float64

	laws    []likelihood.RowLaw
	weights []float64
}

// Interval returns the limits of a row's equal-tailed interval. Those of a count are whole counts, and so cover at
// least what was asked for. They are NaN if the row's law is not defined, as for a part of a trial.
func (f *Finder) Interval(row Row) (lower, upper float64) {
	if math.IsNaN(row.Eta + row.StdErr) {
		return math.NaN(), math.NaN()
	}
	mean, slope := link.MeanAt(f.Family.Link(), row.Eta)
	centre := row.Law(mean)
	spread := math.Hypot(centre.Noise(), slope*row.StdErr)
	if f.Family.WithParts(family.Parts{}).IsLinear() {
		return mean - f.Deviations*spread, mean + f.Deviations*spread
	}
	f.placeNodes(row)
	tail := distuv.UnitNormal.CDF(-f.Deviations)
	// Each of these increases with y, and passes through zero at its limit.
	belowLower := func(y float64) float64 {
		upTo, _ := f.tails(y)
		return upTo - tail
	}
	belowUpper := func(y float64) float64 {
		_, above := f.tails(y)
		return tail - above
	}
	if step := centre.Step(); step > 0 {
		return firstMultiple(belowLower, mean-f.Deviations*spread, step),
			firstMultiple(belowUpper, min(mean+f.Deviations*spread, f.Family.Distribution().Upper), step)
	}
	return f.crossing(belowLower, mean, spread), f.crossing(belowUpper, mean, spread)
}

const (
	// The trapezoidal rule integrates a normal density with an error of exp(-2π²/h²) at a spacing of h standard
	// deviations, which at this spacing is 1e-8.
	nodeSpacing = 1.0
	// The nodes reach so many standard deviations beyond the limits, where the rest of the tail is negligible.
	nodeMargin = 3.5
	// With maxNodes on each side, the limits are within about 1% of a standard error, however small the noise.
	maxNodes = 250
)

// placeNodes sets the laws and their weights, at linear predictors that are close enough for neighbouring laws to
// overlap. Predictors with no valid mean are left out.
func (f *Finder) placeNodes(row Row) {
	lowest, highest := f.Family.Predictors()
	valid := func(eta float64) bool { return eta > lowest && eta < highest }
	largestRatio := 0.0 // of the standard error of the mean to the standard deviation of the response
	for _, z := range []float64{-f.Deviations, 0, f.Deviations} {
		if eta := row.Eta + z*row.StdErr; valid(eta) {
			mean, slope := link.MeanAt(f.Family.Link(), eta)
			if ratio := math.Abs(slope) * row.StdErr / row.Law(mean).Noise(); ratio > largestRatio {
				largestRatio = ratio
			}
		}
	}
	reach := f.Deviations + nodeMargin
	spacing := max(nodeSpacing/math.Hypot(1, largestRatio), reach/maxNodes)
	f.laws, f.weights = f.laws[:0], f.weights[:0]
	for k := -math.Floor(reach / spacing); k*spacing <= reach; k++ {
		if eta := row.Eta + k*spacing*row.StdErr; valid(eta) || k == 0 {
			mean, _ := link.MeanAt(f.Family.Link(), eta)
			f.laws = append(f.laws, row.Law(mean))
			f.weights = append(f.weights, distuv.UnitNormal.Prob(k*spacing))
		}
	}
}

// tails returns the probability of a response of at most y, and that of a greater one.
func (f *Finder) tails(y float64) (upTo, above float64) {
	total := 0.0
	for k := range f.laws {
		less, equal, more := f.laws[k].Split(y)
		upTo += f.weights[k] * (less + equal)
		above += f.weights[k] * more
		total += f.weights[k]
	}
	return upTo / total, above / total
}

// crossing returns where an increasing function of a continuous response reaches zero, which may be at a mass at 0.
func (f *Finder) crossing(increasing func(float64) float64, mean, spread float64) float64 {
	dist := f.Family.Distribution()
	if dist.Lower == 0 && increasing(0) >= 0 {
		return 0
	}
	return prob.Crossing(increasing, mean, spread, dist.Lower, dist.Upper)
}

// firstMultiple returns the least multiple of a step, from 0 up, at which an increasing function is not negative.
// It brackets that by distances from a guess that double, and then bisects.
func firstMultiple(increasing func(float64) float64, guess, step float64) float64 {
	const maxCount = 1 << 52 // Above this, whole numbers are not exact.
	start := min(max(math.Round(guess/step), 0), maxCount)
	atStart := increasing(start * step)
	if math.IsNaN(atStart) {
		return math.NaN()
	}
	reached := func(count float64) bool { return count >= 0 && increasing(count*step) >= 0 }
	low, high := start, start
	if atStart >= 0 {
		for low = start - 1; reached(low); low -= start - low {
			high = low
		}
	} else {
		for high = start + 1; !reached(high); high += high - start {
			if high > maxCount {
				return math.Inf(1)
			}
			low = high
		}
	}
	for high-low > 1 {
		if middle := math.Floor((low + high) / 2); reached(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high * step
}
