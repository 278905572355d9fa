package glm

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/hypothesis"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
)

// A Smooth is one curve or surface of a model.
type Smooth struct {
	// Test is that of the hypothesis that the term is zero (Wood 2013). It has mgcv's name for the term, such as
	// "s(x)", "te(x,z)" or "s(x):gb".
	Test
	// Variables are the term's arguments, such as "x" or "log(x)".
	Variables []string
	// EDF is the effective degrees of freedom, 1 for a straight line. MaxEDF is the most that k allows.
	EDF    float64
	MaxEDF int
	// Lambda has the smoothing parameter of each penalty, as the argument sp takes it.
	Lambda []float64
}

// MarshalJSON writes the term's fields, with null for NaN.
func (s Smooth) MarshalJSON() ([]byte, error) {
	return display.Object("name", s.Name, "edf", s.EDF, "max_edf", s.MaxEDF, "reference_df", s.DF,
		"test", s.Distribution, "statistic", s.Statistic, "p_value", s.PValue, "lambda", s.Lambda)
}

// Smooths returns the model's smooth terms, in the order of the formula. A smooth by a factor has one for each level.
func (m *Model) Smooths() (smooths []Smooth) {
	for k, s := range m.est.Bound.Smooths() {
		saved := m.est.Additive.Smooths[k]
		test := m.reference().fractionalTest(s.Name, float64(saved.ChiSquare), saved.Rank, float64(saved.PValue))
		smooths = append(smooths, Smooth{
			Test: test, Variables: s.Variables, EDF: saved.EDF, MaxEDF: len(s.Columns),
			Lambda: slices.Clone(saved.Lambda),
		})
	}
	return smooths
}

// fractionalTest is [reference.test] for degrees of freedom that need not be whole, and a p-value that is known.
func (r reference) fractionalTest(name string, chiSquare, df, p float64) Test {
	t := r.test(name, chiSquare, 1)
	t.DF, t.PValue = df, p
	switch {
	case math.IsNaN(chiSquare):
		t.DF = math.NaN()
	case !r.isNormal():
		t.Statistic /= max(df, 1)
	}
	return t
}

// Ties returns the runs of levels to which a monotone factor gives the same effect, by the label of its term.
func (m *Model) Ties() map[string][][]string {
	ties := map[string][][]string{}
	for _, term := range m.est.Bound.Monotones() {
		for from, j := 0, 0; j < len(term.Levels); j++ {
			if j < len(term.Columns) && m.isTied(term.Columns[j]) {
				continue
			}
			if j > from {
				ties[term.Label] = append(ties[term.Label], slices.Clone(term.Levels[from:j+1]))
			}
			from = j + 1
		}
	}
	return ties
}

func (m *Model) isTied(column int) bool { return slices.Contains(m.est.Additive.Tied, column) }

func (e additive) describe(m *Model, d *description) {
	saved := m.est.Additive
	var methods []string
	if smooths := m.Smooths(); smooths != nil {
		d.tables = append(d.tables, smoothTable(smooths))
		d.fields = append(d.fields, "smooths", smooths)
		d.notes = append(d.notes, m.smallBasisNotes()...)
	}
	if e.penalised {
		methods = append(methods, "penalised likelihood, with REML for the penalties")
		d.fit = append(m.devianceLines(), "Effective degrees of freedom of the model: "+display.Short(saved.EDF, 4))
		d.fields = append(d.fields, "edf", saved.EDF, "reml_criterion", float64(saved.Criterion))
	}
	if monotones := m.est.Bound.Monotones(); monotones != nil {
		methods = append(methods, "exact monotone constraints")
		d.fields = append(d.fields, "ties", m.Ties())
		d.notes = append(d.notes, m.tieNotes(monotones)...)
	}
	d.method = strings.Join(methods, "; ")
}

