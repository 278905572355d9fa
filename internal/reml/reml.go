// Package reml fits a GLM whose penalties have strengths that are not known, and whose coefficients may be held to
// one sign: the models of smooth and monotone terms.
//
// The strengths λ, with any dispersion and family parameter, maximise Laplace's approximation to the restricted
// likelihood (Wood 2011). Less a constant, minus twice its log is
//
//	(D + βᵀSβ)/φ - 2ℓₛ(φ) + log|XᵀWX + S| - log|S|₊ - M·log(2πφ)
//
// for the deviance D, the saturated log-likelihood ℓₛ, the penalty S = ΣλⱼSⱼ, the observed weights W and the number M
// of coefficients with no penalty. Passes over the rows are slow, so the search runs on a working model that needs none
// (working.go), and a trust region limits its steps to where that model holds (search.go).
package reml

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/solver"
)

// A Problem is a model with its data.
type Problem struct {
	Data   design.Data
	Family family.Family
	// Penalty has a strength of NaN in each block for which it is to be estimated, and no targets. The rows of a block
	// are independent, and two blocks share a column only through rows of one element.
	Penalty likelihood.Penalty
	// Signs has 1 for each coefficient that must not be negative, and -1 for each that must not be positive.
	Signs linalg.Sparse

	// record keeps η for the solution. The fits with and without ties share it, since only the last is returned.
	record *likelihood.Record
}

// A Solution is the answer to a [Problem].
type Solution struct {
	*fit.Solution
	// Strengths has the λ of each block of the penalty.
	Strengths []float64
	// Criterion is minus twice the restricted log-likelihood, less a constant. It is NaN if there is no penalty.
	// It is that of the model without the signs, like the strengths and RestrictedDispersion.
	Criterion            float64
	RestrictedDispersion float64
	// Redundant lists the blocks whose columns the unpenalised ones span. The data say nothing of their strengths,
	// which are set so high that the blocks vanish.
	Redundant []int
	// Tied lists the coefficients that their sign holds at zero. The rest of the solution is that of the model without
	// them.
	Tied []int

	penalty     likelihood.Penalty // at the strengths
	information linalg.Information // XᵀWX, of the working columns
}

// The errors that a user can mend.
var (
	errTooFewRows = errors.New("there are no more rows than coefficients without a penalty; drop a term")
	errOnBoundary = errors.New("a smooth term takes the fitted means to the edge of their valid range; " +
		"use a link that has no edge, such as the log for counts or the logit for probabilities")
	errSeparated = fmt.Errorf("%w: a smooth term or a random intercept can predict every response perfectly, so its "+
		"smoothness or variance has no estimate; state the smoothness, as in s(x, sp = 1), or drop a term",
		separation.ErrComplete)
	errCollinear = errors.New("a smooth or monotone term repeats what other terms already model; remove one of them")
)

// Fit solves a problem.
func Fit(ctx context.Context, problem Problem, settings fit.Settings) (s *Solution, err error) {
	defer parallel.Catch(&err)
	if err := checkSize(problem); err != nil {
		return nil, err
	}
	settings, problem.record = settings.WithDefaults(), new(likelihood.Record)
	problem.Signs = slices.DeleteFunc(slices.Clone(problem.Signs), func(sign linalg.Entry) bool {
		return slices.Contains(problem.Data.Drop, sign.Column)
	})
	history := &solver.History{Progress: settings.Progress}
	if len(problem.Signs) > 0 {
		s, err = fitWithSigns(ctx, problem, settings, history)
	} else {
		s, err = fitFreely(ctx, problem, settings, history)
	}
	if (err == nil || solver.IsFailure(err)) && endsInPerfectFit(problem, history) {
		// Proportions that lie exactly on a curve have such a fit too, but their range is narrower.
		least, most, err := problem.Data.ResponseRange(ctx)
		if err != nil || least == 0 && most == 1 {
			return nil, cmp.Or(err, errSeparated)
		}
	}
	if solver.IsFailure(err) {
		return nil, explain(err, problem.Family, history)
	}
	return s, err
}

// explain turns a failure of the solver into an error for the user.
func explain(failure error, fam family.Family, history *solver.History) error {
	switch {
	case likelihood.HasBound(fam.Predictors()) && !errors.Is(failure, solver.ErrIterationLimit):
		return errOnBoundary
	case errors.Is(failure, solver.ErrSingular):
		return errCollinear
	}
	return &solver.ConvergenceError{Reason: failure.Error(), Deviance: math.NaN(), History: history.Iterations}
}

// endsInPerfectFit reports whether a search for the strengths has ended with a perfect fit to a binomial response.
// The criterion then only improves as they go to zero.
func endsInPerfectFit(problem Problem, history *solver.History) bool {
	const perfect = 0.1 // One row on the wrong side of one half would add 1.39 to the deviance.
	steps := history.Iterations
	estimated := slices.ContainsFunc(problem.Penalty, func(b likelihood.PenaltyBlock) bool {
		return math.IsNaN(b.Strength)
	})
	return estimated && problem.Family.IsBinomial() && len(steps) > 0 && steps[len(steps)-1].Deviance < perfect
}

// checkSize bounds a search whose every step takes the cube of the columns outside the largest factor.
func checkSize(problem Problem) error {
	const maxColumns = 2000
	largest := 0
	for _, g := range problem.Data.X.Groups {
		largest = max(largest, len(g.Columns)-1)
	}
	if columns := problem.Data.X.Columns - largest; columns > maxColumns {
		return fmt.Errorf("beside its largest factor the model has %d columns, and with smooth or monotone terms the "+
			"limit is %d; lower k, merge levels, or use splines such as ns(x, df = 4)", columns, maxColumns)
	}
	return nil
}

// fitFreely solves a problem without regard to its signs.
func fitFreely(
	ctx context.Context, problem Problem, settings fit.Settings, history *solver.History,
) (*Solution, error) {
	penalty := newPenalty(problem)
	if penalty.rank() == 0 {
		plain, err := fit.Fit(ctx, fit.Problem{Data: problem.Data, Family: problem.Family}, settings)
		if err != nil {
			return nil, err
		}
		return &Solution{
			Solution: plain, Strengths: penalty.strengths(nil), Criterion: math.NaN(), RestrictedDispersion: math.NaN(),
			penalty: penalty.at(nil),
		}, nil
	}
	s, err := newSearch(ctx, problem, penalty, settings, history)
	if err != nil {
		return nil, err
	}
	best, err := s.maximise()
	if err != nil {
		return nil, err
	}
	return s.solution(best)
}
