package binding

import (
	"fmt"
	"slices"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/table"
)

// A Reference names the first level of the factors that a formula makes of one column of numbers or truth values.
type Reference struct{ Column, Level string }

// withReference moves the reference level of a variable to the front, if one was stated for its column.
func (c *compiler) withReference(n *syntax.Node, x *expr) *expr {
	if x.kind != categorical || x.input < 0 || c.inputs[x.input].wasText() {
		return x
	}
	for _, stated := range c.references {
		if stated.Column == c.inputs[x.input].Name {
			c.stateOf(n).Reference = matchingLevel(x.factor.levels, stated.Level)
		}
	}
	state := c.learned[n.String()]
	if state == nil || state.Reference == "" {
		return x
	}
	i := slices.Index(x.factor.levels, c.stateOf(n).Reference)
	requireState(n, i >= 0)
	f := *x.factor
	f.levels, f.contrast.reference = movedToFront(f.levels, i), 0
	return recoded(n, x, x.factor.levels, f)
}

// wasText reports whether the input was a Text column in the table, which then gives the order of its levels.
func (input Input) wasText() bool { return input.Kind == table.Text && !input.Labels }

// matchingLevel returns the level that is the label or spells the same value, or "" if there is none.
func matchingLevel(levels []string, label string) string {
	if slices.Contains(levels, label) {
		return label
	}
	for _, level := range levels {
		if value := parseLabel(label); parseLabel(level) == value && !cell.IsLong(value) {
			return level
		}
	}
	return ""
}

func movedToFront(levels []string, i int) []string {
	return slices.Concat(levels[i:i+1], levels[:i], levels[i+1:])
}

// checkReferences fails if a column of the model has a stated reference level that took no effect.
func (c *compiler) checkReferences(variables []variable) {
	for _, stated := range c.references {
		input, isInput := c.indexOf[stated.Column]
		if !isInput || c.inputs[input].wasText() {
			continue
		}
		var levels []string
		for _, v := range variables {
			for _, x := range v.operands() {
				if x.kind == categorical && x.input == input {
					levels = append(levels, x.factor.levels...)
				}
			}
		}
		switch {
		case levels == nil:
			check(fmt.Errorf("column %q is not a factor in this formula, so it has no reference level: "+
				"write factor(%s)",
				stated.Column, syntax.Quote(stated.Column)))
		case matchingLevel(levels, stated.Level) == "":
			check(fmt.Errorf("column %q has no level %q in the fitted rows: its levels are %s",
				stated.Column, stated.Level, cell.QuoteSome(distinctLabels(levels))))
		}
	}
}
