package linalg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/linalg/sparse"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

const (
	// MaxFactorElements bounds the Cholesky factor of the levels. It allows a dense part of about 12,000 levels.
	MaxFactorElements = 80_000_000
	// maxNeighbours is the largest connected component whose levels are listed as neighbours.
	maxNeighbours = 64
)

// SparseLevels makes the blocks of several large factors, of which every level has a coefficient and a standard error.
// It is safe for concurrent use.
type SparseLevels struct {
	pattern  *sparse.Pattern
	symbolic func() (*sparse.Symbolic, error)
}

// NewSparseLevels prepares for blocks with a pattern. Their order of elimination is found once,
// when it is first needed.
func NewSparseLevels(pattern *sparse.Pattern) *SparseLevels {
	return &SparseLevels{pattern, sync.OnceValues(func() (*sparse.Symbolic, error) {
		symbolic, err := sparse.Analyse(pattern, MaxFactorElements)
		if errors.Is(err, sparse.ErrTooDense) {
			err = fmt.Errorf("the model is too large: its factors have %d levels, which are crossed too thoroughly "+
				"for each to get a standard error; absorb them, as in y ~ x | a + b", pattern.Size())
		}
		return symbolic, err
	})}
}

// Block returns the block with a value for each element of the pattern. It keeps the slice.
func (s *SparseLevels) Block(values []float64) LevelBlock { return sparseBlock{s, values} }

type sparseBlock struct {
	*SparseLevels
	values []float64
}

func (b sparseBlock) at(i, j int) float64 {
	if index := b.pattern.Index(i, j); index >= 0 {
		return b.values[index]
	}
	return 0
}

func (b sparseBlock) add(i, j int, value float64) { b.values[b.pattern.Index(i, j)] += value }
func (b sparseBlock) times(v []float64) []float64 { return b.pattern.Times(b.values, v) }
func (b sparseBlock) finite() bool                { return vec.Finite(b.values) }

func (b sparseBlock) factor(ctx context.Context, test levelTest) (levelFactor, error) {
	symbolic, err := b.symbolic()
	if err != nil {
		return nil, err
	}
	cholesky, err := symbolic.FactorIf(ctx, b.values, test.keeps)
	return sparseFactor{b, cholesky}, err
}

type sparseFactor struct {
	block    sparseBlock
	cholesky *sparse.Cholesky
}

func (f sparseFactor) pivot(level int) (float64, bool) { return f.cholesky.Pivot(level) }
func (sparseFactor) isIterative() bool                 { return false }
func (f sparseFactor) solveRoot(z []float64) []float64 { return f.cholesky.SolveRoot(z) }
func (f sparseFactor) logDeterminant() float64         { return f.cholesky.LogDeterminant() }

func (f sparseFactor) solve(ctx context.Context, systems []levelSystem) error {
	return parallel.Do(ctx, len(systems), func(k int) error {
		copy(systems[k].solution, f.cholesky.Solve(systems[k].right))
		return nil
	})
}

// residual regresses a level that was left out on all that were kept. A level that was kept is its own residual.
func (f sparseFactor) residual(level int) Sparse {
	if _, kept := f.pivot(level); kept {
		return Sparse{{level, 1}}
	}
	return nullOf(f.cholesky, level)
}

func nullOf(cholesky *sparse.Cholesky, level int) (null Sparse) {
	levels, values := cholesky.Null(level)
	for i, value := range values {
		if value != 0 {
			null = append(null, Entry{int(levels[i]), value})
		}
	}
	return null.Sorted()
}

func (f sparseFactor) inverse(ctx context.Context) (levelInverse, error) {
	selected, err := f.cholesky.Inverse(ctx)
	return sparseInverse{f, selected, sync.OnceValue(f.smallComponents)}, err
}

// smallComponents returns the connected component of each level, or nil if that is large.
func (f sparseFactor) smallComponents() [][]int32 {
	byLevel := make([][]int32, f.block.pattern.Size())
	for _, component := range f.cholesky.Components() {
		if len(component) > maxNeighbours {
			continue
		}
		for _, level := range component {
			byLevel[level] = component
		}
	}
	return byLevel
}

type sparseInverse struct {
	sparseFactor
	selected   *sparse.Inverse
	components func() [][]int32
}

func (z sparseInverse) at(a, b int) float64          { return z.selected.At(a, b) }
func (z sparseInverse) times(v []float64) []float64  { return z.cholesky.Solve(v) }
func (z sparseInverse) neighbours(level int) []int32 { return z.components()[level] }

func (z sparseInverse) hasLargeComponent() bool {
	return slices.ContainsFunc(z.components(), func(component []int32) bool { return component == nil })
}

// save writes the block itself, which is far smaller than its inverse.
// A level that was left out gets a diagonal of zero.
func (z sparseInverse) save(s *savedCovariance) {
	values := slices.Clone(z.block.values)
	for level := range z.block.pattern.Size() {
		if _, kept := z.pivot(level); !kept {
			values[level] = 0
		}
	}
	s.Levels = sparseBlock{z.block.SparseLevels, values}.saved()
}
