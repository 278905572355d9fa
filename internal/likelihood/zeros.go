package likelihood

import (
	"math"

	"github.com/goglm/goglm/internal/vec"
)

// truncate conditions a density of so many predictors on a positive count, given its terms at a count of zero.
// It subtracts log(1 - p₀).
func (d *derivatives) truncate(atZero *derivatives, predictors int, room [][]float64) {
	const nearOne = 0.9 // Above this, 1 - p would lose digits.
	odds, positive := room[0], room[1]
	vec.Exp(odds, atZero.log)
	for i, p := range odds {
		positive[i] = 1 - p
		if p > nearOne {
			positive[i] = -math.Expm1(atZero.log[i])
		}
	}
	vec.Div(odds, odds, positive)
	for a := range predictors {
		for c := range a + 1 {
			weight, own, first, second := d.weight[a][c], atZero.weight[a][c], atZero.score[a], atZero.score[c]
			for i, k := range odds {
				weight[i] += k*own[i] - k*first[i]*(second[i]+k*second[i])
			}
		}
		for i, k := range odds {
			d.score[a][i] += k * atZero.score[a][i]
		}
	}
	vec.Log(positive, positive)
	vec.AddScaled(d.log, d.log, -1, positive)
}

// addZeroPart mixes a density f with a mass at zero whose log odds are ζ (Lambert 1992). The likelihood is
// (e^ζ + f)/(1 + e^ζ) for a zero, and f/(1 + e^ζ) otherwise. A hurdle is the case in which f is 0 at zero.
func (r *TwoPart) addZeroPart(d *derivatives, t *Terms, y []float64, room [][]float64) {
	zeta, hurdle := t.Eta[r.Zero], r.IsHurdle()
	// The gap is the log odds, given the response, that the row is an extra zero.
	gap, expGap, expZeta, logGap, logZeta := room[0], room[1], room[2], room[3], room[4]
	const certain = 700 // exp(-700) is about the smallest that needs no slow subnormal arithmetic.
	for i := range y {
		switch {
		case y[i] != 0:
			gap[i] = -certain
		case hurdle:
			gap[i] = certain
		default:
			gap[i] = zeta[i] - d.log[i]
		}
	}
	for _, v := range [][3][]float64{{gap, expGap, logGap}, {zeta, expZeta, logZeta}} {
		vec.MinusAbs(v[1], v[0])
		vec.Exp(v[1], v[1])
		vec.Log1p(v[2], v[1])
	}
	ordinary, variance := room[5], room[6]
	score, weight := t.Score[r.Zero], t.Weight[pairIndex(r.Zero, r.Zero)]
	for i, z := range zeta {
		extra, larger := 0.0, d.log[i]
		ordinary[i] = 1
		if y[i] == 0 {
			extra, ordinary[i] = logistic(gap[i], expGap[i])
		}
		if gap[i] > 0 {
			larger = z
		}
		if gap[i] >= certain {
			ordinary[i] = 0
		}
		zero, rest := logistic(z, expZeta[i])
		d.log[i] = larger - max(z, 0) + logGap[i] - logZeta[i]
		variance[i] = extra * ordinary[i]
		score[i] = extra*rest - ordinary[i]*zero
		weight[i] = zero*rest - variance[i]
	}
	own := r.densityPredictors()
	for a, k := range own {
		cross := t.Weight[pairIndex(k, r.Zero)]
		vec.Mul(cross, variance, d.score[a])
		for c := range a + 1 {
			vec.Mul(gap, cross, d.score[c])
			vec.Mul(d.weight[a][c], d.weight[a][c], ordinary)
			vec.AddScaled(d.weight[a][c], d.weight[a][c], -1, gap)
		}
	}
	for a := range own {
		vec.Mul(d.score[a], d.score[a], ordinary)
	}
}

// logistic returns 1/(1 + e⁻ˣ) and its complement, each with its own digits, given exp(-|x|).
func logistic(x, small float64) (p, rest float64) {
	large := 1 / (1 + small)
	if x > 0 {
		return large, small * large
	}
	return small * large, large
}
