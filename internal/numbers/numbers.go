// Package numbers has the forms in which a column of numbers is stored: a slice, a Gota series and a
// column of a matrix. A fit reads them where they are, a block at a time, so that it copies no data.
package numbers

import (
	"math"

	"github.com/goglm/goglm/internal/vec"
)

// A Column has the methods of table.Numbers, so either can be assigned to the other.
type Column interface {
	Len() int
	At(row int) float64
	Read(dst []float64, from int, shift float64)
}

// Floats is a slice as a Column.
type Floats []float64

// Len returns the number of rows.
func (f Floats) Len() int { return len(f) }

// At returns the value in a row.
func (f Floats) At(row int) float64 { return f[row] }

// Read sets dst[i] to f[from+i] - shift.
func (f Floats) Read(dst []float64, from int, shift float64) {
	vec.Shift(dst, f[from:from+len(dst)], shift)
}

// Strided is a column of a matrix that is stored row by row.
type Strided struct {
	Data                 []float64 // from the column's first element on
	Rows, Stride, Column int
}

// Len returns the number of rows.
func (s Strided) Len() int { return s.Rows }

// At returns the value in a row.
func (s Strided) At(row int) float64 { return s.Data[row*s.Stride] }

// Read sets dst[i] to At(from+i) - shift.
func (s Strided) Read(dst []float64, from int, shift float64) {
	at := from * s.Stride
	for i := range dst {
		dst[i] = s.Data[at] - shift
		at += s.Stride
	}
}

// Copy returns all the values in a new slice.
func Copy(c Column) []float64 {
	values := make([]float64, c.Len())
	c.Read(values, 0, 0)
	return values
}

// Contiguous copies a column of a frame or a matrix, whose values do not lie next to each other.
// That pays after some tens of passes over it. Any other column is returned as it is.
func Contiguous(c Column) Column {
	switch c.(type) {
	case GotaFloats, GotaInts, Strided:
		return Floats(Copy(c))
	}
	return c
}

// EachBlock calls visit with the values of each block of rows, in order. It reuses the slice.
func EachBlock(c Column, blockRows int, visit func(from int, values []float64)) {
	buffer := make([]float64, min(blockRows, c.Len()))
	for from := 0; from < c.Len(); from += blockRows {
		values := buffer[:min(blockRows, c.Len()-from)]
		c.Read(values, from, 0)
		visit(from, values)
	}
}

// AllMissing reports whether every value is NaN.
func AllMissing(c Column) bool {
	for row := range c.Len() {
		if !math.IsNaN(c.At(row)) {
			return false
		}
	}
	return true
}

// KnownFinite reports whether a column is known, without being read, to have no missing or infinite value.
func KnownFinite(c Column) bool {
	known, ok := c.(interface{ KnownFinite() bool })
	return ok && known.KnownFinite()
}

// A Derived column is worked out from arrays as it is read.
type Derived interface {
	// AppendArrays appends those arrays.
	AppendArrays(dst []vec.Array) []vec.Array
}

// AppendArrays appends the memory that reading a column touches, as far as that is known, for prefetching.
func AppendArrays(dst []vec.Array, c Column) []vec.Array {
	switch c := c.(type) {
	case Floats:
		return append(dst, vec.ArrayOf(c))
	case GotaFloats:
		return append(dst, vec.ArrayOf(c))
	case GotaInts:
		return append(dst, vec.ArrayOf(c))
	case Strided:
		return append(dst, vec.ShareOf(c.Data, c.Stride, c.Column))
	case Derived:
		return c.AppendArrays(dst)
	}
	return dst
}
