package likelihood

import (
	"math"

	"github.com/goglm/goglm/internal/prob"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

// negativeBinomialDensity has the predictors g(μ) and log θ. For r = μ/θ, its log is
//
//	-θ·log(1 + r) + y·log(μ/(1 + r)) + log(Γ(θ + y)/(Γ(θ)·θ^y)) - log y!
//
// in which each term keeps its digits as θ goes to infinity.
type negativeBinomialDensity struct{ link link.Link }

func (n negativeBinomialDensity) evaluate(d *derivatives, rows *densityRows) {
	theta, ratio, logRatio, logMean, slope := rows.room[0], rows.room[1], rows.room[2], rows.eta, rows.room[3]
	if n.link != link.Log() { // The derivatives are taken for log μ, and changed at the end.
		logMean = rows.room[4]
		n.link.Mean(logMean, slope, rows.eta)
		vec.Div(slope, slope, logMean)
		vec.Log(logMean, logMean)
	}
	vec.Exp(theta, rows.logDispersion)
	vec.AddScaled(ratio, logMean, -1, rows.logDispersion)
	vec.Exp(ratio, ratio)
	vec.Log1p(logRatio, ratio)
	mean, spread := d.score[ofMean], d.score[ofDispersion]
	both, cross, second := d.weight[ofMean][ofMean], d.weight[ofDispersion][ofMean],
		d.weight[ofDispersion][ofDispersion]
	setLogRising(d.log, spread, second, theta, rows.y, rows.room[5:])
	for i, y := range rows.y {
		rest := 1 / (1 + ratio[i])
		share := ratio[i] * rest
		gap := theta[i] * (logRatio[i] - share)
		d.log[i] += y*(logMean[i]-logRatio[i]) - theta[i]*logRatio[i]
		mean[i] = y*rest - theta[i]*share
		spread[i] += y*share - gap
		both[i] = (theta[i] + y) * share * rest
		cross[i] = -share * mean[i]
		second[i] += gap - cross[i]
	}
	if n.link != link.Log() {
		bend := ratio
		n.link.Bend(bend, rows.eta)
		vec.AddScaled(bend, bend, -1, slope)
		d.chain(slope, bend)
	}
}

// setLogRising sets log(Γ(θ + y)/(Γ(θ)·θ^y·y!)), its derivative for log θ, and minus its second derivative.
func setLogRising(value, score, weight, theta, y []float64, room [][]float64) {
	_, largest := vec.Range(y)
	largest = math.Round(largest) // A count may be just below a whole number.
	if least, most := vec.Range(theta); least != most && largest > 0 || largest >= float64(len(y)) {
		setEachLogRising(value, score, weight, theta, y, room)
		return
	}
	// With one θ and small counts, a table of the counts is shorter than the rows.
	n := int(largest) + 1
	counts, values, scores, weights := room[0][:n], room[1][:n], room[2][:n], room[3][:n]
	for k := range counts {
		counts[k] = float64(k)
	}
	setEachLogRising(values, scores, weights, theta[:n], counts, room[4:])
	for i, count := range y {
		k := min(int(count+0.5), n-1)
		value[i], score[i], weight[i] = values[k], scores[k], weights[k]
	}
}

func setEachLogRising(value, score, weight, theta, y []float64, room [][]float64) {
	n := len(y)
	total, growth := room[0][:n], room[1][:n]

	vec.AddScaled(total, theta, 1, y)
	atTheta, atTotal := stirlingIn(room[2:], theta), stirlingIn(room[5:], total)
	vec.Div(growth, y, theta)
	vec.Log1p(growth, growth)
	for i, y := range y {
		own, added := theta[i]/total[i], y/total[i]
		slope := own*atTotal.Slope[i] - atTheta.Slope[i]
		value[i] = (total[i]-0.5)*growth[i] - y + atTotal.Value[i] - atTheta.Value[i] - prob.LogFactorial(y)
		score[i] = theta[i]*growth[i] - y + added/2 + slope
		weight[i] = y*own - theta[i]*growth[i] + own*added/2 - slope - own*own*atTotal.Second[i] + atTheta.Second[i]
	}
}

// chain turns the derivatives for some u into those for the mean's predictor η, given u′(η) and u″(η)/u′(η).
func (d *derivatives) chain(slope, bend []float64) {
	score, weight := d.score[ofMean], d.weight[ofMean][ofMean]
	vec.Mul(score, score, slope)
	vec.Mul(d.weight[ofDispersion][ofMean], d.weight[ofDispersion][ofMean], slope)
	for i, s := range slope {
		weight[i] = weight[i]*s*s - score[i]*bend[i]
	}
}
