package syntax

import (
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/lists"
)

// Update returns a formula changed as R's update does. In the change, such as
// ". ~ . + x" or "~ . - g", a "." stands for the same side of the old formula.
// Absorbed effects stay unless the change has a bar, after which "." stands for them.
func Update(formula, change string) (*Formula, error) {
	old, err := Parse(formula)
	if err != nil {
		return nil, err
	}
	f, err := Parse(change)
	if err != nil {
		return nil, err
	}
	f.Right = f.Right.replacingDot(old.Right)
	if f.Left == nil {
		f.Left = old.Left
	} else if old.Left != nil {
		f.Left = f.Left.replacingDot(old.Left)
	}
	if f.Absorbed == nil {
		f.Absorbed = old.Absorbed
	} else if old.Absorbed != nil {
		f.Absorbed = f.Absorbed.replacingDot(old.Absorbed)
	}
	f, err = Parse(f.String()) // so that an error points into the whole formula
	if err != nil {
		return nil, err
	}
	x, err := f.ExpandForFit(nil)
	if err != nil {
		return nil, err
	}
	return Parse(x.simplified())
}

// simplified writes the formula as a plain sum of its terms, offsets and random terms.
func (x *Expansion) simplified() string {
	terms := lists.Map(x.Terms, func(t Term) string {
		return strings.Join(lists.Map([]rune(t), func(v rune) string { return x.Variables[v].Bracketed() }), ":")
	})
	terms = append(terms, lists.Map(x.Offsets, func(v rune) string { return x.Variables[v].String() })...)
	if len(terms) == 0 && len(x.Random) > 0 {
		terms = append(terms, "1")
	}
	bars := lists.Map(x.Random, func(t RandomTerm) string { return t.Bar.Bracketed() })
	text := strings.Join(append(terms, slices.Compact(bars)...), " + ")
	if text == "" {
		text = "1"
	}
	if !x.Intercept {
		text += " - 1"
	}
	if len(x.Absorbed) > 0 {
		text += " | " + strings.Join(lists.Map(x.Absorbed, func(g Grouping) string { return g.join("^") }), " + ")
	}
	if x.formula.Left == nil {
		return "~ " + text
	}
	return x.formula.Left.String() + " ~ " + text
}

// replacingDot returns a copy of n with another node in place of each ".". The copy is printed and parsed again,
// so an operation gets brackets where it becomes an operand.
func (n *Node) replacingDot(with *Node) *Node {
	if n.Kind == DotNode {
		return with
	}
	replaced := *n
	replaced.Args = lists.Map(n.Args, func(arg *Node) *Node {
		if isDot(arg) && n.isOperation() && with.isOperation() {
			return &Node{Kind: OperatorNode, Text: "(", Args: []*Node{with}}
		}
		return arg.replacingDot(with)
	})
	return &replaced
}
