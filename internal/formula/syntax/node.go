package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind says what a Node is.
type Kind uint8

// The kinds of node.
const (
	NameNode Kind = iota
	DotNode
	NumberNode
	LogicalNode
	TextNode
	CallNode
	OperatorNode // with one or two operands; brackets are the operator "("
)

// A Node is a piece of the syntax tree. It does not change after parsing.
type Node struct {
	Kind      Kind
	Position  int     // in bytes from the start of the formula
	end       int     // of a leaf, a call or a pair of brackets; see span
	namespace string  // the R package before a function's name, as in splines::ns
	Text      string  // the name, the string, the function or the operator
	Value     float64 // of a number or a truth value
	Digits    string  // of a long integer, whose Value may be rounded
	Args      []*Node
	ArgName   string // set where the node is a named argument
}

// NumberAt returns the node of a number.
func NumberAt(position int, value float64) *Node {
	return &Node{Kind: NumberNode, Position: position, Value: value}
}

// IsOperator reports whether n applies an operator. Brackets are the operator "(".
func (n *Node) IsOperator(symbol string) bool { return n.Kind == OperatorNode && n.Text == symbol }

// isOperation reports whether n applies any operator other than brackets.
func (n *Node) isOperation() bool { return n.Kind == OperatorNode && n.Text != "(" }

// IsCall reports whether n calls a function.
func (n *Node) IsCall(function string) bool { return n.Kind == CallNode && n.Text == function }

// IsNull reports whether n is R's NULL. It is not a reserved word, so a column may have that name.
func (n *Node) IsNull() bool { return n.Kind == NameNode && n.Text == "NULL" }

// span returns the bytes of the formula that n was read from.
func (n *Node) span() (from, to int) {
	first, last := n, n
	for first.Kind == OperatorNode && len(first.Args) == 2 {
		first = first.Args[0]
	}
	for last.isOperation() {
		last = last.Args[len(last.Args)-1]
	}
	return first.Position, last.end
}

// Bracketed writes n in brackets if it needs them to stand beside another operator.
func (n *Node) Bracketed() string {
	if n.isOperation() {
		return "(" + n.String() + ")"
	}
	return n.String()
}

// Walk visits n and, where visit returns true, what lies below it.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for _, arg := range n.Args {
			arg.Walk(visit)
		}
	}
}

// Contains reports whether n, or a node below it, matches.
func (n *Node) Contains(match func(*Node) bool) (found bool) {
	n.Walk(func(m *Node) bool {
		found = found || match(m)
		return !found
	})
	return found
}

// String writes the node as R's deparse does. The names of the model's columns and the
// keys of a saved formula are made of this text, so it must never change.
func (n *Node) String() string {
	if n.Kind == NameNode && n.namespace == "" {
		return Quote(n.Text)
	}
	var p printer
	p.print(n, true)
	return p.String()
}

// Brief is String, shortened for a message.
func (n *Node) Brief() string { return Shorten(n.String()) }

type printer struct {
	strings.Builder
	dot   []string // the columns to write for ".", if any
	exact bool     // long integers are labels here, and are written with all their digits
}

// print writes n. If inSum is true, the columns of "." can be written there without brackets.
func (p *printer) print(n *Node, inSum bool) {
	if n.namespace != "" {
		p.WriteString(n.namespace + "::")
	}
	if !p.exact && (n.ComparesValues() || n.TakesLabels()) {
		p.exact = true
		defer func() { p.exact = false }()
	}
	switch {
	case p.exact && n.Digits != "":
		p.WriteString(n.Digits)
	case n.Kind == NameNode:
		p.WriteString(Quote(n.Text))
	case n.Kind == TextNode:
		p.WriteString(quote(n.Text, '"'))
	case n.Kind == NumberNode:
		p.WriteString(formatLiteral(n.Value))
	case n.Kind == DotNode && len(p.dot) > 0:
		p.printDot(inSum)
	case n.Kind == CallNode || n.IsOperator("("):
		p.printCall(n)
	case n.Kind != OperatorNode:
		p.WriteString(n.Text)
	case len(n.Args) == 1:
		p.WriteString(n.Text)
		p.print(n.Args[0], false)
	default:
		p.print(n.Args[0], n.Text == "+" || n.Text == "-")
		if operators[n.Text].tight {
			p.WriteString(n.Text)
		} else {
			p.WriteString(" " + n.Text + " ")
		}
		p.print(n.Args[1], n.Text == "+")
	}
}

func (p *printer) printCall(n *Node) {
	if n.Kind == CallNode {
		p.WriteString(Quote(n.Text))
	}
	p.WriteByte('(')
	for i, arg := range n.Args {
		if i > 0 {
			p.WriteString(", ")
		}
		if arg.ArgName != "" {
			p.WriteString(Quote(arg.ArgName) + " = ")
		}
		p.print(arg, true)
	}
	p.WriteByte(')')
}

func (p *printer) printDot(inSum bool) {
	if !inSum {
		p.WriteByte('(')
		defer p.WriteByte(')')
	}
	for i, name := range p.dot {
		if i > 0 {
			p.WriteString(" + ")
		}
		p.WriteString(Quote(name))
	}
}

// Quote returns a column's name as it is written in a formula: in back quotes if it needs them.
func Quote(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	_, _, reserved := keyword(name)
	if startsName(first) && first != '_' && !startsNumber(name) && nameLength(name) == len(name) && !reserved {
		return name
	}
	return quote(name, '`')
}

func quote(s string, mark rune) string {
	var b strings.Builder
	b.WriteRune(mark)
	for _, r := range s {
		switch {
		case r == mark || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	b.WriteRune(mark)
	return b.String()
}

// formatLiteral picks the shorter of fixed and scientific notation, as R does.
func formatLiteral(x float64) string {
	if math.IsInf(x, 1) {
		return "Inf"
	}
	fixed, scientific := strconv.FormatFloat(x, 'f', -1, 64), strconv.FormatFloat(x, 'e', -1, 64)
	if len(scientific) < len(fixed) {
		return scientific
	}
	return fixed
}

// HasArgument reports whether a call names a parameter, perhaps by the start of its name.
func (n *Node) HasArgument(parameter string) bool {
	return slices.ContainsFunc(n.Args, func(arg *Node) bool {
		return arg.ArgName != "" && strings.HasPrefix(parameter, arg.ArgName)
	})
}
