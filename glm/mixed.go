package glm

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/mixed"
	"github.com/goglm/goglm/solver"
)

// ML fits a linear mixed model by maximum likelihood, in place of REML. Tests of terms need no such option, since they
// refit by themselves.
func ML() Option {
	return newOption("ML", mlKind, func(c *config) { c.random.ML = true })
}

// Quadrature sets the number of points of adaptive Gauss-Hermite quadrature, for a mixed model that is not linear.
// One point is Laplace's approximation, the default of lme4's glmer. More need a single random effect, as in (1 | g),
// which by default gets as many as it takes for the estimates to converge.
func Quadrature(points int) Option {
	return newOption("Quadrature", quadratureKind, func(c *config) {
		c.require(points >= 1 && points <= mixed.MaxPoints, "quadrature takes 1 to %d points, not %d",
			mixed.MaxPoints, points)
		c.random.Points = points
	})
}

// mixedResponse is a response with one mean, whose linear predictor has random effects. Its fitted values and
// residuals are conditional on the modes of those effects.
type mixedResponse struct{ oneMean }

func (r mixedResponse) refusal(needs need) string {
	if needs.any(needsCountProbability) {
		return "it would have to be averaged over the random effects; estimate it from the draws of Simulate"
	}
	return r.oneMean.refusal(needs)
}

// marginalLikelihood is the estimator of a mixed model, which integrates the random effects out of the likelihood.
type marginalLikelihood struct{}

var mixedKind = kind{mixedResponse{}, marginalLikelihood{}}

// hasRandomTerms reports whether a formula, which may be nil, is that of a mixed model. One that also has a smooth
// or a monotone term is of [additiveMixedKind].
func hasRandomTerms(formula *syntax.Formula) bool {
	if formula == nil || !strings.Contains(formula.Text, "|") { // That spares a small fit from expanding its formula.
		return false
	}
	if smooths, _ := binding.HasSmooths(formula); smooths {
		return false
	}
	x, err := formula.Expand([]string{"."}) // Binding reports any error.
	return err == nil && len(x.Random) > 0
}

// refuseMixedOptions returns an error for the options that only a formula with random terms can use.
func refuseMixedOptions(c *config, formula *syntax.Formula) error {
	if formula == nil || hasRandomTerms(formula) {
		return nil
	}
	return c.refuse("it is for a mixed model, with a term such as (1 | g) and no smooth; leave it out",
		mlKind, quadratureKind)
}

// requestedMixed is [requestedKind] for a formula with random terms.
func requestedMixed(c *config, fam family.Family, formula *syntax.Formula) (kind, error) {
	if formula.Absorbed != nil || c.conditional {
		return kind{}, errors.New("random effects go with neither absorbed effects nor the conditional logit; " +
			"make each factor either a random term, as in (1 | g), or an ordinary one")
	}
	return mixedKind, cmp.Or(mixedKind.estimator.checkOptions(c, fam), mixedKind.response.checkOptions(c, fam))
}

func (e marginalLikelihood) checkOptions(c *config, fam family.Family) error {
	if c.firth || c.prior != nil || c.net != nil {
		return notApplicable("bias reduction, a prior or the elastic net",
			"a mixed model is fitted by its marginal likelihood alone; leave it out, or write the groups as a factor")
	}
	if method := c.settings.Method; method != "" && method != solver.Auto && method != solver.Newton {
		return notApplicable("the "+string(method)+" solver",
			"a mixed model is fitted by Newton's method; leave it out")
	}
	if c.covariance.kind != "" {
		return notApplicable("a robust covariance", e.refusal(needsSandwich))
	}
	if err := mixed.CheckFamily(fam); err != nil {
		return err
	}
	if fam.IsLinear() {
		return c.refuse("the likelihood of a linear mixed model is exact; leave it out", quadratureKind)
	}
	return c.refuse("only a linear mixed model has REML, and this one is fitted by ML already; leave it out", mlKind)
}

func (marginalLikelihood) refusal(needs need) string {
	switch {
	case needs.any(needsStreaming):
		return "a mixed model needs all rows of each group at once; fit without streaming"
	case needs.any(needsSandwich):
		return "the random effects already allow for the groups, and a mixed model has no sandwich; " +
			"leave it out, or cluster the errors of a model without random terms"
	case needs.any(needsLeverage):
		return "the leverages of a mixed model are not worked out; look at its residuals and conditional modes"
	case needs.any(needsIndependentRows):
		return "it takes the rows as independent, and in a mixed model they are not; " +
			"use Variances, LikelihoodRatioTest, the AIC or Simulate"
	}
	return ""
}

func (marginalLikelihood) parameters(m *Model) float64 {
	return float64(m.Rank() + m.est.Random.Parameters)
}

func (marginalLikelihood) formatVersion() int { return 2 }

func (marginalLikelihood) consistent(e *estimate) bool {
	levels := lists.Map(randomColumnsOf(e.Bound), func(column randomColumn) int { return len(column.term.Levels) })
	return e.Covariance != nil && e.Bound.Hidden() == 0 &&
		e.Random.IsConsistent(len(e.Bound.RandomTerms()), len(e.Coef), levels)
}

// fit takes the frame's own family, so that a sub-model estimates θ again, as it does the variances.
func (marginalLikelihood) fit(
	ctx context.Context, f *modelFrame, data design.Data, _ family.Family, settings fit.Settings,
) (*Model, error) {
	search := f.random
	search.Start, search.MaxIterations, search.Progress = settings.Start, settings.MaxIterations, settings.Progress
	search.Tolerance = settings.Tolerance * float64(f.observations) // A deviance is about as large as the sample.
	problem := f.mixedProblem(data)
	solution, err := mixed.Fit(ctx, problem, search)
	if err != nil {
		return nil, err
	}
	m := newModel(f, solution.Solution)
	e := &m.est
	e.Random, e.Deviance = solution.Estimate, solution.Deviance
	e.Dispersion, e.DispersionDF, e.Scale = display.Number(solution.Dispersion), display.Number(math.Inf(1)), 1
	return m, nil
}

// mixedProblem returns the problem of some of the frame's rows and columns.
func (f *modelFrame) mixedProblem(data design.Data) mixed.Problem {
	problem := mixed.Problem{Data: data, Family: f.family, Trials: f.trials}
	for k, t := range f.bound.RandomTerms() {
		columns := f.evaluated.Random[k]
		problem.Terms = append(problem.Terms, mixed.Term{
			Text: t.Text, Group: t.Label, Levels: len(t.Levels), Codes: columns.Levels,
			Effects: columns.Effects, Names: t.Effects.Names(), Uncorrelated: t.Uncorrelated,
		})
	}
	return problem
}

// goodnessOfFit has no null deviance, since the deviance of a mixed model is minus twice its log-likelihood.
func (mixedResponse) goodnessOfFit(_ context.Context, m *Model) (goodnessOfFit, error) {
	g := withNullDeviance(math.NaN(), nil)
	if !m.est.Random.Fractional {
		g.LogLikelihood = display.Number(-m.Deviance() / 2)
	}
	return g, nil
}

// A randomColumn is one random effect of a row, such as the slope of x for its site.
type randomColumn struct {
	term         binding.RandomTerm
	index, place int // of the term among the random terms, and of the column within the term
	name         string
}

// randomColumnsOf lists the random effects in the order in which a [mixed.Estimate] numbers them.
func randomColumnsOf(bound *binding.Bound) (columns []randomColumn) {
	for index, term := range bound.RandomTerms() {
		for place, name := range term.Effects.Names() {
			columns = append(columns, randomColumn{term, index, place, name})
		}
	}
	return columns
}
