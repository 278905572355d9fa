package basis_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/formula/basis"
)

// roundingError allows for a few dozen operations on numbers near 1.
const roundingError = 1e-12

var knots = basis.Knots{Low: 0, High: 10, Inner: []float64{1, 4, 4.5, 8}}

func at(f basis.Func, width int, x float64) []float64 {
	values := make([]float64, width)
	f(values, 1, []float64{x})
	return values
}

func TestBSplinesWithNoInnerKnotAreBernsteinPolynomials(t *testing.T) {
	f, width := basis.BSpline(basis.Knots{Low: 0, High: 1}, 3, true)
	for _, x := range []float64{-0.5, 0, 0.3, 1, 2} {
		u := 1 - x
		want := []float64{u * u * u, 3 * u * u * x, 3 * u * x * x, x * x * x}
		if got := at(f, width, x); !floats.EqualApprox(got, want, roundingError) {
			t.Errorf("at %v: got %v, want %v", x, got, want)
		}
	}
}

func TestBSplinesAreAPartitionOfUnity(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for degree := 1; degree <= basis.MaxDegree; degree++ {
		f, width := basis.BSpline(knots, degree, true)
		for range 50 {
			values := at(f, width, 10*random.Float64())
			if math.Abs(floats.Sum(values)-1) > roundingError || floats.Min(values) < -roundingError {
				t.Fatalf("degree %d: %v", degree, values)
			}
		}
	}
}

func TestNaturalSplinesAreLinearBeyondTheBoundary(t *testing.T) {
	f, width := basis.NaturalSpline(knots, false)
	if width != len(knots.Inner)+1 {
		t.Fatalf("there are %d functions", width)
	}
	// With no curvature at the boundary, a second difference across it is of the order of step³.
	const step = 1e-3
	for _, x := range []float64{-5, knots.Low, knots.High, 15} {
		difference := at(f, width, x-step)
		floats.Add(difference, at(f, width, x+step))
		floats.AddScaled(difference, -2, at(f, width, x))
		if floats.Norm(difference, math.Inf(1)) > step*step*step {
			t.Errorf("the second differences at %v are %v", x, difference)
		}
	}
}

func TestPolynomialsAreOrthonormalFarFromZero(t *testing.T) {
	const degree, rows = 6, 40
	random := rand.New(rand.NewPCG(3, 4))
	xs := make([]float64, rows)
	for i := range xs {
		xs[i] = 2000 + 10*random.Float64()
	}
	total := func(f func(float64) float64) (sum float64) {
		for _, x := range xs {
			sum += f(x)
		}
		return sum
	}
	p := basis.Orthonormal(degree, rows, floats.Sum(xs)/rows, total)
	values := mat.NewDense(rows, degree, nil)
	for i, x := range xs {
		p.Fill(values.RawRowView(i), 1, []float64{x})
	}
	var products mat.Dense
	products.Mul(values.T(), values)
	identity := mat.NewDiagDense(degree, []float64{1, 1, 1, 1, 1, 1})
	if !mat.EqualApprox(&products, identity, roundingError) {
		t.Errorf("the inner products are\n%v", mat.Formatted(&products))
	}
}

func TestManyRowsAtOnceEqualOneAtATime(t *testing.T) {
	const rows, stride = 75, 80
	random := rand.New(rand.NewPCG(5, 6))
	x := make([]float64, rows)
	for i := range x {
		x[i] = 14*random.Float64() - 2
	}
	check := func(f basis.Func, width int) {
		all := make([]float64, stride*width)
		f(all, stride, x)
		for i, value := range x {
			for j, want := range at(f, width, value) {
				if got := all[j*stride+i]; got != want {
					t.Fatalf("function %d of %d at %v is %v, want %v", j, width, value, got, want)
				}
			}
		}
	}
	check(basis.BSpline(knots, 3, false))
	check(basis.BSpline(knots, 5, true))
	check(basis.NaturalSpline(knots, false))
	check(basis.Powers(3), 3)
}
