package solver

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// A powerEstimator maximises the Tweedie likelihood in the power and the dispersion, for fixed means.
type powerEstimator struct {
	*fit
	meansOf func(*design.Matrix) ([]float64, error)
	// at is the power, and the log of the variance at the mean response over that
	// mean squared, which unlike the dispersion hardly moves with the power.
	at   []float64
	most float64 // power
	err  error
}

// The range in which the power is sought. With exact zeros it stays below 2.
const (
	leastPower    = 1.01
	mostWithZeros = 1.99
	mostPower     = 6.0
)

// loss is minus the log-likelihood.
func (e *powerEstimator) loss(at []float64) float64 {
	density := e.family.WithPower(at[0]).Distribution().LogDensity
	dispersion := math.Exp(at[1]) * math.Pow(e.mean, 2-at[0])
	total, err := e.sumMeans(func(p *likelihood, row int, mu float64) float64 {
		return p.count(row) * density(p.Y[row], mu, p.weight(row)/p.count(row), dispersion)
	})
	if err != nil {
		e.err = err
		return math.NaN()
	}
	return -total
}

// sumMeans adds up a function of each row and its mean, on all cores.
func (e *powerEstimator) sumMeans(value func(p *likelihood, row int, mu float64) float64) (float64, error) {
	const task = 2048
	return first(e.sum(1, func(p *likelihood, total []float64) error {
		mu, err := e.meansOf(p.x)
		if err != nil {
			return err
		}
		own, err := first(parallel.Sum(e.ctx, (len(mu)+task-1)/task, 1, func(k int, sum []float64) error {
			design.EachRow(k*task, min((k+1)*task, len(mu)), p.x.Omitted(), func(row int) { sum[0] += value(p, row, mu[row]) })
			return nil
		}))
		total[0] += own
		return err
	}))
}

// begin starts from Pearson's dispersion.
func (e *powerEstimator) begin(power float64) error {
	pearson, err := e.sumMeans(func(p *likelihood, row int, mu float64) float64 {
		return p.weight(row) * (p.Y[row] - mu) * (p.Y[row] - mu) / math.Pow(mu, power)
	})
	if err != nil {
		return err
	}
	observations, err := e.observations()
	if err != nil {
		return err
	}
	least, _, err := e.ResponseRange(e.ctx)
	if e.most = mostPower; least == 0 {
		e.most = mostWithZeros
	}
	e.at = []float64{power, math.Log(pearson / observations * math.Pow(e.mean, power-2))}
	return err
}

func (e *powerEstimator) estimate(beta []float64) (family.Parameter, error) {
	p := e.family.Parameter()
	e.meansOf = remembered(e.likelihood, func(part *likelihood) ([]float64, error) { return e.means(part, beta) })
	if e.at == nil {
		if err := e.begin(p.Value); err != nil {
			return p, err
		}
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
		if e.at[0] == leastPower && step.AtVec(0) > 0 || e.at[0] == e.most && step.AtVec(0) < 0 {
			return p, fmt.Errorf("%w: the Tweedie power runs to %v, the end of its range; state a power, or use another family", ErrNoMaximum, e.at[0])
		}
		for length := min(1, 0.5/mat.Norm(step, 2)); length > 1e-9; length /= 2 {
			next := []float64{min(max(e.at[0]-length*step.AtVec(0), leastPower), e.most), e.at[1] - length*step.AtVec(1)}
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
