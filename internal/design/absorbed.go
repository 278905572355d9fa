package design

import (
	"context"
	"slices"

	"github.com/goglm/goglm/internal/linalg"
)

// Absorbing returns the model matrix with more columns that are not reported: a constant, and then the dummies of some
// factors. Each factor has a code from 1 in each row, and so many levels.
//
// The dummies span the constant, so a fit leaves it out. It is there to take up what centring takes from the slopes.
func (s Spec) Absorbing(codes [][]int32, levels []int) Spec {
	s.Dense = append(slices.Clip(s.Dense), Dense{s.Columns, Ones(s.Rows)})
	s.Columns++
	s.Groups = slices.Clip(s.Groups)
	for k, own := range codes {
		columns := make([]int, 1+levels[k])
		columns[0] = -1
		for level := range levels[k] {
			columns[1+level] = s.Columns + level
		}
		s.Groups = append(s.Groups, Group{Codes: own, Columns: columns, Absorbed: true})
		s.Columns += levels[k]
	}
	return s
}

// Absorbs reports whether some groups are absorbed.
func (s Spec) Absorbs() bool { return len(s.Groups) > 0 && s.Groups[len(s.Groups)-1].Absorbed }

// Reported returns the number of columns before those that [Spec.Absorbing] added.
func (s Spec) Reported() int {
	if !s.Absorbs() {
		return s.Columns
	}
	first := slices.IndexFunc(s.Groups, func(g Group) bool { return g.Absorbed })
	return s.Groups[first].Columns[1] - 1
}

// forCentring returns the marks of the columns that are left out, as far as they keep others from being centred.
func (s Spec) forCentring(skip []bool) []bool {
	if s.Absorbs() {
		skip = slices.Clone(skip)
		skip[s.Reported()] = false
	}
	return skip
}

// Redundancy returns the combinations of absorbed columns that are zero in every row that takes part.
// With three or more factors it may miss some, unless thorough is set.
func (m *Matrix) Redundancy(ctx context.Context, thorough bool) (linalg.Redundancy, error) {
	if m.levels.absorbed == nil || len(m.levels.groups) == 1 {
		return linalg.Redundancy{Exact: true, Nulls: func() []linalg.Sparse { return nil }}, nil
	}
	find := m.levels.absorbed.Redundancy
	if thorough {
		find = m.levels.absorbed.ExactRedundancy
	}
	redundancy, err := find(ctx, m.omit)
	byLevel, first := redundancy.Nulls, m.spec.Reported()+1
	redundancy.Nulls = func() []linalg.Sparse {
		nulls := byLevel()
		for _, null := range nulls {
			for i := range null {
				null[i].Column += first
			}
		}
		return nulls
	}
	return redundancy, err
}
