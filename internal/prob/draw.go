package prob

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// Smallest is the least normal float64. Positive draws are kept from rounding below it.
const Smallest = 0x1p-1022

// DrawLogGamma returns the log of a gamma variable of rate one. For a small
// shape the variable itself underflows.
func DrawLogGamma(r *rand.Rand, shape float64) float64 {
	return math.Log(distuv.Gamma{Alpha: shape + 1, Beta: 1, Src: r}.Rand()) - r.ExpFloat64()/shape
}

// DrawGamma returns a gamma variable, which is never zero.
func DrawGamma(r *rand.Rand, shape, rate float64) float64 {
	return max(math.Exp(DrawLogGamma(r, shape))/rate, Smallest)
}

// DrawBinomial counts uniforms below p, halving them at their median, which is a beta
// variable. gonum's sampler subtracts log factorials, which cancel when n is huge.
func DrawBinomial(r *rand.Rand, n, p float64) (successes float64) {
	for n > 16 {
		rank := math.Ceil(n / 2)
		if median := (distuv.Beta{Alpha: rank, Beta: n + 1 - rank, Src: r}).Rand(); median < p {
			successes, n, p = successes+rank, n-rank, (p-median)/(1-median)
		} else {
			n, p = rank-1, p/median
		}
	}
	for range int(n) {
		if r.Float64() < p {
			successes++
		}
	}
	return successes
}

// DrawPoisson adds up small pieces while a zero is likely enough to matter:
// from a rate of 10 on, gonum's sampler never gives one.
func DrawPoisson(r *rand.Rand, rate float64) (count float64) {
	if !(rate < math.Inf(1)) { // gonum would never return
		return rate
	}
	for ; rate >= 10 && rate < 40; rate -= 9 {
		count += distuv.Poisson{Lambda: 9, Src: r}.Rand()
	}
	return count + distuv.Poisson{Lambda: rate, Src: r}.Rand()
}
