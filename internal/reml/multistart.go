package reml

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/solver"
)

// The criterion often has two minima in one strength: a nearly straight line, and a curve that follows more of the
// data. This file looks for the other one.

const (
	// gridStep is narrower, in the log of a strength, than the basin of any minimum of the criterion.
	gridStep = 0.5
	// worthPolishing is how far a minimum in one strength may lie above the best, and yet win once the others adapt.
	worthPolishing = 4
	// workingError is how far the working model may overstate a distant minimum, in a model that is not linear.
	workingError = 1
	// doubtfulChange is a change in the criterion through the weights from which the working model may hide a minimum.
	doubtfulChange = 0.15
	// realGain is a fall in the criterion that no rounding or tolerance explains.
	realGain = 1e-4
)

// betterMinimum returns a local minimum that is lower than the trial's, or nil if it finds none.
func (t *trial) betterMinimum() (*trial, error) {
	margin := float64(workingError)
	if t.family.IsLinear() {
		margin = -realGain
	}
	tried, scans := []*outer.Point{t.at}, t.scanAxes()
	for _, start := range append(t.otherMinima(scans), t.exchanges(scans)...) {
		found, err := t.minimise(start, math.Inf(1))
		if err != nil && !solver.IsFailure(err) {
			return nil, err
		}
		isKnown := func(known *outer.Point) bool { return math.Abs(known.Value-found.Value) < realGain }
		if err != nil || found.Value > t.at.Value+margin || slices.ContainsFunc(tried, isKnown) {
			continue
		}
		tried = append(tried, found)
		if better, err := t.lowerFrom(found); better != nil || err != nil {
			return better, err
		}
	}
	if !slices.ContainsFunc(scans, func(s scan) bool { return s.doubtful }) {
		return nil, nil
	}
	rough, err := t.Evaluate(t.ctx, t.roughStart(scans))
	if err != nil || math.IsInf(rough.Value, 1) {
		return nil, err
	}
	return t.lowerFrom(rough)
}

// lowerFrom returns the minimum of the true criterion that a point of the working model leads to, or nil unless that is
// lower than the trial's.
func (t *trial) lowerFrom(start *outer.Point) (*trial, error) {
	other, err := t.fitAt(t.family, start.X, fitOf(start).beta, t)
	if err == nil {
		other, err = other.descend()
	}
	switch {
	case solver.IsFailure(err): // This start leads nowhere, but the trial stands.
		return nil, nil
	case err != nil:
		return nil, err
	case other.value() >= t.value()-realGain:
		return nil, nil
	}
	return other, nil
}

// A scan has the change in the working model on a grid along one axis. The trial's own place in it is here.
type scan struct {
	values []float64
	here   int
	// doubtful says that the weights move so much within the low part of the scan that it may miss a minimum.
	doubtful bool
}

// move returns the distance from the trial to a point of the grid.
func (s scan) move(i int) float64 { return float64(i-s.here) * gridStep }

// scanAxes returns a scan for each axis. That of a very large block is empty.
func (t *trial) scanAxes() []scan {
	scans := make([]scan, len(t.at.X))
	for j, x := range t.at.X {
		along, s := t.alongAxis(j), &scans[j]
		if along == nil {
			continue
		}
		s.here = max(0, int((x-t.limits.lower[j]-roughMargin/2)/gridStep))
		for i := 0; i <= s.here || x+s.move(i) <= t.limits.upper[j]; i++ {
			value, throughWeights := along(s.move(i))
			s.values = append(s.values, value)
			s.doubtful = s.doubtful || value < worthPolishing && math.Abs(throughWeights) > doubtfulChange
		}
	}
	return scans
}

// otherMinima returns the other local minima along each axis.
func (t *trial) otherMinima(scans []scan) (starts [][]float64) {
	for j, s := range scans {
		for i := 1; i < len(s.values); i++ {
			value := s.values[i]
			isMinimum := value < s.values[i-1] && (i+1 == len(s.values) || value <= s.values[i+1])
			ridge := slices.Max(s.values[min(i, s.here) : max(i, s.here)+1])
			if isMinimum && value < worthPolishing && ridge > value+realGain {
				start := slices.Clone(t.at.X)
				start[j] += s.move(i)
				starts = append(starts, start)
			}
		}
	}
	return starts
}

// exchanges returns a start for each curve that the data support only weakly. In it that curve is straight, and the
// others are free to bend in its place, as they can under concurvity.
func (t *trial) exchanges(scans []scan) (starts [][]float64) {
	const weakSupport = 20 // the rise in the criterion if the curve alone is made straight
	for j, s := range scans {
		if len(scans) == 1 || len(s.values) == 0 {
			continue
		}
		if rise := s.values[len(s.values)-1]; rise > realGain && rise < weakSupport {
			start := slices.Clone(t.at.X)
			for k, middle := range t.limits.middle {
				start[k] = max(min(start[k], middle), t.limits.lower[k])
			}
			start[j] = t.limits.upper[j]
			starts = append(starts, start)
		}
	}
	return starts
}

// roughStart returns the point at which each strength is the least at which the working model is within its own
// error of the minimum.
func (t *trial) roughStart(scans []scan) []float64 {
	start := slices.Clone(t.at.X)
	for j, s := range scans {
		if i := slices.IndexFunc(s.values, func(value float64) bool { return value < workingError }); i >= 0 {
			start[j] += s.move(i)
		}
	}
	return start
}

// alongAxis returns the change in the working model as element j of x moves, and the part of that which comes
// through the weights. It is nil if the block is too large.
// A change δ in the strength adds δRᵀR to the information, so one eigendecomposition of RVRᵀ serves every δ.
func (t *trial) alongAxis(j int) func(move float64) (value, throughWeights float64) {
	f, b := fitOf(t.at), t.penalty.estimated[j]
	block := f.penalty[b]
	size := len(block.Rows)
	if size > manyRows {
		return nil
	}
	response := t.slopeResponse(f)
	root := math.Sqrt(block.Strength)
	covariance, sides := mat.NewSymDense(size, nil), mat.NewDense(2, size, nil)
	for r, row := range block.Rows {
		for q, other := range block.Rows[:r+1] {
			covariance.SetSym(r, q, block.Strength*f.inverse.Between(row, other))
		}
		for k, v := range [][]float64{f.beta, response} {
			value, _ := row.Dot(v)
			sides.Set(k, r, root*value)
		}
	}
	values, vectors := linalg.Eigenpairs(covariance)
	if values == nil {
		return nil
	}
	var turned mat.Dense
	turned.Mul(sides, vectors)
	blocks := slices.Clone(f.penalty)
	before, _, _ := t.dispersionTerms(f.change)
	logPenalty, _ := t.penalty.logDeterminant(blocks)
	return func(move float64) (_, throughWeights float64) {
		factor := math.Exp(move)
		change, rest := f.change, logPenalty
		for i, value := range values {
			growth := max(1-value, 0) + factor*value
			shrunk := (factor - 1) * turned.At(0, i) / growth
			change += shrunk * turned.At(0, i)
			rest += math.Log(growth)
			throughWeights -= shrunk * turned.At(1, i)
		}
		blocks[b].Strength = block.Strength * factor
		moved, _ := t.penalty.logDeterminant(blocks)
		after, _, _ := t.dispersionTerms(change)
		return after - before + rest + throughWeights - moved, throughWeights
	}
}
