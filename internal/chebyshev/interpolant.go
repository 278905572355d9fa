package chebyshev

import (
	"math"
	"sync/atomic"
)

const (
	// An Interpolant has cells of equal width that cover (-interpolantReach, interpolantReach).
	interpolantReach = 32
	cellsPerUnit     = 8
	terms            = 10
	// A series has converged if its last two coefficients are below interpolantTolerance of one plus its first.
	// That is a little above the rounding error of a log density that is summed from many terms.
	interpolantTolerance = 1e-13
)

// An Interpolant stands in for a smooth function that is costly, and is wanted at very many points. It has a Chebyshev
// series for each short cell, which is fitted when it is first needed. Where that series has not converged, and
// beyond the cells, it calls the function. It is safe for concurrent use.
type Interpolant struct {
	f     func(x float64) float64
	cells [2 * interpolantReach * cellsPerUnit]atomic.Pointer[cellSeries]
}

type cellSeries struct {
	coefficients [terms]float64
	converged    bool
}

// NewInterpolant returns the interpolant of a function whose values are of the order of one or more.
func NewInterpolant(f func(x float64) float64) *Interpolant { return &Interpolant{f: f} }

// At returns the value of the function, to about thirteen digits.
func (p *Interpolant) At(x float64) float64 {
	if !(math.Abs(x) < interpolantReach) {
		return p.f(x)
	}
	start := math.Floor(x * cellsPerUnit)
	cell := &p.cells[int(start)+len(p.cells)/2]
	series := cell.Load()
	if series == nil { // Goroutines that get here at once all store the same numbers.
		series = fitSeries(func(t float64) float64 { return p.f((start + (t+1)/2) / cellsPerUnit) })
		cell.Store(series)
	}
	if !series.converged {
		return p.f(x)
	}
	return series.at(2*(x*cellsPerUnit-start) - 1)
}

// polynomialsAtNodes holds the k'th Chebyshev polynomial at the j'th node. Row 1 has the nodes themselves.
var polynomialsAtNodes = func() (values [terms][terms]float64) {
	for k := range values {
		for j := range values[k] {
			values[k][j] = math.Cos(math.Pi * float64(k) * (float64(j) + 0.5) / terms)
		}
	}
	return values
}()

// fitSeries interpolates a function on [-1, 1].
func fitSeries(f func(t float64) float64) *cellSeries {
	series := new(cellSeries)
	c := &series.coefficients
	for j, node := range polynomialsAtNodes[1] {
		share := f(node) / terms
		c[0] += share
		for k := 1; k < terms; k++ {
			c[k] += 2 * share * polynomialsAtNodes[k][j]
		}
	}
	tail := math.Abs(c[terms-1]) + math.Abs(c[terms-2])
	series.converged = tail < interpolantTolerance*(1+math.Abs(c[0]))
	return series
}

// at sums the series by Clenshaw's recurrence.
func (s *cellSeries) at(t float64) float64 {
	var next, afterNext float64
	for k := terms - 1; k > 0; k-- {
		next, afterNext = s.coefficients[k]-afterNext+2*t*next, next
	}
	return s.coefficients[0] - afterNext + t*next
}
