package solver

import (
	"context"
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
	n, k := len(suspects), len(nulls)
	if float64(n)*float64(k) > maxConeSize {
		return nil, fmt.Errorf("%w: %d rows seem to be predicted perfectly, in up to %d ways, which is too many to decide; merge levels or use a prior", ErrNotConverged, n, k)
	}
	s := &nullSpace{cone: cone{make([][]float64, n, n+1), k}, suspects: suspects, nulls: nulls, lengths: make([]float64, n), columns: f.x.Columns()}
	r, full, moves := f.runoff(), make([]float64, s.columns), make([]float64, n)
	var x design.Sparse
	for _, null := range nulls {
		if err := f.ctx.Err(); err != nil {
			return nil, err
		}
		clear(full)
		null.Null.AddTo(full, 1)
		for i, row := range suspects {
			x = f.X.AppendRow(x[:0], row)
			move, size := x.Dot(full)
			if moves[i] = move * float64(r.side(f.Y[row])); math.Abs(move) <= 1e-13*size {
				moves[i] = 0
			}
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
