package main

// cubicOrder is the number of coefficients of a cubic.
const cubicOrder = 4

func pieceKernels() []kernel {
	return []kernel{
		{"locate", "(pieces []int32, offsets, x, origins []float64)", locate},
		{"cubics", "(dst *float64, stride int, cubics *float64, size int, pieces []int32, offsets []float64)", cubics},
	}
}

// locate moves on by one piece for each knot that is not above x.
func locate(v simd) {
	pieces, offsets, x, origins := v.base("pieces"), v.base("offsets"), v.base("x"), v.base("origins")
	count, i := v.length("origins"), v.counter()
	v.loop(i, v.length("pieces"), v.lanes(), func() {
		value, piece, offset := v.load(element(x, i)), v.zero(), v.zero()
		v.update(add, offset, v.sub(value, v.broadcast(at(origins))))
		k := v.counter()
		v.advance(at(k).plus(1))
		v.loop(k, count, 1, func() {
			knot := v.broadcast(element(origins, k))
			v.update(add, piece, v.choose(knot, greater, value, pattern(0), constant(1)))
			change := v.xor(offset, v.sub(value, knot))
			v.update(xor, offset, v.choose(knot, greater, value, pattern(0), change))
		})
		v.storeInt32(at(pieces).indexed(i, 4), piece)
		v.store(element(offsets, i), offset)
	})
}

// cubics evaluates the four functions of one row in one vector, and transposes four rows into the columns.
func cubics(v simd) {
	v = simd{v.fourLanes()}
	dst, stride, table, size := v.integer("dst"), v.columnStride(), v.integer("cubics"), v.byteStride("size")
	pieces, offsets, i := v.base("pieces"), v.base("offsets"), v.counter()
	v.loop(i, v.length("pieces"), v.lanes(), func() {
		var rows [tileWidth]vector
		for k := range rows {
			piece := v.addressOf(at(table).indexed(v.scaledIndex(at(pieces).indexed(i, 4).plus(4*k), size), 1))
			t := v.broadcast(at(offsets))
			v.advance(at(offsets).plus(8))
			rows[k] = v.load(at(piece).plus((cubicOrder - 1) * v.bytes()))
			for power := cubicOrder - 2; power >= 0; power-- {
				rows[k] = v.add(v.mul(rows[k], t), v.load(at(piece).plus(power*v.bytes())))
			}
		}
		v.transpose(rows, func(k int, column vector) { v.store(stride.nth(dst, k), column) })
		v.advance(at(dst).plus(v.bytes()))
	})
}
