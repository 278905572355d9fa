package mixed

import (
	"github.com/goglm/goglm/internal/vec"
)

// This file has the small matrices over the effects of one row, which are stored as slices of rows.

func newSquare(size int) [][]float64 { return newVectors(size, size) }

// newVectors returns so many vectors of zeros.
func newVectors(count, length int) [][]float64 {
	all, vectors := make([]float64, count*length), make([][]float64, count)
	for i := range vectors {
		vectors[i] = all[i*length:][:length:length]
	}
	return vectors
}

func transposed(m [][]float64) [][]float64 {
	t := newSquare(len(m))
	for i, row := range m {
		for j, value := range row {
			t[j][i] = value
		}
	}
	return t
}

func product(a, b [][]float64) [][]float64 {
	c := newSquare(len(a))
	for i, row := range a {
		for k, value := range row {
			vec.AddScaled(c[i], c[i], value, b[k])
		}
	}
	return c
}

// pick returns the elements at some places.
func pick[T any](all []T, places []int) []T {
	picked := make([]T, len(places))
	for k, place := range places {
		picked[k] = all[place]
	}
	return picked
}
