package syntax

import (
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/lists"
)

// A Grouping is the variables whose combinations of values form the groups, such as a and b in (1 | a:b).
type Grouping []*Node

// String joins the variables by colons.
func (g Grouping) String() string { return g.join(":") }

func (g Grouping) join(separator string) string {
	return strings.Join(lists.Map(g, (*Node).Bracketed), separator)
}

// A RandomTerm is the random effects of one grouping, as in (1 + x | g). The nesting (1 | a/b) gives two.
type RandomTerm struct {
	Bar          *Node // the whole term as it was written, without its brackets
	Terms        []Term
	Intercept    bool
	Uncorrelated bool // it was written with ||
	Grouping     Grouping
}

// isBar reports whether n is a bar between terms and a grouping, and not a logical or.
func (n *Node) isBar() bool { return n.IsOperator("||") || n.IsOperator("|") && !n.isConditionTerm() }

// separateBars moves what follows a bar at the top level into f.Absorbed. It also gives the
// double bars of random terms their own operator, since everywhere else || is a synonym of |.
func (f *Formula) separateBars() error {
	if bar := f.Right; bar.isBar() {
		f.Right, f.Absorbed = bar.Args[0], bar.Args[1]
		if f.Right.isBar() {
			return ErrorAt(bar.Position, "a formula has at most one bar outside brackets; "+
				"join absorbed effects by +, as in y ~ x | a + b")
		}
	}
	f.Right.Walk(func(n *Node) bool {
		if n.isBar() && strings.HasPrefix(f.Text[n.Position:], "||") {
			n.Text = "||"
		}
		return n.Kind == OperatorNode && !n.isLogical()
	})
	return nil
}

// Plus returns the text of the formula with more terms, which go before any absorbed effects.
func (f *Formula) Plus(terms ...string) string { return f.joined(" + ", terms) }

// Less is [Formula.Plus] for terms that are subtracted.
func (f *Formula) Less(terms ...string) string { return f.joined(" - ", terms) }

func (f *Formula) joined(operator string, terms []string) string {
	before := *f
	before.Absorbed = nil
	text := before.String()
	return strings.Join(append([]string{text}, terms...), operator) + strings.TrimPrefix(f.String(), text)
}

// expandBars expands the random terms, whose bars are the given variables, and the absorbed effects.
// It runs last, so that they do not change the order of the variables in the other terms.
func (x *Expansion) expandBars(bars []rune) (err error) {
	for _, v := range bars {
		if err := x.expandRandom(x.Variables[v]); err != nil {
			return err
		}
	}
	if x.formula.Absorbed != nil {
		x.Absorbed, err = groupings(x.formula.Absorbed, true)
	}
	return err
}

// expandRandom adds the random terms of one bar. What stands before the bar has an intercept of its own.
func (x *Expansion) expandRandom(bar *Node) error {
	fixedIntercept := x.Intercept
	defer func() { x.Intercept = fixedIntercept }()
	x.Intercept = true
	terms, err := x.expandDistinct(bar.Args[0])
	if err != nil {
		return err
	}
	for _, t := range terms {
		if v, found := x.find(t, func(n *Node) bool { return isOffset(n) || n.isBar() }); found {
			return ErrorAt(x.Variables[v].Position, "%s cannot be inside a random term; move it out of the brackets",
				Shorten(x.Variables[v].Bracketed()))
		}
	}
	if len(terms) == 0 && !x.Intercept {
		return ErrorAt(bar.Position, "this random term has no effects; write (1 | %s) for an intercept",
			bar.Args[1].Brief())
	}
	sortByDegree(terms)
	all, err := groupings(bar.Args[1], false)
	if err != nil {
		return err
	}
	for _, g := range all {
		x.Random = append(x.Random, RandomTerm{
			Bar: bar, Terms: terms, Intercept: x.Intercept, Uncorrelated: bar.Text == "||", Grouping: g,
		})
	}
	if len(x.Random) > maxGroupings {
		return tooManyGroupings(bar)
	}
	return nil
}

// groupings multiplies out what follows a bar. Among absorbed effects, a^b means a:b.
func groupings(n *Node, absorbed bool) ([]Grouping, error) {
	switch {
	case n.Kind == NameNode || n.Kind == CallNode && !isOffset(n):
		return []Grouping{{n}}, nil
	case n.IsOperator("("):
		return groupings(n.Args[0], absorbed)
	}
	combines := n.IsOperator(":") || n.IsOperator("^") && absorbed
	if len(n.Args) != 2 || !combines && !n.IsOperator("+") && !n.IsOperator("/") {
		example := "(1 | a), (1 | a:b) or (1 | a/b)"
		if absorbed {
			example = "y ~ x | a + b^c"
		}
		return nil, ErrorAt(n.Position, "a bar is followed by the columns that give the groups, as in %s, "+
			"and not by %s; for a logical or, write I(a | b)", example, n.Brief())
	}
	left, err := groupings(n.Args[0], absorbed)
	if err != nil {
		return nil, err
	}
	right, err := groupings(n.Args[1], absorbed)
	if err != nil {
		return nil, err
	}
	var all []Grouping
	switch {
	case combines:
		all = combinations(left, right)
	case n.Text == "/": // the right side is nested in every variable on the left
		all = slices.Concat(left, combinations([]Grouping{slices.Concat(left...)}, right))
	default:
		all = slices.Concat(left, right)
	}
	if slices.ContainsFunc(all, func(g Grouping) bool { return len(g) > maxGroupingVariables }) {
		return nil, ErrorAt(n.Position, "a grouping factor combines more than the limit of %d columns",
			maxGroupingVariables)
	}
	all = lists.DistinctBy(all, Grouping.String)
	if len(all) > maxGroupings {
		return nil, tooManyGroupings(n)
	}
	return all, nil
}

// combinations joins each grouping on the left with each on the right.
func combinations(left, right []Grouping) (all []Grouping) {
	for _, a := range left {
		for _, b := range right {
			all = append(all, lists.DistinctBy(slices.Concat(a, b), (*Node).String))
		}
	}
	return all
}

func tooManyGroupings(n *Node) error {
	return ErrorAt(n.Position, "the formula has more than the limit of %d grouping factors", maxGroupings)
}

// groupingNodes returns what follows each bar of the formula.
func (f *Formula) groupingNodes() (nodes []*Node) {
	f.Right.Walk(func(n *Node) bool {
		if n.isBar() {
			nodes = append(nodes, n.Args[1])
		}
		return n.Kind == OperatorNode && !n.isLogical()
	})
	if f.Absorbed != nil {
		nodes = append(nodes, f.Absorbed)
	}
	return nodes
}
