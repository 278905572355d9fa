package design

import (
	"slices"

	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/vec"
)

const (
	// cachedCells is the size of a matrix whose data stay in cache between passes, so that prefetching only takes time.
	cachedCells = 1 << 15
	// prefetchLead is how many arrays the prefetching stays ahead of the reading.
	prefetchLead = 4
)

// listArrays lists the memory that a pass reads, in the order in which it does.
func (p *plan) listArrays() {
	if p.spec.Rows*(len(p.dense)+len(p.groups)) <= cachedCells {
		return
	}
	var own []vec.Array
	add := func(arrays ...vec.Array) {
		const recent = 8 // Columns that come from the same array, such as a number and its powers, are neighbours.
		for _, a := range arrays {
			if !slices.Contains(p.arrays[max(0, len(p.arrays)-recent):], a) {
				p.arrays = append(p.arrays, a)
			}
		}
	}
	for j, d := range p.dense {
		own = numbers.AppendArrays(own[:0], d.values)
		add(own...)
		p.dense[j].arrays = len(p.arrays)
	}
	for _, g := range p.groups {
		own = numbers.AppendArrays(own[:0], g.Slope)
		add(append(own, vec.ArrayOf(g.Codes))...)
	}
	for _, values := range [][]float64{p.data.Offset, p.data.Y, p.data.Weights} {
		if values != nil {
			add(vec.ArrayOf(values))
		}
	}
}
