package smooth

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
)

// MaxPoints is the most points that a thin plate basis is built on.
const MaxPoints = 2000

// LearnThinPlate returns the state of the thin plate regression spline of rank k on some distinct points, in one or
// two dimensions (Wood 2003). Points in one dimension must be in order.
//
// The radial functions between the points form a matrix E. The weights δ of a spline are confined to the span of its k
// leading eigenvectors, and must be orthogonal to every linear trend. The penalty is δᵀEδ.
func LearnThinPlate(ctx context.Context, points [][]float64, k int) (*State, error) {
	n := len(points[0])
	times := func(dst, v []float64) { cubedDistanceProduct(dst, points[0], v) }
	if len(points) > 1 {
		times = radialProduct(points)
	}
	eigenvalues, eigenvectors, err := leadingEigenpairs(ctx, times, n, k)
	if err != nil {
		return nil, err
	}
	trends := newTrends(points)
	if trends == nil {
		return nil, ErrInvalid
	}
	directions, roughness := constrainedDirections(eigenvalues, eigenvectors, trends.values)
	if directions == nil {
		return nil, ErrInvalid
	}
	state, values := &State{Knots: points}, make([]float64, n)
	for j, direction := range directions {
		// Each function loses its linear trend, and is scaled to a mean square of one over the points.
		weights := make([]float64, n+len(trends.values))
		combine(weights[:n], eigenvectors, direction)
		combine(values, eigenvectors, floats.MulTo(make([]float64, k), direction, eigenvalues))
		projections := lists.Map(trends.values, func(trend []float64) float64 { return -vec.Dot(trend, values) })
		scale := math.Sqrt(float64(n)) / orthogonalise(values, trends.values)
		combine(weights[n:], trends.coefficients, projections)
		vec.Scale(weights, weights, scale)
		state.add(weights, roughness[j]*scale*scale)
	}
	for _, coefficients := range trends.coefficients[1:] {
		weights := append(make([]float64, n, n+len(coefficients)), coefficients...)
		vec.Scale(weights, weights, math.Sqrt(float64(n)))
		state.add(weights, 0)
	}
	return state, nil
}

// trends are the constant and the linear functions, made orthonormal over some points.
type trends struct {
	values [][]float64
	// coefficients multiply 1, and each coordinate less that of the first point.
	coefficients [][]float64
}

// newTrends returns nil if the points lie on a line in the plane.
func newTrends(points [][]float64) *trends {
	const collinear = 1e-9 // The share of a coordinate's spread that the other must leave unexplained.
	t := new(trends)
	for j := range len(points) + 1 {
		values, coefficients := make([]float64, len(points[0])), make([]float64, len(points)+1)
		coefficients[j] = 1
		if j == 0 {
			vec.Fill(values, 1)
		} else {
			vec.Shift(values, points[j-1], points[j-1][0])
		}
		spread := floats.Norm(values, 2)
		for i, earlier := range t.values {
			projection := vec.Dot(values, earlier)
			floats.AddScaled(values, -projection, earlier)
			floats.AddScaled(coefficients, -projection, t.coefficients[i])
		}
		norm := floats.Norm(values, 2)
		if !(norm > collinear*spread) {
			return nil
		}
		floats.Scale(1/norm, values)
		floats.Scale(1/norm, coefficients)
		t.values = append(t.values, values)
		t.coefficients = append(t.coefficients, coefficients)
	}
	return t
}

// constrainedDirections returns the combinations of the eigenvectors that are orthogonal to the trends and make the
// penalty diagonal, with that diagonal.
func constrainedDirections(eigenvalues []float64, eigenvectors, trends [][]float64) ([][]float64, []float64) {
	k, free := len(eigenvalues), len(eigenvalues)-len(trends)
	products := mat.NewDense(k, len(trends), nil)
	products.Apply(func(i, j int, _ float64) float64 { return vec.Dot(eigenvectors[i], trends[j]) }, products)
	var qr mat.QR
	var q, penalty, rotated mat.Dense
	qr.Factorize(products)
	qr.QTo(&q)
	null := q.Slice(0, k, len(trends), k)
	penalty.Product(null.T(), mat.NewDiagDense(k, eigenvalues), null)
	roughness, rotation := linalg.Eigenpairs(mat.NewSymDense(free, penalty.RawMatrix().Data))
	if roughness == nil {
		return nil, nil
	}
	rotated.Mul(null, rotation)
	directions := make([][]float64, free)
	for j := range directions {
		directions[j] = mat.Col(nil, j, &rotated)
		// The penalty is positive definite, but rounding can hide that where some points are very close.
		roughness[j] = max(roughness[j], roundingShare*math.Abs(eigenvalues[0]))
	}
	return directions, roughness
}

