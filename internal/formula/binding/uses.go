package binding

import (
	"slices"

	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
)

// A Use says how an input enters the terms of a model. It is zero for one that is only in an offset.
type Use struct {
	Smoothly bool // as a number, as in x or log(x)
	// Levels is the most levels of a factor or condition that it enters, as in g, factor(k) or I(x > 0).
	Levels int
}

// Uses returns the use of each of [Bound.Inputs].
func (b *Bound) Uses() []Use {
	uses := make([]Use, len(b.inputs))
	index := codesOf(lists.Map(b.inputs, func(input Input) string { return input.Name }))
	for _, t := range b.terms {
		for _, p := range t.variables {
			v := &b.variables[p.variable]
			for _, x := range v.operands() {
				levels := 0
				if x.factor != nil {
					levels = len(x.factor.levels)
				}
				x.node.Walk(func(n *syntax.Node) bool {
					if i := index[n.Text] - 1; n.Kind == syntax.NameNode && i >= 0 {
						uses[i].Smoothly = uses[i].Smoothly || levels == 0
						uses[i].Levels = max(uses[i].Levels, levels)
					}
					return !isSummary(n)
				})
			}
		}
	}
	return uses
}

// LevelsOf returns the levels of the first factor in the model that is made of one input alone.
// The reference level comes first.
func (b *Bound) LevelsOf(input string) []string {
	for _, v := range b.variables {
		for _, x := range v.operands() {
			if f := x.factor; f != nil && v.role == inTerm && x.input >= 0 && b.inputs[x.input].Name == input {
				return movedToFront(f.levels, f.contrast.reference)
			}
		}
	}
	return nil
}

// operands returns the inputs of a smooth, which may be both numbers and a factor, and otherwise the variable itself.
func (v *variable) operands() []*expr {
	if v.smooth() != nil {
		return v.basis.smooth.inputs
	}
	whole := *v.expr
	whole.node = v.node
	return []*expr{&whole}
}

// inputsOf returns the inputs from which a variable's value in a row is computed.
func (b *Bound) inputsOf(variable int) (names []string) {
	b.variables[variable].node.Walk(func(n *syntax.Node) bool {
		isInput := n.Kind == syntax.NameNode && b.inputIndex(n.Text) >= 0
		if isInput && !slices.Contains(names, n.Text) {
			names = append(names, n.Text)
		}
		return !isSummary(n)
	})
	return names
}

// inputIndex returns the position of a column among the inputs, or -1.
func (b *Bound) inputIndex(name string) int {
	return slices.IndexFunc(b.inputs, func(input Input) bool { return input.Name == name })
}
