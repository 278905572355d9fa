package expfam

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/prob"
)

func isFinite(x float64) bool { return x-x == 0 }

func isCount(x float64) bool { return x >= 0 && x == math.Trunc(x) }

// onSupport returns log h, or −Inf outside the support.
func onSupport(inside bool, logH float64) float64 {
	if !inside {
		return math.Inf(-1)
	}
	return logH
}

// logBeta is the log normaliser of a Dirichlet distribution.
func logBeta(alpha []float64) (log float64) {
	for _, a := range alpha {
		log += prob.LogGamma(a)
	}
	return log - prob.LogGamma(floats.Sum(alpha))
}

// digamma moves x up to where gonum's series has all its digits; at 7 it has about ten.
func digamma(x float64) (sum float64) {
	for ; x > 0 && x < 40; x++ {
		sum -= 1 / x
	}
	return sum + mathext.Digamma(x)
}

func trigamma(x float64) float64 { return mathext.Zeta(2, x) }

// solveRising returns the positive root of a rising function, or NaN. It halves
// the range of log x, which needs no start and cannot overshoot.
func solveRising(f func(x float64) float64) float64 {
	lo, hi := 1e-15, 1e13
	if !(f(lo) < 0 && f(hi) > 0) {
		return math.NaN()
	}
	for range 60 {
		if mid := math.Sqrt(lo * hi); f(mid) < 0 {
			lo = mid
		} else {
			hi = mid
		}
	}
	return hi
}

func plus(a, b []float64) []float64 { return floats.AddTo(make([]float64, len(a)), a, b) }

func times(values []float64, scale float64) []float64 {
	return floats.ScaleTo(make([]float64, len(values)), scale, values)
}

// divided is exact where multiplying by a reciprocal is not, which keeps n/n on the boundary.
func divided(values []float64, by float64) []float64 {
	return lists.Map(values, func(v float64) float64 { return v / by })
}

// softmax returns the probabilities that are proportional to exp(logs).
func softmax(logs []float64) []float64 {
	total := floats.LogSumExp(logs)
	return lists.Map(logs, func(log float64) float64 { return math.Exp(log - total) })
}

func isSimplex(p []float64) bool { return floats.Min(p) > 0 && math.Abs(floats.Sum(p)-1) < 1e-9 }
