// Package chebyshev evaluates a costly, smooth function of one variable at many points, by piecewise
// polynomial interpolation at Chebyshev nodes. The result is as exact as evaluating it at each point.
//
// [Interpolate] is for points that are all known beforehand, and a function that is best evaluated at many nodes at
// once. An [Interpolant] is for a scalar function whose points come one at a time.
package chebyshev

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Nodes is the number of evaluations for one piece.
const Nodes = 17

// tolerance bounds the last coefficients of a piece's series, relative to the function's smallest value there.
// It is a few times the rounding error of a long sum.
const tolerance = 1e-13

// An Evaluator works out the function at some nodes. It also returns one or more series of values at
// those nodes, from which the accuracy of the interpolation is judged.
type Evaluator[T any] func(nodes []float64) (result T, series [][]float64, err error)

// Interpolate calls use for each point, with a result of evaluate and a weight for each of its nodes: the
// function at the point is the weighted sum of its values at the nodes. The points must be finite.
//
// A piece that is not accurate is halved. One with few points takes them as its nodes, so a function that is
// not smooth costs more evaluations but loses no accuracy. The weights are then 0 and 1.
func Interpolate[T any](points []float64, evaluate Evaluator[T], use func(point int, at T, weights []float64)) error {
	order := make([]int, len(points))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(points[a], points[b]) })
	return interpolate(points, order, evaluate, use)
}

// interpolate handles one piece, whose points are listed in increasing order.
func interpolate[T any](points []float64, piece []int, evaluate Evaluator[T], use func(int, T, []float64)) error {
	if len(piece) == 0 {
		return nil
	}
	var nodes []float64
	for _, i := range piece {
		nodes = append(nodes, points[i])
	}
	nodes = slices.Compact(nodes)
	lo, hi, exact := nodes[0], nodes[len(nodes)-1], len(nodes) <= Nodes
	if !exact {
		nodes = extrema(lo, hi)
	}
	result, series, err := evaluate(nodes)
	if err != nil {
		return err
	}
	if exact || !slices.ContainsFunc(series, isRough) {
		for _, i := range piece {
			use(i, result, weights(nodes, points[i]))
		}
		return nil
	}
	half := slices.IndexFunc(piece, func(i int) bool { return points[i] > lo/2+hi/2 })
	if err := interpolate(points, piece[:half], evaluate, use); err != nil {
		return err
	}
	return interpolate(points, piece[half:], evaluate, use)
}

// extrema returns the Chebyshev points of the second kind, in increasing order.
func extrema(lo, hi float64) []float64 {
	nodes := make([]float64, Nodes)
	for k := range nodes {
		nodes[k] = lo + (hi-lo)*(1-math.Cos(math.Pi*float64(k)/(Nodes-1)))/2
	}
	nodes[Nodes-1] = hi
	return nodes
}

// isRough reports whether the last two coefficients of the Chebyshev series through some values matter.
// The size of a series that changes sign is its largest value.
func isRough(values []float64) bool {
	least, most := floats.Min(values), floats.Max(values)
	size := min(math.Abs(least), math.Abs(most))
	if least < 0 && most > 0 {
		size = max(-least, most)
	}
	for _, degree := range []float64{Nodes - 2, Nodes - 1} {
		coefficient := 0.0
		for k, value := range values {
			coefficient += endWeight(k) * value * math.Cos(math.Pi*degree*float64(k)/(Nodes-1))
		}
		if !(math.Abs(coefficient)*2/(Nodes-1) <= tolerance*size) {
			return true
		}
	}
	return false
}

// endWeight halves the first and the last node.
func endWeight(k int) float64 {
	if k == 0 || k == Nodes-1 {
		return 0.5
	}
	return 1
}

// weights uses the barycentric formula (Berrut and Trefethen, 2004), unless x is a node.
func weights(nodes []float64, x float64) []float64 {
	w := make([]float64, len(nodes))
	if k := slices.Index(nodes, x); k >= 0 {
		w[k] = 1
		return w
	}
	for k, node := range nodes {
		w[k] = endWeight(k) * float64(1-2*(k%2)) / (x - node)
	}
	floats.Scale(1/floats.Sum(w), w)
	return w
}

// Combine returns the weighted sum of values. A value whose weight is zero takes no part, even if it is NaN.
func Combine(weights, values []float64) (sum float64) {
	for k, w := range weights {
		if w != 0 {
			sum += w * values[k]
		}
	}
	return sum
}
