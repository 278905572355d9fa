package glm

import (
	"context"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/delta"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/profile"
)

// This file has the interfaces that only some kinds of model implement: first those of a response, and then those of an
// estimator. Shared code tests for one of these, and never for a kind.

// An extender is a response that adds linear predictors to the family and to the formula.
type extender interface {
	extendFamily(fam family.Family) family.Family
	extendFormula(c *config, formula *syntax.Formula) (*syntax.Formula, error)
}

// A meanFitter is a response whose fitted mean is not the inverse link of one predictor.
type meanFitter interface {
	fitted(m *Model) ([]float64, error)
}

// An adjustedResponse is a response whose linear predictors are not just Xβ and the offset.
type adjustedResponse interface {
	etaAdjuster(m *Model) etaAdjuster
}

// A partlyLimited response has predictors that can each be infinite or undetermined while the others are not.
// Its [etaAdjuster] takes the place of the estimability checks, which decide for a whole row.
type partlyLimited interface {
	adjustedResponse
	limitsEachPredictor()
}

// A groupedResponse has random effects, so its predictions depend on their variances as well as on the coefficients.
type groupedResponse interface {
	// varianceParameters counts the parameters that follow the coefficients in the gradient of a prediction.
	varianceParameters(m *Model) int
	// jointCovariance returns the covariance of the working coefficients and those parameters.
	jointCovariance(m *Model) delta.Covariance
	// addIntervals takes the place of [Model.addIntervals].
	addIntervals(m *Model, p *Predictions, frame *binding.Frame, c *config) error
}

// A profiler is an estimator whose objective package profile can follow. One that is not refuses needsProfile.
type profiler interface {
	problem(data design.Data, fam family.Family) fit.Problem
}

// A curveMaker is an estimator that makes the profile of a coefficient by itself, in place of a [profiler].
type curveMaker interface {
	curve(ctx context.Context, m *Model, index int) profile.Curve
}

// A bootstrapper is an estimator whose bootstrap does not resample the rows.
type bootstrapper interface {
	bootstrap(m *Model, c *config) (bootstrapPlan, error)
}

// A meatAdjuster is an estimator that adds to the meat of a sandwich. It returns words to follow the covariance's name.
type meatAdjuster interface {
	adjustMeat(ctx context.Context, m *Model, meat linalg.Information) (string, error)
}

// A conditioner is an estimator whose likelihood is conditional. It compares only with one that has the same condition.
type conditioner interface {
	condition(m *Model) string
}

// A smoother is an estimator that applies the penalties of smooth terms and the constraints of monotone ones.
type smoother interface {
	fitsSmooths()
}

// A ranker is an estimator whose coefficients do not each take one degree of freedom.
type ranker interface {
	effectiveRank(m *Model) float64
}

// An absorber is an estimator with coefficients that it does not report, and that the rows may not all determine.
type absorber interface {
	// disconnected returns null vectors of the model matrix, besides those of the aliased columns.
	disconnected(m *Model) []linalg.Sparse
}

// A restrictedEstimator may fit by REML, whose likelihoods do not compare between models with different terms.
type restrictedEstimator interface {
	byMaximumLikelihood(ctx context.Context, m *Model) (*Model, error)
}

// A dfApproximator is an estimator under which each Wald statistic has its own degrees of freedom.
// Its methods are those of [Model] with the same names.
type dfApproximator interface {
	contrastDF(m *Model, gradient delta.Gradient) float64
	jointReference(m *Model, contrasts []linalg.Sparse) reference
}

// A tabulator is an estimator that has only so many of the first coefficients in the table of coefficients.
type tabulator interface {
	tabulated(m *Model) int
}

// A ratioTester is an estimator that has its own likelihood-ratio test against a smaller model.
type ratioTester interface {
	ratioTest(name string, small, large *Model) (Test, error)
}

// A termTester is an estimator that has its own test of some terms, in place of Wald's.
type termTester interface {
	termTest(m *Model, term binding.Term) (test Test, own bool, err error)
}
