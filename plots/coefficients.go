package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
)

// maxNames is the most rows that a chart lists.
const maxNames = 40

// Estimates is a [*glm.Model] or a [*glm.Summary].
type Estimates interface {
	Coefficients() []glm.Coefficient
}

// Coefficients draws each estimate with its interval: a model's 95% Wald interval, or whichever
// a summary shows. It leaves out the intercept unless that is all. Of more than 40 it takes
// those furthest from zero, in standard errors if there are any, after the infinite ones.
// Ratios are on a log axis, where a halving is as far from 1 as a doubling.
func Coefficients(of Estimates) (*Figure, error) {
	if of == nil || of == (*glm.Model)(nil) || of == (*glm.Summary)(nil) {
		return nil, errNoModel
	}
	rows := of.Coefficients()
	if len(rows) == 0 {
		return nil, fmt.Errorf("a plot of coefficients %w: the model has none", glm.ErrNotApplicable)
	}
	if len(rows) > 1 && rows[0].Name == "(Intercept)" {
		rows = rows[1:]
	}
	title := "Coefficients"
	if len(rows) > maxNames {
		title = fmt.Sprintf("Coefficients: the %d strongest of %d", maxNames, len(rows))
		rows = greatest(rows, maxNames, strength)
	}
	label, ratios := scaleOf(of)
	hasLimit := func(c glm.Coefficient) bool { return !math.IsNaN(c.Lower) || !math.IsNaN(c.Upper) }
	if !slices.ContainsFunc(rows, hasLimit) {
		label = "Estimate"
	}
	c := NewChart(title, label, "").VLine(0)
	place := func(x float64) float64 { return x }
	if ratios {
		c.x.logarithmic = true
		place = math.Log10
	}
	for i, row := range rows {
		c.y.names = append(c.y.names, row.Name)
		c.interval(nthPen(0), -float64(i), place(row.Estimate), place(row.Lower), place(row.Upper))
	}
	return c.Figure()
}

// strength is the distance of an estimate from zero, in standard errors if it has one.
func strength(c glm.Coefficient) float64 {
	if math.IsNaN(c.Statistic) {
		return math.Abs(c.Estimate)
	}
	return math.Abs(c.Statistic)
}

// greatest returns the n items with the highest scores, in their own order. NaN is the lowest.
func greatest[T any](items []T, n int, score func(T) float64) []T {
	scores, order := lists.Map(items, score), make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	order = order[:min(n, len(order))]
	slices.Sort(order)
	return lists.Map(order, func(i int) T { return items[i] })
}

// scaleOf names the axis, and reports whether the estimates are ratios.
func scaleOf(of Estimates) (label string, ratios bool) {
	kind, level := "Wald", glm.DefaultLevel
	if s, ok := of.(*glm.Summary); ok {
		kind, level, ratios = s.Intervals()
	}
	label = "Estimate"
	if ratios {
		label = "Ratio on a log scale"
	}
	return fmt.Sprintf("%s, with its %.6g%% %s interval", label, 100*level, kind), ratios
}
