package glm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/hypothesis"
	"github.com/goglm/goglm/internal/lists"
)

// A DevianceTable tests the terms of a model. Every sub-model uses the model's own rows.
type DevianceTable struct {
	Title string
	Terms []TermTest
}

// A TermTest is one line of a [DevianceTable].
type TermTest struct {
	// Test has the term's label as its name.
	Test
	// Deviance is how much the term lowers the deviance. ResidualDeviance is the deviance of the sub-model: the one
	// that ends with the term in a sequential table, and otherwise the one without it.
	Deviance, ResidualDeviance float64
}

// configuredForTests is [Model.configured] for a call that compares the likelihoods of models with different terms.
// REML's do not compare, so it returns the fit by maximum likelihood, if the model has the rows for that.
func (m *Model) configuredForTests(call string, options []Option) (*Model, config, error) {
	m, c, err := m.configured(call, options)
	if err != nil || !m.has(needsRows) {
		return m, c, err
	}
	m, err = m.byMaximumLikelihood(c.ctx)
	return m, c, err
}

// byMaximumLikelihood returns the model itself, unless it was fitted by REML.
func (m *Model) byMaximumLikelihood(ctx context.Context) (*Model, error) {
	if own, ok := m.estimator.(restrictedEstimator); ok {
		return own.byMaximumLikelihood(ctx, m)
	}
	return m, nil
}

// A subModel is the model without some columns.
type subModel struct {
	deviance float64
	rank     int
}

// fitSubModels fits a sub-model for each set of columns to drop.
func (m *Model) fitSubModels(c *config, drops [][]int) ([]subModel, error) {
	fits := make([]subModel, len(drops))
	err := c.runTasks(len(drops), func(k int) error {
		sub, err := m.refitWithout(c.ctx, drops[k], m.startWithout(drops[k]))
		switch {
		case errors.Is(err, fit.ErrNoStart): // as when nothing is left but η = 0, and that is no valid mean
			fits[k] = subModel{math.Inf(1), len(m.est.Coef) - len(m.coefficientsOf(drops[k]...))}
		case err != nil:
			return err
		default:
			fits[k] = subModel{sub.Deviance(), sub.Rank()}
		}
		return nil
	})
	return fits, err
}

// startWithout returns starting values for the model without one column, from the quadratic approximation to the
// likelihood. It is nil if more are dropped.
func (m *Model) startWithout(drop []int) []float64 {
	indexes := m.coefficientsOf(drop...)
	if len(indexes) != 1 || math.IsNaN(m.stdErr[indexes[0]]) {
		return nil
	}
	j, start := indexes[0], slices.Clone(m.est.Coef)
	for k, rate := range m.solution.Trend(j) {
		start[k] -= m.est.Coef[j] * rate
	}
	start[j] = 0
	return start
}

func (m *Model) termTest(label string, smaller, larger subModel, residual float64) TermTest {
	gain := max(smaller.deviance-larger.deviance, 0)
	return TermTest{m.reference().test(label, gain/m.devianceScale(), larger.rank-smaller.rank), gain, residual}
}

// Anova adds the terms one at a time, first to last, as R's anova does. The
// tests are χ², or F where the dispersion is estimated. With a robust covariance,
// each term has Wald's test in the model that ends with it.
func (m *Model) Anova(options ...Option) (*DevianceTable, error) {
	m, c, err := m.configuredForTests("Anova", options)
	if err != nil {
		return nil, err
	}
	if err := m.requiresRows(c.ctx, "a sequential deviance table", needsRows|needsMaximumLikelihood); err != nil {
		return nil, err
	}
	terms := m.est.Bound.Terms()
	drops := make([][]int, len(terms))
	for k := range terms {
		for _, later := range terms[k:] {
			drops[k] = append(drops[k], later.Columns...)
		}
	}
	if m.est.Robust != "" {
		return m.sequentialWald(&c, terms, append(drops, nil)[1:])
	}
	fits, err := m.fitSubModels(&c, drops)
	if err != nil {
		return nil, err
	}
	fits = append(fits, subModel{m.Deviance(), m.Rank()})
	table := &DevianceTable{Title: "Analysis of deviance, with terms added first to last"}
	for k, term := range terms {
		table.Terms = append(table.Terms, m.termTest(term.Label, fits[k], fits[k+1], fits[k+1].deviance))
	}
	return table, nil
}

// isMarginalTo reports whether one term is part of another, as a is of a:b.
func isMarginalTo(small, large binding.Term) bool {
	return small.Predictor == large.Predictor && len(small.Variables) < len(large.Variables) &&
		!slices.ContainsFunc(small.Variables, func(v string) bool { return !slices.Contains(large.Variables, v) })
}

// droppable returns the terms that are not part of an interaction.
func droppable(terms []binding.Term) []binding.Term {
	return slices.DeleteFunc(slices.Clone(terms), func(t binding.Term) bool {
		return slices.ContainsFunc(terms, func(other binding.Term) bool { return isMarginalTo(t, other) })
	})
}

