package linalg

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// A Covariance is the inverse of an [Information], or a sandwich estimate of it. The coefficients of the levels of
// large factors are U times the other coefficients, plus errors with the covariance D. With C for the covariance of the
// others, and F for that of the errors with them, the matrix is
//
//	C         (UC + F)ᵀ
//	UC + F    (UC + F)Uᵀ + UFᵀ + D
//
// whose last block is never formed, since it would not fit. F is zero except in a sandwich. Absorbed levels have no
// elements among themselves: those are NaN.
type Covariance struct {
	parts  Bordered     // C and U
	levels levelInverse // D, or nil if there are no levels
	f      *vec.Columns // nil for zero

	cross    vec.Columns // UC + F
	diagonal []float64   // that of the last block, less D
}

func newCovariance(ctx context.Context, parts Bordered, levels levelInverse, f *vec.Columns) (*Covariance, error) {
	q, ld := len(parts.Dense), parts.cross.Padded()
	c := &Covariance{parts: parts, levels: levels, f: f, cross: vec.NewColumns(len(parts.Levels), q)}
	c.diagonal = make([]float64, c.cross.Rows)
	whole := parts.wholeDense()
	const cachedElements, rowStep = 1 << 16, 32
	rows := max(1, cachedElements/(ld+1)/rowStep) * rowStep
	return c, parallel.Ranges(ctx, parts.cross.Rows, rows, func(from, to int) error {
		loadings, product := vec.NewColumns(to-from, q), make([]float64, to-from)
		loadings.CopyRows(&parts.cross, from)
		for i := range q {
			cross := c.cross.Column(i)[from:to]
			loadings.Combine(cross, whole[i*ld:])
			copy(product, cross)
			if f != nil {
				vec.AddScaled(cross, cross, 1, f.Column(i)[from:])
				vec.AddScaled(product, product, 2, f.Column(i)[from:])
			}
			vec.Mul(product, product, loadings.Column(i))
			vec.AddScaled(c.diagonal[from:to], c.diagonal[from:], 1, product)
		}
		return nil
	})
}

// wholeDense returns the dense block with its upper triangle.
func (g *Bordered) wholeDense() []float64 {
	whole := slices.Clone(g.dense)
	for i := range g.Dense {
		for j, value := range g.denseRow(i) {
			whole[j*g.cross.Padded()+i] = value
		}
	}
	return whole
}

// WithAbsorbed returns a dense covariance with so many more columns, which have no elements.
func (c *Covariance) WithAbsorbed(columns int) *Covariance {
	parts := c.parts
	parts.Layout = lastColumnsLayout(c.Size(), columns)
	return &Covariance{parts: parts}
}

// lastColumnsLayout returns the layout of so many dense columns, and then so many levels.
func lastColumnsLayout(dense, levels int) *Layout {
	last := make([]int, levels)
	for k := range last {
		last[k] = dense + k
	}
	return NewLayout(dense+levels, last)
}

// Size returns the number of rows and of columns.
func (c *Covariance) Size() int { return c.parts.Size() }

// At returns the element for two columns.
func (c *Covariance) At(a, b int) float64 {
	i, j := max(c.parts.place[a], c.parts.place[b]), min(c.parts.place[a], c.parts.place[b])
	switch {
	case j >= 0:
		return c.parts.denseRow(i)[j]
	case c.levels == nil: // The levels were absorbed, and then left out of the saved form.
		return math.NaN()
	case i >= 0:
		return c.cross.Column(i)[^j]
	case i == j:
		return c.diagonal[^i] + c.levels.at(^i, ^i)
	}
	sum := c.levels.at(^i, ^j)
	for k := range c.parts.Dense {
		sum += c.cross.Column(k)[^i] * c.parts.cross.Column(k)[^j]
		if c.f != nil {
			sum += c.parts.cross.Column(k)[^i] * c.f.Column(k)[^j]
		}
	}
	return sum
}

// Times returns the matrix times a vector.
func (c *Covariance) Times(v []float64) []float64 {
	if c.levels == nil && len(c.parts.Levels) > 0 {
		return slices.Repeat([]float64{math.NaN()}, len(v))
	}
	dense, levels := c.parts.split(v)
	if len(levels) == 0 {
		return c.parts.join(c.parts.denseTimes(dense), nil)
	}
	c.parts.cross.AddDots(dense, levels)
	product := c.parts.denseTimes(dense)
	own := c.levels.times(levels[:len(c.parts.Levels)])
	if c.f != nil {
		c.f.AddDots(product, levels)
		c.f.Combine(levels, dense)
		vec.AddScaled(own, own, 1, levels)
	}
	c.parts.cross.Combine(levels, product)
	addTo(levels, own)
	return c.parts.join(product, levels)
}

// Between returns aᵀVb.
func (c *Covariance) Between(a, b Sparse) float64 {
	if c.needsProduct(a, b) {
		sum, _ := a.Dot(c.Times(b.Full(c.Size())))
		return sum
	}
	sum := 0.0
	for _, e := range a {
		for _, f := range b {
			sum += e.Value * f.Value * c.At(e.Column, f.Column)
		}
	}
	return sum
}

// With returns the function from b to aᵀVb, for use with many b.
func (c *Covariance) With(a Sparse) func(b Sparse) float64 {
	if c.IsPlain() || !slices.ContainsFunc(a, c.isLevel) {
		return func(b Sparse) float64 { return c.Between(a, b) }
	}
	product := c.Times(a.Full(c.Size())) // Otherwise each element could take a solve.
	return func(b Sparse) float64 {
		sum, _ := b.Dot(product)
		return sum
	}
}

// needsProduct reports whether one product with the matrix is quicker than its elements, or is the only way.
func (c *Covariance) needsProduct(a, b Sparse) bool {
	const few, elementsPerColumn = 16, 64 // A product costs about so many elements for each column.
	if len(a)*len(b) > elementsPerColumn*c.Size() {
		return true
	}
	level := slices.IndexFunc(a, c.isLevel)
	if c.levels == nil || level < 0 || !slices.ContainsFunc(b, c.isLevel) {
		return false
	}
	first := ^c.parts.place[a[level].Column]
	return math.IsNaN(c.levels.at(first, first)) || len(a)*len(b) > few && c.levels.neighbours(first) == nil
}

func (c *Covariance) isLevel(e Entry) bool { return c.parts.IsLevel(e.Column) }

// DenseCovariance returns the covariance with the given elements, which are stored row by row.
func DenseCovariance(size int, elements []float64) *Covariance {
	dense := NewDense(size)
	for a := range size {
		for b := range a + 1 {
			dense.Add(a, b, elements[a*size+b])
		}
	}
	return &Covariance{parts: *dense}
}