// cubedDistanceProduct sets dst[i] to Σⱼ vⱼ|xᵢ - xⱼ|³/12, in linear time. A sweep from either end carries the moments
// of v about the present point.
func cubedDistanceProduct(dst, x, v []float64) {
	var m0, m1, m2, m3 float64
	dst[0] = 0
	for i := 1; i < len(x); i++ {
		h := x[i] - x[i-1]
		m0 += v[i-1]
		m1, m2, m3 = m1+h*m0, m2+h*(2*m1+h*m0), m3+h*(3*m2+h*(3*m1+h*m0))
		dst[i] = m3
	}
	m0, m1, m2, m3 = 0, 0, 0, 0
	for i := len(x) - 2; i >= 0; i-- {
		h := x[i+1] - x[i]
		m0 += v[i+1]
		m1, m2, m3 = m1+h*m0, m2+h*(2*m1+h*m0), m3+h*(3*m2+h*(3*m1+h*m0))
		dst[i] += m3
	}
	vec.Scale(dst, dst, 1.0/12)
}

// radial sets dst to r²·log(r)/8π, for the distance r of each point from (x, z).
func radial(dst, scratch []float64, points [][]float64, x, z float64) {
	const tiny = 1e-300 // Adding it keeps 0·log 0 at zero, and changes no other number.
	vec.Shift(dst, points[0], x)
	vec.Mul(dst, dst, dst)
	vec.Shift(scratch, points[1], z)
	vec.Mul(scratch, scratch, scratch)
	vec.AddScaled(dst, dst, 1, scratch)
	vec.Shift(scratch, dst, -tiny)
	vec.Log(scratch, scratch)
	vec.Mul(dst, dst, scratch)
	vec.Scale(dst, dst, 1/(16*math.Pi))
}

// radialProduct returns the product with the matrix of radial functions between points in the plane.
func radialProduct(points [][]float64) func(dst, v []float64) {
	n := len(points[0])
	lower, scratch := make([][]float64, n), make([]float64, n)
	for i := range lower {
		lower[i] = make([]float64, i)
		radial(lower[i], scratch[:i], [][]float64{points[0][:i], points[1][:i]}, points[0][i], points[1][i])
	}
	return func(dst, v []float64) {
		for i, row := range lower {
			dst[i] = vec.Dot(row, v)
			vec.AddScaled(dst[:i], dst, v[i], row)
		}
	}
}

// ThinPlate returns the basis that [LearnThinPlate] learned in so many dimensions.
func ThinPlate(state *State, dimensions int) (Basis, error) {
	if !state.valid(dimensions, dimensions+1) || len(state.Functions) <= dimensions {
		return nil, ErrInvalid
	}
	if dimensions > 1 {
		return surface{state}, nil
	}
	knots := state.Knots[0]
	s := newSpline(knots)
	for _, function := range state.Functions {
		// At the first knot the function is straight. At each knot its third derivative jumps by that knot's weight.
		weights, trend := function[:len(knots)], function[len(knots):]
		value, slope, second, third := trend[0], trend[1], 0.0, 0.0 // the Taylor coefficients at a knot
		for i, weight := range weights {
			distance := knots[i] - knots[0]
			value += weight * distance * distance * distance / 12
			slope -= weight * distance * distance / 4
		}
		table := make([]cubic, len(knots)+1)
		for i := range len(knots) - 1 {
			h := knots[i+1] - knots[i]
			third += weights[i] / 6
			piece := &table[i+1]
			piece[0], piece[1], piece[2], piece[3] = value, slope, second, third
			value += h * (slope + h*(second+h*third))
			slope += h * (2*second + 3*h*third)
			second += 3 * h * third
		}
		s.addTable(table)
	}
	s.setRoughness(slices.Clone(state.Roughness))
	return s.checked()
}
