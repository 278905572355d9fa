package glm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// A Grid holds predictions over the values of one or two variables. Each is the
// weighted average over the training rows with those variables set to the point's values.
type Grid struct {
	Variables []string
	// Continuous says for each variable whether it is a number with a slope.
	Continuous []bool
	// Points run through the first variable fastest, then the second, then the classes.
	Points []GridPoint
	// Rug has a sorted sample of the first variable's values in the training rows, if it is continuous.
	Rug []float64

	population population
	marginals  []marginal // of each point, unless there are too many for a covariance
}

// A GridPoint is one prediction of a [Grid].
type GridPoint struct {
	// Labels and Values have an element for each variable. The value of text is NaN.
	Labels []string
	Values []float64
	// Class is the class whose probability this is, in a multinomial or ordinal model.
	Class                          string
	Estimate, StdErr, Lower, Upper float64
	// Separated says that separation puts the prediction at its bound, such as 0, with no standard error.
	Separated bool
}

type axis struct {
	name   string
	values []float64
}

// Over gives [Model.Grid] a variable, and for a number perhaps its values. Without
// them a factor takes all its levels, and a number 25 values over its range, or 3 as the second variable.
func Over(variable string, values ...float64) Option {
	own := axis{variable, slices.Clone(values)}
	return newOption("Over", gridKind, func(c *config) { c.axes = append(c.axes, own) })
}

// Trim has [Model.Grid] spread a number's values over its range without a share of the rows at each end, such as
// 0.01, so that a few outliers do not stretch a curve over values where there are no data.
func Trim(share float64) Option {
	return newOption("Trim", trimKind, func(c *config) {
		c.require(share >= 0 && share < 0.5, "the share to trim is %v; it must be from 0 to below 0.5", share)
		c.comparison.trim = share
	})
}

// maxGridPoints limits a grid, unless it has a factor of so many levels that crossing it with a number needs more.
const maxGridPoints = 10_000

// defaultGridValues is how many values a number takes as the first variable of a grid, and as the second.
var defaultGridValues = [2]int{fewValues, 3}

// Grid returns predictions, with standard errors and intervals, over the variables of one or two [Over] options.
// [At] fixes other columns.
func (m *Model) Grid(options ...Option) (*Grid, error) {
	m, c, err := m.configured("Grid", options)
	if err != nil {
		return nil, err
	}
	if n := len(c.axes); n < 1 || n > 2 || n == 2 && c.axes[0].name == c.axes[1].name {
		return nil, errors.New(`a grid needs one variable or two different ones, as in Over("age")`)
	}
	if err := m.requiresInputs(c.ctx, "a grid of predictions"); err != nil {
		return nil, err
	}
	rows, err := m.population(&c, lists.Map(c.axes, func(a axis) string { return a.name }))
	if err != nil {
		return nil, err
	}
	g := &Grid{population: rows}
	variables, points, err := g.layOut(&c)
	if err != nil {
		return nil, err
	}
	classes := m.outputs()
	g.Points = make([]GridPoint, len(classes)*len(points))
	if len(g.Points) <= maxGridCovariance && len(g.Points)*len(m.est.Coef) <= maxGridGradients {
		g.marginals = make([]marginal, len(g.Points))
	}
	return g, rows.atEach(c.ctx, c.runTasks, variables, points, func(i int, at []marginal) {
		for k, a := range at {
			g.Points[k*len(points)+i] = m.gridPoint(points[i], classes[k], a, c.level)
			if g.marginals != nil {
				g.marginals[k*len(points)+i] = a
			}
		}
	})
}

// layOut describes the grid's variables, and returns them with their values at each point.
func (g *Grid) layOut(c *config) (variables []variable, points [][]setting, err error) {
	points = [][]setting{nil}
	limit, hasRange := maxGridPoints, false
	for k, a := range c.axes {
		v, err := g.population.model.variable(c.ctx, a.name)
		if err != nil {
			return nil, nil, err
		}
		settings, spread, err := v.trimmed(c.comparison.trim).settings(a.values, defaultGridValues[k])
		if err != nil {
			return nil, nil, err
		}
		hasRange = hasRange || spread
		limit = max(limit, fewValues*v.Use.Levels)
		if n := len(settings) * len(points); n > limit {
			return nil, nil, fmt.Errorf("the grid has %d points, and the limit is %d", n, limit)
		}
		points, variables = crossed(points, settings), append(variables, v)
		g.Variables = append(g.Variables, v.Name)
		g.Continuous = append(g.Continuous, v.hasSlope() || v.levels() == nil)
	}
	if c.comparison.trim > 0 && !hasRange {
		return nil, nil, notApplicable("Trim", "the grid has only levels and stated values, and no range; leave it out")
	}
	if g.Continuous[0] {
		g.Rug = variables[0].sample
	}
	return variables, points, nil
}

// trimmed returns a number with a share of its rows cut from each end of its range, unless that leaves one value.
func (v variable) trimmed(share float64) variable {
	cut := int(share * float64(len(v.sample)))
	if last := len(v.sample) - 1 - cut; cut > 0 && v.Len() > 2 && v.sample[cut] < v.sample[last] {
		v.least, v.most = v.sample[cut], v.sample[last]
	}
	return v
}

