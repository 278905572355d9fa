package syntax

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/goglm/goglm/internal/lists"
)

// A Term is a set of variables. It is a string so that it can be compared and used as a map key.
// Each rune is an index of Expansion.Variables, and they are in rising order.
type Term string

func (t Term) degree() int { return utf8.RuneCountInString(string(t)) }

// union returns the interaction of two terms.
func (t Term) union(u Term) Term {
	merged := make([]byte, 0, 64)
	for t != "" && u != "" {
		a, aSize := utf8.DecodeRuneInString(string(t))
		b, bSize := utf8.DecodeRuneInString(string(u))
		merged = utf8.AppendRune(merged, min(a, b))
		if a <= b {
			t = t[aSize:]
		}
		if b <= a {
			u = u[bSize:]
		}
	}
	return Term(append(append(merged, t...), u...))
}

// An Expansion is the right side of a formula multiplied out.
type Expansion struct {
	Variables []*Node // in order of first mention, removed ones too
	Terms     []Term  // in R's order
	Offsets   []rune  // indexes of Variables
	Intercept bool
	Random    []RandomTerm
	Absorbed  []Grouping
	Dot       []string // the columns that "." stands for

	// subtractedOffset is an offset after a minus sign that the terms before the sign do not have.
	subtractedOffset error

	formula *Formula
	numbers map[string]rune // indexes of Variables, by their text
	work    int             // so far; see addWork
}

// ExpandForFit is Expand for a new model. It refuses a subtracted offset, which R silently
// ignores. A saved model may have one, and must still predict as it did.
func (f *Formula) ExpandForFit(dot []string) (*Expansion, error) {
	x, err := f.Expand(dot)
	if err != nil {
		return nil, err
	}
	return x, Locate(x.subtractedOffset, f.Text)
}

// Expand multiplies out the formula, with dot as the columns that "." stands for.
func (f *Formula) Expand(dot []string) (*Expansion, error) {
	x, err := f.expand(dot)
	return x, Locate(err, f.Text)
}

func (f *Formula) expand(dot []string) (*Expansion, error) {
	x := &Expansion{formula: f, Intercept: true, Dot: dot, numbers: map[string]rune{}, Variables: make([]*Node, 0, 8)}
	var response Term
	if f.Left != nil { // as in R, the response is the first variable, and is dropped as a term
		response, _ = x.variable(f.Left)
	}
	terms, err := x.expandDistinct(f.Right)
	if err != nil {
		return nil, err
	}
	x.Terms = terms[:0]
	var bars []rune
	for _, t := range terms {
		offset, hasOffset := x.find(t, isOffset)
		bar, hasBar := x.find(t, (*Node).isBar)
		switch {
		case hasOffset && t.degree() > 1:
			return nil, ErrorAt(x.Variables[offset].Position, "an offset cannot be part of an interaction")
		case hasBar && t.degree() > 1:
			return nil, ErrorAt(x.Variables[bar].Position, "a random term cannot be part of an interaction; "+
				"for a slope that varies by group, write (1 + x | g)")
		case hasBar:
			bars = append(bars, bar)
		case hasOffset:
			x.Offsets = append(x.Offsets, offset)
		case t != response:
			x.Terms = append(x.Terms, t)
		}
	}
	sortByDegree(x.Terms)
	if err := x.expandBars(bars); err != nil {
		return nil, err
	}
	return x, nil
}

func (x *Expansion) expandDistinct(n *Node) ([]Term, error) {
	terms, err := x.expand(n, true)
	if err != nil {
		return nil, err
	}
	return x.distinct(n, terms)
}

func sortByDegree(terms []Term) {
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(a.degree(), b.degree()) })
}

func isOffset(n *Node) bool { return n.IsCall("offset") }

// find returns the first variable of a term that matches.
func (x *Expansion) find(t Term, match func(*Node) bool) (variable rune, found bool) {
	for _, v := range t {
		if match(x.Variables[v]) {
			return v, true
		}
	}
	return 0, false
}

