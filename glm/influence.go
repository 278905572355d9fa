package glm

import (
	"context"
	"fmt"
	"math"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// Diagnostics have an element for each input row, and NaN for a row that was left out.
type Diagnostics struct {
	Fitted, LinearPredictor                             []float64
	DevianceResidual, PearsonResidual, StandardResidual []float64
	Leverage, CooksDistance                             []float64
}

// Gota returns the diagnostics as a frame, to set beside the data.
func (d *Diagnostics) Gota() dataframe.DataFrame {
	column := func(name string, values []float64) series.Series { return series.New(values, series.Float, name) }
	return dataframe.New(column("fitted", d.Fitted), column("linear_predictor", d.LinearPredictor),
		column("deviance_residual", d.DevianceResidual), column("pearson_residual", d.PearsonResidual), column("std_residual", d.StandardResidual),
		column("leverage", d.Leverage), column("cooks_distance", d.CooksDistance))
}

func missingValues(n int) []float64 {
	values := make([]float64, n)
	vec.Fill(values, math.NaN())
	return values
}

// leverage returns the diagonal of the hat matrix, for one copy of each row.
func (m *Model) leverage(ctx context.Context) ([]float64, error) {
	leverage, err := m.perRow(func(row int, fit rowFit) float64 { return m.sample.precision(row) * fit.expected })
	if err != nil {
		return nil, err
	}
	quadratic := m.solution.X.Quadratic(m.solution.Covariance)
	_, err = m.solution.X.Sweep(ctx, 0, func(b *design.Block, _ []float64) {
		b.Variances(b.Vector(0), quadratic)
		h := leverage[b.From:][:b.Len]
		vec.Mul(h, h, b.Vector(0))
		for i, value := range h {
			if value > 1-1e-10 {
				h[i] = 1
			}
		}
	})
	return leverage, err
}

// Diagnostics returns each row's residuals, leverage and Cook's distance, as R
// defines them. A row with a frequency gets those of each of its copies.
func (m *Model) Diagnostics() (*Diagnostics, error) {
	if err := m.readsRows(uncancelled, "influence", oneMean|errorEstimates|interior); err != nil {
		return nil, err
	}
	leverage, err := m.leverage(uncancelled)
	if err != nil {
		return nil, err
	}
	n, s := len(leverage), m.sample
	d := &Diagnostics{missingValues(n), missingValues(n), missingValues(n), missingValues(n), missingValues(n), leverage, missingValues(n)}
	_, err = m.sumFitted(0, func(row int, fit rowFit, _ []float64) {
		d.Fitted[row], d.LinearPredictor[row] = fit.mean, fit.eta
		d.DevianceResidual[row], d.PearsonResidual[row] = s.devianceResidual(row, fit), s.pearsonResidual(row, fit)
		if h := leverage[row]; h < 1 {
			d.StandardResidual[row] = d.DevianceResidual[row] / math.Sqrt(m.Dispersion()*(1-h))
			scaled := d.PearsonResidual[row] / (1 - h)
			d.CooksDistance[row] = scaled * scaled * h / (m.Dispersion() * m.solution.Rank)
		}
	})
	return d, err
}

// maxCells bounds a result that has a row for each observation and a column for each coefficient.
const maxCells = 250_000_000

// DFBeta returns, as R's dfbeta, about how much each coefficient changes with
// each row: a column for each coefficient, and a row for each input row.
func (m *Model) DFBeta() (*table.Table, error) { return m.dfbeta(false) }

// DFBetas is [Model.DFBeta] in standard errors, as R's dfbetas.
func (m *Model) DFBetas() (*table.Table, error) { return m.dfbeta(true) }

func (m *Model) dfbeta(scaled bool) (*table.Table, error) {
	if err := m.readsRows(uncancelled, "influence", oneMean|errorEstimates|interior); err != nil {
		return nil, err
	}
	x, v, p := m.solution.X, m.solution.Covariance, len(m.est.Coef)
	if cells := float64(x.Rows()) * float64(p); cells > maxCells || p == 0 || p > MaxCovariance {
		return nil, fmt.Errorf("%d rows × %d coefficients is no size for a table (the limit is %d cells); use Cook's distance", x.Rows(), p, maxCells)
	}
	leverage, err := m.leverage(uncancelled)
	if err != nil {
		return nil, err
	}
	pulls, err := m.perRow(func(row int, fit rowFit) float64 {
		residual, free := m.sample.devianceResidual(row, fit), 1-leverage[row]
		pull := math.Copysign(math.Sqrt(m.sample.precision(row)*fit.expected), fit.slope) * residual / free
		if free == 0 {
			return 0
		}
		if scaled { // by the dispersion without the row
			pull /= math.Sqrt((m.Deviance() - residual*residual/free) / float64(m.DFResidual()-1))
		}
		return pull
	})
	if err != nil {
		return nil, err
	}
	columns, rowsOfV, names := make([]*table.Column, p), make([]design.Coefficients, p), m.Names()
	for j, coefficient := range m.est.Basis.Coefficients(p) {
		unit, scale := make([]float64, p), 1.0
		if scaled {
			scale /= math.Sqrt(v.Between(coefficient, coefficient))
		}
		if math.IsNaN(m.stdErr[j]) {
			scale = math.NaN()
		}
		coefficient.AddTo(unit, scale)
		columns[j], rowsOfV[j] = table.NumberColumn(names[j], make([]float64, x.Rows())), x.Arrange(v.Times(unit))
	}
	if _, err = x.Sweep(uncancelled, 0, func(b *design.Block, _ []float64) {
		for j, column := range columns {
			b.Predict(b.Vector(0), rowsOfV[j])
			vec.Mul(column.Numbers.(table.Floats)[b.From:][:b.Len], b.Vector(0), pulls[b.From:])
		}
	}); err != nil {
		return nil, err
	}
	return table.New(columns...)
}
