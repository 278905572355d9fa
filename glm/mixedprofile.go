package glm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/goglm/goglm/internal/mixed"
	"github.com/goglm/goglm/internal/profile"
)

// ProfileVariances is [Model.Variances] with a profile likelihood interval for each standard deviation. It follows
// the criterion that the model was fitted by, such as REML. A lower limit may be exactly zero.
func (m *Model) ProfileVariances(level float64, options ...Option) (*Variances, error) {
	const what = "a profile interval for a variance"
	c, err := configure("ProfileVariances", options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkLevel(level), m.requiresRandom(what)); err != nil {
		return nil, err
	}
	if err := m.requiresTable(c.ctx, what, needsRows|needsProfile); err != nil {
		return nil, err
	}
	v, columns := m.variances(), randomColumnsOf(m.est.Bound)
	v.level = level
	problem, quantile := m.frame.mixedProblem(m.frame.data), normalReference.quantile(level)
	err = c.runTasks(len(v.rows()), func(a int) error {
		row, term, column := v.Residual, mixed.Residual, 0
		if a < len(columns) {
			row, term, column = &v.Effects[a], columns[a].index, columns[a].place
		}
		limits, err := mixed.StdDevInterval(c.ctx, problem, m.frame.random, term, column, quantile)
		if err != nil {
			return fmt.Errorf("the profile of the variance of %s %s: %w", row.Group, row.Name, err)
		}
		row.Lower, row.Upper = limits[0], limits[1]
		return nil
	})
	if err != nil {
		return nil, err
	}
	return v, nil
}

// withProfiledVariances returns the model whose summary shows profile intervals for any variances that it has.
func (m *Model) withProfiledVariances(level float64, options []Option) (_ *Model, err error) {
	if !m.hasRandomEffects() {
		return m, nil
	}
	shown := *m
	shown.profiledVariances, err = m.ProfileVariances(level, options...)
	return &shown, err
}

// curve returns the profile of a coefficient, in which the variances are estimated again at each value.
func (marginalLikelihood) curve(ctx context.Context, m *Model, index int) profile.Curve {
	data := m.frame.data
	// An aliased column would stand in for the one that is held.
	data.Drop = m.est.aliasedColumns()
	return mixed.CoefficientCurve(ctx, m.frame.mixedProblem(data), m.frame.random, index, m.est.Random.Criterion)
}
