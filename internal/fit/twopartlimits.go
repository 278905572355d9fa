package fit

import (
	"math"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/solver"
)

// This file takes a two-part fit from the end of a damped search to its answer. The margins that are going to infinity
// are put there, the coefficients that the others leave undetermined are held still, and Newton's method does the rest.

const (
	// maxLimitRounds bounds the directions of recession, each of which holds at least one more coefficient still.
	maxLimitRounds = 20
	// limitSlack is how much higher the deviance may be at a limit than near it, as a share of its size.
	limitSlack = 1e-9
)

// A limitRule says which margins are tried at their limits.
type limitRule struct {
	// A margin is tried if it is beyond one of the sizes or, if moving is set, if the search is still moving it.
	sizes  []float64
	moving bool
}

// limitRules are used in turn, until the information at the maximum is regular.
var limitRules = []limitRule{
	// A margin beyond the first size adds under 1e-5 to a row's deviance, and one beyond the second adds nothing.
	{sizes: []float64{12, 36}, moving: true},
	// A maximum can be so flat that its likelihood is that of a limit further off. Finite margins then drift too.
	{sizes: []float64{4, 8}},
}

// converge returns the maximum near a point, with the information that the standard errors need.
func (t *twoPart) converge(at *solver.Point) (_ *solver.Point, err error) {
	if t.model.IsHurdle() { // The zeros say nothing of the other predictors.
		if err := t.holdUndetermined(); err != nil {
			return nil, err
		}
	}
	for _, rule := range limitRules {
		at, err = t.moveToLimits(at, rule)
		if err != nil {
			return nil, err
		}
		var last *solver.Point
		last, err = t.polish(at)
		if !solver.IsFailure(err) {
			return last, err
		}
	}
	return at, t.explainFailure(at, err)
}

// polish takes undamped steps from near a maximum.
func (t *twoPart) polish(at *solver.Point) (*solver.Point, error) {
	s := t.plainSearch(t.Likelihood)
	s.InformationCost = 0
	return t.minimizeFrom(s, at.Along(1), nil)
}

// moveToLimits alternates [twoPart.moveToLimit] with damped searches, until it finds no further limit.
func (t *twoPart) moveToLimits(at *solver.Point, rule limitRule) (*solver.Point, error) {
	for range maxLimitRounds {
		found, err := t.moveToLimit(at, rule)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		s := t.dampedSearch(t.Likelihood, exploreTolerance)
		at, err = s.Start(t.ctx, at.Beta, nil)
		if err != nil {
			return nil, err
		}
		at, err = s.IRLS(t.ctx, at)
		if err != nil && !solver.IsFailure(err) {
			return nil, err
		}
	}
	return at, nil
}

// moveToLimit looks for margins that are going to infinity at a point, and reports whether it has put any there.
// The zero part comes first, since a row that is an extra zero for certain has no other margin that counts.
func (t *twoPart) moveToLimit(at *solver.Point, rule limitRule) (found bool, err error) {
	groups := [][]int{
		{likelihood.ZeroMargin}, {likelihood.MeanMargin, likelihood.DispersionMargin, likelihood.RatioMargin},
	}
	if possible, err := t.mayBeAtLimit(at, rule.sizes[0]); !possible || err != nil {
		return false, err
	}
	if !rule.moving {
		still := *at
		still.Step = make([]float64, len(at.Step))
		at = &still
	}
	for _, margins := range groups {
		for _, size := range rule.sizes {
			proof, limits, err := separation.NewPartial(t.Likelihood, t.fixed()).Diverge(t.ctx, at, margins, size)
			if err != nil {
				return false, err
			}
			if proof == nil {
				break
			}
			limit := t.Likelihood
			limit.Limits = limits
			t.history.CountPass()
			sum, err := limit.Pass(t.ctx, at.Beta, solver.NoCurvature)
			if err != nil {
				return false, err
			}
			if sum.Value() <= at.Value()+limitSlack*max(at.Magnitude(), 1) {
				return true, t.accept(proof, limits)
			}
		}
	}
	return false, nil
}

