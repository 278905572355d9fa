package glm

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
)

// Variances describes the distribution of a mixed model's random effects, as lme4's VarCorr does.
type Variances struct {
	// Effects has each random effect, in the order of the formula.
	Effects []Variance
	// Residual has the dispersion as its variance. It is nil if the family fixes the dispersion.
	Residual *Variance
	// Correlations has each pair of effects within a term, unless the term has a double bar.
	Correlations []Correlation
	// Groups has each grouping factor once.
	Groups []Group
	// ICC is the intraclass correlation: the random effects' share of the variance that the fixed effects leave,
	// on the scale of the link (Nakagawa, Johnson and Schielzeth 2017). It is NaN for a link without such a scale.
	ICC float64
	// REML says that the model's likelihood, and so its AIC, is the restricted one.
	REML bool

	level float64 // of the intervals, or 0
}

// A Variance is that of one random effect, such as the "(Intercept)" of the group "site".
type Variance struct {
	Group, Name      string
	Variance, StdDev float64
	// Lower and Upper are an interval for StdDev from [Model.ProfileVariances], and are otherwise NaN.
	Lower, Upper float64
}

// A Correlation is that of two random effects of one group. It is NaN if either has a variance of zero.
type Correlation struct {
	Group, First, Second string
	Value                float64

	second int // its place among the effects
}

// A Group is a grouping factor, with the number of its levels in the fitted rows.
type Group struct {
	Name   string
	Levels int
}

func (m *Model) hasRandomEffects() bool {
	_, grouped := m.response.(groupedResponse)
	return grouped
}

// requiresRandom returns an error unless the model is a mixed one.
func (m *Model) requiresRandom(what string) error {
	if !m.hasRandomEffects() {
		return notApplicable(what, "it is for a mixed model; add a random term to the formula, as in y ~ x + (1 | g)")
	}
	return nil
}

// Variances returns the variances and correlations of the random effects.
func (m *Model) Variances() (*Variances, error) {
	if err := m.requiresRandom("Variances"); err != nil {
		return nil, err
	}
	return m.variances(), nil
}

func (m *Model) variances() *Variances {
	e, columns := m.est.Random, randomColumnsOf(m.est.Bound)
	v := &Variances{ICC: e.IntraclassCorrelation(m.family, m.Dispersion()), REML: e.REML}
	for a, column := range columns {
		group := Group{column.term.Label, len(column.term.Levels)}
		v.Effects = append(v.Effects, newVariance(group.Name, column.name, e.Covariance(a, a)))
		if !slices.Contains(v.Groups, group) {
			v.Groups = append(v.Groups, group)
		}
		for b := a - column.place; b < a && !column.term.Uncorrelated; b++ {
			v.Correlations = append(v.Correlations,
				Correlation{group.Name, columns[b].name, column.name, e.Correlation(a, b), a})
		}
	}
	if !m.family.Distribution().FixedDispersion {
		v.Residual = new(newVariance("Residual", "", m.Dispersion()))
	}
	return v
}

func newVariance(group, name string, variance float64) Variance {
	return Variance{group, name, variance, math.Sqrt(variance), math.NaN(), math.NaN()}
}

// rows returns the effects, and then any residual.
func (v *Variances) rows() []Variance {
	if v.Residual == nil {
		return v.Effects
	}
	return append(slices.Clip(v.Effects), *v.Residual)
}

func (v *Variances) report() *display.Report {
	r, rows := &display.Report{Above: []string{"Random effects:"}}, v.rows()
	column := func(heading string, value func(Variance) float64) {
		values := lists.Map(rows, value)
		r.Formatted(heading, values, lists.Map(values, func(x float64) string { return display.Short(x, 4) }))
	}
	r.Labels("Group", lists.Map(rows, func(row Variance) string { return row.Group }))
	r.Labels("Name", lists.Map(rows, func(row Variance) string { return row.Name }))
	column("Variance", func(row Variance) float64 { return row.Variance })
	column("Std. Dev.", func(row Variance) float64 { return row.StdDev })
	if v.level > 0 {
		r.Above[0] = "Random effects, with profile intervals for the standard deviations:"
		lower, upper := percentHeadings(v.level)
		column(lower, func(row Variance) float64 { return row.Lower })
		column(upper, func(row Variance) float64 { return row.Upper })
	}
	if v.Correlations != nil { // As in lme4, a row has the correlations with the earlier effects of its term.
		cells := make([]string, len(rows))
		for _, c := range v.Correlations {
			cells[c.second] += fmt.Sprintf(" %5s", display.Fixed(c.Value, 2))
		}
		r.Labels("Corr.", lists.Map(cells, func(cell string) string { return strings.TrimPrefix(cell, " ") }))
	}
	groups := lists.Map(v.Groups, func(g Group) string { return fmt.Sprintf("%s, %d", g.Name, g.Levels) })
	r.Below = []string{"Groups: " + strings.Join(groups, "; ")}
	if !math.IsNaN(v.ICC) {
		r.Below = append(r.Below, "Intraclass correlation: "+display.Fixed(v.ICC, 3))
	}
	return r
}

// String returns the variances as text.
func (v *Variances) String() string { return v.report().String() }

// HTML returns the variances as a fragment of HTML.
func (v *Variances) HTML() string { return v.report().HTML() }

// MarshalJSON writes the variances with every digit.
func (v *Variances) MarshalJSON() ([]byte, error) { return display.Object(v.fields()...) }

func (v *Variances) fields() []any {
	return []any{
		"variances", v.Effects, "residual", v.Residual, "correlations", append([]Correlation{}, v.Correlations...),
		"groups", v.Groups, "icc", v.ICC,
	}
}

// MarshalJSON writes the variance's fields, with null for NaN.
func (v Variance) MarshalJSON() ([]byte, error) {
	return display.Object("group", v.Group, "name", v.Name, "variance", v.Variance, "sd", v.StdDev,
		"lower", v.Lower, "upper", v.Upper)
}

// MarshalJSON writes the correlation's fields, with null for NaN.
func (c Correlation) MarshalJSON() ([]byte, error) {
	return display.Object("group", c.Group, "first", c.First, "second", c.Second, "correlation", c.Value)
}

// MarshalJSON writes the group's fields.
func (g Group) MarshalJSON() ([]byte, error) {
	return display.Object("name", g.Name, "levels", g.Levels)
}
