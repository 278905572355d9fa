package binding

import (
	"math"

	"github.com/goglm/goglm/internal/formula/basis"
	"github.com/goglm/goglm/internal/formula/syntax"
)

// A basisMatrix gives a variable several columns. Exactly one of fill, columns and smooth is set.
type basisMatrix struct {
	width int
	names []string // what each column adds to the variable's label; nil to number them

	fill    basis.Func // for a basis in one number
	columns []*expr    // for a polynomial in several numbers
	smooth  *smoothBasis
}

// fillRow sets dst to the columns in the block's first row, where the variable's own expression is x.
func (s *basisMatrix) fillRow(b *block, dst []float64, x float64) {
	switch {
	case s.smooth != nil:
		s.smooth.fillRow(b, dst)
	case s.columns != nil:
		for j, column := range s.columns {
			dst[j] = column.at(b)
		}
	default:
		row := b.numbers.push(1)
		row[0] = x
		s.fill(dst, 1, row)
		b.numbers.pop()
	}
}

// largestMagnitude returns the expression of a variable whose basis has several inputs.
// Its value serves only to be missing or infinite wherever one of them is.
func largestMagnitude(n *syntax.Node, inputs []*expr) *expr {
	largest := constantExpr(n, numeric, 0)
	for _, x := range inputs {
		largest = binary(n, numeric, largest, x, func(a, b float64) float64 { return max(a, math.Abs(b)) })
	}
	return largest
}

// smooth returns the variable's smooth, or nil if it is anything else.
func (v *variable) smooth() *smoothBasis {
	if v.basis == nil {
		return nil
	}
	return v.basis.smooth
}
