package glm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// ZeroInflated adds extra zeros to a Poisson, negative binomial or binomial model. Their log odds follow a one-sided
// formula, such as "~ z" or "~ 1", whose coefficients are named like "zero:z".
func ZeroInflated(formula string) Option {
	return newOption("ZeroInflated", zerosKind, func(c *config) {
		c.parts.zeros, c.parts.zero = family.InflatedZeros, oneSided(c, formula)
	})
}

// Hurdle models whether the response is zero apart from its size when it is positive, which is a truncated Poisson or
// negative binomial count, or a gamma, inverse Gaussian or beta amount. The log odds of a zero follow a one-sided
// formula, whose coefficients are named like "zero:z". They have glmmTMB's sign, and the opposite of pscl's.
func Hurdle(formula string) Option {
	return newOption("Hurdle", zerosKind, func(c *config) {
		c.parts.zeros, c.parts.zero = family.HurdleZeros, oneSided(c, formula)
	})
}

// DispersionModel gives the spread a one-sided formula: log φ for the Gaussian, gamma, inverse Gaussian and Tweedie
// families, log θ for the negative binomial, and the log precision for the beta. Its coefficients are named like
// "dispersion:z". The fit is by maximum likelihood.
func DispersionModel(formula string) Option {
	return newOption("DispersionModel", dispersionKind, func(c *config) { c.parts.dispersion = oneSided(c, formula) })
}

// oneSided adds the "~" if it was left out.
func oneSided(c *config, formula string) string {
	c.require(strings.TrimSpace(formula) != "",
		`the formula of a zero part or a dispersion is empty; for a constant, write "~ 1"`)
	if strings.Contains(formula, "~") {
		return formula
	}
	return "~ " + formula
}

// The names of the further linear predictors.
const (
	zeroPart       = "zero"
	dispersionPart = "dispersion"
	powerPart      = "power"
)

// partOptions are the settings of ZeroInflated, Hurdle and DispersionModel.
type partOptions struct {
	zeros            family.Zeros
	zero, dispersion string // formulas
}

// of returns the further predictors that the options give a family.
func (p partOptions) of(fam family.Family) (family.Parts, error) {
	return fam.PartsFor(p.zeros, p.dispersion != "")
}

// areNeeded reports whether the options or the family ask for a two-part model.
func (p partOptions) areNeeded(fam family.Family) bool { return p != partOptions{} || fam.IsBeta() }

// addTo returns a formula with those of some predictors. One that the options have no formula for is a constant.
func (p partOptions) addTo(formula *syntax.Formula, parts family.Parts) (*syntax.Formula, error) {
	var predictors []syntax.Predictor
	if p.zero != "" {
		predictors = append(predictors, syntax.Predictor{Name: zeroPart, Text: p.zero})
	}
	if parts.Dispersion || p.dispersion != "" {
		predictors = append(predictors, syntax.Predictor{Name: dispersionPart, Text: cmp.Or(p.dispersion, "~ 1")})
	}
	if parts.Power {
		predictors = append(predictors, syntax.Predictor{Name: powerPart, Text: "~ 1"})
	}
	return formula.WithPredictors(predictors)
}

// withPartFormulas is the option that replaces the formulas of some further predictors, which are given by name.
func withPartFormulas(formulas map[string]string) Option {
	return func(c *config) {
		c.parts.zero = cmp.Or(formulas[zeroPart], c.parts.zero)
		c.parts.dispersion = cmp.Or(formulas[dispersionPart], c.parts.dispersion)
	}
}

// savedParts is the section of the estimate for a model with further linear predictors.
type savedParts struct {
	family.Parts
	// Modelled says that the dispersion has a formula, and is not one constant.
	Modelled bool `json:"dispersion_formula,omitempty"`
	// AtLimits is that of [fit.Solution].
	AtLimits [likelihood.PartialMargins][2]int `json:"at_limits"`
}

// constants returns the number of coefficients, at the end, that stand for a constant dispersion and a power.
func (s *savedParts) constants() (n int) {
	if s.Dispersion && !s.Modelled {
		n++
	}
	if s.Power {
		n++
	}
	return n
}

