package chebyshev

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestInterpolantAgreesWithItsFunction(t *testing.T) {
	const points = 20_000
	for name, c := range map[string]struct {
		f        func(float64) float64
		isSmooth bool
	}{
		"softplus":     {func(x float64) float64 { return math.Log1p(math.Exp(x)) }, true},
		"a kink":       {func(x float64) float64 { return math.Abs(x - 0.3) }, true},
		"quick waves":  {func(x float64) float64 { return math.Sin(200 * x) }, false},
		"partly a NaN": {func(x float64) float64 { return math.Sqrt(x - 0.3) }, false},
	} {
		calls, rng := 0, rand.New(rand.NewPCG(1, 2))
		p := NewInterpolant(func(x float64) float64 {
			calls++
			return c.f(x)
		})
		for i := range points {
			x := 4 * rng.NormFloat64()
			if i < 100 {
				x = float64(i - 50) // the edges of cells, and beyond the last
			}
			got, want := p.At(x), c.f(x)
			if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-13*(1+math.Abs(want)) {
				t.Fatalf("%s at %v is %v, want %v", name, x, got, want)
			}
		}
		if c.isSmooth && calls > points/4 {
			t.Errorf("%s was called %d times for %d points", name, calls, points)
		}
	}
}
