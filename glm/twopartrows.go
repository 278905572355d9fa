package glm

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/table"
)

// This file has what follows from the whole distribution of each row of a two-part model.

// lawsOf returns the function that gives the distribution of row i of a block, at a prior weight.
func lawsOf(r *likelihood.TwoPart, eta, scratch [][]float64) func(i int, weight float64) likelihood.RowLaw {
	means := scratch[0]
	r.Family.Link().Mean(means, scratch[1], eta[0])
	return func(i int, weight float64) likelihood.RowLaw { return r.Law(eta, i, means[i], weight) }
}

// sumLaws visits the fitted rows in memory on all cores, with the mean and the distribution of each, and adds up what
// the visits add into sums.
func (m *Model) sumLaws(
	ctx context.Context, size int, visit func(row int, mean float64, law likelihood.RowLaw, sums []float64),
) ([]float64, error) {
	f, r := m.frame, m.distribution()
	bp, err := m.newBlockPredictor(f.evaluated, f.data.Omit)
	if err != nil {
		return nil, err
	}
	return bp.x.Sweep(ctx, size, func(b *design.Block, sums []float64) {
		p := bp.predict(b, nil)
		lawOf := lawsOf(r, p.eta, p.scratch)
		design.EachRow(b.From, b.From+b.Len, b.Omitted, func(row int) {
			visit(row, p.outputs[0][row-b.From], lawOf(row-b.From, f.precision(row)), sums)
		})
	})
}

// perLaw returns a value for each input row, and NaN for the rows that were left out.
func (m *Model) perLaw(value func(row int, mean float64, law likelihood.RowLaw) float64) ([]float64, error) {
	if err := m.requiresRows(uncancelled, "a result for each row", 0); err != nil {
		return nil, err
	}
	values := m.newRowValues()
	_, err := m.sumLaws(uncancelled, 0, func(row int, mean float64, law likelihood.RowLaw, _ []float64) {
		values[row] = value(row, mean, law)
	})
	return values, err
}

func (twoPart) fitted(m *Model) ([]float64, error) {
	return m.perLaw(func(_ int, mean float64, _ likelihood.RowLaw) float64 { return mean })
}

func (twoPart) residuals(m *Model, kind Residual, seed uint64) ([]float64, error) {
	f := m.frame
	switch kind {
	case ResponseResidual:
		return m.perLaw(func(row int, mean float64, _ likelihood.RowLaw) float64 { return f.data.Y[row] - mean })
	case PearsonResidual:
		return m.perLaw(func(row int, mean float64, law likelihood.RowLaw) float64 {
			if f.data.Y[row] == mean { // At a limit, the variance is zero too.
				return 0
			}
			return (f.data.Y[row] - mean) / math.Sqrt(law.Variance())
		})
	case QuantileResidual:
		return m.quantilesOfLaws(seed)
	}
	return nil, notApplicable("a "+string(kind)+" residual",
		"a model with more than one linear predictor has none; use quantile, pearson or response residuals")
}

func requireLaw(what string, fam family.Family) error {
	if fam.Distribution().Law == nil {
		return notApplicable(what, "it needs a whole distribution, which this "+fam.Name()+" fit does not have")
	}
	return nil
}

func (m *Model) quantilesOfLaws(seed uint64) ([]float64, error) {
	const what = "a quantile residual"
	if err := requireLaw(what, m.family); err != nil {
		return nil, err
	}
	uniforms := uniformDraws(seed, m.NumRows())
	residuals, err := m.perLaw(func(row int, _ float64, law likelihood.RowLaw) float64 {
		below, at, above := law.Split(m.frame.data.Y[row])
		return normalScore(below, at, above, uniforms[row])
	})
	if err != nil {
		return nil, err
	}
	return residuals, m.checkDefined(what, residuals)
}

func (twoPart) simulator(m *Model) (simulator, error) {
	if err := requireLaw("simulation", m.family); err != nil {
		return nil, err
	}
	laws := make([]likelihood.RowLaw, m.NumRows())
	_, err := m.perLaw(func(row int, mean float64, law likelihood.RowLaw) float64 {
		laws[row] = law
		return mean
	})
	return func(name string, rng *rand.Rand) (*table.Column, error) {
		draws := m.newRowValues()
		m.frame.eachRow(func(row int) { draws[row] = laws[row].Draw(rng) })
		return table.NumberColumn(name, draws), m.checkDefined("simulation", draws)
	}, err
}

// unitDeviances are -2 times the log-likelihood. The caller multiplies them by the weights again.
func (twoPart) unitDeviances(m *Model, b predictedBlock, y []float64) (predicted, deviances []float64) {
	r := m.distribution()
	lawOf, deviances := lawsOf(r, b.eta, b.scratch), b.scratch[2]
	for i := range y {
		weight := 1.0
		if r.WeightIsPrecision() {
			weight = b.precision(b.From + i)
		}
		deviances[i] = math.NaN()
		if weight > 0 && !math.IsNaN(b.outputs[0][i]) {
			deviances[i] = -2 * lawOf(i, weight).LogDensity(y[i]) / weight
		}
	}
	return b.outputs[0], deviances
}
