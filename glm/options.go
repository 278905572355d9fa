package glm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// An Option changes how a model is fitted, or how a method of the model does its work.
type Option func(*config)

type config struct {
	ctx  context.Context
	err  error // from options with bad values
	seed uint64
	work func(done, total int)

	// For a fit.
	settings                     solver.Settings
	weights, frequencies, offset string
	exposure                     string
	subset                       *formula.Formula
	columns                      []*table.Column // given as values
	levels                       []statedLevels
	noIntercept, firth           bool
	prior                        *prior
	net                          *netConfig
	covariance                   covariance
	reading                      []table.Option

	// For methods of a model.
	level                 float64
	linkScale, skipUnseen bool
	variables             []string
	axes                  []axis
	scope                 string
	bic                   bool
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

func newConfig(options []Option) config {
	c := config{ctx: context.Background(), seed: 1, level: DefaultLevel}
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

// CheckOptions returns the error, if any, that a fit would give for a family and options before it reads the data.
func CheckOptions(fam family.Family, options ...Option) error {
	c := newConfig(options)
	return c.check(fam)
}

func (c *config) check(fam family.Family) error {
	if err := errors.Join(c.err, fam.Validate()); err != nil {
		return err
	}
	if name := fam.Link().Name(); c.exposure != "" && (name != "log" && name != "cloglog" || fam.IsCategorical()) {
		return fmt.Errorf("an exposure multiplies a rate, which needs the log or cloglog link, not the %s; choose that link, or give an offset", name)
	}
	return c.checkShrinkage(fam)
}

// namedColumns returns the columns that the options name.
func (c *config) namedColumns() []string {
	named := append([]string{c.weights, c.frequencies, c.offset, c.exposure}, c.covariance.clusters...)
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
		if t, err = t.With(c.columns...); err != nil {
			return nil, err
		}
	}
	for _, stated := range c.levels {
		if stated.others {
			t, err = t.WithReference(stated.column, stated.levels[0])
		} else {
			t, err = t.WithLevels(stated.column, stated.levels)
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (c *config) add(name string, values []float64) string {
	c.columns = append(c.columns, table.NumberColumn(name, values))
	return name
}

func (c *config) require(ok bool, format string, args ...any) {
	if !ok {
		c.err = errors.Join(c.err, fmt.Errorf(format, args...))
	}
}

// Weights names a column of prior weights, as in R: a row's variance is φ·V(μ)/w.
// For a binomial proportion they are the trials. Rows of weight zero are left out.
func Weights(column string) Option { return func(c *config) { c.weights = column } }

// Frequencies names a column that says how many equal rows each row stands for.
func Frequencies(column string) Option { return func(c *config) { c.frequencies = column } }

// Offset names a column to add to the linear predictor, beside any offset() in
// the formula. Rows to predict need it too.
func Offset(column string) Option { return func(c *config) { c.offset = column } }

// Exposure names a column such as the years of a policy, whose log is an offset, so
// that the model is for a rate. Rows with no exposure and no events are left out.
func Exposure(column string) Option { return func(c *config) { c.exposure = column } }

// Subset fits only the rows in which a condition holds. It is written as inside
// I(), as in `year < 2024 & region != "north"`. Where it is missing it does not hold.
func Subset(condition string) Option {
	parsed, err := formula.Parse("~ offset(" + condition + ")") // an offset is a number that needs no coding
	return func(c *config) {
		c.require(err == nil, "the subset: %w", err)
		c.subset = parsed
	}
}

// WeightValues is [Weights] with a value for each row.
func WeightValues(w []float64) Option { return func(c *config) { c.weights = c.add(weightsColumn, w) } }

// FrequencyValues is [Frequencies] with a value for each row.
func FrequencyValues(f []float64) Option {
	return func(c *config) { c.frequencies = c.add(frequenciesColumn, f) }
}

// OffsetValues is [Offset] with a value for each row. Prediction then needs it too, for the new rows.
func OffsetValues(offset []float64) Option {
	return func(c *config) { c.offset = c.add(offsetColumn, offset) }
}

// Levels states the order of a column's levels. The first is the reference, or
// for a binomial response the failure.
func Levels(column string, levels ...string) Option {
	return func(c *config) {
		c.levels = append(c.levels, statedLevels{column: column, levels: slices.Clone(levels)})
	}
}

// Reference makes one level of a text column the first, with which the others are compared.
func Reference(column, level string) Option {
	return func(c *config) { c.levels = append(c.levels, statedLevels{column, []string{level}, true}) }
}

// ReadOptions says how a streamed source is read, as with [table.Encoding].
func ReadOptions(options ...table.Option) Option {
	return func(c *config) { c.reading = append(c.reading, options...) }
}

// NoIntercept keeps [FitMatrix] from adding an intercept. In a formula, write "- 1".
func NoIntercept() Option { return func(c *config) { c.noIntercept = true } }

// Solver chooses the route to the maximum: "auto", "irls", "newton", "bfgs" or "lbfgs".
func Solver(method solver.Method) Option { return func(c *config) { c.settings.Method = method } }

// Start gives coefficients to start from, in the order of [Model.Names]. No fit needs them.
func Start(coef []float64) Option { return func(c *config) { c.settings.Start = slices.Clone(coef) } }

// Tolerance stops the fit when a Newton step would lower the deviance by less
// than this share of it. The default, 1e-18, gives about every digit there is.
func Tolerance(share float64) Option {
	return func(c *config) {
		c.require(share > 0 && share < 1, "the tolerance is %v; it must lie between 0 and 1", share)
		c.settings.Tolerance = share
	}
}

// MaxIterations limits the steps from any one start. The default is 200.
func MaxIterations(n int) Option {
	return func(c *config) {
		c.require(n > 0, "the limit on iterations is %d; it must be 1 or more", n)
		c.settings.MaxIterations = n
	}
}

// Context lets a fit be cancelled. The fit then returns the context's error.
func Context(ctx context.Context) Option {
	return func(c *config) {
		c.require(ctx != nil, "the context is nil")
		c.ctx = ctx
	}
}

// An Iteration is one step of a fit.
type Iteration = solver.Iteration

// Progress has a function called after each iteration, one call at a time.
func Progress(report func(Iteration)) Option { return func(c *config) { c.settings.Progress = report } }

// Seed sets the seed of whatever is random: folds, resamples and draws. The default is 1.
func Seed(seed uint64) Option { return func(c *config) { c.seed = seed } }

// WorkProgress has a function called, one call at a time, as work of many fits gets done.
func WorkProgress(report func(done, total int)) Option { return func(c *config) { c.work = report } }

// do runs n tasks on all cores, and reports on them.
func (c *config) do(n int, task func(i int) error) error {
	if c.err != nil {
		return c.err
	}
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
