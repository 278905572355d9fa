package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

// Options say which rows a formula learns from. The zero value means all complete rows.
type Options struct {
	// Context, if not nil, can cancel the work.
	Context context.Context
	// Omit lists rows that the caller leaves out, such as those of zero weight.
	Omit []int
	// Reserved lists columns that "." skips, such as weights and offsets.
	Reserved []string
	// Frequencies, if not nil, gives the number of rows that each row stands for.
	Frequencies []float64
	// AssumeFinite lets Bind skip the search for missing values in numeric columns that are
	// predictors as they stand, if a sample of their rows has none. See Frame.Unchecked.
	AssumeFinite bool
	// SkipUnseen treats a level that training did not see as a missing value, and not as an error.
	SkipUnseen bool
	// Classes makes a response of numbers or truth values a factor, in their order.
	Classes bool
	// References choose reference levels for columns that are not text. A text column has its own order.
	References []Reference
	// RandomTerms and Absorbed state that the caller uses those parts of a Frame. Otherwise they are errors.
	RandomTerms, Absorbed bool
	// Smooths states likewise that it uses [Bound.Smooths] and [Bound.Monotones].
	Smooths bool
	// Reuse, for [Bound.BuildWith], is a frame of the same rows, or nil. Its numbers are kept where they come from the
	// very same columns. Omit must list the rows that are missing in it.
	Reuse *Frame
}

// Bind learns levels, centres and knots from the rows of t that are neither
// omitted nor missing a value, and builds the frame of all rows of t.
func Bind(f *syntax.Formula, t *table.Table, opts Options) (*Bound, *Frame, error) {
	if t == nil || f == nil || f.Right == nil {
		return nil, nil, errors.New("formula: Bind needs a parsed formula and a table")
	}
	var attempt training
	b, frame, err := attempt.bind(f, t, opts)
	if err != nil && attempt.unchecked { // the error may come from a row that should have been dropped
		opts.AssumeFinite = false
		return Bind(f, t, opts)
	}
	return b, frame, withAdvice(err, f, t)
}

// withAdvice replaces a fault in the text of a formula by the one that Check finds, which has better advice.
func withAdvice(err error, f *syntax.Formula, t *table.Table) error {
	if !errors.As(err, new(*syntax.Error)) {
		return err
	}
	return cmp.Or(Check(f, t.Names()), err)
}

// A training holds the state of one call of Bind.
type training struct {
	compiler  compiler
	rows      rowSet
	responses []variable
	all       []variable // the predictors, and then the responses
	counts    rowCounts
	unchecked bool // see Frame.Unchecked
	classes   bool // see Options.Classes
}

func (tr *training) bind(f *syntax.Formula, t *table.Table, opts Options) (_ *Bound, _ *Frame, err error) {
	defer recoverError(&err, f.Text)
	c, r := &tr.compiler, &tr.rows
	r.start(t, opts)
	*c = compiler{training: r, indexOf: map[string]int{}, references: opts.References}
	tr.classes = opts.Classes

	x, err := f.ExpandForFit(f.DotColumns(t.Names(), opts.Reserved))
	check(err)
	refuseUnsupported(f, x, opts)
	b, removed := newBound(f, x)
	for _, n := range removed {
		if n.Kind == syntax.NameNode && n != f.Left && !t.Has(n.Text) {
			c.unknownColumn(n)
		}
	}
	c.inputs, r.columns = make([]Input, 0, len(b.variables)+2), make([]*table.Column, 0, len(b.variables)+2)
	tr.responses = responseVariables(f)
	convertColumns(r.ctx, t, b.variables)
	c.findRoles(b.variables, tr.responses)
	c.addInputsOf(b.variables)
	b.inputs = slices.Clip(c.inputs)
	c.addInputsOf(tr.responses)
	tr.markIncompleteRows(b, opts.AssumeFinite)

	evaluated := tr.learn(b)
	if tr.counts.invalid > 0 {
		r.markAndCount(func(part *rowSet) { part.checkInvalidRows(tr.all) })
	}
	c.checkReferences(tr.all)
	b.layOut()
	frame := tr.frame(b, r, evaluated)
	frame.Incomplete = tr.incompleteColumns()
	if len(frame.Incomplete) > 0 {
		frame.training = tr
	}
	return b, frame, nil
}

// refuseUnsupported fails on a bar or a smooth that the caller cannot use, so that none is silently left out.
func refuseUnsupported(f *syntax.Formula, x *syntax.Expansion, opts Options) {
	smooth := firstTerm(x, isSmoothOrMonotone)
	if smooth != nil && len(x.Absorbed) > 0 {
		fail(smooth, "smooth and monotone terms cannot stand beside absorbed effects; "+
			"move the factors from after the | into the formula, as g or as (1 | g)")
	}
	if smooth != nil && !opts.Smooths {
		fail(smooth, "smooth and monotone terms are not supported here; use a spline such as ns(x, df = 4), "+
			"or a plain term")
	}
	if len(x.Random) > 0 && !opts.RandomTerms {
		fail(x.Random[0].Bar, "random effects such as (1 | g) are not supported here; "+
			"add g as a factor, or write I(a | b) for a logical or")
	}
	if len(x.Absorbed) > 0 && !opts.Absorbed {
		fail(f.Absorbed, "absorbed effects, as in y ~ x | g, are not supported here; "+
			"add g as a factor, or write I(a | b) for a logical or")
	}
}

