package glm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
)

// TypeII tests each term after all the others, except the interactions that contain it, as R's car::Anova does.
// The tests are by deviance, or Wald's where those of [Model.DropOne] are.
func (m *Model) TypeII(options ...Option) (*DevianceTable, error) {
	m, c, err := m.configuredForTests("TypeII", options)
	if err != nil {
		return nil, err
	}
	terms := m.est.Bound.Terms()
	containing := make([][]int, len(terms))
	for k, term := range terms {
		for _, other := range terms {
			if isMarginalTo(term, other) {
				containing[k] = append(containing[k], other.Columns...)
			}
		}
	}
	return m.testTerms(&c, "Type II", terms, containing)
}

// TypeIII tests each term after all the others, as car::Anova does under sum contrasts, whatever the model's own.
// A main effect is then the unweighted average over the levels of the factors with which it interacts, and is
// taken where the numbers with which it interacts are zero. The tests are as for [Model.TypeII].
func (m *Model) TypeIII(options ...Option) (*DevianceTable, error) {
	m, c, err := m.configuredForTests("TypeIII", options)
	if err != nil {
		return nil, err
	}
	terms := m.est.Bound.Terms()
	m, err = m.withSumContrasts(&c)
	if err != nil {
		return nil, err
	}
	recoded := m.est.Bound.Terms()
	for k := range terms {
		terms[k].Columns = recoded[k].Columns
	}
	return m.testTerms(&c, "Type III", terms, make([][]int, len(terms)))
}

// withSumContrasts fits the same model with sum contrasts in its interactions, unless it has them already.
func (m *Model) withSumContrasts(c *config) (*Model, error) {
	const what = "a Type III test"
	change, parts := m.est.Bound.SumContrasts(""), map[string]string{}
	for _, p := range m.est.Bound.Predictors() {
		if own := m.est.Bound.SumContrasts(p.Name); own != "" {
			updated, err := syntax.Update(p.Text, own)
			if err != nil {
				return nil, err
			}
			parts[p.Name] = updated.String()
		}
	}
	if change == "" && len(parts) == 0 {
		return m, nil
	}
	if err := m.requiresTable(c.ctx, what, needsRows|needsCovariance); err != nil {
		return nil, err
	}
	if m.est.Aliased != nil {
		return nil, notApplicable(what, "some coefficients are aliased, as when a cell is empty; use Type II tests")
	}
	recoded, err := m.Update(cmp.Or(change, "~ ."), Context(c.ctx), withPartFormulas(parts))
	if err != nil {
		return nil, fmt.Errorf("%s needs sum contrasts, which Type II tests do not: %w", what, err)
	}
	const agreement = 1e-6 // of the deviances of two converged fits of one model
	if math.Abs(recoded.Deviance()-m.Deviance()) > agreement*(1+math.Abs(m.Deviance())) {
		return nil, notApplicable(what, "this fit changes with its contrasts, as under a prior; use Type II tests")
	}
	return recoded, nil
}

// testTerms tests each term in the model that lacks the columns which without lists for that term.
func (m *Model) testTerms(c *config, title string, terms []binding.Term, without [][]int) (*DevianceTable, error) {
	if !m.has(needsRows | needsMaximumLikelihood | needsModelCovariance) {
		return m.waldTermsWithout(c, title, terms, without)
	}
	if err := m.requiresRows(c.ctx, "a deviance table", needsRows); err != nil {
		return nil, err
	}
	var drops [][]int
	// place returns the index of a sub-model in fits, where 0 is the whole model. Terms often share a sub-model.
	place := func(drop []int) int {
		slices.Sort(drop)
		k := slices.IndexFunc(drops, func(known []int) bool { return slices.Equal(known, drop) })
		if k < 0 && drop != nil {
			k = len(drops)
			drops = append(drops, drop)
		}
		return k + 1
	}
	smaller, larger := make([]int, len(terms)), make([]int, len(terms))
	for k, term := range terms {
		smaller[k] = place(slices.Concat(without[k], term.Columns))
		larger[k] = place(without[k])
	}
	fits, err := m.fitSubModels(c, drops)
	if err != nil {
		return nil, err
	}
	fits = slices.Insert(fits, 0, subModel{m.Deviance(), m.Rank()})
	table := &DevianceTable{Title: "Analysis of deviance, with " + title + " tests"}
	for k, term := range terms {
		table.Terms = append(table.Terms,
			m.termTest(term.Label, fits[smaller[k]], fits[larger[k]], fits[smaller[k]].deviance))
	}
	return table, nil
}

// waldTermsWithout tests each term given that some other columns are zero. The statistic is that of both
// together, less that of the others alone.
func (m *Model) waldTermsWithout(
	c *config, title string, terms []binding.Term, without [][]int,
) (*DevianceTable, error) {
	var together, others []binding.Term
	for k, term := range terms {
		others = append(others, binding.Term{Label: term.Label, Columns: without[k]})
		term.Columns = slices.Concat(term.Columns, without[k])
		together = append(together, term)
	}
	table, err := m.waldTerms(c, slices.Concat(together, others))
	if err != nil {
		return nil, err
	}
	for k, other := range table.Terms[len(terms):] {
		if both := table.Terms[k].Test; other.DF > 0 {
			table.Terms[k].Test = m.reference().test(both.Name, both.chiSquare()-other.chiSquare(),
				int(both.DF-other.DF))
		}
	}
	table.Title, table.Terms = title+" "+table.Title, table.Terms[:len(terms)]
	return table, nil
}

// chiSquare returns the statistic of a χ² or an F test on the scale of the χ².
func (t Test) chiSquare() float64 {
	if t.Distribution == "F" {
		return t.Statistic * t.DF
	}
	return t.Statistic
}
