package plots

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
)

// The number of points along a curve, and along each side of a surface.
const curvePoints, surfacePoints = 200, 50

// Smooths draws the first 36 smooth terms of one or two variables, as [Smooth] does, with bands at a level such as
// 0.95.
func Smooths(m *glm.Model, level float64) (*Figure, error) {
	if m == nil {
		return nil, errNoModel
	}
	var charts []*Chart
	for _, s := range m.Smooths() {
		if len(s.Variables) > 2 || len(charts) == maxPanels {
			continue
		}
		points := curvePoints
		if len(s.Variables) == 2 {
			points = surfacePoints
		}
		curve, err := m.SmoothCurve(s.Name, points, level)
		if err != nil {
			return nil, err
		}
		charts = append(charts, smoothChart(fmt.Sprintf("%s, edf %s", s.Name, display.Fixed(s.EDF, 2)), curve))
	}
	if charts == nil {
		return nil, fmt.Errorf("a plot of smooth terms %w: the model has none in one or two variables; "+
			"use Effect for any variable", glm.ErrNotApplicable)
	}
	return Panels(2, charts...)
}

// Smooth draws a result of [glm.Model.SmoothCurve], on the scale of the link. A curve has its band, and a rug of the
// data. A surface is shaded by its value, and left blank far from the data, where it means little.
func Smooth(curve *glm.Curve) (*Figure, error) {
	if curve == nil || len(curve.Fit) < 2 {
		return nil, errEmpty
	}
	if !isWellFormed(curve) {
		return nil, errors.New("a smooth is drawn over one or two variables, from a whole result of SmoothCurve")
	}
	return smoothChart(curve.Name, curve).Figure()
}

// isWellFormed reports whether a curve has one or two variables, and all its slices have lengths that agree.
func isWellFormed(curve *glm.Curve) bool {
	n, dimensions := len(curve.Fit), len(curve.Variables)
	hasAllPoints := func(values []float64) bool { return len(values) == n }
	side := int(math.Sqrt(float64(n)))
	switch {
	case dimensions < 1 || dimensions > 2 || len(curve.X) != dimensions:
		return false
	case !lists.All(curve.X, hasAllPoints) || !hasAllPoints(curve.Lower) || !hasAllPoints(curve.Upper):
		return false
	case dimensions == 2 && side*side != n:
		return false
	case curve.Observed == nil:
		return true
	}
	return len(curve.Observed) == dimensions && len(curve.Observed[0]) == len(curve.Observed[dimensions-1])
}

func smoothChart(title string, curve *glm.Curve) *Chart {
	if len(curve.Variables) == 2 {
		return surfaceChart(title, curve)
	}
	c := NewChart(title, curve.Variables[0], "Effect on the link scale").HLine(0)
	x, p := slices.Clone(curve.X[0]), c.pen("", lineMark)
	c.band(p, x, slices.Clone(curve.Lower), slices.Clone(curve.Upper))
	c.line(p, x, slices.Clone(curve.Fit))
	if curve.Observed != nil {
		c.rug(curve.Observed[0])
	}
	return c
}
