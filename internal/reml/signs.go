package reml

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

const errTiesUnsettled solver.Failure = "the ties of a monotone term do not settle"

// fitWithSigns returns the maximum under the signs, at the strengths that are best without them. It finds which
// coefficients the signs hold at zero, and then fits the model without those.
func fitWithSigns(
	ctx context.Context, problem Problem, settings fit.Settings, history *solver.History,
) (*Solution, error) {
	free, err := fitFreely(ctx, problem, settings, history)
	var separated error
	if errors.Is(err, separation.ErrComplete) {
		// The signs may forbid the direction of separation. The strengths then come from the other terms.
		separated = err
		penalised, others := newPenalty(problem).columns(), problem
		for _, sign := range problem.Signs {
			if !slices.Contains(penalised, sign.Column) {
				others.Data.Drop = append(slices.Clip(others.Data.Drop), sign.Column)
			}
		}
		free, err = fitFreely(ctx, others, settings, history)
	}
	if err != nil {
		return nil, err
	}
	for _, alias := range free.Aliases {
		if slices.ContainsFunc(alias.Null, func(e linalg.Entry) bool { return problem.Signs.At(e.Column) != 0 }) {
			return nil, errCollinear // Another term could undo the constraint.
		}
	}
	problem.Penalty = slices.Clone(problem.Penalty)
	for b, strength := range free.Strengths {
		problem.Penalty[b].Strength = strength
	}
	penalised := !math.IsNaN(free.Criterion)
	if penalised {
		problem.Family = free.Family.Known()
	}
	s := free
	for round := 0; separated != nil || len(free.violations(problem.Signs)) > 0; round++ {
		if round == maxRounds {
			return nil, errTiesUnsettled
		}
		known, before := problem, s.Tied
		known.Family = s.Family.Known()
		tied, err := findTies(ctx, known, settings, history)
		if separated != nil && solver.IsFailure(err) {
			return nil, separated
		}
		if err != nil {
			return nil, err
		}
		s, err = fitWithTies(ctx, problem, tied, settings, history)
		if err != nil {
			return nil, err
		}
		// A new estimate of θ or of the power can change the ties.
		if !problem.Family.Parameter().Estimated || slices.Equal(s.Tied, before) {
			break
		}
	}
	if penalised {
		s.Family, s.Strengths, s.Redundant = free.Family, free.Strengths, free.Redundant
		s.Criterion, s.RestrictedDispersion = free.Criterion, free.RestrictedDispersion
	}
	return s, nil
}

// violations lists the coefficients that have the wrong sign.
func (s *Solution) violations(signs linalg.Sparse) (columns []int) {
	for _, sign := range signs {
		value := s.Coef[sign.Column]
		if s.Separation != nil {
			if limit, ok := s.Separation.Limits[sign.Column]; ok {
				value = limit
			}
		}
		if !(sign.Value*value >= 0) {
			columns = append(columns, sign.Column)
		}
	}
	return columns
}

// fitWithTies fits the model with some coefficients at zero. One that rounding leaves on the wrong side, or that the
// data do not determine, joins them.
func fitWithTies(
	ctx context.Context, problem Problem, tied []int, settings fit.Settings, history *solver.History,
) (*Solution, error) {
	settings.Start = nil
	for {
		own := problem
		own.Data.Drop = slices.Concat(problem.Data.Drop, tied)
		s, err := fitFreely(ctx, own, settings, history)
		if err != nil {
			return nil, err
		}
		wrong := s.violations(problem.Signs)
		if len(wrong) == 0 {
			s.Tied = slices.Sorted(slices.Values(tied))
			return s, nil
		}
		tied = append(slices.Clip(tied), wrong[0])
	}
}

