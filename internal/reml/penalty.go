package reml

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
)

// A penalty is that of a problem, as a function of x, the logs of the strengths that are estimated.
type penalty struct {
	blocks    likelihood.Penalty // without the rows that have no effect
	estimated []int              // the block of each element of x
	// Each direction is one factor of the pseudo-determinant |S|₊: a row, or the rows of several blocks for one column.
	directions [][]share
}

// A share is what one block adds to the penalty in a direction, at a strength of one.
type share struct {
	block  int
	weight float64
}

func newPenalty(problem Problem) *penalty {
	p, directionOf := new(penalty), map[int]int{}
	dropped := marks(problem.Data.X.Columns, problem.Data.Drop)
	isFree := func(e linalg.Entry) bool { return !dropped[e.Column] }
	for b, block := range problem.Penalty {
		block.Rows = slices.DeleteFunc(slices.Clone(block.Rows), func(row linalg.Sparse) bool {
			return block.Strength == 0 || !slices.ContainsFunc(row, isFree)
		})
		block.Targets = make([]float64, len(block.Rows))
		if math.IsNaN(block.Strength) && len(block.Rows) > 0 {
			p.estimated = append(p.estimated, b)
		} else if len(block.Rows) == 0 {
			block.Strength = 0
		}
		p.blocks = append(p.blocks, block)
		for _, row := range block.Rows {
			if len(row) > 1 {
				p.directions = append(p.directions, []share{{b, 1}})
				continue
			}
			d, known := directionOf[row[0].Column]
			if !known {
				d = len(p.directions)
				directionOf[row[0].Column] = d
				p.directions = append(p.directions, nil)
			}
			p.directions[d] = append(p.directions[d], share{b, row[0].Value * row[0].Value})
		}
	}
	return p
}

func marks(size int, indexes []int) []bool {
	marked := make([]bool, size)
	for _, i := range indexes {
		marked[i] = true
	}
	return marked
}

func (p *penalty) rank() int { return len(p.directions) }

// columns lists the columns that have a penalty.
func (p *penalty) columns() (columns []int) {
	for _, block := range p.blocks {
		for _, e := range slices.Concat(block.Rows...) {
			columns = append(columns, e.Column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// at returns the penalty at x.
func (p *penalty) at(x []float64) likelihood.Penalty {
	blocks := slices.Clone(p.blocks)
	for j, b := range p.estimated {
		blocks[b].Strength = math.Exp(x[j])
	}
	return blocks
}

func (p *penalty) strengths(x []float64) []float64 {
	return lists.Map(p.at(x), func(block likelihood.PenaltyBlock) float64 { return block.Strength })
}

// totalOf returns the penalty in a direction.
func totalOf(direction []share, blocks likelihood.Penalty) (total float64) {
	for _, s := range direction {
		total += blocks[s.block].Strength * s.weight
	}
	return total
}

// logDeterminant returns log|S|₊, less a constant, and its derivative by the log of each block's strength.
func (p *penalty) logDeterminant(blocks likelihood.Penalty) (value float64, gradient []float64) {
	gradient = make([]float64, len(blocks))
	for _, direction := range p.directions {
		total := totalOf(direction, blocks)
		value += math.Log(total)
		for _, s := range direction {
			gradient[s.block] += blocks[s.block].Strength * s.weight / total
		}
	}
	return value, gradient
}

// sharedProducts returns, for each pair of blocks, the sum over the directions of the product of their parts in the
// total. The Hessian of log|S|₊ is its gradient on the diagonal, less these.
func (p *penalty) sharedProducts(blocks likelihood.Penalty) [][]float64 {
	products := lists.Map(blocks, func(likelihood.PenaltyBlock) []float64 { return make([]float64, len(blocks)) })
	for _, direction := range p.directions {
		total := totalOf(direction, blocks)
		for _, s := range direction {
			for _, t := range direction {
				products[s.block][t.block] += blocks[s.block].Strength * s.weight / total *
					(blocks[t.block].Strength * t.weight / total)
			}
		}
	}
	return products
}

// These bound the log of a strength, relative to that at which the penalty and the data weigh the same in a direction.
const (
	// flatMargin leaves a straight line a few ten-millionths of a degree of freedom too many.
	flatMargin = 16
	// roughMargin is wide, because the weights can fall far as probabilities saturate.
	roughMargin = 30
	// denseMargin keeps the digits of what a penalty that is not diagonal leaves alone.
	denseMargin = 22
)

// A searchRange has, for each element of x, its bounds and the value that halves a term's degrees of freedom, roughly.
type searchRange struct{ lower, middle, upper []float64 }

// rangeFor returns the range that suits an information matrix. It does not depend on the units of any variable.
func (p *penalty) rangeFor(information linalg.Information) (r searchRange) {
	for _, b := range p.estimated {
		var balances []float64
		dense := false
		for _, row := range p.blocks[b].Rows {
			variance := 0.0
			for _, e := range row {
				if own := information.At(e.Column, e.Column); own > 0 {
					variance += e.Value * e.Value / own
				}
			}
			if variance > 0 {
				balances = append(balances, -math.Log(variance))
			}
			dense = dense || len(row) > 1
		}
		if balances == nil { // No row is left to inform the term, so any strength will do.
			balances = []float64{0}
		}
		slices.Sort(balances)
		upper := balances[len(balances)-1] + flatMargin
		if dense {
			upper = balances[0] + denseMargin
		}
		r.lower = append(r.lower, balances[0]-roughMargin)
		r.upper = append(r.upper, upper)
		r.middle = append(r.middle, min(balances[len(balances)/2], upper))
	}
	return r
}
