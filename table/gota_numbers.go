package table

import (
	"math"

	"github.com/goglm/goglm/internal/vec"
)

// These types show the elements of Gota's series as Numbers.
type (
	gotaFloats []vec.FlaggedFloat
	gotaInts   []vec.FlaggedInt
	gotaBools  []flaggedBool
)

func unlessMissing(value float64, missing bool) float64 {
	if missing {
		return math.NaN()
	}
	return value
}

func (g gotaFloats) Len() int           { return len(g) }
func (g gotaFloats) At(row int) float64 { return unlessMissing(g[row].Value, g[row].Missing) }

func (g gotaFloats) Read(dst []float64, from int, shift float64) {
	vec.ShiftFloats(dst, g[from:from+len(dst)], shift)
}

func (g gotaInts) Len() int           { return len(g) }
func (g gotaInts) At(row int) float64 { return unlessMissing(float64(g[row].Value), g[row].Missing) }

func (g gotaInts) Read(dst []float64, from int, shift float64) {
	vec.ShiftInts(dst, g[from:from+len(dst)], shift)
}

func (g gotaBools) Len() int { return len(g) }
func (g gotaBools) At(row int) float64 {
	return unlessMissing(float64(bit(g[row].Value)), g[row].Missing)
}

func (g gotaBools) Read(dst []float64, from int, shift float64) {
	for i := range dst {
		dst[i] = g.At(from+i) - shift
	}
}

// bit compiles to no branch, which random data would mispredict.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
