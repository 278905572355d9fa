package glm

import (
	"context"
	"errors"
	"slices"

	"github.com/goglm/goglm/internal/chebyshev"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/link"
)

// The average prediction at each level of a factor would take a pass for each level. But a change of level usually
// moves the linear predictor of every row by the same shift. The average and its gradient are then smooth functions
// of that one number, and a few dozen passes interpolate them at any number of levels, to rounding error.
//
// If the factor interacts with small factors, the same holds within each stratum of those. Under the identity link
// it may also interact with numbers, since only their means then matter. Any other model takes a pass for each level.

const (
	// pointsPerStratum is the fewest points for which interpolation saves passes.
	pointsPerStratum = 2 * chebyshev.Nodes
	// piecesPerStratum bounds the dense vectors that are kept. An average that needs more has a pole among the shifts.
	piecesPerStratum = 48
	maxStrata        = 64
)

// errNoInterpolation says that each point needs a pass of its own.
var errNoInterpolation = errors.New("the averages cannot be interpolated")

// interpolated returns the averages of each output at each point, or nil if interpolation does not apply.
func (p population) interpolated(ctx context.Context, variables []variable, points [][]setting) ([][]marginal, error) {
	if len(points) < pointsPerStratum {
		return nil, nil
	}
	all, err := p.sumOverStrata(ctx, variables, points)
	if errors.Is(err, errNoInterpolation) {
		return nil, nil
	}
	return all, err
}

func (p population) sumOverStrata(ctx context.Context, variables []variable, points [][]setting) ([][]marginal, error) {
	strata, linear, err := p.strata(ctx, variables, min(maxStrata, len(points)/pointsPerStratum))
	if err != nil {
		return nil, err
	}
	_, whole, err := p.average(ctx, 0, func(*Model) ([]average, error) { return nil, nil })
	if err != nil {
		return nil, err
	}
	all := lists.Map(points, func([]setting) []marginal { return make([]marginal, len(p.model.outputs())) })
	working, rows := p.model.est.Basis.Coefficients(len(p.model.est.Coef)), 0.0
	for _, within := range strata {
		s := &stratum{population: p.where(within...), variables: variables, points: points, working: working}
		if err := s.prepare(ctx, linear); err != nil {
			return nil, err
		}
		if s.size.rows == 0 {
			continue
		}
		rows += s.size.rows
		share := s.size.weight / whole.weight
		err := s.each(ctx, func(i int, at []marginal) {
			for k, a := range at {
				sum := all[i][k]
				all[i][k] = marginal{sum.value + share*a.value, sum.gradient.Plus(share, a.gradient),
					sum.infinite + a.infinite, whole.rows}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if rows != whole.rows { // as when a missing value is a level
		return nil, errNoInterpolation
	}
	return all, nil
}

// strata returns the combinations of the levels with which some variables interact, if there are at most so many.
// It also names the numbers with which they interact, and whose means can stand for them.
func (p population) strata(
	ctx context.Context, variables []variable, most int,
) (strata [][]assignment, linear []string, err error) {
	m := p.model
	partners, ok := m.est.Bound.Partners(lists.Map(variables, func(v variable) string { return v.Name }))
	if !ok {
		return nil, nil, errNoInterpolation
	}
	strata = [][]assignment{nil}
	for _, partner := range partners {
		isPartner := func(a assignment) bool { return a.Name == partner.Name }
		if slices.ContainsFunc(p.fixed, isPartner) || slices.ContainsFunc(p.within, isPartner) {
			continue
		}
		if partner.Linear && m.supports(needsOnePredictor) && m.family.Link() == link.Identity() {
			linear = append(linear, partner.Name)
			continue
		}
		v, err := m.asVariable(ctx, partner.Name, most)
		if err != nil {
			return nil, nil, err
		}
		levels := lists.Map(v.levels(), func(s setting) assignment { return assignment{v, s} })
		if len(levels) == 0 || len(strata)*len(levels) > most {
			return nil, nil, errNoInterpolation
		}
		strata = crossed(strata, levels)
	}
	return strata, linear, nil
}

// crossed appends each of some values to each combination. The combinations run fastest.
func crossed[T any](combinations [][]T, values []T) (all [][]T) {
	for _, value := range values {
		for _, combination := range combinations {
			all = append(all, append(slices.Clip(combination), value))
		}
	}
	return all
}
