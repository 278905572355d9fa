package fit

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/solver"
)

// A mixture's likelihood has several local maxima, and many of them are limits. So a two-part fit compares damped
// searches from several starts by their deviance alone, which converges at a limit too. Only then does it ask whether
// the best one is a limit.

const (
	// A damped search stops at a decrement of exploreTolerance, as a share of the deviance.
	exploreTolerance     = 1e-11
	maxExploreIterations = 150
	// sampleTolerance takes its place on a sample, where it is enough to tell the maxima apart.
	sampleTolerance = 1e-9
	// sameDeviance is the difference in deviance within which two searches have found the same maximum.
	sameDeviance = 1e-5
	// toleranceMargin is the factor between the error of a search and a difference in deviance that is clearly real.
	toleranceMargin = 100
	// A further predictor is well determined if its standard error is below this, in root mean square over the rows.
	wellDetermined = 0.35
)

// An exploration keeps the highest maximum of several damped searches.
type exploration struct {
	*twoPart
	rows likelihood.Likelihood // all, or a sample
	// tolerance is that of each search, and history takes their iterations.
	tolerance float64
	history   *solver.History

	best    *solver.Point
	failure error       // of the search that reached the best point
	maxima  [][]float64 // the distinct ones, in the order in which they were found
	values  []float64   // their deviances
}

// solveDirectly returns the highest maximum, at its limit if it is one.
func (t *twoPart) solveDirectly() (*solver.Point, error) {
	t.retries = maxRetries // The damped searches leave nothing else to try.
	if !t.rankKnown {
		if _, err := t.findRank(); err != nil {
			return nil, err
		}
	}
	if err := t.measureColumns(); err != nil {
		return nil, err
	}
	e := &exploration{twoPart: t, rows: t.Likelihood, tolerance: exploreTolerance, history: t.history}
	if err := e.explore(); err != nil {
		return nil, err
	}
	switch {
	case e.best == nil:
		return nil, solver.ErrInvalidStart
	case e.failure != nil && !t.model.IsDiscrete():
		return e.best, t.explainFailure(e.best, e.failure)
	case errors.Is(e.failure, solver.ErrIterationLimit) && t.settings.MaxIterations < solver.DefaultMaxIterations:
		return e.best, e.failure
	case t.settings.Hold != nil && t.settings.Draft: // A profile needs only the deviance.
		return e.best, nil
	}
	return t.converge(e.best)
}

func (*twoPart) isDirect() bool { return true }

// isDone reports whether a maximum has been found, and no other can exist or is wanted.
func (e *exploration) isDone() bool { return e.best != nil && (e.settings.Local || e.isUnique()) }

// explore tries ever more starts, until it is clear that no other maximum is likely.
func (e *exploration) explore() error {
	if raw := e.settings.Start; raw != nil {
		if err := e.try(e.givenStart(raw)); err != nil || e.isDone() {
			return err
		}
	}
	// Many rows are explored on a sample, and only the distinct maxima of that are followed on all of them.
	first := e
	if stride := sampleStride(e.rows); stride >= minSampleStride {
		first = &exploration{twoPart: e.twoPart, rows: e.rows.On(e.X.Sample(stride)), tolerance: sampleTolerance}
	}
	typical, _, err := e.fromTypical(first.rows, e.history)
	if err == nil {
		err = first.tryAll(first.firstStarts(typical))
	}
	if err == nil && first != e {
		err = e.tryAll(first.maxima)
	}
	if err != nil || e.isDone() {
		return err
	}
	if len(e.maxima) == 1 && e.failure == nil {
		if sure, err := e.isWellDetermined(); sure || err != nil {
			return err
		}
	}
	if first != e {
		if err := e.tryAll(e.firstStarts(typical)); err != nil {
			return err
		}
	}
	return e.exploreWidely(typical)
}

func (e *exploration) tryAll(starts [][]float64) error {
	for _, beta := range starts {
		if err := e.try(beta); err != nil {
			return err
		}
	}
	return nil
}

// dampedSearch returns a search of some rows that needs no positive definite information.
func (t *twoPart) dampedSearch(rows likelihood.Likelihood, tolerance float64) *solver.Search {
	s := t.plainSearch(rows)
	s.Objective, s.Method, s.InformationCost = damped{rows, t}, solver.Newton, 0
	s.Rough, s.Draft, s.Persistent, s.Tolerance = true, false, true, tolerance
	if s.MaxIterations >= solver.DefaultMaxIterations {
		s.MaxIterations = max(s.MaxIterations, maxExploreIterations)
	}
	return s
}

// try searches from a start. Only the first search counts as the iterations of the fit.
func (e *exploration) try(beta []float64) error {
	s := e.dampedSearch(e.rows, e.tolerance)
	s.History = e.history
	if e.best != nil && e.history != nil {
		s.History = new(solver.History)
		defer func() { e.history.Passes += s.History.Passes }()
	}
	at, err := e.irlsFrom(s, beta, nil)
	if err != nil && !solver.IsFailure(err) {
		return err
	}
	if at == nil {
		return nil
	}
	near := max(sameDeviance, toleranceMargin*e.tolerance*at.Magnitude())
	if !slices.ContainsFunc(e.values, func(value float64) bool { return math.Abs(value-at.Value()) < near }) {
		e.maxima = append(e.maxima, at.Beta)
		e.values = append(e.values, at.Value())
	}
	// A density has no bound where the dispersion of a few rows goes to zero, so any maximum is preferred to that.
	better := e.best == nil || at.Value() < e.best.Value()-near/toleranceMargin
	if e.best != nil && !e.model.IsDiscrete() && (err == nil) != (e.failure == nil) {
		better = err == nil
	}
	if better {
		e.best, e.failure = at, err
	}
	return nil
}

// isWellDetermined reports whether the data leave the further predictors so little room that the likelihood is all
// but quadratic in them.
func (e *exploration) isWellDetermined() (bool, error) {
	inverse, err := systemAt(e.best).Cholesky.Inverse(e.ctx)
	if err != nil {
		return false, err
	}
	variance, perRow := 0.0, e.columns.weight/float64(e.X.Fitted())
	for j, square := range e.columns.squares {
		if e.sectionOf(j) > 0 {
			variance += square * inverse.At(j, j) * max(perRow, 1)
		}
	}
	return variance < wellDetermined*wellDetermined, nil
}

// exploreWidely adds random starts, and those at which the probability of an extra zero is a step.
func (e *exploration) exploreWidely(typical []float64) error {
	rng := rand.New(rand.NewPCG(1, 2))
	for k := range randomStarts {
		centre := typical
		if k%4 == 1 && e.best != nil { // One start in four is near the best maximum.
			centre = e.best.Beta
		}
		if err := e.try(e.perturbed(centre, perturbations[k%len(perturbations)], rng)); err != nil {
			return err
		}
	}
	if err := e.tryAll(e.steepStarts(typical)); err != nil {
		return err
	}
	if e.best == nil || e.model.Zero < 0 || e.model.IsHurdle() {
		return nil
	}
	steps, err := e.stepStarts(rng)
	if err != nil {
		return err
	}
	return e.tryAll(steps)
}
