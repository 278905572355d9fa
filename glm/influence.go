package glm

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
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
	return dataframe.New(
		column("fitted", d.Fitted),
		column("linear_predictor", d.LinearPredictor),
		column("deviance_residual", d.DevianceResidual),
		column("pearson_residual", d.PearsonResidual),
		column("std_residual", d.StandardResidual),
		column("leverage", d.Leverage),
		column("cooks_distance", d.CooksDistance),
	)
}

func (d *Diagnostics) everyRow() *display.Report {
	r, frame := new(display.Report), d.Gota()
	for _, name := range frame.Names() {
		r.Numbers(name, frame.Col(name).Float())
	}
	return r
}

// report shows the rows with the most influence on the fit.
func (d *Diagnostics) report() *display.Report {
	const shown = 10
	var rows []int
	for row, distance := range d.CooksDistance {
		if math.IsNaN(distance) || len(rows) == shown && distance <= d.CooksDistance[rows[shown-1]] {
			continue
		}
		at := sort.Search(len(rows), func(i int) bool { return d.CooksDistance[rows[i]] < distance })
		rows = slices.Insert(rows, at, row)[:min(len(rows)+1, shown)]
	}
	title := fmt.Sprintf("Diagnostics of %s: the %d with the largest Cook's distance",
		display.Count(len(d.Fitted), "row"), len(rows))
	r := &display.Report{
		Above: []string{title, ""},
		Below: []string{"", "Rows are counted from 1. The fields have every row, and Gota makes a frame of them."},
	}
	r.Data = d.everyRow
	r.Cells("Row", lists.Map(rows, func(row int) string { return strconv.Itoa(row + 1) }))
	add := func(heading string, values []float64) {
		r.Numbers(heading, lists.Map(rows, func(row int) float64 { return values[row] }))
	}
	add("Fitted", d.Fitted)
	add("Deviance resid.", d.DevianceResidual)
	add("Pearson resid.", d.PearsonResidual)
	add("Std. resid.", d.StandardResidual)
	add("Leverage", d.Leverage)
	add("Cook's distance", d.CooksDistance)
	return r
}

// String returns a table of the ten rows with the largest Cook's distance.
func (d *Diagnostics) String() string { return d.report().String() }

// HTML returns the same table as a fragment of HTML.
func (d *Diagnostics) HTML() string { return d.report().HTML() }

// newRowValues returns a value for each input row: NaN for those that were left out, and else zero.
func (m *Model) newRowValues() []float64 {
	values := make([]float64, len(m.frame.data.Y))
	for _, row := range m.frame.data.Omit {
		values[row] = math.NaN()
	}
	return values
}

func (m *Model) quadratic() design.Quadratic { return m.solution.X.Quadratic(m.solution.Covariance) }

// A leverage within leverageRounding of 1 is taken as 1, since dividing by 1 - h would magnify only rounding error.
const leverageRounding = 1e-10

// eachLeverage makes one pass, which gives each fitted row its leverage: the
// diagonal of the hat matrix, for one copy of the row. It calls finish after each block.
func (m *Model) eachLeverage(
	ctx context.Context, quadratic design.Quadratic, visit func(row int, fit rowFit, h float64),
	finish func(*design.Block),
) error {
	eta, err := m.solution.Eta()
	if err != nil {
		return err
	}
	changes, err := m.solution.X.Sweep(ctx, 1, func(b *design.Block, changes []float64) {
		if !m.solution.BlockUnchanged(b) {
			changes[0]++
		}
		variances := b.Vector(0)
		b.Variances(variances, quadratic)
		m.eachRowFit(eta, b.From, b.Len, func(row int, fit rowFit) {
			h := m.frame.precision(row) * fit.expected * variances[row-b.From]
			if h > 1-leverageRounding {
				h = 1
			}
			visit(row, fit, h)
		})
		if finish != nil {
			finish(b)
		}
	})
	if err == nil && changes[0] > 0 {
		return ErrChanged
	}
	return err
}

const influenceNeeds = needsRowsInMemory | needsOnePredictor | needsLeverage | needsCovariance | needsInterior

