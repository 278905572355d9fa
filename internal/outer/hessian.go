package outer

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
)

// These are eigenvalues of a Hessian that has been scaled to a unit diagonal.
const (
	// flatCurvature is the least that differences of gradients can tell from zero.
	flatCurvature = 1e-9
	// negativeCurvature is more negative than the error of those differences.
	negativeCurvature = -1e-4
)

// An Inverse is the inverse of a modified Hessian, in which each eigenvalue is replaced by its absolute value.
type Inverse struct {
	// Root has vectors whose outer products add up to the inverse. They are zero in the parameters that are held.
	Root [][]float64

	hessian  *mat.SymDense
	duals    [][]float64 // if the Hessian was modified, vectors whose outer products add up to the modified one
	downhill []float64   // a direction of negative curvature, about a standard error long, or nil
}

// Invert inverts a Hessian in the parameters that are not held.
func Invert(hessian *mat.SymDense, held []bool) *Inverse {
	const minDiagonal = 1e-150 // It keeps the products of two scales finite.
	var free []int
	var scale []float64
	for j, isHeld := range held {
		if !isHeld {
			free = append(free, j)
			scale = append(scale, 1/math.Sqrt(max(math.Abs(hessian.At(j, j)), minDiagonal)))
		}
	}
	inverse := &Inverse{hessian: hessian}
	if len(free) == 0 {
		return inverse
	}
	scaled := mat.NewSymDense(len(free), nil)
	for b, j := range free {
		for a, i := range free[:b+1] {
			scaled.SetSym(a, b, hessian.At(i, j)*scale[a]*scale[b])
		}
	}
	column := func(vectors mat.Matrix, k int, factor, power float64) []float64 {
		full := make([]float64, len(held))
		for a, j := range free {
			full[j] = vectors.At(a, k) * factor * math.Pow(scale[a], power)
		}
		return full
	}
	if root := inverseRoot(scaled); root != nil {
		for k := range free {
			inverse.Root = append(inverse.Root, column(root, k, 1, 1))
		}
		return inverse
	}
	values, vectors := linalg.Eigenpairs(scaled)
	if values == nil {
		return Invert(identity(len(held)), held)
	}
	for k, value := range values {
		size := math.Sqrt(max(math.Abs(value), flatCurvature))
		inverse.Root = append(inverse.Root, column(vectors, k, 1/size, 1))
		inverse.duals = append(inverse.duals, column(vectors, k, size, -1))
		if k == 0 && value < negativeCurvature {
			inverse.downhill = column(vectors, k, 1/size, 1)
		}
	}
	return inverse
}

func identity(size int) *mat.SymDense {
	m := mat.NewSymDense(size, nil)
	for j := range size {
		m.SetSym(j, j, 1)
	}
	return m
}

// inverseRoot returns the inverse of the upper Cholesky factor of a matrix,
// or nil if it is not clearly positive definite.
func inverseRoot(a *mat.SymDense) mat.Matrix {
	size := a.SymmetricDim()
	copied := blas64.Symmetric{Uplo: blas.Upper, N: size, Stride: size, Data: make([]float64, size*size)}
	copy(copied.Data, a.RawSymmetric().Data)
	factor, ok := lapack64.Potrf(copied)
	for j := range size {
		pivot := factor.Data[j*size+j]
		ok = ok && pivot*pivot > flatCurvature
	}
	if !ok || !lapack64.Trtri(factor) {
		return nil
	}
	return mat.NewTriDense(size, mat.Upper, factor.Data)
}

// At returns an element of the inverse.
func (v *Inverse) At(a, b int) (sum float64) {
	for _, root := range v.Root {
		sum += root[a] * root[b]
	}
	return sum
}

// Fall returns the fall in the criterion that a Newton step predicts from a gradient.
func (v *Inverse) Fall(gradient []float64) float64 {
	return -vec.Dot(v.descent(gradient), gradient) / 2
}

// descent returns minus the inverse times a gradient.
func (v *Inverse) descent(gradient []float64) []float64 {
	step := make([]float64, len(gradient))
	for _, root := range v.Root {
		vec.AddScaled(step, step, -vec.Dot(root, gradient), root)
	}
	return step
}

// modified returns a copy of the positive definite matrix that was inverted.
func (v *Inverse) modified() *mat.SymDense {
	m := mat.NewSymDense(v.hessian.SymmetricDim(), nil)
	if v.duals == nil {
		m.CopySym(v.hessian)
	}
	for _, dual := range v.duals {
		m.SymRankOne(m, 1, mat.NewVecDense(len(dual), dual))
	}
	return m
}

// updated returns a Hessian after the BFGS update for a move between two points. Where the criterion curves less
// than it should, the update is damped so that the result is positive definite (Powell 1978).
func updated(hessian *mat.SymDense, from, to *Point) *mat.SymDense {
	const leastShare = 0.2 // of the expected curvature along the move
	size := len(to.X)
	held := make([]bool, size)
	for j := range held {
		held[j] = hessian.At(j, j) == 0 && to.X[j] == from.X[j]
	}
	h := Invert(hessian, held).modified()
	move := mat.NewVecDense(size, linalg.Difference(to.X, from.X))
	change := mat.NewVecDense(size, linalg.Difference(to.Gradient, from.Gradient))
	var predicted mat.VecDense
	predicted.MulVec(h, move)
	expected, found := mat.Dot(move, &predicted), mat.Dot(move, change)
	if !(expected > 0) {
		return h
	}
	if found < leastShare*expected {
		weight := (1 - leastShare) * expected / (expected - found)
		change.ScaleVec(weight, change)
		change.AddScaledVec(change, 1-weight, &predicted)
		found = leastShare * expected
	}
	h.SymRankOne(h, -1/expected, &predicted)
	h.SymRankOne(h, 1/found, change)
	return h
}
