package mixed

import (
	"context"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg/sparse"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// partRows is the fewest rows of a part, other than the last. Its vectors then fit in the second-level cache.
const partRows = 4096

// split sorts the fitted rows into parts that share no group.
func (m *model) split(ctx context.Context, rows []int, basis design.Basis) error {
	largest := 0
	for f, t := range m.factors {
		if t.Levels > m.factors[largest].Levels {
			largest = f
		}
	}
	order, cuts := m.sortRows(rows, largest)
	// A level belongs to one part, so all parts can record their own codes in the same tables.
	localCodes := lists.Map(m.factors, func(t *Term) []int32 { return make([]int32, t.Levels+1) })
	m.parts = make([]*part, len(cuts)-1)
	return parallel.Do(ctx, len(m.parts), func(k int) (err error) {
		chosen := order[cuts[k]:cuts[k+1]]
		p := &part{layout: m.layout, rows: lists.Map(chosen, func(i int32) int { return rows[i] })}
		m.parts[k] = p
		p.codeLevels(localCodes, largest)
		p.z = lists.Map(m.effects, func(e effect) []float64 {
			if e.values == nil {
				return nil
			}
			return lists.Map(chosen, func(i int32) float64 { return e.values[i] })
		})
		if err := p.copyData(&m.problem.Data, basis); err != nil {
			return err
		}
		return p.prepareSystem()
	})
}

// sortRows orders the places in rows by connected component, and then by the level of one factor.
// It also returns where the parts begin and end in that order.
func (m *model) sortRows(rows []int, factor int) (order []int32, cuts []int) {
	t := m.factors[factor]
	component := m.components(rows, factor)
	levels := make([]int32, len(component))
	for level := range levels {
		levels[level] = int32(level)
	}
	slices.SortStableFunc(levels, func(a, b int32) int { return int(component[a] - component[b]) })
	next := make([]int32, len(component))
	for _, row := range rows {
		next[t.Codes[row]]++
	}
	cuts = []int{0}
	total := 0
	for k, level := range levels {
		if total-cuts[len(cuts)-1] >= partRows && total < len(rows) && component[level] != component[levels[k-1]] {
			cuts = append(cuts, total)
		}
		count := int(next[level])
		next[level] = int32(total)
		total += count
	}
	order = make([]int32, len(rows))
	for i, row := range rows {
		order[next[t.Codes[row]]] = int32(i)
		next[t.Codes[row]]++
	}
	return order, append(cuts, total)
}

// components returns, for each level of a factor, the first level that the other factors link it to (union-find).
func (m *model) components(rows []int, factor int) []int32 {
	codes := m.factors[factor].Codes
	parent := make([]int32, m.factors[factor].Levels+1)
	for level := range parent {
		parent[level] = int32(level)
	}
	root := func(level int32) int32 {
		for parent[level] != level {
			parent[level] = parent[parent[level]]
			level = parent[level]
		}
		return level
	}
	for f, other := range m.factors {
		if f == factor {
			continue
		}
		seenWith := make([]int32, other.Levels+1)
		for _, row := range rows {
			if seenWith[other.Codes[row]] == 0 {
				seenWith[other.Codes[row]] = codes[row]
			}
			a, b := root(codes[row]), root(seenWith[other.Codes[row]])
			parent[max(a, b)] = min(a, b)
		}
	}
	for level := range parent {
		parent[level] = root(int32(level))
	}
	return parent
}

// codeLevels numbers the levels of each factor within the part, whose rows are sorted by one of them.
func (p *part) codeLevels(localCodes [][]int32, sortedBy int) {
	p.levels = make([][]int32, len(p.factors))
	p.indexes = make([][]*index, len(p.factors))
	for f, t := range p.factors {
		ix, local := &index{codes: make([]int32, len(p.rows))}, localCodes[f]
		var starts []int32
		for i, row := range p.rows {
			level := t.Codes[row]
			if local[level] == 0 {
				p.levels[f] = append(p.levels[f], level)
				starts = append(starts, int32(i))
				local[level] = int32(len(starts))
			}
			ix.codes[i] = local[level] - 1
		}
		ix.size = len(starts)
		if f == sortedBy {
			ix.starts = append(starts, int32(len(p.rows))) //nolint:gocritic // starts is not used again
		}
		p.indexes[f] = make([]*index, len(p.factors))
		p.indexes[f][f] = ix
		for g := range f {
			p.indexes[f][g] = crossed(ix, p.indexes[g][g])
			p.indexes[g][f] = p.indexes[f][g]
		}
	}
	p.first = []int{0}
	for a := range p.effects {
		p.first = append(p.first, p.first[a]+p.cells(a, a).size)
	}
	p.u = make([]float64, p.size())
}

// crossed numbers the combinations of two factors' levels that occur.
func crossed(a, b *index) *index {
	levels := int32(a.size + b.size)
	shifted := lists.Map(b.codes, func(code int32) int32 { return code + int32(a.size) })
	pattern, places := sparse.NewPattern(int(levels), a.codes, shifted)
	for i := range places {
		places[i] -= levels // The diagonal comes first.
	}
	return &index{codes: places, size: pattern.Len() - int(levels)}
}

func (p *part) copyData(all *design.Data, basis design.Basis) (err error) {
	data := all.CopyRows(p.rows)
	p.y, p.weights, p.offset = data.Y, data.Weights, data.Offset
	if p.weights == nil {
		p.weights = make([]float64, len(p.rows))
		vec.Fill(p.weights, 1)
	}
	p.x, err = data.Matrix(basis)
	return err
}
