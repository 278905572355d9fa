package glm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/mixed"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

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
