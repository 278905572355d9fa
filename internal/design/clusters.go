package design

import (
	"context"

	"github.com/goglm/goglm/internal/linalg"
)

// EachClusterScore lends a function Xᵀr over the rows of each cluster, for a matrix in memory. Its time grows with the
// rows, and not with the clusters times the columns. The elements are in no set order, and r is zero in omitted rows.
func (m *Matrix) EachClusterScore(
	ctx context.Context, clusters []int32, count int, r []float64, visit func(linalg.Sparse),
) error {
	dense := make([]float64, count*m.padded)
	products := make([][]float64, len(m.groups)) // r times each group's slope
	for k, g := range m.groups {
		products[k] = r
		if g.Slope != nil {
			products[k] = make([]float64, len(r))
		}
	}
	err := m.InOrder(ctx, func(b *Block) {
		codes, own := clusters[b.From:][:b.Len], b.Vector(0)
		if !codesBelow(codes, count) {
			panic("design: a cluster's code is out of range")
		}
		copy(own, r[b.From:])
		b.Blank(own)
		b.x.AddByCode(dense, m.padded, codes, own, &b.prefetcher)
		for k, g := range m.groups {
			if g.Slope != nil {
				copy(products[k][b.From:][:b.Len], b.timesSlope(b.Vector(1), own, k))
			}
		}
	})
	if err != nil {
		return err
	}
	first, next := linkRows(clusters, count)
	var score linalg.Sparse
	place := make([]int32, m.spec.Columns) // of a column in the score, from 1
	for cluster := range count {
		score = score[:0]
		for j, d := range m.dense {
			score = append(score, linalg.Entry{Column: d.column, Value: dense[cluster*m.padded+j]})
		}
		for row := first[cluster]; row >= 0; row = next[row] {
			for k, g := range m.groups {
				column, value := g.Columns[g.Codes[row]], products[k][row]
				if column < 0 || value == 0 {
					continue
				}
				if place[column] == 0 {
					score = append(score, linalg.Entry{Column: column})
					place[column] = int32(len(score))
				}
				score[place[column]-1].Value += value
			}
		}
		visit(score)
		for _, e := range score {
			place[e.Column] = 0
		}
	}
	return ctx.Err()
}

// linkRows returns the rows of each cluster as a linked list, in which -1 is the end.
func linkRows(clusters []int32, count int) (first, next []int32) {
	first, next = make([]int32, count), make([]int32, len(clusters))
	for cluster := range first {
		first[cluster] = -1
	}
	for row := len(clusters) - 1; row >= 0; row-- {
		next[row], first[clusters[row]] = first[clusters[row]], int32(row)
	}
	return first, next
}
