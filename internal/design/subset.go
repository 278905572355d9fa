package design

import (
	"context"
	"slices"

	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

// KeepColumns returns the design with its intercept and the columns that keep
// accepts, and the old number of each. They are numbered afresh: the dense ones
// first, and the largest group last.
func (s Spec) KeepColumns(keep func(column int) bool) (kept Spec, columns []int) {
	intercept, ok := s.interceptFor(0)
	kept = Spec{Rows: s.Rows, Intercept: ok}
	if ok {
		columns = append(columns, intercept)
	}
	for _, d := range s.Dense {
		if keep(d.Column) && (!ok || d.Column != intercept) {
			kept.Dense = append(kept.Dense, Dense{len(columns), d.Values})
			columns = append(columns, d.Column)
		}
	}
	for _, g := range s.Groups {
		g.Columns, g.Absorbed = slices.Clone(g.Columns), false
		for cell, column := range g.Columns {
			if column >= 0 && !keep(column) {
				g.Columns[cell] = -1
			}
		}
		if g.width() > 0 {
			kept.Groups = append(kept.Groups, g)
		}
	}
	slices.SortStableFunc(kept.Groups, func(a, b Group) int { return a.width() - b.width() })
	for _, g := range kept.Groups {
		for cell, column := range g.Columns {
			if column >= 0 {
				g.Columns[cell] = len(columns)
				columns = append(columns, column)
			}
		}
	}
	kept.Columns = len(columns)
	return kept, columns
}

// Packed returns the same design with its dense columns as [numbers.Contiguous] gives them.
func (s Spec) Packed(ctx context.Context) (Spec, error) {
	s.Dense = slices.Clone(s.Dense)
	return s, parallel.Do(ctx, len(s.Dense), func(j int) error {
		s.Dense[j].Values = numbers.Contiguous(s.Dense[j].Values)
		return nil
	})
}

// CopyRows returns a design that holds a copy of some rows.
func (s Spec) CopyRows(rows []int) Spec {
	pick := func(values table.Numbers) table.Numbers {
		if values == nil {
			return nil
		}
		picked := make(table.Floats, len(rows))
		for i, row := range rows {
			picked[i] = values.At(row)
		}
		return picked
	}
	part := Spec{Rows: len(rows), Columns: s.Columns, Intercept: s.Intercept, Sections: s.Sections}
	for _, d := range s.Dense {
		part.Dense = append(part.Dense, Dense{d.Column, pick(d.Values)})
	}
	for _, g := range s.Groups {
		codes := make([]int32, len(rows))
		for i, row := range rows {
			codes[i] = g.Codes[row]
		}
		g.Codes, g.Slope, g.Within = codes, pick(g.Slope), nil
		part.Groups = append(part.Groups, g)
	}
	return part
}

// CopyRows returns data that hold a copy of some rows in memory, none of which may be omitted.
func (d Data) CopyRows(rows []int) Data {
	pick := func(values []float64) []float64 {
		if values == nil {
			return nil
		}
		return lists.Map(rows, func(row int) float64 { return values[row] })
	}
	return Data{
		X: d.X.CopyRows(rows), Y: pick(d.Y), Weights: pick(d.Weights), Offset: pick(d.Offset), Counts: pick(d.Counts),
		Classes: d.Classes,
	}
}
