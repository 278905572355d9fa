package glm

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// A stratum is a set of rows whose linear predictors all shift by the same amount from one point to another.
type stratum struct {
	population
	variables []variable
	points    [][]setting
	working   []linalg.Sparse // each raw coefficient as a sum of working ones

	size populationSize
	// typical has a row for each point: one row of the stratum, with the variables set to the point.
	typical *binding.Frame
	pieces  int
}

// prepare measures the stratum, and builds its typical rows.
func (s *stratum) prepare(ctx context.Context, linear []string) error {
	m, names := s.model, s.model.inputNames()
	var sums []average
	var err error
	sums, s.size, err = s.average(ctx, len(linear), func(part *Model) ([]average, error) { return part.totals(linear) })
	if err != nil || s.size.rows == 0 {
		return err
	}
	values, err := m.firstRow(ctx, names)
	if err != nil {
		return err
	}
	var columns []*table.Column
	for j, name := range names {
		column, err := m.inputColumn(m.frame.table, name)
		if err != nil {
			return err
		}
		at := setting{number: values[j]}
		if k := slices.Index(linear, name); k >= 0 {
			at.number = sums[k].value
		} else if column.Kind == table.Text && values[j] > 0 {
			at.label = column.Levels[int(values[j])-1]
		}
		for _, a := range slices.Concat(s.within, s.fixed) {
			if a.Name == name {
				at = a.setting
			}
		}
		own := variable{Column: column}.setTo(at, len(s.points))
		if k := slices.IndexFunc(s.variables, func(v variable) bool { return v.Name == name }); k >= 0 {
			own = s.variables[k].columnOf(lists.Map(s.points, func(point []setting) setting { return point[k] }))
		}
		columns = append(columns, own)
	}
	t, err := table.New(columns...)
	if err == nil {
		s.typical, err = m.est.Bound.Build(t)
	}
	if err != nil || len(s.typical.Missing) > 0 { // A pass at the faulty point then explains it.
		return errNoInterpolation
	}
	return nil
}

// totals returns the weighted sum of each of some columns, over the fitted rows in memory.
func (m *Model) totals(names []string) ([]average, error) {
	sums, weights := make([]average, len(names)), m.frame.caseWeights()
	for k, name := range names {
		values, err := m.frame.table.NumbersOf(name)
		if err != nil {
			return nil, err
		}
		sums[k].gradient = make([]float64, m.gradientSize())
		m.frame.eachRow(func(row int) { sums[k].value += orOne(weights, row) * values.At(row) })
	}
	return sums, nil
}

// firstRow returns the value or the code of each of some columns in the first fitted row.
func (m *Model) firstRow(ctx context.Context, names []string) ([]float64, error) {
	return m.frame.data.Collect(ctx, func(part *design.Data) (values []float64, err error) {
		row := 0
		for part.Omit.Has(row) {
			row++
		}
		for _, name := range names {
			column, err := m.inputColumn(m.frame.ofPart(part).table, name)
			switch {
			case err != nil:
				return nil, err
			case column.Kind == table.Text:
				values = append(values, float64(column.Codes[row]))
			default:
				values = append(values, column.Numbers.At(row))
			}
		}
		return values, nil
	})
}

// change returns how the row of the model matrix at point i differs from that at another.
func (s *stratum) change(from, i int) linalg.Sparse {
	return s.typical.Spec.AppendRow(nil, i).Minus(s.typical.Spec.AppendRow(nil, from))
}

// asCoefficients turns a change of columns into the coefficients that it multiplies. It fails unless each of them
// enters every linear predictor as the offset does.
func (s *stratum) asCoefficients(change linalg.Sparse) (linalg.Sparse, error) {
	shape, coefficients := s.model.shape(), slices.Clone(change)
	for j, e := range change {
		coefficients[j].Column, _ = shape.Place(0, e.Column)
		for k, offsetSign := range shape.OffsetSigns {
			if index, sign := shape.Place(k, e.Column); index != coefficients[j].Column || sign != offsetSign {
				return nil, errNoInterpolation
			}
		}
	}
	return coefficients, nil
}

// commonPoint returns a point whose products with the estimability checks are those that most points have.
func (s *stratum) commonPoint(checks []estimabilityCheck) (common int) {
	counts, most := map[float64]int{}, 0
	for i := range s.points {
		key, change := 0.0, s.change(0, i)
		for k, check := range checks {
			product, _ := change.Dot(check.coef)
			key += genericWeight(k) * math.Round(product/check.tolerance)
		}
		counts[key]++
		if counts[key] > most {
			common, most = i, counts[key]
		}
	}
	return common
}
