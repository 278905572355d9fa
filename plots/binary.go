package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/glm"
)

// ROC draws the ROC curve of a binomial model on its training rows, with its area in the title.
func ROC(m *glm.Model) (*Figure, error) {
	if m == nil {
		return nil, errNoModel
	}
	roc, err := m.ROC()
	if err != nil {
		return nil, err
	}
	return arrange(1, panelWidth, panelWidth, rocChart(roc))
}

func rocChart(roc *glm.ROC) *Chart {
	c := NewChart(fmt.Sprintf("ROC curve (AUC %.3f)", roc.AUC), "False positive rate", "True positive rate")
	c.line(guide, []float64{0, 1}, []float64{0, 1})
	c.line(nthPen(0), roc.FalsePositive, roc.TruePositive)
	return c
}

// Calibration draws the share of successes against the fitted probability of a binomial
// model, in ten bins of about equal weight. The bars are Wilson's 95% intervals.
func Calibration(m *glm.Model) (*Figure, error) {
	if m == nil {
		return nil, errNoModel
	}
	bins, err := m.Calibration(10)
	if err != nil {
		return nil, err
	}
	return arrange(1, panelWidth, panelWidth, calibrationChart(bins))
}

func calibrationChart(bins *glm.Calibration) *Chart {
	c := NewChart(fmt.Sprintf("Calibration (Brier score %.3g)", bins.Brier), "Predicted probability",
		"Observed share, with its 95% interval")
	for i, x := range bins.Predicted {
		lower, upper := wilson(bins.Observed[i], bins.Trials[i])
		c.line(nthPen(0), []float64{x, x}, []float64{lower, upper})
	}
	c.dots(nthPen(0), bins.Predicted, bins.Observed)
	diagonal := []float64{min(c.x.lo, c.y.lo), max(c.x.hi, c.y.hi)}
	c.line(guide, diagonal, diagonal)
	return c
}

// wilson returns Wilson's 95% score interval for a binomial share.
func wilson(share, trials float64) (lower, upper float64) {
	z := distuv.UnitNormal.Quantile(0.975)
	centre, half := trials*share+z*z/2, z*math.Sqrt(trials*share*(1-share)+z*z/4)
	return (centre - half) / (trials + z*z), (centre + half) / (trials + z*z)
}
