package gibbs

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// regressors are a copy of some rows of a model matrix, with factors still as codes. A
// [design.Matrix] visits its rows on all cores, but a chain must take them in order.
type regressors struct {
	design.Spec
	// centres has the means that were subtracted from the dense columns, if there is an intercept. That
	// keeps XᵀX well conditioned, and leaves the slopes as they are.
	centres []float64
}

// width is how many numbers regressors keep for each row, at most.
func width(s design.Spec) int { return len(s.Dense) + 2*len(s.Groups) }

func newRegressors(s design.Spec, rows []int) regressors {
	x := regressors{s.CopyRows(rows), make([]float64, s.Columns)}
	if !s.Intercept {
		return x
	}
	for _, d := range x.Dense {
		values := valuesOf(d.Values)
		x.centres[d.Column] = stat.Mean(values, nil)
		vec.Shift(values, values, x.centres[d.Column])
	}
	return x
}

// valuesOf returns a column that CopyRows made, or nil for none.
func valuesOf(column table.Numbers) []float64 {
	values, _ := column.(table.Floats)
	return values
}

// gram returns XᵀX.
func (x regressors) gram(ctx context.Context) (symmetric, error) {
	m, err := design.New(x.Spec, nil, nil)
	if err != nil {
		return symmetric{}, err
	}
	g, err := m.WeightedGram(ctx, nil)
	if err != nil {
		return symmetric{}, err
	}
	s := newSymmetric(x.Columns)
	for a := range s.n {
		for b := range a + 1 {
			s.row(a)[b] = g.At(a, b)
		}
	}
	return s, nil
}

// uncentre writes the coefficients of the raw columns.
func (x regressors) uncentre(dst, beta []float64) {
	copy(dst, beta)
	dst[0] -= vec.Dot(beta, x.centres[:len(beta)])
}

// times sets dst to Xβ, for the rows that start at from.
func (x regressors) times(dst, beta []float64, from int) {
	clear(dst)
	if x.Intercept {
		vec.Fill(dst, beta[0])
	}
	for _, d := range x.Dense {
		vec.AddScaled(dst, dst, beta[d.Column], valuesOf(d.Values)[from:][:len(dst)])
	}
	for _, g := range x.Groups {
		slope := valuesOf(g.Slope)
		for i, code := range g.Codes[from:][:len(dst)] {
			if j := g.Columns[code]; j >= 0 {
				dst[i] += beta[j] * orOne(slope, from+i)
			}
		}
	}
}

// addDots adds Xᵀv to dst, for the rows that start at from.
func (x regressors) addDots(dst, v []float64, from int) {
	if x.Intercept {
		dst[0] += floats.Sum(v)
	}
	for _, d := range x.Dense {
		dst[d.Column] += vec.Dot(v, valuesOf(d.Values)[from:][:len(v)])
	}
	for _, g := range x.Groups {
		slope := valuesOf(g.Slope)
		for i, code := range g.Codes[from:][:len(v)] {
			if j := g.Columns[code]; j >= 0 {
				dst[j] += v[i] * orOne(slope, from+i)
			}
		}
	}
}

func orOne(slope []float64, row int) float64 {
	if slope == nil {
		return 1
	}
	return slope[row]
}
