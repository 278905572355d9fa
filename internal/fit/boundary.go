package fit

import (
	"context"
	"errors"
	"math"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
)

// A Boundary describes a boundary solution: a maximum at which some means lie on a bound, such as a fitted risk of 1
// under the log link. The score is not zero there. The method EdgeRows of a model calls it an edge.
type Boundary struct {
	Rows design.RowList
	// Withheld marks the raw coefficients that the bound constrains. Their standard errors have no meaning.
	Withheld []bool

	active   *design.RowSet
	deviance float64 // of the active rows
}

// place moves the η of the active rows of a part exactly onto their bounds. The boundary may be nil.
func (b *Boundary) place(part likelihood.Likelihood, eta []float64) {
	if b == nil {
		return
	}
	for _, row := range b.active.In(part.X.Data().Index) {
		eta[row] = nearestBound(part.Response.(*likelihood.GLM), eta[row])
	}
}

// etaAt returns the function that gives the η of a part at some coefficients, with the active rows on their bounds.
// The boundary may be nil.
func (b *Boundary) etaAt(ctx context.Context, beta []float64) func(part likelihood.Likelihood) ([]float64, error) {
	return func(part likelihood.Likelihood) ([]float64, error) {
		eta, err := part.Eta(ctx, beta)
		b.place(part, eta)
		return eta, err
	}
}

// These are gaps: distances of an η from its bound, as shares of the distance of a typical η.
const (
	// A row with a gap below nearGap has a weight hundreds of times the typical one, under the identity link.
	nearGap = 0.03
	// A row with a gap below doubtfulGap at a converged fit may belong on its bound.
	doubtfulGap = 1e-7
	// Rounding would swamp a gap below touchingGap.
	touchingGap = 1e-9
	// A row is closing in on its bound if its gap is below closingGap, and has shrunk by closingFactor in one stage.
	closingGap    = 1e-3
	closingFactor = 4
)

func nearestBound(g *likelihood.GLM, eta float64) float64 {
	if eta-g.Lower < g.Upper-eta {
		return g.Lower
	}
	return g.Upper
}

// reach is the distance of a typical η from its bound. It is infinite if there is no bound.
func (m *oneMean) reach() float64 {
	return math.Abs(m.glm().Typical - nearestBound(m.glm(), m.glm().Typical))
}

func (m *oneMean) gap(eta float64) float64 {
	return math.Abs(eta-nearestBound(m.glm(), eta)) / m.reach()
}

// leastGap returns the gap of the row which is nearest to a bound. It is NaN if there is no bound.
func (m *oneMean) leastGap(at *solver.Point) float64 {
	g, eta := m.glm(), likelihood.ExtraOf(at.Sum)
	return min(eta.MinEta-g.Lower, g.Upper-eta.MaxEta) / m.reach()
}

// isNearBound also counts a pole of the link as a bound, and the zero that a mean approaches under the log link.
func (m *oneMean) isNearBound(at *solver.Point) bool {
	const vanishedMean = 1e-6 // As a share of the typical mean.
	g, eta := m.onOneSideOfPole().(*likelihood.GLM), likelihood.ExtraOf(at.Sum)
	if g.Family.Link() == link.Log() {
		return eta.MinEta-g.Typical < math.Log(vanishedMean)
	}
	return min(eta.MinEta-g.Lower, g.Upper-eta.MaxEta) < nearGap*min(g.Typical-g.Lower, g.Upper-g.Typical)
}

// mayTouch reports whether a row's score stays finite at the nearest bound, so that the row can lie on it.
func (m *oneMean) mayTouch(y, eta float64) bool {
	const near, nearer, maxGrowth = 1e-8, 1e-12, 10
	g := m.glm()
	bound := nearestBound(g, eta)
	inward := math.Copysign(m.reach(), g.Typical-bound)
	var terms family.Terms
	g.Family.Evaluate(&terms, []float64{y, y}, []float64{bound + inward*near, bound + inward*nearer}, family.Extras{})
	return math.Abs(terms.Score[1]) < maxGrowth*math.Abs(terms.Score[0])
}

func (m *oneMean) solveOnBoundary(a attempt) (*attempt, error) {
	if a.failure != nil && a.at != nil {
		if err := m.checkVanishingMeans(a.at); err != nil {
			return nil, err
		}
	}
	possible, err := m.mayLieOnBoundary(a)
	if !possible || err != nil {
		return nil, err
	}
	found, err := m.interiorPoint()
	if solver.IsFailure(err) && a.failure != nil { // The other ways to recover may still work.
		return nil, nil //nolint:nilerr // The attempt keeps its own failure.
	}
	return &found, err
}

// checkVanishingMeans recognises a group of Gaussian responses that average below zero under the log link. Their mean
// goes to zero, although they are not zeros.
func (m *oneMean) checkVanishingMeans(at *solver.Point) error {
	const vanished = 1e-9
	fam := m.glm().Family
	if takesNegatives := fam.Check(-1) == nil; !takesNegatives || fam.Link() != link.Log() {
		return nil
	}
	rows, err := m.RowsAt(m.ctx, at.Beta, func(y, eta float64) bool { return eta < math.Log(vanished*math.Abs(y)) })
	if err != nil {
		return err
	}
	negative, err := m.X.Where(m.ctx, func(part *design.Data, row int) bool {
		return rows.Has(part.Index, row) && part.Y[row] < 0
	})
	if err != nil || negative.Len() == 0 {
		return err
	}
	_, free, err := m.X.Omitting(rows).Reduce(m.ctx, m.skip)
	if err == nil && len(free) > 0 {
		return m.noMaximum(rows, 0, at.Beta, at.Value())
	}
	return err
}

func (m *oneMean) mayLieOnBoundary(a attempt) (bool, error) {
	switch {
	case !m.glm().Bounded() || errors.Is(a.failure, solver.ErrInvalidStart):
		return false, nil
	case a.failure != nil:
		return m.retries == 0, nil //nolint:nilerr // A failed search is a sign of a boundary.
	case m.leastGap(a.at) > doubtfulGap:
		return false, nil
	}
	rows, err := m.RowsAt(m.ctx, a.at.Beta, func(y, eta float64) bool {
		return m.gap(eta) <= doubtfulGap && m.mayTouch(y, eta)
	})
	return rows.Len() > 0, err
}
