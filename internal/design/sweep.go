package design

import (
	"context"
	"math/bits"
	"sync"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// BlockRows is the most rows that a block has.
const BlockRows = 256

// rowsPerBlock halves the block where that lets it stay in the first-level cache.
func rowsPerBlock(denseColumns int) int {
	if vec.Accelerated() && denseColumns > 16 && denseColumns <= 40 {
		return BlockRows / 2
	}
	return BlockRows
}

// mostTasks is enough to keep many cores busy. Longer tasks stream better from memory.
const mostTasks = 96

// A Visitor adds what a block gives into a sum.
type Visitor func(b *Block, sum []float64)

// Sweep calls visit for each block of rows, on all cores, and returns the total
// of what the visits add into sum, which has size elements. Blocks are grouped
// and added in an order that does not depend on the number of cores.
func (m *Matrix) Sweep(ctx context.Context, size int, visit Visitor) ([]float64, error) {
	return m.SweepParts(ctx, size, 0, func(*Matrix) (Visitor, error) { return visit, nil })
}

// SweepParts is [Matrix.Sweep] with a visitor that is prepared for each part, and with the peaks of [Data.Sum].
func (m *Matrix) SweepParts(
	ctx context.Context, size, peaks int, prepare func(part *Matrix) (Visitor, error),
) ([]float64, error) {
	if m.data.Parts != nil {
		return m.Sum(ctx, size, peaks, func(part *Matrix, sum []float64) error {
			visit, err := prepare(part)
			if err != nil {
				return err
			}
			return part.visitBlocks(ctx, 0, part.blocks(), sum, visit)
		})
	}
	visit, err := prepare(m)
	if err != nil {
		return nil, err
	}
	blocks := m.blocks()
	perTask := max(m.blocksPerTask(size), blocks/mostTasks)
	tasks := max(1, (blocks+perTask/2)/perTask)
	if tasks > 1 {
		tasks -= tasks % 2 // Three long tasks would leave one of two cores idle for half the time.
	}
	return parallel.SumAndMax(ctx, tasks, size, peaks, func(task int, sum []float64) error {
		return m.visitBlocks(ctx, split(blocks, task, tasks), split(blocks, task+1, tasks), sum, visit)
	})
}

// InOrder visits the blocks of a matrix in memory from first to last, on one core.
func (m *Matrix) InOrder(ctx context.Context, visit func(b *Block)) error {
	return m.visitBlocks(ctx, 0, m.blocks(), nil, func(b *Block, _ []float64) { visit(b) })
}

func (m *Matrix) blocks() int { return (m.spec.Rows + m.blockRows - 1) / m.blockRows / m.every }

func (m *Matrix) visitBlocks(ctx context.Context, from, to int, sum []float64, visit Visitor) error {
	b := m.takeBlock()
	b.rowProducts = m.rowProducts
	b.prefetcher = vec.NewPrefetcher(m.arrays, m.blockAt(from)*m.blockRows, m.blockRows)
	defer idleBlocks.Put(b)
	defer b.release()
	for k := from; k < to; k++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		next := -1
		if k+1 < to {
			next = m.blockAt(k+1) * m.blockRows
		}
		b.prefetcher.Advance(next)
		m.load(b, m.blockAt(k)*m.blockRows)
		visit(b, sum)
	}
	return nil
}

func split(n, part, parts int) int { return int(int64(n) * int64(part) / int64(parts)) }

// blocksPerTask makes a task long enough to repay waking a core and adding up its sum.
func (m *Matrix) blocksPerTask(size int) int {
	// These costs are in units of reading one number.
	const perGroup, familyTerms, wakingCore, perElementOfSum = 4, 10, 120_000, 16
	const fewestBlocks = 4
	perRow := len(m.dense) + perGroup*len(m.groups) + familyTerms
	return max(fewestBlocks, (wakingCore+perElementOfSum*size)/(perRow*m.blockRows))
}

// blockAt returns the place among all blocks of the matrix's k'th. A sample's
// are jittered, so that it does not fall in step with a cycle in the rows.
func (m *Matrix) blockAt(k int) int {
	jitter, _ := bits.Mul64(uint64(k+1)*0x9e3779b97f4a7c15, uint64(m.every))
	return k*m.every + int(jitter)
}

// idleBlocks spares small fits from allocating their buffers, which would take a fifth of their time.
var idleBlocks = sync.Pool{New: func() any { return new(Block) }}

func (p *plan) takeBlock() *Block {
	b := idleBlocks.Get().(*Block)
	rows := min(p.spec.Rows, p.blockRows)
	b.plan = p
	b.x.Reshape(rows, len(p.dense))
	b.spare.Reshape(rows, vec.Tile)
	b.slopes.Reshape(rows, len(p.groups))
	if p.inSingle != nil && len(b.jointCodes) <= len(p.singles) {
		b.jointCodes = make([][BlockRows]int32, len(p.singles)+1)
	}
	for len(b.unitCoefficients) < p.padded {
		b.unitCoefficients = append(b.unitCoefficients, 1)
	}
	return b
}

// release lets go of the user's data.
func (b *Block) release() {
	b.plan, b.Omitted, b.rowProducts = nil, nil, nil
	b.prefetcher = vec.Prefetcher{}
}

// load reads the rows from the given one on.
func (m *Matrix) load(b *Block, from int) {
	b.From, b.Len = from, min(m.blockRows, m.spec.Rows-from)
	b.Omitted = m.omit.within(from, b.Len)
	b.x.Rows = vec.RoundUp(b.Len, vec.Lanes)
	b.spare.Rows, b.slopes.Rows = b.x.Rows, b.x.Rows
	loaded := 0
	for j, d := range m.dense {
		b.prefetcher.FetchFirst(d.arrays + prefetchLead)
		if j >= loaded && d.inSet {
			loaded = j + b.loadSet(j)
		} else if j >= loaded {
			readOrOnes(b.x.Column(j)[:b.Len], d.values, from, d.centre)
		}
	}
	b.prefetcher.FetchFirst(len(m.arrays))
	b.blankDense()
	for n := range m.singles {
		b.join(b.jointCodes[n][:], &m.singles[n])
	}
	for k, g := range m.groups {
		if g.Slope != nil {
			g.Slope.Read(b.slopes.Column(k)[:b.Len], from, g.centre)
			b.Blank(b.slopes.Column(k))
		}
	}
}

// blankDense zeroes the padding of the dense columns, and sees that their omitted rows are finite, so that a weight of
// zero removes them from every sum. Where many are omitted, as in a resample, one test of the rows' sums is quicker
// than zeroing each.
func (b *Block) blankDense() {
	const manyRows = 8
	if b.Len < b.x.Rows {
		for j := range b.dense {
			b.blank(b.x.Column(j), nil)
		}
	}
	if len(b.Omitted) == 0 {
		return
	}
	if len(b.Omitted) >= manyRows {
		b.x.Combine(b.spare.Column(0), b.unitCoefficients[:b.padded])
		if vec.Finite(b.spare.Column(0)) {
			return
		}
	}
	for j := range b.dense {
		b.Blank(b.x.Column(j))
	}
}
