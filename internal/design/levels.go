package design

import (
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/linalg/sparse"
)

// The groups with many columns make up the level block of XᵀWX, which is eliminated before the other columns:
//
//   - Absorbed groups, if there are any, are the whole block. Their cross-products are kept as the weight of each row.
//   - Otherwise the largest group alone gives a diagonal block.
//   - If the other large groups have manyLevels columns between them, they join it in a sparse block. Their
//     cross-products are then kept for each row, unless one is nested in the other, and not as a table of all pairs
//     of cells. Rows in parts keep nothing for each row, so their groups must all be nested.
const manyLevels = 200

// A levelPlan says which groups make up the level block.
type levelPlan struct {
	groups []int
	// levelOf gives, for each of those groups, the place of each cell's column in the block, or -1.
	levelOf [][]int32
	layout  *linalg.Layout

	// One of these is set unless the block is diagonal.
	absorbed *linalg.AbsorbedLevels
	sparse   func() *sparsePlan
}

// A sparsePlan has the pattern of a sparse block, and the place in it of each row's product for each pair in turn.
type sparsePlan struct {
	*linalg.SparseLevels
	values int
	places []int32
}

// newLevelPlan reuses an earlier plan, which may be nil, if that has the same columns.
func (p *plan) newLevelPlan(earlier *levelPlan) *levelPlan {
	l := &levelPlan{groups: p.levelGroups()}
	var columns []int
	for _, k := range l.groups {
		levels := make([]int32, len(p.groups[k].Columns))
		columns = slices.Grow(columns, len(levels))
		for cell, column := range p.groups[k].Columns {
			levels[cell] = -1
			if column >= 0 {
				levels[cell] = int32(len(columns))
				columns = append(columns, column)
			}
		}
		l.levelOf = append(l.levelOf, levels)
	}
	if earlier != nil && slices.Equal(earlier.groups, l.groups) && slices.Equal(earlier.layout.Levels, columns) {
		return earlier
	}
	l.layout = linalg.NewLayout(p.spec.Columns, columns)
	switch {
	case p.spec.Absorbs():
		var codes [][]int32
		var counts []int
		for _, k := range l.groups {
			codes, counts = append(codes, p.groups[k].Codes), append(counts, len(p.groups[k].Columns)-1)
		}
		l.absorbed = linalg.NewAbsorbedLevels(codes, counts)
	case len(l.groups) > 1:
		l.sparse = sync.OnceValue(func() *sparsePlan { return p.newSparsePlan(l) })
	}
	return l
}

func (p *plan) levelGroups() []int {
	var absorbed, large []int
	largest, most, total := -1, 0, 0
	for k, g := range p.groups {
		if g.Absorbed {
			absorbed = append(absorbed, k)
		} else if width := g.width(); width >= manyColumns {
			large = append(large, k)
			total += width
			if width > most {
				largest, most = k, width
			}
		}
	}
	switch {
	case absorbed != nil || largest < 0:
		return absorbed
	case p.maySparse && total-most >= manyLevels && (p.data.Parts == nil || p.areNested(large)):
		return large
	}
	return []int{largest}
}

// isByRow reports whether the cross-products of two different groups are kept for each row.
func (p *plan) isByRow(l *levelPlan, a, b int) bool {
	return a != b && slices.Contains(l.groups, a) && slices.Contains(l.groups, b) &&
		(l.absorbed != nil || p.nestingOf(a, b) == nil)
}

// newSparsePlan lists the pairs of levels of each row, and then those of nested groups.
func (p *plan) newSparsePlan(l *levelPlan) *sparsePlan {
	levelsOf := func(group int) []int32 { return l.levelOf[slices.Index(l.groups, group)] }
	var byRow, byCell [2][]int32
	for i, a := range l.groups {
		for _, b := range l.groups[:i] {
			if n := p.nestingOf(a, b); n != nil {
				coarse := levelsOf(n.coarse)
				for cell, level := range levelsOf(n.fine) {
					byCell[0] = append(byCell[0], level)
					byCell[1] = append(byCell[1], coarse[n.coarseCell(cell)])
				}
				continue
			}
			for side, group := range [2]int{a, b} {
				levels, codes := levelsOf(group), p.groups[group].Codes
				byRow[side] = slices.Grow(byRow[side], len(codes))
				for _, code := range codes {
					byRow[side] = append(byRow[side], levels[code])
				}
			}
		}
	}
	pattern, places := sparse.NewPattern(
		len(l.layout.Levels), append(byRow[0], byCell[0]...), append(byRow[1], byCell[1]...))
	return &sparsePlan{linalg.NewSparseLevels(pattern), pattern.Len(), places[:len(byRow[0])]}
}

// ForGrams returns the matrix to sweep with [Block.AddGram], and then to call [Matrix.Gram] on. It has room for the
// products that are kept for each row, so it serves for one sweep and one XᵀWX.
func (m *Matrix) ForGrams() *Matrix {
	if m.rowPairs == 0 {
		return m
	}
	own := *m
	own.rowProducts = make([]float64, m.rowPairs*m.spec.Rows)
	return &own
}

// newInformation returns XᵀWX with only the products that were kept for each row.
func (m *Matrix) newInformation() *linalg.Bordered {
	switch l := m.levels; {
	case l.absorbed != nil:
		return linalg.NewBorderedWith(l.layout, l.absorbed.Block(m.rowProducts))
	case l.sparse != nil:
		plan := l.sparse()
		values := make([]float64, plan.values)
		for i, place := range plan.places {
			if place >= 0 {
				values[place] += m.rowProducts[i]
			}
		}
		return linalg.NewBorderedWith(l.layout, plan.Block(values))
	}
	return linalg.NewBordered(m.levels.layout)
}
