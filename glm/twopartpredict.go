package glm

import (
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/link"
)

// meanPart names the first linear predictor.
const meanPart = "mean"

// Part has a prediction give one part of a model in place of the mean of the response:
//
//	"mean"        the mean of the family's distribution, before any extra zeros or truncation
//	"zero"        the probability of an extra zero, or under a hurdle that of a zero
//	"dispersion"  φ, θ or the beta's precision
//
// With [LinkScale] it gives that part's linear predictor.
func Part(name string) Option {
	return newOption("Part", outputKind, func(c *config) {
		c.require(slices.Contains([]string{meanPart, zeroPart, dispersionPart}, name),
			`there is no part %q; use "mean", "zero" or "dispersion"`, name)
		c.output.part = name
	})
}

// ProbabilityOf has a prediction give the probability of a count, for a Poisson or negative binomial model with or
// without a zero part. Any model with a hurdle has the probability of 0.
func ProbabilityOf(count int) Option {
	return newOption("ProbabilityOf", outputKind, func(c *config) {
		c.require(count >= 0, "the count is %d; it cannot be negative", count)
		c.output.count = &count
	})
}

// outputOptions are the settings of Part and ProbabilityOf.
type outputOptions struct {
	part  string
	count *int
}

// A derivedOutput is a function of several linear predictors, or of one that is not the first.
type derivedOutput struct {
	inverseLink
	// scale is that on which its confidence interval is made, within a range.
	scale        link.Link
	lower, upper float64
}

func newDerivedOutput(inverse inverseLink, scale link.Link) *derivedOutput {
	return &derivedOutput{inverse, scale, math.Inf(-1), math.Inf(1)}
}

// derivedOutput returns what the options ask a prediction for, or nil for the mean or the η of a GLM.
func (m *Model) derivedOutput(c *config) (*derivedOutput, error) {
	switch {
	case c.output.count != nil:
		return m.probabilityOutput(c, *c.output.count)
	case m.shape().Predictors == 1 || !m.supports(needsMean):
		return nil, c.refuse("the model has no zero part or dispersion model; leave it out", outputKind)
	case c.output.part == "" && !c.linkScale:
		out := &derivedOutput{inverseLink: m.response.inverseLink(m)}
		out.scale, out.lower, out.upper = m.response.intervalScale(m)
		return out, nil
	}
	r := m.distribution()
	part := predictorInverse{0, m.family.Link()}
	switch c.output.part {
	case zeroPart:
		part = predictorInverse{r.Zero, link.Logit()}
	case dispersionPart:
		part = predictorInverse{r.Dispersion, link.Log()}
	}
	if part.predictor < 0 {
		return nil, c.refuse("the model has no "+c.output.part+" part; leave it out", outputKind)
	}
	if c.linkScale {
		part.link = link.Identity()
	}
	out := newDerivedOutput(part, part.link)
	if part.predictor == 0 && !c.linkScale {
		out.lower, out.upper = m.family.Predictors()
	}
	return out, nil
}

func (m *Model) probabilityOutput(c *config, count int) (*derivedOutput, error) {
	if err := c.refuse("a probability has no linear predictor; leave it out", linkScaleKind); err != nil {
		return nil, err
	}
	if err := m.requires("the probability of a count", needsCountProbability); err != nil {
		return nil, err
	}
	if !m.hasCounts() && (count > 0 || m.family.Parts().Zeros != family.HurdleZeros) {
		return nil, c.refuse("it is for a Poisson or negative binomial model; leave it out", outputKind)
	}
	return newDerivedOutput(countProbability{m.distribution(), float64(count)}, link.Logit()), nil
}

// hasCounts reports whether the linear predictors of a row give it a distribution of counts.
func (m *Model) hasCounts() bool {
	return m.family.IsCount() && (m.family.Parts().Any() || m.supports(needsOnePredictor))
}

func (twoPart) inverseLink(m *Model) inverseLink { return responseMean{m.distribution()} }

func (twoPart) intervalScale(m *Model) (scale link.Link, lower, upper float64) {
	switch {
	case m.family.Parts().Zeros == family.OrdinaryZeros:
		return oneMean{}.intervalScale(m)
	case m.family.Distribution().Upper == 1:
		return link.Logit(), math.Inf(-1), math.Inf(1)
	}
	return link.Log(), math.Inf(-1), math.Inf(1)
}

// responseMean is the inverseLink of a two-part model. It keeps the derivatives in the scratch vectors.
type responseMean struct{ *likelihood.TwoPart }

