package solver

import (
	"math"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/exact"
	"github.com/goglm/goglm/internal/vec"
)

// leastSquares solves a linear model by the normal equations. One pass is
// enough unless they lose digits; further passes then refine the solution.
func (f *fit) leastSquares() (*point, error) {
	centre := 0.0
	if f.hasPlainIntercept() {
		centre = f.typical
	}
	at, err := f.regress(f.likelihood, func(b *design.Block, target, w []float64) {
		vec.Shift(target, f.Y[b.From:], centre)
		copy(w, f.weights(b))
	})
	if err != nil {
		return nil, err
	}
	beta, residual, explained := at.step, at.Deviance-at.decrement, at.Deviance
	for j, b := range beta { // more than the sum of squares, where collinear terms cancel
		explained += b * b * at.Information.At(j, j)
	}
	if centre != 0 {
		beta[0] += centre
	}
	if f.isSmall() || f.penalty.Prior != nil || !(explained < 1e4*residual) {
		s := f.newSearch(f.likelihood)
		s.constant = true
		if at, err = s.start(beta, at.metric); err != nil {
			return nil, err
		}
		return s.run(at)
	}
	at.beta, at.step, at.decrement, at.Deviance, at.Pearson = beta, make([]float64, len(beta)), 0, residual, residual
	f.eta = nil
	return at, f.log.record(at)
}

// digitsAtRisk reports whether rounding the residuals of a least-squares fit
// may have touched the twelfth digit of a coefficient.
func (f *fit) digitsAtRisk(at *point, s *Solution) bool {
	if !f.family.IsLinear() || !f.isSmall() || f.penalty.Prior != nil {
		return false
	}
	if !f.x.Basis().IsCentring() {
		return true
	}
	rounding := (at.Noise + epsilon*epsilon*at.Deviance) / float64(len(f.Y))
	for j, coefficient := range f.x.Basis().Coefficients(len(s.Coef)) {
		if math.Sqrt(rounding*s.Covariance.Between(coefficient, coefficient)) > 1e-13*math.Abs(s.Coef[j]) {
			return true
		}
	}
	return false
}

// refine corrects a least-squares solution by residuals and scores that are
// summed from the raw columns in twice the precision.
func (f *fit) refine(at *point, s *Solution) error {
	var x design.Sparse
	for range 2 {
		score, squares := make([]exact.Sum, len(s.Coef)), 0.0
		f.eachRow(func(row int) {
			residual := exact.Sum{High: f.Y[row]}
			if f.Offset != nil {
				residual.AddProduct(-1, f.Offset[row])
			}
			x = f.X.AppendRow(x[:0], row)
			for _, e := range x {
				residual.AddProduct(-e.Value, s.Coef[e.Column])
			}
			f.eta[row] = f.Y[row] - residual.Value()
			squares += f.weight(row) * residual.Value() * residual.Value()
			for _, e := range x {
				score[e.Column].AddScaled(f.weight(row)*e.Value, residual)
			}
		})
		working := f.x.Basis().Products(score)
		step := at.factor.Solve(working)
		vec.AddScaled(s.Coef, s.Coef, 1, f.x.Basis().Raw(step))
		s.Deviance = max(squares-vec.Dot(working, step), 0)
		s.Pearson = s.Deviance
	}
	return f.ctx.Err()
}
