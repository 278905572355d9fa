package smooth

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func skewedValues(n int, seed uint64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, n)
	for i := range values {
		values[i] = 3 + 10*random.ExpFloat64()
	}
	slices.Sort(values)
	return values
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func splines(t *testing.T) map[string]*Spline {
	values := skewedValues(150, 1)
	knots := Quantiles(values, 8)
	return map[string]*Spline{
		"thin plate": must(ThinPlate(must(LearnThinPlate(t.Context(), [][]float64{values}, 8)), 1)).(*Spline),
		"cubic":      must(Cubic(must(LearnCubic(knots, false)), false)),
		"cyclic":     must(Cubic(must(LearnCubic(knots, true)), true)),
		"monotone":   must(Monotone(&State{Knots: [][]float64{knots}})),
	}
}

func evaluate(b Basis, x ...[]float64) [][]float64 {
	columns := new(Vectors).Resize(b.Width(), len(x[0]))
	b.Fill(columns, x, make([]float64, b.Width()), new(Scratch))
	return columns
}

// Second differences on a grid that reaches beyond the knots would also show a jump in a function or its slope.
func TestThePenaltyIsTheIntegralOfTheSquaredSecondDerivative(t *testing.T) {
	const points = 20_000
	random := rand.New(rand.NewPCG(2, 0))
	for name, s := range splines(t) {
		low, high := s.origins[0], s.origins[len(s.origins)-1]
		if s.periodic {
			low, high = low-5, high-5
		} else {
			low, high = low-5, high+5
		}
		step, beta := (high-low)/points, make([]float64, s.Width())
		for j := range beta {
			beta[j] = random.NormFloat64()
		}
		f := make([]float64, points+2)
		combine(f, evaluate(s, floats.Span(make([]float64, points+2), low, high+step)), beta)
		integral, penalty := 0.0, 0.0
		for i := 1; i <= points; i++ {
			curvature := (f[i+1] - 2*f[i] + f[i-1]) / (step * step)
			integral += curvature * curvature * step
		}
		for _, row := range s.Penalties()[0] {
			value, _ := row.Dot(beta)
			penalty += value * value
		}
		if !(math.Abs(integral/penalty-1) < 1e-4) {
			t.Errorf("%s: the integral is %v and the penalty %v", name, integral, penalty)
		}
	}
}

func TestMonotoneFunctionsNeverFall(t *testing.T) {
	for j, column := range evaluate(splines(t)["monotone"], floats.Span(make([]float64, 5000), -100, 200)) {
		if !slices.IsSorted(column) || column[0] == column[len(column)-1] {
			t.Errorf("function %d falls, or is constant", j)
		}
	}
}

func TestLanczosFindsTheLeadingEigenvalues(t *testing.T) {
	const k = 12
	var grid [2][]float64 // Its symmetry repeats some eigenvalues.
	for i := range 121 {
		grid[0], grid[1] = append(grid[0], float64(i%11)), append(grid[1], float64(i/11))
	}
	values := skewedValues(121, 3)
	for name, times := range map[string]func(dst, v []float64){
		"line": func(dst, v []float64) { cubedDistanceProduct(dst, values, v) }, "grid": radialProduct(grid[:]),
	} {
		dense := mat.NewSymDense(len(values), nil)
		for i := range values {
			for j := range values {
				r := math.Hypot(grid[0][i]-grid[0][j], grid[1][i]-grid[1][j])
				dense.SetSym(i, j, r*r*math.Log(max(r, 1e-9))/(8*math.Pi))
				if name == "line" {
					dense.SetSym(i, j, math.Pow(math.Abs(values[i]-values[j]), 3)/12)
				}
			}
		}
		var eigen mat.EigenSym
		eigen.Factorize(dense, false)
		want := eigen.Values(nil)
		slices.SortFunc(want, func(a, b float64) int { return int(math.Copysign(1, math.Abs(b)-math.Abs(a))) })
		got, _, err := leadingEigenpairs(t.Context(), times, len(values), k)
		if err != nil || !floats.EqualApprox(got, want[:k], 1e-8) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want[:k])
		}
	}
}

func TestAPointSetDoesNotDependOnTheOrderOrTheParts(t *testing.T) {
	for _, n := range []int{1000, 3 * maxDistinct} {
		values := skewedValues(n, 4)
		var whole, first, second PointSet
		whole.Add(values)
		whole.Add(values[:n/2])
		slices.Reverse(values)
		first.Add(values[:n/10])
		second.Add(values[n/10:])
		first.Merge(&second)
		kept := len(whole.Points)
		if !slices.Equal(whole.Sorted(), first.Sorted()) || kept > maxDistinct || kept < min(n, maxDistinct/3) {
			t.Errorf("of %d values, one set has %d and the other %d", n, kept, len(first.Points))
		}
	}
}
