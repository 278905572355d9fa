package glm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/ranking"
	"github.com/goglm/goglm/solver"
)

// A Model is a fitted GLM. It is immutable and safe for concurrent use, and the
// slices that it returns are copies. A value that does not exist is NaN.
type Model struct {
	kind
	est    estimate
	family family.Family
	stdErr []float64

	// goodness is worked out on first use, since it takes a pass or a fit of its own.
	goodness func() goodnessOfFit
	// sortedOutcomes is also worked out once, for the ROC curve and calibration.
	sortedOutcomes func() ([]ranking.Tie, error)
	// profiledVariances is set only in the copy that a summary with profile intervals has.
	profiledVariances *Variances

	// If the storage is noRows, the frame and the solution are nil.
	storage  storage
	frame    *modelFrame
	solution *fit.Solution
}

// Formula returns the formula, with "." spelt out and any [Offset] as a term.
func (m *Model) Formula() string { return m.est.Bound.String() }

// Family returns the family and its link. Its Parameter has the estimate of θ or of the Tweedie power.
func (m *Model) Family() family.Family { return m.family }

// Inputs returns the columns that prediction needs.
func (m *Model) Inputs() []formula.Input {
	return lists.Map(m.est.Bound.Inputs(), func(input binding.Input) formula.Input {
		return formula.Input{Name: input.Name, Kind: input.Kind, Days: input.Days}
	})
}

// WeightsColumn returns the column that gave the fit its [Weights], or "" if it had none.
func (m *Model) WeightsColumn() string { return m.est.Weights }

// Names returns R's names for the coefficients, the intercept first. A multinomial
// model's are "level:column", level by level. An ordinal model has its slopes,
// and then its cut points, named "low|high".
func (m *Model) Names() []string { return m.response.names(&m.est) }

// shape ties the coefficients to the columns of the model matrix.
func (m *Model) shape() likelihood.Shape { return m.response.shape(&m.est) }

// coefficientsOf returns the coefficients that multiply some columns.
func (m *Model) coefficientsOf(columns ...int) []int { return m.shape().Indexes(columns...) }

// Coef returns the coefficients in the order of [Model.Names]. An aliased one
// is NaN. Under separation one may be ±Inf, or NaN if nothing determines it.
func (m *Model) Coef() []float64 { return slices.Clip(m.allCoef()[:m.reported()]) }

// reported returns the number of coefficients before those of absorbed effects.
func (m *Model) reported() int { return len(m.est.Coef) - m.est.Bound.Hidden() }

// allCoef is [Model.Coef] with the absorbed effects.
func (m *Model) allCoef() []float64 {
	coef := slices.Clone(m.est.Coef)
	if m.est.Separation != nil {
		for column, limit := range m.est.Separation.Limits {
			coef[column] = float64(limit)
		}
	}
	for _, a := range m.est.Aliased {
		for _, j := range m.coefficientsOf(a.Column) {
			coef[j] = math.NaN()
		}
	}
	return coef
}

// StdErr returns the standard errors, from the expected information as in R.
func (m *Model) StdErr() []float64 { return slices.Clone(m.stdErr) }

// maxCovariance is the most coefficients for which [Model.Cov] forms the matrix.
const maxCovariance = 10_000

// Cov returns the covariance matrix of the coefficients.
func (m *Model) Cov() (*mat.SymDense, error) {
	if err := m.requires("the covariance", needsCovariance); err != nil {
		return nil, err
	}
	p := m.reported()
	if p == 0 || p > maxCovariance {
		return nil, fmt.Errorf("the model has %d coefficients, "+
			"and a covariance matrix is formed for 1 to %d: use StdErr",
			p, maxCovariance)
	}
	cov, coefficients := mat.NewSymDense(p, nil), m.est.Basis.Coefficients(len(m.est.Coef))
	for a := range p {
		with := m.est.Covariance.With(coefficients[a])
		for b := range a + 1 {
			if math.IsNaN(m.stdErr[a] + m.stdErr[b]) {
				cov.SetSym(a, b, math.NaN())
			} else {
				cov.SetSym(a, b, float64(m.est.Scale)*with(coefficients[b]))
			}
		}
	}
	return cov, nil
}

