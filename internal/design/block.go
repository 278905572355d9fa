package design

import "github.com/goglm/goglm/internal/vec"

// A Block is a run of rows that stays in cache. The vectors that its methods
// take have an element for each row, and then padding; see [Block.Vector].
type Block struct {
	From, Len int
	// Omitted lists the block's rows that take no part, numbered as in the matrix.
	Omitted Mask
	// Local is for visitors to keep scratch space in. It may hold what any earlier one left.
	Local any

	*plan
	rowProducts []float64   // see [Matrix.ForGrams]
	x           vec.Columns // the dense columns
	slopes      vec.Columns // each group's slope, if it has one
	spare       vec.Columns // a panel for XᵀWX, and scratch space
	vectors     [][]float64
	trimmed     [][]float64
	wanted      [][]float64        // see [Block.loadSet]
	jointCodes  [][BlockRows]int32 // for each single joint, and then scratch space
	prefetcher  vec.Prefetcher

	unitCoefficients []float64 // ones, for adding up the dense columns
}

// Vector returns the block's k'th scratch vector, with its padding.
func (b *Block) Vector(k int) []float64 {
	for len(b.vectors) <= k {
		b.vectors = append(b.vectors, vec.Aligned(BlockRows))
	}
	return b.vectors[k][:b.x.Rows]
}

// Vectors returns n scratch vectors from the first'th on, without their padding.
func (b *Block) Vectors(first, n int) [][]float64 {
	if len(b.trimmed) < first+n || len(b.trimmed) > 0 && len(b.trimmed[0]) != b.Len {
		b.trimmed = append(b.trimmed, make([][]float64, max(0, first+n-len(b.trimmed)))...)
		for k := range b.trimmed {
			b.trimmed[k] = b.Vector(k)[:b.Len]
		}
	}
	return b.trimmed[first : first+n : first+n]
}

// Prefetch starts to fetch a little of the next block. Call it before a step that takes a tenth of a microsecond.
func (b *Block) Prefetch() { b.prefetcher.Fetch(vec.BurstLines) }

// Y returns the block's responses.
func (b *Block) Y() []float64 { return b.data.Y[b.From:][:b.Len] }

// Weights copies the block's prior weights into dst, with zeros in the omitted rows, and returns dst without padding.
func (b *Block) Weights(dst []float64) []float64 {
	dst = dst[:b.Len]
	b.data.readWeights(dst, b.From, b.Omitted)
	return dst
}

// Blank zeroes a vector's padding and omitted rows, as r and w must be.
func (b *Block) Blank(v []float64) { b.blank(v, b.Omitted) }

func (b *Block) blank(v []float64, rows []int) {
	for i := b.Len; i < len(v); i++ {
		v[i] = 0
	}
	for _, row := range rows {
		v[row-b.From] = 0
	}
}

func (b *Block) codes(k int) []int32 { return b.groups[k].Codes[b.From:][:b.Len] }

// timesSlope returns v times the slope of group k, in dst if the group has one.
func (b *Block) timesSlope(dst, v []float64, k int) []float64 {
	if b.groups[k].Slope == nil {
		return v
	}
	vec.Mul(dst, v, b.slopes.Column(k))
	return dst
}

// Coefficients are working coefficients, arranged for [Block.Predict].
type Coefficients struct {
	dense []float64
	cells [][]float64 // by group
	joint [][]float64 // by single joint, in place of its groups
}

// Arrange prepares a coefficient for each column.
func (m *Matrix) Arrange(beta []float64) Coefficients {
	c := Coefficients{dense: make([]float64, m.padded), cells: make([][]float64, len(m.groups))}
	for j, d := range m.dense {
		c.dense[j] = beta[d.column]
	}
	for k, g := range m.groups {
		c.cells[k] = make([]float64, len(g.Columns))
		for cell, column := range g.Columns {
			if column >= 0 {
				c.cells[k][cell] = beta[column]
			}
		}
	}
	for _, j := range m.singles {
		c.joint = append(c.joint, j.effects(c.cells))
	}
	return c
}

