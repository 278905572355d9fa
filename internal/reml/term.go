package reml

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// A Term is some columns of a model, with the blocks of the penalty that concern them and no other column.
type Term struct{ Columns, Blocks []int }

// free lists the columns of a term that were estimated.
func (s *Solution) free(term Term) []int {
	return slices.DeleteFunc(slices.Clone(term.Columns), func(column int) bool { return s.LeftOut[column] })
}

// EDF returns a term's effective degrees of freedom, its share of the trace of F = (XᵀWX + S)⁻¹XᵀWX.
func (s *Solution) EDF(term Term) float64 {
	edf := float64(len(s.free(term)))
	for _, b := range term.Blocks {
		edf -= shrinkage(s.Covariance, s.penalty[b])
	}
	return max(edf, 0)
}

// PrepareTests must be called before [Solution.Test] and [Solution.MeanVariance]. A fit with no penalty has not kept
// its information, so it then makes a pass.
func (s *Solution) PrepareTests(ctx context.Context) error {
	if s.information != nil {
		return nil
	}
	if s.Boundary != nil {
		return errOnBoundary
	}
	mean, err := likelihood.MeanResponse(ctx, s.X.Data(), s.Family)
	if err != nil {
		return err
	}
	sum, err := likelihood.New(s.X, likelihood.NewGLM(s.Family, mean)).Pass(ctx, s.Working(), solver.Expected)
	if err != nil {
		return err
	}
	if sum.IsOutside() {
		return errOnBoundary
	}
	s.information = informationOf(sum)
	return nil
}

// MeanVariance returns the variance of the weighted mean of η, at a dispersion of one, in a model with an intercept.
func (s *Solution) MeanVariance() float64 {
	if total := s.information.At(0, 0); total > 0 {
		return 1 / total
	}
	return 0
}

// A Test is that of the hypothesis that a term is zero.
type Test struct {
	// Rank is the reference degrees of freedom, and Statistic is on the scale of χ².
	Rank, Statistic, P float64
}

// Test is the Wald test of Wood (2013), at a dispersion with so many degrees of freedom, which may be infinite.
//
// The statistic is fᵀV⁻f for the term's values f. The pseudo-inverse leaves out the directions that the penalty has
// all but removed: its rank is the term's share of the trace of 2F - F², which need not be a whole number.
func (s *Solution) Test(term Term, dispersion, dispersionDF float64) Test {
	columns := s.free(term)
	if roots := s.ridgeOf(term, columns); roots != nil {
		return s.varianceTest(columns, roots, dispersion, dispersionDF)
	}
	rank := float64(len(columns))
	for _, b := range term.Blocks {
		for _, other := range s.penalty {
			rank -= jointShrinkage(s.Covariance, s.penalty[b], other)
		}
	}
	z := s.standardised(columns, dispersion)
	if len(z) == 0 || !vec.Finite(z) {
		return Test{max(rank, 0), math.NaN(), math.NaN()}
	}
	used := min(max(rank, 1), float64(len(z)))
	whole := int(used)
	part := used - float64(whole)
	z = append(z, 0)
	// The last whole direction and the next share a matrix of rank two, which gives the statistic the mean and the
	// variance of a χ² with the fractional rank. The sign of their product is arbitrary, so both signs are averaged.
	statistic := vec.Dot(z[:whole], z) + part*z[whole]*z[whole]
	cross := math.Sqrt(2*part*(1-part)) * z[whole-1] * z[whole]
	p := (tail(statistic+cross, whole, part, dispersionDF) + tail(statistic-cross, whole, part, dispersionDF)) / 2
	return Test{max(rank, 0), statistic, p}
}

// standardised returns the term's values along each eigenvector of their covariance, over their standard errors.
// The largest variance comes first.
func (s *Solution) standardised(columns []int, dispersion float64) (z []float64) {
	const negligible = 1e-14 // An eigenvalue below this share of the largest is rounding.
	size := len(columns)
	if size == 0 {
		return nil
	}
	forms := s.Basis.Coefficients(len(s.Coef))
	products, covariance, coef := mat.NewSymDense(size, nil), mat.NewSymDense(size, nil), mat.NewVecDense(size, nil)
	var raw []linalg.Sparse
	for a, column := range columns {
		working := s.Basis.Working(linalg.Sparse{{Column: column, Value: 1}}.Full(len(forms)))
		raw = append(raw, linalg.SparseOf(working))
		weighted := s.information.Times(working)
		coef.SetVec(a, s.Coef[column])
		for b, other := range columns[:a+1] {
			product, _ := raw[b].Dot(weighted)
			products.SetSym(a, b, product)
			covariance.SetSym(a, b, dispersion*s.Covariance.Between(forms[column], forms[other]))
		}
	}
	// With RᵀR for the products of the columns, Rβ stands for the values in all rows.
	scales, vectors := linalg.Eigenpairs(products)
	if scales == nil {
		return nil
	}
	var root, spread mat.Dense
	root.Apply(func(i, _ int, v float64) float64 { return v * math.Sqrt(max(scales[i], 0)) }, vectors.T())
	spread.Product(&root, covariance, root.T())
	variances, directions := linalg.Eigenpairs(mat.NewSymDense(size, spread.RawMatrix().Data))
	var values mat.VecDense
	values.MulVec(&root, coef)
	for i, variance := range slices.Backward(variances) {
		if variance > negligible*variances[size-1] {
			z = append(z, mat.Dot(directions.ColView(i), &values)/math.Sqrt(variance))
		}
	}
	return z
}

// tail returns the probability that χ²(whole - 1) + ν₁χ²(1) + ν₂χ²(1), over an estimate of the dispersion, exceeds a
// value. The weights are the eigenvalues of the shared matrix of [Solution.Test].
//
// The sum is a χ²(whole + 1) times an independent weighted mean of 1, ν₁ and ν₂, whose weights are the squares of a
// random direction. So the probability is the mean of the plain one over two angles, which quadrature gives.
func tail(value float64, whole int, part, dispersionDF float64) float64 {
	const nodes, negligiblePart = 16, 1e-6
	upper := func(x float64, df int) float64 {
		if math.IsInf(dispersionDF, 1) {
			return mathext.GammaIncRegComp(float64(df)/2, x/2)
		}
		return mathext.RegIncBeta(dispersionDF/2, float64(df)/2, dispersionDF/(dispersionDF+x))
	}
	switch {
	case !(dispersionDF > 0):
		return math.NaN()
	case value <= 0:
		return 1
	case part < negligiblePart:
		return upper(value, whole)
	}
	larger := (1 + part + math.Sqrt(1-part*part)) / 2
	smaller := 1 + part - larger
	var angles, weights [nodes]float64
	quad.Legendre{}.FixedLocations(angles[:], weights[:], 0, math.Pi/2)
	tilts, tiltWeights := angles[:], weights[:]
	if whole == 1 {
		tilts, tiltWeights = []float64{math.Pi / 2}, []float64{1}
	}
	p, total := 0.0, 0.0
	for i, tilt := range tilts {
		sin, cos := math.Sincos(tilt)
		density := tiltWeights[i] * sin * math.Pow(cos, float64(max(whole-2, 0)))
		for k, angle := range angles {
			pair := smaller + (larger-smaller)*math.Pow(math.Cos(angle), 2)
			p += density * weights[k] * upper(value/(cos*cos+sin*sin*pair), whole+1)
			total += density * weights[k]
		}
	}
	return p / total
}
