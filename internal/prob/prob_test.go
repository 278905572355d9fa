package prob

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"
)

// The tails are from R's pbeta, or pgamma where b is 0.
func TestTails(t *testing.T) {
	for _, c := range []struct{ a, b, x, lower, upper float64 }{
		{30, 70, 0.02641000539, 1.552418458e-23, 1},
		{30, 70, 0.2997720083, 0.5096460827, 0.4903539173},
		{30, 70, 0.3045598332, 0.5509630198, 0.4490369802},
		{100000, 0, 98102.6334, 7.834875854e-10, 0.9999999992},
		{100000, 0, 99998.41886, 0.4984258034, 0.5015741966},
		{100000, 0, 100031.6228, 0.5402420753, 0.4597579247},
		{100000, 0, 106324.5553, 1, 8.644935124e-86},
		{1e+08, 0, 99940000, 9.795213436e-10, 0.999999999},
		{1e+08, 0, 99999950, 0.4980185945, 0.5019814055},
		{1e+08, 0, 100001000, 0.5398409367, 0.4601590633},
		{1e+08, 0, 100200000, 1, 3.593692622e-89},
		{100000, 100000, 0.4932918128, 9.850846275e-10, 0.999999999},
		{100000, 100000, 0.4999944098, 0.4980052887, 0.5019947113},
		{100000, 100000, 0.5001118031, 0.539827682, 0.460172318},
		{100000, 100000, 0.5223606239, 1, 2.25614716e-89},
		{1e+08, 5e+09, 0.01959619434, 9.797220138e-10, 0.999999999},
		{1e+08, 5e+09, 0.01960783343, 0.4980182153, 0.5019817847},
		{1e+08, 5e+09, 0.01960803728, 0.5398397647, 0.4601602353},
		{1e+08, 5e+09, 0.01964667245, 1, 3.565539135e-89},
		{1e8, 1e8, 0, 0, 1},
		{1e8, 1e8, 1, 1, 0},
		{1e8, 0, 0, 0, 1},
		{1e8, 0, math.Inf(1), 1, 0},
	} {
		lower, upper := GammaTails(c.a, c.x)
		if c.b > 0 {
			lower, upper = BetaTails(c.a, c.b, c.x)
		}
		if !scalar.EqualWithinRel(lower, c.lower, 1e-7) || !scalar.EqualWithinRel(upper, c.upper, 1e-7) {
			t.Errorf("%+v: got %v and %v", c, lower, upper)
		}
	}
}

func TestPoissonGivesZeros(t *testing.T) {
	const n = 2_000_000
	r, zeros, want := rand.New(rand.NewPCG(1, 2)), 0.0, n*math.Exp(-10)
	for range n {
		if DrawPoisson(r, 10) == 0 {
			zeros++
		}
	}
	if math.Abs(zeros-want) > 4*math.Sqrt(want) {
		t.Errorf("%v zeros, want about %.0f", zeros, want)
	}
}

func TestBinomialOfManyTrials(t *testing.T) {
	const n, p = 1e15, 0.3
	r, z := rand.New(rand.NewPCG(1, 2)), make([]float64, 10_000)
	for i := range z {
		z[i] = (DrawBinomial(r, n, p) - n*p) / math.Sqrt(n*p*(1-p))
	}
	if mean, sd := stat.MeanStdDev(z, nil); math.Abs(mean) > 0.04 || math.Abs(sd-1) > 0.03 {
		t.Errorf("standardised draws have mean %v and standard deviation %v", mean, sd)
	}
}
