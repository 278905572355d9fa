package formula

import (
	"math"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/vec"
	"gonum.org/v1/gonum/floats"
)

// A sample is the finite values of an expression on the fitted rows. All that is learned from it comes from sums.
type sample struct {
	rows *rowSet
	of   func(part *rowSet) run
}

// A run is the values of a sample in one part.
type run struct {
	values      []float64
	frequencies []float64 // nil means 1
}

func (r run) frequency(i int) float64 {
	if r.frequencies == nil {
		return 1
	}
	return r.frequencies[i]
}

func (r run) keeping(keep func(i int, x float64) bool) (kept run) {
	kept.values = make([]float64, 0, min(len(r.values), 1<<12))
	for i, x := range r.values {
		if keep(i, x) {
			if len(kept.values) == cap(kept.values) {
				kept.values = slices.Grow(kept.values, len(r.values)-i)
			}
			if kept.values = append(kept.values, x); r.frequencies != nil {
				kept.frequencies = append(kept.frequencies, r.frequencies[i])
			}
		}
	}
	return kept
}

// newSample takes the values of rows in memory only once.
func newSample(rows *rowSet, of func(part *rowSet) run) sample {
	if rows.parts != nil {
		return sample{rows, of}
	}
	whole := of(rows)
	return sample{rows, func(*rowSet) run { return whole }}
}

func (c *compiler) sample(e *expr) sample {
	s := newSample(c.training, func(r *rowSet) run {
		all := run{r.evaluate(e), r.frequencies}
		if r.flags == nil && vec.Finite(all.values) {
			return all
		}
		return all.keeping(func(row int, x float64) bool { return finite(x) && r.fitted(row) })
	})
	if s.count() == 0 {
		fail(e.node, "%s has no finite value on the rows that are fitted", e.node.brief())
	}
	return s
}

// lazySample takes the sample when it is first needed, which is never when loading.
func (c *compiler) lazySample(e *expr) func() sample {
	return sync.OnceValue(func() sample { return c.sample(e) })
}

// where returns the part of the sample that passes a test.
func (s sample) where(keep func(x float64) bool) sample {
	return newSample(s.rows, func(part *rowSet) run {
		return s.of(part).keeping(func(_ int, x float64) bool { return keep(x) })
	})
}

func (s sample) sum(size int, visit func(r run, sum []float64)) []float64 {
	check(s.rows.ctx.Err())
	return s.rows.sum(size, 0, func(part *rowSet, sum []float64) { visit(s.of(part), sum) })
}

// total adds up a function of the values, each as often as its frequency.
func (s sample) total(f func(x float64) float64) float64 {
	return s.sum(1, func(r run, sum []float64) {
		total := 0.0
		for i, x := range r.values {
			total += r.frequency(i) * f(x)
		}
		sum[0] += total
	})[0]
}

func (s sample) count() float64 {
	return s.sum(1, func(r run, sum []float64) {
		if r.frequencies == nil {
			sum[0] += float64(len(r.values))
		} else {
			sum[0] += floats.Sum(r.frequencies)
		}
	})[0]
}

// mean corrects the first estimate by its mean residual, which recovers the digits of a long sum.
func (s sample) mean() float64 {
	count := s.count()
	mean := s.total(func(x float64) float64 { return x }) / count
	return mean + s.total(func(x float64) float64 { return x - mean })/count
}

// spread is the standard deviation about a given centre.
func (s sample) spread(center float64) float64 {
	return math.Sqrt(s.total(func(x float64) float64 { return (x - center) * (x - center) }) / (s.count() - 1))
}

func (s sample) limits() []float64 {
	ends := distinctOf(s.rows, math.MaxInt, func(part *rowSet) []float64 {
		if least, most := vec.Range(s.of(part).values); least <= most {
			return []float64{least + 0, most + 0} // without the sign of -0
		}
		return nil
	})
	return []float64{ends[0], ends[len(ends)-1]}
}

// distinct returns the sample's distinct values in order, or at least limit of them.
func (s sample) distinct(limit int) []float64 {
	return distinctOf(s.rows, limit, func(part *rowSet) (values []float64) {
		seen := map[float64]bool{}
		var small [256]bool
		for i, x := range s.of(part).values {
			if i%(1<<16) == 0 {
				check(part.ctx.Err())
			}
			if j := uint8(x); float64(j) == x {
				if small[j] {
					continue
				}
				small[j], x = true, float64(j) // without the sign of -0
			}
			if !seen[x] {
				if seen[x], values = true, append(values, x); len(values) == limit {
					break
				}
			}
		}
		return values
	})
}
