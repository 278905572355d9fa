package glm

import (
	"context"
	"fmt"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/conditional"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
)

// Conditional fits the exact conditional logit to a formula with one absorbed factor, such as y ~ x | set. It is for
// matched sets and short binary panels, where an effect for each group biases the slopes. It gives the slopes of R's
// survival::clogit, and no predictions, since the groups' effects are not estimated.
func Conditional() Option {
	return newOption("Conditional", conditionalKind, func(c *config) { c.conditional = true })
}

// conditionalLogit is the estimator of the conditional likelihood.
type conditionalLogit struct{ absorbed }

// conditionalResponse is a binary response of which the likelihood is conditional.
type conditionalResponse struct{ oneMean }

// savedConditional marks a conditional fit.
type savedConditional struct {
	NullDeviance float64 `json:"null_deviance"`
}

func (e conditionalLogit) checkOptions(_ *config, fam family.Family) error {
	if e.factors != 1 {
		return notApplicable("the conditional likelihood",
			"it needs exactly one factor after a bar, as in y ~ x | set; put any others in the formula itself")
	}
	if fam.Name() != family.Binomial().Name() || !fam.IsCanonical() {
		return notApplicable("the conditional likelihood",
			fmt.Sprintf("it is for the binomial family with the logit link, not the %v", fam))
	}
	return nil
}

func (conditionalLogit) refusal(needs need) string {
	switch {
	case needs.any(needsPrediction | needsMean | needsOnePredictor | needsLeverage | needsRowErrors | needsResampling):
		return "a conditional fit does not estimate the effects of the groups, so it has no fitted means; " +
			"fit without the conditional option"
	case needs.any(needsSandwich | needsProfile):
		return "it is not available for a conditional fit; use Wald intervals or likelihood-ratio tests"
	case needs.any(needsStreaming):
		return "a conditional fit needs all rows of each group at once; fit without streaming"
	}
	return ""
}

func (conditionalLogit) describe(m *Model, d *description) {
	g := m.absorbedGroupings()[0]
	d.method = "conditional likelihood"
	d.lines = append(d.lines, "", fmt.Sprintf("Conditional on the number of cases in each of %s of %s",
		display.Count(len(g.Levels), "group"), g.Label))
	if s := m.est.Separation; s != nil {
		d.separation = fmt.Sprintf("The groups that have only cases or only controls say nothing about the slopes. "+
			"They hold %s.", display.Count(s.Observations, "observation"))
		if limited := m.limitedCoefficients(); limited != "" {
			d.separation = "Separation: the slopes rank some cases above all the controls of their groups." + limited +
				" The other estimates come from the other rows."
		}
	}
}

func (conditionalLogit) condition(m *Model) string { return m.est.Bound.Absorbed()[0].Label }

func (e conditionalLogit) consistent(saved *estimate) bool {
	return e.absorbed.consistent(saved) && e.factors == 1 && saved.Conditional != nil
}

// parameters counts only the slopes.
func (conditionalLogit) parameters(m *Model) float64 {
	return float64(m.Rank() - len(m.est.Bound.Absorbed()[0].Levels))
}

func (conditionalLogit) fit(
	ctx context.Context, f *modelFrame, data design.Data, fam family.Family, settings fit.Settings,
) (*Model, error) {
	m, err := f.solve(ctx, fit.Problem{Data: data, Family: fam}, fit.Settings{})
	if err != nil {
		return nil, err
	}
	result, err := conditional.Fit(ctx, m.solution, settings)
	if err != nil {
		return nil, err
	}
	e := &m.est
	e.Absorbed, e.Conditional = &savedAbsorbed{Exact: true}, &savedConditional{result.NullDeviance}
	hidden := len(e.Coef) - len(result.Coef)
	e.Coef = slices.Concat(result.Coef, make([]float64, hidden))
	e.Basis, e.Covariance = nil, result.Covariance.WithAbsorbed(hidden)
	e.Deviance, e.History, e.Passes = result.Deviance, result.History, result.Passes
	return m, nil
}

func (conditionalResponse) goodnessOfFit(_ context.Context, m *Model) (goodnessOfFit, error) {
	g := withNullDeviance(m.est.Conditional.NullDeviance, nil)
	g.LogLikelihood = display.Number(-m.Deviance() / 2)
	return g, nil
}
