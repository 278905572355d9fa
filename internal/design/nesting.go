package design

import "cmp"

// SameCodes reports whether two slices of codes are one and the same.
func SameCodes(a, b []int32) bool { return len(a) > 0 && len(b) > 0 && &a[0] == &b[0] }

func sameCells(a, b Group) bool {
	return SameCodes(a.Codes, b.Codes) && len(a.Columns) == len(b.Columns)
}

// A nesting says that a row's cell in one group decides its cell in another. Their cross-table then needs only a number
// for each cell of the finer group, and it is known without reading the rows.
type nesting struct {
	fine, coarse int
	coarseCells  []int32 // nil if the groups have the same cells
}

func (n *nesting) coarseCell(cell int) int {
	if n.coarseCells == nil {
		return cell
	}
	return int(n.coarseCells[cell])
}

// findNestings returns that of each group with itself and the earlier groups, or nil where neither is nested in the
// other. Absorbed groups are not searched, since their products are kept for each row.
func findNestings(groups []group) [][]*nesting {
	all := make([][]*nesting, len(groups))
	for k := range groups {
		all[k] = make([]*nesting, k+1)
		for l := range all[k] {
			all[k][l] = cmp.Or(nestingIn(groups, k, l), nestingIn(groups, l, k))
		}
	}
	return all
}

func nestingIn(groups []group, fine, coarse int) *nesting {
	inner, outer := groups[fine].Group, groups[coarse].Group
	if sameCells(inner, outer) {
		return &nesting{fine: fine, coarse: coarse}
	}
	if inner.Within == nil || inner.Absorbed || outer.Absorbed {
		return nil
	}
	cells := inner.Within(outer.Codes)
	if cells == nil || !codesBelow(cells, len(outer.Columns)) {
		return nil
	}
	return &nesting{fine, coarse, cells}
}

// nestingOf returns nil unless one of two groups is nested in the other.
func (p *plan) nestingOf(a, b int) *nesting { return p.nestings[max(a, b)][min(a, b)] }

// areNested reports whether, of any two of some groups, one is nested in the other.
func (p *plan) areNested(groups []int) bool {
	for i, a := range groups {
		for _, b := range groups[:i] {
			if p.nestingOf(a, b) == nil {
				return false
			}
		}
	}
	return true
}
