// Package smooth has the bases of penalised splines, and their penalties: thin plate (Wood 2003), cubic, cyclic and
// monotone splines, and tensor products.
//
// No basis has the constant function, which the model's intercept supplies. All but the monotone one are rotated so
// that their penalties are diagonal. The functions that a penalty leaves alone are then columns of their own, and a
// very large smoothing parameter costs no digits.
//
// What is learned from the data is a [State]. It holds the result of every eigendecomposition, whose signs could
// differ between machines, so a saved model has the same basis everywhere.
package smooth

import (
	"errors"
	"slices"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
)

// A Basis is a set of functions of one or more variables. It is safe for concurrent use.
type Basis interface {
	// Width returns the number of functions.
	Width() int
	// Fill sets each dst[j] that is not nil to function j, less shift[j], at the points x[0][i], x[1][i], ...
	Fill(dst, x [][]float64, shift []float64, scratch *Scratch)
	// Penalties returns the rows of R for each penalty ‖Rβ‖², which measures roughness in the variables' own units.
	// The rows of one penalty are independent. Two penalties share a function only through rows of one element.
	Penalties() [][]linalg.Sparse
}

// A State is what a basis learned from the data.
type State struct {
	// Knots has the coordinates of the knots, by variable.
	Knots [][]float64 `json:"knots"`
	// Functions describes each function by a number for each knot. For a cubic spline that is its value there. For a
	// thin plate it is the weight of the radial function, and the coefficients of a linear trend follow.
	Functions [][]float64 `json:"functions,omitempty"`
	// Roughness has the penalty of each function.
	Roughness []float64 `json:"roughness,omitempty"`
	// Saturated says that there is a function for each distinct point of the data.
	Saturated bool `json:"saturated,omitempty"`
}

func (s *State) add(function []float64, roughness float64) {
	s.Functions = append(s.Functions, function)
	s.Roughness = append(s.Roughness, roughness)
}

// ErrInvalid says that the knots are too close or too far apart to work with, or that a saved State is damaged.
var ErrInvalid = errors.New("the basis cannot be computed")

// valid reports whether a state has so many variables, and functions with so many extra numbers beyond the knots.
func (s *State) valid(variables, extra int) bool {
	if s == nil || len(s.Knots) != variables || len(s.Roughness) != len(s.Functions) {
		return false
	}
	knots := len(s.Knots[0])
	if knots < MinKnots || knots > MaxPoints || variables == 1 && !Increasing(s.Knots[0]) {
		return false
	}
	return allHave(s.Knots, knots) && allHave(s.Functions, knots+extra) && vec.Finite(s.Roughness) &&
		!slices.ContainsFunc(s.Roughness, func(r float64) bool { return r < 0 })
}

// allHave reports whether each vector has so many elements, all finite.
func allHave(vectors [][]float64, size int) bool {
	return !slices.ContainsFunc(vectors, func(v []float64) bool { return len(v) != size || !vec.Finite(v) })
}

// Increasing reports whether each value is above the one before.
func Increasing(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if !(values[i] > values[i-1]) {
			return false
		}
	}
	return true
}

// Scratch is the working memory of [Basis.Fill]. The zero value is ready for use, and it allocates only to grow.
type Scratch struct {
	pieces  []int32
	offsets []float64
	vectors Vectors
}

// Vectors is a reusable set of vectors.
type Vectors struct {
	memory []float64
	views  [][]float64
}

// Resize returns count vectors of a length, which may hold anything.
func (v *Vectors) Resize(count, length int) [][]float64 {
	v.memory, v.views = resized(v.memory, count*length), resized(v.views, count)
	for j := range v.views {
		v.views[j] = v.memory[j*length:][:length]
	}
	return v.views
}

func resized[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }
