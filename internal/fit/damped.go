package fit

import (
	"context"
	"math"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/solver"
)

// columnScales describe the working columns of a joint model matrix.
type columnScales struct {
	x       *design.Matrix
	squares []float64 // the mean square of each column
	// constant has, in each section, the coefficients whose predictor is nearest to 1.
	constant []float64
	weight   float64 // of all rows
}

// measureColumns sets t.columns, unless they are up to date.
func (t *twoPart) measureColumns() error {
	if t.columns != nil && t.columns.x == t.X {
		return nil
	}
	gram, err := t.X.WeightedGram(t.ctx, nil)
	if err != nil {
		return err
	}
	size := t.X.ScoreSize()
	sums, err := t.X.Sweep(t.ctx, size+1, func(b *design.Block, sum []float64) {
		weights := likelihood.Weights(b)
		for i, weight := range weights {
			sum[size] += weight
			weights[i] = min(math.Ceil(weight), 1) // The sums are over the rows that take part, without their weights.
		}
		b.AddScore(sum, likelihood.Weighted(b, weights, weights))
	})
	if err != nil {
		return err
	}
	factor, err := gram.Factor(t.ctx, t.skip, linalg.PivotAbove(minPivot))
	if err != nil {
		return err
	}
	t.columns = &columnScales{x: t.X, constant: factor.Solve(t.X.Score(sums)), weight: sums[size]}
	for j := range t.skip {
		t.columns.squares = append(t.columns.squares, gram.At(j, j)/float64(t.X.Fitted()))
	}
	return nil
}

func (t *twoPart) sectionOf(column int) int { return design.SectionOf(t.X.Spec().Sections, column) }

// setConstant sets the coefficients of predictor k so that it is as near to a value as its columns allow.
func (t *twoPart) setConstant(beta []float64, k int, value float64) {
	for j := range beta {
		if t.sectionOf(j) == k {
			beta[j] = value * t.columns.constant[j]
		}
	}
}

// A damped objective has a multiple of the columns' mean squares added to its information (Levenberg 1944). The
// multiple is in proportion to the score, which bounds the change in the predictors, and vanishes at a maximum. A plain
// Newton step often leaps to where the probability of an extra zero is all but 0, and the likelihood is too flat to
// lead back. Where the matrix is still not positive definite, its diagonal is enlarged too (Marquardt 1963).
type damped struct {
	likelihood.Likelihood
	kind *twoPart
}

const (
	// A step changes the predictors by at most minRadius in root mean square, plus radiusShare of their own size. So
	// they can grow geometrically towards a limit.
	minRadius, radiusShare = 1.5, 0.7
	// The diagonal is enlarged by minInflation times its size, and then by inflationGrowth times as much, and so on.
	minInflation, inflationGrowth, maxInflations = 1e-9, 8, 24
	// minDamping, as a share of the total weight, keeps a coefficient still on which the likelihood no longer depends.
	minDamping = 1e-15
)

// Pass is part of [solver.Objective].
func (d damped) Pass(ctx context.Context, beta []float64, curvature solver.Curvature) (*solver.Sum, error) {
	sum, err := d.Likelihood.Pass(ctx, beta, curvature)
	if err != nil || sum.Information == nil {
		return sum, err
	}
	t, fixed := d.kind, d.kind.fixed()
	scales := make([]float64, len(beta))
	slope, size := 0.0, 0.0
	for j, square := range t.columns.squares {
		if t.sectionOf(j) == 0 {
			square /= t.meanUnit * t.meanUnit
		} else {
			size += square * beta[j] * beta[j]
		}
		if !fixed[j] && square > 0 {
			scales[j] = square
			slope += sum.Score[j] * sum.Score[j] / square
		}
	}
	damping := math.Sqrt(slope)/(minRadius+radiusShare*math.Sqrt(size)) + minDamping*t.columns.weight
	information := likelihood.System(sum.Information)
	for j, scale := range scales {
		scales[j] = math.Abs(information.At(j, j)) + damping*scale
		information.Add(j, j, damping*scale)
	}
	inflation := minInflation
	for round := range maxInflations {
		ok, err := information.Factorize(ctx, fixed, minPivotOfUnknownRank)
		if err != nil || ok && round == 0 {
			return sum, err
		}
		// One more round after the matrix has become positive definite keeps it well away from singular.
		for j, scale := range scales {
			information.Add(j, j, inflation*scale)
		}
		if ok {
			break
		}
		inflation *= inflationGrowth
	}
	return sum, nil
}
