package plots

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
)

// Diagnostics draws R's four panels: residuals against the linear predictor, their normal
// quantiles, their spread, and leverage with Cook's distance. Each labels its three most
// extreme rows, counted from 1. Rows that are predicted perfectly are left out.
// The Q-Q plot of a discrete response has randomised quantile residuals, which are normal if the model is right.
// A model with no leverages, such as one with a zero part, has two panels, of its quantile residuals.
func Diagnostics(m *glm.Model) (*Figure, error) {
	if m == nil {
		return nil, errNoModel
	}
	d, err := m.Diagnostics()
	if errors.Is(err, glm.ErrNotApplicable) {
		if figure, otherErr := quantileDiagnostics(m); otherErr == nil {
			return figure, nil
		}
	}
	if err != nil {
		return nil, err
	}
	standard := make([]float64, len(d.Leverage))
	for i, h := range d.Leverage {
		standard[i] = d.PearsonResidual[i] / math.Sqrt(m.Dispersion()*(1-h))
	}
	for _, row := range m.SeparatedRows() {
		standard[row], d.StandardResidual[row] = math.NaN(), math.NaN()
	}
	spread := lists.Map(standard, func(r float64) float64 { return math.Sqrt(math.Abs(r)) })

	residuals := NewChart("Residuals against fitted", "Linear predictor", "Pearson residual").HLine(0)
	residuals.scatter(d.LinearPredictor, d.PearsonResidual, d.PearsonResidual)
	scale := NewChart("Scale and location", "Linear predictor", "√|Std. Pearson residual|")
	scale.y.include(0)
	scale.scatter(d.LinearPredictor, spread, spread)
	leverage := NewChart("Residuals against leverage", "Leverage (dashes: Cook's distance)", "Std. Pearson residual")
	leverage.x.include(0)
	leverage.scatter(d.Leverage, standard, d.CooksDistance)
	leverage.add(func(f *frame) { f.cookContours(m.Rank()) })
	return Panels(2, residuals, normalPanel(m, d.StandardResidual), scale, leverage)
}

// quantileDiagnostics draws the quantile residuals of a model that has no leverages.
func quantileDiagnostics(m *glm.Model) (*Figure, error) {
	fitted, err := m.Fitted()
	if err != nil {
		return nil, err
	}
	residuals, err := m.Residuals(glm.QuantileResidual)
	if err != nil {
		return nil, err
	}
	trend := NewChart("Residuals against fitted", "Fitted mean", quantileLabel).HLine(0)
	trend.scatter(fitted, residuals, residuals)
	return Panels(2, trend, normalQuantiles(residuals, quantileLabel))
}

// normalPanel returns the Q-Q plot. The deviance residuals of a response with a mass at some values are far from
// normal even if the model is right, so there it takes quantile residuals, if the family has them.
func normalPanel(m *glm.Model, standard []float64) *Chart {
	if m.Family().Distribution().Closed {
		if residuals, err := m.Residuals(glm.QuantileResidual); err == nil {
			for _, row := range m.SeparatedRows() {
				residuals[row] = math.NaN()
			}
			return normalQuantiles(residuals, quantileLabel)
		}
	}
	return normalQuantiles(standard, "Std. deviance residual")
}

const quantileLabel = "Quantile residual"

// scatter draws points with their trend, and labels the rows that are most extreme by some measure.
func (c *Chart) scatter(x, y, measure []float64) {
	c.dots(nthPen(0), x, y)
	at, trend := loess(x, y)
	c.line(nthPen(1), at, trend)
	c.add(func(f *frame) { f.keepClear(at, trend) })
	for _, row := range extremeRows(x, y, measure) {
		c.labelRow(row, x[row], y[row])
	}
}

func (c *Chart) labelRow(row int, x, y float64) {
	c.add(func(f *frame) { f.label(x, y, strconv.Itoa(row+1)) })
}

// extremeRows returns the three rows that can be drawn and are furthest from zero by some measure.
func extremeRows(x, y, measure []float64) (rows []int) {
	const labelled = 3
	for i, v := range measure {
		if !drawable(x[i]) || !drawable(y[i]) || math.IsNaN(v) {
			continue
		}
		place := len(rows)
		for place > 0 && math.Abs(v) > math.Abs(measure[rows[place-1]]) {
			place--
		}
		rows = slices.Insert(rows, place, i)
		rows = rows[:min(len(rows), labelled)]
	}
	return rows
}

// normalQuantiles returns a normal Q-Q plot, with the line through the quartiles.
func normalQuantiles(residuals []float64, label string) *Chart {
	sorted := sortedDrawable(residuals)
	n, expected := len(sorted), make([]float64, len(sorted))
	for i := range (n + 1) / 2 {
		z := distuv.UnitNormal.Quantile((float64(i) + 0.5) / float64(n))
		expected[n-1-i], expected[i] = -z, z
	}
	c := NewChart("Normal Q-Q", "Normal quantile", label)
	if n >= 4 {
		low, high := n/4, n-1-n/4
		slope := (sorted[high] - sorted[low]) / (expected[high] - expected[low])
		c.add(func(f *frame) {
			ends := []float64{f.x.Min, f.x.Max}
			f.line(guide, ends, lists.Map(ends, func(z float64) float64 {
				return sorted[low] + slope*(z-expected[low])
			}))
		})
	}
	c.dots(nthPen(0), expected, sorted)
	var taken []int
	for _, row := range extremeRows(residuals, residuals, residuals) {
		rank, _ := slices.BinarySearch(sorted, residuals[row])
		for slices.Contains(taken, rank) { // equal residuals take the next places
			rank++
		}
		taken = append(taken, rank)
		c.labelRow(row, expected[rank], sorted[rank])
	}
	return c
}

// cookContours draws where Cook's distance, r²h/(rank·(1 − h)), is 0.5 and 1.
func (f *frame) cookContours(rank int) {
	leverage := floats.Span(make([]float64, 100), f.x.Max/100, min(f.x.Max, 1))
	for _, distance := range []float64{0.5, 1} {
		for _, sign := range []float64{-1, 1} {
			residual := lists.Map(leverage, func(h float64) float64 {
				return sign * math.Sqrt(distance*float64(rank)*(1-h)/h)
			})
			f.line(guide, leverage, residual)
			f.keepClear(leverage, residual)
			if last := len(leverage) - 1; f.Contains(f.at(leverage[last], residual[last])) {
				f.label(leverage[last], residual[last], fmt.Sprint(distance))
			}
		}
	}
}
