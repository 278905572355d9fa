package formula

import (
	"context"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
)

type contrastKind uint8

const (
	usualContrast contrastKind = iota // polynomial for an ordered factor, else treatment
	treatmentContrast
	sumContrast
	helmertContrast
	polynomialContrast
)

var contrastKinds = map[string]contrastKind{
	"treatment": treatmentContrast, "SAS": treatmentContrast,
	"sum": sumContrast, "helmert": helmertContrast, "poly": polynomialContrast,
}

// A contrast codes k levels in k - 1 columns.
type contrast struct {
	kind      contrastKind
	reference int  // the index of the level that a treatment contrast leaves out
	numbered  bool // treatment columns are named by position, not by label
}

// withContrast compiles C(g, contr.sum) and its other spellings: sum, "contr.sum" and contr.sum(4).
func (c *compiler) withContrast(n *node) *expr {
	args := match(n, 1, "object", "contr", "base")
	x := c.observedFactor(c.anyFactor(args[0]))
	f, contr, base := *x.factor, args[1], args[2]
	if contr == nil && base == nil {
		return x
	}
	if contr == nil {
		contr = &node{kind: nameNode, position: base.position, text: "treatment"}
	}
	name := strings.TrimPrefix(contr.text, "contr.")
	kind, ok := contrastKinds[name]
	if !ok {
		fail(contr, "%s is not a contrast; use contr.treatment, contr.SAS, contr.sum, contr.helmert or contr.poly", contr.brief())
	}
	if contr.kind == callNode {
		inner := match(contr, 1, "n", "base")
		if base = inner[1]; c.constant(inner[0]) != float64(len(f.levels)) {
			fail(inner[0], "%s has %d levels in the fitted rows", args[0].brief(), len(f.levels))
		}
	}
	if base != nil && name != "treatment" {
		fail(base, "only contr.treatment has a base")
	}
	f.contrast = contrast{kind: kind, numbered: contr.kind == callNode}
	if base != nil {
		f.contrast.reference = c.chosenLevel(base, &f, false)
	}
	if name == "SAS" {
		f.contrast.reference = len(f.levels) - 1
	}
	return redescribed(n, x, f)
}

func (f *factor) contrastKind() contrastKind {
	switch {
	case f.contrast.kind != usualContrast:
		return f.contrast.kind
	case f.ordered:
		return polynomialContrast
	}
	return treatmentContrast
}

// contrastName returns what a column of the contrast adds to the variable's label.
func (f *factor) contrastName(column int) string {
	switch f.contrastKind() {
	case treatmentContrast:
		if column >= f.contrast.reference {
			column++
		}
		if !f.contrast.numbered {
			return f.levels[column]
		}
	case polynomialContrast:
		if column < 3 {
			return [...]string{".L", ".Q", ".C"}[column]
		}
		return "^" + strconv.Itoa(column+1)
	}
	return strconv.Itoa(column + 1)
}

// contrastRows returns the columns of a contrast other than treatment for each level's code.
func (f *factor) contrastRows() [][]float64 {
	k := len(f.levels)
	var scores polynomials
	if f.contrastKind() == polynomialContrast {
		steps := run{values: floats.Span(make([]float64, k), 0, float64(k-1))}
		scores = sample{&rowSet{ctx: context.Background()}, func(*rowSet) run { return steps }}.orthonormal(k - 1)
	}
	rows := [][]float64{make([]float64, k-1)}
	for level := range k {
		row := make([]float64, k-1)
		switch kind := f.contrastKind(); {
		case kind == polynomialContrast:
			scores.fill(row, float64(level))
		case kind == helmertContrast:
			if fill(row[level:], -1); level > 0 {
				row[level-1] = float64(level)
			}
		case level == k-1:
			fill(row, -1)
		default:
			row[level] = 1
		}
		rows = append(rows, row)
	}
	return rows
}