// NumObs returns the number of fitted rows, each as often as its frequency.
func (m *Model) NumObs() int { return m.est.Observations }

// NumRows returns the number of input rows, fitted or not. A loaded or streamed model has none.
func (m *Model) NumRows() int {
	if !m.has(needsRowsInMemory) {
		return 0
	}
	return len(m.frame.data.Y)
}

// NumDropped returns the number of rows that were dropped for a missing value.
func (m *Model) NumDropped() int { return m.est.Dropped }

// Rank returns the number of coefficients that are not aliased, with those of absorbed effects.
// With smooth terms it is [Model.EDF], rounded.
func (m *Model) Rank() int { return int(math.Round(m.EDF())) }

// EDF returns the effective degrees of freedom of the coefficients, which the AIC counts. With no smooth term it is
// [Model.Rank].
func (m *Model) EDF() float64 {
	if own, ok := m.estimator.(ranker); ok {
		return own.effectiveRank(m)
	}
	return float64(m.unaliased())
}

func (m *Model) isAliased(column int) bool {
	return slices.ContainsFunc(m.est.Aliased, func(a alias) bool { return a.Column == column })
}

// unaliased counts the coefficients that are not aliased.
func (m *Model) unaliased() int {
	return len(m.est.Coef) - len(m.coefficientsOf(m.est.aliasedColumns()...))
}

// DFResidual returns the degrees of freedom of [Model.Deviance].
func (m *Model) DFResidual() int { return m.est.Observations - m.Rank() }

// DFNull returns the degrees of freedom of [Model.NullDeviance].
func (m *Model) DFNull() int {
	if m.est.Bound.Intercept() || m.est.Bound.Hidden() > 0 {
		return m.est.Observations - m.shape().Predictors
	}
	return m.est.Observations
}

// Deviance returns the residual deviance.
// That of a mixed model is minus twice its log-likelihood, or its REML criterion.
func (m *Model) Deviance() float64 { return m.est.Deviance }

// Dispersion returns φ: 1 where the family fixes it, else Pearson's χ² over its degrees of freedom. A beta,
// hurdle or dispersion model has the maximum likelihood estimate, or NaN if φ varies by row.
func (m *Model) Dispersion() float64 { return float64(m.est.Dispersion) }

// Solver returns the optimisation method that the fit used.
func (m *Model) Solver() solver.Method { return m.est.Method }

// History returns the iterations, the start first.
func (m *Model) History() []Iteration { return slices.Clone(m.est.History) }

// Passes returns the number of passes that the search made over all rows.
func (m *Model) Passes() int { return m.est.Passes }

// SeparatedRows returns the rows, counted from 0, that are predicted perfectly. A loaded or streamed model has none.
func (m *Model) SeparatedRows() []int {
	if !m.has(needsRowsInMemory) || m.solution.Separation == nil {
		return nil
	}
	return slices.Clone(m.solution.Separation.Rows.List)
}

// EdgeRows returns the active constraints of a boundary solution: the rows, counted from 0, whose mean lies on a
// bound, such as a fitted risk of 1 under the log link. A loaded or streamed model has none.
func (m *Model) EdgeRows() []int {
	if !m.has(needsRowsInMemory) || m.solution.Boundary == nil {
		return nil
	}
	return slices.Clone(m.solution.Boundary.Rows.List)
}

// onPart returns the model restricted to one part of its rows.
func (m *Model) onPart(part *fit.Solution) *Model {
	own := *m
	own.solution, own.frame = part, m.frame.ofPart(part.X.Data())
	return &own
}

// sumParts calls a function with the model on each part of its rows, and totals what the calls add to sum.
func (m *Model) sumParts(
	ctx context.Context, size int, visit func(part *Model, sum []float64) error,
) ([]float64, error) {
	return m.solution.Sum(ctx, size, func(part *fit.Solution, sum []float64) error {
		return visit(m.onPart(part), sum)
	})
}
