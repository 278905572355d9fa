package glm

import (
	"errors"
	"math"
	"strings"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/predictive"
	"github.com/goglm/goglm/table"
)

// PredictionInterval has [Model.PredictIntervals] give the interval for a new observation, and not for its mean.
// It allows for the family's own variation and for the error of the estimate, and in a mixed model for the effects of
// a new group. StdErr is still that of the mean.
//
// New rows need the column of the fit's weights, if it had any, unless [Weights] names another or "" for none.
// The weights of a binomial model are its trials, and its limits are shares of those.
func PredictionInterval() Option {
	return newOption("PredictionInterval", observationKind, func(c *config) { c.newObservation = true })
}

// A distributed response gives each row a whole distribution.
type distributed interface {
	// rowLaws returns the function that gives the distribution of row i of a block, at any mean and prior weight.
	rowLaws(m *Model) func(eta [][]float64, i int, mean, weight float64) likelihood.RowLaw
}

func (oneMean) rowLaws(m *Model) func([][]float64, int, float64, float64) likelihood.RowLaw {
	return func(_ [][]float64, _ int, mean, weight float64) likelihood.RowLaw {
		return likelihood.FamilyLaw(m.family, mean, weight, m.Dispersion())
	}
}

func (twoPart) rowLaws(m *Model) func([][]float64, int, float64, float64) likelihood.RowLaw {
	return m.distribution().Law
}

const (
	reasonNoWeight = "the weight is zero or missing, so the row has no prediction interval"
	reasonNoLaw    = "the trials are not a whole number, so the row has no prediction interval"
)

// checkPredictionInterval returns an error if the options of a prediction do not go together.
func (m *Model) checkPredictionInterval(c *config) error {
	const what = "a prediction interval"
	if !c.newObservation {
		return c.refuse("only a prediction interval depends on them; add PredictionInterval, or leave it out",
			weightsKind)
	}
	if err := c.refuse(what+" is for the response itself; leave it out", linkScaleKind, outputKind); err != nil {
		return err
	}
	if err := c.refuse("PredictionInterval asks for intervals; leave one of them out", noIntervalsKind); err != nil {
		return err
	}
	if err := requireLaw(what, m.family); err != nil {
		return err
	}
	if strings.HasPrefix(m.est.Bound.Response(), "cbind(") && c.nameOf(weightsKind) == "" {
		return errors.New(what + ` for cbind(successes, failures) needs the trials of each new row: ` +
			`name their column with Weights (--weights), or "" for single trials`)
	}
	return m.requires(what, needsCovariance|needsInterior|needsRowErrors)
}

// newWeights returns a frame that has only the prior weights of new rows.
func (m *Model) newWeights(t *table.Table, c config) (_ *modelFrame, err error) {
	m.inheritWeights(&c)
	c.frequencies, c.exposure = "", m.est.Exposure
	if err := c.checkInherited(t); err != nil {
		return nil, err
	}
	t, err = m.asTrained(t)
	if err == nil {
		t, err = c.prepare(t, nil)
	}
	if err != nil {
		return nil, err
	}
	return (&request{config: c, table: t, family: m.family}).newFrame()
}

// widenToObservations replaces the confidence intervals of some predictions by prediction intervals.
func (m *Model) widenToObservations(p *Predictions, t *table.Table, frame *binding.Frame, c config) error {
	weights, err := m.newWeights(t, c)
	if err != nil {
		return err
	}
	c.linkScale = true
	linear, err := m.predictFrame(frame, c, withIntervals)
	if err != nil {
		return err
	}
	bp, err := m.newBlockPredictor(frame, frame.Missing)
	if err != nil {
		return err
	}
	deviations := reference(m.est.DispersionDF).quantile(c.level)
	lawOf := m.response.(distributed).rowLaws(m)
	_, err = bp.x.Sweep(c.ctx, 0, func(b *design.Block, _ []float64) {
		block := bp.predict(b, nil)
		eta, finder := block.eta, predictive.Finder{Family: m.family, Deviations: deviations}
		for i := range b.Len {
			row := b.From + i
			p.Lower[row], p.Upper[row] = math.NaN(), math.NaN()
			switch {
			case p.Reasons[row] != "":
			case math.IsInf(eta[0][i], -1) && p.Fit[row] == 0: // There is no exposure.
				p.Lower[row], p.Upper[row] = 0, 0
			case weights.data.Omit.Has(row):
				p.Reasons[row] = reasonNoWeight
			default:
				law := func(mean float64) likelihood.RowLaw { return lawOf(eta, i, mean, weights.precision(row)) }
				// The confidence interval has its own degrees of freedom, as with clusters, and those are kept.
				stdErr := (linear.Upper[row] - linear.Fit[row]) / deviations
				stdErr = math.Hypot(stdErr, math.Sqrt(bp.adjuster.addedVariance(block, i)))
				p.Lower[row], p.Upper[row] = finder.Interval(predictive.Row{Eta: eta[0][i], StdErr: stdErr, Law: law})
				if math.IsNaN(p.Lower[row]) && !math.IsNaN(stdErr) && m.family.IsBinomial() {
					p.Reasons[row] = reasonNoLaw
				}
			}
		}
	})
	return err
}
