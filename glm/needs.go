package glm

import (
	"context"
	"fmt"
)

// A need is a set of things that an operation needs of a model. Each component of the model's kind says which of them
// it lacks.
type need uint

const (
	needsRows         need = 1 << iota // the training rows, in memory or in a spool
	needsRowsInMemory                  // the training rows, in memory
	needsStreaming                     // a fit that can read its rows a part at a time

	needsPrediction    // a prediction of any kind
	needsMean          // a prediction that is one number for each row
	needsClasses       // a prediction that is a probability for each class
	needsOnePredictor  // a GLM in the strict sense: one linear predictor, a link and a variance function
	needsLeverage      // the diagonal of the hat matrix
	needsSeparableMean // a mean that depends on the terms only through the first linear predictor

	needsCountProbability // the probability of a count in a new row, from its linear predictors alone
	needsRowErrors        // a standard error for the linear predictor of a row
	needsResampling       // a fit to some of the rows, or to a resample of them
	// needsIndependentRows is a likelihood in which the rows are independent, given the coefficients.
	needsIndependentRows

	needsCovariance        // standard errors of some kind
	needsSandwich          // scores from which to make a robust covariance
	needsMaximumLikelihood // deviances whose differences are likelihood-ratio statistics
	needsProfile           // an objective to profile; see [profiler]

	needsModelCovariance // no robust covariance
	needsInterior        // a maximum that is not on the boundary of the valid means
)

// any reports whether the two sets have a need in common.
func (n need) any(of need) bool { return n&of != 0 }

func notApplicable(what, why string) error {
	return fmt.Errorf("%s %w: %s", what, ErrNotApplicable, why)
}

// requires returns an error that says why an operation does not apply to the model, if it does not.
func (m *Model) requires(what string, needs need) error {
	if err := m.storage.missingRows(what, needs); err != nil {
		return err
	}
	switch why := m.refusal(needs); {
	case why != "":
		return notApplicable(what, why)
	case needs.any(needsModelCovariance) && m.est.Robust != "":
		return notApplicable(what, "it rests on the likelihood, and would ignore the robust covariance; "+
			"use Wald intervals, and the Wald tests of Anova or DropOne (glm anova)")
	case needs.any(needsInterior) && m.est.Boundary != nil:
		return notApplicable(what, "the maximum lies on the boundary of the valid means; use "+m.boundaryRemedy())
	}
	return nil
}

// has reports whether the model has all that an operation needs.
func (m *Model) has(needs need) bool { return m.requires("", needs) == nil }

func (m *Model) boundaryRemedy() string {
	if m.family.IsBinomial() && m.family.Link().Name() == "log" {
		return "profile intervals or the bootstrap, " +
			"or for risk ratios the modified Poisson: the Poisson family with Robust or Cluster"
	}
	return "profile intervals or the bootstrap, which takes Cluster"
}

// requiresRows is requires for an operation that reads the training predictors, which the user may have changed since
// the fit. They must be in memory, unless the needs include needsRows.
func (m *Model) requiresRows(ctx context.Context, what string, needs need) error {
	if !needs.any(needsRows) {
		needs |= needsRowsInMemory
	}
	if err := m.requires(what, needs); err != nil {
		return err
	}
	return m.frame.storage.verify(func() error { return m.solution.Unchanged(ctx) })
}
