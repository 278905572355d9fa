package glm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
)

// absorbed is the estimator of a model with absorbed effects, as in y ~ x | a + b. That is maximum likelihood with a
// dummy for every level. The dummies are the last columns of the model matrix, and are not reported as coefficients.
type absorbed struct {
	maximumLikelihood
	factors int
}

// savedAbsorbed is what a fit found of the absorbed levels, besides their coefficients.
type savedAbsorbed struct {
	// Redundant counts the levels that the others determine. Unless Exact is set, there may be more.
	Redundant int  `json:"redundant"`
	Exact     bool `json:"exact"`
	// Null is a mixture of the combinations of levels that the rows do not determine.
	Null linalg.Sparse `json:"null,omitempty"`
	// SmallGroups names a factor whose groups are so small that they bias the slopes of a binomial fit.
	SmallGroups string `json:"small_groups,omitempty"`
}

// With fewer trials than this in a typical group, the slopes of a binomial fit are biased by about 5% or more.
const smallGroup = 20

var errAbsorbedWithPenalty = errors.New("absorbed effects take no bias reduction, prior or elastic net; " +
	"move the factors from after the | into the formula")

// absorbedKind is [requestedKind] for a formula with a bar, or for the conditional option. The formula may be nil.
func absorbedKind(c *config, fam family.Family, formula *syntax.Formula) (kind, error) {
	e := absorbed{factors: 1}
	if formula != nil {
		x, err := formula.Expand(nil)
		if err != nil {
			return kind{}, err
		}
		e.factors = len(x.Absorbed)
	}
	k := kind{responseKindOf(fam), e}
	if c.conditional {
		k = kind{conditionalResponse{}, conditionalLogit{e}}
	}
	return k, cmp.Or(k.estimator.checkOptions(c, fam), k.response.checkOptions(c, fam))
}

func (absorbed) checkOptions(_ *config, fam family.Family) error {
	if fam.IsCategorical() {
		return fmt.Errorf("the %s family cannot absorb effects: move the factors from after the | into the formula",
			fam.Name())
	}
	return nil
}

func (e absorbed) refusal(needs need) string {
	switch {
	case needs.any(needsLeverage):
		return "it needs the standard errors of the absorbed effects, which are not worked out; " +
			"use HC0, HC1 or clusters for robust errors, or move the factors from after the | into the formula"
	case needs.any(needsRowErrors):
		return "the absorbed effects have no standard errors; move the factors from after the | into the formula"
	case needs.any(needsStreaming) && e.factors > 1:
		return "several absorbed effects are solved with all rows in memory; fit without streaming, or absorb only one"
	}
	return ""
}

func (absorbed) describe(m *Model, d *description) {
	section := m.est.Absorbed
	d.lines = append(d.lines, "", "Absorbed effects:")
	var objects []map[string]any
	for _, g := range m.absorbedGroupings() {
		d.lines = append(d.lines, fmt.Sprintf("  %s: %s", g.Label, display.Count(len(g.Levels), "level")))
		objects = append(objects, map[string]any{"name": g.Label, "levels": len(g.Levels)})
	}
	d.fields = append(d.fields, "absorbed", objects)
	if s := m.est.Separation; s != nil {
		d.separation = fmt.Sprintf("Separation: the fit predicts %s perfectly, as it does those of a level whose "+
			"responses are all at one bound.%s The other estimates come from the other rows.",
			display.Count(s.Observations, "observation"), m.limitedCoefficients())
	}
	if !section.Exact {
		d.notes = append(d.notes, "The absorbed effects may have more redundant levels than were counted, so the "+
			"residual degrees of freedom are a lower bound. That can only make the tests more cautious.")
	}
	if section.SmallGroups != "" {
		d.notes = append(d.notes, fmt.Sprintf("The groups of %s are small, and an effect for each biases the slopes "+
			"away from zero. "+
			"The conditional logit has no such bias: use the Conditional option, or --conditional, with "+
			"the logit link and this factor alone after the |.", section.SmallGroups))
	}
}

func (absorbed) formatVersion() int { return 2 }

func (absorbed) consistent(e *estimate) bool {
	a := e.Absorbed
	return a != nil && len(e.Bound.Absorbed()) > 0 && a.Redundant >= 0 && allBelow(columnsOf(a.Null), len(e.Coef))
}

func (absorbed) fit(
	ctx context.Context, f *modelFrame, data design.Data, fam family.Family, settings fit.Settings,
) (*Model, error) {
	m, err := f.solve(ctx, fit.Problem{Data: data, Family: fam}, settings)
	if err != nil {
		return nil, err
	}
	if m.est.Boundary != nil {
		return nil, fmt.Errorf("the maximum lies on the boundary of the valid means, in %s, where absorbed effects "+
			"cannot be used; move the factors from after the | into the formula, or use another link",
			m.est.Boundary.Where)
	}
	redundancy := m.solution.Redundancy
	null := make([]float64, len(m.est.Coef))
	for k, v := range redundancy.Nulls() {
		v.AddTo(null, genericWeight(k))
	}
	m.est.Absorbed = &savedAbsorbed{Redundant: redundancy.Count, Exact: redundancy.Exact, Null: linalg.SparseOf(null)}
	if fam.IsBinomial() && !settings.Draft {
		m.est.Absorbed.SmallGroups, err = smallGroups(ctx, m)
	}
	return m, err
}

// smallGroups returns the first absorbed factor that has few trials for each level, or "".
func smallGroups(ctx context.Context, m *Model) (string, error) {
	trials, err := m.solution.X.WithAllRows().Total(ctx, (*design.Data).Weight)
	for _, g := range m.absorbedGroupings() {
		if trials < smallGroup*float64(len(g.Levels)) {
			return g.Label, err
		}
	}
	return "", err
}

// effectiveRank is part of [ranker]. The constant and the redundant levels take no degree of freedom.
func (absorbed) effectiveRank(m *Model) float64 {
	return float64(m.unaliased() - 1 - m.est.Absorbed.Redundant)
}

// disconnected is part of [absorber].
func (absorbed) disconnected(m *Model) []linalg.Sparse {
	if null := m.est.Absorbed.Null; len(null) > 0 {
		return []linalg.Sparse{null}
	}
	return nil
}

// absorbedFactors counts the factors after the bar. The formula of a damaged file may be missing.
func (e *estimate) absorbedFactors() int {
	if e.Bound == nil {
		return 0
	}
	return len(e.Bound.Absorbed())
}

// absorbedGroupings returns the factors after the bar. A combination of columns is labelled a^b, as in the formula.
func (m *Model) absorbedGroupings() []binding.Grouping {
	groupings := m.est.Bound.Absorbed()
	isCombined := func(g binding.Grouping) bool { return strings.Contains(g.Label, ":") }
	if !slices.ContainsFunc(groupings, isCombined) {
		return groupings
	}
	// A colon may also be part of a name or of an expression, so the labels are made again from the formula.
	parsed, err := syntax.Parse(m.Formula())
	if err != nil {
		return groupings
	}
	expanded, err := parsed.Expand(nil)
	if err != nil || len(expanded.Absorbed) != len(groupings) {
		return groupings
	}
	for k, variables := range expanded.Absorbed {
		groupings[k].Label = strings.Join(lists.Map(variables, (*syntax.Node).Bracketed), "^")
	}
	return groupings
}
