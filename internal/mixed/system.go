package mixed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/linalg/sparse"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
)

// A system is the factorisation of a part's H.
type system interface {
	// factor reports whether the matrix is positive definite. If not, the other methods must not be called.
	factor(ctx context.Context, a *arena, h cellMatrix) (ok bool, err error)
	logDeterminant() float64
	solve(a *arena, v []float64) []float64
	// invert sets dst to the elements of the inverse that it has room for.
	invert(ctx context.Context, dst cellMatrix) error
}

func (p *part) prepareSystem() (err error) {
	if len(p.factors) > 1 {
		p.system, err = newSparseSystem(p)
		return err
	}
	inverse := make(cellMatrix, len(p.effects))
	for a := range inverse {
		inverse[a] = newVectors(len(p.effects), p.first[1])
	}
	p.system = &blockSystem{inverse: inverse}
	return nil
}

// A blockSystem serves one grouping factor, whose H has a small block for each level.
// It works on all levels at once, so that the vector kernels apply.
type blockSystem struct {
	inverse cellMatrix
	logDet  float64
}

// factor inverts the blocks by Gauss-Jordan elimination, which needs no pivoting if they are positive definite.
func (s *blockSystem) factor(_ context.Context, a *arena, h cellMatrix) (bool, error) {
	m := s.inverse
	for i := range m {
		for j := range m {
			copy(m[i][j], h[i][j])
		}
	}
	scratch := a.take(len(m[0][0]))
	s.logDet = 0
	for k, pivotRow := range m {
		pivot := pivotRow[k]
		if least, _ := vec.Range(pivot); !(least > 0) {
			return false, nil
		}
		vec.Log(scratch, pivot)
		s.logDet += floats.Sum(scratch)
		vec.Over(pivot, 1, pivot)
		for j := range m {
			if j != k {
				vec.Mul(pivotRow[j], pivotRow[j], pivot)
			}
		}
		for i, row := range m {
			if i != k {
				eliminate(row, pivotRow, k, scratch)
			}
		}
	}
	return true, nil
}

func eliminate(row, pivotRow [][]float64, k int, scratch []float64) {
	for j := range row {
		if j != k {
			vec.Mul(scratch, row[k], pivotRow[j])
			vec.AddScaled(row[j], row[j], -1, scratch)
		}
	}
	vec.Mul(row[k], row[k], pivotRow[k])
	vec.Scale(row[k], row[k], -1)
}

func (s *blockSystem) logDeterminant() float64 { return s.logDet }

func (s *blockSystem) solve(a *arena, v []float64) []float64 {
	levels, solution := len(s.inverse[0][0]), a.zeros(len(v))
	defer a.rewind(a.used)
	term := a.take(levels)
	for i, row := range s.inverse {
		sum := solution[i*levels:][:levels]
		for j, values := range row {
			vec.Mul(term, values, v[j*levels:])
			vec.AddScaled(sum, sum, 1, term)
		}
	}
	return solution
}

func (s *blockSystem) invert(_ context.Context, dst cellMatrix) error {
	dst.eachLower(func(a, b int, values []float64) { copy(values, s.inverse[a][b]) })
	return nil
}

// A sparseSystem serves crossed and nested factors.
type sparseSystem struct {
	symbolic *sparse.Symbolic
	// places has the place among the matrix's values of each cell, in the order of [cellMatrix.eachLower].
	places   []int32
	cholesky *sparse.Cholesky
	inverse  []float64 // nil until it is needed
}

func newSparseSystem(p *part) (*sparseSystem, error) {
	var rows, columns []int32
	for a := range p.effects {
		for b := range a + 1 {
			cells, start := p.cells(a, b), len(rows)
			rows = append(rows, make([]int32, cells.size)...)
			columns = append(columns, make([]int32, cells.size)...)
			levelA, levelB := p.cells(a, a).codes, p.cells(b, b).codes
			for i, cell := range cells.codes {
				rows[start+int(cell)] = int32(p.first[a]) + levelA[i]
				columns[start+int(cell)] = int32(p.first[b]) + levelB[i]
			}
		}
	}
	pattern, places := sparse.NewPattern(p.size(), rows, columns)
	symbolic, err := sparse.Analyse(pattern, maxFactorElements)
	if errors.Is(err, sparse.ErrTooDense) {
		sizes := lists.Map(p.factors, func(t *Term) string { return fmt.Sprintf("%s (%d levels)", t.Group, t.Levels) })
		return nil, fmt.Errorf("the crossed factors %s are too large: their Cholesky factor passes the limit of %d "+
			"elements, which is about 10,000 effects beside those of the largest factor; "+
			"merge rare levels or drop a term",
			strings.Join(sizes, " and "), maxFactorElements)
	}
	return &sparseSystem{symbolic: symbolic, places: places}, err
}

func (s *sparseSystem) factor(ctx context.Context, a *arena, h cellMatrix) (ok bool, err error) {
	values, places := a.take(s.symbolic.Pattern().Len()), s.places
	h.eachLower(func(_, _ int, cells []float64) {
		for cell, value := range cells {
			values[places[cell]] = value
		}
		places = places[len(cells):]
	})
	s.inverse = nil
	s.cholesky, err = s.symbolic.Factor(ctx, values, nil, 0)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(s.symbolic.Order(), func(column int32) bool {
		_, kept := s.cholesky.Pivot(int(column))
		return !kept
	}), nil
}

func (s *sparseSystem) logDeterminant() float64 { return s.cholesky.LogDeterminant() }

func (s *sparseSystem) solve(_ *arena, v []float64) []float64 { return s.cholesky.Solve(v) }

func (s *sparseSystem) invert(ctx context.Context, dst cellMatrix) error {
	if s.inverse == nil {
		inverse, err := s.cholesky.Inverse(ctx)
		if err != nil {
			return err
		}
		s.inverse = inverse.Values()
	}
	values, places := s.inverse, s.places
	dst.eachLower(func(_, _ int, cells []float64) {
		for cell := range cells {
			cells[cell] = values[places[cell]]
		}
		places = places[len(cells):]
	})
	return nil
}