// expand returns the terms of n, perhaps with repeats. Under a minus sign adding is false, so that - 1 means + 0.
func (x *Expansion) expand(n *Node, adding bool) ([]Term, error) {
	switch n.Kind {
	case NameNode, CallNode:
		t, err := x.variable(n)
		return []Term{t}, err
	case DotNode:
		return x.expandDot(n)
	case OperatorNode:
		return x.expandOperator(n, adding)
	case TextNode:
		return nil, n.replaceWith(Quote(n.Text),
			"a string is not a term; for a column, write %s", Quote(Shorten(n.Text)))
	}
	if n.Value != 0 && n.Value != 1 {
		return nil, ErrorAt(n.Position, "%s is not a term: only 0 and 1 are; put arithmetic inside I()", n)
	}
	x.Intercept = adding == (n.Value == 1)
	return nil, nil
}

// variable returns the main effect of n, and adds n to the variables if it is new.
func (x *Expansion) variable(n *Node) (Term, error) {
	label := n.String()
	number, ok := x.numbers[label]
	if !ok {
		if len(x.Variables) == maxTerms {
			return "", tooManyTerms(n)
		}
		number = rune(len(x.Variables))
		x.numbers[label] = number
		x.Variables = append(x.Variables, n)
	}
	return Term(number), nil
}

func (x *Expansion) expandDot(n *Node) (terms []Term, err error) {
	terms = make([]Term, len(x.Dot))
	for i, name := range x.Dot {
		terms[i], err = x.variable(&Node{Kind: NameNode, Position: n.Position, Text: name})
		if err != nil {
			return nil, err
		}
		x.work += variableCost + len(name)
	}
	return terms, x.addWork(n, 0)
}

// expandOperator treats each side as a set of terms: + is their union, - their difference and : their product.
func (x *Expansion) expandOperator(n *Node, adding bool) ([]Term, error) {
	switch n.Text {
	case "+", "-", "*", ":":
	case "(":
		if n.Args[0].isConditionTerm() || n.Args[0].isBar() {
			t, err := x.variable(n.Args[0])
			return []Term{t}, err
		}
	case "%in%":
		if n.isMembership() {
			return nil, x.formula.misplacedOperator(n)
		}
	case "/":
		if n.Args[0].Kind == NumberNode {
			return nil, n.replaceWith("I("+n.String()+")", "/ nests terms; for a division, write I(%s)", n.Brief())
		}
	case "^":
		return x.power(n, adding)
	default:
		return nil, x.formula.misplacedOperator(n)
	}
	var left []Term
	if len(n.Args) == 2 {
		var err error
		left, err = x.expand(n.Args[0], adding)
		if err != nil {
			return nil, err
		}
	}
	right, err := x.expand(n.Args[len(n.Args)-1], adding != (n.Text == "-"))
	if err != nil {
		return nil, err
	}
	var crossed []Term
	switch n.Text {
	case "-":
		x.noteSubtractedOffset(n, left, right)
		return without(left, right), x.addWork(n, len(left)+len(right))
	case ":":
		return x.product(n, left, right)
	case "%in%":
		return x.product(n, left, x.merged(right))
	case "/":
		right, err = x.product(n, x.merged(left), right)
	case "*":
		crossed, err = x.product(n, left, right)
	}
	if err != nil {
		return nil, err
	}
	return append(append(left, right...), crossed...), x.addWork(n, len(right))
}

