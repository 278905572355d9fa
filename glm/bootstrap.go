package glm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
)

// A Bootstrap holds the coefficients of fits to resamples of the rows.
type Bootstrap struct {
	Names    []string
	Estimate []float64
	// Draws has the coefficients of each replicate that did not fail. Under separation some are infinite.
	Draws [][]float64
	// StdErr is +Inf for a coefficient with an infinite draw.
	StdErr []float64
	// Intervals are percentile intervals. A replicate whose fit failed counts as beyond both limits.
	Intervals []Interval
	// Failed counts the replicates whose fit failed or lacked a coefficient, and FirstFailure says why one did.
	Failed       int
	FirstFailure error

	unfitted int // the failed replicates that have no fit, as opposed to one that lacks a coefficient
	level    float64
	title    string
}

// Bootstrap fits the model to resamples of its rows, or of the clusters of a
// [Cluster] option or of the model. See also [Seed] and [ConfLevel].
//
// A mixed model is fitted to responses that [Model.Simulate] draws, which is the parametric bootstrap. The standard
// deviations and correlations of its random effects then follow the coefficients.
func (m *Model) Bootstrap(replicates int, options ...Option) (*Bootstrap, error) {
	c, err := configure("Bootstrap", options)
	if err != nil {
		return nil, err
	}
	if replicates < 2 || float64(replicates)*float64(m.reported()) > maxCells {
		return nil, fmt.Errorf("cannot make %d replicates: "+
			"ask for 2 or more, such as 1000, and at most %d coefficients in all", replicates, maxCells)
	}
	if err := m.requiresRows(c.ctx, "the bootstrap", needsCovariance|needsResampling); err != nil {
		return nil, err
	}
	plan, err := m.planBootstrap(&c)
	if err != nil {
		return nil, err
	}
	b := &Bootstrap{Names: plan.names, Estimate: plan.estimate, level: c.level, title: plan.title}
	draws, failures := make([][]float64, replicates), make([]error, replicates)
	err = c.runTasks(replicates, func(k int) error {
		draws[k], failures[k] = plan.replicate(c.ctx, randomStream(c.seed, k))
		if failures[k] == nil {
			failures[k] = b.checkReplicate(draws[k])
		}
		return c.ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for k, failure := range failures {
		b.FirstFailure = cmp.Or(b.FirstFailure, failure)
		if failure == nil {
			b.Draws = append(b.Draws, draws[k])
		}
		if draws[k] == nil {
			b.unfitted++
		}
	}
	b.Failed = replicates - len(b.Draws)
	if len(b.Draws) < max(2, replicates/2) {
		return nil, fmt.Errorf("%d of %d replicates failed, too many to trust the rest: %w",
			b.Failed, replicates, b.FirstFailure)
	}
	b.summarise()
	return b, nil
}

// A bootstrapPlan says what a bootstrap estimates, and how it makes one replicate of that.
type bootstrapPlan struct {
	title     string
	names     []string
	estimate  []float64
	replicate func(ctx context.Context, rng *rand.Rand) ([]float64, error)
}

// planBootstrap resamples rows or clusters, unless the estimator has a plan of its own.
func (m *Model) planBootstrap(c *config) (bootstrapPlan, error) {
	if own, ok := m.estimator.(bootstrapper); ok {
		return own.bootstrap(m, c)
	}
	units, err := m.frame.samplingUnits(c)
	if err != nil {
		return bootstrapPlan{}, err
	}
	packed, err := m.frame.packed(c.ctx)
	if err != nil {
		return bootstrapPlan{}, err
	}
	// Resamplers are reused, since fresh memory for each replicate would push the rows out of the cache.
	idle := sync.Pool{New: func() any { return newResampler(packed, units) }}
	replicate := func(ctx context.Context, rng *rand.Rand) ([]float64, error) {
		r := idle.Get().(*resampler)
		defer idle.Put(r)
		refitted, err := m.refitRows(ctx, r.draw(rng))
		if err != nil {
			return nil, err
		}
		return refitted.Coef(), nil
	}
	return bootstrapPlan{"Bootstrap of " + units.name, m.Names(), m.Coef(), replicate}, nil
}

// checkReplicate fails a replicate that says nothing about a coefficient, as when it lacks a level.
// An infinite estimate is a valid draw: leaving it out would cut the tail off the distribution.
func (b *Bootstrap) checkReplicate(coef []float64) error {
	for j, value := range coef {
		if math.IsNaN(value) && isFinite(b.Estimate[j]) {
			return errors.New("a resample has no estimate of " + b.Names[j])
		}
	}
	return nil
}

func (b *Bootstrap) summarise() {
	for j, estimate := range b.Estimate {
		se, interval := math.NaN(), Interval{math.NaN(), math.NaN()}
		if isFinite(estimate) {
			values := lists.Map(b.Draws, func(draw []float64) float64 { return draw[j] })
			slices.Sort(values)
			se = math.Inf(1)
			if vec.Finite(values) {
				se = stat.StdDev(values, nil)
			}
			// Fits fail on extreme resamples, in a direction that is not known.
			below, above := slices.Repeat([]float64{math.Inf(-1)}, b.unfitted),
				slices.Repeat([]float64{math.Inf(1)}, b.unfitted)
			interval.Lower = percentile(slices.Concat(below, values), (1-b.level)/2)
			interval.Upper = percentile(slices.Concat(values, above), (1+b.level)/2)
		}
		b.StdErr = append(b.StdErr, se)
		b.Intervals = append(b.Intervals, interval)
	}
}

// percentile returns the (n + 1)p'th of n sorted values, as boot.ci does, by linear interpolation.
func percentile(sorted []float64, p float64) float64 {
	n := float64(len(sorted))
	whole, fraction := math.Modf(min(max(p*(n+1), 1), n))
	lower := sorted[int(whole)-1]
	if fraction == 0 || math.IsInf(lower, 0) {
		return lower
	}
	return lower + fraction*(sorted[int(whole)]-lower)
}

func (b *Bootstrap) report() *display.Report {
	title := fmt.Sprintf("%s: %d replicates, with percentile intervals", b.title, len(b.Draws)+b.Failed)
	r := &display.Report{Above: []string{title, ""}}
	columns := [][]float64{
		b.Estimate, b.StdErr,
		lists.Map(b.Intervals, func(i Interval) float64 { return i.Lower }),
		lists.Map(b.Intervals, func(i Interval) float64 { return i.Upper }),
	}
	cells := display.Aligned(columns...)
	r.Labels("", b.Names)
	lower, upper := percentHeadings(b.level)
	for k, heading := range []string{"Estimate", "Std. Error", lower, upper} {
		r.Formatted(heading, columns[k], cells[k])
	}
	if b.Failed > 0 {
		failed := display.Count(b.Failed, "replicate")
		r.Below = []string{"", fmt.Sprintf("Note: %s failed. The first: %v.", failed, b.FirstFailure)}
	}
	if b.unfitted > 0 || slices.Contains(b.StdErr, math.Inf(1)) {
		r.Below = append(r.Below, "", "Note: some resamples are separated or have no fit, "+
			"so an error or a limit may be infinite. "+
			"For finite ones, use profile intervals, Firth's bias reduction or a prior.")
	}
	return r
}

// String returns the results as text.
func (b *Bootstrap) String() string { return b.report().String() }

// HTML returns the results as a fragment of HTML.
func (b *Bootstrap) HTML() string { return b.report().HTML() }
