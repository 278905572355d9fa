package design

import (
	"context"
	"slices"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
)

// places says where the parts of Xᵀr and XᵀWX lie in a sweep's flat sums. The
// dense columns come first. Groups are summed by cell, not by column.
type places struct {
	padded              int     // the dense columns, in whole tiles
	crossWidth          int     // the same, unless there is just one
	scoreAt, crossAt    []int   // each group with r, and with the dense columns
	pairAt              [][]int // each group with itself and the earlier groups
	scoreSize, gramSize int
	ones                int // the dense column that is all ones, or -1
	rowPairs            int // the number of products that are kept for each row
	jointPlan
}

// A pair of groups that has no table of its own has one of these places.
const (
	inCross       = -1 // a group with itself, which its product with the intercept gives
	inAnotherPair = -2 // absorbed groups, whose product in each row is the same for every pair
	firstByRow    = -3 // the first product that is kept for each row; the others count down from here
)

func (p *plan) newPlaces() places {
	padded := vec.RoundUp(len(p.dense), vec.Tile)
	s := places{padded: padded, scoreSize: padded, crossWidth: padded, gramSize: padded * padded}
	s.ones = slices.IndexFunc(p.dense, denseColumn.isOnes)
	if len(p.dense) == 1 {
		s.crossWidth = 1
	}
	for k, g := range p.groups {
		cells := len(g.Columns)
		s.scoreAt = append(s.scoreAt, s.scoreSize)
		s.scoreSize += cells
		s.crossAt = append(s.crossAt, s.gramSize)
		s.gramSize += cells * s.crossWidth
		pairs := make([]int, k+1)
		for l, other := range p.groups[:k+1] {
			pairs[l] = s.gramSize
			switch {
			case l == k && g.Slope == nil && s.ones >= 0:
				pairs[l] = inCross
			case p.isByRow(p.levels, k, l) && g.Absorbed && s.rowPairs > 0:
				pairs[l] = inAnotherPair
			case p.isByRow(p.levels, k, l):
				pairs[l] = firstByRow - s.rowPairs
				s.rowPairs++
			case p.nestings[k][l] != nil:
				s.gramSize += p.cellsOf(p.nestings[k][l].fine)
			default:
				s.gramSize += cells * len(other.Columns)
			}
		}
		s.pairAt = append(s.pairAt, pairs)
	}
	return s
}

// ScoreSize is the length of the sum that [Block.AddScore] adds to.
func (m *Matrix) ScoreSize() int { return m.scoreSize }

// GramSize is the length of the sum that [Block.AddGram] adds to.
func (m *Matrix) GramSize() int { return m.gramSize }

// Score returns Xᵀr by column, from a sweep's sum.
func (m *Matrix) Score(sum []float64) []float64 {
	score := make([]float64, m.spec.Columns)
	m.ScoreTo(score, sum)
	return score
}

// ScoreTo is [Matrix.Score] in memory that the caller provides.
func (m *Matrix) ScoreTo(score, sum []float64) {
	sum = m.scoreByGroup(sum)
	for j, d := range m.dense {
		score[d.column] = sum[j]
	}
	for k, g := range m.groups {
		for cell, column := range g.Columns {
			if column >= 0 {
				score[column] = sum[m.scoreAt[k]+cell]
			}
		}
	}
}

// Gram returns XᵀWX from a sweep's sum.
func (m *Matrix) Gram(sum []float64) linalg.Information {
	gram := m.newInformation()
	m.EachProduct(sum, gram.Add)
	return gram
}

// EachProduct reports the elements of XᵀWX in a sweep's sum, each pair of columns at most once.
// It leaves out the products that are kept for each row.
func (m *Matrix) EachProduct(sum []float64, report func(a, b int, value float64)) {
	sum = m.gramByGroup(sum)
	for i, d := range m.dense {
		for j, e := range m.dense[:i+1] {
			report(d.column, e.column, sum[i*m.padded+j])
		}
	}
	for k, g := range m.groups {
		for cell, column := range g.Columns {
			if column < 0 {
				continue
			}
			cross := sum[m.crossAt[k]+cell*m.crossWidth:]
			for j, d := range m.dense {
				report(column, d.column, cross[j])
			}
			if m.pairAt[k][k] == inCross {
				report(column, column, cross[m.ones])
			}
		}
		for l, at := range m.pairAt[k] {
			if at >= 0 {
				m.eachPairProduct(k, l, sum[at:], report)
			}
		}
	}
}

// eachPairProduct reports the elements of the cross-table of two groups.
func (p *plan) eachPairProduct(k, l int, table []float64, report func(a, b int, value float64)) {
	if n := p.nestings[k][l]; n != nil {
		for cell, column := range p.groups[n.fine].Columns {
			if other := p.groups[n.coarse].Columns[n.coarseCell(cell)]; column >= 0 && other >= 0 {
				report(column, other, table[cell])
			}
		}
		return
	}
	others := p.groups[l].Columns
	for cell, column := range p.groups[k].Columns {
		for i, other := range others {
			if column >= 0 && other >= 0 {
				report(column, other, table[cell*len(others)+i])
			}
		}
	}
}

// A RowWeights gives the weight of each row of a part. Nil, as the function or its result, stands for ones.
type RowWeights func(part *Matrix) ([]float64, error)

// WeightedGram returns XᵀWX, with zeros for the columns of different sections.
func (m *Matrix) WeightedGram(ctx context.Context, weightsOf RowWeights) (linalg.Information, error) {
	m = m.ForGrams()
	sum, err := m.SweepParts(ctx, m.gramSize, 0, func(part *Matrix) (_ Visitor, err error) {
		var weights []float64
		if weightsOf != nil {
			weights, err = weightsOf(part)
		}
		return func(b *Block, sum []float64) {
			w := b.Vector(0)
			if weights == nil {
				vec.Fill(w, 1)
			} else {
				copy(w, weights[b.From:][:b.Len])
			}
			b.Blank(w)
			b.AddGram(sum, w)
		}, err
	})
	if err != nil {
		return nil, err
	}
	gram := m.newInformation()
	m.EachProduct(sum, func(a, b int, value float64) {
		if SectionOf(m.spec.Sections, a) == SectionOf(m.spec.Sections, b) {
			gram.Add(a, b, value)
		}
	})
	return gram, nil
}

// Times returns Xβ for all rows of a matrix in memory.
func (m *Matrix) Times(ctx context.Context, beta []float64) ([]float64, error) {
	arranged, product := m.Arrange(beta), make([]float64, m.spec.Rows)
	_, err := m.Sweep(ctx, 0, func(b *Block, _ []float64) {
		b.Predict(b.Vector(0), arranged)
		copy(product[b.From:][:b.Len], b.Vector(0))
	})
	return product, err
}
