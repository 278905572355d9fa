package display

import (
	"maps"
	"slices"
)

// Divided returns the report with its table cut into several, each under its own heading. The headings are keyed by
// the rows that they come before. The lines below follow the last table, and CSV still has the one whole table.
func (r *Report) Divided(headings map[int]string) *Report {
	if len(headings) == 0 || len(r.columns) == 0 {
		return r
	}
	starts := slices.Concat([]int{0}, slices.Sorted(maps.Keys(headings)), []int{len(r.columns[0].cells)})
	pieces := make([]*Report, len(starts)-1)
	for k := range pieces {
		from, to := starts[k], starts[k+1]
		pieces[k] = &Report{Above: []string{headings[from]}, columns: slices.Clone(r.columns)}
		for j, c := range r.columns {
			pieces[k].columns[j].cells = c.cells[from:to]
			if c.values != nil {
				pieces[k].columns[j].values = c.values[from:to]
			}
		}
	}
	first := pieces[0]
	first.Above = r.Above
	first.More = slices.Concat(pieces[1:], r.More)
	first.Data = r.Data
	pieces[len(pieces)-1].Below = r.Below
	if first.Data == nil {
		first.Data = func() *Report { return &Report{columns: r.columns} }
	}
	return first
}
