package glm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/lists"
)

// A ModelTable shows several models side by side, as a paper does.
type ModelTable struct {
	// Headings has "(1)", "(2)" and so on. Change them to name the columns.
	Headings []string

	summaries []*Summary
}

// SideBySide returns the table with a column for each summary, and a row for each coefficient that any has. Below an
// estimate stands its interval if the summary shows one, as after [Summary.Ratios], and otherwise its standard error.
func SideBySide(summaries ...*Summary) (*ModelTable, error) {
	if len(summaries) == 0 || slices.Contains(summaries, nil) {
		return nil, errors.New("SideBySide needs the summary of each model, as in SideBySide(a.Summary(), b.Summary())")
	}
	t := &ModelTable{summaries: slices.Clone(summaries)}
	for k := range summaries {
		t.Headings = append(t.Headings, t.heading(k))
	}
	return t, nil
}

func (t *ModelTable) heading(k int) string {
	if k < len(t.Headings) {
		return t.Headings[k]
	}
	return fmt.Sprintf("(%d)", k+1)
}

// names returns those of all the coefficients, in the order in which they first come.
func (t *ModelTable) names() (names []string) {
	seen := map[string]bool{}
	for _, s := range t.summaries {
		for _, c := range s.Coefficients() {
			if !seen[c.Name] {
				seen[c.Name] = true
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// cells returns two for each name: the estimate, and what stands below it.
func (s *Summary) cells(names []string) (cells []string) {
	format := func(x float64) string { return display.Significant(x, 3) }
	if s.ratios != "" {
		format = display.Ratio
	}
	byName := map[string]Coefficient{}
	for _, c := range s.Coefficients() {
		byName[c.Name] = c
	}
	for _, name := range names {
		c, has := byName[name]
		var estimate, below string
		if has {
			estimate = format(c.Estimate) + strings.TrimSuffix(display.Stars(c.PValue), ".")
		}
		switch {
		case !has:
		case s.intervals != "" && !(math.IsNaN(c.Lower) && math.IsNaN(c.Upper)):
			below = "[" + format(c.Lower) + ", " + format(c.Upper) + "]"
		case !math.IsNaN(c.StdErr):
			below = "(" + format(c.StdErr) + ")"
		}
		cells = append(cells, estimate, below)
	}
	return cells
}

// A modelFact is a row below the coefficients. One that is empty for every model is left out.
type modelFact struct {
	name string
	of   func(s *Summary) string
}

var modelFacts = []modelFact{
	{"Response", func(s *Summary) string { return s.model.est.Bound.Response() }},
	{"Family", func(s *Summary) string { return s.model.family.Name() + ", " + s.model.family.Link().Name() }},
	{"Estimates", func(s *Summary) string { return s.ratios }},
	{"Intervals", func(s *Summary) string {
		if s.intervals == "" {
			return ""
		}
		return fmt.Sprintf("%.6g%% %s", 100*s.level, s.intervals)
	}},
	{"Method", func(s *Summary) string { return s.described().method }},
	{"Absorbed effects", func(s *Summary) string {
		return display.Some(lists.Map(s.model.absorbedGroupings(), func(g binding.Grouping) string { return g.Label }))
	}},
	{"Random effects", func(s *Summary) string {
		terms := s.model.est.Bound.RandomTerms()
		return display.Some(lists.Map(terms, func(t binding.RandomTerm) string { return t.Text }))
	}},
	{"Smooth terms", func(s *Summary) string {
		return display.Some(lists.Map(s.model.est.Bound.Smooths(), func(t binding.Smooth) string { return t.Name }))
	}},
	{"Errors", func(s *Summary) string { return s.model.est.Robust }},
	{"Observations", func(s *Summary) string { return strconv.Itoa(s.model.NumObs()) }},
	{"R-squared", func(s *Summary) string {
		if fit, err := s.model.Linear(); err == nil {
			return display.Fixed(fit.RSquared, 3)
		}
		return ""
	}},
}

var likelihoodFacts = []modelFact{
	{"Log-likelihood", func(s *Summary) string { return fixedOrEmpty(s.model.LogLikelihood()) }},
	{"AIC", func(s *Summary) string { return fixedOrEmpty(s.model.AIC()) }},
}

// likelihoodsCompare is false if some likelihood is REML's, unless all are and their fixed effects are the same.
func (t *ModelTable) likelihoodsCompare() bool {
	isRestricted := func(s *Summary) bool { return s.described().restricted }
	columns := len(t.names())
	return !slices.ContainsFunc(t.summaries, isRestricted) ||
		lists.All(t.summaries, func(s *Summary) bool { return isRestricted(s) && len(s.Coefficients()) == columns })
}

func fixedOrEmpty(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return display.Fixed(x, 1)
}

func (t *ModelTable) report() *display.Report {
	names := t.names()
	var labels []string
	for _, name := range names {
		labels = append(labels, name, "")
	}
	columns := lists.Map(t.summaries, func(s *Summary) []string { return s.cells(names) })
	facts, below := modelFacts, []string{"---", "* p < 0.05, ** p < 0.01, *** p < 0.001"}
	if t.likelihoodsCompare() {
		facts = slices.Concat(facts, likelihoodFacts)
	} else {
		below = append(below,
			"REML's likelihoods do not compare between these models. For the AIC, fit them by ML (--ml).")
	}
	for _, fact := range facts {
		values := lists.Map(t.summaries, fact.of)
		if cmp.Or(values...) == "" {
			continue
		}
		labels = append(labels, fact.name)
		for k, value := range values {
			columns[k] = append(columns[k], value)
		}
	}
	r := &display.Report{Data: t.data, Below: below}
	if slices.ContainsFunc(t.summaries, func(s *Summary) bool { return s.intervals == "" }) {
		r.Below = append(r.Below, "Standard errors are in round brackets.")
	}
	r.Labels("", labels)
	for k, cells := range columns {
		r.Labels(t.heading(k), cells)
	}
	return r
}

// data has a row for each coefficient of each model.
func (t *ModelTable) data() *display.Report {
	var headings []string
	var rows []Coefficient
	for k, s := range t.summaries {
		for _, c := range s.Coefficients() {
			headings, rows = append(headings, t.heading(k)), append(rows, c)
		}
	}
	r := new(display.Report)
	r.Labels("Model", headings)
	r.Labels("Name", lists.Map(rows, func(c Coefficient) string { return c.Name }))
	r.Numbers("Estimate", lists.Map(rows, func(c Coefficient) float64 { return c.Estimate }))
	r.Numbers("Std. Error", lists.Map(rows, func(c Coefficient) float64 { return c.StdErr }))
	r.Numbers("Lower", lists.Map(rows, func(c Coefficient) float64 { return c.Lower }))
	r.Numbers("Upper", lists.Map(rows, func(c Coefficient) float64 { return c.Upper }))
	r.Numbers("p-value", lists.Map(rows, func(c Coefficient) float64 { return c.PValue }))
	return r
}

// String returns the table as text.
func (t *ModelTable) String() string { return t.report().String() }

// HTML returns the table as a fragment of HTML.
func (t *ModelTable) HTML() string { return t.report().HTML() }

// MarshalJSON writes the headings and the summaries.
func (t *ModelTable) MarshalJSON() ([]byte, error) {
	return display.Object("headings", t.Headings, "models", t.summaries)
}
