// Package design holds the model matrix X of a fit.
//
// X is never stored. A [Spec] says where each column comes from, with factors
// as integer codes; a [Matrix] reads it one cached [Block] of rows at a time;
// and a block offers the three products that a fit needs: Xβ, Xᵀr and XᵀWX.
// [Data] are the rows, in memory or in parts.
//
// The package is a building block of package glm, and may change without notice.
package design

import (
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// The limits of a design. The largest factor does not count towards MaxDense.
const (
	MaxDense = 10_000      // columns that share a dense information matrix
	maxCross = 100_000_000 // those columns × the levels of the largest factor
)

const (
	// fewColumns is the size up to which a group is faster as dense columns.
	fewColumns = 2
	// manyColumns is the size from which the largest group is worth eliminating.
	manyColumns = 32
	// crossedGramCost is about the cost of a sparse factorisation of crossed factors, in passes.
	crossedGramCost = 20
)

// A Matrix is the X of some [Data] in a working [Basis], less some rows. It is safe for concurrent use.
type Matrix struct {
	*plan
	omit    Mask    // the data's own mask and the removed rows, for data in memory
	removed *RowSet // the rows that [Matrix.Omitting] has left out, in every part
	every   int     // the matrix has one block in this many

	rowProducts []float64 // see [Matrix.ForGrams]
}

// plan is what all selections of rows from one matrix share.
type plan struct {
	data     *Data
	spec     Spec
	basis    Basis
	dense    []denseColumn
	groups   []group
	nestings [][]*nesting // see [findNestings]
	levels   *levelPlan
	places
	arrays    []vec.Array // see [plan.listArrays]
	blockRows int
	maySparse bool // several groups may share a sparse block
}

type denseColumn struct {
	column int
	values table.Numbers // nil for the intercept
	centre float64
	inSet  bool // the values are a SetColumn
	arrays int  // how many of the plan's arrays have been read after this column
}

func (d denseColumn) isOnes() bool {
	_, isOnes := d.values.(ones)
	return d.values == nil || isOnes && d.centre == 0
}

type group struct {
	Group
	centre float64
}

// New prepares a design in memory. The rows in omit, which is sorted, take no part in any sum.
func New(spec Spec, basis Basis, omit []int) (*Matrix, error) {
	return Data{X: spec, Omit: omit}.SparseMatrix(basis)
}

// Matrix prepares the model matrix of the data. Only its largest factor is kept out of the dense part of XᵀWX.
func (d Data) Matrix(basis Basis) (*Matrix, error) {
	return (&Matrix{plan: &plan{data: &d}, omit: d.Omit}).rebased(basis)
}

// SparseMatrix is [Data.Matrix] with all large factors in a sparse part.
// It is swept for XᵀWX through [Matrix.ForGrams].
func (d Data) SparseMatrix(basis Basis) (*Matrix, error) {
	return (&Matrix{plan: &plan{data: &d, maySparse: true}, omit: d.Omit}).rebased(basis)
}

// rebased returns the same rows in another basis.
func (m *Matrix) rebased(basis Basis) (*Matrix, error) {
	p, err := newPlan(m.data, basis)
	if err != nil {
		return nil, err
	}
	p.maySparse, p.nestings = m.maySparse, findNestings(p.groups)
	p.levels = p.newLevelPlan(m.levels)
	dense, levels := len(p.levels.layout.Dense), len(p.levels.layout.Levels)
	if dense > MaxDense || dense*levels > maxCross {
		return nil, fmt.Errorf("the model is too large: beside factors of %d columns it has %d more, "+
			"and the limit is %d; absorb the large factors, as in y ~ x | a + b, or merge rare levels",
			levels, dense, min(MaxDense, maxCross/max(levels, 1)))
	}
	p.places, p.blockRows = p.newPlaces(), rowsPerBlock(len(p.dense))
	return &Matrix{plan: p, omit: m.omit, removed: m.removed, every: 1}, nil
}

// newPlan says where each working column comes from.
func newPlan(data *Data, basis Basis) (*plan, error) {
	spec := data.X
	p := &plan{data: data, spec: spec, basis: basis, dense: make([]denseColumn, 0, 1+len(spec.Dense))}
	if spec.Intercept {
		p.addDense(0, func(float64) (table.Numbers, float64) { return nil, 0 })
	}
	for _, d := range spec.Dense {
		p.addDense(d.Column, func(centre float64) (table.Numbers, float64) { return d.Values, centre })
	}
	for _, g := range spec.Groups {
		if err := p.addGroup(g); err != nil {
			return nil, err
		}
	}
	p.listArrays()
	return p, nil
}

// addDense adds a column by its transform. The source returns the raw column
// centred, as values and a number still to be taken from them.
func (p *plan) addDense(column int, source func(centre float64) (table.Numbers, float64)) {
	d := denseColumn{column: column}
	if t, ok := p.basis.transform(column); ok && t.Centre == 0 {
		d.values = p.spec.Combination(t.Of)
	} else {
		d.values, d.centre = source(t.Centre)
	}
	_, d.inSet = d.values.(SetColumn)
	p.dense = append(p.dense, d)
}

func (p *plan) addGroup(g Group) error {
	// The kernels trust the codes, so one out of range would write anywhere.
	if len(g.Codes) != p.spec.Rows || !codesBelow(g.Codes, len(g.Columns)) {
		return fmt.Errorf("a factor needs a code below %d for each of %d rows", len(g.Columns), p.spec.Rows)
	}
	kept := group{Group: g}
	width, first, last := 0, math.MaxInt, -1
	for _, column := range g.Columns {
		if column >= 0 {
			width, first, last = width+1, min(first, column), max(last, column)
		}
	}
	few := width <= fewColumns && !g.Absorbed
	next, _ := p.basis.find(first)
	hasTransforms := next < len(p.basis) && p.basis[next].Column <= last
	if !few && !hasTransforms {
		p.groups = append(p.groups, kept)
		return nil
	}
	kept.Columns = slices.Clone(g.Columns)
	for cell, column := range g.Columns {
		if column < 0 {
			continue
		}
		t, replaced := p.basis.transform(column)
		if few || replaced && t.Centre == 0 {
			kept.Columns[cell] = -1
			p.addDense(column, func(centre float64) (table.Numbers, float64) { return g.cellColumn(cell, centre), 0 })
		} else if replaced { // an aliased column may have lost its transform
			kept.centre = t.Centre
		}
	}
	if kept.width() > 0 {
		p.groups = append(p.groups, kept)
	}
	return nil
}

func codesBelow(codes []int32, limit int) bool {
	lo, hi := vec.CodeRange(codes)
	return lo >= 0 && int(hi) < limit
}

// width returns the number of columns.
func (g Group) width() (n int) {
	for _, column := range g.Columns {
		if column >= 0 {
			n++
		}
	}
	return n
}

// cellColumn returns the column of one cell.
func (g Group) cellColumn(cell int, centre float64) table.Numbers {
	indicator := make([]float64, len(g.Columns))
	indicator[cell] = 1
	if g.Slope == nil {
		return Lookup(g.Codes, indicator)
	}
	return Product(shifted{g.Slope, centre}, Lookup(g.Codes, indicator))
}

// Spec returns the raw columns.
func (m *Matrix) Spec() Spec { return m.spec }

// Basis returns the transforms of the working columns.
func (m *Matrix) Basis() Basis { return m.basis }

// Layout returns the arrangement of the matrix's XᵀWX.
func (m *Matrix) Layout() *linalg.Layout { return m.levels.layout }

// Rows returns the number of rows, the omitted ones included.
func (m *Matrix) Rows() int { return m.data.Rows() }

// Fitted returns the number of rows that take part.
func (m *Matrix) Fitted() int { return m.data.Fitted() - m.removed.Len() }

// Columns returns the number of columns.
func (m *Matrix) Columns() int { return m.spec.Columns }

// Omitted returns the rows of a matrix in memory that take no part.
func (m *Matrix) Omitted() Mask { return m.omit }

// Omitting returns the matrix without some of the rows that take part.
func (m *Matrix) Omitting(rows *RowSet) *Matrix {
	less := *m
	less.removed = m.removed.Plus(rows)
	if m.data.Parts == nil {
		less.omit = Union(m.omit, rows.In(m.data.Index))
	}
	return &less
}

// WithAllRows undoes [Matrix.Omitting].
func (m *Matrix) WithAllRows() *Matrix {
	all := *m
	all.omit, all.removed = m.data.Omit, nil
	return &all
}

// Sample returns a matrix that has about one block of rows in every so many, spread evenly.
func (m *Matrix) Sample(every int) *Matrix {
	sample := *m
	sample.every = every
	return &sample
}

// GramCost estimates how many passes without XᵀWX take as long as forming and factoring it.
func (m *Matrix) GramCost() float64 {
	dense, groups := float64(len(m.dense)), float64(len(m.groups))
	switch {
	case m.levels.absorbed != nil: // A solve costs nearly as much as a new factorisation.
		return 0
	case m.rowPairs > 0:
		return crossedGramCost
	}
	inner, outer := float64(len(m.Layout().Dense)), float64(len(m.Layout().Levels))
	factoring := 2 * inner * inner * (inner + outer) / float64(m.Rows()/m.every+1)
	return ((dense*dense+factoring)*vec.TileCost() + groups*(dense/4+groups/2)) / (dense + 2*groups + 6)
}
