package study

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A loss is half a deviance, as a function of the linear predictors of all rows. It sets their gradient, and is +Inf
// or NaN where they are not valid.
type loss func(eta, gradient []float64) float64

// A surface is a loss on the predictors origin + basis·z. The study minimises it by BFGS, with none of goglm's code.
type surface struct {
	loss   loss
	origin []float64
	basis  *mat.Dense // with orthonormal columns
}

// bfgs returns the predictors at which a descent from valid ones ends, and the loss there (Nocedal and Wright 2006,
// algorithm 6.1, with a backtracking line search).
func (s surface) bfgs(start []float64) (eta []float64, value float64) {
	const (
		maxIterations  = 400
		negligible     = 1e-13 // A relative decrease below this is rounding error.
		maxStalled     = 3     // So many negligible decreases in a row end the search.
		sufficientFall = 1e-4  // the constant of Armijo's condition
		shortest       = 1e-14 // The line search gives up at this share of a step.
	)
	_, size := s.basis.Dims()
	eta, slopes := slices.Clone(start), make([]float64, len(start))
	value = s.loss(eta, slopes)
	gradient := s.coordinates(slopes)
	inverse := mat.NewSymDense(size, nil)
	for j := range size {
		inverse.SetSym(j, j, (1+floats.Norm(eta, 2))/(10*mat.Norm(gradient, 2)+1))
	}
	var step, move, change, product mat.VecDense
	trial, stalled := make([]float64, len(eta)), 0
	for iteration := 0; iteration < maxIterations && stalled < maxStalled; iteration++ {
		step.MulVec(inverse, gradient)
		move.MulVec(s.basis, &step)
		fall, length, next := mat.Dot(&step, gradient), 1.0, math.NaN()
		for ; length > shortest; length /= 3 {
			next = s.loss(floats.AddScaledTo(trial, eta, -length, move.RawVector().Data), slopes)
			if next <= value-sufficientFall*length*fall {
				break
			}
		}
		if !(next < value) {
			break
		}
		stalled++
		if value-next > negligible*(1+math.Abs(value)) {
			stalled = 0
		}
		nextGradient := s.coordinates(slopes)
		step.ScaleVec(-length, &step)
		change.SubVec(nextGradient, gradient)
		if curvature := mat.Dot(&step, &change); curvature > 0 {
			product.MulVec(inverse, &change)
			inverse.RankTwo(inverse, -1/curvature, &product, &step)
			inverse.SymRankOne(inverse, (1+mat.Dot(&change, &product)/curvature)/curvature, &step)
		} else {
			inverse.ScaleSym(2, inverse) // The loss is concave along the step, so a longer one gains more.
		}
		eta, trial = trial, eta
		value, gradient = next, nextGradient
	}
	return eta, value
}

func (s surface) coordinates(v []float64) *mat.VecDense {
	var z mat.VecDense
	z.MulVec(s.basis.T(), mat.NewVecDense(len(v), v))
	return &z
}

// nearest returns the predictors on the surface that are nearest to some others.
func (s surface) nearest(eta []float64) []float64 {
	var on mat.VecDense
	on.MulVec(s.basis, s.coordinates(floats.SubTo(make([]float64, len(eta)), eta, s.origin)))
	return floats.AddTo(on.RawVector().Data, on.RawVector().Data, s.origin)
}

func (s surface) at(eta []float64) float64 { return s.loss(eta, make([]float64, len(eta))) }

func (s surface) isValid(eta []float64) bool { return s.at(eta) < math.Inf(1) }

// least returns the least loss that descents reach from some centres, and from so many random points about them.
// The points lie at distances from 0.3 to 30 times a typical predictor, or as far out as is valid.
func (s surface) least(centres [][]float64, typical float64, starts int) (best []float64, least float64) {
	least = math.Inf(1)
	descend := func(start []float64) {
		if eta, value := s.bfgs(start); value < least {
			best, least = eta, value
		}
	}
	var valid [][]float64
	for _, centre := range centres {
		centre = s.nearest(centre)
		if s.isValid(centre) {
			valid = append(valid, centre)
			descend(centre)
		}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	rows, size := s.basis.Dims()
	for k := 0; k < starts && valid != nil; k++ {
		z := mat.NewVecDense(size, nil)
		for j := range size {
			z.SetVec(j, rng.NormFloat64())
		}
		var move mat.VecDense
		move.MulVec(s.basis, z)
		start := make([]float64, rows)
		length := 0.3 * math.Pow(100, rng.Float64()) * typical * math.Sqrt(float64(rows)) / mat.Norm(z, 2)
		for !s.isValid(floats.AddScaledTo(start, valid[k%len(valid)], length, move.RawVector().Data)) {
			length *= 0.8
		}
		descend(start)
	}
	return best, least
}
