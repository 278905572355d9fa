package design

import (
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/table"
)

// A Spec describes a model matrix without holding it. Each column belongs to
// the intercept, to one Dense or to one Group.
type Spec struct {
	Rows, Columns int
	Intercept     bool // column 0 is all ones
	Dense         []Dense
	Groups        []Group
	// Sections, unless nil, has the columns of each linear predictor after the first.
	Sections []Section
}

// Dense is a column with a value in every row.
type Dense struct {
	Column int
	Values table.Numbers
}

// A Group is a set of columns of which at most one is not zero in any row: the
// dummies of a factor or of crossed factors, perhaps times a number.
type Group struct {
	// Codes gives each row's cell. Cell 0 stands for a missing value.
	Codes []int32
	// Columns gives each cell's column, or -1 for a cell that has none, such as
	// cell 0 and a reference level. No two cells share a column.
	Columns []int
	// Slope is the value that a row has in its cell's column. Nil means 1.
	Slope table.Numbers
	// Absorbed says that the columns are fitted, but not reported. See [Spec.Absorbing].
	Absorbed bool
	// Within, which may be nil, is for a group that is nested in others, as an interaction is in its factors. Given the
	// codes of such a group, it returns the code that goes with each cell that has a column. Otherwise it returns nil.
	Within func(codes []int32) []int32
}

// AppendRow appends the elements of a row that are not zero, in no set order.
func (s Spec) AppendRow(dst linalg.Sparse, row int) linalg.Sparse {
	if s.Intercept {
		dst = append(dst, linalg.Entry{Column: 0, Value: 1})
	}
	for _, d := range s.Dense {
		if value := d.Values.At(row); value != 0 {
			dst = append(dst, linalg.Entry{Column: d.Column, Value: value})
		}
	}
	for _, g := range s.Groups {
		if column := g.Columns[g.Codes[row]]; column >= 0 {
			value := 1.0
			if g.Slope != nil {
				value = g.Slope.At(row)
			}
			dst = append(dst, linalg.Entry{Column: column, Value: value})
		}
	}
	return dst
}
