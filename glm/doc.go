// Package glm fits generalized linear models from R's formulas.
//
//	m, err := glm.Fit("y ~ x1 + x2", df, family.Poisson())
//	fmt.Println(m)             // R's summary
//	p, err := m.Predict(newdf) // the means of new rows
//
// # Fitting
//
// [Fit] takes a Gota frame and [FitMatrix] a gonum matrix. [FitTable] takes a
// table, or streams a source that need not fit in memory. All return a [Model],
// which is immutable and safe for concurrent use. Rows with a missing value are
// dropped and counted.
//
// A fit gives the maximum of the likelihood or an error that says what to do.
// It never returns a model that has not converged. Coefficients that separation
// sends to infinity are ±Inf, and those that are aliased are NaN.
//
// # Options
//
// There is one type of [Option]. An option that can have no effect on a call is an error that names both.
// Repeated [Subset] and [Offset] options combine.
//
//   - Rows: [Weights], [Frequencies], [Offset], [Levels].
//   - Other models: [ZeroInflated], [Hurdle], [DispersionModel], [Conditional]; [ML] and [Quadrature] for mixed ones.
//   - Standard errors: [Robust], [Cluster], [NeweyWest].
//   - Shrinkage: [Firth], [PriorSD], [ElasticNet]; [FitPath] chooses a penalty.
//   - Long work: [Context], [Progress], [WorkProgress], [Seed].
//   - Intervals and predictions: [ConfLevel], [LinkScale].
//
// # After the fit
//
//   - Estimates: [Model.Coefficients], [Model.Summary], [Model.ProfileConfInt], [Summary.Ratios].
//   - Tests: [Model.Anova], [Model.DropOne], [Model.WaldTest], [LikelihoodRatioTest].
//   - Checks: [Model.Diagnostics], [Model.Residuals], [Model.CrossValidate], [Model.Bootstrap].
//   - Groups and curves: [Model.Variances], [Model.RandomEffects], [Model.AbsorbedEffects], [Model.Smooths].
//   - Effects: [Model.Margins], [Model.Grid].
//   - Use: [Model.Predict], [Model.Predictor] for a service, [Model.Save] and [Load].
//
// A method that has no meaning for a model returns [ErrNotApplicable], and one
// that needs rows which the model does not hold returns [ErrNoRows].
package glm
