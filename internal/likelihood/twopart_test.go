package likelihood_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// Each pass must give the log-likelihood of the family's own densities, and the derivatives of that.
func TestTwoPartPassesMatchDensitiesAndDifferences(t *testing.T) {
	const plain, inflated, hurdle = family.OrdinaryZeros, family.InflatedZeros, family.HurdleZeros
	for _, c := range []struct {
		fam   family.Family
		zeros family.Zeros
	}{
		{family.Poisson(), inflated}, {family.Poisson(), hurdle}, {family.Binomial().WithLink(link.Probit()), inflated},
		{family.NegativeBinomial(), inflated}, {family.NegativeBinomial(), hurdle}, {family.NegativeBinomial(), plain},
		{family.NegativeBinomial().WithTheta(2), inflated}, {family.NegativeBinomial().WithLink(link.Sqrt()), hurdle},
		{family.Gamma(), hurdle}, {family.InverseGaussian().WithLink(link.Log()), plain}, {family.Gaussian(), plain},
		{family.Beta().WithLink(link.CLogLog()), plain}, {family.Beta(), hurdle},
		{family.Tweedie().WithPower(1.4), plain}, {family.Tweedie(), plain},
	} {
		parts, err := c.fam.PartsFor(c.zeros, c.zeros == plain)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(c.fam.String()+" "+string(c.zeros), func(t *testing.T) { checkTwoPart(t, c.fam.WithParts(parts)) })
	}
}

// twoPartProblem draws rows in which each predictor has an intercept and, but for a power, a slope.
func twoPartProblem(t *testing.T, fam family.Family) (l likelihood.Likelihood, beta []float64, logLikelihood float64) {
	const rows = 40
	rng, x := rand.New(rand.NewPCG(3, 4)), make(table.Floats, rows)
	data := design.Data{X: design.Spec{Rows: rows, Columns: 2, Intercept: true,
		Dense: []design.Dense{{Column: 1, Values: x}}}}
	beta = []float64{0.9, 0.3}
	shape := likelihood.NewTwoPart(fam, nil)
	for k := 1; k < len(shape.Typical); k++ {
		data.X.Sections = append(data.X.Sections, design.Section{First: len(beta), Intercept: true})
		data.X.Dense = append(data.X.Dense, design.Dense{Column: len(beta), Values: design.Ones(rows)})
		if k == shape.Power {
			beta = append(beta, 1.5)
			continue
		}
		data.X.Dense = append(data.X.Dense, design.Dense{Column: len(beta) + 1, Values: x})
		beta = append(beta, 0.4*float64(k)-0.6, -0.5)
	}
	data.X.Columns = len(beta)
	r := likelihood.NewTwoPart(fam, data.X.Sections)
	r.Typical[0], r.TypicalResponse, r.MaxPower = 1, 0.5, 1.99
	if fam.IsCount() {
		r.TypicalResponse = 1
	}
	for i := range x {
		x[i] = rng.Float64()
		eta := [][]float64{{beta[0] + beta[1]*x[i]}}
		for j := 2; j+1 < len(beta); j += 2 {
			eta = append(eta, []float64{beta[j] + beta[j+1]*x[i]})
		}
		mu, _ := link.MeanAt(fam.Link(), eta[0][0])
		weight := float64(2 + i%3)
		law := r.Law(eta, 0, mu, weight)
		y := law.Draw(rng)
		data.Y, data.Weights = append(data.Y, y), append(data.Weights, weight)
		if r.WeightIsPrecision() {
			weight = 1
		}
		logLikelihood += weight * law.LogDensity(y)
	}
	matrix, err := data.Matrix(nil)
	if err != nil {
		t.Fatal(err)
	}
	return likelihood.New(matrix, r), beta, logLikelihood
}

// A count may be a whole number but for rounding, as a rate times an exposure is.
func TestCountsJustBelowWholeNumbersKeepTheirLikelihood(t *testing.T) {
	fam := family.NegativeBinomial().WithTheta(2).WithParts(family.Parts{Zeros: family.InflatedZeros})
	l, beta, want := twoPartProblem(t, fam)
	counts := l.X.Data().Y
	for i := range counts {
		counts[i] *= 1 - 1e-15
	}
	sum, err := l.Pass(t.Context(), beta, solver.NoCurvature)
	if err != nil {
		t.Fatal(err)
	}
	if got := -sum.Deviance / 2; !(math.Abs(got-want) <= 1e-10*math.Abs(want)) {
		t.Errorf("the log-likelihood is %v, not %v", got, want)
	}
}

func checkTwoPart(t *testing.T, fam family.Family) {
	const step, tolerance = 1e-4, 1e-4
	l, beta, want := twoPartProblem(t, fam)
	pass := func(j int, move float64) *solver.Sum {
		moved := slices.Clone(beta)
		moved[j] += move
		sum, err := l.Pass(t.Context(), moved, solver.Observed)
		if err != nil || sum.IsOutside() {
			t.Fatalf("the pass gives %v, %v", sum, err)
		}
		return sum
	}
	near := func(what string, got, want, tolerance float64) {
		if !(math.Abs(got-want) <= tolerance*(1+math.Abs(want))) {
			t.Errorf("%s is %v, not %v", what, got, want)
		}
	}
	at := pass(0, 0)
	near("the log-likelihood", -at.Deviance/2, want, 1e-10)
	for j := range beta {
		up, down := pass(j, step), pass(j, -step)
		near("a score", at.Score[j], (down.Deviance-up.Deviance)/(4*step), tolerance)
		for k := range beta {
			near("the information", at.Information.At(j, k), (down.Score[k]-up.Score[k])/(2*step), tolerance)
		}
	}
}
