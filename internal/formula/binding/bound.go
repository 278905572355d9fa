package binding

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// A Bound is a formula together with what it learned from its training rows:
// levels, centres and knots. It is immutable and safe for concurrent use. Make
// one with [Bind], or unmarshal one from JSON.
type Bound struct {
	formula     *syntax.Formula
	dot         []string // the columns that "." stands for
	inputs      []Input
	learned     learnedStates
	conversions []conversion

	variables []variable
	offsets   []int // indexes of variables
	terms     []codedTerm
	intercept bool
	columns   int

	absorbed []int // indexes of variables
	random   []randomTerm
	further  []furtherPredictor
}

// An Input is a column that prediction needs, with the kind that it had in training.
type Input struct {
	Name string
	Kind table.Kind
	// Days reports that it held dates or timestamps as days since 1970. New rows may have them as text.
	Days bool
	// Labels reports that it held numbers which the formula uses as exact labels, so that its Kind is Text.
	// New rows may hold numbers too. See [table.Table.Labels].
	Labels bool
}

// A Term is a main effect or an interaction.
type Term struct {
	Label     string   // such as "log(x):g"
	Text      string   // as it is written in a formula, which differs from Label for a condition such as (k == 1)
	Variables []string // such as "log(x)" and "g"
	Columns   []int    // in the model matrix
	Predictor string   // the name of the further predictor that it belongs to, or ""
}

// String returns the formula with "." replaced by its columns.
func (b *Bound) String() string {
	if b.formula == nil {
		return ""
	}
	return b.formula.StringWithDot(b.dot)
}

// Response returns the left side of the formula, or "" if it has none.
func (b *Bound) Response() string {
	if b.formula == nil || b.formula.Left == nil {
		return ""
	}
	return b.formula.Left.String()
}

// Intercept reports whether column 0 is the intercept.
func (b *Bound) Intercept() bool { return b.intercept }

// Inputs returns the columns that Build needs, in the order of the formula.
func (b *Bound) Inputs() []Input { return slices.Clone(b.inputs) }

// Terms returns the terms in R's order, without the intercept and the offsets.
func (b *Bound) Terms() []Term {
	return lists.Map(slices.DeleteFunc(slices.Clone(b.terms), codedTerm.isIntercept), func(t codedTerm) Term {
		variables := lists.Map(t.variables, func(p codedVariable) string { return b.variables[p.variable].label })
		written := lists.Map(t.variables, func(p codedVariable) string {
			return b.variables[p.variable].node.Bracketed()
		})
		return Term{
			Label:     t.prefix() + strings.Join(variables, ":"),
			Text:      strings.Join(written, ":"),
			Variables: variables,
			Columns:   span(t.first, t.width),
			Predictor: t.predictor,
		}
	})
}

// span returns so many consecutive columns.
func span(first, width int) []int {
	columns := make([]int, width)
	for j := range columns {
		columns[j] = first + j
	}
	return columns
}

// Names returns R's names for the columns of the model matrix.
func (b *Bound) Names() []string {
	names := make([]string, 0, b.columns)
	if b.intercept {
		names = append(names, "(Intercept)")
	}
	var pieces []string
	for _, t := range b.terms {
		if t.isIntercept() {
			names = append(names, t.prefix()+"(Intercept)")
			continue
		}
		for column := range t.width {
			pieces = pieces[:0]
			for _, p := range t.variables {
				pieces = append(pieces, p.name(&b.variables[p.variable], column/p.stride%p.width))
			}
			names = append(names, t.prefix()+strings.Join(pieces, ":"))
		}
	}
	return names
}

// newBound returns the uncompiled terms of an expanded formula. It also returns the variables
// that are in no term or offset, which are the response and those that a minus sign removed.
func newBound(f *syntax.Formula, x *syntax.Expansion) (b *Bound, removed []*syntax.Node) {
	b = &Bound{formula: f, dot: x.Dot, intercept: x.Intercept, variables: make([]variable, 0, len(x.Variables)+2)}
	index, used := make([]int, len(x.Variables)), x.Used()
	for v, n := range x.Variables {
		if !used[v] {
			removed = append(removed, n)
			continue
		}
		index[v] = len(b.variables)
		b.variables = append(b.variables, variable{node: n})
	}
	b.offsets = lists.Map(x.Offsets, func(v rune) int { return index[v] })
	b.terms = codedTerms(x.Terms, index)
	b.arrangeSmooths(x)
	b.addBars(x, index)
	return b, append(removed, b.addPredictors()...)
}

// codedTerms returns terms that are not yet laid out. The index maps their variables to those of a Bound.
func codedTerms(terms []syntax.Term, index []int) []codedTerm {
	coded := make([]codedTerm, len(terms))
	parts := make([]codedVariable, 0, len(terms))
	for i, t := range terms {
		start := len(parts)
		for _, v := range t {
			parts = append(parts, codedVariable{variable: index[v]})
		}
		coded[i].variables = parts[start:len(parts):len(parts)]
	}
	return coded
}

// compileVariables compiles the variables that are new or have something to learn again.
func (b *Bound) compileVariables(c *compiler) {
	stored := 0
	for i := range b.variables {
		v := &b.variables[i]
		if v.role != inTerm {
			*v = c.groupingVariable(*v)
		} else if v.expr == nil || v.usesState {
			*v = c.variable(v.node)
		}
		if v.basis != nil {
			stored += v.basis.width
			limitDense(v.node, stored)
		}
	}
	b.learned, b.conversions = c.learned, c.conversions
}

// ResponseFormula returns the formula with no predictors, or an error if its response depends on the training rows.
func (b *Bound) ResponseFormula() (*syntax.Formula, error) {
	response := b.formula.Left
	if response == nil {
		return nil, errors.New("the formula has no response")
	}
	if response.Contains(func(n *syntax.Node) bool { return isSummary(n) || n.IsCall("scale") || n.IsCall("cut") }) {
		return nil, fmt.Errorf("the response %s is learned from the training rows; compute it as a column",
			response.Brief())
	}
	return syntax.Parse(response.String() + " ~ 1")
}

// Update applies [syntax.Update] to the formula, in which "." is first replaced by its columns.
func (b *Bound) Update(change string) (*syntax.Formula, error) {
	return syntax.Update(b.String(), change)
}
