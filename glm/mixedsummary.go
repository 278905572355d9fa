package glm

import (
	"fmt"
	"math"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/mixed"
)

func (marginalLikelihood) describe(m *Model, d *description) {
	e := m.est.Random
	d.method = "mixed model, by " + methodName(e)
	d.restricted = e.REML
	m.describeVariances(d)
	d.fields = append(d.fields, "reml", e.REML, "quadrature_points", e.Points)

	size := fmt.Sprintf("  on %s", display.Count(m.NumObs(), "observation"))
	d.fit = []string{"Log-likelihood: " + display.Fixed(m.LogLikelihood(), 2) + size}
	if e.REML {
		d.fit = []string{"REML criterion: " + display.Fixed(m.Deviance(), 2) + size}
	}
	if e.Unsettled {
		d.notes = append(d.notes, fmt.Sprintf("The estimates had not converged at %d quadrature points, so their "+
			"last digits are uncertain. "+
			"That happens if the variance is huge, or if the effects reach a bound of the link. "+
			"The log link for a mean and the logit for a probability have none.", e.Points))
	}
	if e.Fractional {
		d.notes = append(d.notes, "Some counts are not whole numbers, so there is no likelihood, and the standard "+
			"errors may not hold. Give counts, with their trials or exposures, or use the gamma family for amounts.")
	}
	if m.est.Separation != nil {
		d.separation = fmt.Sprintf("Separation: the fixed effects predict %s perfectly.%s The other estimates "+
			"come from the other rows; for finite ones, merge levels or drop a term.",
			display.Count(m.est.Separation.Observations, "observation"), m.limitedCoefficients())
	}
}

// describeVariances adds the table of the random effects.
func (m *Model) describeVariances(d *description) {
	variances := m.profiledVariances
	if variances == nil {
		variances = m.variances()
	}
	d.tables = append(d.tables, variances.report())
	d.fields = append(d.fields, variances.fields()...)
	d.notes = append(d.notes, m.boundaryNotes(variances)...)
}

func methodName(e *mixed.Estimate) string {
	switch {
	case e.REML:
		return "REML"
	case e.Points == 0:
		return "maximum likelihood"
	case e.Points == 1:
		return "maximum likelihood, with Laplace's approximation"
	}
	return fmt.Sprintf("maximum likelihood, with adaptive quadrature at %d points", e.Points)
}

// boundaryNotes says where the covariance of the random effects is singular.
func (m *Model) boundaryNotes(v *Variances) (notes []string) {
	explained := map[int]bool{} // the terms that have a note
	columns := randomColumnsOf(m.est.Bound)
	for a, effect := range v.Effects {
		if effect.Variance == 0 {
			explained[columns[a].index] = true
			notes = append(notes, fmt.Sprintf("The variance of %s by %s is estimated as 0: the groups differ "+
				"in it no more than chance would make them. That is a boundary estimate, and not an error.",
				effect.Name, effect.Group))
		}
	}
	for _, c := range v.Correlations {
		if math.Abs(c.Value) == 1 {
			explained[columns[c.second].index] = true
			notes = append(notes, fmt.Sprintf("The correlation of %s and %s by %s is estimated as %v. That is a "+
				"maximum on the boundary, where one effect determines the other. A simpler term may do as well.",
				c.First, c.Second, c.Group, c.Value))
		}
	}
	for a, column := range columns {
		size := column.term.Effects.Columns()
		if column.place == 0 && !explained[column.index] && m.est.Random.IsSingular(a, a+size) {
			notes = append(notes, fmt.Sprintf("The covariance of %s is estimated as singular. That is a maximum on "+
				"the boundary, where some effects determine the others. A simpler term may do as well.",
				column.term.Text))
		}
	}
	return notes
}
