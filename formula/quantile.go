package formula

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// quantiles returns R's default (type 7) quantiles of the sample with each value
// repeated by its frequency; gonum has other types only. It reorders the sample.
func (s sample) quantiles(probabilities []float64) []float64 {
	last := max(s.count()-1, 0)
	var ranks []float64
	for _, p := range probabilities {
		ranks = append(ranks, math.Floor(p*last), math.Ceil(p*last))
	}
	slices.Sort(ranks)
	found := make([]float64, len(ranks))
	s.selectRanks(0, len(s.values), 0, ranks, found, rand.New(rand.NewPCG(1, 2)))
	return mapped(probabilities, func(p float64) float64 {
		rank := p * last
		below := found[sort.SearchFloat64s(ranks, math.Floor(rank))]
		above := found[sort.SearchFloat64s(ranks, math.Ceil(rank))]
		if share := rank - math.Floor(rank); below != above {
			return (1-share)*below + share*above
		}
		return below
	})
}

// selectRanks finds order statistics by quickselect, in linear time for a few.
// The sorted ranks count from 0 and lie in values[from:to], which before others precede.
func (s sample) selectRanks(from, to int, before float64, ranks, found []float64, pivots *rand.Rand) {
	if len(ranks) == 0 || from == to {
		return
	}
	check(s.ctx.Err())
	pivot := s.values[from+pivots.IntN(to-from)]
	equal, less := s.partition(from, to, pivot)
	greater, same := s.partition(equal, to, math.Nextafter(pivot, math.Inf(1)))
	first := sort.SearchFloat64s(ranks, before+less)
	end := sort.SearchFloat64s(ranks, before+less+same)
	fill(found, pivot) // also stands for ranks past the end, which fractional frequencies can give
	s.selectRanks(from, equal, before, ranks[:first], found[:first], pivots)
	s.selectRanks(greater, to, before+less+same, ranks[end:], found[end:], pivots)
}

// partition moves the values below a bound to the front, and returns where they end and their frequency.
func (s sample) partition(from, to int, bound float64) (end int, frequency float64) {
	values := s.values
	end = from
	for i := from; i < to; i++ {
		x := values[i]
		values[i], values[end] = values[end], x
		if s.frequencies != nil {
			s.frequencies[i], s.frequencies[end] = s.frequencies[end], s.frequencies[i]
		}
		if x < bound {
			end++
		}
	}
	for i := from; i < end; i++ {
		frequency += s.frequency(i)
	}
	return end, frequency
}
