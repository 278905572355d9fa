package solver

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// A powerEstimator maximises the Tweedie likelihood in the power and the dispersion, for fixed means.
type powerEstimator struct {
	*fit
	mu []float64
	// at is the power, and the log of the variance at the mean response over that
	// mean squared, which unlike the dispersion hardly moves with the power.
	at  []float64
	err error
}

// The range in which the power is sought. With exact zeros it stays below 2.
const (
	leastPower    = 1.01
	mostWithZeros = 1.99
	mostPower     = 6.0
)

// loss is minus the log-likelihood.
func (e *powerEstimator) loss(at []float64) float64 {
	const task = 2048
	density := e.family.WithPower(at[0]).Distribution().LogDensity
	dispersion := math.Exp(at[1]) * math.Pow(e.mean, 2-at[0])
	sum, err := parallel.Sum(e.ctx, (len(e.Y)+task-1)/task, 1, func(k int, sum []float64) error {
		e.eachRowIn(k*task, min((k+1)*task, len(e.Y)), func(row int) {
			sum[0] -= e.count(row) * density(e.Y[row], e.mu[row], e.weight(row)/e.count(row), dispersion)
		})
		return nil
	})
	if err != nil {
		e.err = err
		return math.NaN()
	}
	return sum[0]
}

func (e *powerEstimator) estimate(context.Context) (family.Parameter, error) {
	p, most := e.family.Parameter(), mostPower
	if least, _ := vec.Range(e.Y); least == 0 {
		most = mostWithZeros
	}
	if e.mu = e.means(e.mu); e.at == nil {
		pearson := 0.0
		e.eachRow(func(row int) {
			residual := e.Y[row] - e.mu[row]
			pearson += e.weight(row) * residual * residual / math.Pow(e.mu[row], p.Value)
		})
		e.at = []float64{p.Value, math.Log(pearson / e.observations() * math.Pow(e.mean, p.Value-2))}
	}
	for range outerRounds {
		here := e.loss(e.at)
		settings := &fd.Settings{Formula: fd.Central, Step: 3e-4, OriginKnown: true, OriginValue: here}
		var hessian mat.SymDense
		var factor mat.Cholesky
		fd.Hessian(&hessian, e.loss, e.at, settings)
		gradient := mat.NewVecDense(2, fd.Gradient(nil, e.loss, e.at, settings))
		step := mat.NewVecDense(2, nil)
		if !factor.Factorize(&hessian) || factor.SolveVecTo(step, gradient) != nil {
			step.ScaleVec(0.2/mat.Norm(gradient, 2), gradient)
		}
		if e.err != nil || !vec.Finite(step.RawVector().Data) {
			break
		}
		if mat.Norm(step, 2) < 1e-6 { // as near as differences can tell
			p.Value, p.StdErr = e.at[0], math.Sqrt(hessian.At(1, 1)/factor.Det())
			return p, nil
		}
		if e.at[0] == leastPower && step.AtVec(0) > 0 || e.at[0] == most && step.AtVec(0) < 0 {
			return p, fmt.Errorf("%w: the Tweedie power runs to %v, the end of its range; state a power, or use another family", ErrNoMaximum, e.at[0])
		}
		for length := min(1, 0.5/mat.Norm(step, 2)); length > 1e-9; length /= 2 {
			next := []float64{min(max(e.at[0]-length*step.AtVec(0), leastPower), most), e.at[1] - length*step.AtVec(1)}
			if mat.Norm(step, 2) < 1e-4 || e.loss(next) <= here {
				e.at = next
				break
			}
		}
	}
	if e.err != nil {
		return p, e.err
	}
	return p, setback("the Tweedie power does not settle; state a power")
}
