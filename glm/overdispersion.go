package glm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
)

// OverdispersionTest tests whether counts vary more than a Poisson or binomial
// model allows, and estimates the dispersion. For the Poisson it is Cameron and
// Trivedi's one-sided test, as AER::dispersiontest. For the binomial it is Pearson's χ².
func (m *Model) OverdispersionTest() (Test, error) {
	const what = "a test for overdispersion"
	const needs = needsRowsInMemory | needsMaximumLikelihood | needsOnePredictor | needsIndependentRows
	if err := m.requires(what, needs); err != nil {
		return Test{}, err
	}
	switch m.family.Name() {
	case family.Poisson().Name():
		return m.cameronTrivediTest()
	case family.Binomial().Name():
		if !slices.ContainsFunc(m.frame.data.Y, func(y float64) bool { return y > 0 && y < 1 }) {
			return Test{}, notApplicable(what,
				"a response of 0 or 1 cannot be overdispersed; it needs successes out of several trials")
		}
		return m.pearsonTest()
	}
	return Test{}, notApplicable(what,
		"it is for the Poisson and binomial families, and the "+m.family.Name()+" already allows for it")
}

const overdispersionTest = "Test for overdispersion"

func (m *Model) pearsonTest() (Test, error) {
	sums, err := m.sumFitted(1, func(row int, fit rowFit, sums []float64) {
		sums[0] += m.frame.data.Weight(row) * fit.pearson * fit.pearson
	})
	if err != nil {
		return Test{}, err
	}
	t := normalReference.test(overdispersionTest, sums[0], m.DFResidual())
	t.Estimate = sums[0] / t.DF
	return t, nil
}

// cameronTrivediTest tests whether ((y - μ)² - y)/μ has a mean above zero. That mean estimates the dispersion less one.
func (m *Model) cameronTrivediTest() (Test, error) {
	f := m.frame
	excess, err := m.perRow(func(row int, fit rowFit) float64 {
		return f.precision(row)*fit.pearson*fit.pearson - f.data.Y[row]/fit.mean
	})
	if err != nil {
		return Test{}, err
	}
	var values, counts []float64
	design.EachRow(0, len(excess), m.solution.X.Omitted(), func(row int) {
		if !math.IsNaN(excess[row]) {
			values = append(values, excess[row])
			counts = append(counts, f.count(row))
		}
	})
	mean, sd := stat.MeanStdDev(values, counts)
	se := sd / math.Sqrt(floats.Sum(counts))
	z := mean / se
	return Test{
		Name: overdispersionTest, Distribution: "z", Statistic: z, DF: math.NaN(), DF2: math.NaN(),
		PValue: math.Erfc(z/math.Sqrt2) / 2, Estimate: 1 + mean, StdErr: se,
	}, nil
}
