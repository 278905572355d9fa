package glm

import (
	"fmt"
	"math"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
)

// Notes returns what a reader must know about the fit, such as separation. The summary shows them.
func (m *Model) Notes() (notes []string) {
	if s := m.est.Separation; s != nil {
		names := m.Names()
		var infinite, undetermined []string
		for j, coefficient := range m.Coef() {
			if _, limited := s.Limits[j]; limited && math.IsNaN(coefficient) {
				undetermined = append(undetermined, names[j])
			} else if limited {
				infinite = append(infinite, names[j])
			}
		}
		note := fmt.Sprintf("Separation: the fit predicts %s perfectly.", display.Count(s.Observations, "observation"))
		if infinite != nil {
			note += fmt.Sprintf(" Infinite: %s.", display.Some(infinite))
		}
		if undetermined != nil {
			note += fmt.Sprintf(" Not determined: %s.", display.Some(undetermined))
		}
		notes = append(notes, note+" The other estimates come from the other rows; for finite ones, use "+finiteRemedy(m.family)+".")
	}
	if e := m.est.Edge; e != nil {
		notes = append(notes, fmt.Sprintf("The maximum lies on the edge of the valid means: the fitted mean is at its bound in %s. "+
			"Standard errors that do not hold there are withheld; profile intervals still hold.", e.Where))
	}
	if m.est.Degenerate != nil {
		names := m.Names()
		notes = append(notes, fmt.Sprintf("The robust variance of %s is not positive, so it has no standard error. Too few rows or clusters bear on it.",
			display.Some(lists.Map(m.est.Degenerate, func(j int) string { return names[j] }))))
	}
	if n := m.est.Clusters; n > 0 && n < 10 {
		notes = append(notes, fmt.Sprintf("With only %d clusters, these standard errors are likely to be too small.", n))
	}
	if p := m.family.Parameter(); p.Estimated && math.IsInf(p.Value, 1) {
		notes = append(notes, "The counts are not overdispersed, so theta is infinite and this is the Poisson fit.")
	}
	if m.goodness().Fractional {
		notes = append(notes, "Some counts are not whole numbers, so the standard errors may not hold. "+
			"Give trials or exposures as weights, or use a quasi family.")
	}
	return notes
}
