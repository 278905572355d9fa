package mixed

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
)

// An Estimate is what a fit found of the random effects, in the form in which it is saved.
// It numbers the effects of a row through the columns of all terms, in order. Levels are numbered from 0.
type Estimate struct {
	REML bool `json:"reml,omitempty"`
	// Points is the number of quadrature points: 1 for Laplace's approximation, and 0 for a linear model.
	Points int `json:"points,omitempty"`
	// Unsettled says that the estimates still moved when the most points were reached.
	Unsettled bool `json:"unsettled,omitempty"`
	// Criterion is minus twice the log-likelihood, less that of the saturated model if the family has no
	// parameter to estimate.
	Criterion float64 `json:"criterion"`
	// Fractional says that a count is not whole, so that there is no likelihood with constants.
	Fractional bool `json:"fractional,omitempty"`
	// Parameters counts the variances and correlations.
	Parameters int `json:"parameters"`

	// Root is a factor F of the covariance FFᵀ of the effects. A column of zeros makes that singular.
	Root [][]float64 `json:"root"`
	// Shares has the variance that each term adds to η, on average over the fitted rows.
	Shares []float64 `json:"shares"`
	// MeanResponse is the weighted mean of the fitted responses.
	MeanResponse float64 `json:"mean_response"`
	// Modes has the conditional mode of each effect and level.
	Modes [][]float64 `json:"modes"`
	// Empty lists in order, for each effect, the levels that had no row in the fit.
	Empty [][]int32 `json:"empty"`
	// Conditional[a][b], for b ≤ a, has the covariance of two effects at each level, given the data and the
	// parameters. It is nil if they belong to different factors.
	Conditional [][][]float64 `json:"conditional_covariances"`
	// Nested has those covariances for the effects of nested factors. Those of crossed ones would grow with the rows.
	Nested []Nesting `json:"nested,omitempty"`
	// Sensitivity has the derivative of each mode, by effect, working coefficient and level.
	Sensitivity [][][]float64 `json:"sensitivity"`
	// Satterthwaite, for a linear model, has matrices D such that the estimated variance of cᵀβ has the variance
	// Σ(cᵀDc)². They are for the working coefficients, and are stored row by row.
	Satterthwaite [][]float64 `json:"satterthwaite,omitempty"`
	// Directions, for any other model, describe the errors of the variances.
	Directions []Direction `json:"directions,omitempty"`
}

// A Nesting joins two effects, where each level of the inner one's factor lies within one level of the outer one's.
type Nesting struct {
	Inner int `json:"inner"`
	Outer int `json:"outer"`
	// For each inner level, Parents has its outer level, and Covariances that of the two effects there.
	Parents     []int32   `json:"parents"`
	Covariances []float64 `json:"covariances"`
}

// A Direction is a move of the Root by one standard error, with the expected move of the working coefficients.
// The errors along different directions are uncorrelated.
type Direction struct {
	Coef []float64   `json:"coefficients"`
	Root [][]float64 `json:"root"`
}

// Covariance returns the covariance of two effects.
func (e *Estimate) Covariance(a, b int) float64 { return vec.Dot(e.Root[a], e.Root[b]) }

// StdDev returns the standard deviation of an effect.
func (e *Estimate) StdDev(a int) float64 { return math.Sqrt(e.Covariance(a, a)) }

// Correlation returns the correlation of two effects, or NaN if either is constant.
func (e *Estimate) Correlation(a, b int) float64 {
	correlation, sources := e.Covariance(a, b)/(e.StdDev(a)*e.StdDev(b)), 0
	for j := range e.Root {
		if e.Root[a][j] != 0 || e.Root[b][j] != 0 {
			sources++
		}
	}
	if sources == 1 { // Both are multiples of one variable, whatever the rounding.
		return math.Round(correlation)
	}
	return max(-1, min(correlation, 1))
}

// StdErrs returns the conditional standard deviation of an effect at each level.
func (e *Estimate) StdErrs(effect int) []float64 {
	variances := e.Conditional[effect][effect]
	return lists.Map(variances, func(variance float64) float64 { return math.Sqrt(max(variance, 0)) })
}

// NumDirections returns the number of the directions of an estimate, which may be nil.
func (e *Estimate) NumDirections() int {
	if e == nil {
		return 0
	}
	return len(e.Directions)
}

// WithDrawnEffects returns the estimate with a new draw of the effects of every level in place of their modes.
func (e *Estimate) WithDrawnEffects(rng *rand.Rand) *Estimate {
	drawn := *e
	drawn.Empty = make([][]int32, len(e.Empty))
	drawn.Modes = lists.Map(e.Modes, func(modes []float64) []float64 { return make([]float64, len(modes)) })
	for j, modes := range e.Modes {
		normals := lists.Map(modes, func(float64) float64 { return rng.NormFloat64() })
		for a, row := range e.Root {
			if row[j] != 0 {
				vec.AddScaled(drawn.Modes[a], drawn.Modes[a], row[j], normals)
			}
		}
	}
	return &drawn
}

// IsSingular reports whether the effects from one up to another have a singular covariance.
func (e *Estimate) IsSingular(from, to int) bool {
	for j := from; j < to; j++ {
		if !slices.ContainsFunc(e.Root[from:to], func(row []float64) bool { return row[j] != 0 }) {
			return true
		}
	}
	return false
}

// IsConsistent reports whether a saved estimate has the sizes of a model with so many terms and columns of X, so that
// using it cannot panic. The levels are the number that each effect's factor has.
func (e *Estimate) IsConsistent(terms, columns int, levels []int) bool {
	size := len(levels)
	lengths := []int{len(e.Root), len(e.Modes), len(e.Empty), len(e.Conditional), len(e.Sensitivity)}
	if slices.Min(lengths) != size || slices.Max(lengths) != size || len(e.Shares) != terms ||
		!haveLength(size, e.Root...) || !haveLength(columns*columns, e.Satterthwaite...) {
		return false
	}
	for _, d := range e.Directions {
		if len(d.Coef) != columns || len(d.Root) != size || !haveLength(size, d.Root...) {
			return false
		}
	}
	for _, n := range e.Nested {
		if min(n.Inner, n.Outer) < 0 || max(n.Inner, n.Outer) >= size ||
			len(n.Parents) != levels[n.Inner] || len(n.Covariances) != levels[n.Inner] {
			return false
		}
	}
	for a := range size {
		if !e.effectIsConsistent(a, columns, levels) {
			return false
		}
	}
	return true
}

func (e *Estimate) effectIsConsistent(a, columns int, levels []int) bool {
	if len(e.Conditional[a]) != a+1 || len(e.Sensitivity[a]) != columns {
		return false
	}
	for b, covariances := range e.Conditional[a] {
		correlated := e.Root[a][b] != 0 || e.Root[b][a] != 0
		if covariances != nil && len(covariances) != levels[a] || correlated && levels[a] != levels[b] {
			return false
		}
	}
	return haveLength(levels[a], e.Modes[a], e.Conditional[a][a]) && haveLength(levels[a], e.Sensitivity[a]...)
}

func haveLength(length int, vectors ...[]float64) bool {
	return !slices.ContainsFunc(vectors, func(v []float64) bool { return len(v) != length })
}
