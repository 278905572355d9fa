package solver

import (
	"math"
	"slices"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/vec"
)

// A row's class is set against each rival by a margin, a difference of two
// predictors: every other class of a multinomial model, or the classes above and
// those below in an ordinal one. Classes are separated if some direction widens
// a margin and narrows none. Margins are numbered row·Count + rival.

// margin returns the predictors whose difference it is, with -1 for none, and whether there is such a rival.
func (c Classes) margin(class, rival int) (plus, minus int, exists bool) {
	switch {
	case !c.Ordinal:
		return class - 1, rival - 1, class != rival
	case rival > class:
		return class, -1, rival == class+1
	}
	return -1, rival, rival == class-1
}

// eachMargin visits the margins of a block's rows.
func (f classFit) eachMargin(b *design.Block, visit func(number, i, rival, plus, minus int)) {
	f.eachRowIn(b.From, b.From+b.Len, func(row int) {
		for rival := range f.Count {
			if plus, minus, exists := f.margin(int(f.Y[row]), rival); exists {
				visit(row*f.Count+rival, row-b.From, rival, plus, minus)
			}
		}
	})
}

// checkSeparation decides exactly whether the classes are separated. The suspects
// are the margins whose rival has all but vanished at a point; if thorough, all are.
func (f classFit) checkSeparation(at *point, thorough bool) error {
	if f.penalty.Prior != nil {
		return nil
	}
	suspects, err := f.suspects(at, thorough && (at == nil || f.isSmall()))
	if err != nil || len(suspects) == 0 {
		return err
	}
	space, err := narrow(f.ctx, suspects, f.nullSpace)
	if err != nil || space == nil {
		return err
	}
	direction, limits, err := space.limits(f.ctx, true)
	if err != nil {
		return err
	}
	return &SeparationError{culprits(limits, direction, f.Column, f.X.Intercept), []design.Sparse{direction}}
}

func (f classFit) suspects(at *point, all bool) (numbers []int, err error) {
	beta := make([]float64, f.Size())
	if at != nil {
		beta = at.beta
	}
	l, arranged, byBlock := f.objective(f.x), f.Arrange(f.x, beta), make([][]int, len(f.Y)/vec.Lanes+1)
	_, err = f.x.Sweep(f.ctx, 0, func(b *design.Block, _ []float64) {
		t := l.terms(b, arranged, f.Count)
		p, rarest := t.curvature, 1.0
		f.Probabilities(p, t.u, t.spare)
		for _, probabilities := range p {
			least, _ := vec.Range(probabilities)
			rarest = min(rarest, least)
		}
		const vanished = 1e-7
		if found := &byBlock[b.From/vec.Lanes]; all || !(rarest > vanished) {
			f.eachMargin(b, func(number, i, rival, _, _ int) {
				if all || !(p[rival][i] > vanished) {
					*found = append(*found, number)
				}
			})
		}
	})
	return slices.Concat(byBlock...), err
}

// nullSpace returns the directions that move no margin but the suspects, or nil if there is none.
func (f classFit) nullSpace(suspects []int) (*nullSpace, error) {
	pairs, size := f.pairs(), f.x.GramSize()
	placeOf := make([]int, f.Count*f.Count)
	for n, pair := range pairs {
		placeOf[pair[0]*f.Count+pair[1]] = n
	}
	sums, err := f.x.Sweep(f.ctx, len(pairs)*size, func(b *design.Block, sum []float64) {
		for n := range pairs {
			clear(b.Vector(n))
		}
		next, _ := slices.BinarySearch(suspects, b.From*f.Count)
		f.eachMargin(b, func(number, i, _, plus, minus int) {
			if next < len(suspects) && suspects[next] == number {
				next++
				return
			}
			for k, pair := range [3][2]int{{plus, plus}, {minus, minus}, {max(plus, minus), min(plus, minus)}} {
				if pair[1] >= 0 {
					b.Vector(placeOf[pair[0]*f.Count+pair[1]])[i] += [3]float64{1, 1, -1}[k]
				}
			}
		})
		for n := range pairs {
			b.AddGram(sum[n*size:], b.Vector(n))
		}
	})
	if err != nil {
		return nil, err
	}
	factor, err := f.gram(f.x, sums).Cholesky(f.ctx, f.skipped(), 1e-11)
	if err != nil || len(factor.Lost) == 0 {
		return nil, err
	}
	basis, nulls := f.basis(f.x.Basis()), make([]design.Alias, len(factor.Lost))
	return newNullSpace(suspects, nulls, f.Size(), func(k int, moves []float64) error {
		null := factor.Residual(factor.Lost[k])
		nulls[k].Null = design.SparseOf(withoutNoise(basis.Raw(null), 1e-13))
		err := f.marginMoves(moves, suspects, null)
		withoutNoise(moves, 1e-10)
		return err
	})
}

// marginMoves sets how far a direction, in working coefficients, moves each of some margins.
func (f classFit) marginMoves(moves []float64, margins []int, direction []float64) error {
	l, arranged := f.objective(f.x), f.Arrange(f.x, direction)
	l.Offset = nil
	_, err := f.x.Sweep(f.ctx, 0, func(b *design.Block, _ []float64) {
		t := l.terms(b, arranged, 0)
		clear(t.logProbability)
		u := append([][]float64{t.logProbability}, t.u...) // with zeros for no predictor
		first, _ := slices.BinarySearch(margins, b.From*f.Count)
		for k := first; k < len(margins) && margins[k] < (b.From+b.Len)*f.Count; k++ {
			row := margins[k] / f.Count
			plus, minus, _ := f.margin(int(f.Y[row]), margins[k]%f.Count)
			moves[k] = u[plus+1][row-b.From] - u[minus+1][row-b.From]
		}
	})
	return err
}

// withoutNoise zeroes the values that are below a share of the largest.
func withoutNoise(values []float64, share float64) []float64 {
	least, most := vec.Range(values)
	for i, v := range values {
		if math.Abs(v) < share*max(-least, most) {
			values[i] = 0
		}
	}
	return values
}
