package smooth

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/goglm/goglm/internal/vec"
)

const (
	// A Ritz pair has converged when its residual is below ritzTolerance of its own eigenvalue, or is down to rounding,
	// which is roundingShare of the largest.
	ritzTolerance = 1e-9
	roundingShare = 1e-15
)

// leadingEigenpairs returns the k eigenvalues of largest magnitude of a symmetric n × n matrix, and their
// eigenvectors. It uses the Lanczos method with full reorthogonalisation, which needs only products with the matrix.
func leadingEigenpairs(
	ctx context.Context, times func(dst, v []float64), n, k int,
) (values []float64, vectors [][]float64, err error) {
	random := rand.New(rand.NewPCG(1, 1)) // Any start will do that is not orthogonal to an eigenvector.
	var krylov [][]float64
	var diagonal, offDiagonal []float64
	next, norm, largest := make([]float64, n), 0.0, 0.0
	// Convergence is first tested when it has become likely, and then at intervals, since a test is costly.
	for testAt := k + k/2 + 6; ; {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if norm <= roundingShare*largest { // There is no direction to go on in, as at the start.
			for i := range next {
				next[i] = random.Float64() - 0.5
			}
			norm = orthogonalise(next, krylov)
		}
		q := next
		vec.Scale(q, q, 1/norm)
		krylov = append(krylov, q)
		next = make([]float64, n)
		times(next, q)
		alpha := vec.Dot(next, q)
		norm = orthogonalise(next, krylov)
		diagonal = append(diagonal, alpha)
		offDiagonal = append(offDiagonal, norm)
		largest = max(largest, math.Abs(alpha), norm)
		if !(largest > 0) || math.IsInf(largest, 0) {
			return nil, nil, ErrInvalid
		}
		if len(krylov) < min(testAt, n) {
			continue
		}
		values, weights := ritzPairs(diagonal, offDiagonal, k)
		if values == nil {
			return nil, nil, ErrInvalid
		}
		converged := true
		for j, value := range values {
			residual := math.Abs(norm * weights[j][len(krylov)-1])
			converged = converged && residual <= max(ritzTolerance*math.Abs(value), roundingShare*largest)
		}
		if converged || len(krylov) == n {
			for _, w := range weights {
				vector := make([]float64, n)
				combine(vector, krylov, w)
				vectors = append(vectors, vector)
			}
			return values, vectors, nil
		}
		testAt += k/3 + 1
	}
}

// orthogonalise takes from v its projection on some orthonormal vectors, and returns its norm. Twice is enough for
// all digits (Parlett 1980).
func orthogonalise(v []float64, others [][]float64) float64 {
	for range 2 {
		for _, q := range slices.Backward(others) {
			vec.AddScaled(v, v, -vec.Dot(v, q), q)
		}
	}
	return math.Sqrt(vec.Dot(v, v))
}

// ritzPairs returns the k leading eigenpairs of a tridiagonal matrix, or nil.
func ritzPairs(diagonal, offDiagonal []float64, k int) (values []float64, vectors [][]float64) {
	m := len(diagonal)
	all, z := slices.Clone(diagonal), make([]float64, m*m)
	work := make([]float64, 2*m)
	ok := gonum.Implementation{}.Dsteqr(lapack.EVTridiag, m, all, slices.Clone(offDiagonal), z, m, work)
	if !ok {
		return nil, nil
	}
	order := make([]int, m)
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(all[b]), math.Abs(all[a])) })
	for _, j := range order[:k] {
		vector := make([]float64, m)
		for i := range vector {
			vector[i] = z[i*m+j]
		}
		values = append(values, all[j])
		vectors = append(vectors, vector)
	}
	return values, vectors
}

// combine sets sum to a weighted sum of vectors.
func combine(sum []float64, vectors [][]float64, weights []float64) {
	clear(sum)
	for j, v := range vectors {
		vec.AddScaled(sum, sum, weights[j], v)
	}
}
