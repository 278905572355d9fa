package linalg

import (
	"context"
	"slices"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// sortedRows has the rows in order of the largest factor, whose levels are eliminated. The levels of the other factors
// remain, and are numbered afresh from 0.
type sortedRows struct {
	largest, from, count int     // the factor, its first level, and its number of levels
	start                []int32 // of the rows of each of those levels, and then their number
	counts               []int32 // of the rows of each of those levels
	place                []int32 // of each row in the order
	others               []int32 // the remaining levels of each row in turn
	width                int     // their number in a row
}

// level returns the number among all levels of one that remains.
func (s *sortedRows) level(remaining int) int {
	if remaining < s.from {
		return remaining
	}
	return remaining + s.count
}

func (a *AbsorbedLevels) sortRows() *sortedRows {
	s := &sortedRows{width: len(a.codes) - 1}
	for k := range a.codes {
		if count := a.first[k+1] - a.first[k]; count > s.count {
			s.largest, s.from, s.count = k, a.first[k], count
		}
	}
	next := make([]int32, s.count+2) // The rows with a code of 0 come first, and are not used.
	for _, code := range a.codes[s.largest] {
		next[code+1]++
	}
	s.counts = slices.Clone(next[2:])
	for code := range s.count + 1 {
		next[code+1] += next[code]
	}
	s.start = slices.Clone(next[1:])
	s.place = make([]int32, len(a.codes[0]))
	for row, code := range a.codes[s.largest] {
		s.place[row] = next[code]
		next[code]++
	}
	s.others = make([]int32, len(s.place)*s.width)
	_ = parallel.Ranges(context.Background(), len(s.place), 1<<16, func(from, to int) error { // It cannot fail.
		column := 0
		for k, codes := range a.codes {
			if k == s.largest {
				continue
			}
			first := int32(a.first[k])
			if k > s.largest {
				first -= int32(s.count)
			}
			for row := from; row < to; row++ {
				s.others[int(s.place[row])*s.width+column] = first + max(codes[row]-1, 0)
			}
			column++
		}
		return nil
	})
	return s
}

// gather puts a value of each row in the sorted order.
func (s *sortedRows) gather(values []float64) []float64 {
	sorted := make([]float64, len(values))
	_ = parallel.Ranges(context.Background(), len(values), 1<<16, func(from, to int) error { // It cannot fail.
		for row := from; row < to; row++ {
			sorted[s.place[row]] = values[row]
		}
		return nil
	})
	return sorted
}

// eliminate makes one pass over the rows, for values x of the remaining levels. It solves the equation of each level
// of the largest factor, and returns the left-hand side of the remaining equations. The solutions replace the
// right-hand sides in own. If that is nil those are zero, and the result is the Schur complement times x.
func (f *absorbedFactor) eliminate(ctx context.Context, x, own []quad) ([]quad, error) {
	const rowsPerTask, maxTasks, levelsAtOnce = 50_000, 8, 256
	s := f.block.sorted()
	tasks := max(1, min(maxTasks, len(s.place)/(rowsPerTask+4*len(x))))
	sums := make([][]quad, tasks)
	firstLevel := func(task int) int {
		if task == tasks {
			return s.count
		}
		level, _ := slices.BinarySearch(s.start[:s.count], int32(len(s.place)/tasks*task))
		return level
	}
	err := parallel.Do(ctx, tasks, func(task int) error {
		sums[task] = make([]quad, len(x))
		for from, end := firstLevel(task), firstLevel(task+1); from < end; from += levelsAtOnce {
			to, row := min(from+levelsAtOnce, end), int(s.start[from])
			var zeros [levelsAtOnce]quad
			right := zeros[:]
			if own != nil {
				right = own[from:to]
			}
			vec.LevelRows{
				Counts: s.counts[from:to], Reciprocals: f.reciprocals[s.from+from:],
				Weights: f.sortedWeights[row:], Others: s.others[row*s.width:], Width: s.width,
			}.Eliminate(sums[task], right, x)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, sum := range sums[1:] {
		for j, value := range sum {
			sums[0][j] = sums[0][j].Plus(value)
		}
	}
	return sums[0], nil
}
