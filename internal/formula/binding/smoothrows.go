package binding

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/smooth"
	"github.com/goglm/goglm/internal/vec"
)

// This file has the passes over the training rows that a smooth learns from.

// eachFittedBlock visits the values of some expressions, and the frequencies, in the fitted rows of a range in which
// all are finite. Unlike a sample, it keeps no copy of a column.
func (r *rowSet) eachFittedBlock(xs []*expr, from, to int, visit func(values [][]float64, frequencies []float64)) {
	var buffers smooth.Vectors
	b := r.block()
	for b.from = from; b.from < to && r.ctx.Err() == nil; b.from += blockRows {
		all := buffers.Resize(len(xs)+1, min(blockRows, to-b.from))
		values, frequencies := all[:len(xs)], all[len(xs)]
		complete := r.flags == nil
		for k, x := range xs {
			x.read(b, values[k])
			complete = complete && vec.Finite(values[k])
		}
		if r.frequencies == nil {
			vec.Fill(frequencies, 1)
		} else {
			copy(frequencies, r.frequencies[b.from:])
		}
		if !complete {
			keepRows(all, func(i int) bool {
				return r.fitted(b.from+i) && !slices.ContainsFunc(values, func(x []float64) bool {
					return !finite(x[i])
				})
			})
		}
		if len(all[0]) > 0 {
			visit(values, all[len(xs)])
		}
	}
}

// keepRows shortens some columns to the rows that pass a test.
func keepRows(columns [][]float64, keep func(i int) bool) {
	kept := 0
	for i := range columns[0] {
		if keep(i) {
			for _, column := range columns {
				column[kept] = column[i]
			}
			kept++
		}
	}
	for k := range columns {
		columns[k] = columns[k][:kept]
	}
}

// distinctPoints returns the distinct points of one or two variables in the fitted rows. Since those may be a sample,
// it also returns the least and the greatest value of the first variable.
func (r *rowSet) distinctPoints(xs []*expr) (set *smooth.PointSet, extremes []float64) {
	var mu sync.Mutex
	set = new(smooth.PointSet)
	least, most := math.Inf(1), math.Inf(-1)
	r.sum(0, 0, func(part *rowSet, _ []float64) {
		part.eachFittedBlock(xs, 0, part.rows, func(values [][]float64, _ []float64) {
			low, high := vec.Range(values[0])
			mu.Lock()
			defer mu.Unlock()
			least, most = min(least, low), max(most, high)
			set.Add(values...)
		})
	})
	check(r.ctx.Err())
	if least <= most {
		extremes = []float64{least + 0, most + 0} // adding 0 turns -0 into 0
	}
	if r.comm() == nil {
		return set, extremes
	}
	others, err := allreduce.Gather(r.ctx, r.comm(), *set)
	check(err)
	for _, other := range others {
		set.Merge(&other)
	}
	extremes, err = allreduce.Union(r.ctx, r.comm(), extremes)
	check(err)
	if len(extremes) > 0 {
		extremes = []float64{extremes[0], extremes[len(extremes)-1]}
	}
	return set, extremes
}

// basisMeans returns the mean of each function of a basis over the fitted rows.
func (r *rowSet) basisMeans(basis smooth.Basis, xs []*expr) []float64 {
	const rowsPerTask = 128 * blockRows
	width := basis.Width()
	zeros := make([]float64, width)
	workspaces := sync.Pool{New: func() any { return new(smooth.Workspace) }}
	sums := r.sum(width+1, 0, func(part *rowSet, total []float64) {
		tasks := max(1, (part.rows+rowsPerTask-1)/rowsPerTask)
		own, err := parallel.Sum(r.ctx, tasks, width+1, func(task int, sum []float64) error {
			w := workspaces.Get().(*smooth.Workspace)
			defer workspaces.Put(w)
			from := task * rowsPerTask
			part.eachFittedBlock(xs, from, min(from+rowsPerTask, part.rows),
				func(x [][]float64, frequencies []float64) {
					columns := w.Outputs.Resize(width, len(frequencies))
					basis.Fill(columns, x, zeros, &w.Scratch)
					for j, column := range columns {
						sum[j] += vec.Dot(column, frequencies)
					}
					sum[width] += floats.Sum(frequencies)
				})
			return r.ctx.Err()
		})
		check(err)
		floats.Add(total, own)
	})
	floats.Scale(1/sums[width], sums)
	return sums[:width]
}