// mayBeAtLimit spares an ordinary fit the search for a limit. It reports whether some predictor is large enough at a
// point for a margin to be beyond a size, or is still moving.
func (t *twoPart) mayBeAtLimit(at *solver.Point, size float64) (bool, error) {
	const still = 1e-3 // A step that moves no predictor by this much is not heading for a limit.
	if t.model.Zero < 0 && !t.model.Family.Distribution().Closed {
		// Every limit needs a response on a bound, or a count.
		return false, nil
	}
	if t.model.HasRatio() { // That margin is the difference of two predictors.
		size /= 2
	}
	arranged := [][]design.Coefficients{t.Arrange(at.Beta), t.Shape.Arrange(t.X, at.Step)}
	largest, err := t.X.SweepParts(t.ctx, 2, 2, func(*design.Matrix) (design.Visitor, error) {
		return func(b *design.Block, largest []float64) {
			for _, eta := range t.Predict(b, arranged[0]).Eta {
				largest[0] = max(largest[0], linalg.MaxAbs(eta))
			}
			for _, step := range arranged[1] {
				move := likelihood.Spare(b)
				b.Predict(move, step)
				b.Blank(move)
				largest[1] = max(largest[1], linalg.MaxAbs(move))
			}
		}, nil
	})
	return err == nil && (largest[0] >= size || largest[1] > still), err
}

// accept puts the margins of a proof at their limits. Their rows stay in the fit.
func (t *twoPart) accept(proof *separation.Proof, limits likelihood.Limits) (err error) {
	t.Limits = limits
	t.separation = t.separation.With(proof)
	for _, column := range proof.Unidentified {
		t.skip[column] = true
	}
	t.separation.Margins, err = t.X.Where(t.ctx, func(part *design.Data, row int) bool {
		return limits.Sides(part.Index, row) != likelihood.Sides{}
	})
	if err != nil {
		return err
	}
	return t.holdUndetermined()
}

// holdUndetermined holds still the coefficients on which the likelihood no longer depends.
func (t *twoPart) holdUndetermined() error {
	fixed := t.fixed()
	nulls, err := separation.NewPartial(t.Likelihood, fixed).Undetermined(t.ctx)
	for _, alias := range nulls {
		if t.separation == nil {
			t.separation = &separation.Result{Limits: map[int]float64{}}
		}
		t.skip[alias.Column] = true
		t.separation.AddUndetermined(alias.Null)
	}
	return err
}

// explainFailure returns the cause of a search that failed at a point, if it is known.
func (t *twoPart) explainFailure(at *solver.Point, failure error) error {
	const (
		shrunk  = 25   // The log of a dispersion that is this far below its typical value is going to minus infinity.
		nearEnd = 0.01 // A power that is this near to an end of its range is going there.
	)
	r, arranged := t.model, t.Arrange(at.Beta)
	if r.IsDiscrete() {
		return failure
	}
	if r.Power >= 0 {
		if power := at.Beta[len(at.Beta)-1]; min(power-likelihood.MinPower, r.MaxPower-power) < nearEnd {
			return outer.PowerAtEnd(power)
		}
	}
	rows, err := t.X.Select(t.ctx, func(part *design.Matrix) (rows []int, err error) {
		err = part.InOrder(t.ctx, func(b *design.Block) {
			for i, value := range t.Predict(b, arranged).Eta[r.Dispersion] {
				distance := value - r.Typical[r.Dispersion]
				if math.Abs(distance) > shrunk && (distance > 0) == r.Family.IsBeta() {
					rows = append(rows, b.From+i)
				}
			}
		})
		return rows, err
	})
	if err != nil {
		return err
	}
	if rows.Len() == 0 {
		return failure
	}
	listed, err := t.X.Data().List(t.ctx, rows)
	if err != nil {
		return err
	}
	return &ShrinkingError{listed}
}
