package glm

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/delta"
	"github.com/goglm/goglm/internal/exact"
	"github.com/goglm/goglm/internal/lists"
)

// A marginal is an average prediction or a function of some, with what its standard error needs.
type marginal struct {
	value    float64
	gradient delta.Gradient // in the coefficients of the working columns
	// infinite counts the rows whose η is infinite, among so many.
	infinite, rows float64
}

// working returns an average's gradient in the coefficients of the working columns, where its variance does not cancel.
func (m *Model) working(a average) []float64 {
	return m.est.Basis.Products(lists.Map(a.gradient, func(v float64) exact.Sum { return exact.Sum{High: v} }))
}

func (m *Model) marginals(averages []average, size populationSize) []marginal {
	return lists.Map(averages, func(a average) marginal {
		return marginal{a.value, delta.Share(m.working(a)).Combination(1), a.infinite, size.rows}
	})
}

// covarianceOf returns the covariance of two marginals, by the delta method.
func (m *Model) covarianceOf(a, b marginal) float64 {
	if m.est.Covariance == nil || m.est.Boundary != nil || !isFinite(a.value) || !isFinite(b.value) {
		return math.NaN()
	}
	if response, ok := m.response.(groupedResponse); ok {
		return delta.Between(response.jointCovariance(m), a.gradient, b.gradient)
	}
	return float64(m.est.Scale) * delta.Between(m.est.Covariance, a.gradient, b.gradient)
}

// stdErrOf is NaN if separation makes the marginal depend on a prediction that is at its bound.
func (m *Model) stdErrOf(a marginal) float64 {
	if a.infinite != 0 {
		return math.NaN()
	}
	return math.Sqrt(m.covarianceOf(a, a))
}

// hasAmbiguousSeparation reports whether separation has more than one direction. The side on which a new row falls
// may then depend on which is taken.
func (m *Model) hasAmbiguousSeparation() bool {
	s := m.est.Separation
	return s != nil && (len(s.Nulls) > 1 || len(s.Nulls) == 1 && slices.ContainsFunc(m.Coef(), math.IsNaN))
}

// withoutAmbiguous sets to NaN the averages that depend on the choice of a direction of separation.
func (m *Model) withoutAmbiguous(averages []marginal) []marginal {
	for k, a := range averages {
		if a.infinite > 0 && m.hasAmbiguousSeparation() && (a.infinite == a.rows || a.infinite > m.separatedRows()) {
			averages[k].value = math.NaN()
		}
	}
	return averages
}

func (m *Model) separatedRows() float64 { return float64(m.solution.Separation.Rows.Count) }
