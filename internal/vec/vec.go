// Package vec holds the vector primitives.
package vec

import "math"

// FlaggedFloat is a number stored beside a flag, as Gota stores it.
type FlaggedFloat struct {
	Value   float64
	Missing bool
}

// FlaggedInt is an integer stored beside a flag, as Gota stores it.
type FlaggedInt struct {
	Value   int
	Missing bool
}

// Shift sets dst to x - shift.
func Shift(dst, x []float64, shift float64) {
	for i := range dst {
		dst[i] = x[i] - shift
	}
}

// ShiftFloats sets dst to x - shift, and to NaN where x is missing.
func ShiftFloats(dst []float64, x []FlaggedFloat, shift float64) {
	for i := range dst {
		dst[i] = x[i].Value - shift
		if x[i].Missing {
			dst[i] = math.NaN()
		}
	}
}

// ShiftInts sets dst to x - shift, and to NaN where x is missing.
func ShiftInts(dst []float64, x []FlaggedInt, shift float64) {
	for i := range dst {
		dst[i] = float64(x[i].Value) - shift
		if x[i].Missing {
			dst[i] = math.NaN()
		}
	}
}

// Mul sets dst to a * b.
func Mul(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Exp sets dst to exp(x).
func Exp(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Exp(x[i])
	}
}

// Log sets dst to log(x).
func Log(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log(x[i])
	}
}

// Log1p sets dst to log(1 + x).
func Log1p(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log1p(x[i])
	}
}

// Dot returns the sum of a * b.
func Dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// Finite reports whether x holds no NaN and no infinity.
func Finite(x []float64) bool {
	for _, v := range x {
		if v-v != 0 {
			return false
		}
	}
	return true
}
