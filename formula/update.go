package formula

import (
	"strings"

	"github.com/goglm/goglm/internal/lists"
)

// Update returns the formula changed as R's update does. In the change, such as
// ". ~ . + x" or "~ . - g", a "." stands for the same side of the old formula.
func (b *Bound) Update(change string) (*Formula, error) {
	old, err := Parse(b.String())
	if err != nil {
		return nil, err
	}
	f, err := Parse(change)
	if err != nil {
		return nil, err
	}
	f.predictors = f.predictors.replacingDot(&node{kind: operatorNode, text: "(", args: []*node{old.predictors}})
	if f.response == nil {
		f.response = old.response
	} else if old.response != nil {
		f.response = f.response.replacingDot(old.response)
	}
	if f, err = Parse(f.String()); err != nil { // so that an error points into the whole formula
		return nil, err
	}
	x, err := f.expand(nil)
	if err != nil {
		return nil, withText(err, f.text)
	}
	terms := lists.Map(x.terms, func(t term) string {
		return strings.Join(lists.Map([]rune(t), func(v rune) string { return x.variables[v].String() }), ":")
	})
	terms = append(terms, lists.Map(x.offsets, func(v rune) string { return x.variables[v].String() })...)
	text := strings.Join(terms, " + ")
	if text == "" {
		text = "1"
	}
	if !x.intercept {
		text += " - 1"
	}
	if f.response == nil {
		return Parse("~ " + text)
	}
	return Parse(f.response.String() + " ~ " + text)
}

func withText(fault error, text string) (err error) {
	defer rescue(&err, text)
	check(fault)
	return nil
}

func (n *node) replacingDot(with *node) *node {
	if n.kind == dotNode {
		return with
	}
	replaced := *n
	replaced.args = lists.Map(n.args, func(arg *node) *node { return arg.replacingDot(with) })
	return &replaced
}

// A Use says how an input enters the terms of a model. It is zero for one that is only in an offset.
type Use struct {
	Smoothly bool // through numbers, as in x or log(x)
	// Levels is the most levels of a factor or condition that it enters, as in g, factor(k) or I(x > 0).
	Levels int
}

// Uses returns the use of each of [Bound.Inputs].
func (b *Bound) Uses() []Use {
	uses, index := make([]Use, len(b.inputs)), positions(lists.Map(b.inputs, func(input Input) string { return input.Name }))
	for _, t := range b.terms {
		for _, p := range t.parts {
			v := &b.variables[p.variable]
			levels := 0
			if v.expr.factor != nil {
				levels = len(v.expr.factor.levels)
			}
			v.node.walk(func(n *node) bool {
				if i := index[n.text] - 1; n.kind == nameNode && i >= 0 {
					uses[i] = Use{uses[i].Smoothly || levels == 0, max(uses[i].Levels, levels)}
				}
				return !n.isSummary()
			})
		}
	}
	return uses
}