// A grid keeps what its covariance needs if it has at most so many points, and so many points times coefficients.
const maxGridCovariance, maxGridGradients = 2000, 20_000_000

// Cov returns the covariance of the estimates, in the order of Points, by the delta method.
// The row and the column of a point with no standard error are NaN.
func (g *Grid) Cov() (*mat.SymDense, error) {
	if g.marginals == nil {
		return nil, fmt.Errorf("a grid has a covariance matrix for up to %d points, and up to %d points times "+
			"coefficients; use a smaller grid, or Margins for comparisons", maxGridCovariance, maxGridGradients)
	}
	m := g.population.model
	if err := m.requires("the covariance of a grid", needsCovariance); err != nil {
		return nil, err
	}
	cov := mat.NewSymDense(len(g.marginals), nil)
	for i, a := range g.marginals {
		for j, b := range g.marginals[:i+1] {
			cov.SetSym(i, j, m.covarianceOf(a, b))
			if a.infinite == a.rows || b.infinite == b.rows {
				cov.SetSym(i, j, math.NaN())
			}
		}
	}
	return cov, nil
}

// It also reports whether they are spread over the range.
func (v variable) settings(given []float64, n int) (_ []setting, spread bool, _ error) {
	if len(given) > 0 && v.Kind != table.Text {
		return lists.Map(given, numberSetting), false, nil
	}
	levels := v.levels()
	switch {
	case v.Kind == table.Text && (len(given) > 0 || levels == nil):
		return nil, false, fmt.Errorf(
			"%q is text: a grid takes all its levels, if it is a factor, and no values", v.Name)
	case levels == nil || v.hasSlope() && len(levels) > n:
		return v.spread(n), true, nil
	}
	return levels, false, nil
}

// gridPoint makes the interval on the scale of the link, so that it stays within the valid means.
func (m *Model) gridPoint(point []setting, class string, a marginal, level float64) GridPoint {
	p := GridPoint{
		Labels: lists.Map(point, func(s setting) string { return s.label }),
		Values: lists.Map(point, func(s setting) float64 { return s.number }),
		Class:  class, Estimate: a.value, StdErr: math.Sqrt(m.covarianceOf(a, a)),
	}
	scale, lo, hi := m.response.intervalScale(m)
	if a.infinite == a.rows {
		p.StdErr, p.Separated = math.NaN(), !math.IsNaN(a.value)
	}
	eta := link.At(scale, a.value)
	_, slope := link.MeanAt(scale, eta)
	half := m.referenceWith(m.contrastDF(a.gradient)).quantile(level) * p.StdErr / math.Abs(slope)
	first, _ := link.MeanAt(scale, max(eta-half, min(lo, eta)))
	second, _ := link.MeanAt(scale, min(eta+half, max(hi, eta)))
	p.Lower, p.Upper = min(first, second), max(first, second)
	return p
}

func (g *Grid) report() *display.Report {
	r := &display.Report{Above: []string{"Predictions, averaged over the training rows"}}
	r.Above = append(append(r.Above, g.population.describeFixed()...), "")
	if g.Points[0].Class != "" {
		r.Labels("class", lists.Map(g.Points, func(p GridPoint) string { return p.Class }))
	}
	for k, name := range g.Variables {
		var exact []float64
		if g.Continuous[k] {
			exact = lists.Map(g.Points, func(p GridPoint) float64 { return p.Values[k] })
		}
		r.Formatted(name, exact, lists.Map(g.Points, func(p GridPoint) string { return p.Labels[k] }))
	}
	r.Numbers("Estimate", lists.Map(g.Points, func(p GridPoint) float64 { return p.Estimate }))
	r.Numbers("Std. Error", lists.Map(g.Points, func(p GridPoint) float64 { return p.StdErr }))
	r.Numbers("Lower", lists.Map(g.Points, func(p GridPoint) float64 { return p.Lower }))
	r.Numbers("Upper", lists.Map(g.Points, func(p GridPoint) float64 { return p.Upper }))
	if slices.ContainsFunc(g.Points, func(p GridPoint) bool { return p.Separated }) {
		r.Below = []string{"", "NA: separation puts the prediction at its bound, where it has no standard error."}
	}
	return r
}

// String returns the grid as text.
func (g *Grid) String() string { return g.report().String() }

// HTML returns the grid as a fragment of HTML.
func (g *Grid) HTML() string { return g.report().HTML() }

// MarshalJSON writes the grid with every digit.
func (g *Grid) MarshalJSON() ([]byte, error) {
	return display.Object("variables", g.Variables, "points", g.Points)
}

// MarshalJSON writes the point's fields, with null for what does not exist.
func (p GridPoint) MarshalJSON() ([]byte, error) {
	values := lists.Map(p.Values, func(v float64) display.Number { return display.Number(v) })
	return display.Object("labels", p.Labels, "values", values,
		"class", orNull(p.Class), "estimate", p.Estimate, "std_error", p.StdErr, "lower", p.Lower, "upper", p.Upper,
		"separated", p.Separated)
}
