// Package prob has the densities, special functions and random draws that expfam, family and
// gibbs share. gonum lacks each of them, or gets it wrong somewhere.
package prob

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// LogGamma is +Inf unless x is positive, where the integral that it stands for diverges.
func LogGamma(x float64) float64 {
	if !(x > 0) {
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

// logFactorials spares the likelihood of most counts a logarithm.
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

// largeShape is where the saddlepoint has eight digits. gonum stops its series after a fixed
// number of terms, so it loses digits from 1e6 on, and is wrong in the first at 1e8.
const largeShape = 1e5

// GammaTails returns the probabilities below and above x, for a gamma of rate one.
func GammaTails(shape, x float64) (lower, upper float64) {
	if shape >= largeShape && x < 2*shape {
		return saddlepoint(x-shape, shape, math.MaxFloat64)
	}
	return mathext.GammaIncReg(shape, x), mathext.GammaIncRegComp(shape, x)
}

// BetaTails returns the probabilities below and above x.
func BetaTails(a, b, x float64) (lower, upper float64) {
	if min(a, b) >= largeShape {
		return saddlepoint(b*x-a*(1-x), a, b)
	}
	return mathext.RegIncBeta(a, b, x), mathext.RegIncBeta(b, a, 1-x)
}

// saddlepoint is Lugannani and Rice's formula for a beta, at x = (a + gap)/(a + b). The gamma is its limit in b.
func saddlepoint(gap, a, b float64) (lower, upper float64) {
	deviance := func(t float64) float64 { return t - math.Log1p(max(t, -1)) }
	root := math.Sqrt(1/a + 1/b)
	w := math.Copysign(math.Sqrt(2*max(a*deviance(gap/a)+b*deviance(-gap/b), 0)), gap)
	skew := 1/w - 1/(gap*root)
	if math.Abs(w) < 0.01 { // the difference cancels, so take its limit
		skew = (1/a - 1/b) / (3 * root)
	}
	normal := distuv.UnitNormal
	return max(normal.CDF(w)+skew*normal.Prob(w), 0), max(normal.CDF(-w)-skew*normal.Prob(w), 0)
}
