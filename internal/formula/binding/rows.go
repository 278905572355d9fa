package binding

import (
	"context"
	byteorder "encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// These flags mark the rows that are not fitted as they are.
const (
	missingRow uint8 = 1 << iota
	omittedRow
	invalidRow // a value is infinite or undefined, which is an error unless the row is also missing or omitted
)

// A rowSet evaluates variables on the rows of a table and keeps track of the unusable rows.
type rowSet struct {
	ctx         context.Context
	table       *table.Table
	rows        int
	columns     []*table.Column // one for each input
	labelled    []string        // the inputs that are numbers read as labels
	converted   map[conversion]table.Numbers
	frequencies []float64

	predicting bool // the rows are new ones
	skipUnseen bool // see Options.SkipUnseen

	// If parts is not nil, the rows are streamed, and table is only their header.
	parts *streamedRows
	index int // of a part
	// byLevel, unless nil, keeps the results of valuesByCode for all parts.
	byLevel    *sync.Map
	evaluating sync.Mutex

	allocate sync.Once
	flags    []uint8 // nil while all rows are fine
	missing  atomic.Int64
}

func (r *rowSet) allFlags() []uint8 {
	r.allocate.Do(func() { r.flags = make([]uint8, r.rows) })
	return r.flags
}

// mark sets a flag of a row. It may be called concurrently for different rows.
func (r *rowSet) mark(row int, flag uint8) {
	flags := r.allFlags()
	if flag&^flags[row] == missingRow {
		r.missing.Add(1)
	}
	flags[row] |= flag
}

func (r *rowSet) fitted(row int) bool {
	return r.flags == nil || r.flags[row]&(missingRow|omittedRow) == 0
}

// rowsWith returns the rows that have a flag. It tests eight rows at once, since few have one.
func (r *rowSet) rowsWith(wanted uint8) (rows []int) {
	const inEachByte = 0x0101010101010101
	if wanted == missingRow {
		rows = slices.Grow(rows, int(r.missing.Load()))
	}
	row := 0
	for ; row+8 <= len(r.flags); row += 8 {
		found := byteorder.LittleEndian.Uint64(r.flags[row:]) & (inEachByte * uint64(wanted))
		for ; found != 0; found &= found - 1 {
			rows = append(rows, row+bits.TrailingZeros64(found)/8)
		}
	}
	for ; row < len(r.flags); row++ {
		if r.flags[row]&wanted != 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// block returns a new block at the first row.
func (r *rowSet) block() *block { return &block{columns: r.columns, converted: r.converted} }

// blocks keeps the scratch memory of blocks between evaluations.
var blocks = sync.Pool{New: func() any { return new(block) }}

// eachBlock visits all rows on all cores, with a buffer as long as the block.
// The width, in columns, sets how many rows are worth a goroutine.
func (r *rowSet) eachBlock(width int, visit func(b *block, from int, buffer []float64)) {
	const columnBlocksPerTask, minWidth = 128, 4
	taskRows := blockRows * max(1, columnBlocksPerTask/max(width, minWidth))
	check(parallel.Ranges(r.ctx, r.rows, taskRows, func(from, to int) error {
		b := blocks.Get().(*block)
		b.columns, b.converted = r.columns, r.converted
		buffer := b.numbers.push(blockRows)
		for ; from < to && r.ctx.Err() == nil; from += blockRows {
			b.from = from
			visit(b, from, buffer[:min(blockRows, to-from)])
		}
		b.numbers.pop()
		*b = block{numbers: b.numbers} // the pool must not keep data alive
		blocks.Put(b)
		return r.ctx.Err()
	}))
}

// scan marks the rows in which one of the columns is missing or infinite.
func (r *rowSet) scan(columns []*table.Column) {
	r.eachBlock(len(columns), func(_ *block, from int, buffer []float64) {
		for _, column := range columns {
			if column.Kind == table.Text {
				r.scanCodes(column.Codes[from:from+len(buffer)], from)
			} else if !numbers.KnownFinite(column.Numbers) {
				r.scanNumbers(column.Numbers, from, buffer)
			}
		}
	})
}

func (r *rowSet) scanCodes(codes []int32, from int) {
	if !hasZero(codes) {
		return
	}
	for i, code := range codes {
		if code == 0 {
			r.mark(from+i, missingRow)
		}
	}
}

// hasZero reports whether a code is 0. Codes are not negative.
func hasZero(codes []int32) bool {
	least, _ := vec.CodeRange(codes)
	return least == 0
}

func (r *rowSet) scanNumbers(numbers table.Numbers, from int, buffer []float64) {
	if floats, ok := numbers.(table.Floats); ok {
		buffer = floats[from : from+len(buffer)]
	} else {
		numbers.Read(buffer, from, 0)
	}
	if vec.Finite(buffer) {
		return
	}
	for i, x := range buffer {
		if math.IsNaN(x) {
			r.mark(from+i, missingRow)
		} else if !finite(x) {
			r.mark(from+i, invalidRow)
		}
	}
}

// looksComplete reports whether a sample of the rows is finite in every column.
// It reads evenly spaced runs of a few rows, which share a cache line.
func (r *rowSet) looksComplete(columns []*table.Column) bool {
	const runs, runRows = 64, 4
	run := make([]float64, runRows)
	for _, column := range columns {
		for i := range int64(runs) {
			from := int(i * int64(r.rows-runRows) / (runs - 1))
			column.Numbers.Read(run, from, 0)
			if !vec.Finite(run) {
				return false
			}
		}
	}
	return true
}

// markNotFinite marks a row in which a variable is not finite, as missing or as invalid according to the cause.
func (r *rowSet) markNotFinite(v *variable, b *block, row int) {
	if r.allFlags()[row]&missingRow != 0 {
		return
	}
	b.from = row
	if e := v.faultyPart(b); e == nil || r.skipUnseen && e.kind == categorical {
		r.mark(row, missingRow)
	} else {
		r.mark(row, invalidRow)
	}
}

// checkInvalidRows fails at the first fitted row that has an unusable value.
func (r *rowSet) checkInvalidRows(variables []variable) {
	for row, flag := range r.flags {
		if flag != invalidRow {
			continue
		}
		check(r.ctx.Err())
		b := r.block()
		b.from = row
		for i := range variables {
			if r.predicting && variables[i].role == randomFactor {
				continue // a new level is allowed
			}
			if e := variables[i].faultyPart(b); e != nil {
				column, message := variables[i].explain(b, e)
				check(r.table.CellError(column, row, "%s", message))
			}
		}
	}
}
