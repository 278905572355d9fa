package vec

import "unsafe"

const cacheLine = 64

// An Array is the memory of a column, for prefetching.
type Array struct {
	start    *byte
	rowBytes int // the distance between rows
	// A block of n rows takes n·width bytes, which start n·skip bytes into its first row.
	width, skip int
}

// ArrayOf returns the memory of a slice that has an element for each row.
func ArrayOf[T any](s []T) Array {
	size := int(unsafe.Sizeof(*new(T)))
	return Array{start: (*byte)(unsafe.Pointer(unsafe.SliceData(s))), rowBytes: size, width: size}
}

// ShareOf returns one column's share of a matrix that is stored row by row. All columns lie in the same cache lines, so
// each stands for a different slice of a block. The data start at the column's first element.
func ShareOf(data []float64, stride, column int) Array {
	a := ArrayOf(data)
	a.rowBytes, a.skip = stride*a.width, column*a.width
	return a
}

// lines returns the number of cache lines in a block of rows.
func (a Array) lines(rows int) int { return rows * a.width / cacheLine }

// Prefetch starts to bring some rows into the cache. It is only a hint, so they need not exist.
func (a Array) Prefetch(from, rows int) { a.prefetchLines(from, rows, 0, a.lines(rows)) }

func (a Array) prefetchLines(from, rows, first, lines int) {
	if prefetchKernel.enabled() {
		prefetchAsm(a.start, from*a.rowBytes+rows*a.skip+first*cacheLine, lines)
	}
}

// BurstLines is about the most cache lines that a core can await at once. It drops requests for more.
const BurstLines = 48

// A Prefetcher fetches the arrays of the current block of rows, and then those of the next, in the order in which they
// will be read. Callers fetch a burst between steps of arithmetic, so that the time of the two overlaps. The processor
// cannot do this alone, since a block is too short for it to notice each array. The zero value fetches nothing.
type Prefetcher struct {
	arrays        []Array
	rows, lines   int // in a block
	current, next int // the first row of each block
	// The arrays of the current block are counted first, and then those of the next.
	fetched, total int
	line           int // how many lines of the next array have been fetched
}

// NewPrefetcher returns a prefetcher whose first block starts at a row. Call [Prefetcher.Advance] before each block.
func NewPrefetcher(arrays []Array, from, blockRows int) Prefetcher {
	p := Prefetcher{arrays: arrays, rows: blockRows, next: from}
	for _, a := range arrays {
		p.lines += a.lines(blockRows)
	}
	return p
}

// Advance moves on by a block. The one after it starts at row next, which is negative if there is none.
func (p *Prefetcher) Advance(next int) {
	p.current, p.next = p.next, next
	p.fetched = max(0, p.fetched-len(p.arrays))
	p.total = len(p.arrays)
	if next >= 0 {
		p.total *= 2
	}
}

// FetchFirst sees that so many arrays have been fetched, counting from the first of the current block.
func (p *Prefetcher) FetchFirst(count int) {
	for p.fetched < min(count, p.total) {
		p.fetchWithinArray(p.lines)
	}
}

// Fetch fetches so many more cache lines, as far as the end of the next block.
func (p *Prefetcher) Fetch(lines int) {
	for lines > 0 && p.fetched < p.total {
		lines -= p.fetchWithinArray(lines)
	}
}

// fetchWithinArray returns how many lines it has fetched.
func (p *Prefetcher) fetchWithinArray(most int) int {
	k, from := p.fetched, p.current
	if k >= len(p.arrays) {
		k, from = k-len(p.arrays), p.next
	}
	a := &p.arrays[k]
	lines := min(most, a.lines(p.rows)-p.line)
	a.prefetchLines(from, p.rows, p.line, lines)
	p.line += lines
	if p.line == a.lines(p.rows) {
		p.fetched++
		p.line = 0
	}
	return lines
}

// isDone reports whether all has been fetched. The prefetcher may be nil.
func (p *Prefetcher) isDone() bool { return p == nil || p.fetched == p.total }
