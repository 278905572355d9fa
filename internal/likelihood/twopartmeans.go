package likelihood

import (
	"math"
)

// Means sets the mean of the response in each row, zeros included, and its derivatives for the predictors of the mean,
// the zeros and the dispersion. A predictor may be infinite, or NaN where the mean does not depend on it.
func (r *TwoPart) Means(means []float64, derivatives, eta [][]float64) {
	byMean, byZero, byDispersion := derivatives[0], derivatives[1], derivatives[2]
	r.Family.Link().Mean(means, byMean, eta[0])
	for i, mu := range means {
		byZero[i], byDispersion[i] = 0, 0
		if math.IsInf(eta[0][i], 0) {
			byMean[i] = 0
		}
		if r.IsHurdle() && r.Family.IsCount() {
			var slope float64
			mu, slope, byDispersion[i] = truncatedMean(mu, r.thetaAt(eta, i))
			byMean[i] *= slope
		}
		switch zero, rest := r.zeroAt(eta, i); {
		case rest == 0 || mu == 0 || math.IsNaN(rest*mu) && r.collapses(eta, i):
			means[i], byMean[i], byDispersion[i] = 0, 0, 0
		default:
			means[i], byZero[i] = rest*mu, -zero*rest*mu
			byMean[i] *= rest
			byDispersion[i] *= rest
		}
	}
}

// collapses reports whether the dispersion of row i is at the limit in which all the mass has moved to zero.
func (r *TwoPart) collapses(eta [][]float64, i int) bool {
	if r.Dispersion < 0 || r.IsHurdle() {
		return false
	}
	if r.Family.IsCount() {
		return math.IsInf(eta[r.Dispersion][i], -1)
	}
	return math.IsInf(eta[r.Dispersion][i], 1)
}

// zeroAt returns the probability that the zero part gives row i a zero, and its complement.
func (r *TwoPart) zeroAt(eta [][]float64, i int) (zero, rest float64) {
	if r.Zero < 0 {
		return 0, 1
	}
	return logistic(eta[r.Zero][i], math.Exp(-math.Abs(eta[r.Zero][i])))
}

// thetaAt returns the θ of a count in row i, which is +Inf for the Poisson.
func (r *TwoPart) thetaAt(eta [][]float64, i int) float64 {
	if r.Dispersion >= 0 {
		return math.Exp(eta[r.Dispersion][i])
	}
	if theta := r.Family.Parameter(); theta.Name != "" {
		return theta.Value
	}
	return math.Inf(1)
}

// logZero returns the log probability of a count of zero, and its derivatives for log μ and log θ.
func logZero(mu, theta float64) (value, byMean, byTheta float64) {
	if math.IsInf(theta, 1) {
		return -mu, -mu, 0
	}
	value, byMean = -theta*math.Log1p(mu/theta), -theta*mu/(theta+mu)
	return value, byMean, value - byMean
}

// truncatedMean returns the mean of the positive counts, and its derivatives for μ and log θ.
func truncatedMean(mu, theta float64) (mean, byMean, byTheta float64) {
	if mu == 0 {
		return 1, 0, 0
	}
	value, byMean, byTheta := logZero(mu, theta)
	mean, odds := -mu/math.Expm1(value), 1/math.Expm1(-value)
	return mean, mean * (1 + odds*byMean) / mu, mean * odds * byTheta
}
