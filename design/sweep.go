package design

import (
	"context"
	"math/bits"
	"slices"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// BlockRows is the most rows that a block has.
const BlockRows = 256

// Sweep calls visit for each block of rows, on all cores, and returns the total
// of what the visits add into sum, which has size elements. Blocks are grouped
// and added in an order that does not depend on the number of cores.
func (m *Matrix) Sweep(ctx context.Context, size int, visit func(b *Block, sum []float64)) ([]float64, error) {
	blocks := (m.spec.Rows + BlockRows - 1) / BlockRows / m.every
	perTask := m.blocksPerTask(size)
	tasks := max(1, (blocks+perTask/2)/perTask)
	return parallel.Sum(ctx, tasks, size, func(task int, sum []float64) error {
		b := m.takeBlock()
		defer m.returnBlock(b)
		for k := split(blocks, task, tasks); k < split(blocks, task+1, tasks); k++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			m.load(b, m.blockAt(k)*BlockRows)
			visit(b, sum)
		}
		return nil
	})
}

func split(n, part, parts int) int { return int(int64(n) * int64(part) / int64(parts)) }

// blocksPerTask makes a task long enough to repay waking a core and adding up its sum.
func (m *Matrix) blocksPerTask(size int) int {
	perRow := len(m.dense) + 4*len(m.groups) + 10
	return max(4, (120_000+16*size)/(perRow*BlockRows))
}

// blockAt returns the place among all blocks of the matrix's k'th. A sample's
// are jittered, so that it does not fall in step with a cycle in the rows.
func (m *Matrix) blockAt(k int) int {
	jitter, _ := bits.Mul64(uint64(k+1)*0x9e3779b97f4a7c15, uint64(m.every))
	return k*m.every + int(jitter)
}

func (p *plan) takeBlock() *Block {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.idle); n > 0 {
		b := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return b
	}
	rows := min(p.spec.Rows, BlockRows)
	return &Block{
		plan: p, x: vec.NewColumns(rows, len(p.dense)),
		spare: vec.NewColumns(rows, vec.Tile), slopes: vec.NewColumns(rows, len(p.groups)),
	}
}

func (p *plan) returnBlock(b *Block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, b)
}

// load reads the rows from the given one on. Omitted rows and padding become zeros.
func (m *Matrix) load(b *Block, from int) {
	b.From, b.Len = from, min(BlockRows, m.spec.Rows-from)
	first, _ := slices.BinarySearch(m.omit, from)
	count, _ := slices.BinarySearch(m.omit[first:min(first+b.Len, len(m.omit))], from+b.Len)
	b.Omitted = m.omit[first : first+count]
	b.x.Rows = vec.RoundUp(b.Len, vec.Lanes)
	b.spare.Rows, b.slopes.Rows = b.x.Rows, b.x.Rows
	for j, d := range m.dense {
		readOrOnes(b.x.Column(j)[:b.Len], d.values, from, d.centre)
		b.Blank(b.x.Column(j))
	}
	for k, g := range m.groups {
		if g.Slope != nil {
			g.Slope.Read(b.slopes.Column(k)[:b.Len], from, g.centre)
			b.Blank(b.slopes.Column(k))
		}
	}
}
