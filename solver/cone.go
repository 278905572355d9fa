package solver

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// tie is the sine of the angle below which a row counts as lying in the span of others.
const tie = 1e-11

// A cone is the set of directions u with z·u ≥ 0 for each of its rows z.
type cone struct {
	rows [][]float64 // of length one, or zero
	size int
}

// strictRows returns the rows that some direction in the cone makes positive.
// One direction then makes them all positive.
func (c cone) strictRows(ctx context.Context) ([]int, error) {
	rest, alive := cone{size: c.size}, []int(nil)
	for i, z := range c.rows {
		if vec.Dot(z, z) > 0 {
			rest.rows, alive = append(rest.rows, slices.Clone(z)), append(alive, i)
		}
	}
	for len(alive) > 0 {
		_, balanced, err := rest.interior(ctx)
		if err != nil || balanced == nil {
			return alive, err
		}
		// Rows with a positive combination of zero are zero throughout the cone. Go on in the space that they leave.
		var span orthonormal
		for _, i := range balanced {
			if _, off := span.project(rest.rows[i]); math.Sqrt(vec.Dot(off, off)) > 100*tie {
				span.add(rest.rows[i])
			}
		}
		kept := 0
		for i, z := range rest.rows {
			if _, off := span.project(z); normalise(off) > 100*tie {
				rest.rows[kept], alive[kept] = off, alive[i]
				kept++
			}
		}
		rest.rows, alive = rest.rows[:kept], alive[:kept]
	}
	return nil, nil
}

// interior returns the shortest u with z·u ≥ 1 for every row or, if there is
// none, some rows that have a positive combination of zero. It is Goldfarb and
// Idnani's dual method: take up the worst row, and let go of any that it relieves.
func (c cone) interior(ctx context.Context) (u []float64, balanced []int, err error) {
	var (
		active  []int
		tension []float64
		span    orthonormal
	)
	u = make([]float64, c.size)
	for range 1000 + 100*c.size {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		worst, least := -1, 0.99
		for i, z := range c.rows {
			if value := vec.Dot(z, u); value < least {
				worst, least = i, value
			}
		}
		if worst < 0 {
			return u, nil, nil
		}
		for z, pull := c.rows[worst], 0.0; ; {
			along, off := span.project(z)
			shares := span.solve(along)
			move, release := math.Inf(1), -1
			if square := vec.Dot(off, off); square > tie*tie {
				move = (1 - vec.Dot(z, u)) / square
			} else {
				clear(off)
			}
			for k, share := range shares {
				if share > tie && tension[k]/share < move {
					move, release = tension[k]/share, k
				}
			}
			if math.IsInf(move, 1) {
				for k, share := range shares {
					if share < -1e-7 {
						balanced = append(balanced, active[k])
					}
				}
				return nil, append(balanced, worst), nil
			}
			vec.AddScaled(u, u, move, off)
			vec.AddScaled(tension, tension, -move, shares)
			if pull += move; release < 0 {
				active, tension = append(active, worst), append(tension, pull)
				span.add(z)
				break
			}
			active, tension = slices.Delete(active, release, release+1), slices.Delete(tension, release, release+1)
			span.q, span.r = span.q[:release], span.r[:release]
			for _, i := range active[release:] {
				span.add(c.rows[i])
			}
		}
	}
	return nil, nil, errSlow
}

// forces reports whether f·u has the same sign for every u inside the cone as it has at inside.
func (c cone) forces(ctx context.Context, f, inside []float64) (bool, error) {
	opposite := slices.Clone(f)
	vec.Scale(opposite, opposite, -math.Copysign(1, vec.Dot(f, inside)))
	if normalise(opposite) == 0 || c.size == 1 {
		return opposite[0] != 0, nil
	}
	_, balanced, err := cone{append(c.rows, opposite), c.size}.interior(ctx)
	return balanced != nil, err
}

// normalise scales v to a length of one, unless it is zero, and returns the length that it had.
func normalise(v []float64) float64 {
	length := math.Sqrt(vec.Dot(v, v))
	if length > 0 {
		vec.Scale(v, v, 1/length)
	}
	return length
}

// orthonormal is the QR factorisation of a list of vectors that grows and shrinks at its end.
type orthonormal struct{ q, r [][]float64 }

// project splits v into its coordinates along the vectors of q and the part that is left.
func (o orthonormal) project(v []float64) (along, off []float64) {
	along, off = make([]float64, len(o.q), len(o.q)+1), slices.Clone(v)
	for range 2 { // once leaves an error of the size of what cancelled
		for k, q := range o.q {
			share := vec.Dot(q, off)
			along[k] += share
			vec.AddScaled(off, off, -share, q)
		}
	}
	return along, off
}

func (o *orthonormal) add(v []float64) {
	along, off := o.project(v)
	o.r = append(o.r, append(along, normalise(off)))
	o.q = append(o.q, off)
}

// solve turns coordinates along q into multiples of the vectors that were added.
func (o orthonormal) solve(along []float64) []float64 {
	x := slices.Clone(along)
	for k, column := range slices.Backward(o.r) {
		x[k] /= column[k]
		vec.AddScaled(x[:k], x, -x[k], column)
	}
	return x
}

// solveTransposed turns a linear function of such multiples into one of the coordinates along q.
func (o orthonormal) solveTransposed(f []float64) []float64 {
	x := slices.Clone(f)
	for k, column := range o.r {
		x[k] = (x[k] - vec.Dot(x[:k], column)) / column[k]
	}
	return x
}
