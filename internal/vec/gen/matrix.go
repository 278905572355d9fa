package main

// These match Tile, Lanes and cacheLine in package vec.
const (
	tileWidth = 4
	rowStep   = 8
	cacheLine = 64
)

// The matrix kernels work on columns that lie stride elements apart, four at a time.
func matrixKernels() []kernel {
	return []kernel{
		{"combine", "(dst, x []float64, stride int, beta []float64)", combine},
		{"dots", "(dst []float64, x *float64, stride int, r []float64)", func(v simd) {
			v.dotTiles(1, v.base("dst"), nil, v.base("r"), v.length("r"), v.length("dst"))
		}},
		cross("cross", tileWidth),
		cross("crossPair", 2),
		{"weigh", "(dst, x *float64, stride int, w []float64)", weigh},
		{"prefetch", "(start *byte, offset, lines int)", prefetchLines},
		{"scatterColumns", "(table []float64, ld int, codes []int32, x []float64, stride int, w []float64)",
			scatterColumns},
	}
}

func prefetchLines(v simd) {
	line := v.addressOf(at(v.integer("start")).indexed(v.integer("offset"), 1))
	v.loop(v.counter(), v.integer("lines"), 1, func() {
		v.prefetch(at(line))
		v.advance(at(line).plus(cacheLine))
	})
}

// A columnStride is the distance between columns in bytes, and three times that.
type columnStride struct{ single, triple register }

func (v simd) columnStride() columnStride {
	single := v.byteStride("stride")
	return columnStride{single, v.addressOf(at(single).indexed(single, 2))}
}

// nth addresses the k'th of four columns.
func (s columnStride) nth(first register, k int) address {
	switch k {
	case 0:
		return at(first)
	case 3:
		return at(first).indexed(s.triple, 1)
	}
	return at(first).indexed(s.single, k)
}

func combine(v simd) {
	dst, x, stride := v.base("dst"), v.base("x"), v.byteStride("stride")
	beta, columns := v.base("beta"), v.length("beta")
	v.unrolled(v.length("dst"), func(i register, vectors int) {
		var sums []vector
		for range vectors {
			sums = append(sums, v.zero())
		}
		column, j := v.addressOf(element(x, i)), v.counter()
		v.loop(j, columns, 1, func() {
			coefficient := v.broadcast(element(beta, j))
			for k, sum := range sums {
				v.addProduct(sum, coefficient, v.load(at(column).plus(k*v.bytes())))
			}
			v.advance(at(column).indexed(stride, 1))
		})
		for k, sum := range sums {
			v.store(element(dst, i).plus(k*v.bytes()), sum)
		}
	})
}

// weigh multiplies four columns by the weights.
func weigh(v simd) {
	dst, x, w, stride, i := v.integer("dst"), v.integer("x"), v.base("w"), v.columnStride(), v.counter()
	v.loop(i, v.length("w"), v.lanes(), func() {
		weights := v.load(element(w, i))
		for k := range tileWidth {
			v.store(stride.nth(dst, k), v.mul(weights, v.load(stride.nth(x, k))))
		}
		v.advance(at(x).plus(v.bytes()))
		v.advance(at(dst).plus(v.bytes()))
	})
}

// cross describes the kernel that multiplies so many columns of a panel by each column of x.
func cross(name string, panelWidth int) kernel {
	return kernel{name, "(dst *float64, ld int, panel, x *float64, stride, rows, columns int)", func(v simd) {
		height := min(v.tileHeight(), panelWidth)
		for first := 0; first < panelWidth; first += height {
			dst, ld, panel := v.integer("dst"), v.byteStride("ld"), v.integer("panel")
			if first > 0 {
				v.advance(at(dst).indexed(ld, first))
				v.advance(at(panel).indexed(v.byteStride("stride"), first))
			}
			v.dotTiles(height, dst, ld, panel, v.integer("rows"), v.integer("columns"))
		}
	}}
}

// dotTiles adds to dst, whose rows are ld bytes apart, the dot products of
// height panel columns with the columns of x, keeping a height × 4 tile in registers.
func (v simd) dotTiles(height int, dst, ld, panel, rows, columns register) {
	x, stride, j := v.integer("x"), v.columnStride(), v.counter()
	v.loop(j, columns, tileWidth, func() {
		sums := make([]vector, height*tileWidth)
		for k := range sums {
			sums[k] = v.tileSum(k)
		}
		left, right, end := v.addressOf(at(panel)), v.addressOf(at(x)), v.addressOf(element(x, rows))
		v.loop(right, end, 8*rowStep, func() {
			for offset := 0; offset < 8*rowStep; offset += v.bytes() {
				v.addTileProducts(sums, left, right, stride, offset)
			}
			v.advance(at(left).plus(8 * rowStep))
		})
		out := v.addressOf(element(dst, j))
		for row := range height {
			v.addTotals(at(out), sums[row*tileWidth:][:tileWidth])
			if row+1 < height {
				v.advance(at(out).indexed(ld, 1))
			}
		}
		v.advance(at(x).indexed(stride.single, tileWidth))
	})
}

// addTileProducts multiplies one vector of each column from left on by one of each of four columns from right on.
func (v simd) addTileProducts(sums []vector, left, right register, stride columnStride, offset int) {
	var columns [tileWidth]vector
	for k := range columns {
		columns[k] = v.tileOperand(k, stride.nth(right, k).plus(offset))
	}
	for row := range len(sums) / tileWidth {
		factor := v.tileOperand(tileWidth+row, stride.nth(left, row).plus(offset))
		for k, column := range columns {
			v.addProduct(sums[row*tileWidth+k], factor, column)
		}
	}
}

// scatterColumns transposes four weighted columns, four rows at a time, so that
// each row goes to its cell in one addition. Wider vectors would not help.
func scatterColumns(v simd) {
	v = simd{v.fourLanes()}
	table, ld, codes, w := v.base("table"), v.byteStride("ld"), v.base("codes"), v.base("w")
	x, stride, i := v.base("x"), v.columnStride(), v.counter()
	v.loop(i, v.length("codes"), v.lanes(), func() {
		weights := v.load(element(w, i))
		var c [tileWidth]vector
		for k := range c {
			c[k] = v.mul(weights, v.load(stride.nth(x, k)))
		}
		v.advance(at(x).plus(v.bytes()))
		v.transpose(c, func(k int, row vector) {
			cell := at(table).indexed(v.scaledIndex(at(codes).indexed(i, 4).plus(4*k), ld), 1)
			v.store(cell, v.add(row, v.load(cell)))
		})
	})
}

// transpose gives a function, in turn, the k'th lanes of four vectors of four lanes.
func (v simd) transpose(x [tileWidth]vector, use func(k int, lanes vector)) {
	left := [2]vector{v.apply(interleaveEven, x[0], x[1]), v.apply(interleaveOdd, x[0], x[1])}
	right := [2]vector{v.apply(interleaveEven, x[2], x[3]), v.apply(interleaveOdd, x[2], x[3])}
	for k := range x {
		use(k, v.joinHalves(left[k%2], right[k%2], k/2))
	}
}