// noteSubtractedOffset records a minus sign that was probably meant to negate an offset, as it removes nothing.
func (x *Expansion) noteSubtractedOffset(minus *Node, left, right []Term) {
	for _, t := range right {
		v, _ := utf8.DecodeRuneInString(string(t))
		offset := x.Variables[v]
		if x.subtractedOffset != nil || !offset.IsCall("offset") || len(offset.Args) != 1 || slices.Contains(left, t) {
			continue
		}
		const problem = "a minus sign removes a term and does not negate it; to subtract the offset, add %s"
		negated := "offset(-" + offset.Args[0].Bracketed() + ")"
		if len(right) > 1 {
			x.subtractedOffset = ErrorAt(minus.Position, problem, negated)
			continue
		}
		_, end := minus.span()
		x.subtractedOffset = correction(minus.Position, edit{minus.Position, end, "+ " + negated}, problem, negated)
	}
}

func without(terms, removed []Term) []Term {
	set := make(map[Term]bool, len(removed))
	for _, t := range removed {
		set[t] = true
	}
	return slices.DeleteFunc(terms, func(t Term) bool { return set[t] })
}

// merged returns the one term that has every variable of the given ones.
func (x *Expansion) merged(terms []Term) []Term {
	var variables []rune
	for _, t := range terms {
		variables = append(variables, []rune(t)...)
	}
	x.work += mergeCost * len(variables)
	slices.Sort(variables)
	return []Term{Term(slices.Compact(variables))}
}

// product returns the distinct interactions of each term on the left with each on the right.
func (x *Expansion) product(n *Node, left, right []Term) (terms []Term, err error) {
	seen := map[Term]bool{}
	for _, a := range left {
		for _, b := range right {
			if err := x.addWork(n, mergeCost+len(a)+len(b)); err != nil {
				return nil, err
			}
			if t := a.union(b); t != "" && !seen[t] {
				seen[t] = true
				terms = append(terms, t)
			}
			if len(terms) > maxTerms {
				return nil, tooManyTerms(n)
			}
		}
	}
	return terms, nil
}

// power expands (a + b + c)^k into the interactions of up to k terms.
func (x *Expansion) power(n *Node, adding bool) ([]Term, error) {
	base, err := x.expand(n.Args[0], adding)
	if err == nil {
		base, err = x.distinct(n, base)
	}
	if err != nil {
		return nil, err
	}
	if len(base) == 1 && base[0].degree() == 1 && !n.Contains(isDot) {
		return nil, n.replaceWith("I("+n.String()+")",
			"^ crosses terms, so it does nothing to one variable; for a power, write I(%s)", n.Brief())
	}
	exponent := n.Args[1]
	if exponent.Kind != NumberNode || exponent.Value < 1 || exponent.Value != math.Trunc(exponent.Value) {
		return nil, ErrorAt(exponent.Position, "the power of a sum of terms must be a whole number from 1 up; "+
			"put arithmetic inside I()")
	}
	terms := base
	for i := 1.0; i < exponent.Value; i++ {
		before := terms
		terms, err = x.product(n, base, before)
		if err != nil || slices.Equal(terms, before) {
			break
		}
	}
	return terms, err
}

func isDot(n *Node) bool { return n.Kind == DotNode }

func (x *Expansion) distinct(n *Node, terms []Term) ([]Term, error) {
	kept := lists.DistinctBy(terms, func(t Term) Term { return t })
	if len(kept) > maxTerms {
		return nil, tooManyTerms(n)
	}
	return kept, x.addWork(n, lookUpCost*len(terms))
}

// These are the rough costs of the steps of an expansion, in the units of maxExpansionWork: copying one term or byte.
const (
	lookUpCost   = 5
	mergeCost    = 10
	variableCost = 50
)

// addWork limits the time and memory of an expansion, which can be large even if few terms result.
func (x *Expansion) addWork(n *Node, work int) error {
	x.work += work
	if x.work > maxExpansionWork {
		return ErrorAt(n.Position, "multiplying out the formula passes the limit on terms; "+
			"use fewer or lower interactions")
	}
	return nil
}

func tooManyTerms(n *Node) error {
	return ErrorAt(n.Position, "the formula has more than the limit of %d terms; use fewer or lower interactions",
		maxTerms)
}
