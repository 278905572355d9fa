package table

import (
	"math"

	"github.com/goglm/goglm/internal/vec"
)

// Numbers is a read-only column of numbers, with NaN for a missing value. It
// lets a fit read data where they lie, one cached block at a time.
// Implementations are safe for concurrent use.
type Numbers interface {
	Len() int
	At(row int) float64
	// Read sets dst[i] to At(from+i) - shift.
	Read(dst []float64, from int, shift float64)
}

// Floats is a slice seen as Numbers.
type Floats []float64

// Len returns the number of rows.
func (f Floats) Len() int { return len(f) }

// At returns the value in a row.
func (f Floats) At(row int) float64 { return f[row] }

// Read sets dst[i] to f[from+i] - shift.
func (f Floats) Read(dst []float64, from int, shift float64) {
	vec.Shift(dst, f[from:from+len(dst)], shift)
}

// ReadAll returns a fresh copy of all the values.
func ReadAll(numbers Numbers) []float64 {
	values := make([]float64, numbers.Len())
	numbers.Read(values, 0, 0)
	return values
}

// Packed copies a column that lies spread out in a frame or a matrix, which
// repays itself after some tens of readings. It returns any other column as it is.
func Packed(numbers Numbers) Numbers {
	switch numbers.(type) {
	case gotaFloats, gotaInts, strided:
		return Floats(ReadAll(numbers))
	}
	return numbers
}

func allMissing(numbers Numbers) bool {
	for row := range numbers.Len() {
		if !math.IsNaN(numbers.At(row)) {
			return false
		}
	}
	return true
}

// Memory returns where some rows of a column lie, if they lie together, so that a pass can fetch them ahead of time.
func Memory(numbers Numbers, from, to int) vec.Span {
	switch n := numbers.(type) {
	case Floats:
		return vec.SpanOf(n[from:to])
	case gotaFloats:
		return vec.SpanOf(n[from:to])
	case gotaInts:
		return vec.SpanOf(n[from:to])
	case strided: // each column takes its share of the rows
		start := from*n.stride + (to-from)*n.column - n.column
		return vec.SpanOf(n.data[max(start, 0):min(start+to-from, len(n.data))])
	}
	return vec.Span{}
}
