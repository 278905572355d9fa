package glm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/reml"
)

// additive is the estimator of a formula with smooth or monotone terms.
type additive struct {
	// penalised says that there is a smooth term or a random intercept, and not only monotone terms.
	penalised bool
}

// savedAdditive is its section of the estimate.
type savedAdditive struct {
	// Smooths has an element for each of the formula's.
	Smooths []savedSmooth `json:"smooths,omitempty"`
	// EDF is that of the whole model.
	EDF       float64        `json:"edf"`
	Criterion display.Number `json:"reml"`
	// MeanVariance is that of the weighted mean of the linear predictor, at a dispersion of one.
	MeanVariance float64 `json:"mean_variance"`
	// Tied lists the coefficients that a monotone term holds at zero.
	Tied []int `json:"tied,omitempty"`
}

type savedSmooth struct {
	EDF       float64        `json:"edf"`
	Rank      float64        `json:"rank"`
	ChiSquare display.Number `json:"chi_square"`
	PValue    display.Number `json:"p_value"`
	Lambda    []float64      `json:"lambda"`
}

// additiveKind is [requestedKind] for a formula with a smooth or a monotone term.
func additiveKind(c *config, fam family.Family, formula *syntax.Formula, smooth bool) (kind, error) {
	k := kind{responseKindOf(fam), additive{penalised: smooth}}
	x, err := formula.Expand([]string{"."}) // Binding reports any error.
	if err == nil && len(x.Random) > 0 {
		k = additiveMixedKind
	}
	return k, cmp.Or(k.estimator.checkOptions(c, fam), k.response.checkOptions(c, fam))
}

func (additive) checkOptions(c *config, fam family.Family) error {
	if fam.IsCategorical() {
		return fmt.Errorf("smooth and monotone terms need one linear predictor, which the %s family lacks; "+
			"use a spline such as ns(x, df = 4)", fam.Name())
	}
	const why = "the formula has a smooth or monotone term; use a plain term, or a spline such as ns(x, df = 4)"
	if c.net != nil {
		return notApplicable("the elastic net", why)
	}
	return c.refuse(why, firthKind, priorKind, solverKind, startKind, conditionalKind)
}

func (e additive) refusal(needs need) string {
	switch {
	case needs.any(needsMaximumLikelihood|needsProfile) && e.penalised:
		return "the fit is penalised, so differences of deviances have no whole degrees of freedom; " +
			"use the tests of the summary or of DropOne (glm anova --type drop), Wald intervals, or the AIC"
	case needs.any(needsMaximumLikelihood | needsProfile):
		return "under a monotone constraint a likelihood ratio is not χ²; " +
			"use DropOne (glm anova --type drop), Wald intervals or the bootstrap"
	case needs.any(needsSandwich) && e.penalised:
		return "it would leave out the bias that smoothing brings, which the model's own errors allow for; " +
			"use a quasi family for overdispersion, a random intercept such as (1 | g) for groups, or the bootstrap"
	}
	return ""
}

// fitsSmooths is part of [smoother].
func (additive) fitsSmooths() {}

func (additive) parameters(m *Model) float64 { return m.est.Additive.EDF }

// effectiveRank is part of [ranker].
func (additive) effectiveRank(m *Model) float64 { return m.est.Additive.EDF }

// tabulated is part of [tabulator]. The columns of the smooths come last.
func (additive) tabulated(m *Model) int {
	if smooths := m.est.Bound.Smooths(); len(smooths) > 0 {
		return smooths[0].Columns[0]
	}
	return len(m.est.Coef)
}

func (additive) formatVersion() int { return 2 }

func (additive) consistent(e *estimate) bool {
	smooths, saved := e.Bound.Smooths(), e.Additive
	hasItsLambdas := func(s binding.Smooth, own savedSmooth) bool { return len(own.Lambda) == len(s.Penalties) }
	return e.Covariance != nil &&
		slices.EqualFunc(smooths, saved.Smooths, hasItsLambdas) && allBelow(saved.Tied, len(e.Coef))
}

func (additive) fit(
	ctx context.Context, f *modelFrame, data design.Data, fam family.Family, settings fit.Settings,
) (*Model, error) {
	smooths := f.bound.Smooths()
	if err := cmp.Or(f.checkMonotones(), f.checkGroupSizes()); err != nil {
		return nil, err
	}
	penalty, terms := penaltyOf(smooths)
	var found *reml.Solution
	var intercepts []reml.Term
	solve := func(ctx context.Context, p fit.Problem, settings fit.Settings) (_ *fit.Solution, err error) {
		problem := reml.Problem{Data: p.Data, Family: p.Family, Penalty: penalty, Signs: signsOf(f.bound.Monotones())}
		intercepts = f.addIntercepts(&problem)
		found, err = reml.Fit(ctx, problem, settings)
		if err != nil {
			return nil, err
		}
		return found.Solution, nil
	}
	m, err := f.solveBy(ctx, fit.Problem{Data: data, Family: fam}, settings, solve)
	if err != nil {
		return nil, err
	}
	m.est.Additive = &savedAdditive{EDF: found.Rank, Criterion: display.Number(found.Criterion), Tied: found.Tied}
	if intercepts != nil {
		if err := m.splitIntercepts(ctx, found, intercepts); err != nil {
			return nil, err
		}
	}
	if settings.Draft || len(smooths) == 0 {
		return m, nil
	}
	return m, m.summariseSmooths(ctx, found, terms)
}

// checkMonotones returns an error if an option has changed the order of a monotone factor.
func (f *modelFrame) checkMonotones() error {
	for _, term := range f.bound.Monotones() {
		for _, stated := range f.levels {
			if stated.others && term.Levels != nil && slices.Contains(term.Inputs, stated.column) {
				return fmt.Errorf("%s has steps between its levels, so column %q takes no reference level; "+
					"state the whole order with Levels (--levels)", term.Label, stated.column)
			}
		}
	}
	return nil
}

// penaltyOf returns the penalty of some smooths, and the place of each in it.
func penaltyOf(smooths []binding.Smooth) (penalty likelihood.Penalty, terms []reml.Term) {
	for _, s := range smooths {
		term := reml.Term{Columns: s.Columns}
		for j, rows := range s.Penalties {
			term.Blocks = append(term.Blocks, len(penalty))
			penalty = append(penalty, likelihood.PenaltyBlock{Strength: s.Stated[j], Rows: rows})
		}
		terms = append(terms, term)
	}
	return penalty, terms
}

func signsOf(monotones []binding.Monotone) (signs linalg.Sparse) {
	for _, term := range monotones {
		for _, column := range term.Columns {
			signs = append(signs, linalg.Entry{Column: column, Value: term.Sign})
		}
	}
	return signs
}

func (m *Model) summariseSmooths(ctx context.Context, found *reml.Solution, terms []reml.Term) error {
	if err := found.PrepareTests(ctx); err != nil {
		return err
	}
	saved := m.est.Additive
	if m.est.Bound.Intercept() {
		saved.MeanVariance = found.MeanVariance()
	}
	for _, term := range terms {
		test := found.Test(term, m.Dispersion(), float64(m.est.DispersionDF))
		saved.Smooths = append(saved.Smooths, savedSmooth{
			EDF: found.EDF(term), Rank: test.Rank,
			ChiSquare: display.Number(test.Statistic), PValue: display.Number(test.P),
			Lambda: lists.Map(term.Blocks, func(block int) float64 { return found.Strengths[block] }),
		})
	}
	return nil
}
