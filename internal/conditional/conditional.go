// Package conditional fits the exact conditional logit (Breslow and Day 1980; Chamberlain 1980).
//
// A logistic model with an intercept for each small stratum gives slopes that are too large. Given the number of cases
// in a stratum, the likelihood no longer depends on its intercept. That conditional likelihood gives consistent slopes.
package conditional

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/solver"
)

// maxWork bounds the multiplications of a pass, which are the trials times the cases of each stratum, times the square
// of the slopes.
const maxWork = 2e10

// minPivot is far below the pivots of columns that the fit with intercepts did not find aliased.
const minPivot = 1e-14

// A Result is the maximum of the conditional likelihood.
type Result struct {
	// Coef has the raw coefficients of the slopes, and zero for one that was left out.
	Coef       []float64
	Covariance *linalg.Covariance
	// Deviance and NullDeviance are minus twice the conditional log-likelihood, at the estimates and at zero.
	Deviance, NullDeviance float64
	History                []solver.Iteration
	Passes                 int
}

// Fit maximises the conditional likelihood, given the logistic fit in which the one factor of the strata is absorbed.
//
// The two likelihoods have the same aliased slopes and the same directions of recession, so it takes those from that
// fit, and leaves out the same rows. The rows are in memory, and their weights are whole numbers of trials.
func Fit(ctx context.Context, absorbed *fit.Solution, settings fit.Settings) (*Result, error) {
	rows, err := newStrata(absorbed.X)
	if err != nil {
		return nil, err
	}
	settings.Start, err = settings.StartFor(absorbed.X.Data().X, len(absorbed.Coef))
	if err != nil {
		return nil, err
	}
	history := &solver.History{Progress: settings.Progress, Passes: absorbed.Passes}
	at, err := rows.maximise(ctx, absorbed.LeftOut[:rows.slopes], settings.WithDefaults(), history)
	if err != nil {
		return nil, err
	}
	inverse, err := at.LatestInformation().(*linalg.System).Cholesky.Inverse(ctx)
	if err != nil {
		return nil, err
	}
	// The strata that the slopes separate are left out above, but they count in the model with no slopes.
	all, err := absorbed.X.Data().Matrix(nil)
	if err != nil {
		return nil, err
	}
	null, err := nullDeviance(ctx, all)
	return &Result{at.Along(1), inverse, at.Deviance, null, history.Iterations, history.Passes}, err
}

// maximise searches from the start of the settings and, if there is none or it leads nowhere, from zero.
func (s *strata) maximise(
	ctx context.Context, leftOut []bool, settings fit.Settings, history *solver.History,
) (at *solver.Point, err error) {
	if settings.Method == "" || settings.Method == solver.Auto {
		settings.Method = solver.IRLS
	}
	if err := settings.Method.Validate(); err != nil {
		return nil, err
	}
	search := solver.Search{
		Objective: s, Method: settings.Method, Tolerance: settings.Tolerance, MaxIterations: settings.MaxIterations,
		Properties: solver.Properties{Reported: solver.Observed, Canonical: true, UnitDispersion: true},
		Fixed:      leftOut, MinPivot: minPivot, Persistent: true, History: history,
	}
	starts := [][]float64{make([]float64, s.slopes)}
	if settings.Start != nil {
		given := make([]float64, s.slopes)
		for j := range given {
			if !leftOut[j] {
				given[j] = settings.Start[j]
			}
		}
		starts = slices.Insert(starts, 0, given)
	}
	for _, start := range starts {
		at, err = search.Start(ctx, start, nil)
		if err == nil {
			at, err = search.Minimize(ctx, at)
		}
		if !solver.IsFailure(err) {
			return at, err
		}
	}
	failure := &solver.ConvergenceError{Reason: err.Error(), Deviance: math.NaN(), History: history.Iterations}
	if at != nil {
		failure.Coef, failure.Deviance = at.Beta, at.Deviance
	}
	return nil, failure
}

func nullDeviance(ctx context.Context, x *design.Matrix) (float64, error) {
	rows, err := newStrata(x)
	if err != nil {
		return 0, err
	}
	sum, err := rows.Pass(ctx, make([]float64, rows.slopes), solver.NoCurvature)
	if err != nil {
		return 0, err
	}
	return sum.Deviance, nil
}

func errTooLarge(trials, cases float64) error {
	return fmt.Errorf("the strata are too large for a conditional fit: one has %.0f cases in %.0f trials; "+
		"with strata so large the ordinary fit has little bias, so fit without the conditional option", cases, trials)
}
