package glm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// oneMean is the response of a GLM in the strict sense: a number whose mean is the inverse link of one predictor.
type oneMean struct{}

func (oneMean) checkOptions(c *config, fam family.Family) error {
	if name := fam.Link().Name(); name == "log" || name == "cloglog" {
		return nil
	}
	return refuseExposure(c, fam)
}

func (oneMean) refusal(needs need) string {
	if needs.any(needsClasses) {
		return "the model is neither multinomial nor ordinal; use Predict or Fitted"
	}
	return ""
}

func (oneMean) describe(m *Model, d *description) {
	if levels := m.est.ResponseLevels; len(levels) == 2 {
		d.response = fmt.Sprintf(", for the probability of %q against %q", levels[1], levels[0])
	}
	m.describeLinear(d)
	p := m.family.Parameter()
	switch {
	case p.Estimated:
		d.addEstimated(p.Name, p.Value, p.StdErr)
	case p.Name != "":
		d.addKnown(p)
	}
	if p.Estimated && math.IsInf(p.Value, 1) {
		d.notes = append(d.notes, "The counts are not overdispersed, so theta is infinite and this is the Poisson fit.")
	}
	if m.est.Robust == "" && m.goodness().Fractional { // A robust covariance assumes no distribution.
		d.notes = append(d.notes, "Some counts are not whole numbers, so the standard errors may not hold. "+
			"Give trials or exposures as weights, or use a quasi family or robust errors.")
	}
}

func (oneMean) consistent(*estimate) bool { return true }

func (oneMean) read(f *modelFrame, response *table.Column) error {
	if response.Kind == table.Text {
		return f.readLabels(response)
	}
	return f.readNumbers(response)
}

func (oneMean) explainSeparation(f *modelFrame, separated *separation.Error) (err error) {
	terms := f.termsOf(separated.Columns)
	if f.family.IsBinomial() {
		terms, err = f.separatingTerms(separated.Columns, false)
		if err != nil {
			return err
		}
	}
	if least, most, _ := f.data.ResponseRange(f.ctx); len(terms) == 0 || least == most {
		return f.withLostClasses(
			fmt.Errorf("%w: the response is %v in every fitted row, so there is nothing to model", separated, least))
	}
	return fmt.Errorf("%w: every response is predicted perfectly by %s, so no estimate is finite; "+
		"use %s, or drop a term",
		separated, display.Some(terms), f.finiteRemedy(f.family))
}

func (oneMean) names(e *estimate) []string { return e.Bound.Names() }

func (oneMean) shape(e *estimate) likelihood.Shape { return likelihood.Single(len(e.Coef)) }

func (oneMean) outputs(*estimate) []string { return []string{""} }

func (oneMean) inverseLink(m *Model) inverseLink { return linkInverse{m.family.Link()} }

func (oneMean) intervalScale(m *Model) (scale link.Link, lower, upper float64) {
	lower, upper = m.family.Predictors()
	return m.family.Link(), lower, upper
}

func (oneMean) unitDeviances(m *Model, b predictedBlock, y []float64) (predicted, deviances []float64) {
	predicted, deviances = b.outputs[0], b.scratch[0]
	terms := likelihood.TermsOf(b.Block).Family()
	m.family.Evaluate(terms, y, b.eta[0], family.Extras{})
	lower, upper := m.family.Predictors()
	for i, eta := range b.eta[0] {
		switch {
		case eta > lower && eta < upper:
			deviances[i] = terms.Deviance[i]
		case eta != lower && eta != upper:
			deviances[i] = math.NaN()
		case predicted[i] == y[i]:
			deviances[i] = 0
		default: // The model gave this response a probability of zero.
			deviances[i] = math.Inf(1)
		}
	}
	return predicted, deviances
}

func (oneMean) goodnessOfFit(ctx context.Context, m *Model) (goodnessOfFit, error) {
	g := withNullDeviance(m.nullDeviance(ctx))
	dispersion, err := m.likelihoodDispersion(ctx)
	if err != nil {
		return g, ctx.Err()
	}
	sums, err := m.sumParts(ctx, 2, func(part *Model, sums []float64) error {
		own, err := part.logLikelihood(dispersion)
		if err != nil {
			return err
		}
		floats.Add(sums, own)
		return nil
	})
	if err != nil {
		return g, err
	}
	g.LogLikelihood, g.Fractional = display.Number(sums[0]), sums[1] > 0
	return g, nil
}

func (oneMean) residuals(m *Model, kind Residual, seed uint64) ([]float64, error) {
	f := m.frame
	switch kind {
	case DevianceResidual:
		return m.perRow(f.devianceResidual)
	case PearsonResidual:
		return m.perRow(f.pearsonResidual)
	case WorkingResidual:
		return m.perRow(func(row int, fit rowFit) float64 { return (f.data.Y[row] - fit.mean) / fit.slope })
	case ResponseResidual:
		return m.perRow(func(row int, fit rowFit) float64 { return f.data.Y[row] - fit.mean })
	case StandardResidual:
		d, err := m.Diagnostics()
		if err != nil {
			return nil, err
		}
		return d.StandardResidual, nil
	}
	return m.quantileResiduals(seed)
}

func (oneMean) simulator(m *Model) (simulator, error) {
	law, means, err := m.fittedDistribution("simulation")
	if err != nil {
		return nil, err
	}
	return func(name string, rng *rand.Rand) (*table.Column, error) {
		draws := slices.Clone(means)
		m.frame.eachRow(func(row int) {
			draws[row] = law.Draw(rng, means[row], m.frame.precision(row), m.Dispersion())
		})
		return table.NumberColumn(name, draws), m.checkDefined("simulation", draws)
	}, nil
}

// linkInverse is the inverseLink of one predictor. It keeps the derivative of the mean in the first scratch vector.
type linkInverse struct{ link link.Link }

func (l linkInverse) evaluate(outputs, eta, scratch [][]float64) {
	l.link.Mean(outputs[0], scratch[0], eta[0])
}

func (linkInverse) derivative(dst []float64, _, _ int, _, _, scratch [][]float64) bool {
	copy(dst, scratch[0])
	return true
}