func (e *estimate) isTwoPart(fam family.Family) bool { return e.Parts != nil || fam.IsBeta() }

// savedTwoPart is savedKind for a two-part model. Its response has no parts if the family cannot have the saved ones.
func savedTwoPart(e *estimate, fam family.Family) kind {
	var response twoPart
	if e.Parts != nil {
		if parts, err := fam.PartsFor(e.Parts.Zeros, e.Parts.Modelled); err == nil {
			response.parts = parts
		}
	}
	return kind{response, twoPartEstimator{}}
}

// twoPart is the response of zero-inflated, hurdle, beta and dispersion models. Each further predictor has its own
// columns after those of the mean, and each column has one coefficient.
type twoPart struct {
	oneMean
	parts family.Parts
}

func (r twoPart) extendFamily(fam family.Family) family.Family { return fam.WithParts(r.parts) }

func (r twoPart) extendFormula(c *config, formula *syntax.Formula) (*syntax.Formula, error) {
	return c.parts.addTo(formula, r.parts)
}

// twoPartEstimator fits them by maximum likelihood, over all their parameters at once.
type twoPartEstimator struct{ maximumLikelihood }

// requestedTwoPart is requestedKind for a family with further predictors.
func requestedTwoPart(c *config, fam family.Family, formula *syntax.Formula) (kind, error) {
	parts, err := c.parts.of(fam)
	if err != nil {
		return kind{}, err
	}
	const why = "a beta, zero-inflated, hurdle or dispersion model is fitted by plain maximum likelihood; leave it out"
	if err := c.refuse(why, firthKind, priorKind, elasticNetKind, conditionalKind); err != nil {
		return kind{}, err
	}
	if c.net != nil {
		return kind{}, notApplicable("the elastic net", "the beta family has none; use the quasibinomial family")
	}
	if err := checkPlainTerms(formula); err != nil {
		return kind{}, err
	}
	if parts.Power && c.exposure != "" {
		return kind{}, errors.New("with an exposure and a dispersion model, state the Tweedie power")
	}
	if lo, hi := fam.Link().Means(); fam.IsBeta() && lo == 0 && hi != 1 && fam.Link() != link.Log() {
		return kind{}, fmt.Errorf("the beta family cannot take the %s link: "+
			"use logit, probit, cloglog, loglog or cauchit", fam.Link().Name())
	}
	response := twoPart{parts: parts}
	return kind{response, twoPartEstimator{}}, response.checkOptions(c, response.extendFamily(fam))
}

// checkPlainTerms refuses the terms whose fits take a likelihood with one linear predictor. The formula may be nil.
func checkPlainTerms(formula *syntax.Formula) error {
	const model = "a beta, zero-inflated, hurdle or dispersion model has more than one linear predictor; "
	switch smooths, _ := binding.HasSmooths(formula); {
	case smooths:
		return notApplicable("a smooth or monotone term", model+"use a spline such as ns(x, df = 4), or a plain term")
	case hasRandomTerms(formula):
		return notApplicable("a random effect", model+"use clustered errors, or make the groups a factor")
	case formula != nil && formula.Absorbed != nil:
		return notApplicable("an absorbed effect", model+"move the factors from after the | into the formula. "+
			"The formula of a zero part or a dispersion goes in its own option, and not after a |")
	}
	return nil
}

func (r twoPart) refusal(needs need) string {
	switch {
	case needs.any(needsSeparableMean) && r.parts.Zeros != family.OrdinaryZeros:
		return "with a zero part the mean is not a product of one number for each term; " +
			"use Margins with OnScale(Ratio) (glm margins --scale ratio)"
	case needs.any(needsOnePredictor):
		return "the model has more than one linear predictor; use Fitted, quantile residuals, Rootogram or Margins"
	case needs.any(needsLeverage):
		return "a row of a model with more than one linear predictor has no single leverage; use HC0 or HC1"
	}
	return oneMean{}.refusal(needs)
}

