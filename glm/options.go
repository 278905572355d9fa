package glm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/mixed"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// An Option changes how a model is fitted, or how a method of the model does its work. Every option
// takes effect or is an error: a call that cannot honour one returns [ErrNotApplicable] with its name.
type Option func(*config)

// A config has the settings of one call.
type config struct {
	call  string // the exported call that got the options
	given []givenOption
	// kept has the options of an earlier fit that chose its estimator. A changed fit honours or refuses them too.
	kept []givenOption

	ctx  context.Context
	err  error // from options with bad values
	seed uint64
	work func(done, total int)

	// For a fit.
	settings             fit.Settings
	weights, frequencies string
	offsets              []string // columns
	exposure             string
	conditions           []string
	subset               *syntax.Formula // all the conditions together
	columns              []*table.Column // given as values
	levels               []statedLevels
	references           []binding.Reference // for columns that only the formula makes factors
	noIntercept, firth   bool
	conditional          bool
	prior                *prior
	net                  *netConfig
	random               mixed.Settings // only ML and Points
	parts                partOptions
	covariance           covariance
	reading              []table.Option

	// For methods of a model.
	level                              float64
	linkScale, skipUnseen, noIntervals bool
	population                         bool
	output                             outputOptions
	variables                          []string
	axes                               []axis
	comparison                         comparison
	bins                               int
	newObservation                     bool
	scope                              string
	bic                                bool
}

type statedLevels struct {
	column string
	levels []string
	others bool // the other levels follow in their own order
}

// The names under which values given as options join the table.
const (
	weightsColumn     = "(weights)"
	frequenciesColumn = "(frequencies)"
	offsetColumn      = "(offset)"
)

// newConfig applies options without asking whether the call takes them, which configure does.
func newConfig(call string, options []Option) config {
	c := config{call: call, ctx: context.Background(), seed: 1, level: DefaultLevel}
	c.apply(options)
	return c
}

func (c *config) apply(options []Option) {
	for _, option := range options {
		if option != nil {
			option(c)
		}
	}
}

// CheckOptions returns the error, if any, that the values of some options would give with a family,
// before any data are read. Whether a call takes the options is for that call to say.
func CheckOptions(fam family.Family, options ...Option) error {
	c := newConfig("the call", options)
	_, err := requestedKind(&c, fam, nil)
	return err
}

// roleColumns returns the columns to which the options give a role, and which "." therefore skips.
func (c *config) roleColumns() []string {
	return slices.Concat([]string{c.weights, c.frequencies, c.exposure}, c.offsets, c.covariance.columns())
}

// namedColumns returns the columns that the options name.
func (c *config) namedColumns() []string {
	named := append(c.roleColumns(), c.comparison.by...)
	if c.subset != nil {
		named = append(named, c.subset.Names()...)
	}
	for _, stated := range c.levels {
		named = append(named, stated.column)
	}
	return named
}

// prepare returns the table with what the options add to it, and with its
// columns in the letter case in which the formula and the options name them.
func (c *config) prepare(t *table.Table, named []string) (_ *table.Table, err error) {
	t = t.Respelled(append(named, c.namedColumns()...))
	if c.columns != nil {
		t, err = t.With(c.columns...)
		if err != nil {
			return nil, err
		}
	}
	for _, stated := range c.levels {
		switch {
		case !stated.others:
			t, err = t.WithLevels(stated.column, stated.levels)
		case !holdsNumbers(t, stated.column): // otherwise the formula applies the reference
			t, err = t.WithReference(stated.column, stated.levels[0])
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func holdsNumbers(t *table.Table, name string) bool {
	column, err := t.Column(name)
	return err == nil && column.Kind != table.Text
}

// add records values that are to become a column of the table, and returns its name.
func (c *config) add(name string, values []float64) string {
	c.columns = slices.DeleteFunc(slices.Clone(c.columns), func(column *table.Column) bool {
		return column.Name == name
	})
	c.columns = append(c.columns, table.NumberColumn(name, values))
	return name
}

// added returns the column that add made under a name, or nil.
func (c *config) added(name string) *table.Column {
	for _, column := range c.columns {
		if column.Name == name {
			return column
		}
	}
	return nil
}

// addOffsetValues adds values to those of any earlier OffsetValues.
func (c *config) addOffsetValues(values []float64) {
	earlier := c.added(offsetColumn)
	switch {
	case earlier == nil:
		c.offsets = append(c.offsets, c.add(offsetColumn, values))
	case earlier.Len() == len(values):
		c.add(offsetColumn, floats.AddTo(make([]float64, len(values)), table.ReadAll(earlier.Numbers), values))
	default:
		c.require(false, "the OffsetValues have %d and %d values; give one for each row", earlier.Len(), len(values))
	}
}

// stateLevels records an order of levels. A reference goes last, so that an order does not undo it.
func (c *config) stateLevels(stated statedLevels) {
	for _, earlier := range c.levels {
		c.require(earlier.column != stated.column || earlier.others != stated.others,
			"%s was given the Levels or the Reference of %q twice; give each once", c.call, stated.column)
	}
	if stated.others {
		c.levels = append(c.levels, stated)
		inherited := func(old binding.Reference) bool { return old.Column == stated.column }
		c.references = slices.DeleteFunc(slices.Clone(c.references), inherited)
		c.references = append(c.references, binding.Reference{Column: stated.column, Level: stated.levels[0]})
	} else {
		c.levels = slices.Insert(c.levels, 0, stated)
	}
}

// require records an error about the value of an option, unless it is ok.
func (c *config) require(ok bool, format string, args ...any) {
	if !ok {
		c.err = errors.Join(c.err, fmt.Errorf(format, args...))
	}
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

// runTasks runs n tasks on all cores, and reports on them.
func (c *config) runTasks(n int, task func(i int) error) error {
	var mu sync.Mutex
	done := 0
	return parallel.Do(c.ctx, n, func(i int) error {
		err := task(i)
		if c.work != nil {
			mu.Lock()
			defer mu.Unlock()
			done++
			c.work(done, n)
		}
		return err
	})
}
