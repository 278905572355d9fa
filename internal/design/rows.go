package design

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/lists"
)

// EachRow visits, in order, the rows of a matrix in memory that take part.
func (m *Matrix) EachRow(visit func(row int)) { EachRow(0, m.spec.Rows, m.omit, visit) }

// Filter returns the rows of a matrix in memory that take part and pass a test.
func (m *Matrix) Filter(test func(row int) bool) []int {
	var rows []int
	m.EachRow(func(row int) {
		if test(row) {
			rows = append(rows, row)
		}
	})
	return rows
}

// Where returns the rows of all parts that take part and pass a test.
func (m *Matrix) Where(ctx context.Context, test func(part *Data, row int) bool) (*RowSet, error) {
	return m.Select(ctx, func(part *Matrix) ([]int, error) {
		return part.Filter(func(row int) bool { return test(part.data, row) }), nil
	})
}

// Total adds up a value of each row that takes part.
func (m *Matrix) Total(ctx context.Context, value func(part *Data, row int) float64) (float64, error) {
	sum, err := m.Sum(ctx, 1, 0, func(part *Matrix, sum []float64) error {
		part.EachRow(func(row int) { sum[0] += value(part.data, row) })
		return nil
	})
	if err != nil {
		return 0, err
	}
	return sum[0], nil
}

// Observations returns the number of rows that take part, each as often as its frequency.
func (m *Matrix) Observations(ctx context.Context) (float64, error) {
	if m.data.Counts == nil {
		return float64(m.Fitted()), nil
	}
	return m.Total(ctx, (*Data).Count)
}

// A RowList names some rows of the data for a message, numbered from 0 through all parts.
type RowList struct {
	Count int
	// List has all of the rows, in order. For data in parts it has only the first few.
	List []int
}

// List returns the numbers of the rows in a set.
func (d *Data) List(ctx context.Context, rows *RowSet) (RowList, error) {
	const few = 20
	if d.Parts == nil {
		return RowList{rows.Len(), rows.In(0)}, nil
	}
	numbers, err := d.Collect(ctx, func(part *Data) ([]float64, error) {
		own := rows.In(part.Index)
		return lists.Map(own[:min(len(own), few)], func(row int) float64 { return float64(part.First + row) }), nil
	})
	first := numbers[:min(len(numbers), few)]
	return RowList{rows.Len(), lists.Map(first, func(row float64) int { return int(row) })}, err
}

// WorkingRow returns one row of the working columns of a matrix in memory.
func (m *Matrix) WorkingRow(row int) []float64 {
	raw := m.spec.AppendRow(nil, row).Full(m.spec.Columns)
	working := slices.Clone(raw)
	for _, transform := range m.basis {
		working[transform.Column], _ = transform.Of.Dot(raw)
	}
	return working
}

// FewestLevelRows returns the least number of rows that take part in any cell of a group, among the cells whose column
// is not skipped. It is +Inf if there is no such cell.
func (m *Matrix) FewestLevelRows(ctx context.Context, skip []bool) (float64, error) {
	counts, err := m.Sum(ctx, m.scoreSize, 0, func(part *Matrix, sum []float64) error {
		for n := range part.blocks() {
			from := part.blockAt(n) * part.blockRows
			to := min(from+part.blockRows, part.spec.Rows)
			for k, g := range part.groups {
				cells := sum[m.scoreAt[k]:]
				for _, code := range g.Codes[from:to] {
					cells[code]++
				}
				for _, row := range part.omit.within(from, to-from) {
					cells[g.Codes[row]]--
				}
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	fewest := math.Inf(1)
	for k, g := range m.groups {
		for cell, column := range g.Columns {
			if column >= 0 && !skip[column] {
				fewest = min(fewest, counts[m.scoreAt[k]+cell])
			}
		}
	}
	return fewest, nil
}
