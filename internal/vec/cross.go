package vec

// AddGram adds the lower triangle of XᵀWX to dst, a Padded × Padded matrix. The panel is scratch space for Tile
// columns. Meanwhile it fetches what remains to a prefetcher, which may be nil, at an even rate.
func (c *Columns) AddGram(dst, w, panel []float64, prefetcher *Prefetcher) {
	if c.Rows == 0 {
		return
	}
	ld := c.Padded()
	tiles := ld / Tile * (ld/Tile + 1) / 2
	// A run of tiles and a burst of prefetches take turns. Memory delivers a line while a tile takes about four rows.
	const rowsPerLine = 4
	lines := min(BurstLines, c.Rows/rowsPerLine)
	run := tiles
	if !prefetcher.isDone() {
		run = max(1, tiles*lines/prefetcher.lines)
	}
	due := 0 // the tiles before the next burst
	for i := 0; i < ld; i += Tile {
		c.weigh(panel, i, w)
		for j := 0; j <= i; {
			if due == 0 {
				due = tiles
				if !prefetcher.isDone() {
					prefetcher.Fetch(lines)
					due = run
				}
			}
			columns := min(due*Tile, i+Tile-j)
			c.addProducts(dst[i*ld+j:], ld, panel, min(Tile, c.Count-i), j, columns)
			due -= columns / Tile
			j += columns
		}
	}
}

// weigh sets a panel to the Tile columns from first on, times the weights.
func (c *Columns) weigh(panel []float64, first int, w []float64) {
	x, w := c.Data[first*c.Stride:], w[:c.Rows]
	last := (Tile-1)*c.Stride + c.Rows - 1
	_, _ = panel[last], x[last] // The assembly checks no bounds.
	if weighKernel.enabled() {
		weighAsm(&panel[0], &x[0], c.Stride, w)
		return
	}
	for k := range Tile {
		Mul(panel[k*c.Stride:][:c.Rows], x[k*c.Stride:], w)
	}
}

// AddCross adds the dot products of Tile vectors with every column to as many rows of dst, which lie ld apart and have
// Padded elements. The vectors lie in the panel, with the block's own Rows and Stride.
func (c *Columns) AddCross(dst []float64, ld int, panel []float64) {
	if c.Count > 0 && c.Rows > 0 {
		c.addProducts(dst, ld, panel, Tile, 0, c.Padded())
	}
}

// addProducts is AddCross for so many of the panel's vectors, which it rounds up to an even number, and for some whole
// tiles of columns.
func (c *Columns) addProducts(dst []float64, ld int, panel []float64, vectors, first, columns int) {
	x := c.Data[first*c.Stride:]
	// The assembly checks no bounds.
	_, _, _ = dst[(Tile-1)*ld+columns-1], panel[(Tile-1)*c.Stride+c.Rows-1], x[(columns-1)*c.Stride+c.Rows-1]
	switch {
	case vectors <= 2 && crossPairKernel.enabled():
		crossPairAsm(&dst[0], ld, &panel[0], &x[0], c.Stride, c.Rows, columns)
	case crossKernel.enabled():
		crossAsm(&dst[0], ld, &panel[0], &x[0], c.Stride, c.Rows, columns)
	default:
		for k := 0; k < vectors; k += 2 {
			a, b := panel[k*c.Stride:][:c.Rows], panel[(k+1)*c.Stride:][:c.Rows]
			for j := 0; j < columns; j += Tile {
				c.addTile(dst[k*ld+j:], dst[(k+1)*ld+j:], a, b, first+j)
			}
		}
	}
}

// addTile adds the dot products of a and b with four columns to dstA and dstB.
func (c *Columns) addTile(dstA, dstB, a, b []float64, j int) {
	x0, x1, x2, x3 := c.tile(j)
	// The bounds check that stays on x2 halves the time: it keeps the compiler
	// from starting all eight products at once, which would spill registers.
	b, x0, x1, x3 = b[:len(a)], x0[:len(a)], x1[:len(a)], x3[:len(x2)]
	var a0, a1, a2, a3, b0, b1, b2, b3 float64
	for i, u := range a {
		v := b[i]
		a0, b0 = a0+u*x0[i], b0+v*x0[i]
		a1, b1 = a1+u*x1[i], b1+v*x1[i]
		a2, b2 = a2+u*x2[i], b2+v*x2[i]
		a3, b3 = a3+u*x3[i], b3+v*x3[i]
	}
	addFour(dstA, a0, a1, a2, a3)
	addFour(dstB, b0, b1, b2, b3)
}