// read checks every count, since one between the least and the greatest may not be whole.
func (r twoPart) read(f *modelFrame, response *table.Column) (err error) {
	if err := r.oneMean.read(f, response); err != nil {
		return err
	}
	f.eachRow(func(row int) {
		if y := f.data.Y[row]; err == nil && y != math.Trunc(y) && f.family.IsCount() && f.family.Check(y) != nil {
			err = f.table.CellError(response.Name, row, "the response is %v, but %v", y, f.family.Check(y))
		}
	})
	return err
}

func (twoPart) shape(e *estimate) likelihood.Shape {
	return likelihood.Joint(len(e.Coef), e.Bound.Sections())
}

func (r twoPart) consistent(e *estimate) bool {
	if e.Parts == nil || e.Parts.Parts != r.parts {
		return false
	}
	var want []string
	for i, present := range []bool{e.Parts.Zeros != family.OrdinaryZeros, e.Parts.Dispersion, e.Parts.Power} {
		if present {
			want = append(want, []string{zeroPart, dispersionPart, powerPart}[i])
		}
	}
	names := lists.Map(e.Bound.Predictors(), func(p syntax.Predictor) string { return p.Name })
	return want != nil && slices.Equal(names, want) && e.Covariance != nil && e.Boundary == nil
}

// distribution returns that of the response, given the linear predictors. It serves a GLM for counts too.
func (m *Model) distribution() *likelihood.TwoPart {
	return likelihood.NewTwoPart(m.family, m.est.Bound.Sections())
}

// goodnessOfFit has no null deviance, which would take a search as long as the fit's.
func (twoPart) goodnessOfFit(_ context.Context, m *Model) (goodnessOfFit, error) {
	g := withNullDeviance(math.NaN(), nil)
	g.LogLikelihood = display.Number(-m.Deviance() / 2)
	return g, nil
}

func (twoPartEstimator) formatVersion() int { return 2 }

// parameters leaves out the dispersion and the family's parameter, which are coefficients here and which the AIC adds.
func (twoPartEstimator) parameters(m *Model) float64 {
	parameters := float64(m.Rank())
	if !m.family.Distribution().FixedDispersion {
		parameters--
	}
	if m.family.Parameter().Estimated {
		parameters--
	}
	return parameters
}

func (e twoPartEstimator) fit(
	ctx context.Context, f *modelFrame, data design.Data, fam family.Family, settings fit.Settings,
) (*Model, error) {
	m, err := e.maximumLikelihood.fit(ctx, f, data, fam, settings)
	var shrinking *fit.ShrinkingError
	if errors.As(err, &shrinking) {
		return nil, fmt.Errorf("%w: the model fits %s exactly, so the dispersion there goes to zero; "+
			"merge levels or drop a term in the dispersion formula", fit.ErrNoMaximum, f.describeRows(shrinking.Rows))
	}
	if err != nil {
		return nil, err
	}
	m.est.Parts = &savedParts{Parts: fam.Parts(), Modelled: f.parts.dispersion != "", AtLimits: m.solution.AtLimits}
	m.est.Scale, m.est.DispersionDF = 1, display.Number(math.Inf(1))
	m.adoptConstants()
	return m, nil
}

// adoptConstants copies the estimates of a constant φ, θ or power to where a GLM has them.
func (m *Model) adoptConstants() {
	parts, coef, stdErr := m.est.Parts, m.Coef(), m.standardErrors()
	last, parameter := len(coef)-1, m.family.Parameter()
	if parts.Power {
		parameter.Value, parameter.StdErr = coef[last], stdErr[last]
		m.family = m.family.WithParameter(parameter)
	}
	value, valueErr := math.NaN(), math.NaN()
	if parts.Dispersion && !parts.Modelled {
		value = math.Exp(coef[last])
		valueErr = value * stdErr[last]
	}
	switch {
	case !parts.Dispersion:
	case m.family.IsCount():
		parameter.Value, parameter.StdErr = value, valueErr
		m.family = m.family.WithParameter(parameter)
	case m.family.IsBeta():
		m.est.Dispersion = display.Number(1 / (1 + value))
	default:
		m.est.Dispersion = display.Number(value)
	}
}
