package mixed

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
)

// Fit returns the highest maximum of a mixed model's likelihood that it can find.
func Fit(ctx context.Context, problem Problem, settings Settings) (_ *Solution, err error) {
	defer parallel.Catch(&err)
	m, at, err := maximised(ctx, &problem, settings, make([]int, len(problem.Terms)))
	if err != nil {
		return nil, err
	}
	return m.solution(ctx, at)
}

// maximised arranges a problem as newModel does, checks it, and finds its maximum.
func maximised(
	ctx context.Context, problem *Problem, settings Settings, leading []int,
) (m *model, at maximum, err error) {
	if err := problem.check(settings); err != nil {
		return nil, at, err
	}
	m, err = newModel(ctx, problem, settings, leading)
	if err != nil {
		return nil, at, err
	}
	if err := m.checkIdentified(ctx); err != nil {
		return nil, at, err
	}
	start, err := m.startingPoint(ctx)
	if err != nil {
		return nil, at, err
	}
	at, err = m.maximise(ctx, start)
	return m, at, m.explain(at.Minimum, err)
}

// explain turns the end of a search into an error for the user, or nil. The point may be nil.
func (m *model) explain(at *outer.Minimum, err error) error {
	// This is about the precision of XᵀV⁻¹X, so no smaller share of the variance can be estimated.
	const leastDispersion = 1e-13
	fam := m.problem.Family
	if err != nil && !solver.IsFailure(err) {
		return err
	}
	if err != nil && !errors.Is(err, solver.ErrIterationLimit) && m.problem.isBounded() {
		unbounded := link.Log()
		if fam.IsBinomial() {
			unbounded = link.Logit()
		}
		return fmt.Errorf("%w: under the %s link, random effects as large as these data need take some means out of "+
			"their range; use the %s link", fit.ErrNoMaximum, fam.Link().Name(), unbounded.Name())
	}
	if at != nil && !fam.Distribution().FixedDispersion {
		share := m.responseAt(at.X).dispersion * m.observations / m.plain.Deviance
		if share < leastDispersion || err != nil && share < math.Sqrt(leastDispersion) {
			return unidentified(&m.problem.Terms[0], "the effects fit every row exactly, so the residual variance is "+
				"zero; keep one row for each group and remove the term, or check for repeated rows")
		}
	}
	if err == nil {
		return nil
	}
	failure := &solver.ConvergenceError{Reason: err.Error(), Deviance: math.NaN(), History: m.history.Iterations}
	if at != nil {
		failure.Deviance = at.Value
	}
	return failure
}
