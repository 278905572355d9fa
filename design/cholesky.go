package design

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// A Cholesky factors a [Gram]: the outer columns are eliminated, and their Schur
// complement is factored in column order. Unlike gonum's, it passes over a
// column that adds nothing to those before it, and goes on with the rest.
type Cholesky struct {
	// Pivots gives the share of each column's square that the earlier ones do not explain.
	Pivots []float64
	// Lost lists the columns that were passed over for too small a pivot.
	Lost []int

	// parts has the factor as its inner block, the Gram's own cross block, and
	// minus the inverse of its diagonal.
	parts   Gram
	inverse []float64 // of the factor's diagonal; zero for a column that is left out
}

// Cholesky factors g without the columns marked in skip, which may be nil, and
// without those whose pivot is not above tiny.
func (g *Gram) Cholesky(ctx context.Context, skip []bool, tiny float64) (*Cholesky, error) {
	return g.cholesky(ctx, skip, func(_ int, pivot float64) bool { return pivot > tiny })
}

func (g *Gram) cholesky(ctx context.Context, skip []bool, sound func(column int, pivot float64) bool) (*Cholesky, error) {
	c := &Cholesky{
		Pivots:  make([]float64, g.Columns()),
		parts:   Gram{g.Layout, slices.Clone(g.inner), g.cross, make([]float64, len(g.diagonal))},
		inverse: make([]float64, len(g.Inner)),
	}
	keep := func(column int, rest, whole float64) bool {
		if skip != nil && skip[column] {
			return false
		}
		if whole > 0 {
			c.Pivots[column] = rest / whole
		}
		if !(sound(column, c.Pivots[column]) && rest > 1e-300) {
			c.Lost = append(c.Lost, column)
			return false
		}
		return true
	}
	for i, column := range g.Outer {
		if keep(column, g.diagonal[i], g.diagonal[i]) {
			c.parts.diagonal[i] = -1 / g.diagonal[i]
		}
	}
	if err := addGramInBlocks(ctx, c.parts.inner, g.cross, c.parts.diagonal); err != nil {
		return nil, err
	}
	for i, column := range g.Inner {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		row := c.parts.innerRow(i)
		c.forward(row[:i])
		if rest := row[i] - vec.Dot(row[:i], row); keep(column, rest, g.innerRow(i)[i]) {
			c.inverse[i] = 1 / math.Sqrt(rest)
		}
	}
	return c, nil
}

// addGramInBlocks is AddGram for columns that are too long to stay in cache.
func addGramInBlocks(ctx context.Context, dst []float64, x vec.Columns, w []float64) error {
	if x.Rows == 0 || x.Count == 0 {
		return nil
	}
	panel := make([]float64, (vec.Tile-1)*x.Stride+min(x.Rows, BlockRows))
	for from := 0; from < x.Rows; from += BlockRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		block := vec.Columns{Data: x.Data[from:], Rows: min(BlockRows, x.Rows-from), Stride: x.Stride, Count: x.Count}
		block.AddGram(dst, w[from:], panel, nil)
	}
	return nil
}

// forward solves Lx = v in place, for the first len(v) inner columns.
func (c *Cholesky) forward(v []float64) {
	for i := range v {
		v[i] = (v[i] - vec.Dot(v[:i], c.parts.innerRow(i))) * c.inverse[i]
	}
}

// backward solves Lᵀx = v in place, for the first len(v) inner columns.
func (c *Cholesky) backward(v []float64) {
	for i := len(v) - 1; i >= 0; i-- {
		v[i] *= c.inverse[i]
		vec.AddScaled(v[:i], v, -v[i], c.parts.innerRow(i))
	}
}

// completed returns the solution, given its inner part and the outer part of
// the right-hand side, less its sign.
func (c *Cholesky) completed(inner, outer []float64) []float64 {
	if len(outer) > 0 {
		explained := make([]float64, len(outer))
		c.parts.cross.Combine(explained, inner)
		vec.AddScaled(outer, explained, -1, outer)
		vec.Mul(outer, outer, c.parts.diagonal)
	}
	return c.parts.join(inner, outer)
}

// Solve returns x with Gx = v. It is zero for the columns that are left out.
func (c *Cholesky) Solve(v []float64) []float64 {
	inner, outer := c.parts.split(v)
	if len(outer) > 0 {
		scaled := make([]float64, len(outer))
		vec.Mul(scaled, outer, c.parts.diagonal)
		c.parts.cross.AddDots(inner, scaled)
	}
	c.forward(inner[:len(c.inverse)])
	c.backward(inner[:len(c.inverse)])
	return c.completed(inner, outer)
}

// residual sets the zeros in dst to the inner part of [Cholesky.Residual] for inner column i.
func (c *Cholesky) residual(dst []float64, i int) {
	vec.Scale(dst[:i], c.parts.innerRow(i), -1)
	c.backward(dst[:i])
	dst[i] = 1
}

// Residual returns the coefficients that make a column less its regression on
// the kept columns before it. Outer columns come before all inner ones.
func (c *Cholesky) Residual(column int) []float64 {
	v := make([]float64, c.parts.Columns())
	i := c.parts.place[column]
	if i < 0 {
		v[column] = 1
		return v
	}
	inner, outer := c.parts.split(v)
	c.residual(inner, i)
	return c.completed(inner, outer)
}

// LogDeterminant returns the log of the determinant, over the kept columns.
func (c *Cholesky) LogDeterminant() (sum float64) {
	for _, v := range c.inverse {
		if v != 0 {
			sum -= 2 * math.Log(v)
		}
	}
	for _, v := range c.parts.diagonal {
		if v != 0 {
			sum -= math.Log(-v)
		}
	}
	return sum
}

// Inverse returns G⁻¹, with zeros for the columns that are left out.
func (c *Cholesky) Inverse(ctx context.Context) (*Covariance, error) {
	// The rows of L⁻¹ are the residuals' coefficients, each over the residual's norm.
	q, parts := len(c.inverse), NewGram(c.parts.Layout)
	residuals := vec.NewColumns(q, q)
	row, weights := make([]float64, q), make([]float64, residuals.Rows)
	for i, inverse := range c.inverse {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if inverse == 0 {
			continue
		}
		c.residual(row, i)
		for j, v := range row[:i+1] {
			residuals.Column(j)[i] = v
		}
		weights[i] = inverse * inverse
	}
	if err := addGramInBlocks(ctx, parts.inner, residuals, weights); err != nil {
		return nil, err
	}
	if len(parts.Outer) > 0 {
		for j := range q {
			vec.Mul(parts.cross.Column(j), c.parts.cross.Column(j), c.parts.diagonal)
		}
		vec.Scale(parts.diagonal, c.parts.diagonal, -1)
	}
	return newCovariance(parts), nil
}
