package glm

import (
	"fmt"
	"math"
	"strings"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/likelihood"
)

// spreadName is what the exponential of the dispersion's predictor is called.
func spreadName(fam family.Family) string {
	switch {
	case fam.IsCount():
		return "theta"
	case fam.IsBeta():
		return "precision"
	}
	return "dispersion"
}

// zeroName is what the zero part gives the probability of.
func zeroName(zeros family.Zeros) string {
	if zeros == family.InflatedZeros {
		return "an extra zero"
	}
	return "a zero"
}

func (twoPart) describe(m *Model, d *description) {
	parts, sections := m.est.Parts, m.est.Bound.Sections()
	d.response = map[family.Zeros]string{
		family.InflatedZeros: ", zero-inflated", family.HurdleZeros: ", with a hurdle",
	}[parts.Zeros]
	d.unlisted, d.headings = parts.constants(), map[int]string{}
	for k, p := range m.est.Bound.Predictors() {
		switch {
		case p.Name == zeroPart:
			d.headings[sections[k].First] = fmt.Sprintf("Zero part (probability of %s, link = logit): %s",
				zeroName(parts.Zeros), p.Text)
			d.fields = append(d.fields, "zeros", parts.Zeros, "zero_formula", p.Text)
		case p.Name == dispersionPart && parts.Modelled:
			d.headings[sections[k].First] = fmt.Sprintf("Dispersion model (%s, link = log): %s",
				spreadName(m.family), p.Text)
			d.fields = append(d.fields, "dispersion_formula", p.Text)
		}
	}
	last := len(m.est.Coef) - 1
	switch value, p := m.Coef()[last], m.family.Parameter(); {
	case parts.Power:
		d.addEstimated("power", value, m.stdErr[last])
	case parts.constants() > 0:
		value = math.Exp(value)
		d.addEstimated(spreadName(m.family), value, value*m.stdErr[last])
		if m.family.IsBeta() {
			d.fields = append(d.fields, "precision", value, "precision_std_error", value*m.stdErr[last])
		}
	case p.Name != "" && !p.Estimated:
		d.addKnown(p)
	}
	d.fit = []string{fmt.Sprintf("Log-likelihood: %s  on %s and %s", display.Fixed(m.LogLikelihood(), 2),
		display.Count(m.Rank(), "parameter"), display.Count(m.NumObs(), "observation"))}
	d.separation = m.limitsNote()
}

// limitsNote says at which limits a two-part model has its maximum, if any.
func (m *Model) limitsNote() string {
	if m.est.Separation == nil {
		return ""
	}
	const below, above = 0, 1
	parts, counts := m.est.Parts, m.est.Parts.AtLimits
	var sentences []string
	say := func(observations int, format string) {
		switch {
		case observations == m.NumObs():
			sentences = append(sentences, fmt.Sprintf(format, "every observation"))
		case observations > 0:
			sentences = append(sentences, fmt.Sprintf(format, display.Count(observations, "observation")))
		}
	}
	zero, mean := counts[likelihood.ZeroMargin], counts[likelihood.MeanMargin]
	switch {
	case parts.Zeros == family.InflatedZeros && zero[below] == m.NumObs():
		sentences = append(sentences, "The data have no excess zeros, so the probability of an extra zero is 0, "+
			"and this is the fit without a zero part.")
	case parts.Zeros == family.InflatedZeros:
		say(zero[below], "There are no excess zeros in %s, where the probability of an extra zero is 0.")
	default:
		say(zero[below], "Separation: the probability of a zero is 0 in %s.")
	}
	say(zero[above], "Separation: the probability of "+zeroName(parts.Zeros)+" is 1 in %s.")
	spread := counts[likelihood.DispersionMargin]
	switch {
	case parts.Zeros != family.HurdleZeros:
		say(mean[below]+mean[above], "Separation: the mean is at its bound in %s.")
		say(spread[below], "Separation: "+spreadName(m.family)+" is 0 in %s.")
	case spread[below] > 0:
		say(spread[below], "The mean before truncation and theta both go to 0 in %s with a positive count, "+
			"where the distribution is the logarithmic one.")
	default:
		say(mean[below], "Separation: a positive count is 1 for certain in %s.")
	}
	switch {
	case m.family.IsCount() && !parts.Modelled && spread[above] > 0:
		sentences = append(sentences, "The counts are not overdispersed, so theta is infinite and they are Poisson.")
	case m.family.IsCount():
		say(spread[above], "The counts are not overdispersed in %s, where theta is infinite.")
	default:
		say(spread[above], "Separation: the dispersion is infinite in %s.")
	}
	if sentences == nil {
		sentences = []string{"The zeros say nothing of the mean or the dispersion, " +
			"and the other rows do not determine them."}
	}
	return strings.Join(sentences, " ") + m.limitedCoefficients() + " The other estimates are those at this limit."
}
