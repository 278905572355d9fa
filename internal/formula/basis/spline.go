package basis

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/vec"
)

// MaxDegree is the highest degree of a B-spline.
const MaxDegree = 20

// The order of a spline is its degree plus one, which is the number of coefficients of each piece.
const linearOrder, cubicOrder = 2, vec.CubicOrder

// Knots are the boundary knots of a spline, and the inner knots that lie strictly between them, in order.
type Knots struct {
	Low, High float64
	Inner     []float64
}

// BSpline returns the basis of R's bs, and the number of its functions. Without an intercept the
// first function is left out. Beyond the boundary, the outer polynomial pieces continue.
func BSpline(knots Knots, degree int, intercept bool) (f Func, width int) {
	s := newBSplines(knots, degree+1)
	width = s.width(intercept)
	if s.order <= cubicOrder {
		return s.piecewiseCubic(width, s.order, func(dst []float64, x float64, derivative int) {
			s.fill(dst, 1, width, x, derivative)
		}), width
	}
	return func(dst []float64, stride int, x []float64) {
		for i, value := range x {
			s.fill(dst[i:], stride, width, value, 0)
		}
	}, width
}

// NaturalSpline returns the basis of R's ns, and the number of its functions. They are the combinations
// of cubic B-splines whose second derivative is zero at the boundary, and are linear beyond it.
// The function is nil if the knots are so close or so far apart that those combinations overflow.
func NaturalSpline(knots Knots, intercept bool) (f Func, width int) {
	s := newBSplines(knots, cubicOrder)
	weights := s.naturalWeights(s.width(intercept))
	for _, row := range weights {
		if sum := floats.Sum(row); math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, 0
		}
	}
	width = s.width(intercept) - boundaryConditions
	return s.piecewiseCubic(width, linearOrder, func(dst []float64, x float64, derivative int) {
		var values splineValues
		first := s.at(&values, x, derivative)
		clear(dst)
		for i, value := range values[:s.order] {
			for j, weight := range weights[first+i] {
				dst[j] += value * weight
			}
		}
	}), width
}

// bSplines is the family of B-splines on some knots, of which the outer two are repeated order times.
type bSplines struct {
	knots []float64
	order int
}

// splineValues holds the splines that are not zero at one point.
type splineValues [MaxDegree + 1]float64

func newBSplines(knots Knots, order int) bSplines {
	low := slices.Repeat([]float64{knots.Low}, order)
	high := slices.Repeat([]float64{knots.High}, order)
	return bSplines{slices.Concat(low, knots.Inner, high), order}
}

func (s bSplines) count() int    { return len(s.knots) - s.order }
func (s bSplines) low() float64  { return s.knots[0] }
func (s bSplines) high() float64 { return s.knots[len(s.knots)-1] }

func (s bSplines) width(intercept bool) int {
	if intercept {
		return s.count()
	}
	return s.count() - 1
}

// at sets values to a derivative of the splines that are not zero at x, and returns the index of the first.
// It uses the Cox-de Boor recurrence, whose last steps are differentiated (de Boor, 1972).
func (s bSplines) at(values *splineValues, x float64, derivative int) (first int) {
	inner := s.knots[s.order:s.count()]
	first = sort.Search(len(inner), func(i int) bool { return inner[i] > x })
	span := first + s.order - 1
	values[0] = 1
	for degree := 1; degree < s.order; degree++ {
		carry := 0.0
		for i := range degree {
			left, right := s.knots[span+i+1-degree], s.knots[span+i+1]
			fall, rise := right-x, x-left
			if degree >= s.order-derivative {
				fall, rise = -float64(degree), float64(degree)
			}
			share := values[i] / (right - left)
			values[i] = carry + fall*share
			carry = rise * share
		}
		values[degree] = carry
	}
	return first
}

// fill sets dst, at a stride, to a derivative of the last width splines at x.
func (s bSplines) fill(dst []float64, stride, width int, x float64, derivative int) {
	var values splineValues
	first := s.at(&values, x, derivative) - (s.count() - width)
	for j := range width {
		dst[j*stride] = 0
	}
	for i, value := range values[:s.order] {
		if first+i >= 0 {
			dst[(first+i)*stride] = value
		}
	}
}

// piecewiseCubic tabulates the Taylor coefficients, at each knot, of splines of degree 3 or less.
// Evaluating those is several times quicker than the recurrence. Beyond the boundary, the pieces have outerOrder.
func (s bSplines) piecewiseCubic(width, outerOrder int, derivatives func(dst []float64, x float64, k int)) Func {
	factorials := [cubicOrder]float64{1, 1, 2, 6}
	knots := s.knots[s.order-1 : s.count()+1]
	cubics, row := vec.NewCubics(knots, width), make([]float64, width)
	for piece, origin := range cubics.Origins() {
		order := s.order
		if piece == 0 || piece == len(knots) {
			order = outerOrder
		}
		for k := range order {
			derivatives(row, origin, k)
			for j, value := range row {
				cubics.Set(j, piece, k, value/factorials[k])
			}
		}
	}
	return cubics.Fill
}

// boundaryConditions is the number of constraints on a natural spline: no curvature at either end.
const boundaryConditions = 2

// naturalWeights returns, for each of the last count splines, its weight in each natural spline. The weights
// span the null space of the boundary conditions, and come from a QR factorisation. Earlier splines have none.
func (s bSplines) naturalWeights(count int) [][]float64 {
	const secondDerivative = 2
	curvature := mat.NewDense(boundaryConditions, count, nil)
	s.fill(curvature.RawRowView(0), 1, count, s.low(), secondDerivative)
	s.fill(curvature.RawRowView(1), 1, count, s.high(), secondDerivative)
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(curvature.T())
	qr.QTo(&q)
	weights := make([][]float64, s.count()-count, s.count())
	for i := range count {
		weights = append(weights, q.RawRowView(i)[boundaryConditions:])
	}
	return weights
}
