package reml

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/internal/linalg"
)

// A term with no unpenalised function, such as a cyclic spline, is zero when its strength is infinite. That lies on the
// boundary, where the test of term.go would seldom reject. This file has the test for such terms.

// ridgeOf returns the root of the penalty on each of a term's columns, or nil unless that is diagonal and positive.
func (s *Solution) ridgeOf(term Term, columns []int) []float64 {
	diagonal := make([]float64, len(s.Coef))
	for _, b := range term.Blocks {
		for _, row := range s.penalty[b].Rows {
			if len(row) > 1 {
				return nil
			}
			diagonal[row[0].Column] += s.penalty[b].Strength * row[0].Value * row[0].Value
		}
	}
	var roots []float64
	for _, column := range columns {
		if diagonal[column] == 0 {
			return nil
		}
		roots = append(roots, math.Sqrt(diagonal[column]))
	}
	return roots
}

// varianceTest is the test of a random effect of Wood (2013, Biometrika 100, 1005). With V for the term's block of the
// covariance, the statistic is βᵀ(V⁻¹ - S)β/φ. If the term is zero, that is a sum of χ²(1) variables whose weights are
// the squared eigenvalues of I - VS.
func (s *Solution) varianceTest(columns []int, roots []float64, dispersion, dispersionDF float64) Test {
	forms, size := s.Basis.Coefficients(len(s.Coef)), len(columns)
	shrunk, coef := mat.NewSymDense(size, nil), mat.NewVecDense(size, nil)
	for a, column := range columns {
		coef.SetVec(a, roots[a]*s.Coef[column])
		for b, other := range columns[:a+1] {
			shrunk.SetSym(a, b, roots[a]*roots[b]*s.Covariance.Between(forms[column], forms[other]))
		}
	}
	shares, directions := linalg.Eigenpairs(shrunk)
	if shares == nil || !(dispersion > 0) {
		return Test{float64(size), math.NaN(), math.NaN()}
	}
	const rounding = 1e-12 // of an eigenvalue, which lies between 0 and 1
	var weights []float64
	statistic := 0.0
	for i, share := range shares {
		if kept := 1 - share; kept > rounding {
			along := mat.Dot(directions.ColView(i), coef)
			statistic += along * along * kept / max(share, rounding) / dispersion
			weights = append(weights, kept*kept)
		}
	}
	return Test{float64(size), statistic, weightedTail(statistic, weights, dispersionDF)}
}

// weightedTail returns the probability that Σwᵢχ²(1), over an estimate of the dispersion, exceeds a value. It is the
// saddlepoint approximation (Kuonen 1999), whose relative error stays within about a tenth, however far out the value
// is.
func weightedTail(value float64, weights []float64, dispersionDF float64) float64 {
	if !(value > 0) || len(weights) == 0 {
		return 1
	}
	counts := slices.Repeat([]float64{1}, len(weights))
	lowest, highest := -float64(len(weights))/value, 0.5/slices.Max(weights) // The saddlepoint lies between these.
	if !math.IsInf(dispersionDF, 1) {
		// The event is then that Σwᵢχ²(1) - value·χ²(df)/df exceeds zero.
		weights = append(slices.Clip(weights), -value/dispersionDF)
		counts = append(counts, dispersionDF)
		lowest, value = -0.5*dispersionDF/value, 0
	}
	// cumulants returns the cumulant generating function, with its first two derivatives.
	cumulants := func(t float64) (k0, k1, k2 float64) {
		for i, w := range weights {
			ratio := w / (1 - 2*w*t)
			k0 -= counts[i] * math.Log1p(-2*w*t) / 2
			k1 += counts[i] * ratio
			k2 += 2 * counts[i] * ratio * ratio
		}
		return k0, k1, k2
	}
	const halvings = 200
	for range halvings {
		middle := (lowest + highest) / 2
		if _, mean, _ := cumulants(middle); mean < value {
			lowest = middle
		} else {
			highest = middle
		}
	}
	// The formula is 0/0 at the mean. So near it, the point moves away by a thousandth of a standard deviation.
	const nearMean = 1e-3
	_, _, variance := cumulants(0)
	t := math.Copysign(max(math.Abs(lowest), nearMean/math.Sqrt(variance)), lowest)
	k0, k1, k2 := cumulants(t)
	root := math.Copysign(math.Sqrt(2*(t*k1-k0)), t)
	return distuv.UnitNormal.CDF(-root - math.Log(t*math.Sqrt(k2)/root)/root)
}
