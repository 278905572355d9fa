// Package ranking puts any number of scored rows in order, in bounded memory, and works out the measures that
// depend on that order: the ROC and Lorenz curves with their areas, and bins of equal weight.
package ranking

import (
	"context"
	"math"
	"math/bits"

	"github.com/goglm/goglm/internal/parallel"
)

// Totals are sums over some rows.
type Totals struct {
	Rows, Weight        float64
	Observed, Predicted float64 // of the response, with the rows' weights
}

// Add adds other rows.
func (t *Totals) Add(other Totals) {
	t.Rows += other.Rows
	t.Weight += other.Weight
	t.Observed += other.Observed
	t.Predicted += other.Predicted
}

// A Tie is the rows that share one score, which is not NaN.
type Tie struct {
	Score float64
	Totals
}

// key returns an integer in the order of the score. The two zeros have one key.
func (t *Tie) key() uint64 {
	const sign = 1 << 63
	if t.Score < 0 {
		return ^math.Float64bits(t.Score)
	}
	return math.Float64bits(t.Score) | sign
}

// Sorted returns ties from the lowest score to the highest, with those of one score added up. It reuses their memory.
func Sorted(ties []Tie) []Tie {
	if len(ties) == 0 {
		return ties
	}
	radixSort(ties, make([]Tie, len(ties)))
	merged := ties[:1]
	for _, tie := range ties[1:] {
		if last := &merged[len(merged)-1]; last.Score == tie.Score {
			last.Add(tie.Totals)
		} else {
			merged = append(merged, tie)
		}
	}
	return merged
}

// radixSort is stable, and beats comparisons several times over on millions of rows.
// It distributes the ties to buckets over the range of their keys, and sorts each bucket in the same way.
func radixSort(all, spare []Tie) {
	const (
		maxInsertion = 24      // Up to so many ties, insertion sort is faster.
		minParallel  = 1 << 16 // Above so many, the buckets are sorted on all cores.
		maxDigitBits = 10      // The counts of so many buckets stay in cache.
	)
	if len(all) <= maxInsertion {
		insertionSort(all)
		return
	}
	least, most := all[0].key(), all[0].key()
	for i := range all {
		least, most = min(least, all[i].key()), max(most, all[i].key())
	}
	if least == most {
		return
	}
	shift := max(0, bits.Len64(most-least)-min(maxDigitBits, bits.Len(uint(len(all)))))
	bounds := make([]int, (most-least)>>shift+3)
	for i := range all {
		bounds[(all[i].key()-least)>>shift+2]++
	}
	for k := range bounds[1:] {
		bounds[k+1] += bounds[k]
	}
	for i := range all { // This moves each bucket's start on to its end.
		next := &bounds[(all[i].key()-least)>>shift+1]
		spare[*next] = all[i]
		*next++
	}
	sortBucket := func(k int) error {
		from, to := bounds[k], bounds[k+1]
		radixSort(spare[from:to], all[from:to])
		copy(all[from:to], spare[from:to])
		return nil
	}
	if len(all) > minParallel {
		_ = parallel.Do(context.Background(), len(bounds)-2, sortBucket) // no bucket fails
		return
	}
	for k := range len(bounds) - 2 {
		_ = sortBucket(k)
	}
}

func insertionSort(all []Tie) {
	for i, tie := range all {
		for ; i > 0 && all[i-1].Score > tie.Score; i-- {
			all[i] = all[i-1]
		}
		all[i] = tie
	}
}
