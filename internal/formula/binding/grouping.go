package binding

import (
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
)

// A Grouping is a factor that follows a bar. Its values are labels, even if they are numbers.
type Grouping struct {
	Label  string   // such as "site" or "origin:year"
	Levels []string // those of the fitted rows; the caller must not change them
}

// A RandomTerm is the random effects of one grouping factor, as in (1 + x | site).
type RandomTerm struct {
	Grouping
	Text         string // as it was written, with its brackets
	Uncorrelated bool
	// Effects describes the columns before the bar. It has the inputs of the whole formula.
	Effects *Bound
}

// RandomColumns is a random term evaluated on some rows.
type RandomColumns struct {
	Effects design.Spec
	// Levels gives each row's level from 1. In new rows it is 0 for a level that is missing or unseen.
	Levels []int32
}

// A randomTerm is a compiled random term.
type randomTerm struct {
	syntax   syntax.RandomTerm
	effects  *Bound
	grouping int // an index of variables
}

// A role says what a variable is for.
type role uint8

const (
	inTerm role = iota
	absorbedFactor
	randomFactor // new rows may lack it or have new levels
)

// Absorbed returns the factors after the bar of y ~ x | a + b, in order.
func (b *Bound) Absorbed() []Grouping { return lists.Map(b.absorbed, b.grouping) }

// Columns returns the width of the model matrix. Those of absorbed effects come last, and have no [Bound.Names].
func (b *Bound) Columns() int {
	columns := b.columns
	if b.absorbed != nil {
		columns++ // See [design.Spec.Absorbing].
	}
	for _, v := range b.absorbed {
		columns += len(b.grouping(v).Levels)
	}
	return columns
}

// Hidden returns the number of columns that have no name.
func (b *Bound) Hidden() int { return b.Columns() - b.columns }

// TermLabels returns the label of each column's term or absorbed factor, and "" for a constant.
func (b *Bound) TermLabels() []string {
	labels := make([]string, b.columns, b.Columns())
	for _, term := range b.Terms() {
		for _, column := range term.Columns {
			labels[column] = term.Label
		}
	}
	if b.absorbed != nil {
		labels = append(labels, "")
	}
	for _, g := range b.Absorbed() {
		labels = append(labels, slices.Repeat([]string{g.Label}, len(g.Levels))...)
	}
	return labels
}

// RandomTerms returns the random terms in the order of the formula.
func (b *Bound) RandomTerms() []RandomTerm {
	return lists.Map(b.random, func(t randomTerm) RandomTerm {
		return RandomTerm{
			Grouping: b.grouping(t.grouping), Text: t.syntax.Bar.Bracketed(),
			Uncorrelated: t.syntax.Uncorrelated, Effects: t.effects,
		}
	})
}

// GroupingInputs returns the inputs that only the grouping factors of random terms read.
func (b *Bound) GroupingInputs() []Input {
	readElsewhere := map[string]bool{}
	for i := range b.variables {
		if b.variables[i].role != randomFactor {
			for _, name := range b.inputsOf(i) {
				readElsewhere[name] = true
			}
		}
	}
	return slices.DeleteFunc(b.Inputs(), func(input Input) bool { return readElsewhere[input.Name] })
}

func (b *Bound) grouping(variable int) Grouping {
	v := &b.variables[variable]
	return Grouping{v.label, v.expr.factor.levels}
}

// addBars adds the absorbed effects and random terms. The index maps the expansion's variables to those of b.
func (b *Bound) addBars(x *syntax.Expansion, index []int) {
	for _, g := range x.Absorbed {
		b.absorbed = append(b.absorbed, b.addGrouping(g, absorbedFactor))
	}
	if b.absorbed != nil {
		b.intercept = false
	}
	for _, t := range x.Random {
		effects := &Bound{formula: b.formula, intercept: t.Intercept, terms: codedTerms(t.Terms, index)}
		grouping := b.addGrouping(t.Grouping, randomFactor)
		b.random = append(b.random, randomTerm{syntax: t, effects: effects, grouping: grouping})
	}
}

// addGrouping returns the index of the variable that numbers the groups, and adds it if it is new.
func (b *Bound) addGrouping(g syntax.Grouping, r role) int {
	label := g.String()
	if i := slices.IndexFunc(b.variables, func(v variable) bool { return v.role == r && v.label == label }); i >= 0 {
		return i
	}
	b.variables = append(b.variables, variable{label: label, node: groupingNode(g), role: r})
	return len(b.variables) - 1
}

// groupingNode returns the expression whose values are the groups.
func groupingNode(g syntax.Grouping) *syntax.Node {
	if len(g) == 1 {
		return g[0]
	}
	return &syntax.Node{Kind: syntax.CallNode, Position: g[0].Position, Text: "interaction",
		Args: append(slices.Clone(g),
			&syntax.Node{Kind: syntax.TextNode, Text: ":", ArgName: "sep"},
			&syntax.Node{Kind: syntax.LogicalNode, Text: "TRUE", Value: 1, ArgName: "lex.order"})}
}

// groupingVariable compiles a variable that follows a bar.
func (c *compiler) groupingVariable(v variable) variable {
	c.requireColumn(v.node)
	v.expr = c.withReference(v.node, c.observedFactor(c.compile(v.node)))
	v.usesState = true
	return v
}

// layOutRandomTerms gives each random term its own columns.
func (b *Bound) layOutRandomTerms() {
	for _, t := range b.random {
		t.effects.inputs, t.effects.variables = b.inputs, b.variables
		t.effects.layOut()
	}
}

// addGroups adds the evaluated bars to a frame.
func (b *Bound) addGroups(frame *Frame, r *rowSet, evaluated []values) {
	if b.absorbed != nil {
		codes := lists.Map(b.absorbed, func(v int) []int32 { return evaluated[v].levels() })
		frame.Spec = frame.Spec.Absorbing(codes, lists.Map(b.Absorbed(), func(g Grouping) int { return len(g.Levels) }))
	}
	for _, t := range b.random {
		effects := t.effects.spec(r, evaluated)
		frame.Random = append(frame.Random, RandomColumns{effects, evaluated[t.grouping].levels()})
	}
}
