package glm

import (
	"cmp"
	"math"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
)

type goodness struct {
	NullDeviance  display.Number `json:"null_deviance"`
	LogLikelihood display.Number `json:"log_likelihood"`
	// Fractional says that a count or a number of successes is not whole.
	Fractional bool `json:"fractional,omitempty"`
}

// NullDeviance returns the deviance with only the intercept, if there is one, and the offset.
func (m *Model) NullDeviance() float64 { return float64(m.goodness().NullDeviance) }

// LogLikelihood returns the log-likelihood, with a dispersion of deviance/n
// where it is estimated. A quasi family has none.
func (m *Model) LogLikelihood() float64 { return float64(m.goodness().LogLikelihood) }

// AIC returns Akaike's information criterion. It counts an estimated dispersion, θ or
// power as a parameter. A penalised fit has none.
func (m *Model) AIC() float64 { return m.criterion(2) }

// BIC returns the Bayesian information criterion.
func (m *Model) BIC() float64 { return m.criterion(math.Log(float64(m.NumObs()))) }

func (m *Model) criterion(penalty float64) float64 {
	if m.est.Penalty != nil {
		return math.NaN()
	}
	parameters := cmp.Or(m.est.EffectiveRank, float64(m.Rank()))
	parameters += float64(len(marked([]bool{!m.family.Distribution().FixedDispersion, m.family.Parameter().Estimated})))
	return penalty*parameters - 2*m.LogLikelihood()
}

func (m *Model) measureGoodness() goodness {
	g := goodness{NullDeviance: display.Number(m.nullDeviance())}
	s, dist := m.sample, m.family.Distribution()
	dispersion := 1.0
	if !dist.FixedDispersion {
		dispersion = m.Deviance() / float64(m.NumObs())
	}
	if m.family.IsCategorical() {
		g.LogLikelihood = display.Number(-m.Deviance() / 2)
		return g
	}
	if m.family.IsLinear() { // this needs no pass over the predictors
		logWeights := 0.0
		if s.priorWeights != nil {
			design.EachRow(0, len(s.priorWeights), s.data.Omit, func(row int) { logWeights += s.count(row) * math.Log(s.priorWeights[row]) })
		}
		g.LogLikelihood = display.Number((logWeights - float64(m.NumObs())*(1+math.Log(2*math.Pi*dispersion))) / 2)
		return g
	}
	sums, err := m.sumFitted(2, func(row int, fit rowFit, sums []float64) {
		y, weight, repeats := s.data.Y[row], orOne(s.priorWeights, row), s.count(row)
		if s.trials != nil {
			weight, repeats = s.trials[row], repeats*weight
		}
		if count := y * weight; dist.FixedDispersion && math.Abs(count-math.Round(count)) > 1e-3 && (weight == 1 || y != math.Round(y)) {
			sums[1]++
		}
		switch {
		case dist.LogDensity == nil:
			sums[0] = math.NaN()
		case dispersion == 0:
			sums[0] = math.Inf(1)
		case m.family.IsBinomial() && fit.mean > 1-1e-6: // 1 - μ has lost its digits, but the deviance has not
			sums[0] += repeats * (dist.LogDensity(y, y, weight, 1) - math.RoundToEven(weight)*fit.deviance/2)
		default:
			sums[0] += repeats * dist.LogDensity(y, fit.mean, weight, dispersion)
		}
	})
	if err != nil {
		sums = []float64{math.NaN(), 0}
	}
	g.LogLikelihood, g.Fractional = display.Number(sums[0]), sums[1] > 0
	return g
}

func (m *Model) nullDeviance() float64 {
	data := m.sample.data
	if data.X.Intercept && data.Offset != nil || m.family.IsCategorical() {
		if data.X = (design.Spec{Rows: data.X.Rows, Intercept: data.X.Intercept}); data.X.Intercept {
			data.X.Columns = 1
		}
		null, err := solver.Fit(uncancelled, data, m.family.Known(), solver.Settings{})
		if err != nil {
			return math.NaN()
		}
		return null.Deviance
	}
	eta := data.Offset
	if eta == nil {
		eta = make([]float64, len(data.Y))
	}
	if data.X.Intercept {
		sum, total := 0.0, 0.0
		design.EachRow(0, len(data.Y), data.Omit, func(row int) {
			sum, total = sum+orOne(data.Weights, row)*data.Y[row], total+orOne(data.Weights, row)
		})
		vec.Fill(eta, link.At(m.family.Link(), sum/total))
	}
	sums, err := m.sumRows(eta, 1, func(row int, fit rowFit, sums []float64) { sums[0] += orOne(data.Weights, row) * fit.deviance })
	if err != nil {
		return math.NaN()
	}
	return sums[0]
}