// Diagnostics returns each row's residuals, leverage and Cook's distance, as R
// defines them. A row with a frequency gets those of each of its copies.
func (m *Model) Diagnostics() (*Diagnostics, error) {
	if err := m.requires("influence", influenceNeeds); err != nil {
		return nil, err
	}
	d := &Diagnostics{
		Fitted: m.newRowValues(), LinearPredictor: m.newRowValues(),
		DevianceResidual: m.newRowValues(), PearsonResidual: m.newRowValues(), StandardResidual: m.newRowValues(),
		Leverage: m.newRowValues(), CooksDistance: m.newRowValues(),
	}
	f, dispersion := m.frame, m.Dispersion()
	err := m.eachLeverage(uncancelled, m.quadratic(), func(row int, fit rowFit, h float64) {
		deviance, pearson, complement := f.devianceResidual(row, fit), f.pearsonResidual(row, fit), 1-h
		if h == 1 {
			complement = math.NaN()
		}
		d.Fitted[row], d.LinearPredictor[row], d.Leverage[row] = fit.mean, fit.eta, h
		d.DevianceResidual[row] = deviance
		d.PearsonResidual[row] = pearson
		d.StandardResidual[row] = deviance / math.Sqrt(dispersion*complement)
		d.CooksDistance[row] = pearson * pearson * h / (complement * complement * dispersion * m.solution.Rank)
	}, nil)
	if err != nil {
		return nil, err
	}
	return d, nil
}

// maxCells bounds a result that has a row for each observation and a column for each coefficient.
const maxCells = 250_000_000

// DFBeta returns, as R's dfbeta, about how much each coefficient changes with
// each row: a column for each coefficient, and a row for each input row.
func (m *Model) DFBeta() (*table.Table, error) { return m.dfbeta(false) }

// DFBetas is [Model.DFBeta] in standard errors, as R's dfbetas.
func (m *Model) DFBetas() (*table.Table, error) { return m.dfbeta(true) }

// dfbeta is the one-step approximation (XᵀWX)⁻¹xᵢ·√wᵢ·dᵢ/(1 - hᵢ), for the deviance residual dᵢ and the leverage hᵢ.
func (m *Model) dfbeta(scaled bool) (*table.Table, error) {
	if err := m.requires("influence", influenceNeeds); err != nil {
		return nil, err
	}
	x, v, p := m.solution.X, m.solution.Covariance, len(m.est.Coef)
	if cells := float64(x.Rows()) * float64(p); cells > maxCells || p == 0 || p > maxCovariance {
		return nil, fmt.Errorf("cannot make a table of %d rows × %d coefficients (the limit is %d cells); "+
			"use Cook's distance", x.Rows(), p, maxCells)
	}
	columns, rowsOfV, names := make([]*table.Column, p), make([]design.Coefficients, p), m.Names()
	for j, coefficient := range m.est.Basis.Coefficients(p) {
		unit, scale := make([]float64, v.Size()), 1.0
		if scaled {
			scale /= math.Sqrt(v.Between(coefficient, coefficient))
		}
		if math.IsNaN(m.stdErr[j]) {
			scale = math.NaN()
		}
		coefficient.AddTo(unit, scale)
		columns[j], rowsOfV[j] = table.NumberColumn(names[j], make([]float64, x.Rows())), x.Arrange(v.Times(unit))
	}
	factors, deviance, df := m.newRowValues(), m.Deviance(), float64(m.DFResidual()-1)
	err := m.eachLeverage(uncancelled, m.quadratic(), func(row int, fit rowFit, h float64) {
		residual, weight := m.frame.devianceResidual(row, fit), m.frame.precision(row)*fit.expected
		if scaled { // by the dispersion without the row
			weight *= df / (deviance - residual*residual/(1-h))
		}
		if h < 1 {
			factors[row] = math.Copysign(math.Sqrt(weight), fit.slope) * residual / (1 - h)
		}
	}, func(b *design.Block) {
		for j, column := range columns {
			b.Predict(b.Vector(0), rowsOfV[j])
			vec.Mul(column.Numbers.(table.Floats)[b.From:][:b.Len], b.Vector(0), factors[b.From:])
		}
	})
	if err != nil {
		return nil, err
	}
	return table.New(columns...)
}
