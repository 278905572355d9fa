package solver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/vec"
)

// maxConeSize bounds suspects × free directions, which is the memory of the search for separation.
const maxConeSize = 100_000_000

// A nullSpace holds the directions that move no row but the suspects. Its cone
// has a row for each suspect, signed so that a positive move is towards its bound.
type nullSpace struct {
	cone
	suspects []int
	nulls    []design.Alias
	basis    orthonormal // whose coordinates the cone uses, so that units and offsets do not flatten it
	lengths  []float64   // of the rows, before they were scaled
	columns  int
}

func (f *fit) newNullSpace(suspects []int, nulls []design.Alias) (*nullSpace, error) {
	r, full := f.runoff(), make([]float64, f.x.Columns())
	var x design.Sparse
	return newNullSpace(suspects, nulls, len(full), func(k int, moves []float64) error {
		clear(full)
		nulls[k].Null.AddTo(full, 1)
		for i, row := range suspects {
			x = f.X.AppendRow(x[:0], row)
			move, size := x.Dot(full)
			if moves[i] = move * float64(r.side(f.Y[row])); math.Abs(move) <= 1e-13*size {
				moves[i] = 0
			}
		}
		return f.ctx.Err()
	})
}

// newNullSpace takes a function that says how far the k'th null vector moves each suspect towards its bound.
func newNullSpace(suspects []int, nulls []design.Alias, columns int, movesOf func(k int, moves []float64) error) (*nullSpace, error) {
	n, k := len(suspects), len(nulls)
	if float64(n)*float64(k) > maxConeSize {
		return nil, fmt.Errorf("%w: %d rows may be predicted perfectly, in up to %d ways, which is too many to decide; merge levels or use a prior", ErrNotConverged, n, k)
	}
	s := &nullSpace{cone: cone{make([][]float64, n, n+1), k}, suspects: suspects, nulls: nulls, lengths: make([]float64, n), columns: columns}
	moves := make([]float64, n)
	for j := range nulls {
		if err := movesOf(j, moves); err != nil {
			return nil, err
		}
		s.basis.add(moves)
	}
	elements := make([]float64, n*k)
	for i := range s.rows {
		s.rows[i] = elements[i*k : (i+1)*k]
		for j, q := range s.basis.q {
			s.rows[i][j] = q[i]
		}
		if s.lengths[i] = normalise(s.rows[i]); s.lengths[i] < 1e-14 {
			clear(s.rows[i])
		}
	}
	s.basis.q = nil
	return s, nil
}

// limits returns a direction that separates every suspect, and the limit of
// each coefficient that it involves. If rough, a few of the rows stand for all:
// what they force is forced, but they may not force all that is.
func (s *nullSpace) limits(ctx context.Context, rough bool) (design.Sparse, map[int]float64, error) {
	u, _, err := s.interior(ctx)
	if err != nil {
		return nil, nil, err
	}
	if u == nil {
		return nil, nil, errSlow
	}
	shortest := math.Inf(1)
	for i, z := range s.rows {
		shortest = min(shortest, s.lengths[i]*vec.Dot(z, u))
	}
	direction, parts := make([]float64, s.columns), map[int][]float64{}
	for k, multiple := range s.basis.solve(u) {
		s.nulls[k].Null.AddTo(direction, multiple/shortest)
		for _, e := range s.nulls[k].Null {
			if parts[e.Column] == nil {
				parts[e.Column] = make([]float64, s.size)
			}
			parts[e.Column][k] = e.Value
		}
	}
	judge := s.cone
	if every := len(s.rows) / 2000; rough && every > 1 {
		judge.rows = nil
		for rows := range slices.Chunk(s.rows, every) {
			judge.rows = append(judge.rows, rows[0])
		}
	}
	limits := map[int]float64{}
	for column, part := range parts {
		forced, err := judge.forces(ctx, s.basis.solveTransposed(part), u)
		if err != nil && !isSetback(err) {
			return nil, nil, err
		}
		if limits[column] = math.NaN(); forced {
			limits[column] = math.Copysign(math.Inf(1), direction[column])
		}
	}
	return design.SparseOf(direction), limits, nil
}

// narrow returns the null space of just the suspects that are separated, or nil
// if none is. Each round proves it afresh, with the others held at exactly zero.
func narrow(ctx context.Context, suspects []int, spaceOf func(suspects []int) (*nullSpace, error)) (*nullSpace, error) {
	for len(suspects) > 0 {
		space, err := spaceOf(suspects)
		if err != nil || space == nil {
			return nil, err
		}
		strict, err := space.strictRows(ctx)
		if errors.Is(err, errSlow) { // rounding has it going in circles, so there is no proof
			break
		}
		if err != nil || len(strict) == len(suspects) {
			return space, err
		}
		for k, i := range strict {
			strict[k] = suspects[i]
		}
		suspects = strict
	}
	return nil, nil
}

// culprits returns the columns that every direction needs or, if none but the intercept is, those that one uses.
func culprits(limits map[int]float64, direction design.Sparse, columnOf func(index int) int, intercept bool) (columns []int) {
	for index, limit := range limits {
		if !math.IsNaN(limit) {
			columns = append(columns, columnOf(index))
		}
	}
	if !slices.ContainsFunc(columns, func(column int) bool { return column > 0 || !intercept }) {
		for _, e := range direction {
			columns = append(columns, columnOf(e.Column))
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
