package glm

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/hypothesis"
	"github.com/goglm/goglm/internal/linalg"
)

// A Test is the result of a test of significance.
type Test struct {
	Name string
	// Distribution is "Chisq", "F" or "z".
	Distribution string
	Statistic    float64
	// DF is the statistic's degrees of freedom, and DF2 the denominator's for an F.
	DF, DF2 float64
	PValue  float64
	// Estimate and StdErr are those of what is tested, if that is one number.
	Estimate, StdErr float64
}

func (t Test) report() *display.Report {
	line := fmt.Sprintf("%s = %s", t.Distribution, display.Short(t.Statistic, 5))
	switch t.Distribution {
	case "F":
		line += fmt.Sprintf(" on %v and %s degrees of freedom", t.DF, display.Short(t.DF2, 4))
	case "Chisq":
		line += fmt.Sprintf(" on %v degrees of freedom", t.DF)
	}
	r := &display.Report{Above: []string{t.Name, line + ", p-value " + display.PValue(t.PValue)}}
	r.Data = func() *display.Report { return display.Record(t.fields()...) }
	if !math.IsNaN(t.Estimate) {
		r.Above = append(r.Above,
			fmt.Sprintf("estimate %s, std. error %s", display.Short(t.Estimate, 5), display.Short(t.StdErr, 4)))
	}
	return r
}

// String returns the test as text.
func (t Test) String() string { return t.report().String() }

// HTML returns the test as a fragment of HTML.
func (t Test) HTML() string { return t.report().HTML() }

// MarshalJSON writes the test's fields, with null for what does not exist.
func (t Test) MarshalJSON() ([]byte, error) { return display.Object(t.fields()...) }

func (t Test) fields() []any {
	return []any{
		"name", t.Name, "test", t.Distribution, "statistic", t.Statistic, "df", t.DF, "df2", t.DF2,
		"p_value", t.PValue, "estimate", t.Estimate, "std_error", t.StdErr,
	}
}

// test refers a χ² statistic to its distribution, or to the F where the dispersion is estimated.
func (r reference) test(name string, chiSquare float64, df int) Test {
	nan := math.NaN()
	t := Test{Name: name, Distribution: "Chisq", Statistic: chiSquare, DF: float64(df)}
	t.DF2, t.PValue, t.Estimate, t.StdErr = nan, nan, nan, nan
	if !r.isNormal() {
		t.Distribution, t.Statistic, t.DF2 = "F", chiSquare/t.DF, float64(r)
	}
	if df <= 0 || !(r > 0) || math.IsNaN(chiSquare) {
		t.Statistic = nan
	} else {
		t.PValue = hypothesis.UpperTail(chiSquare, t.DF, float64(r))
	}
	return t
}

// WaldTest tests linear hypotheses together, with the model's covariance. Each is
// written with the names of coefficients, such as "gb - gc = 0", "2*x1 = x2" or just "x1".
// The label of a term, such as "g" or "x1:g", says that all its coefficients are zero.
func (m *Model) WaldTest(hypotheses ...string) (Test, error) {
	if len(hypotheses) == 0 {
		return Test{}, errors.New(`give a hypothesis, such as "x1 - x2 = 0"`)
	}
	var parsed []hypothesis.Linear
	names := m.Names()
	for _, text := range hypotheses {
		if whole := m.termHypotheses(strings.TrimSpace(text)); whole != nil {
			parsed = append(parsed, whole...)
			continue
		}
		h, err := hypothesis.Parse(text, names)
		if err != nil {
			return Test{}, fmt.Errorf("the hypothesis %q: %w", text, err)
		}
		parsed = append(parsed, h)
	}
	return m.wald("Wald test of "+strings.Join(hypotheses, ", "), parsed)
}

// Below minCovariancePivot, an estimate is a combination of the others, apart from rounding.
const minCovariancePivot = 1e-12

// wald tests Lβ = v by the statistic (Lβ - v)ᵀ(LVLᵀ)⁻¹(Lβ - v). It forms LVLᵀ in the working basis, where V is kept.
func (m *Model) wald(name string, hypotheses []hypothesis.Linear) (Test, error) {
	if err := m.requires("a Wald test", needsCovariance); err != nil {
		return Test{}, err
	}
	q, coefficients := len(hypotheses), m.est.Basis.Coefficients(len(m.est.Coef))
	residuals, working := make([]float64, q), make([]linalg.Sparse, q)
	for i, h := range hypotheses {
		for _, e := range h.Weights {
			if math.IsNaN(m.stdErr[e.Column]) {
				why := fmt.Sprintf("the coefficient %q has no standard error; "+
					"use LikelihoodRatioTest or a profile interval",
					m.Names()[e.Column])
				return Test{}, notApplicable("a Wald test", why)
			}
			for _, part := range coefficients[e.Column] {
				working[i] = append(working[i], linalg.Entry{Column: part.Column, Value: e.Value * part.Value})
			}
		}
		sum, _ := h.Weights.Dot(m.est.Coef)
		residuals[i] = sum - h.Value
	}
	covariance := linalg.NewDense(q)
	for i := range q {
		for j := range i + 1 {
			covariance.Add(i, j, float64(m.est.Scale)*m.est.Covariance.Between(working[i], working[j]))
		}
	}
	factor, err := covariance.Factor(uncancelled, nil, linalg.PivotAbove(minCovariancePivot))
	if err != nil {
		return Test{}, err
	}
	if len(factor.Rejected()) > 0 {
		return Test{}, errors.New("the hypotheses repeat or contradict each other, " +
			"or there are too few clusters to test so many")
	}
	t := m.jointReference(working).test(name, floats.Dot(residuals, factor.Solve(residuals)), q)
	if q == 1 {
		t.Estimate, t.StdErr = residuals[0], math.Sqrt(covariance.At(0, 0))
	}
	return t, nil
}

// termHypotheses says that each coefficient of a term is zero. It is nil if no term has that label.
func (m *Model) termHypotheses(label string) []hypothesis.Linear {
	variables := slices.Sorted(strings.SplitSeq(strings.ReplaceAll(label, " ", ""), ":"))
	for _, term := range m.est.Bound.Terms() {
		own := slices.Sorted(strings.SplitSeq(strings.ReplaceAll(term.Label, " ", ""), ":"))
		if slices.Equal(own, variables) {
			return m.zeroHypotheses(term.Columns)
		}
	}
	return nil
}

// zeroHypotheses says that each coefficient of some columns is zero, unless it is aliased.
func (m *Model) zeroHypotheses(columns []int) (hypotheses []hypothesis.Linear) {
	for _, j := range m.coefficientsOf(slices.DeleteFunc(slices.Clone(columns), m.isAliased)...) {
		hypotheses = append(hypotheses, hypothesis.Linear{Weights: linalg.Sparse{{Column: j, Value: 1}}})
	}
	return hypotheses
}
