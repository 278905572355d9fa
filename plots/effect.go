package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
)

// These are the most curves in a chart, and the most panels for classes, that a reader can tell apart.
const maxCurves, maxClassPanels = 14, 8

// Effect draws the predictions of [glm.Model.Grid]: a curve with its band and a rug of the data, or points
// with bars over a factor's levels. Colour shows a second variable, or the classes of a categorical
// response. With both, each class has a panel. Of more than 40 levels it takes the most extreme.
// A prediction that separation puts at its bound is an arrow that points there.
func Effect(grid *glm.Grid) (*Figure, error) {
	if grid == nil || len(grid.Points) == 0 {
		return nil, errEmpty
	}
	n := len(grid.Variables)
	if n < 1 || n > 2 || len(grid.Continuous) != n ||
		slices.ContainsFunc(grid.Points, func(p glm.GridPoint) bool {
			return len(p.Labels) != n || len(p.Values) != n
		}) {
		return nil, errors.New("a grid needs one or two variables, with a label and a value of each at every point")
	}
	class := func(p glm.GridPoint) string { return p.Class }
	title := "Effect of " + grid.Variables[0]
	if n == 1 {
		return effectChart(title, grid, grid.Points, class).Figure()
	}
	second := func(p glm.GridPoint) string { return grid.Variables[1] + " = " + p.Labels[1] }
	classes := grouped(grid.Points, class)
	if len(classes) == 1 {
		return effectChart(title+", by "+grid.Variables[1], grid, grid.Points, second).Figure()
	}
	var charts []*Chart
	for i, points := range classes[:min(len(classes), maxClassPanels)] {
		title := fmt.Sprintf("Class %s (%d of %d)", points[0].Class, i+1, len(classes))
		charts = append(charts, effectChart(title, grid, points, second))
	}
	return Panels(2, charts...)
}

func effectChart(title string, grid *glm.Grid, points []glm.GridPoint, series func(glm.GridPoint) string) *Chart {
	predicted := "Predicted mean"
	if points[0].Class != "" {
		predicted = "Predicted probability"
	}
	groups := grouped(points, series)
	if len(groups) > maxCurves {
		title += fmt.Sprintf(" (first %d of %d groups)", maxCurves, len(groups))
		groups = groups[:maxCurves]
	}
	if !grid.Continuous[0] {
		return levelChart(NewChart(title, predicted, grid.Variables[0]), groups, series)
	}
	c := NewChart(title, grid.Variables[0], predicted)
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b glm.GridPoint) int { return cmp.Compare(a.Values[0], b.Values[0]) })
		p := c.pen(series(group[0]), lineMark)
		x := lists.Map(group, func(p glm.GridPoint) float64 { return p.Values[0] })
		lower := lists.Map(group, func(p glm.GridPoint) float64 { return p.Lower })
		upper := lists.Map(group, func(p glm.GridPoint) float64 { return p.Upper })
		c.band(p, x, lower, upper)
		c.line(p, x, lists.Map(group, func(p glm.GridPoint) float64 { return p.Estimate }))
		for _, point := range group {
			if point.Separated {
				c.limitArrow(p, point.Values[0], point.Estimate, vg.Point{Y: limitSide(point)})
			}
		}
	}
	c.rug(grid.Rug)
	return c
}

// levelChart lists the levels down the side, where long names have room.
func levelChart(c *Chart, groups [][]glm.GridPoint, series func(glm.GridPoint) string) *Chart {
	levels := groups[0]
	if len(levels) > maxNames {
		c.title += fmt.Sprintf(": the %d most extreme of %d levels", maxNames, len(levels))
		middle := 0.0
		estimates := lists.Map(levels, func(p glm.GridPoint) float64 { return p.Estimate })
		if sorted := sortedDrawable(estimates); len(sorted) > 0 {
			middle = sorted[len(sorted)/2]
		}
		levels = greatest(levels, maxNames, func(p glm.GridPoint) float64 { return math.Abs(p.Estimate - middle) })
	}
	c.y.names = lists.Map(levels, func(p glm.GridPoint) string { return p.Labels[0] })
	for k, group := range groups {
		p := c.pen(series(group[0]), dotMark)
		dodge := 0.65 * ((float64(k)+0.5)/float64(len(groups)) - 0.5)
		for _, point := range group {
			row := slices.Index(c.y.names, point.Labels[0])
			switch y := -float64(row) - dodge; {
			case row < 0:
			case point.Separated && drawable(point.Estimate):
				c.x.include(point.Estimate)
				c.limitArrow(p, point.Estimate, y, vg.Point{X: limitSide(point)})
			default:
				c.interval(p, y, point.Estimate, point.Lower, point.Upper)
			}
		}
	}
	return c
}

// limitSide is -1 for a prediction at the lower bound of the mean, which is 0 or below, and 1 for one at the upper.
func limitSide(point glm.GridPoint) vg.Length {
	if point.Estimate > 0 {
		return 1
	}
	return -1
}

// grouped splits points by a name, in the order in which the names first come.
func grouped(points []glm.GridPoint, name func(glm.GridPoint) string) (groups [][]glm.GridPoint) {
	index := map[string]int{}
	for _, p := range points {
		i, seen := index[name(p)]
		if !seen {
			i = len(groups)
			groups = append(groups, nil)
			index[name(p)] = i
		}
		groups[i] = append(groups[i], p)
	}
	return groups
}
