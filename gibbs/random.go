package gibbs

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/expfam"
)

// drawShares sets dst to a draw from Dirichlet(prior + counts).
func drawShares(r *rand.Rand, dst []float64, prior float64, counts []float64) {
	for k, count := range counts {
		dst[k] = prior + count
	}
	copy(dst, expfam.DrawDirichlet(r, dst))
}

// drawIndex returns k with probability proportional to weights[k].
func drawIndex(r *rand.Rand, weights []float64) int {
	left := r.Float64() * floats.Sum(weights)
	for k, w := range weights {
		left -= w
		if left < 0 {
			return k
		}
	}
	return floats.MaxIdx(weights)
}

// drawLogIndex is drawIndex for the logs of the weights, which it overwrites.
func drawLogIndex(r *rand.Rand, logs []float64) int {
	most := floats.Max(logs)
	for k, log := range logs {
		logs[k] = math.Exp(log - most)
	}
	return drawIndex(r, logs)
}

// drawPositive returns a draw from N(mean, 1) truncated to positive values, by rejection sampling.
// Each of its three proposals is accepted at least half of the time.
func drawPositive(r *rand.Rand, mean float64) float64 {
	const halfNormalFrom = -0.6 // the least mean at which the half-normal proposal is used
	switch {
	case mean > 0:
		for {
			if z := mean + r.NormFloat64(); z > 0 {
				return z
			}
		}
	case mean > halfNormalFrom:
		for {
			if z := mean + math.Abs(r.NormFloat64()); z > 0 {
				return z
			}
		}
	}
	// An exponential proposal, with the optimal rate of Robert (1995). A mean of NaN is accepted, so that this ends.
	scale := 2 / (math.Sqrt(mean*mean+4) - mean)
	for {
		z := r.ExpFloat64() * scale
		gap := z - scale
		rejected := 2*r.ExpFloat64() < gap*gap
		if !rejected {
			return z
		}
	}
}
