package reml

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/mixed"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// A random intercept is a dummy for each level, with a ridge penalty of strength φ/σ². This file adds such terms to a
// problem, and describes their estimates as those of a mixed model are described.

// AddIntercept adds a random intercept after the problem's columns. The function gives the level of each row of a part,
// counted from 1.
func (p *Problem) AddIntercept(levels int, codesOf func(part *design.Data) []int32) Term {
	ridge, columns := likelihood.PenaltyBlock{Strength: math.NaN()}, []int{-1}
	for level := range levels {
		column := p.Data.X.Columns + level
		columns = append(columns, column)
		ridge.Rows = append(ridge.Rows, linalg.Sparse{{Column: column, Value: 1}})
	}
	p.Data = p.Data.Map(func(part *design.Data) {
		part.X.Groups = append(slices.Clip(part.X.Groups), design.Group{Codes: codesOf(part), Columns: columns})
		part.X.Columns += levels
	})
	p.Penalty = append(slices.Clip(p.Penalty), ridge)
	return Term{Columns: columns[1:], Blocks: []int{len(p.Penalty) - 1}}
}

// SplitIntercepts returns the estimate of all the random intercepts, and the covariance of the working coefficients
// before them. Both are at the given dispersion.
func (s *Solution) SplitIntercepts(
	ctx context.Context, terms []Term, dispersion float64,
) (*mixed.Estimate, *linalg.Covariance, error) {
	size := terms[0].Columns[0]
	given, err := s.covarianceGiven(ctx, size)
	if err != nil {
		return nil, nil, err
	}
	mean, err := likelihood.MeanResponse(ctx, s.X.Data(), s.Family)
	if err != nil {
		return nil, nil, err
	}
	e := &mixed.Estimate{Parameters: len(terms), MeanResponse: mean, Root: zeroMatrix(len(terms), len(terms))}
	for a, term := range terms {
		s.describeIntercept(e, a, term, given, dispersion)
		if e.Root[a][a] > 0 && !s.Family.IsLinear() {
			direction := mixed.Direction{Coef: make([]float64, size), Root: zeroMatrix(len(terms), len(terms))}
			direction.Root[a][a] = e.Root[a][a] * s.logStdDevError(term)
			e.Directions = append(e.Directions, direction)
		}
	}
	e.Sensitivity = s.sensitivity(terms, size, given)
	elements := make([]float64, 0, size*size)
	for a := range size {
		for b := range size {
			elements = append(elements, dispersion*s.Covariance.At(a, b))
		}
	}
	return e, linalg.DenseCovariance(size, elements), nil
}

func zeroMatrix(rows, columns int) [][]float64 {
	matrix := make([][]float64, rows)
	for i := range matrix {
		matrix[i] = make([]float64, columns)
	}
	return matrix
}

// covarianceGiven returns the covariance of the later coefficients if so many of the first were known.
func (s *Solution) covarianceGiven(ctx context.Context, known int) (*linalg.Covariance, error) {
	l := likelihood.Likelihood{X: s.X, Shape: likelihood.Single(len(s.Coef)), Penalty: s.penalty}
	plain := &solver.Sum{Score: make([]float64, len(s.Coef)), Information: &linalg.System{Information: s.information}}
	system, fixed := likelihood.System(penalised(l, plain, s.Working()).Information), make([]bool, len(s.Coef))
	for column := range known {
		fixed[column] = true
	}
	ok, err := system.Factorize(ctx, fixed, minPivot)
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, errCollinear
	}
	return system.Cholesky.Inverse(ctx)
}

// describeIntercept appends effect a to an estimate.
func (s *Solution) describeIntercept(
	e *mixed.Estimate, a int, term Term, given *linalg.Covariance, dispersion float64,
) {
	// The search runs in the log of a strength, so it only comes near a variance of zero.
	const negligibleEDF = 1e-5
	variance := s.RestrictedDispersion / s.Strengths[term.Blocks[0]]
	modes := lists.Map(term.Columns, func(column int) float64 { return s.Coef[column] })
	conditional := lists.Map(term.Columns, func(column int) float64 { return dispersion * given.At(column, column) })
	if s.EDF(term) < negligibleEDF {
		variance = 0
		vec.Fill(modes, 0)
		vec.Fill(conditional, 0)
	}
	var empty []int32
	for level, column := range term.Columns {
		if s.information.At(column, column) == 0 {
			empty = append(empty, int32(level))
		}
	}
	e.Root[a][a] = math.Sqrt(variance)
	e.Shares = append(e.Shares, variance)
	e.Modes = append(e.Modes, modes)
	e.Empty = append(e.Empty, empty)
	e.Conditional = append(e.Conditional, append(make([][]float64, a), conditional))
}

// logStdDevError returns the standard error of log σ. The information for log σ² is half the trace of the square of the
// term's block of the hat matrix, of which this takes the diagonal.
func (s *Solution) logStdDevError(term Term) float64 {
	strength, trace := s.Strengths[term.Blocks[0]], 0.0
	for _, column := range term.Columns {
		own := 1 - strength*s.Covariance.At(column, column)
		trace += own * own
	}
	return 1 / math.Sqrt(2*trace)
}

// sensitivity returns the derivative of each mode by each of the first so many working coefficients: by term,
// coefficient and level.
func (s *Solution) sensitivity(terms []Term, size int, given *linalg.Covariance) [][][]float64 {
	derivatives, cross := make([][][]float64, len(terms)), make([]float64, len(s.Coef))
	for j := range size {
		for column := size; column < len(cross); column++ {
			cross[column] = -s.information.At(column, j)
		}
		changes := given.Times(cross)
		for a, term := range terms {
			own := lists.Map(term.Columns, func(column int) float64 { return changes[column] })
			derivatives[a] = append(derivatives[a], own)
		}
	}
	return derivatives
}
