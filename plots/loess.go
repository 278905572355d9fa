package plots

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/goglm/goglm/internal/lists"
)

// loess returns the trend of y in x (Cleveland 1979): local lines through the nearest two thirds of the
// points, with tricube weights. Of many points it takes a fixed random sample.
func loess(x, y []float64) (at, trend []float64) {
	const sampleSize, minPoints, steps = 10_000, 6, 40
	const minRelativeRange = 1e-9 // A narrower range of x is only rounding error.
	var xs, ys []float64
	random := rand.New(rand.NewPCG(1, 1))
	for i := range x {
		if drawable(x[i]) && drawable(y[i]) && random.IntN(len(x)) < sampleSize {
			xs = append(xs, x[i])
			ys = append(ys, y[i])
		}
	}
	sorted := sortedDrawable(xs)
	if len(xs) < minPoints || sorted[len(xs)-1]-sorted[0] <= minRelativeRange*math.Abs(sorted[0]) {
		return nil, nil
	}
	// The trend is evaluated only at observed values, since it would mean nothing between the levels of a factor.
	for _, target := range floats.Span(make([]float64, steps), sorted[0], sorted[len(xs)-1]) {
		i, _ := slices.BinarySearch(sorted, target)
		at = append(at, sorted[min(i, len(xs)-1)])
	}
	at = slices.Compact(at)
	lowest, highest := floats.Min(ys), floats.Max(ys)
	return at, lists.Map(at, func(centre float64) float64 {
		return min(max(localLine(xs, ys, sorted, centre), lowest), highest)
	})
}

// localLine returns the value at centre of the weighted least-squares line. Sorted has the values of x in order.
func localLine(x, y, sorted []float64, centre float64) float64 {
	near, bandwidth := (2*len(x)+2)/3, math.Inf(1)
	for i := near - 1; i < len(sorted); i++ {
		bandwidth = min(bandwidth, max(centre-sorted[i-near+1], sorted[i]-centre))
	}
	offsets := lists.Map(x, func(x float64) float64 {
		return (x - centre) / max(bandwidth, math.SmallestNonzeroFloat64)
	})
	weights := make([]float64, len(x))
	for i, u := range offsets {
		offsets[i] = min(max(u, -1), 1)
		w := 1 - math.Abs(offsets[i]*offsets[i]*offsets[i])
		weights[i] = w * w * w
	}
	meanU, variance := stat.PopMeanVariance(offsets, weights)
	level := stat.Mean(y, weights)
	const minVariance = 1e-6 // With less, the weight is all at one x, and there is no slope to fit.
	if variance < minVariance {
		return level
	}
	covariance := 0.0
	for i, w := range weights {
		covariance += w * (offsets[i] - meanU) * (y[i] - level)
	}
	return level - meanU*covariance/floats.Sum(weights)/variance
}
