package vec

// CubicOrder is the number of coefficients of a cubic.
const CubicOrder = 4

// Cubics are functions that are cubic polynomials between some knots.
type Cubics struct {
	// origins has the point from which each piece measures x. All but the first are the knots.
	origins []float64
	count   int
	// coefficients is indexed by the tile of functions, the piece, the power and the function within its tile.
	coefficients []float64
}

// pieceSize is the number of coefficients that a tile of functions has in one piece.
const pieceSize = CubicOrder * Tile

// NewCubics returns so many functions that are zero. Piece 0 lies below the first knot, and is expanded about it.
func NewCubics(knots []float64, count int) *Cubics {
	origins := append([]float64{knots[0]}, knots...)
	return &Cubics{origins, count, make([]float64, RoundUp(count, Tile)*len(origins)*CubicOrder)}
}

// Origins returns the point about which each piece is expanded.
func (c *Cubics) Origins() []float64 { return c.origins }

func (c *Cubics) place(function, piece int) int {
	return (function/Tile*len(c.origins)+piece)*pieceSize + function%Tile
}

// Set sets a function's coefficient of (x - origin)^power in a piece.
func (c *Cubics) Set(function, piece, power int, value float64) {
	c.coefficients[c.place(function, piece)+power*Tile] = value
}

// Fill puts function j at xᵢ in dst[j*stride+i].
func (c *Cubics) Fill(dst []float64, stride int, x []float64) {
	done := 0
	if locateKernel.enabled() {
		done = cubicsKernel.head(len(x))
	}
	if done > 0 {
		c.fillByKernels(dst, stride, x[:done])
	}
	for i := done; i < len(x); i++ {
		piece := 0
		for _, knot := range c.origins[1:] {
			piece += int(1 - bit(knot > x[i])) // A branch would be mispredicted.
		}
		t := x[i] - c.origins[piece]
		for j := range c.count {
			b := c.coefficients[c.place(j, piece):][:3*Tile+1]
			// The products are not fused, so that they round as the kernel's do.
			dst[j*stride+i] = b[0] + float64(t*(b[Tile]+float64(t*(b[2*Tile]+float64(t*b[3*Tile])))))
		}
	}
}

func (c *Cubics) fillByKernels(dst []float64, stride int, x []float64) {
	const runRows = 128
	var pieces [runRows]int32
	var offsets [runRows]float64
	var lastTile [Tile * runRows]float64
	_ = dst[(c.count-1)*stride+len(x)-1] // The assembly checks no bounds.
	for from := 0; from < len(x); from += runRows {
		n := min(runRows, len(x)-from)
		locateAsm(pieces[:n], offsets[:], x[from:], c.origins)
		j := 0
		for ; j+Tile <= c.count; j += Tile {
			cubicsAsm(&dst[j*stride+from], stride, &c.coefficients[c.place(j, 0)], pieceSize, pieces[:n], offsets[:])
		}
		if j == c.count {
			continue
		}
		cubicsAsm(&lastTile[0], runRows, &c.coefficients[c.place(j, 0)], pieceSize, pieces[:n], offsets[:])
		for k := range c.count - j {
			copy(dst[(j+k)*stride+from:][:n], lastTile[k*runRows:])
		}
	}
}
