package glm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/delta"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/exact"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// An assignment is a variable with one of its values.
type assignment struct {
	variable
	setting
}

func assign(variables []variable, point []setting) []assignment {
	all := make([]assignment, len(variables))
	for k, v := range variables {
		all[k] = assignment{v, point[k]}
	}
	return all
}

// A population is the rows over which predictions are averaged: the training rows or a subgroup of them,
// perhaps with some columns set to one value.
type population struct {
	model  *Model
	within []assignment // the values that a row must have in the data
	fixed  []assignment // the values that every row is given
}

func (p population) with(fixed ...assignment) population {
	p.fixed = slices.Concat(p.fixed, fixed)
	return p
}

func (p population) where(within ...assignment) population {
	p.within = slices.Concat(p.within, within)
	return p
}

// view returns the model on one part of the rows, changed into the population's share of that part.
func (p population) view(part *Model) (*Model, error) {
	own, request := *part, *part.frame.request
	var outside design.Mask
	for _, a := range p.within {
		column, err := p.model.inputColumn(request.table, a.Name)
		if err != nil {
			return nil, err
		}
		outside = design.Union(outside, rowsWithout(column, a.setting))
	}
	own.frame = part.frame.masking(outside)
	own.frame.request = &request
	var err error
	request.table, err = request.table.With(
		lists.Map(p.fixed, func(a assignment) *table.Column { return a.setTo(a.setting, request.table.Rows()) })...)
	return &own, err
}

// rowsWithout returns the rows in which a column does not have some value.
func rowsWithout(column *table.Column, s setting) (rows design.Mask) {
	wanted := s.number
	if column.Kind == table.Text {
		wanted = float64(1 + slices.Index(column.Levels, s.label))
	}
	for row, value := range valuesOrCodes(column, math.NaN()) {
		if value != wanted {
			rows = append(rows, row)
		}
	}
	return rows
}

// A populationSize has the number of rows in a population, and their total weight.
type populationSize struct{ rows, weight float64 }

// average adds up so many weighted sums over the parts of the population, and divides them by its weight.
func (p population) average(
	ctx context.Context, count int, sumsOf func(part *Model) ([]average, error),
) ([]average, populationSize, error) {
	const scalars = 3
	size := scalars + p.model.gradientSize()
	sums, err := p.model.sumParts(ctx, 2+count*size, func(part *Model, sums []float64) error {
		part, err := p.view(part)
		if err != nil || part.frame.observations == 0 {
			return err
		}
		floats.Add(sums[:2], []float64{float64(part.frame.data.Fitted()), part.frame.totalWeight()})
		own, err := sumsOf(part)
		for k, a := range own {
			floats.Add(sums[2+k*size:][:size], append([]float64{a.infinite, a.value, a.byOffset}, a.gradient...))
		}
		return err
	})
	if err != nil {
		return nil, populationSize{}, err
	}
	total := populationSize{sums[0], sums[1]}
	var averages []average
	for sum := range slices.Chunk(sums[2:], size) {
		value := sum[1] / total.weight // A division keeps an average of ones exact.
		vec.Scale(sum[2:], sum[2:], 1/total.weight)
		averages = append(averages, average{value: value, byOffset: sum[2], gradient: sum[scalars:], infinite: sum[0]})
	}
	return averages, total, nil
}

// A marginal is an average prediction or a function of some, with what its standard error needs.
type marginal struct {
	value    float64
	gradient delta.Gradient // in the coefficients of the working columns
	// infinite counts the rows whose η is infinite, among so many.
	infinite, rows float64
}

// working returns an average's gradient in the coefficients of the working columns, where its variance does not cancel.
func (m *Model) working(a average) []float64 {
	return m.est.Basis.Products(lists.Map(a.gradient, func(v float64) exact.Sum { return exact.Sum{High: v} }))
}

func (m *Model) marginals(averages []average, size populationSize) []marginal {
	return lists.Map(averages, func(a average) marginal {
		return marginal{a.value, delta.Share(m.working(a)).Combination(1), a.infinite, size.rows}
	})
}

// covarianceOf returns the covariance of two marginals, by the delta method.
func (m *Model) covarianceOf(a, b marginal) float64 {
	if m.est.Covariance == nil || m.est.Boundary != nil || !isFinite(a.value) || !isFinite(b.value) {
		return math.NaN()
	}
	if response, ok := m.response.(groupedResponse); ok {
		return delta.Between(response.jointCovariance(m), a.gradient, b.gradient)
	}
	return float64(m.est.Scale) * delta.Between(m.est.Covariance, a.gradient, b.gradient)
}

// stdErrOf is NaN if separation makes the marginal depend on a prediction that is at its bound.
func (m *Model) stdErrOf(a marginal) float64 {
	if a.infinite != 0 {
		return math.NaN()
	}
	return math.Sqrt(m.covarianceOf(a, a))
}

// predict returns the average of each output over the population, from one pass.
func (p population) predict(ctx context.Context) ([]marginal, error) {
	averages, size, err := p.average(ctx, len(p.model.outputs()), func(part *Model) ([]average, error) {
		frame, err := part.evaluateWith()
		if err != nil {
			return nil, err
		}
		return part.weightedSums(ctx, frame, nil)
	})
	return p.model.marginals(averages, size), err
}

// at returns the average of each output with some variables set to the values of a point.
func (p population) at(ctx context.Context, variables []variable, point []setting) ([]marginal, error) {
	at, err := p.with(assign(variables, point)...).predict(ctx)
	return p.model.withoutAmbiguous(at), err
}

// hasAmbiguousSeparation reports whether separation has more than one direction. The side on which a new row falls
// may then depend on which is taken.
func (m *Model) hasAmbiguousSeparation() bool {
	s := m.est.Separation
	return s != nil && (len(s.Nulls) > 1 || len(s.Nulls) == 1 && slices.ContainsFunc(m.Coef(), math.IsNaN))
}

// withoutAmbiguous sets to NaN the averages that depend on the choice of a direction of separation.
func (m *Model) withoutAmbiguous(averages []marginal) []marginal {
	for k, a := range averages {
		if a.infinite > 0 && m.hasAmbiguousSeparation() && (a.infinite == a.rows || a.infinite > m.separatedRows()) {
			averages[k].value = math.NaN()
		}
	}
	return averages
}

// A taskRunner calls a task for each index, perhaps concurrently.
type taskRunner func(n int, task func(i int) error) error

// atEach calls visit with the averages at each of some points, perhaps concurrently. It keeps none of them, since
// each may have a gradient of its own.
func (p population) atEach(
	ctx context.Context, run taskRunner, variables []variable, points [][]setting, visit func(i int, at []marginal),
) error {
	all, err := p.interpolated(ctx, variables, points)
	if err != nil {
		return err
	}
	return run(len(points), func(i int) error {
		if all != nil {
			visit(i, p.model.withoutAmbiguous(all[i]))
			return nil
		}
		at, err := p.at(ctx, variables, points[i])
		if err == nil {
			visit(i, at)
		}
		return err
	})
}

func (m *Model) separatedRows() float64 { return float64(m.solution.Separation.Rows.Count) }
