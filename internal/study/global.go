package study

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/glm"
)

const (
	// randomStarts is the number of starts from which the study seeks a higher maximum than goglm's.
	randomStarts = 150
	// profileStarts is the same for each limit of a profile interval, and moreProfileStarts for one that seems too far.
	profileStarts, moreProfileStarts = 10, 1000
	// higherBy is the share of the deviance by which another maximum must be higher, so that rounding is not the cause.
	higherBy = 1e-7
	// chiSquare is the 95% quantile with one degree of freedom. The likelihood-ratio statistic at a limit of an
	// interval must be within chiSquareAccuracy of it.
	chiSquare         = 3.841458820694124
	chiSquareAccuracy = 0.01
)

// IsConcave reports whether the objective is known to have one local maximum in the coefficients.
func (p *Problem) IsConcave() bool {
	switch p.Family {
	case "gaussian":
		return p.Link == "identity"
	case "negbin":
		return p.Link == "log"
	case "gamma":
		return p.Link == "inverse" || p.Link == "log"
	case "inverse-gaussian":
		return p.Link == "inverse" || p.Link == "inverse-squared"
	}
	return p.Link != "cauchit" && !p.Firth
}

// without returns the problem without some rows.
func (p *Problem) without(rows []int) *Problem {
	return p.withRows(slices.DeleteFunc(p.allRows(), func(row int) bool { return slices.Contains(rows, row) }))
}

// verifyHighest descends from goglm's coefficients and, unless the likelihood is concave, from random starts. It
// returns an error if any descent gets lower. For θ or a power, it searches a grid.
func (p *Problem) verifyHighest(m *glm.Model, coef []float64) error {
	rest, starts := p, randomStarts
	if m.SeparatedRows() != nil {
		rest = p.without(m.SeparatedRows())
	}
	if p.IsConcave() {
		starts = 0
	}
	s, eta := rest.surface(-1, 0), rest.etaAt(coef)
	claimed := m.Deviance() / 2
	if p.Firth {
		claimed = s.at(eta)
	}
	_, least := s.least([][]float64{eta, rest.flatEta()}, p.typicalEta(), starts)
	if least < claimed-higherBy*math.Abs(claimed)-nullShare*m.NullDeviance() {
		return fmt.Errorf("%w: the deviance falls from %v to %v", errLocalMaximum, 2*claimed, 2*least)
	}
	if m.Family().Parameter().Estimated {
		return rest.verifyParameter(eta)
	}
	return nil
}

// errLocalMaximum says that the study has found a higher maximum than goglm's.
var errLocalMaximum = errors.New("there is a higher maximum")

// verifyDeviance checks the deviance of a fit to classes or of a Firth fit, and that the classes are not separated.
func (p *Problem) verifyDeviance(m *glm.Model, coef []float64) error {
	plain := *p
	plain.Firth = false
	s := plain.surface(-1, 0)
	if deviance := 2 * s.at(p.etaAt(coef)); !(math.Abs(deviance-m.Deviance()) <= devianceAccuracy*deviance) {
		return fmt.Errorf("the deviance is %v, not %v", deviance, m.Deviance())
	}
	if p.Classes == 0 {
		return nil
	}
	// This is Stiemke's theorem again; see [Problem.separated].
	margins := p.classMargins(s.basis)
	target := make([]float64, len(margins[0]))
	for _, margin := range margins {
		floats.Sub(target, margin)
	}
	if floats.Norm(residualOutsideCone(target, margins), 2) > coneResidual {
		return errors.New("the classes are separated, so there is no maximum")
	}
	return nil
}

// verifyClassDirection checks that a direction raises some margin of the classes, and lowers none.
func (p *Problem) verifyClassDirection(direction []float64) error {
	var moves []float64
	for _, margin := range p.classMargins(p.stacked()) {
		move, _ := times(mat.NewDense(1, len(margin), margin), 0, direction)
		moves = append(moves, move)
	}
	if least, most := floats.Min(moves), floats.Max(moves); !(most > 0 && least > -wrongMoveShare*most) {
		return fmt.Errorf("the direction moves the margins by %g to %g", least, most)
	}
	return nil
}

// JudgeProfile checks the 95% profile intervals of a fit. With a coefficient held at a finite limit, the least deviance
// that the study finds must lie the χ² quantile above the fit's.
func (p *Problem) JudgeProfile(m *glm.Model) (Outcome, error) {
	intervals, err := m.ProfileConfInt(0.95)
	if err != nil {
		return NotConverged, err
	}
	coef, _, err := finiteForm(m)
	if err != nil {
		return Wrong, err
	}
	p = p.withParameterOf(m)
	least, starts := m.Deviance()/2, profileStarts
	if p.Firth {
		least = p.surface(-1, 0).at(p.etaAt(coef))
	}
	if p.IsConcave() {
		starts = 0
	}
	for j, interval := range intervals {
		estimate := m.Coef()[j]
		for side, limit := range []float64{interval.Lower, interval.Upper} {
			if math.IsNaN(estimate) || limit == estimate && math.IsInf(limit, 2*side-1) {
				continue
			}
			statistic := 2 * (p.leastWith(j, limit, coef, starts) - least) / m.Dispersion()
			// The limit may rest on a maximum that few starts reach.
			if statistic > chiSquare+chiSquareAccuracy && starts > 0 {
				statistic = 2 * (p.leastWith(j, limit, coef, moreProfileStarts) - least) / m.Dispersion()
			}
			if !(math.Abs(statistic-chiSquare) < chiSquareAccuracy) {
				return Wrong, fmt.Errorf("%s = %v has the limit %v, where the likelihood-ratio statistic is %v",
					m.Names()[j], estimate, limit, statistic)
			}
		}
	}
	return Maximum, nil
}

// leastWith returns the least loss with one coefficient held at a value. It gets there in stages from the estimates,
// so that each start is valid.
func (p *Problem) leastWith(index int, value float64, coef []float64, starts int) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return math.NaN()
	}
	const shortest = 1e-6
	eta, reached := p.etaAt(coef), 0.0
	for stage := 0.25; reached < 1 && stage > shortest; {
		share := min(reached+stage, 1)
		next, _ := p.surface(index, coef[index]+share*(value-coef[index])).least([][]float64{eta}, 1, 0)
		if next == nil {
			stage /= 2
			continue
		}
		eta, reached = next, share
		stage *= 1.5
	}
	typical := max(p.typicalEta(), floats.Norm(eta, 1)/float64(len(eta)))
	_, least := p.surface(index, value).least([][]float64{eta, p.flatEta()}, typical, starts)
	return least
}
