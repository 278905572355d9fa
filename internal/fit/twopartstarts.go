package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
)

// This file has the starts of a two-part fit, other than the typical one.

// The wider search has so many random starts, and at most so many with a steep slope in the dispersion, and with a step
// in the zero part.
const randomStarts, maxSteepStarts, maxStepStarts = 24, 32, 40

var (
	// perturbations are the distances of the random starts from their centres, on the scale of the predictors.
	perturbations = []float64{1, 3, 6}
	// steepSlopes are changes in the dispersion's predictor, for each root mean square of a column.
	steepSlopes = []float64{-8, -3, 3, 8}
)

// givenStart returns the working coefficients of some raw ones.
func (e *exploration) givenStart(raw []float64) []float64 {
	beta := e.Basis().Working(raw)
	for j, fixed := range e.fixed() {
		if fixed {
			beta[j] = 0
		}
	}
	return beta
}

// firstStarts returns the typical start, and those with few or many extra zeros, and with a large or a small θ.
func (e *exploration) firstStarts(typical []float64) [][]float64 {
	r, starts := e.model, [][]float64{typical}
	with := func(zero, dispersion float64) {
		beta := slices.Clone(typical)
		if r.Zero >= 0 && !r.IsHurdle() {
			e.setConstant(beta, r.Zero, r.Typical[r.Zero]+zero)
		}
		if r.Dispersion >= 0 {
			e.setConstant(beta, r.Dispersion, r.Typical[r.Dispersion]+dispersion)
		}
		starts = append(starts, beta)
	}
	if !e.isUnique() {
		const moreZeros, largerTheta, fewerZeros, smallerTheta = 1.5, 3, -2.5, -1.5 // Each is added to a predictor.
		with(moreZeros, largerTheta)
		with(fewerZeros, smallerTheta)
	}
	return starts
}

// steepStarts give the dispersion a steep slope along one column at a time. There can be another maximum at which the
// rows at one end of it are fitted closely.
func (e *exploration) steepStarts(typical []float64) (starts [][]float64) {
	fixed := e.fixed()
	for j, square := range e.columns.squares {
		if e.sectionOf(j) != e.model.Dispersion || fixed[j] || square == 0 || len(starts) >= maxSteepStarts {
			continue
		}
		for _, slope := range steepSlopes {
			beta := slices.Clone(typical)
			beta[j] += slope / math.Sqrt(square)
			starts = append(starts, beta)
		}
	}
	return starts
}

// perturbed moves each further predictor by about a radius, and the mean's by a small share of that.
func (e *exploration) perturbed(centre []float64, radius float64, rng *rand.Rand) []float64 {
	const meanShare = 0.1
	beta, fixed := slices.Clone(centre), e.fixed()
	widths := make([]float64, e.Shape.Predictors)
	for j := range beta {
		widths[e.sectionOf(j)]++
	}
	for j, square := range e.columns.squares {
		k := e.sectionOf(j)
		move := radius * rng.NormFloat64() / math.Sqrt(square*widths[k])
		switch {
		case fixed[j] || square == 0 || k == e.model.Power:
		case k == 0:
			beta[j] += meanShare * e.meanUnit * move
		case k == e.model.Zero:
			beta[j] += move
		default:
			beta[j] += move / 2
		}
	}
	return beta
}

// stepStarts looks along some directions in the zero part's columns for zeros that lie beyond every positive response.
// The likelihood has a local limit in which those are extra zeros for certain, and the other rows have none.
func (e *exploration) stepStarts(rng *rand.Rand) (starts [][]float64, err error) {
	const steepness = 6 // The log odds rise by this much from the last positive response to the furthest zero.
	const margin = 0.25 // The log odds pass zero at this share of the way.
	const minGap = 1e-9 // As a share of the distance, a smaller gap is a tie.
	var directions [][]float64
	zero, fixed := e.model.Zero, e.fixed()
	own := func(j int) bool { return e.sectionOf(j) == zero && !fixed[j] && e.columns.squares[j] > 0 }
	add := func(value func(j int) float64) {
		direction := make([]float64, len(fixed))
		for j := range direction {
			if own(j) {
				direction[j] = value(j)
			}
		}
		opposite := make([]float64, len(fixed))
		vec.Scale(opposite, direction, -1)
		directions = append(directions, direction, opposite)
	}
	add(func(j int) float64 { return e.best.Beta[j] })
	for column := range fixed {
		if own(column) && len(directions) < maxStepStarts {
			add(linalg.Sparse{{Column: column, Value: 1}}.At)
		}
	}
	const interceptAndOneSlope = 6 // With no more directions than this, random ones would repeat them.
	for len(directions) > interceptAndOneSlope && len(directions) < maxStepStarts {
		add(func(j int) float64 { return rng.NormFloat64() / math.Sqrt(e.columns.squares[j]) })
	}
	positive, zeros, err := e.furthest(directions)
	if err != nil {
		return nil, err
	}
	for n, direction := range directions {
		if gap := zeros[n] - positive[n]; gap > minGap*math.Abs(zeros[n]) {
			beta := slices.Clone(e.best.Beta)
			e.setConstant(beta, zero, -steepness*(margin+positive[n]/gap))
			vec.AddScaled(beta, beta, steepness/gap, direction)
			starts = append(starts, beta)
		}
	}
	return starts, nil
}

// furthest returns the largest projection on each direction, among the rows with a positive response and among the
// zeros. Neither is below 0.
func (e *exploration) furthest(directions [][]float64) (positive, zeros []float64, err error) {
	n := len(directions)
	arranged := make([]design.Coefficients, n)
	for k, direction := range directions {
		arranged[k] = e.X.Arrange(direction)
	}
	reach, err := e.X.SweepParts(e.ctx, 2*n, 2*n, func(*design.Matrix) (design.Visitor, error) {
		return func(b *design.Block, reach []float64) {
			along, y := b.Vector(0), b.Y()
			for k := range arranged {
				b.Predict(along, arranged[k])
				b.Blank(along)
				for i := range y {
					place := k
					if y[i] == 0 {
						place += n
					}
					reach[place] = max(reach[place], along[i])
				}
			}
		}, nil
	})
	if err != nil {
		return nil, nil, err
	}
	return reach[:n], reach[n:], nil
}
