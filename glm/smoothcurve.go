package glm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/smooth"
)

// A Curve is a smooth term on a grid, on the scale of the link. The term averages zero over the fitted rows.
type Curve struct {
	Name      string
	Variables []string
	// X has the values of each variable at the points of the grid. The first variable varies fastest.
	X [][]float64
	// The errors include that of the model's overall level, so that a band covers the true curve about as often as its
	// level says, on average across the curve (Marra and Wood 2012).
	Fit, StdErr, Lower, Upper []float64
	// Observed has the values of each variable in up to 2,000 evenly spread rows to which the term applies.
	// It is nil for a loaded or streamed model.
	Observed [][]float64
}

const (
	maxCurvePoints  = 100_000
	maxObservedRows = 2000
)

// SmoothCurve evaluates one of [Model.Smooths], by its name, at so many evenly spaced values of each of its variables.
// Its confidence band has a level such as 0.95.
func (m *Model) SmoothCurve(name string, points int, level float64) (*Curve, error) {
	smooths := m.est.Bound.Smooths()
	k := slices.IndexFunc(smooths, func(s binding.Smooth) bool { return s.Name == name })
	if k < 0 {
		names := lists.Map(smooths, func(s binding.Smooth) string { return s.Name })
		return nil, fmt.Errorf("the model has no smooth term %q; it has %s", name, cmp.Or(display.Some(names), "none"))
	}
	s := &smooths[k]
	if points < 2 || math.Pow(float64(points), float64(len(s.Variables))) > maxCurvePoints {
		return nil, fmt.Errorf("a curve needs at least 2 values of each variable, and has up to %d points in all; "+
			"it was given %d", maxCurvePoints, points)
	}
	if err := checkLevel(level); err != nil {
		return nil, err
	}
	c := &Curve{Name: name, Variables: s.Variables, X: evenGrid(s.Ranges, points)}
	m.evaluateCurve(c, s, m.reference().quantile(level))
	if m.has(needsRowsInMemory) {
		c.Observed = m.frame.observedPoints(s)
	}
	return c, nil
}

// evenGrid returns every combination of so many values in each range, by variable.
func evenGrid(ranges [][2]float64, points int) (grid [][]float64) {
	size, stride := int(math.Pow(float64(points), float64(len(ranges)))), 1
	for _, ends := range ranges {
		values, column := floats.Span(make([]float64, points), ends[0], ends[1]), make([]float64, size)
		for i := range column {
			column[i] = values[i/stride%points]
		}
		grid, stride = append(grid, column), stride*points
	}
	return grid
}

func (m *Model) evaluateCurve(c *Curve, s *binding.Smooth, quantile float64) {
	forms := m.est.Basis.Coefficients(len(m.est.Coef))
	row := make(linalg.Sparse, len(s.Columns))
	for from := 0; from < len(c.X[0]); from += design.BlockRows {
		to := min(from+design.BlockRows, len(c.X[0]))
		columns := s.At(lists.Map(c.X, func(x []float64) []float64 { return x[from:to] }))
		for i := range to - from {
			for j, column := range s.Columns {
				row[j] = linalg.Entry{Column: column, Value: columns[j][i]}
			}
			value, _ := row.Dot(m.est.Coef)
			working := row.Substitute(forms)
			variance := float64(m.est.Scale) * m.est.Covariance.Between(working, working)
			if s.Centred {
				variance += m.Dispersion() * m.est.Additive.MeanVariance
			}
			stdErr := math.Sqrt(variance)
			c.Fit, c.StdErr = append(c.Fit, value), append(c.StdErr, stdErr)
			c.Lower, c.Upper = append(c.Lower, value-quantile*stdErr), append(c.Upper, value+quantile*stdErr)
		}
	}
}

// observedPoints returns the values of a smooth's variables in some of the rows to which it applies.
func (f *modelFrame) observedPoints(s *binding.Smooth) [][]float64 {
	dense := f.evaluated.Spec.Dense
	first := slices.IndexFunc(dense, func(d design.Dense) bool { return d.Column == s.Columns[0] })
	inputs := smooth.InputsOf(dense[first].Values)
	applies := func(row int) bool { return s.Level == 0 || inputs[len(inputs)-1].At(row) == s.Level }
	count := 0
	f.eachRow(func(row int) {
		if applies(row) {
			count++
		}
	})
	points, seen := make([][]float64, len(s.Variables)), 0
	stride := (count + maxObservedRows - 1) / maxObservedRows
	f.eachRow(func(row int) {
		if !applies(row) {
			return
		}
		if seen%stride == 0 {
			for k := range points {
				points[k] = append(points[k], inputs[k].At(row))
			}
		}
		seen++
	})
	return points
}
