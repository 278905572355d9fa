package glm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
)

// Notes returns what a reader must know about the fit, such as separation. The summary shows them.
func (m *Model) Notes() []string { return m.notes(m.describe()) }

// With fewer clusters than this, clustered standard errors are biased downwards enough to deserve a note.
const fewClusters = 10

// notes returns those that any model may have, and then those of its own description.
func (m *Model) notes(own *description) (notes []string) {
	notes = slices.Concat(m.missingLabelNotes(), m.aliasingNotes())
	if s := m.est.Separation; s != nil {
		usual := fmt.Sprintf("Separation: the fit predicts %s perfectly.%s "+
			"The other estimates come from the other rows; for finite ones, use %s.",
			display.Count(s.Observations, "observation"), m.limitedCoefficients(), m.finiteRemedy(m.family))
		notes = append(notes, cmp.Or(own.separation, usual))
	}
	if e := m.est.Boundary; e != nil {
		notes = append(notes,
			fmt.Sprintf("The maximum lies on the boundary of the valid means: the fitted mean is at its bound in %s. "+
				"Standard errors that do not hold there are withheld; profile intervals still hold.", e.Where))
	}
	if m.est.Degenerate != nil {
		names := m.Names()
		notes = append(notes, fmt.Sprintf("The robust variance of %s is not positive, so it has no standard error. "+
			"It is estimated from too few rows or clusters.",
			display.Some(lists.Map(m.est.Degenerate, func(j int) string { return names[j] }))))
	}
	if n := m.est.Clusters; n > 0 && n < fewClusters {
		notes = append(notes, fmt.Sprintf(
			"With only %d clusters, these standard errors are likely to be too small.", n))
	}
	if strings.HasPrefix(m.est.Robust, clustered) && m.est.ClusterDF == 0 {
		notes = append(notes, "An earlier version saved this model, and its tests and intervals do not allow for "+
			"the number of clusters. Fit it again to get t tests with G - 1 degrees of freedom.")
	}
	return append(notes, own.notes...)
}

// limitedCoefficients names those that separation makes infinite or leaves undetermined,
// in sentences that follow others.
func (m *Model) limitedCoefficients() (sentences string) {
	names := m.Names()
	var infinite, undetermined []string
	for j, coefficient := range m.Coef() {
		if _, limited := m.est.Separation.Limits[j]; limited && math.IsNaN(coefficient) {
			undetermined = append(undetermined, names[j])
		} else if limited {
			infinite = append(infinite, names[j])
		}
	}
	if infinite != nil {
		sentences += fmt.Sprintf(" Infinite: %s.", display.Some(infinite))
	}
	if undetermined != nil {
		sentences += fmt.Sprintf(" Not determined: %s.", display.Some(undetermined))
	}
	return sentences
}

// A dependency is a set of terms whose columns are linearly dependent, with the columns that are aliased for it.
type dependency struct {
	terms, aliased []string
}

// dependencies groups the aliased columns by the terms that take part in their null vectors.
func (m *Model) dependencies() (found []dependency) {
	names := m.est.Bound.Names()
	termOf := m.est.Bound.TermLabels()
	for _, a := range m.est.Aliased {
		if a.Column >= len(names) { // an absorbed level that has no rows
			continue
		}
		columns := slices.Sorted(slices.Values(columnsOf(a.Null)))
		terms := slices.Compact(lists.Map(columns, func(column int) string { return termOf[column] }))
		terms = slices.DeleteFunc(terms, func(label string) bool { return label == "" })
		if len(terms) == 0 {
			terms = []string{termOf[a.Column]}
		}
		k := slices.IndexFunc(found, func(d dependency) bool { return slices.Equal(d.terms, terms) })
		if k < 0 {
			k = len(found)
			found = append(found, dependency{terms: terms})
		}
		found[k].aliased = append(found[k].aliased, names[a.Column])
	}
	return found
}

// aliasingNotes names every term of each dependency. The NA goes to the last column, which may be far from
// the term that matters, and the estimates of the others then look sound although they are arbitrary.
func (m *Model) aliasingNotes() (notes []string) {
	if m.est.Aliased == nil {
		return nil
	}
	for _, d := range m.dependencies() {
		last := len(d.terms) - 1
		if last == 0 {
			notes = append(notes, fmt.Sprintf("Aliasing: the term %s has columns that are constant or collinear. "+
				"Left out: %s.", d.terms[0], display.Some(d.aliased)))
			continue
		}
		notes = append(notes, fmt.Sprintf("Aliasing: the terms %s and %s are collinear, so their effects cannot be "+
			"told apart. Left out: %s. Their other estimates and tests depend on that choice; "+
			"drop a term, or merge levels.",
			strings.Join(d.terms[:last], ", "), d.terms[last], display.Some(d.aliased)))
	}
	return notes
}
