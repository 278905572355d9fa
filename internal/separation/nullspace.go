package separation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
)

const (
	// cancelled is the share of the size of its terms below which the move of a margin is rounding.
	cancelled = 1e-13
	// A null vector from a Cholesky factor has fewer digits. Its pivot is below nullPivot, and a term or a move below
	// choleskyNoise times its largest term is rounding.
	nullPivot     = 1e-11
	choleskyNoise = 1e-9
	// Absorbed levels may come from an iterative solver. A move below absorbedNoise times the largest is its error.
	absorbedNoise = 1e-7
)

// A nullSpace has the directions that move no margin but the candidates. Its vectors are the variables of the LP.
type nullSpace struct {
	vectors []design.Alias
	// The last so many vectors are combinations of absorbed levels. A fit needs no coefficient left out for those.
	absorbed int
	// noise is, for each vector, the move that counts as none.
	noise []float64
	// byCoefficient has each raw coefficient as a function of the variables.
	byCoefficient []linalg.Sparse
	// rest is the model matrix without the candidate rows, if the problem is byRow.
	rest *design.Matrix
}

// nullSpace returns the directions that leave every margin but the candidates as it is. If there is none, no candidate
// can be separated.
func (p *Problem) nullSpace(ctx context.Context, candidates *design.RowSet) (*nullSpace, error) {
	find := p.nullsOfMargins
	if p.byRow() {
		find = p.nullsOfRows
	}
	space, err := find(ctx, candidates)
	if err != nil {
		return nil, err
	}
	space.byCoefficient = make([]linalg.Sparse, p.Shape.Size)
	for k, vector := range space.vectors {
		for _, e := range vector.Null {
			space.byCoefficient[e.Column] = append(space.byCoefficient[e.Column],
				linalg.Entry{Column: k, Value: e.Value})
		}
	}
	return space, nil
}

// nullsOfRows finds the columns that are aliased without the candidate rows, which keeps all digits.
func (p *Problem) nullsOfRows(ctx context.Context, candidates *design.RowSet) (*nullSpace, error) {
	rest, vectors, err := p.X.Omitting(candidates).Reduce(ctx, p.skip)
	if err != nil {
		return nil, err
	}
	redundancy, err := rest.Redundancy(ctx, true)
	if err != nil {
		return nil, err
	}
	nulls := redundancy.Nulls()
	for _, null := range nulls {
		vectors = append(vectors, design.Alias{Column: null[0].Column, Null: null})
	}
	noise, reported := make([]float64, len(vectors)), rest.Spec().Reported()
	for k, vector := range vectors {
		for _, e := range vector.Null {
			if e.Column >= reported {
				noise[k] = max(noise[k], absorbedNoise*math.Abs(e.Value))
			}
		}
	}
	return &nullSpace{vectors: vectors, absorbed: len(nulls), noise: noise, rest: rest}, nil
}

// nullsOfMargins factors the sum of the squares of the margins that are not candidates.
func (p *Problem) nullsOfMargins(ctx context.Context, candidates *design.RowSet) (*nullSpace, error) {
	squares, err := p.squaresOfOtherMargins(ctx, candidates)
	if err != nil {
		return nil, err
	}
	factor, err := squares.Factor(ctx, p.fixed, linalg.PivotAbove(nullPivot))
	if err != nil || len(factor.Rejected()) == 0 {
		return new(nullSpace), err
	}
	gram, err := p.X.WeightedGram(ctx, nil)
	if err != nil {
		return nil, err
	}
	space, basis, columnOf := new(nullSpace), p.Basis(), p.Shape.ColumnOf()
	for _, index := range factor.Rejected() {
		null := factor.Residual(index).Full(p.Shape.Size)
		sizes := make([]float64, len(null)) // The root mean square of each term.
		for j, value := range null {
			sizes[j] = math.Abs(value) * math.Sqrt(gram.At(columnOf[j], columnOf[j])/float64(p.X.Fitted()))
		}
		noise := choleskyNoise * slices.Max(sizes)
		for j, size := range sizes {
			if size < noise {
				null[j] = 0
			}
		}
		space.vectors = append(space.vectors, design.Alias{Column: index, Null: linalg.SparseOf(basis.Raw(null))})
		space.noise = append(space.noise, noise)
	}
	return space, nil
}

// squaresOfOtherMargins returns the matrix S for which dᵀSd is the sum of the squared moves, along d, of the margins
// that are not candidates.
func (p *Problem) squaresOfOtherMargins(ctx context.Context, candidates *design.RowSet) (linalg.Information, error) {
	pairs, predictors, size := p.Shape.Pairs, p.Shape.Predictors, p.X.GramSize()
	placeOf := make([]int, predictors*predictors)
	for n, pair := range pairs {
		placeOf[pair[0]*predictors+pair[1]] = n
	}
	sums, err := p.X.Sweep(ctx, len(pairs)*size, func(b *design.Block, sum []float64) {
		for n := range pairs {
			clear(b.Vector(n))
		}
		add := func(i, k, l int, weight float64) {
			if min(k, l) >= 0 {
				b.Vector(placeOf[max(k, l)*predictors+min(k, l)])[i] += weight
			}
		}
		p.eachMargin(b, func(number, i, _ int, m likelihood.Margin) {
			if !candidates.Has(b.Data().Index, number) {
				add(i, m.Plus, m.Plus, 1)
				add(i, m.Minus, m.Minus, 1)
				add(i, m.Plus, m.Minus, -1)
			}
		})
		for n := range pairs {
			b.AddGram(sum[n*size:], b.Vector(n))
		}
	})
	if err != nil {
		return nil, err
	}
	return p.Shape.Information(p.X, sums), nil
}

// direction returns the raw coefficients for values of the variables.
func (s *nullSpace) direction(variables []float64) []float64 {
	direction := make([]float64, len(s.byCoefficient))
	for k, multiple := range variables {
		s.vectors[k].Null.AddTo(direction, multiple)
	}
	return direction
}

// variablesNear returns the variables whose direction agrees with some raw coefficients in the last column of each
// vector. If the coefficients are far along a direction in the space, the result is near that direction.
func (s *nullSpace) variablesNear(coef []float64) []float64 {
	order := make([]int, len(s.vectors))
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(s.vectors[b].Column, s.vectors[a].Column) })
	variables, left := make([]float64, len(order)), slices.Clone(coef)
	for _, k := range order {
		vector := s.vectors[k]
		if own := vector.Null.At(vector.Column); own != 0 {
			variables[k] = left[vector.Column] / own
			vector.Null.AddTo(left, -variables[k])
		}
	}
	return variables
}