// DropOne tests each term that is not part of an interaction by dropping it, as
// R's drop1 does. With a robust covariance, Firth's method or a prior, and for a
// model that no longer has its rows, the tests are Wald's.
func (m *Model) DropOne(options ...Option) (*DevianceTable, error) {
	m, c, err := m.configuredForTests("DropOne", options)
	if err != nil {
		return nil, err
	}
	terms := droppable(m.est.Bound.Terms())
	if !m.has(needsRows | needsMaximumLikelihood | needsModelCovariance) {
		return m.waldTerms(&c, terms)
	}
	if err := m.requiresRows(c.ctx, "a deviance table", needsRows); err != nil {
		return nil, err
	}
	fits, err := m.fitSubModels(&c, lists.Map(terms, func(t binding.Term) []int { return t.Columns }))
	if err != nil {
		return nil, err
	}
	table := &DevianceTable{Title: "Analysis of deviance, with each term dropped in turn"}
	for k, term := range terms {
		whole := subModel{m.Deviance(), m.Rank()}
		table.Terms = append(table.Terms, m.termTest(term.Label, fits[k], whole, fits[k].deviance))
	}
	return table, nil
}

// sequentialWald tests each term in the sub-model without the columns of the later terms.
func (m *Model) sequentialWald(c *config, terms []binding.Term, later [][]int) (*DevianceTable, error) {
	table := &DevianceTable{
		Title: "Wald tests, with terms added first to last; errors: " + m.est.Robust,
		Terms: make([]TermTest, len(terms)),
	}
	err := c.runTasks(len(terms), func(k int) error {
		sub, err := m.robustWithout(c.ctx, later[k])
		if err != nil {
			return err
		}
		table.Terms[k], err = sub.waldTerm(terms[k])
		return err
	})
	if err != nil {
		return nil, err
	}
	return table, nil
}

// robustWithout fits the model without some columns, and gives it the same kind of robust covariance.
func (m *Model) robustWithout(ctx context.Context, drop []int) (*Model, error) {
	if drop == nil {
		return m, nil
	}
	sub, err := m.refitWithout(ctx, drop, nil)
	if err != nil {
		return nil, err
	}
	sub.complete()
	return sub.withCovariance(&config{ctx: ctx, covariance: m.frame.covariance})
}

func (m *Model) waldTerms(c *config, terms []binding.Term) (*DevianceTable, error) {
	if err := m.requires("a test of each term", needsCovariance); err != nil {
		return nil, err
	}
	table := &DevianceTable{Title: "Wald tests of each term", Terms: make([]TermTest, len(terms))}
	if m.est.Robust != "" {
		table.Title += "; errors: " + m.est.Robust
	}
	err := c.runTasks(len(terms), func(k int) (err error) {
		table.Terms[k], err = m.waldTerm(terms[k])
		return err
	})
	if err != nil {
		return nil, err
	}
	return table, nil
}

// waldTerm tests that a term's coefficients are all zero. If one has no standard error, as under
// separation, the term has no test.
func (m *Model) waldTerm(term binding.Term) (TermTest, error) {
	if tester, ok := m.estimator.(termTester); ok {
		test, own, err := tester.termTest(m, term)
		if own {
			return TermTest{test, math.NaN(), math.NaN()}, err
		}
	}
	hypotheses := m.zeroHypotheses(term.Columns)
	testable := !slices.ContainsFunc(hypotheses, func(h hypothesis.Linear) bool {
		return math.IsNaN(m.stdErr[h.Weights[0].Column])
	})
	test := m.reference().test(term.Label, math.NaN(), len(hypotheses))
	if hypotheses != nil && testable {
		var err error
		test, err = m.wald(term.Label, hypotheses)
		if err != nil {
			return TermTest{}, fmt.Errorf("the term %s: %w", term.Label, err)
		}
	}
	return TermTest{test, math.NaN(), math.NaN()}, nil
}

func (t *DevianceTable) report() *display.Report {
	r := &display.Report{Above: []string{t.Title, ""}}
	if len(t.Terms) == 0 {
		r.Below = []string{"The model has no terms to test."}
		return r
	}
	column := func(value func(TermTest) float64) []float64 { return lists.Map(t.Terms, value) }
	r.Labels("", lists.Map(t.Terms, func(row TermTest) string { return row.Name }))
	r.Cells("Df", lists.Map(t.Terms, func(row TermTest) string { return display.Short(row.DF, 4) }))
	first := t.Terms[0]
	if !math.IsNaN(first.Deviance) {
		r.Numbers("Deviance", column(func(row TermTest) float64 { return row.Deviance }))
		r.Numbers("Resid. Dev", column(func(row TermTest) float64 { return row.ResidualDeviance }))
	}
	if first.Distribution == "F" || math.IsNaN(first.Deviance) {
		r.Numbers(first.Distribution, column(func(row TermTest) float64 { return row.Statistic }))
	}
	r.PValues("Pr(>"+first.Distribution+")", column(func(row TermTest) float64 { return row.PValue }))
	r.Below = []string{"---", display.Legend}
	return r
}

// String returns the table as text.
func (t *DevianceTable) String() string { return t.report().String() }

// HTML returns the table as a fragment of HTML.
func (t *DevianceTable) HTML() string { return t.report().HTML() }

// MarshalJSON writes the table with every digit.
func (t *DevianceTable) MarshalJSON() ([]byte, error) {
	return display.Object("title", t.Title, "terms", append([]TermTest{}, t.Terms...))
}

// MarshalJSON writes the line's fields, with null for NaN.
func (t TermTest) MarshalJSON() ([]byte, error) {
	return display.Object("name", t.Name, "df", t.DF, "deviance", t.Deviance, "residual_deviance", t.ResidualDeviance,
		"test", t.Distribution, "statistic", t.Statistic, "p_value", t.PValue)
}
