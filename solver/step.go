package solver

import (
	"context"

	"github.com/goglm/goglm/internal/vec"
)

const (
	epsilon = 0x1p-52
	// maxCoefficientNoise caps, as a share of the deviance, the decrement that is put down to the rounding of β. A
	// larger one means collinear columns, which the caller must mend and the search must not excuse.
	maxCoefficientNoise = 1e-16
	// maxDisagreement is how far the decrement by an old Hessian may lie below that by a new expected information.
	maxDisagreement = 1e8
)

// solveStep factors the information of a pass, and returns the point at beta with its Newton step. If the
// pass formed none, the step comes from the Hessian of the point before.
func (s *Search) solveStep(ctx context.Context, beta []float64, sum *Sum, c Curvature, before *Point) (*Point, error) {
	at := &Point{Sum: sum, Beta: beta, curvature: c}
	switch {
	case c != NoCurvature:
		if err := s.factorize(ctx, at); err != nil {
			return nil, err
		}
		at.Hessian = newHessian(at.Information)
		at.Hessian.curvature = at.curvature
		if s.Approximate {
			at.Hessian = at.Hessian.withSecantsOf(before, at)
		}
	case s.Quadratic: // The old information is still exact.
		at.curvature = s.finalCurvature()
		at.Hessian = before.Hessian
		at.Information = before.Hessian.information
	default: // This is a quasi-Newton step.
		at.Hessian = before.Hessian.updated(before, at)
	}
	at.Noise += coefficientNoise(at)
	at.solve()
	if s.isScoringPass(at) && !s.state.scoring && before.Sum != nil {
		// This expected information is for the standard errors. A step by it could undo the work of Newton's method.
		fisher := at.Decrement
		at.Hessian = before.Hessian
		at.solve()
		at.Decrement = max(at.Decrement, fisher/maxDisagreement)
	}
	return at, nil
}

func (p *Point) solve() {
	p.Step = p.Hessian.Solve(p.Score)
	p.Decrement = vec.Dot(p.Score, p.Step)
}

// factorize factors a point's information. Where the observed one is not positive definite, it makes another pass for
// the modified one.
func (s *Search) factorize(ctx context.Context, at *Point) error {
	if at.Information == nil { // The weights overflowed.
		return ErrSingular
	}
	ok, err := at.Information.Factorize(ctx, s.Fixed, s.MinPivot)
	if ok || err != nil {
		return err
	}
	// Under a canonical link the failure is most often aliasing, which the caller should hear of first.
	mayModify := !s.Canonical || s.Persistent && s.Draft
	if at.curvature != Observed || !mayModify {
		return ErrSingular
	}
	at.curvature = Modified
	at.Sum, err = s.pass(ctx, at.Beta, Modified)
	if err != nil {
		return err
	}
	return s.factorize(ctx, at)
}

// coefficientNoise returns the decrement that the rounding of β can cause, which matters where the terms of Xβ cancel.
func coefficientNoise(at *Point) float64 {
	noise := 0.0
	for j, b := range at.Beta {
		noise += epsilon * epsilon * b * b * at.Hessian.information.At(j, j)
	}
	return min(noise, maxCoefficientNoise*at.Magnitude())
}
