package design

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// ColumnProducts returns Xᵀr, with each dense column less its centre and zero
// for the intercept. It reads one column at a time, so it suits a design too wide
// for a [Block] to stay in cache. The rows in omit, which is sorted, take no part.
func (s Spec) ColumnProducts(ctx context.Context, r, centres []float64, omit []int) ([]float64, error) {
	products, _, err := s.columnSums(ctx, r, centres, omit, false)
	return products, err
}

// Moments returns the total weight, and the weighted mean and standard deviation of each
// column but the intercept, with that total as divisor. The deviation of a constant is exactly 0.
func (d *Data) Moments(ctx context.Context) (total float64, mean, deviation []float64, err error) {
	p := d.X.Columns
	mean = make([]float64, p)
	for _, column := range d.X.Dense {
		mean[column.Column] = typicalValue(column.Values)
	}
	sums, err := d.Sum(ctx, 2*p+1, 0, func(part *Data, sum []float64) error {
		weights := part.Weights
		if weights == nil {
			weights = slices.Repeat([]float64{1}, part.X.Rows)
		}
		EachRow(0, len(weights), part.Omit, func(row int) { sum[2*p] += weights[row] })
		sums, squares, err := part.X.columnSums(ctx, weights, mean, part.Omit, true)
		vec.AddScaled(sum[:2*p], sum, 1, append(sums, squares...))
		return err
	})
	if err != nil {
		return 0, nil, nil, err
	}
	total, deviation = sums[2*p], sums[p:2*p]
	for j, squares := range deviation {
		shift := sums[j] / total
		variance := squares/total - shift*shift
		if variance < 1e-13*squares/total {
			variance = 0
		}
		mean[j], deviation[j] = mean[j]+shift, math.Sqrt(variance)
	}
	return total, mean, deviation, nil
}

// columnSums returns Σ rᵢ(xᵢ - centre) for each column and, if asked, Σ rᵢ(xᵢ - centre)².
func (s Spec) columnSums(
	ctx context.Context, r, centres []float64, omit []int, squared bool,
) (sums, squares []float64, err error) {
	const runRows = 1024
	sums, squares = make([]float64, s.Columns), make([]float64, s.Columns)
	eachRun := func(buffer []float64, values table.Numbers, centre float64, visit func(from int, x []float64)) {
		rest := omit
		for from := 0; from < s.Rows; from += runRows {
			x := buffer[:min(runRows, s.Rows-from)]
			readOrOnes(x, values, from, centre)
			for ; len(rest) > 0 && rest[0] < from+len(x); rest = rest[1:] {
				x[rest[0]-from] = 0
			}
			visit(from, x)
		}
	}
	batches := slices.Collect(slices.Chunk(s.Dense, 1+100_000/(1+s.Rows)))
	err = parallel.Do(ctx, len(s.Groups)+len(batches), func(task int) error {
		buffer := vec.Aligned(runRows)
		if task < len(s.Groups) {
			g := s.Groups[task]
			eachRun(buffer, g.Slope, 0, func(from int, x []float64) {
				for i, v := range x {
					if column := g.Columns[g.Codes[from+i]]; column >= 0 {
						sums[column] += r[from+i] * v
						squares[column] += r[from+i] * v * v
					}
				}
			})
			return nil
		}
		batch, next := batches[task-len(s.Groups)], []vec.Array(nil)
		for j, d := range batch {
			if j+1 < len(batch) { // A short column ends before the processor would start to prefetch it.
				next = numbers.AppendArrays(next[:0], batch[j+1].Values)
				for _, array := range next {
					array.Prefetch(0, min(s.Rows, runRows/2))
				}
			}
			eachRun(buffer, d.Values, centres[d.Column], func(from int, x []float64) {
				sums[d.Column] += vec.Dot(x, r[from:])
				if squared {
					vec.Mul(x, x, x)
					squares[d.Column] += vec.Dot(x, r[from:])
				}
			})
		}
		return nil
	})
	return sums, squares, err
}
