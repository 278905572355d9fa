package mixed

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/prob"
	"github.com/goglm/goglm/internal/vec"
)

// A nuisance is the parameter of the family that is estimated with the variances. Its methods take the search's own
// coordinate x, and all derivatives are with respect to that.
type nuisance interface {
	// response returns the distribution of the rows at x.
	response(x float64) *response
	// constant returns minus twice the log-likelihood of the saturated model. The slope is the part of the
	// criterion's derivative that devianceSlopes leaves out, and does not depend on η.
	constant(x float64) (value, slope float64)
	// devianceSlopes returns the derivative of each row's deviance, and termSlopes those of its score and its weight.
	devianceSlopes(w *worker, x float64, t *rowTerms) []float64
	termSlopes(w *worker, x float64, t *rowTerms) (score, weight []float64)
	// variate is the working variate of the average information.
	variate(w *worker, x float64, t *rowTerms) []float64
}

// A tally is a value, and how much of the data has it.
type tally struct{ value, weight float64 }

// tallies adds up the weights of each distinct value over some rows.
func tallies(rows []int, of func(row int) tally) []tally {
	totals := map[float64]float64{}
	for _, row := range rows {
		t := of(row)
		totals[t.value] += t.weight
	}
	var all []tally
	for _, value := range slices.SortedFunc(maps.Keys(totals), cmp.Compare) {
		all = append(all, tally{value, totals[value]})
	}
	return all
}

// saturated returns minus twice the log-likelihood of the saturated model, at a dispersion of one.
func (p *Problem) saturated(rows []int) (sum float64) {
	data, density := &p.Data, p.Family.Distribution().LogDensity
	isBinary := p.Family.IsBinomial() && data.Weights == nil
	for _, row := range rows {
		y, repeats := data.Y[row], data.Count(row)
		if isBinary && (y == 0 || y == 1) {
			continue
		}
		weight := data.Weight(row) / repeats
		if p.Trials != nil {
			weight, repeats = p.Trials[row], data.Weight(row)/p.Trials[row]
		}
		sum -= 2 * repeats * density(y, y, weight, 1)
	}
	return sum
}

// A dispersion is the nuisance x = log φ.
type dispersion struct {
	family       family.Family
	observations float64
	atOne        float64 // the constant at φ = 1
	shapes       []tally // the prior weights of a gamma response, and nil for any other
}

func newDispersion(p *Problem, rows []int, observations float64) *dispersion {
	d := &dispersion{family: p.Family, observations: observations, atOne: p.saturated(rows)}
	if p.Family.Name() == family.Gamma().Name() {
		d.shapes = tallies(rows, func(row int) tally {
			return tally{p.Data.Weight(row) / p.Data.Count(row), p.Data.Count(row)}
		})
	}
	return d
}

func (d *dispersion) response(x float64) *response { return newResponse(d.family, math.Exp(x)) }

func (d *dispersion) constant(x float64) (value, slope float64) {
	if d.shapes == nil {
		return d.atOne + d.observations*x, d.observations
	}
	value = d.atOne
	for _, t := range d.shapes {
		shape := t.value * math.Exp(-x)
		value -= 2 * t.weight * (prob.GammaLogDensity(1, 1, shape) - prob.GammaLogDensity(1, 1, t.value))
		slope += 2 * t.weight * shape * (math.Log(shape) - prob.Digamma(shape))
	}
	return value, slope
}

func negated(w *worker, v []float64) []float64 {
	minus := w.rowVector()
	vec.Scale(minus, v, -1)
	return minus
}

func (d *dispersion) devianceSlopes(w *worker, _ float64, t *rowTerms) []float64 {
	return negated(w, t.deviance)
}

func (d *dispersion) termSlopes(w *worker, _ float64, t *rowTerms) (score, weight []float64) {
	return negated(w, t.score), negated(w, t.weight)
}

func (d *dispersion) variate(w *worker, _ float64, t *rowTerms) []float64 {
	residuals := w.rowVector()
	vec.Div(residuals, t.score, t.weight)
	return residuals
}

// An overdispersion is the nuisance x = 1/√θ of the negative binomial. As with a standard deviation, its sign is free
// and zero is an ordinary point: the Poisson. With κ = x², the log-likelihood of a count is
//
//	Σⱼ log(1 + jκ) + y·log μ - (y + 1/κ)·log(1 + κμ) - log y!,  for j from 0 to y - 1.
type overdispersion struct {
	family family.Family
	counts []tally
}

