package glm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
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

// population returns the training rows with the values of the At options, which must not name a varied variable.
func (m *Model) population(c *config, varied []string) (population, error) {
	p := population{model: m}
	for _, f := range c.comparison.fixed {
		if _, err := findName("column", f.column, m.inputNames()); err != nil {
			return p, fmt.Errorf("the value to fix: %w", err)
		}
		if slices.Contains(varied, f.column) {
			return p, fmt.Errorf("%q cannot both vary and be fixed; leave it out of one option", f.column)
		}
		v, err := m.asVariable(c.ctx, f.column, 0)
		if err != nil {
			return p, err
		}
		s, err := v.settingOf(f.value)
		if err != nil {
			return p, err
		}
		p.fixed = append(p.fixed, assignment{v, s})
	}
	return p, nil
}

// describeFixed returns a line about the columns that are fixed, if there are any.
func (p population) describeFixed() []string {
	if p.fixed == nil {
		return nil
	}
	values := lists.Map(p.fixed, func(a assignment) string { return a.Name + " = " + a.label })
	return []string{"In every row: " + display.Some(values)}
}

// maxSubgroups bounds work that takes a set of passes for each subgroup.
const maxSubgroups = 1000

// subgroups returns the population within each level of a column.
func (p population) subgroups(ctx context.Context, column string) ([]population, error) {
	v, err := p.model.asVariable(ctx, column, maxSubgroups)
	if err != nil {
		return nil, fmt.Errorf("the subgroups: %w", err)
	}
	levels := v.levels()
	if len(levels) == 0 || len(levels) > maxSubgroups {
		return nil, fmt.Errorf("%q needs from 1 to %d values in the fitted rows to make subgroups; "+
			"group its values in a new column", column, maxSubgroups)
	}
	return lists.Map(levels, func(s setting) population { return p.where(assignment{v, s}) }), nil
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
