package formula

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/goglm/goglm/internal/lists"
	"gonum.org/v1/gonum/floats"
)

// quantiles returns R's default (type 7) quantiles of the sample with each value
// repeated by its frequency; gonum has other types only.
func (s sample) quantiles(probabilities []float64) []float64 {
	count := s.count()
	last := max(count-1, 0)
	var ranks []float64
	for _, p := range probabilities {
		ranks = append(ranks, math.Floor(p*last), math.Ceil(p*last))
	}
	slices.Sort(ranks)
	found := s.ranked(ranks, count)
	return lists.Map(probabilities, func(p float64) float64 {
		rank := p * last
		below := found[sort.SearchFloat64s(ranks, math.Floor(rank))]
		above := found[sort.SearchFloat64s(ranks, math.Ceil(rank))]
		if share := rank - math.Floor(rank); below != above {
			return (1-share)*below + share*above
		}
		return below
	})
}

// sortKey returns bits that are in the order of the numbers.
func sortKey(x float64) uint64 {
	key := math.Float64bits(x + 0)
	return key ^ (uint64(int64(key)>>63) | 1<<63)
}

func fromSortKey(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

// ranked finds the values at some sorted ranks, which count from 0. Each pass
// counts the next few bits of the values that agree with a rank's so far.
func (s sample) ranked(ranks []float64, count float64) []float64 {
	const mostCounts = 1 << 16
	keys, within := make([]uint64, len(ranks)), slices.Clone(ranks)
	for unknown := 64; unknown > 0; {
		known, shift := slices.Compact(slices.Clone(keys)), unknown
		placeOf := func(key uint64) (int, bool) { return slices.BinarySearch(known, key>>shift) }
		if unknown < 64-12 && s.rows.parts == nil { // few values are left, so it pays to drop the others
			s = s.where(func(x float64) bool { _, found := placeOf(sortKey(x)); return found })
		}
		digits := min(unknown, max(4, bits.Len(uint(min(count, mostCounts))/uint(len(known)))-1))
		unknown -= digits
		counts := s.sum(len(known)<<digits, func(r run, counts []float64) {
			for i, x := range r.values {
				key := sortKey(x)
				if place, found := placeOf(key); found {
					counts[place<<digits|int(key>>unknown)&(1<<digits-1)] += r.frequency(i)
				}
			}
		})
		count = floats.Sum(counts)
		for k, key := range keys {
			place, _ := slices.BinarySearch(known, key)
			var digit int
			digit, within[k] = locateRank(counts[place<<digits:][:1<<digits], within[k])
			keys[k] = key<<digits | uint64(digit)
		}
	}
	return lists.Map(keys, fromSortKey)
}

// locateRank returns the bin that holds a rank, and the rank within it. The last
// bin in use also stands for ranks past the end, which fractional frequencies can give.
func locateRank(counts []float64, rank float64) (bin int, within float64) {
	for i, count := range counts {
		if count > 0 && rank >= 0 {
			bin, within, rank = i, rank, rank-count
		}
	}
	return bin, within
}