func (r responseMean) evaluate(outputs, eta, scratch [][]float64) { r.Means(outputs[0], scratch, eta) }

func (r responseMean) derivative(dst []float64, _, k int, _, _, scratch [][]float64) bool {
	place := slices.Index([]int{0, r.Zero, r.Dispersion}, k)
	if place >= 0 {
		copy(dst, scratch[place])
	}
	return place >= 0
}

// predictorInverse is the inverse link of one predictor among several.
type predictorInverse struct {
	predictor int
	link      link.Link
}

func (p predictorInverse) evaluate(outputs, eta, scratch [][]float64) {
	p.link.Mean(outputs[0], scratch[0], eta[p.predictor])
}

func (p predictorInverse) derivative(dst []float64, _, k int, _, _, scratch [][]float64) bool {
	copy(dst, scratch[0])
	return k == p.predictor
}

// countProbability gives the probability of one count.
type countProbability struct {
	*likelihood.TwoPart
	count float64
}

func (p countProbability) evaluate(outputs, eta, scratch [][]float64) {
	lawOf := lawsOf(p.TwoPart, eta, scratch)
	for i := range outputs[0] {
		outputs[0][i] = math.Exp(lawOf(i, 1).LogDensity(p.count))
	}
}

// derivative takes central differences, which give a standard error about seven digits.
func (p countProbability) derivative(dst []float64, _, k int, _, eta, scratch [][]float64) bool {
	const step = 1e-4
	moved, below := slices.Clone(eta), scratch[2]
	moved[k] = scratch[3]
	for side, probabilities := range [][]float64{below, dst} {
		for i, value := range eta[k] {
			moved[k][i] = value + step*float64(2*side-1)
		}
		p.evaluate([][]float64{probabilities}, moved, scratch)
	}
	for i := range dst {
		dst[i] = (dst[i] - below[i]) / (2 * step)
	}
	return true
}

// predictDerived fills the predictions of a derived output. If they have room for intervals, it adds those by the
// delta method.
func (m *Model) predictDerived(p *Predictions, frame *binding.Frame, c *config, out *derivedOutput) error {
	bp, err := m.newBlockPredictor(frame, frame.Missing)
	if err != nil {
		return err
	}
	bp.inverseLink = out.inverseLink
	var working *design.Matrix
	if p.StdErr != nil {
		working, err = design.New(frame.Spec, m.est.Basis, frame.Missing) // In this basis gᵀVg does not cancel.
		if err != nil {
			return err
		}
	}
	quantile := m.reference().quantile(c.level)
	_, err = bp.x.Sweep(c.ctx, 0, func(b *design.Block, _ []float64) {
		block := bp.predict(b, p.Reasons)
		copy(p.Fit[b.From:], block.outputs[0])
		if p.StdErr == nil || m.est.Covariance == nil || m.est.Boundary != nil {
			return
		}
		slopes := b.Vectors(block.unused, len(block.eta))
		for k, slope := range slopes {
			if !out.derivative(slope, 0, k, block.outputs, block.eta, block.scratch) {
				clear(slope)
			}
		}
		design.EachRow(b.From, b.From+b.Len, b.Omitted, func(row int) {
			gradient := linalg.SparseOf(working.WorkingRow(row))
			for j, e := range gradient {
				gradient[j].Value *= slopes[design.SectionOf(frame.Spec.Sections, e.Column)][row-b.From]
			}
			variance := float64(m.est.Scale) * m.est.Covariance.Between(gradient, gradient)
			out.setInterval(p, row, math.Sqrt(variance), quantile)
		})
	})
	return err
}

// setInterval gives a row its standard error and its interval, unless the prediction is at a limit.
func (out *derivedOutput) setInterval(p *Predictions, row int, stdErr, quantile float64) {
	centre := link.At(out.scale, p.Fit[row])
	if !isFinite(centre) {
		if p.Reasons[row] == "" && math.IsNaN(p.Fit[row]) {
			p.Reasons[row] = reasonUndetermined
		}
		return
	}
	_, slope := link.MeanAt(out.scale, centre)
	halfWidth := quantile * stdErr / math.Abs(slope)
	first, _ := link.MeanAt(out.scale, max(centre-halfWidth, out.lower))
	second, _ := link.MeanAt(out.scale, min(centre+halfWidth, out.upper))
	p.StdErr[row], p.Lower[row], p.Upper[row], p.Reasons[row] = stdErr, min(first, second), max(first, second), ""
}