// frame assembles the evaluated predictors and responses of some rows.
func (tr *training) frame(b *Bound, r *rowSet, evaluated []values) *Frame {
	frame := b.frame(r, evaluated)
	for i := len(b.variables); i < len(tr.all); i++ {
		frame.Response = append(frame.Response, responseColumn(&tr.all[i], evaluated[i]))
	}
	frame.Unchecked = tr.unchecked
	return frame
}

// start points an empty rowSet at a table, and marks the rows that the options omit.
func (r *rowSet) start(t *table.Table, opts Options) {
	r.ctx, r.table, r.rows, r.frequencies = opts.Context, t, t.Rows(), opts.Frequencies
	if r.ctx == nil {
		r.ctx = context.Background()
	}
	if r.frequencies != nil && len(r.frequencies) != r.rows {
		check(fmt.Errorf("there are %d frequencies for %d rows", len(r.frequencies), r.rows))
	}
	for _, row := range opts.Omit {
		if row < 0 || row >= r.rows {
			check(fmt.Errorf("cannot omit row %d of %d", row, r.rows))
		}
		r.mark(row, omittedRow)
	}
}

func responseVariables(f *syntax.Formula) []variable {
	switch n := f.Left; {
	case n == nil:
		return nil
	case !n.IsCall("cbind"):
		return []variable{{node: n}}
	case len(n.Args) != 2:
		fail(n, "a cbind response has two columns: cbind(successes, failures)")
	}
	return []variable{{node: f.Left.Args[0]}, {node: f.Left.Args[1]}}
}

// addInputsOf adds the columns that some variables read in each row. A summary's column is not among them.
func (c *compiler) addInputsOf(variables []variable) {
	for i := range variables {
		variables[i].node.Walk(func(n *syntax.Node) bool {
			if n.Kind == syntax.NameNode {
				c.input(n.Text)
			}
			return !isSummary(n)
		})
	}
}

// convertColumns has a long table convert several columns at once, since sorting the labels of one takes only one core.
// The table keeps each column and each error, so those are reported later and in order.
func convertColumns(ctx context.Context, t *table.Table, variables []variable) {
	const manyRows = 1 << 16
	if t.Rows() < manyRows {
		return
	}
	var names []string
	for i := range variables {
		variables[i].node.Walk(func(n *syntax.Node) bool {
			if n.Kind == syntax.NameNode && t.Has(n.Text) {
				names = append(names, n.Text)
			}
			return true
		})
	}
	if len(names) > 1 {
		_ = parallel.Do(ctx, len(names), func(i int) error {
			_, err := t.Column(names[i])
			return err
		})
	}
}

// learn compiles and evaluates the variables, with the responses last. Centres, knots and summaries
// are learned once, from the rows that are complete in the input columns. A term such as cut(x, 0:3)
// can then drop more rows, so levels are learned again until every level has a fitted row.
func (tr *training) learn(b *Bound) (evaluated []values) {
	r := &tr.rows
	evaluated = make([]values, len(b.variables)+len(tr.responses))
	for round := 0; ; round++ {
		tr.requireFittedRow()
		missingBefore := tr.counts.missing
		tr.compile(b)
		evaluate := func(part *rowSet) {
			for i := range tr.all {
				if round > 0 && !tr.all[i].usesState {
					continue
				}
				found := part.values(&tr.all[i])
				if part == r { // the parts of a stream are evaluated only to mark their rows
					evaluated[i] = found
				}
			}
		}
		tr.counts = r.markAndCount(evaluate)
		if r.parts != nil {
			evaluate(r) // the header
		}
		if tr.counts.missing == missingBefore {
			return evaluated
		}
		tr.compiler.learned.clearLevels()
	}
}

// compile compiles the responses and the predictors into tr.all.
func (tr *training) compile(b *Bound) {
	c := &tr.compiler
	c.work, c.constants = 0, 0
	isCbind := len(tr.responses) == 2
	for i := range tr.responses {
		tr.responses[i] = c.responseVariable(tr.responses[i].node, tr.classes && !isCbind)
		if isCbind {
			c.requireNumber(tr.responses[i].expr)
		}
	}
	c.learnSmoothsTogether(b.variables)
	b.compileVariables(c)
	tr.all = append(b.variables, tr.responses...) //nolint:gocritic // newBound left room, so that nothing is copied
}

// responseColumn returns an evaluated response as a column, whose codes number the levels of the fitted rows.
func responseColumn(v *variable, evaluated values) *table.Column {
	column := &table.Column{Name: v.label, Numbers: evaluated.numbers}
	switch v.expr.kind {
	case logical:
		column.Kind = table.Boolean
	case categorical:
		f := v.expr.factor
		column.Kind, column.Codes, column.Levels = table.Text, evaluated.levels(), slices.Clone(f.levels)
		column.Ordered = f.stated || f.ordered
	}
	return column
}

// Check reports the first fault in a formula that can be found from the names of the columns alone.
func Check(f *syntax.Formula, columns []string) error { return f.Check(columns, knownFunctions{}) }
