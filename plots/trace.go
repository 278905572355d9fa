package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/gibbs"
)

const usualTraces, maxTraces = 6, 12

// Trace draws the draws of up to 12 parameters in their order, a panel for each and a colour for
// each of the first seven chains. Without names it takes the first six parameters.
func Trace(posterior *gibbs.Posterior, names ...string) (*Figure, error) {
	if posterior == nil || posterior.NumDraws() == 0 {
		return nil, errEmpty
	}
	if len(names) == 0 {
		names = posterior.Names()
		names = names[:min(len(names), usualTraces)]
	}
	if len(names) == 0 || len(names) > maxTraces {
		return nil, fmt.Errorf("a trace plot takes 1 to %d parameters, not %d", maxTraces, len(names))
	}
	n := posterior.NumDraws()
	order := floats.Span(make([]float64, n), 1, float64(n))
	var charts []*Chart
	for _, name := range names {
		estimate, err := posterior.Estimate(name)
		if err != nil {
			return nil, err
		}
		c := NewChart(name, "Draw", "")
		if !math.IsNaN(estimate.RHat) {
			c.title += fmt.Sprintf(" (R-hat %.3f, ESS %.0f)", estimate.RHat, estimate.ESS)
		}
		for chain := range min(posterior.NumChains(), len(palette)) {
			draws, err := posterior.Trace(name, chain)
			if err != nil {
				return nil, err
			}
			p := c.pen(fmt.Sprint("chain ", chain), lineMark)
			// Thin, translucent lines keep the last chain from hiding the others.
			p.width = 0.5
			p.colour.A = 170
			c.line(p, order, draws)
		}
		charts = append(charts, c)
	}
	if len(charts) == 1 {
		return charts[0].Figure()
	}
	return arrange(2, panelWidth, 170, charts...)
}
