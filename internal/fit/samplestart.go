package fit

import (
	"cmp"

	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/solver"
)

// A sample has one row in at most maxSampleStride, and at least minSampleRows and rowsPerCoefficient. It does not pay
// unless it has one row in minSampleStride or fewer.
const (
	maxSampleStride     = 32
	minSampleStride     = 4
	minSampleRows       = 4096
	rowsPerCoefficient  = 40
	maxSampleIterations = 12
	// minLevelRows is how many rows of each level the sample needs. The step from a level with fewer can go so far
	// that the search fails.
	minLevelRows = 5
)

// fromSample starts at the fit to a sample of the rows, which saves the first few passes over all of them. A sample
// that misses a rare event fails at once, and costs little.
func (d *driver) fromSample(l likelihood.Likelihood, _ *solver.History) ([]float64, *solver.Hessian, error) {
	stride := sampleStride(l)
	if stride < minSampleStride {
		return nil, nil, solver.ErrInvalidStart
	}
	covered, err := d.sampleCoversLevels(l, stride)
	if !covered || err != nil {
		return nil, nil, cmp.Or(err, error(solver.ErrInvalidStart))
	}
	at, err := d.fitSample(l, stride)
	// One step on a third of the rows brings the start near enough to save another pass over all of them.
	const third = 3
	if err == nil && stride >= minSampleStride*third {
		hessian := at.Hessian.Extrapolated(float64(third) / float64(stride))
		stride = third
		at, err = d.sampleSearch(l, stride).Start(d.ctx, at.Along(1), hessian)
	}
	if isUnusable(err) {
		err = solver.ErrInvalidStart
	}
	if err != nil {
		return nil, nil, err
	}
	return at.Along(1), at.Hessian.Extrapolated(1 / float64(stride)), nil
}

func sampleStride(l likelihood.Likelihood) int {
	return min(maxSampleStride, l.X.Rows()/max(minSampleRows, rowsPerCoefficient*l.Shape.Size))
}

// sampleCoversLevels reports whether a sample has enough rows of each level that the data must determine.
func (d *driver) sampleCoversLevels(l likelihood.Likelihood, stride int) (bool, error) {
	if d.Penalty != nil || len(l.X.Spec().Groups) == 0 {
		return true, nil
	}
	fewest, err := l.X.Sample(stride).FewestLevelRows(d.ctx, d.skip)
	return fewest >= minLevelRows, err
}

func (d *driver) fitSample(l likelihood.Likelihood, stride int) (*solver.Point, error) {
	beta, hessian, err := d.kind.starts()[0](l.On(l.X.Sample(stride)), nil)
	if err != nil {
		return nil, err
	}
	return d.irlsFrom(d.sampleSearch(l, stride), beta, hessian)
}

// sampleSearch maximises the plain likelihood of a sample, until the next step is within the sample's own error.
func (d *driver) sampleSearch(l likelihood.Likelihood, stride int) *solver.Search {
	sample := l.On(l.X.Sample(stride))
	s := d.plainSearch(sample)
	s.History, s.Method, s.MaxIterations = nil, solver.Newton, maxSampleIterations
	s.Rough, s.Tolerance = true, 0.5*float64(l.Shape.Size*stride)/float64(l.X.Rows())
	return s
}
