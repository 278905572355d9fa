package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/vec"
)

// Eigenpairs returns the eigenvalues of a symmetric matrix in rising order, and its eigenvectors as columns.
// It returns nil if the matrix is not finite, or the decomposition fails.
func Eigenpairs(a *mat.SymDense) ([]float64, *mat.Dense) {
	var eigen mat.EigenSym
	if !vec.Finite(a.RawSymmetric().Data) || !eigen.Factorize(a, true) {
		return nil, nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	return eigen.Values(nil), &vectors
}