func newOverdispersion(p *Problem, rows []int) *overdispersion {
	counts := tallies(rows, func(row int) tally { return tally{p.Data.Y[row], p.Data.Weight(row)} })
	return &overdispersion{p.Family, counts}
}

func (o *overdispersion) response(x float64) *response {
	parameter := o.family.Parameter()
	parameter.Value = 1 / (x * x)
	return newResponse(o.family.WithParameter(parameter), 1)
}

func (o *overdispersion) constant(x float64) (value, slope float64) {
	density := o.response(x).family.Distribution().LogDensity
	for _, t := range o.counts {
		value -= 2 * density(t.value, t.value, t.weight, 1)
		slope -= 4 * x * t.weight * risingSlope(t.value, x*x)
	}
	return value, slope
}

// seriesBelow is where the first terms of a power series are more accurate than a difference that cancels.
const seriesBelow = 1e-3

// risingSlope returns Σⱼ j/(1 + jκ), for j from 0 to y - 1.
func risingSlope(y, kappa float64) (sum float64) {
	const longestSum = 200
	switch {
	case y <= longestSum:
		for j := 1.0; j < y-0.5; j++ {
			sum += j / (1 + j*kappa)
		}
		return sum
	case y*kappa < seriesBelow:
		first := y * (y - 1) / 2
		squares := first * (2*y - 1) / 3
		fourthPowers := squares * (3*y*y - 3*y - 1) / 5
		return first - kappa*(squares-kappa*(first*first-kappa*fourthPowers))
	}
	theta := 1 / kappa
	return theta * (y - theta*(prob.Digamma(theta+y)-prob.Digamma(theta)))
}

// means returns μ, μ′ and 1/(1 + κμ).
func (o *overdispersion) means(w *worker, x float64, t *rowTerms) (mu, slope, shrinkage []float64) {
	mu, slope, shrinkage = w.rowVector(), w.rowVector(), w.rowVector()
	o.family.Link().Mean(mu, slope, t.eta)
	vec.Scale(shrinkage, mu, x*x)
	vec.Shift(shrinkage, shrinkage, -1)
	vec.Over(shrinkage, 1, shrinkage)
	return mu, slope, shrinkage
}

func (o *overdispersion) devianceSlopes(w *worker, x float64, t *rowTerms) []float64 {
	mu, slopes, shrinkage := o.means(w, x, t)
	vec.Scale(slopes, mu, x*x)
	vec.Log1p(slopes, slopes)
	for i, m := range mu {
		s := x * x * m
		share := (slopes[i] - s*shrinkage[i]) / (s * s)
		if s < seriesBelow {
			share = 1.0/2 - s*(2.0/3-s*(3.0/4-s*4/5))
		}
		slopes[i] = -4 * x * w.weights[i] * m * (m*share - w.y[i]*shrinkage[i])
	}
	return slopes
}

func (o *overdispersion) termSlopes(w *worker, x float64, t *rowTerms) (score, weight []float64) {
	score, weight, shrinkage := o.means(w, x, t)
	for i, s := range shrinkage {
		mu, slope := score[i], weight[i]
		score[i] = -2 * x * t.score[i] * mu * s
		weight[i] = 2 * x * s * (t.score[i]*slope*s - t.weight[i]*mu)
	}
	return score, weight
}

func (o *overdispersion) variate(w *worker, x float64, t *rowTerms) []float64 {
	ratio, slope, _ := o.means(w, x, t)
	vec.Div(ratio, ratio, slope)
	vec.Mul(ratio, ratio, ratio)
	vec.Mul(ratio, ratio, t.score)
	vec.Div(ratio, ratio, w.weights)
	floats.Scale(2*x, ratio)
	return ratio
}

// WithoutEffects returns minus twice the highest log-likelihood, over the dispersion, of a fit without random effects
// that has some deviance. The family must have a dispersion.
func (p *Problem) WithoutEffects(deviance float64) float64 {
	const rounds = 60
	var rows []int
	observations := 0.0
	design.EachRow(0, len(p.Data.Y), p.Data.Omit, func(row int) {
		rows = append(rows, row)
		observations += p.Data.Count(row)
	})
	d := newDispersion(p, rows, observations)
	x := math.Log(deviance / observations)
	for range rounds { // The slope of the constant varies by less than a factor of two, so this contracts.
		_, slope := d.constant(x)
		x = math.Log(deviance / slope)
	}
	value, _ := d.constant(x)
	return value + deviance*math.Exp(-x)
}
