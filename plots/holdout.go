package plots

import (
	"cmp"
	"fmt"
	"math"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
)

// Holdout draws the result of [glm.Model.Evaluate]: the ROC curve and the calibration of a binomial model,
// and otherwise the Lorenz curve and the lift. For classes, it draws the share of each.
func Holdout(h *glm.Holdout) (*Figure, error) {
	if h == nil {
		return nil, errEmpty
	}
	if h.Classes != nil {
		shares := lists.Map(h.Classes, func(g glm.Subtotal) glm.Subtotal {
			g.Label, g.Class = g.Class, ""
			return g
		})
		return Breakdown(&glm.Breakdown{Column: "class", Groups: shares})
	}
	var charts []*Chart
	switch {
	case h.ROC != nil:
		charts = append(charts, rocChart(h.ROC))
	case h.Lorenz != nil:
		charts = append(charts, lorenzChart(h.Lorenz, h.Gini))
	}
	switch {
	case h.Calibration != nil:
		charts = append(charts, calibrationChart(h.Calibration))
	case h.Lift != nil:
		charts = append(charts, liftChart(h.Lift))
	}
	if charts == nil {
		return nil, errEmpty
	}
	return arrange(len(charts), panelWidth, panelWidth, charts...)
}

func lorenzChart(curve *glm.Lorenz, gini float64) *Chart {
	c := NewChart(fmt.Sprintf("Ordered Lorenz curve (Gini %.3f)", gini),
		"Share of the weight or exposure, lowest predictions first", "Share of the response")
	c.line(guide, []float64{0, 1}, []float64{0, 1})
	c.line(nthPen(0), curve.Weight, curve.Response)
	return c
}

func liftChart(lift *glm.Breakdown) *Chart {
	actual, expected := lists.Map(lift.Groups, actualMean), lists.Map(lift.Groups, expectedMean)
	bins := make([]float64, len(actual))
	for i := range bins {
		bins[i] = float64(i + 1)
	}
	c := NewChart("Lift", "Bin, from the lowest predictions to the highest", "Mean or rate")
	return c.Points("Actual", bins, actual).Line("Expected", bins, expected)
}

func actualMean(g glm.Subtotal) float64   { return g.Observed / g.Weight }
func expectedMean(g glm.Subtotal) float64 { return g.Predicted / g.Weight }

// Breakdown draws the actual and the expected mean, share or rate of each group, from the By or the Lift
// of a [glm.Holdout]. Of more than 40 groups it takes those whose totals differ most.
func Breakdown(b *glm.Breakdown) (*Figure, error) {
	if b == nil || len(b.Groups) == 0 {
		return nil, errEmpty
	}
	groups, column := b.Groups, cmp.Or(b.Column, "prediction")
	title := "Actual and expected, by " + column
	if len(groups) > maxNames {
		title += fmt.Sprintf(": the %d furthest apart of %d", maxNames, len(groups))
		groups = greatest(groups, maxNames, func(g glm.Subtotal) float64 { return math.Abs(g.Observed - g.Predicted) })
	}
	c, heights := NewChart(title, "Mean, share or rate", column), make([]float64, len(groups))
	for i, g := range groups {
		name := cmp.Or(g.Label, "(missing)")
		if g.Class != "" {
			name += ": " + g.Class
		}
		c.y.names = append(c.y.names, name)
		heights[i] = -float64(i)
		c.line(guide, []float64{actualMean(g), expectedMean(g)}, []float64{heights[i], heights[i]})
	}
	c.Points("Actual", lists.Map(groups, actualMean), heights)
	return c.Points("Expected", lists.Map(groups, expectedMean), heights).Figure()
}
