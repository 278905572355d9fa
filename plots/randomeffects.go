package plots

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
)

// RandomEffects draws a caterpillar plot of each random effect of a mixed model: the conditional modes in order, with
// intervals at a level such as 0.95. Up to 40 levels are named. More are drawn by their rank, and of more than 400
// only so many, at evenly spaced ranks.
func RandomEffects(m *glm.Model, level float64) (*Figure, error) {
	if m == nil {
		return nil, errNoModel
	}
	effects, err := m.RandomEffects()
	if err := cmp.Or(err, glm.CheckOptions(m.Family(), glm.ConfLevel(level))); err != nil {
		return nil, err
	}
	quantile := distuv.UnitNormal.Quantile((1 + level) / 2)
	return Panels(2, lists.Map(effects, func(e glm.RandomEffect) *Chart { return caterpillar(e, quantile) })...)
}

func caterpillar(e glm.RandomEffect, quantile float64) *Chart {
	const maxRanks, label = 400, "Conditional mode"
	order, title := make([]int, len(e.Modes)), fmt.Sprintf("%s by %s", e.Name, e.Group)
	for level := range order {
		order[level] = level
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(e.Modes[a], e.Modes[b]) })
	if len(order) <= maxNames {
		c := NewChart(title, label, "").VLine(0)
		slices.Reverse(order) // The highest goes at the top.
		for i, level := range order {
			mode, halfWidth := e.Modes[level], quantile*e.StdErr[level]
			c.y.names = append(c.y.names, e.Levels[level])
			c.interval(nthPen(0), -float64(i), mode, mode-halfWidth, mode+halfWidth)
		}
		return c
	}
	var ranks, modes, lower, upper []float64
	shown := min(len(order), maxRanks)
	for i := range shown {
		rank := i * (len(order) - 1) / (shown - 1)
		mode, halfWidth := e.Modes[order[rank]], quantile*e.StdErr[order[rank]]
		ranks = append(ranks, float64(rank+1))
		modes = append(modes, mode)
		lower = append(lower, mode-halfWidth)
		upper = append(upper, mode+halfWidth)
	}
	c := NewChart(title, "Rank of the level", label).HLine(0)
	c.band(nthPen(0), ranks, lower, upper)
	c.dots(nthPen(0), ranks, modes)
	return c
}
