package binding

import (
	"strconv"
	"strings"

	"github.com/goglm/goglm/internal/formula/basis"
	"github.com/goglm/goglm/internal/formula/syntax"
)

type contrastKind uint8

const (
	defaultContrast contrastKind = iota // polynomial for an ordered factor, else treatment
	treatmentContrast
	sumContrast
	helmertContrast
	polynomialContrast
	stepContrast // a column for the step up to each level but the first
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
func (c *compiler) withContrast(n *syntax.Node) *expr {
	args := matchArguments(n, 1, "object", "contr", "base")
	x := c.observedFactor(c.anyFactor(args[0]))
	f, contr, base := *x.factor, args[1], args[2]
	if contr == nil && base == nil {
		return x
	}
	if contr == nil {
		contr = &syntax.Node{Kind: syntax.NameNode, Position: base.Position, Text: "treatment"}
	}
	name := strings.TrimPrefix(contr.Text, "contr.")
	kind, ok := contrastKinds[name]
	if !ok {
		fail(contr, "%s is not a contrast; use contr.treatment, contr.SAS, contr.sum, contr.helmert or contr.poly",
			contr.Brief())
	}
	if contr.Kind == syntax.CallNode {
		inner := matchArguments(contr, 1, "n", "base")
		base = inner[1]
		if c.constant(inner[0]) != float64(len(f.levels)) {
			fail(inner[0], "%s has %d levels in the fitted rows", args[0].Brief(), len(f.levels))
		}
	}
	if base != nil && name != "treatment" {
		fail(base, "only contr.treatment has a base")
	}
	f.contrast = contrast{kind: kind, numbered: contr.Kind == syntax.CallNode}
	if base != nil {
		f.contrast.reference = c.chosenLevel(base, &f, false)
	}
	if name == "SAS" {
		f.contrast.reference = len(f.levels) - 1
	}
	return withSameCodes(n, x, f)
}

func (f *factor) contrastKind() contrastKind {
	switch {
	case f.contrast.kind != defaultContrast:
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
	case stepContrast:
		return f.levels[column+1] + "-" + f.levels[column]
	case polynomialContrast:
		if column < 3 {
			return [...]string{".L", ".Q", ".C"}[column]
		}
		return "^" + strconv.Itoa(column+1)
	}
	return strconv.Itoa(column + 1)
}

// contrastRows returns the matrix of a contrast other than treatment, with a row for each code.
// Row 0, for a missing value, is zero.
func (f *factor) contrastRows() [][]float64 {
	k, kind := len(f.levels), f.contrastKind()
	var scores basis.Polynomials
	if kind == polynomialContrast {
		scores = equallySpacedPolynomials(k)
	}
	rows := [][]float64{make([]float64, k-1)}
	for level := range k {
		row := make([]float64, k-1)
		switch {
		case kind == polynomialContrast:
			scores.Fill(row, 1, []float64{float64(level)})
		case kind == stepContrast:
			fill(row[:level], 1)
		case kind == helmertContrast:
			fill(row[level:], -1)
			if level > 0 {
				row[level-1] = float64(level)
			}
		case level == k-1: // the sum contrast's last level
			fill(row, -1)
		default:
			row[level] = 1
		}
		rows = append(rows, row)
	}
	return rows
}

// equallySpacedPolynomials returns all the orthonormal polynomials over the points 0 to k - 1.
func equallySpacedPolynomials(k int) basis.Polynomials {
	return basis.Orthonormal(k-1, float64(k), float64(k-1)/2, func(f func(float64) float64) (sum float64) {
		for point := range k {
			sum += f(float64(point))
		}
		return sum
	})
}