func smoothTable(smooths []Smooth) *display.Report {
	r := &display.Report{Above: []string{"Smooth terms:"}}
	column := func(value func(Smooth) float64) []float64 { return lists.Map(smooths, value) }
	r.Labels("", lists.Map(smooths, func(s Smooth) string { return s.Name }))
	r.Fixed("edf", column(func(s Smooth) float64 { return s.EDF }), 3)
	r.Fixed("max", column(func(s Smooth) float64 { return float64(s.MaxEDF) }), 0)
	r.Fixed("Ref. df", column(func(s Smooth) float64 { return s.DF }), 3)
	r.Fixed(smooths[0].Distribution, column(func(s Smooth) float64 { return s.Statistic }), 3)
	r.PValues("p-value", column(func(s Smooth) float64 { return s.PValue }))
	return r
}

// smallBasisNotes names the smooths whose basis, and not their penalty, seems to limit how much they bend.
func (m *Model) smallBasisNotes() []string {
	const usedUp = 0.9 // of the degrees of freedom that k allows
	var names []string
	for k, s := range m.est.Bound.Smooths() {
		estimated := slices.ContainsFunc(s.Stated, math.IsNaN)
		if estimated && !s.Saturated && m.est.Additive.Smooths[k].EDF > usedUp*float64(len(s.Columns)) {
			names = append(names, s.Name)
		}
	}
	if names == nil {
		return nil
	}
	return []string{fmt.Sprintf("k may be too small for %s, where the edf is near its maximum. "+
		"Fit again with twice the k, and keep that if the curve changes.", display.Some(names))}
}

func (m *Model) tieNotes(monotones []binding.Monotone) (notes []string) {
	ties := m.Ties()
	for _, term := range monotones {
		runs := lists.Map(ties[term.Label], func(levels []string) string { return strings.Join(levels, " = ") })
		isFree := func(column int) bool { return !m.isTied(column) }
		switch {
		case len(runs) > 0:
			notes = append(notes, fmt.Sprintf("%s has tied levels: %s. Standard errors take the ties as given.",
				term.Label, display.Some(runs)))
		case !slices.ContainsFunc(term.Columns, isFree):
			notes = append(notes, term.Label+" is flat, since the trend in the data has the opposite direction.")
		}
	}
	return notes
}

// termTest is part of [termTester].
func (additive) termTest(m *Model, term binding.Term) (test Test, own bool, err error) {
	var curves []Smooth
	smooths := m.Smooths()
	for k, s := range m.est.Bound.Smooths() {
		if slices.Contains(term.Columns, s.Columns[0]) {
			curves = append(curves, smooths[k])
		}
	}
	switch {
	case len(curves) == 1:
		test = curves[0].Test
		test.Name = term.Label
		return test, true, nil
	case len(curves) > 1:
		return combinedTest(term.Label, curves), true, nil
	case !slices.ContainsFunc(term.Columns, m.isTied):
		return Test{}, false, nil
	}
	test, err = m.tiedTest(term)
	return test, true, err
}

// combinedTest joins the tests of the curves of a factor's levels by Fisher's method, since they rest on different
// rows.
func combinedTest(name string, curves []Smooth) Test {
	const least = 1e-300 // It keeps the statistic finite.
	chiSquare := 0.0
	for _, curve := range curves {
		chiSquare -= 2 * math.Log(max(curve.PValue, least))
	}
	return normalReference.test(name, chiSquare, 2*len(curves))
}

// tiedTest is Wald's test of the steps of a monotone term that are not zero. The data chose those, so the statistic is
// referred to the degrees of freedom of all the steps, which is conservative.
func (m *Model) tiedTest(term binding.Term) (Test, error) {
	var hypotheses []hypothesis.Linear
	for _, column := range slices.DeleteFunc(slices.Clone(term.Columns), m.isTied) {
		if math.IsNaN(m.stdErr[column]) {
			return m.reference().test(term.Label, math.NaN(), len(term.Columns)), nil
		}
		hypotheses = append(hypotheses, hypothesis.Linear{Weights: linalg.Sparse{{Column: column, Value: 1}}})
	}
	if hypotheses == nil {
		return m.reference().test(term.Label, 0, len(term.Columns)), nil
	}
	free, err := m.wald(term.Label, hypotheses)
	return m.reference().test(term.Label, free.chiSquare(), len(term.Columns)), err
}