// Predict sets eta to Xβ.
func (b *Block) Predict(eta []float64, beta Coefficients) {
	b.Prefetch()
	b.x.Combine(eta, beta.dense)
	for n, effects := range beta.joint {
		b.Prefetch()
		gather(eta, effects, b.jointCodes[n][:b.Len])
	}
	for k, effects := range beta.cells {
		if beta.joint != nil && b.hasGroup(k) {
			continue
		}
		b.Prefetch()
		if b.groups[k].Slope == nil {
			gather(eta, effects, b.codes(k))
			continue
		}
		slope := b.slopes.Column(k)
		for i, code := range b.codes(k) {
			eta[i] += effects[code] * slope[i]
		}
	}
	b.Prefetch()
}

// AddScore adds Xᵀr to sum, which has [Matrix.ScoreSize] elements.
func (b *Block) AddScore(sum, r []float64) {
	b.Prefetch()
	b.x.AddDots(sum, r)
	for n, j := range b.singles {
		scatter(sum[j.scoreAt:], b.jointCodes[n][:b.Len], r)
	}
	b.addByCell(sum, b.scoreAt, r)
}

// addByCell adds v, times each group's slope, to that group's cells, which start at its place in sum.
// It leaves out the groups that are joined.
func (b *Block) addByCell(sum []float64, places []int, v []float64) {
	isPlain := func(k int) bool { return k < len(b.groups) && b.groups[k].Slope == nil && !b.hasGroup(k) }
	for k := 0; k < len(b.groups); k++ {
		if b.hasGroup(k) {
			continue
		}
		b.Prefetch()
		if isPlain(k) && isPlain(k+1) {
			scatterTwo(sum[places[k]:], sum[places[k+1]:], b.codes(k), b.codes(k+1), v)
			k++
		} else {
			scatter(sum[places[k]:], b.codes(k), b.timesSlope(b.spare.Column(0), v, k))
		}
	}
}

// AddScoreByCode adds each row's part of Xᵀr to the row of a table that its code
// gives. The table's rows have [Matrix.ScoreSize] elements.
func (b *Block) AddScoreByCode(table []float64, codes []int32, r []float64) {
	if !codesBelow(codes, len(table)/b.scoreSize) {
		panic("design: a code lies outside the table")
	}
	b.x.AddByCode(table, b.scoreSize, codes, r, &b.prefetcher)
	for k := range b.groups {
		scatterPairs(table[b.scoreAt[k]:], b.scoreSize, codes, b.codes(k), b.timesSlope(b.spare.Column(0), r, k))
	}
}

// AddGram adds XᵀWX to sum, which has [Matrix.GramSize] elements.
func (b *Block) AddGram(sum, w []float64) {
	b.x.AddGram(sum, w, b.spare.Data, &b.prefetcher)
	if b.crossWidth == 1 && len(b.groups) > 0 {
		vec.Mul(b.spare.Column(1), w, b.x.Column(0))
		b.addByCell(sum, b.crossAt, b.spare.Column(1))
	}
	for n, j := range b.singles {
		if codes := b.jointCodes[n][:b.Len]; b.crossWidth == 1 {
			scatter(sum[j.gramAt:], codes, b.spare.Column(1))
		} else {
			b.x.AddByCode(sum[j.gramAt:], b.padded, codes, w, &b.prefetcher)
		}
	}
	for n := range b.crossed {
		b.Prefetch()
		j := &b.crossed[n]
		scatter(sum[j.gramAt:], b.join(b.jointCodes[len(b.singles)][:], j), w)
	}
	for k := range b.groups {
		weighted := b.timesSlope(b.spare.Column(0), w, k)
		if b.crossWidth != 1 && !b.hasGroup(k) {
			b.x.AddByCode(sum[b.crossAt[k]:], b.padded, b.codes(k), weighted, &b.prefetcher)
		}
		b.addPairs(sum, weighted, k)
	}
}

// addPairs adds the cross-tables of group k with itself and the earlier groups.
func (b *Block) addPairs(sum, weighted []float64, k int) {
	codes := b.codes(k)
	for l, at := range b.pairAt[k] {
		if at == inCross || at == inAnotherPair || b.hasPair(k, l) {
			continue
		}
		switch both := b.timesSlope(b.spare.Column(1), weighted, l); {
		case at <= firstByRow:
			copy(b.rowProducts[(firstByRow-at)*b.spec.Rows+b.From:][:b.Len], both)
		case b.nestings[k][l] != nil:
			scatter(sum[at:], b.codes(b.nestings[k][l].fine), both)
		default:
			scatterPairs(sum[at:], len(b.groups[l].Columns), codes, b.codes(l), both)
		}
	}
}
