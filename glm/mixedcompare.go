package glm

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/delta"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/hypothesis"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/mixed"
)

// byMaximumLikelihood is part of [restrictedEstimator].
func (marginalLikelihood) byMaximumLikelihood(ctx context.Context, m *Model) (*Model, error) {
	if !m.est.Random.REML {
		return m, nil
	}
	return m.refitMixed(ctx, mixed.Settings{ML: true})
}

// refitMixed fits a mixed model again by another method.
func (m *Model) refitMixed(ctx context.Context, method mixed.Settings) (*Model, error) {
	if err := m.requiresTable(ctx, "a likelihood-ratio test", needsRows); err != nil {
		return nil, err
	}
	f, request := *m.frame, *m.frame.request
	request.random, f.request = method, &request
	refitted, err := f.estimate(ctx, f.data, f.family, fit.Settings{})
	if err != nil {
		return nil, fmt.Errorf("the refit for a likelihood-ratio test: %w", err)
	}
	refitted.complete()
	return refitted, nil
}

// ratioTest is part of [ratioTester]. A variance that is tested against zero lies on the boundary, which halves the
// chance of a gain from it (Stram and Lee 1994).
func (marginalLikelihood) ratioTest(name string, small, large *Model) (Test, error) {
	smallDeviance, err := small.devianceBeside(large)
	if err != nil {
		return Test{}, err
	}
	largeDeviance, err := large.devianceBeside(large)
	if err != nil {
		return Test{}, err
	}
	const rounding = 1e-6 // Two fits that both end at a variance of zero differ by less.
	statistic, df := smallDeviance-largeDeviance, large.size()-small.size()
	if statistic < rounding {
		statistic = 0
	}
	test := normalReference.test(name, statistic, df)
	if len(randomColumnsOf(large.est.Bound)) == len(randomColumnsOf(small.est.Bound))+1 {
		fewer := 0.0
		if df > 1 || statistic == 0 {
			fewer = hypothesis.UpperTail(statistic, float64(max(df-1, 1)), math.Inf(1))
		}
		test.PValue = (test.PValue + fewer) / 2
		test.Name += fmt.Sprintf(", by the 50:50 mixture of χ² on %d and %d degrees of freedom", df-1, df)
	}
	return test, nil
}

// devianceBeside returns minus twice the highest log-likelihood, by the approximation that a larger mixed model has.
func (m *Model) devianceBeside(large *Model) (float64, error) {
	if !m.hasRandomEffects() {
		if m.family.Distribution().FixedDispersion {
			return -2 * m.LogLikelihood(), nil
		}
		problem := m.frame.mixedProblem(m.frame.data)
		return problem.WithoutEffects(m.Deviance()), nil
	}
	method := mixed.Settings{ML: m.family.IsLinear(), Points: large.frame.random.Points}
	if large.est.Random.Points == 1 {
		method.Points = 1
	}
	if !m.est.Random.REML && (method.Points == m.frame.random.Points || method.Points == m.est.Random.Points) {
		return m.Deviance(), nil
	}
	refitted, err := m.refitMixed(uncancelled, method)
	if err != nil {
		return 0, err
	}
	return refitted.Deviance(), nil
}

// covarianceParameters names each variance and covariance of the random effects that the model estimates.
func (m *Model) covarianceParameters() map[[3]string]bool {
	parameters, columns := map[[3]string]bool{}, randomColumnsOf(m.est.Bound)
	for a, column := range columns {
		group := strings.Join(slices.Sorted(strings.SplitSeq(column.term.Label, ":")), ":")
		for _, other := range columns[a-column.place : a+1] {
			if other.name == column.name || !column.term.Uncorrelated {
				parameters[[3]string{group, min(column.name, other.name), max(column.name, other.name)}] = true
			}
		}
	}
	return parameters
}

// containsRandom reports whether the model has every variance and covariance that another has.
func (m *Model) containsRandom(small *Model) bool {
	lacking, own := small.covarianceParameters(), m.covarianceParameters()
	maps.DeleteFunc(lacking, func(parameter [3]string, _ bool) bool { return own[parameter] })
	return len(lacking) == 0
}

// contrastDF is part of [dfApproximator]. A linear mixed model has Satterthwaite's degrees of freedom.
func (marginalLikelihood) contrastDF(m *Model, gradient delta.Gradient) float64 {
	if m.est.Random.Satterthwaite == nil {
		return 0
	}
	return m.est.Random.DegreesOfFreedom(m.est.Covariance, gradient.Full(len(m.est.Coef)))
}

// jointReference is part of [dfApproximator].
func (marginalLikelihood) jointReference(m *Model, contrasts []linalg.Sparse) reference {
	if m.est.Random.Satterthwaite == nil {
		return m.reference()
	}
	return reference(m.est.Random.DenominatorDF(m.est.Covariance, contrasts))
}
