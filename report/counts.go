package report

import (
	"math"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/plots"
)

// counts compares the zeros and the other counts with those that the model expects.
func (a *analysis) counts(s *section) {
	const surprising = 3 // standard deviations
	r, err := a.model.Rootogram(a.options()...)
	if s.skipped(err) {
		return
	}
	observed, expected := r.Observed[0], r.Expected[0]
	advice := " That is within three standard deviations, so it may be chance."
	if math.Abs(observed-expected) > surprising*r.ZerosStdDev+1 {
		advice = " That is too few for chance; a hurdle can model it."
		if observed > expected {
			advice = " That is too many for chance; a negative binomial, zero-inflated or hurdle model may fit better."
		}
	}
	s.conclusion("Zeros: %s observed, and %s expected.%s",
		display.Short(observed, 7), display.Fixed(expected, 1), advice)
	if s.figure(plots.Rootogram(r)) {
		s.conclusion("The bars end near zero if the model fits: one that ends below zero is a count that occurs " +
			"more often than the model expects.")
	}
}
