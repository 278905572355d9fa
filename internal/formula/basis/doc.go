// Package basis evaluates the functions behind poly, bs and ns: orthonormal polynomials, B-splines and
// natural cubic splines. It is only arithmetic; package binding chooses the knots and reads the rows.
package basis

// A Func evaluates the functions of a basis at each x. It puts function j at xᵢ in dst[j*stride+i].
// It does not allocate, and is safe for concurrent use.
type Func func(dst []float64, stride int, x []float64)