// findTies maximises under the signs by sequential quadratic programming, and lists the coefficients that end at zero.
func findTies(ctx context.Context, problem Problem, settings fit.Settings, history *solver.History) ([]int, error) {
	// An estimate may be infinite. At this tolerance the search stops before the weights of its rows are lost in
	// rounding.
	const tolerance = 1e-12
	columns := lists.Map(problem.Signs, func(sign linalg.Entry) int { return sign.Column })
	s, err := newSearch(ctx, problem, newPenalty(problem), settings, history, columns...)
	if err != nil {
		return nil, err
	}
	at, err := s.newton(signedObjective{s.likelihoodAt(problem.Family, nil), problem.Signs}, tolerance, s.start)
	if err != nil {
		return nil, err
	}
	beta := at.Along(1)
	return slices.DeleteFunc(columns, func(column int) bool { return beta[column] != 0 }), nil
}

// A signedObjective is a penalised deviance whose domain is the coefficients with the right signs.
type signedObjective struct {
	likelihood.Likelihood
	signs linalg.Sparse
}

func (o signedObjective) Pass(ctx context.Context, beta []float64, curvature solver.Curvature) (*solver.Sum, error) {
	if slices.ContainsFunc(o.signs, func(sign linalg.Entry) bool { return sign.Value*beta[sign.Column] < 0 }) {
		return solver.Outside(), nil
	}
	sum, err := o.Likelihood.Pass(ctx, beta, curvature)
	if err == nil && sum.Information != nil {
		sum.Information = &signedSystem{
			System: likelihood.System(sum.Information), signs: o.signs, beta: beta, sum: sum,
		}
	}
	return sum, err
}

// A signedSystem gives the solver the Newton step that keeps the signs, in place of the plain one.
type signedSystem struct {
	*linalg.System
	signs linalg.Sparse
	beta  []float64
	sum   *solver.Sum
	step  []float64
}

// Solve returns the step for the score of the system's own pass.
func (q *signedSystem) Solve([]float64) []float64 { return slices.Clone(q.step) }

// Factorize solves the quadratic programme, by the active set method of Lawson and Hanson (1974, chapter 23).
func (q *signedSystem) Factorize(ctx context.Context, fixed []bool, minPivot float64) (ok bool, err error) {
	q.step = make([]float64, len(q.beta))
	held := slices.Clone(fixed)
	for _, sign := range q.signs {
		held[sign.Column] = q.beta[sign.Column] == 0
	}
	// Each round lowers the objective, so a step that is cut short by this limit is still a descent.
	const roundsPerSign = 10
	for range roundsPerSign * (len(q.signs) + 1) {
		ok, err := q.System.Factorize(ctx, held, minPivot)
		if !ok || err != nil {
			return false, err
		}
		blocking := q.advance(q.System.Solve(q.residual()))
		if blocking >= 0 {
			held[blocking] = true
			continue
		}
		released := q.bestToRelease(held)
		if released < 0 {
			break
		}
		held[released] = false
	}
	return true, nil
}

// residual returns the score after the step.
func (q *signedSystem) residual() []float64 { return linalg.Difference(q.sum.Score, q.Times(q.step)) }

// advance adds as much of a move to the step as the signs allow. It returns the column that stops it, or -1.
func (q *signedSystem) advance(move []float64) (blocking int) {
	length, blocking := 1.0, -1
	for _, sign := range q.signs {
		j := sign.Column
		if reach := -(q.beta[j] + q.step[j]) / move[j]; sign.Value*move[j] < 0 && reach < length {
			length, blocking = reach, j
		}
	}
	vec.AddScaled(q.step, q.step, length, move)
	for _, sign := range q.signs {
		if j := sign.Column; j == blocking || sign.Value*(q.beta[j]+q.step[j]) < 0 {
			q.step[j] = -q.beta[j]
		}
	}
	return blocking
}

// bestToRelease returns the held column whose release would gain most, or -1 if none would gain more than rounding.
func (q *signedSystem) bestToRelease(held []bool) int {
	const negligible = 1e-20 // of the deviance
	residual := q.residual()
	best, most := -1, negligible*q.sum.Magnitude()+q.sum.Noise
	for _, sign := range q.signs {
		j := sign.Column
		if gain := residual[j] * residual[j] / q.At(j, j); held[j] && sign.Value*residual[j] > 0 && gain > most {
			best, most = j, gain
		}
	}
	return best
}
