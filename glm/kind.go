package glm

import (
	"cmp"
	"context"
	"errors"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// A kind says what sort of model is fitted: how its response is modelled, and how it is estimated. The rest of the
// package asks these two, and never tests which they are. Either may also implement interfaces of kindoptional.go.
// Neither changes once it is made. What a fit finds is in the [estimate], so that a loaded model behaves as the fitted
// one did.
type kind struct {
	response  responseKind
	estimator estimator
}

// A component is one of the two parts of a kind.
type component interface {
	// checkOptions returns an error if the family or the options do not suit it. No data have been read yet.
	checkOptions(c *config, fam family.Family) error
	// refusal says why an operation with some needs does not apply, and what to use instead. It is "" if it applies.
	refusal(needs need) string
	// describe adds what it has to say to the summary.
	describe(m *Model, d *description)
	// consistent reports whether its part of a saved model is sound, so that using it cannot panic.
	consistent(e *estimate) bool
}

// A responseKind says how the response depends on the linear predictors.
type responseKind interface {
	component

	// read sets the frame's data.Y from the one column of the response.
	read(f *modelFrame, response *table.Column) error
	// explainSeparation says in the user's terms that the fit failed because the data are separated.
	explainSeparation(f *modelFrame, err *separation.Error) error

	// names returns the name of each coefficient, and shape ties each to a predictor and a column.
	names(e *estimate) []string
	shape(e *estimate) likelihood.Shape

	// outputs names the values that are predicted for a row: the classes, or "" for one mean.
	outputs(e *estimate) []string
	// inverseLink returns the function from the linear predictors to those values.
	inverseLink(m *Model) inverseLink
	// intervalScale returns the scale on which to make the confidence interval of an output, and its valid range.
	intervalScale(m *Model) (scale link.Link, lower, upper float64)
	// unitDeviances returns the prediction and the deviance, at a weight of one, of each row of a block. A deviance
	// is NaN where there is no valid prediction. It may overwrite the block's vectors.
	unitDeviances(m *Model, b predictedBlock, y []float64) (predicted, deviances []float64)

	// goodnessOfFit gives NaN for what it cannot measure.
	goodnessOfFit(ctx context.Context, m *Model) (goodnessOfFit, error)
	residuals(m *Model, kind Residual, seed uint64) ([]float64, error)
	// simulator returns the function that draws one set of responses.
	simulator(m *Model) (simulator, error)
}

// An inverseLink turns linear predictors into outputs. Each vector has an element for each row, and scratch has
// inverseLinkScratch vectors.
type inverseLink interface {
	// evaluate sets a vector for each output.
	evaluate(outputs, eta, scratch [][]float64)
	// derivative sets dst to the derivative of one output by predictor k, or returns false if that is zero.
	// Its other arguments are as evaluate left them.
	derivative(dst []float64, output, k int, outputs, eta, scratch [][]float64) bool
}

const inverseLinkScratch = likelihood.ProbabilityScratch

// An estimator says how the coefficients are estimated.
type estimator interface {
	component

	// fit returns the model of some of a frame's rows and columns, from [newModel], with its own part of the
	// estimate filled in. Sub-models, folds and resamples are fitted by it too.
	fit(ctx context.Context, f *modelFrame, data design.Data, fam family.Family, settings fit.Settings) (*Model, error)
	// parameters returns how many parameters the coefficients count for in the AIC, or NaN if there is no AIC.
	parameters(m *Model) float64
	// formatVersion returns the oldest version of the saved format whose readers understand its part of the estimate.
	formatVersion() int
}

// requestedKind returns the kind of model that some options ask for, once it has checked them.
// The formula is nil where only the options are being checked.
func requestedKind(c *config, fam family.Family, formula *syntax.Formula) (kind, error) {
	if err := errors.Join(c.err, fam.Validate()); err != nil {
		return kind{}, err
	}
	if err := refuseMixedOptions(c, formula); err != nil {
		return kind{}, err
	}
	if c.parts.areNeeded(fam) {
		return requestedTwoPart(c, fam, formula)
	}
	if hasRandomTerms(formula) {
		return requestedMixed(c, fam, formula)
	}
	if found, smooth := binding.HasSmooths(formula); found {
		return additiveKind(c, fam, formula, smooth)
	}
	var chosen []estimator
	if c.firth {
		chosen = append(chosen, newFirth(fam))
	}
	if c.prior != nil {
		chosen = append(chosen, posteriorMode{})
	}
	if c.net != nil {
		chosen = append(chosen, elasticNet{crossValidated: c.net.folds > 0})
	}
	if len(chosen) > 1 {
		return kind{}, errors.New("choose one of Firth's bias reduction, a prior and the elastic net")
	}
	if c.conditional || formula != nil && formula.Absorbed != nil {
		if len(chosen) > 0 {
			return kind{}, errAbsorbedWithPenalty
		}
		return absorbedKind(c, fam, formula)
	}
	k := kind{responseKindOf(fam), maximumLikelihood{}}
	if len(chosen) == 1 {
		k.estimator = chosen[0]
	}
	return k, cmp.Or(k.response.checkOptions(c, fam), k.estimator.checkOptions(c, fam))
}

// savedKind returns the kind of a saved model.
func savedKind(e *estimate, fam family.Family) kind {
	k := kind{responseKindOf(fam), maximumLikelihood{}}
	switch {
	case e.isTwoPart(fam):
		return savedTwoPart(e, fam)
	case e.Random != nil && e.Additive != nil:
		return additiveMixedKind
	case e.Random != nil:
		return mixedKind
	case e.Additive != nil:
		k.estimator = additive{penalised: len(e.Additive.Smooths) > 0}
	case e.ElasticNet != nil:
		k.estimator = elasticNet{}
	case e.Conditional != nil:
		k = kind{conditionalResponse{}, conditionalLogit{absorbed{factors: e.absorbedFactors()}}}
	case e.absorbedFactors() > 0:
		k.estimator = absorbed{factors: e.absorbedFactors()}
	case e.Firth:
		k.estimator = newFirth(fam)
	case e.Prior:
		k.estimator = posteriorMode{}
	}
	return k
}

func responseKindOf(fam family.Family) responseKind {
	switch {
	case fam.IsOrdinal():
		return ordinal{categorical{fam.Name()}}
	case fam.IsCategorical():
		return multinomial{categorical{fam.Name()}}
	}
	return oneMean{}
}

// extendFamily returns the family with any linear predictors that the kind adds.
func (k kind) extendFamily(fam family.Family) family.Family {
	if response, ok := k.response.(extender); ok {
		return response.extendFamily(fam)
	}
	return fam
}

// suits reports whether a formula has the terms and the further linear predictors that the kind fits, and no others.
func (k kind) suits(bound *binding.Bound) bool {
	_, grouped := k.response.(groupedResponse)
	_, extends := k.response.(extender)
	_, smooths := k.estimator.(smoother)
	return grouped == (len(bound.RandomTerms()) > 0) && extends == (len(bound.Predictors()) > 0) &&
		smooths == bound.HasSmooths()
}

// refusal returns the first reason that either component has to refuse an operation, or "".
func (k kind) refusal(needs need) string {
	if why := k.response.refusal(needs); why != "" {
		return why
	}
	return k.estimator.refusal(needs)
}

func (k kind) supports(needs need) bool { return k.refusal(needs) == "" }
