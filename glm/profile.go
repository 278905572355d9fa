package glm

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/profile"
)

// ProfileConfInt returns a profile likelihood interval for each coefficient: the
// values at which the deviance has risen by φ̂ times the χ²₁ quantile of the level.
// An infinite coefficient gets a one-sided interval. A Firth fit has those of its penalised likelihood.
func (m *Model) ProfileConfInt(level float64, options ...Option) ([]Interval, error) {
	c, err := configure("ProfileConfInt", options)
	if err != nil {
		return nil, err
	}
	const needs = needsRows | needsProfile | needsModelCovariance
	if err := cmp.Or(checkLevel(level), m.requiresRows(c.ctx, "a profile interval", needs)); err != nil {
		return nil, err
	}
	if !(m.devianceScale() > 0) {
		return nil, notApplicable("a profile interval", "the fit leaves no dispersion to estimate; use fewer terms")
	}
	m, err = m.byMaximumLikelihood(c.ctx)
	if err != nil {
		return nil, err
	}
	coef, quantile := m.Coef(), normalReference.quantile(level)
	limits := filledWithNaN(2 * len(coef))
	err = c.runTasks(len(limits), func(task int) error {
		j, side := task/2, float64(task%2*2-1)
		if math.IsNaN(coef[j]) {
			return nil
		}
		step, err := m.profileStep(c.ctx, j, quantile)
		if err != nil {
			return err
		}
		estimate := profile.Point{Value: coef[j]}
		if !math.IsNaN(m.stdErr[j]) {
			estimate.Coef = m.est.Coef
		}
		limits[task], err = profile.Limit(m.profileOf(c.ctx, j), estimate, side*step, quantile)
		if err != nil {
			return fmt.Errorf("the profile of %s: %w", m.Names()[j], err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	intervals := make([]Interval, len(coef))
	for j := range intervals {
		intervals[j] = Interval{limits[2*j], limits[2*j+1]}
	}
	return intervals, nil
}

func (m *Model) profileOf(ctx context.Context, index int) profile.Curve {
	if own, ok := m.estimator.(curveMaker); ok {
		return own.curve(ctx, m, index)
	}
	problem := m.estimator.(profiler).problem(m.frame.data, m.family)
	return profile.OfCoefficient(ctx, problem, m.solution, index, m.devianceScale())
}

// profileStep returns the first step from an estimate: to its Wald limit or, if it has no standard error, one that
// moves η by about one.
func (m *Model) profileStep(ctx context.Context, index int, quantile float64) (float64, error) {
	if !math.IsNaN(m.stdErr[index]) {
		return quantile * m.stdErr[index], nil
	}
	column := linalg.Sparse{{Column: m.shape().ColumnOf()[index], Value: 1}}
	least, most, err := m.frame.data.Range(ctx, func(part *design.Data) []float64 {
		return m.frame.ofPart(part).copyOf(part.X.Combination(column), 0)
	})
	return 1 / max(-least, most), err
}
