package glm

import (
	"context"
	"slices"
	"strings"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// An Option changes how a model is fitted, or how a method of the model does its work. Every option
// takes effect or is an error: a call that cannot honour one returns [ErrNotApplicable] with its name.
type Option func(*config)

// CheckOptions returns the error, if any, that the values of some options would give with a family,
// before any data are read. Whether a call takes the options is for that call to say.
func CheckOptions(fam family.Family, options ...Option) error {
	c := newConfig("the call", options)
	_, err := requestedKind(&c, fam, nil)
	return err
}

// Weights names a column of prior weights, as in R: a row's variance is φ·V(μ)/w.
// For a binomial proportion they are the trials. Rows of weight zero are left out.
func Weights(column string) Option {
	return newOption("Weights", weightsKind, func(c *config) { c.weights = column })
}

// Frequencies names a column that says how many equal rows each row stands for.
func Frequencies(column string) Option {
	return newOption("Frequencies", frequenciesKind, func(c *config) { c.frequencies = column })
}

// Offset names a column to add to the linear predictor, beside any other offset.
// Rows to predict need it too.
func Offset(column string) Option {
	return newOption("Offset", offsetKind, func(c *config) {
		if column != "" {
			c.offsets = append(c.offsets, column)
		}
	})
}

// Exposure names a column such as the years of a policy, whose log is an offset, so
// that the model is for a rate. Rows with no exposure and no events are left out.
//
// With the log link and a variance of μ^p, as for a Tweedie, it also multiplies the weights by the exposure to the
// power p - 1. The fit is then that of the rate, with the exposure as its weight.
func Exposure(column string) Option {
	return newOption("Exposure", exposureKind, func(c *config) { c.exposure = column })
}

// Subset fits only the rows in which a condition holds. It is written as inside
// I(), as in `year < 2024 & region != "north"`. Where it is missing it does not hold.
// With several subsets, a row must be in all.
func Subset(condition string) Option {
	return newOption("Subset", subsetKind, func(c *config) {
		var err error
		c.conditions = append(c.conditions, condition)
		c.subset, err = syntax.ParseCondition(condition) // alone first, so that an error shows only this one
		if err == nil && len(c.conditions) > 1 {
			c.subset, err = syntax.ParseCondition("(" + strings.Join(c.conditions, ") & (") + ")")
		}
		c.require(err == nil, "the subset: %w", err)
	})
}

// WeightValues is [Weights] with a value for each row. Like every option, it copies its slice.
func WeightValues(w []float64) Option {
	w = slices.Clone(w)
	return newOption("WeightValues", weightsKind, func(c *config) { c.weights = c.add(weightsColumn, w) })
}

// FrequencyValues is [Frequencies] with a value for each row.
func FrequencyValues(f []float64) Option {
	f = slices.Clone(f)
	return newOption("FrequencyValues", frequenciesKind, func(c *config) {
		c.frequencies = c.add(frequenciesColumn, f)
	})
}

// OffsetValues is [Offset] with a value for each row. Prediction then needs it too, for the new rows.
func OffsetValues(offset []float64) Option {
	offset = slices.Clone(offset)
	return newOption("OffsetValues", offsetValuesKind, func(c *config) { c.addOffsetValues(offset) })
}

// Levels states the order of a column's levels. The first is the reference, or
// for a binomial response the failure.
func Levels(column string, levels ...string) Option {
	stated := statedLevels{column: column, levels: slices.Clone(levels)}
	return newOption("Levels", levelsKind, func(c *config) { c.stateLevels(stated) })
}

// Reference makes one level of a column the first, with which the others are compared.
// A column of numbers must be a factor in the formula, as in factor(dose).
func Reference(column, level string) Option {
	stated := statedLevels{column: column, levels: []string{level}, others: true}
	return newOption("Reference", levelsKind, func(c *config) { c.stateLevels(stated) })
}

// ReadOptions says how a streamed source is read, as with [table.Encoding].
// [table.Missing] and [table.AsTyped] also apply to a frame or a table in memory.
func ReadOptions(options ...table.Option) Option {
	options = slices.Clone(options)
	return newOption("ReadOptions", readingKind, func(c *config) { c.reading = append(c.reading, options...) })
}

// NoIntercept keeps [FitMatrix] from adding an intercept. In a formula, write "- 1".
func NoIntercept() Option {
	return newOption("NoIntercept", interceptKind, func(c *config) { c.noIntercept = true })
}

// Solver chooses the optimisation method: "auto", "irls", "newton", "bfgs" or "lbfgs".
func Solver(method solver.Method) Option {
	return newOption("Solver", solverKind, func(c *config) { c.settings.Method = method })
}

// Start gives coefficients to start from, in the order of [Model.Names]. No fit needs them.
func Start(coef []float64) Option {
	coef = slices.Clone(coef)
	return newOption("Start", startKind, func(c *config) { c.settings.Start = slices.Clone(coef) })
}

// Tolerance stops the fit when a Newton step would lower the deviance by less
// than this share of it. The default, 1e-18, gives estimates to nearly full precision.
func Tolerance(share float64) Option {
	return newOption("Tolerance", toleranceKind, func(c *config) {
		c.require(share > 0 && share < 1, "the tolerance is %v; it must lie between 0 and 1", share)
		c.settings.Tolerance = share
	})
}

// MaxIterations limits the steps from any one start. The default is 200.
func MaxIterations(n int) Option {
	return newOption("MaxIterations", iterationsKind, func(c *config) {
		c.require(n > 0, "the limit on iterations is %d; it must be 1 or more", n)
		c.settings.MaxIterations = n
	})
}

// Context lets a fit be cancelled. The fit then returns the context's error.
func Context(ctx context.Context) Option {
	return newOption("Context", contextKind, func(c *config) {
		c.require(ctx != nil, "the context is nil")
		c.ctx = ctx
	})
}

// An Iteration is one step of a fit.
type Iteration = solver.Iteration

// Progress calls a function after each iteration. The calls never overlap.
func Progress(report func(Iteration)) Option {
	return newOption("Progress", progressKind, func(c *config) { c.settings.Progress = report })
}

// Seed sets the seed of whatever is random: folds, resamples and draws. The default is 1.
func Seed(seed uint64) Option {
	return newOption("Seed", seedKind, func(c *config) { c.seed = seed })
}

// WorkProgress calls a function after each fit of an operation that makes many, such as the bootstrap.
// The calls never overlap.
func WorkProgress(report func(done, total int)) Option {
	return newOption("WorkProgress", workProgressKind, func(c *config) { c.work = report })
}
