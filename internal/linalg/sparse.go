package linalg

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// An Entry is one element of a [Sparse].
type Entry struct {
	Column int     `json:"column"`
	Value  float64 `json:"value"`
}

// Sparse is a vector over the columns of a design, in order and without its zeros.
type Sparse []Entry

// SparseOf returns the elements of a full vector that are not zero.
func SparseOf(full []float64) Sparse {
	var s Sparse
	for j, v := range full {
		if v != 0 {
			s = append(s, Entry{j, v})
		}
	}
	return s
}

// At returns the element for a column.
func (s Sparse) At(column int) float64 {
	if i, ok := slices.BinarySearchFunc(s, column, func(e Entry, j int) int { return e.Column - j }); ok {
		return s[i].Value
	}
	return 0
}

// AddTo adds scale·s to a full vector.
func (s Sparse) AddTo(full []float64, scale float64) {
	for _, e := range s {
		full[e.Column] += scale * e.Value
	}
}

// Full returns s as a vector of so many elements.
func (s Sparse) Full(size int) []float64 {
	full := make([]float64, size)
	s.AddTo(full, 1)
	return full
}

// Dot returns the product with a full vector, and the sum of the sizes of its
// terms, against which to judge whether the product is zero.
func (s Sparse) Dot(full []float64) (sum, size float64) {
	for _, e := range s {
		term := e.Value * full[e.Column]
		sum += term
		size += math.Abs(term)
	}
	return sum, size
}

// Sorted puts the elements in column order, in place, and returns them.
func (s Sparse) Sorted() Sparse {
	slices.SortFunc(s, func(a, b Entry) int { return a.Column - b.Column })
	return s
}

// Substitute returns the linear form s in other variables, given each of its own variables as a form in those.
func (s Sparse) Substitute(variables []Sparse) Sparse {
	var terms Sparse
	for _, e := range s {
		for _, f := range variables[e.Column] {
			terms = append(terms, Entry{f.Column, e.Value * f.Value})
		}
	}
	return terms.merged()
}

// Minus returns s - other. Neither need be sorted.
func (s Sparse) Minus(other Sparse) Sparse { return s.Plus(-1, other) }

// Plus returns s + scale·other. Neither need be sorted.
func (s Sparse) Plus(scale float64, other Sparse) Sparse {
	terms := slices.Clone(s)
	for _, e := range other {
		terms = append(terms, Entry{e.Column, scale * e.Value})
	}
	return slices.DeleteFunc(terms.merged(), func(e Entry) bool { return e.Value == 0 })
}

// merged sorts some terms in place, and adds up those of one column.
func (s Sparse) merged() Sparse {
	slices.SortStableFunc(s, func(a, b Entry) int { return a.Column - b.Column })
	merged := s[:0]
	for _, e := range s {
		if last := len(merged) - 1; last >= 0 && merged[last].Column == e.Column {
			merged[last].Value += e.Value
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// MaxAbs returns the largest absolute value of a vector, and zero for an empty one.
func MaxAbs(v []float64) float64 {
	least, most := vec.Range(v)
	return max(-least, most, 0)
}

// Difference returns a - b.
func Difference(a, b []float64) []float64 {
	d := make([]float64, len(a))
	vec.AddScaled(d, a, -1, b)
	return d
}
