package expfam

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/internal/lists"
)

// Seed returns a random generator that always gives the same draws. It serves one goroutine.
func Seed(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x9e3779b97f4a7c15)) }

// drawLogGamma returns the log of a gamma variable of rate one. For a small
// shape the variable itself underflows.
func drawLogGamma(r *rand.Rand, shape float64) float64 {
	return math.Log(distuv.Gamma{Alpha: shape + 1, Beta: 1, Src: r}.Rand()) - r.ExpFloat64()/shape
}

// smallest is the least normal float64. Positive draws are kept from rounding below it.
const smallest = 0x1p-1022

func drawGamma(r *rand.Rand, shape, rate float64) float64 {
	return max(math.Exp(drawLogGamma(r, shape))/rate, smallest)
}

func drawLogGammas(r *rand.Rand, shapes []float64) []float64 {
	return lists.Map(shapes, func(shape float64) float64 { return drawLogGamma(r, shape) })
}

// DrawDirichlet returns random shares for parameters that the caller knows to be positive, however small.
func DrawDirichlet(r *rand.Rand, alpha []float64) []float64 {
	return lists.Map(softmax(drawLogGammas(r, alpha)), func(p float64) float64 { return max(p, smallest) })
}

// drawBinomial counts uniforms below p, halving them at their median, which is
// a beta variable. gonum's sampler is approximate when successes are rare.
func drawBinomial(r *rand.Rand, n, p float64) (successes float64) {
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

// drawPoisson adds up small pieces while a zero is likely enough to matter:
// from a rate of 10 on, gonum's sampler never gives one.
func drawPoisson(r *rand.Rand, rate float64) (count float64) {
	for ; rate >= 10 && rate < 40; rate -= 9 {
		count += distuv.Poisson{Lambda: 9, Src: r}.Rand()
	}
	return count + distuv.Poisson{Lambda: rate, Src: r}.Rand()
}
