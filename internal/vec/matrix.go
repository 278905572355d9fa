package vec

// Tile is the number of columns that the matrix kernels take at once.
const Tile = 4

// Columns is a block of rows, stored column by column. Rows and Stride are
// multiples of Lanes, and Data has room for a multiple of Tile columns.
type Columns struct {
	Data                []float64
	Rows, Stride, Count int
}

// NewColumns returns a block of zeros with room for the given size.
func NewColumns(rows, count int) (c Columns) {
	c.Reshape(rows, count)
	return c
}

// Reshape reuses the block's memory if it can. Afterwards only the padding columns are sure to be zero.
func (c *Columns) Reshape(rows, count int) {
	c.Rows, c.Count = RoundUp(rows, Lanes), count
	c.Stride = c.Rows | Lanes // an odd number of cache lines keeps the columns out of each other's cache sets
	if size := c.Stride * c.Padded(); size > cap(c.Data) {
		c.Data = Aligned(size)
	} else {
		c.Data = c.Data[:size]
		clear(c.Data[c.Stride*count:])
	}
}

// Aligned returns zeros that start on a cache line, as allocations of a multiple of 512 bytes do.
func Aligned(n int) []float64 { return make([]float64, RoundUp(n, 64))[:n] }

// Column returns column j.
func (c *Columns) Column(j int) []float64 { return c.Data[j*c.Stride:][:c.Rows] }

// CopyRows fills the block with the rows of source that start at from. The block shrinks if too few are left.
func (c *Columns) CopyRows(source *Columns, from int) {
	c.Rows = min(c.Rows, source.Rows-from)
	for j := range c.Count {
		copy(c.Column(j), source.Column(j)[from:])
	}
}

// Padded returns the number of columns, rounded up to whole tiles.
func (c *Columns) Padded() int { return RoundUp(c.Count, Tile) }

// tile returns the four columns from j on.
func (c *Columns) tile(j int) (x0, x1, x2, x3 []float64) {
	return c.Column(j), c.Column(j + 1), c.Column(j + 2), c.Column(j + 3)
}

// Combine sets dst to Xβ, where β has Padded elements.
func (c *Columns) Combine(dst, beta []float64) {
	dst, beta = dst[:c.Rows], beta[:c.Padded()]
	if combineKernel.enabled() {
		combineAsm(dst, c.Data, c.Stride, beta[:c.Count])
		return
	}
	clear(dst)
	for j := 0; j < c.Count; j += Tile {
		x0, x1, x2, x3 := c.tile(j)
		b0, b1, b2, b3 := beta[j], beta[j+1], beta[j+2], beta[j+3]
		for i := range dst {
			dst[i] += b0*x0[i] + b1*x1[i] + (b2*x2[i] + b3*x3[i])
		}
	}
}

// AddDots adds Xᵀr to dst, which has Padded elements.
func (c *Columns) AddDots(dst, r []float64) {
	dst, r = dst[:c.Padded()], r[:c.Rows]
	if dotsKernel.enabled() && c.Count > 0 && c.Rows > 0 {
		dotsAsm(dst, &c.Data[0], c.Stride, r)
		return
	}
	for j := 0; j < c.Count; j += Tile {
		x0, x1, x2, x3 := c.tile(j)
		var s0, s1, s2, s3 float64
		for i, v := range r {
			s0, s1, s2, s3 = s0+v*x0[i], s1+v*x1[i], s2+v*x2[i], s3+v*x3[i]
		}
		addFour(dst[j:], s0, s1, s2, s3)
	}
}

func addFour(dst []float64, s0, s1, s2, s3 float64) {
	dst[3], dst[2], dst[1], dst[0] = dst[3]+s3, dst[2]+s2, dst[1]+s1, dst[0]+s0
}

// AddByCode adds each row i, times w[i], to row codes[i] of a table whose rows
// lie ld apart. The codes must lie within the table, which the assembly does not check.
func (c *Columns) AddByCode(table []float64, ld int, codes []int32, w []float64, prefetcher *Prefetcher) {
	w, n := w[:len(codes)], scatterColumnsKernel.head(len(codes))
	for j := 0; j < c.Count; j += Tile {
		if !prefetcher.isDone() {
			prefetcher.Fetch(BurstLines)
		}
		if n > 0 {
			scatterColumnsAsm(table[j:], ld, codes[:n], c.Data[j*c.Stride:], c.Stride, w)
		}
		x0, x1, x2, x3 := c.tile(j)
		for i := n; i < len(codes); i++ {
			addFour(table[int(codes[i])*ld+j:], w[i]*x0[i], w[i]*x1[i], w[i]*x2[i], w[i]*x3[i])
		}
	}
}
