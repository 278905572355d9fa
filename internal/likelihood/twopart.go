package likelihood

import (
	"math"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// A TwoPart is a response with linear predictors for its zeros or its dispersion, beside that of its mean. Each
// predictor has its own section of the model matrix. Its deviance is -2 times the log-likelihood, with every constant.
type TwoPart struct {
	Family family.Family
	// Zero, Dispersion and Power number the further predictors, or are -1. They are the log odds of a zero; log φ,
	// log θ or the log precision; and the Tweedie power.
	Zero, Dispersion, Power int
	// Typical has a valid value of each predictor, and TypicalResponse is inside the range of the distribution.
	Typical         []float64
	TypicalResponse float64
	// MaxPower bounds an estimated Tweedie power.
	MaxPower float64

	sections     []design.Section
	density      density
	lower, upper float64 // of the mean's valid predictor
}

// NewTwoPart returns the response of a family that has [family.Parts]. A fit must still set its typical values.
func NewTwoPart(fam family.Family, sections []design.Section) *TwoPart {
	r := &TwoPart{Family: fam, sections: sections, Typical: []float64{0}}
	next := func(present bool) int {
		if !present {
			return -1
		}
		r.Typical = append(r.Typical, 0)
		return len(r.Typical) - 1
	}
	parts := fam.Parts()
	r.Zero, r.Dispersion, r.Power = next(parts.Zeros != family.OrdinaryZeros), next(parts.Dispersion), next(parts.Power)
	r.lower, r.upper = fam.Predictors()
	switch theta := fam.Parameter(); {
	case fam.IsBeta():
		r.density = betaDensity{fam.Link()}
	case theta.Name == "theta" && (parts.Dispersion || !math.IsInf(theta.Value, 1)):
		r.density = negativeBinomialDensity{fam.Link()}
	case parts.Power:
		r.density = tweedieDensity{fam}
	default:
		r.density = exponentialDensity{fam}
	}
	return r
}

// Shape is part of [Response].
func (r *TwoPart) Shape(columns int) Shape { return Joint(columns, r.sections) }

// ValidEta is part of [Response].
func (r *TwoPart) ValidEta(k int) float64 { return r.Typical[k] }

// Concave is part of [Response]. Only a Poisson hurdle is: it is two canonical exponential families.
func (r *TwoPart) Concave() bool {
	return r.IsHurdle() && r.Dispersion < 0 && r.Family.IsCanonical()
}

// Bounded is part of [Response].
func (r *TwoPart) Bounded() bool { return HasBound(r.lower, r.upper) }

// Properties is part of [Response].
func (*TwoPart) Properties() solver.Properties {
	return solver.Properties{Reported: solver.Observed, UnitDispersion: true}
}

// IsHurdle reports whether the zeros have no part in the distribution.
func (r *TwoPart) IsHurdle() bool { return r.Family.Parts().Zeros == family.HurdleZeros }

// IsDiscrete reports whether the likelihood is a probability, and so has an upper bound.
func (r *TwoPart) IsDiscrete() bool { return r.Family.IsCount() || r.Family.IsBinomial() }

// Evaluate is part of [Response]. Whatever information is asked for, it gives the observed one.
func (r *TwoPart) Evaluate(b *design.Block, t *Terms, _ solver.Curvature) bool {
	const rowVectors = 4
	scratch := t.allocate(b, pairIndex(len(t.Eta), 0), 1+rowVectors+2*derivativeVectors+densityRoom)
	t.Size, scratch = scratch[0], scratch[1:]
	rows, valid := r.densityRows(b, t, scratch[:rowVectors])
	if !valid {
		return false
	}
	scratch = scratch[rowVectors:]
	rows.room = scratch[2*derivativeVectors:]

	// The derivatives for the model's own predictors are written straight into the terms.
	d, own := newDerivatives(scratch), r.densityPredictors()
	for a, k := range own {
		d.score[a] = t.Score[k]
		for c, l := range own[:a+1] {
			d.weight[a][c] = t.Weight[pairIndex(k, l)]
		}
	}
	r.density.evaluate(&d, &rows)
	if r.IsHurdle() && r.IsDiscrete() {
		atZero := newDerivatives(scratch[derivativeVectors:])
		clear(rows.y)
		r.density.evaluate(&atZero, &rows)
		d.truncate(&atZero, len(own), rows.room)
	}
	if r.Zero >= 0 {
		r.addZeroPart(&d, t, b.Y(), rows.room)
	}
	vec.Scale(t.Deviance, d.log, -2)
	if b.Data().Weights != nil && r.WeightIsPrecision() { // The pass multiplies by the weight again.
		for _, terms := range [][][]float64{{t.Deviance}, t.Score, t.Weight} {
			for _, v := range terms {
				vec.Div(v, v, rows.precision)
			}
		}
	}
	vec.MinusAbs(t.Size, t.Deviance)
	vec.Scale(t.Size, t.Size, -1)
	return true
}

// densityPredictors lists the predictors that the density depends on.
func (r *TwoPart) densityPredictors() []int {
	own := append(make([]int, 0, densityPredictors), 0, r.Dispersion, r.Power)
	for own[len(own)-1] < 0 {
		own = own[:len(own)-1]
	}
	return own
}

// WeightIsPrecision reports whether a prior weight divides the dispersion or is the number of trials, as it is in the
// family's GLM. Otherwise it multiplies the row's log-likelihood.
func (r *TwoPart) WeightIsPrecision() bool { return !r.Family.IsCount() && !r.Family.IsBeta() }

const (
	// maxLog bounds a predictor on the log scale, so that squares of ratios do not overflow. The likelihood has long
	// been flat there, or negligible.
	maxLog = 170
	// maxLogShrinkage is how far log φ may fall below its typical value. A standard deviation that is smaller by a
	// factor of 1e11 can come only from the rounding of residuals that are zero.
	maxLogShrinkage = 50
)

// densityRows copies what the density needs of a block, and reports whether the predictors are in the domain.
func (r *TwoPart) densityRows(b *design.Block, t *Terms, room [][]float64) (rows densityRows, valid bool) {
	rows = densityRows{y: room[0], eta: room[1], logDispersion: room[2], precision: room[3], terms: t.Family()}
	copy(rows.y, b.Y())
	copy(rows.eta, t.Eta[0])
	switch {
	case r.Dispersion >= 0:
		copy(rows.logDispersion, t.Eta[r.Dispersion])
	case r.Family.Parameter().Name == "theta":
		vec.Fill(rows.logDispersion, math.Log(r.Family.Parameter().Value))
	default:
		clear(rows.logDispersion)
	}
	if r.IsHurdle() { // The density's terms in these rows are discarded, and need only be finite.
		for i, y := range rows.y {
			if y == 0 {
				rows.y[i], rows.eta[i] = r.TypicalResponse, r.Typical[0]
			}
			if y == 0 && r.Dispersion >= 0 {
				rows.logDispersion[i] = r.Typical[r.Dispersion]
			}
		}
	}
	vec.Fill(rows.precision, 1)
	if data := b.Data(); data.Weights != nil && r.WeightIsPrecision() {
		design.EachRow(b.From, b.From+b.Len, b.Omitted, func(row int) {
			rows.precision[row-b.From] = data.Weights[row] / data.Count(row)
		})
	}
	least, most := vec.Range(rows.eta)
	valid = least > r.lower && most < r.upper
	if r.HasRatio() && least < -atInfinity {
		raiseTogether(rows.eta, rows.logDispersion)
	}
	if r.Family.IsCount() {
		clamp(rows.logDispersion)
		if !r.Bounded() {
			clamp(rows.eta)
		}
	} else if r.Dispersion >= 0 {
		least, most := vec.Range(rows.logDispersion)
		shrinkage := r.Typical[r.Dispersion] - least
		if r.Family.IsBeta() {
			shrinkage = most - r.Typical[r.Dispersion]
		}
		valid = valid && shrinkage < maxLogShrinkage
	}
	if r.Power >= 0 {
		rows.power = r.Typical[r.Power]
		design.EachRow(b.From, b.From+b.Len, b.Omitted, func(row int) { rows.power = t.Eta[r.Power][row-b.From] })
		valid = valid && rows.power >= MinPower && rows.power <= r.MaxPower
	}
	return rows, valid
}

// raiseTogether moves log μ and log θ up by the same amount where both are so low that only their difference counts.
// To clamp each would change that difference, and with it the likelihood.
func raiseTogether(logMean, logTheta []float64) {
	for i := range logMean {
		if excess := -atInfinity - max(logMean[i], logTheta[i]); excess > 0 {
			logMean[i] += excess
			logTheta[i] += excess
		}
	}
}

// clamp limits predictors on the log scale to ±maxLog.
func clamp(logs []float64) {
	if least, most := vec.Range(logs); least < -maxLog || most > maxLog {
		for i, value := range logs {
			logs[i] = min(max(value, -maxLog), maxLog)
		}
	}
}
