package linalg

import (
	"context"
	"errors"

	"github.com/goglm/goglm/internal/parallel"
)

// maxSandwichWork bounds the solves of a crossed sandwich times the elements that each reads. It is about a minute.
const maxSandwichWork = 5e10

var errSandwichTooLarge = errors.New("the factors have too many crossed levels for each to get a robust " +
	"standard error; absorb them, as in y ~ x | a + b")

// A crossedSandwich is a [levelSandwich] for crossed factors, whose D is dense. It keeps the elements of DMD that lie
// on the pattern of the levels' block S, which are those that standard errors and fitted rows need.
type crossedSandwich struct {
	levelSandwich
	selected sparseBlock
}

func (s crossedSandwich) at(a, b int) float64 {
	if index := s.selected.pattern.Index(a, b); index >= 0 {
		return s.selected.values[index]
	}
	return s.times(unit(s.selected.pattern.Size(), b))[a]
}

func (s crossedSandwich) save(saved *savedCovariance) {
	s.levelSandwich.save(saved)
	saved.Selected = s.selected.values
}

// newCrossedSandwich takes a solve for each cluster, or two for each level outside the largest factor, whichever are
// fewer. So its time grows only linearly with the levels of the largest factor.
func newCrossedSandwich(ctx context.Context, inverse sparseInverse, meat symmetric) (levelInverse, error) {
	pattern := inverse.block.pattern
	s := crossedSandwich{levelSandwich: levelSandwich{inverse, meat}}
	s.selected.SparseLevels = inverse.block.SparseLevels
	later := inverse.laterLevels()
	solves := 2 * len(later)
	scores, byCluster := meat.(*levelScores)
	byCluster = byCluster && len(scores.Weight) < solves
	if byCluster {
		solves = len(scores.Weight)
	}
	if float64(solves)*float64(pattern.Len()+inverse.cholesky.Elements()) > maxSandwichWork {
		return nil, errSandwichTooLarge
	}
	var err error
	if byCluster {
		s.selected.values, err = selectByCluster(ctx, inverse, scores)
	} else {
		s.selected.values, err = selectByColumn(ctx, inverse, meat, later)
	}
	return s, err
}

// sumOver adds up what a function adds for each of n items, in a fixed number of tasks.
func sumOver(ctx context.Context, n, size int, add func(item int, sum []float64)) ([]float64, error) {
	const tasks = 16
	return parallel.Sum(ctx, tasks, size, func(task int, sum []float64) error {
		for item := task; item < n && ctx.Err() == nil; item += tasks {
			add(item, sum)
		}
		return ctx.Err()
	})
}

// selectByCluster sums w·(Du)(Du)ᵀ over the scores u.
func selectByCluster(ctx context.Context, inverse sparseInverse, scores *levelScores) ([]float64, error) {
	pattern := inverse.block.pattern
	return sumOver(ctx, len(scores.Weight), pattern.Len(), func(k int, sum []float64) {
		u := make([]float64, pattern.Size())
		for i := scores.Start[k]; i < scores.Start[k+1]; i++ {
			u[scores.Level[i]] += scores.Value[i]
		}
		x := inverse.times(u)
		pattern.Each(func(index, row, column int) { sum[index] += scores.Weight[k] * x[row] * x[column] })
	})
}

// A laterLevel is one that is eliminated after some of its neighbours. No two of the other levels are neighbours.
type laterLevel struct {
	level int
	// neighbours has each neighbour, with the place among the pattern's values of their element.
	neighbours [][2]int32
}

func (z sparseInverse) laterLevels() (later []*laterLevel) {
	pattern := z.block.pattern
	position := make([]int, pattern.Size())
	for k, level := range z.cholesky.Order() {
		position[level] = k
	}
	byLevel := make([]*laterLevel, pattern.Size())
	pattern.Each(func(_, row, column int) {
		if position[row] < position[column] {
			row, column = column, row
		}
		if row != column && byLevel[row] == nil {
			byLevel[row] = &laterLevel{level: row}
			later = append(later, byLevel[row])
		}
	})
	pattern.Each(func(index, row, column int) {
		for _, ends := range [2][2]int{{row, column}, {column, row}} {
			if own := byLevel[ends[0]]; own != nil && row != column {
				own.neighbours = append(own.neighbours, [2]int32{int32(ends[1]), int32(index)})
			}
		}
	})
	return later
}

// selectByColumn forms the columns of MD and DMD for the later levels j. Row a of S·DMD = MD then gives the variance of
// each other level:
//
//	(DMD)ₐₐ = ((MD)ₐₐ - Σⱼ Sₐⱼ·(DMD)ₐⱼ) / Sₐₐ,  where  (MD)ₐₐ = (Mₐₐ - Σⱼ Sₐⱼ·(MD)ₐⱼ) / Sₐₐ.
func selectByColumn(
	ctx context.Context, inverse sparseInverse, meat symmetric, later []*laterLevel,
) ([]float64, error) {
	block, size := inverse.block.values, inverse.block.pattern.Size()
	isLater := make([]bool, size)
	for _, j := range later {
		isLater[j.level] = true
	}
	values := make([]float64, len(block))
	explained, err := sumOver(ctx, len(later), size, func(k int, sum []float64) {
		j := later[k]
		half := meat.times(inverse.times(unit(size, j.level)))
		whole := inverse.times(half)
		values[j.level] = whole[j.level]
		for _, neighbour := range j.neighbours {
			a, index := int(neighbour[0]), neighbour[1]
			if !isLater[a] || a < j.level { // Only one column writes each element.
				values[index] = whole[a]
			}
			if !isLater[a] {
				sum[a] += block[index] * (half[a]/block[a] + whole[a])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for a := range size {
		if _, kept := inverse.pivot(a); kept && !isLater[a] {
			values[a] = (meat.at(a, a)/block[a] - explained[a]) / block[a]
		}
	}
	return values, nil
}
