package gibbs

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/goglm/goglm/internal/vec"
)

func newRows(rows, columns int) [][]float64 {
	out := make([][]float64, rows)
	for i := range out {
		out[i] = make([]float64, columns)
	}
	return out
}

// A symmetric is a symmetric matrix or its Cholesky factor L, in the lower triangle.
// It goes to LAPACK directly, since mat.Cholesky allocates and estimates a condition number each time.
type symmetric struct {
	n    int
	data []float64
}

func newSymmetric(n int) symmetric { return symmetric{n, make([]float64, n*n)} }

func gramOf(x [][]float64) symmetric {
	s := newSymmetric(len(x))
	for a := range x {
		for b := range a + 1 {
			s.row(a)[b] = vec.Dot(x[a], x[b])
		}
	}
	return s
}

func (s symmetric) row(i int) []float64 { return s.data[i*s.n:][:s.n] }

func (s symmetric) clone() symmetric { return symmetric{s.n, slices.Clone(s.data)} }

// addOuter adds scale·vvᵀ.
func (s symmetric) addOuter(scale float64, v []float64) {
	blas64.Implementation().Dsyr(blas.Lower, s.n, scale, v, 1, s.data, s.n)
}

// factor replaces the matrix by L.
func (s symmetric) factor() error {
	if _, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: s.n, Stride: s.n, Data: s.data}); !ok {
		return errors.New("a conditional variance is lost to rounding: " +
			"drop terms that nearly determine the response or each other")
	}
	return nil
}

// forward sets v to L⁻¹v.
func (s symmetric) forward(v []float64) { s.solve(blas.NoTrans, v) }

// backward sets v to L⁻ᵀv, which turns standard Gaussian noise into noise whose precision is the matrix.
func (s symmetric) backward(v []float64) { s.solve(blas.Trans, v) }

func (s symmetric) solve(transpose blas.Transpose, v []float64) {
	blas64.Implementation().Dtrsv(blas.Lower, transpose, blas.NonUnit, s.n, s.data, s.n, v, 1)
}
