// Package prob has the densities, special functions and random draws that the other packages share.
// gonum lacks each of them, or gets it wrong somewhere.
package prob

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// LogGamma returns log Γ(x). It is +Inf unless x is positive, because the gamma integral then diverges.
func LogGamma(x float64) float64 {
	if x <= 0 || math.IsNaN(x) {
		return math.Inf(1)
	}
	log, _ := math.Lgamma(x)
	return log
}

// LogFactorial is log n!.
func LogFactorial(n float64) float64 {
	if k := uint8(n); float64(k) == n {
		return logFactorials[k]
	}
	return LogGamma(n + 1)
}

// logFactorials is a lookup table, since most counts are small.
var logFactorials = func() (logs [256]float64) {
	for n := range logs {
		logs[n] = LogGamma(float64(n) + 1)
	}
	return logs
}()

// LogChoose is the log of the number of ways to choose k of n.
func LogChoose(n, k float64) float64 { return LogFactorial(n) - LogFactorial(k) - LogFactorial(n-k) }

// XLogY is x·log y, and 0 whenever x is.
func XLogY(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x * math.Log(y)
}

// largeShape is the shape from which the saddlepoint approximation has eight correct digits. gonum stops its series
// after a fixed number of terms, so it loses digits from a shape of 1e6 on, and has none left at 1e8.
const largeShape = 1e5

// GammaTails returns the probabilities below and above x, for a gamma of rate one.
func GammaTails(shape, x float64) (lower, upper float64) {
	if shape >= largeShape && x < 2*shape {
		return saddlepoint(x-shape, shape, math.MaxFloat64)
	}
	return mathext.GammaIncReg(shape, x), mathext.GammaIncRegComp(shape, x)
}

// BetaTails returns the probabilities below and above x, for a beta distribution.
func BetaTails(a, b, x float64) (lower, upper float64) {
	if min(a, b) >= largeShape {
		return saddlepoint(b*x-a*(1-x), a, b)
	}
	return mathext.RegIncBeta(a, b, x), mathext.RegIncBeta(b, a, 1-x)
}

// saddlepoint approximates the tails of a beta at x = (a + gap)/(a + b), by the formula of Lugannani
// and Rice (1980). Its limit for large b gives the tails of a gamma.
func saddlepoint(gap, a, b float64) (lower, upper float64) {
	const nearMean = 0.01 // within this many standard deviations, the two terms of skew cancel
	deviance := func(t float64) float64 { return t - math.Log1p(max(t, -1)) }
	root := math.Sqrt(1/a + 1/b)
	w := math.Copysign(math.Sqrt(2*max(a*deviance(gap/a)+b*deviance(-gap/b), 0)), gap)
	skew := 1/w - 1/(gap*root)
	if math.Abs(w) < nearMean { // use the limit at the mean
		skew = (1/a - 1/b) / (3 * root)
	}
	normal := distuv.UnitNormal
	return max(normal.CDF(w)+skew*normal.Prob(w), 0), max(normal.CDF(-w)-skew*normal.Prob(w), 0)
}

// Digamma uses the recurrence ψ(x) = ψ(x + 1) − 1/x to raise x before it calls gonum,
// whose asymptotic series starts at 7 and has only about ten digits there.
func Digamma(x float64) (sum float64) {
	const fullPrecisionFrom = 40
	for ; x > 0 && x < fullPrecisionFrom; x++ {
		sum -= 1 / x
	}
	return sum + mathext.Digamma(x)
}
