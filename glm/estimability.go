package glm

import (
	"math"

	"github.com/goglm/goglm/internal/linalg"
)

// An estimabilityCheck finds the rows whose prediction is not a finite, estimable function of the coefficients. Such a
// row is not orthogonal to a null vector of the model matrix, or to a direction of separation.
type estimabilityCheck struct {
	coef      []float64
	tolerance float64
	reason    string // why the prediction is missing or infinite
}

// A row counts as orthogonal to a vector if their product is below these. Null vectors come from a Cholesky factor, and
// directions of separation from a linear program, which is less accurate.
const (
	nullTolerance      = 1e-7
	directionTolerance = 1e-6
)

// The reasons for a prediction that is missing or at a limit.
const (
	reasonMissing      = "a predictor is missing, or has a level that the fit did not see"
	reasonOverflow     = "the prediction overflows; a predictor is far outside its range in training"
	reasonAliased      = "the training rows cannot tell apart the aliased columns that this row needs"
	reasonDisconnected = "no chain of training rows connects the absorbed levels of this row"
	reasonSeparated    = "separation: similar training rows all had the same response, " +
		"so the prediction is at its bound"
	reasonUndetermined = "the row needs coefficients that separation leaves undetermined"
)

// estimabilityChecks returns the checks in the order in which they apply.
func (m *Model) estimabilityChecks() (checks []estimabilityCheck) {
	if _, own := m.response.(partlyLimited); own {
		return nil
	}
	e, columns := &m.est, m.shape().Columns
	checks = appendNulls(checks, columns, e.aliasNulls(), reasonAliased)
	if own, ok := m.estimator.(absorber); ok {
		checks = appendNulls(checks, columns, own.disconnected(m), reasonDisconnected)
	}
	if e.Separation != nil {
		for _, direction := range e.Separation.Directions {
			check := estimabilityCheck{coef: make([]float64, columns), tolerance: directionTolerance,
				reason: reasonSeparated}
			direction.AddTo(check.coef, 1)
			checks = append(checks, check)
		}
		checks = appendNulls(checks, columns, e.Separation.Nulls, reasonUndetermined)
	}
	return checks
}

// appendNulls adds one check for all the null vectors, from their sum with generic weights. A row is orthogonal to that
// sum only if it is orthogonal to each, so one product tests them all.
func appendNulls(checks []estimabilityCheck, columns int, nulls []linalg.Sparse, reason string) []estimabilityCheck {
	if len(nulls) == 0 {
		return checks
	}
	check := estimabilityCheck{coef: make([]float64, columns), tolerance: nullTolerance, reason: reason}
	for k, null := range nulls {
		null.AddTo(check.coef, genericWeight(k))
	}
	return append(checks, check)
}

// genericWeight returns the k'th of a sequence between 1 and 2 that has no rational linear relation.
func genericWeight(k int) float64 { return 1.5 + math.Sin(float64(k+1))/2 }

// override returns the η that stands in for a row's, given its product with the check.
func (check *estimabilityCheck) override(product float64) (eta float64, applies bool) {
	switch {
	case math.Abs(product) <= check.tolerance || math.IsNaN(product):
		return 0, false
	case check.reason != reasonSeparated:
		return math.NaN(), true
	}
	return math.Copysign(math.Inf(1), product), true
}
