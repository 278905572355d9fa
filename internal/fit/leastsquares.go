package fit

import (
	"math"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/exact"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

const (
	epsilon = 0x1p-52
	// maxCancellation is the factor by which the terms of the residual sum of squares may exceed it. One pass then
	// leaves it twelve digits.
	maxCancellation = 1e4
	// maxCoefficientError is the relative error of a coefficient from which it is refined.
	maxCoefficientError = 1e-13
)

func (m *oneMean) isDirect() bool { return m.problem.Family.IsLinear() }

// solveDirectly solves a linear model by the normal equations. One pass is enough unless they lose digits. Further
// passes then refine the solution, with the same factorisation.
func (m *oneMean) solveDirectly() (*solver.Point, error) {
	centre := 0.0
	if m.hasPlainIntercept() {
		centre = m.glm().Typical
	}
	at, err := m.regress(towards(m.Likelihood, func(b *design.Block, target, weights []float64) {
		vec.Shift(target, b.Y(), centre)
		copy(weights, likelihood.Weights(b))
	}), m.history)
	if err != nil {
		return nil, err
	}
	beta, residual := at.Step, at.Deviance-at.Decrement
	terms := at.Deviance
	for j, b := range beta {
		terms += b * b * at.Information.At(j, j)
	}
	if centre != 0 {
		beta[0] += centre
	}
	if m.isSmall() || m.Penalty != nil || !(terms < maxCancellation*residual) {
		s := m.newSearch()
		s.Quadratic = true
		return m.minimizeFrom(s, beta, at.Hessian)
	}
	at.Beta, at.Step, at.Decrement = beta, make([]float64, len(beta)), 0
	at.Deviance, at.Pearson = residual, residual
	if m.Record != nil {
		*m.Record = likelihood.Record{}
	}
	return at, m.history.Record(at.Deviance, 0)
}

// digitsAtRisk reports whether rounding the residuals of a small least-squares fit may have reached the twelfth digit
// of a coefficient.
func (m *oneMean) digitsAtRisk(at *solver.Point, s *Solution) bool {
	if !m.isDirect() || !m.isSmall() || m.Penalty != nil {
		return false
	}
	if !s.Basis.IsCentring() {
		return true
	}
	rounding := (at.Noise + epsilon*epsilon*at.Deviance) / float64(m.X.Rows())
	for j, coefficient := range s.Basis.Coefficients(len(s.Coef)) {
		variance := s.Covariance.Between(coefficient, coefficient)
		if math.Sqrt(rounding*variance) > maxCoefficientError*math.Abs(s.Coef[j]) {
			return true
		}
	}
	return false
}

// refine is iterative refinement, with residuals and scores summed from the raw columns in twice the precision.
func (m *oneMean) refine(at *solver.Point, s *Solution) error {
	for range 2 {
		halves, err := m.X.Collect(m.ctx, func(part *design.Matrix) ([]float64, error) {
			return exactSums(part, s.Coef, m.Record), m.ctx.Err()
		})
		if err != nil {
			return err
		}
		sums := make([]exact.Sum, len(s.Coef)+1)
		for i := 0; i < len(halves); i += 2 {
			sums[i/2%len(sums)].AddScaled(1, exact.Sum{High: halves[i], Low: halves[i+1]})
		}
		score := s.Basis.Products(sums[1:])
		step := systemAt(at).Solve(score)
		vec.AddScaled(s.Coef, s.Coef, 1, s.Basis.Raw(step))
		s.Deviance = max(sums[0].Value()-vec.Dot(score, step), 0)
		s.Pearson = s.Deviance
	}
	return nil
}

// exactSums returns the high and the low half of the residual sum of squares, and then those of the score of each raw
// column. It corrects the η of a record, which may be nil.
func exactSums(part *design.Matrix, coef []float64, record *likelihood.Record) (halves []float64) {
	data := part.Data()
	sums := make([]exact.Sum, len(coef)+1)
	var x linalg.Sparse
	part.EachRow(func(row int) {
		residual := exact.Sum{High: data.Y[row]}
		if data.Offset != nil {
			residual.AddProduct(-1, data.Offset[row])
		}
		x = data.X.AppendRow(x[:0], row)
		for _, e := range x {
			residual.AddProduct(-e.Value, coef[e.Column])
		}
		if record != nil && record.Eta != nil {
			record.Eta[row] = data.Y[row] - residual.Value()
		}
		sums[0].High += data.Weight(row) * residual.Value() * residual.Value()
		for _, e := range x {
			sums[1+e.Column].AddScaled(data.Weight(row)*e.Value, residual)
		}
	})
	for _, sum := range sums {
		halves = append(halves, sum.High, sum.Low)
	}
	return halves
}
