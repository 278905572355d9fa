package likelihood

import (
	"math"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/link"
)

// PartialMargins is the number of margins that each row of a [Partial] has.
const PartialMargins = 4

// Sides has the sign of the infinity at which each margin of a row lies, or zero for a finite one.
type Sides [PartialMargins]int8

// A Partial is a response whose rows stay in a fit when some of their margins are infinite, since the other margins
// still count. Its margins do not depend on the response, and each may have a limit on either side.
type Partial interface {
	Response
	// Margin returns the j'th margin of every row. It need not exist.
	Margin(j int) Margin
	// HasLimit reports whether a row's likelihood can stay positive as margin j goes to the infinity of a sign.
	HasLimit(y float64, j int, side int8) bool
	// Matters reports whether a row's likelihood depends on a finite margin j.
	Matters(y float64, j int, sides Sides) bool
	// MoveToLimit replaces the predictors of row i by values at which the likelihood equals its limit.
	MoveToLimit(eta [][]float64, i int, sides Sides)
}

// Limits lists the infinite margins of a [Partial]. Margin j of row i of a part has the number i·PartialMargins + j.
// The zero value has none.
type Limits struct{ Infinite, Negative *design.RowSet }

// Sides returns the limits of a row of a part.
func (l Limits) Sides(part, row int) (sides Sides) {
	for j := range sides {
		if number := row*PartialMargins + j; l.Negative.Has(part, number) {
			sides[j] = -1
		} else if l.Infinite.Has(part, number) {
			sides[j] = 1
		}
	}
	return sides
}

func (l Likelihood) moveToLimits(b *design.Block, t *Terms) {
	response := l.Response.(Partial)
	for i := range b.Len {
		if sides := l.Limits.Sides(b.Data().Index, b.From+i); sides != (Sides{}) {
			response.MoveToLimit(t.Eta, i, sides)
		}
	}
}

// The margins of a [TwoPart]. The last is log(μ/θ), which only a negative binomial hurdle has: as μ and θ go to zero
// in proportion, its positive counts tend to the logarithmic distribution (Fisher, Corbet and Williams 1943).
const (
	MeanMargin = iota
	ZeroMargin
	DispersionMargin
	RatioMargin
)

// Margin is part of [Partial].
func (r *TwoPart) Margin(j int) Margin {
	margin := Margin{Plus: [PartialMargins]int{0, r.Zero, r.Dispersion, -1}[j], Minus: -1, Unbounded: true}
	if j == RatioMargin && r.HasRatio() {
		margin.Plus, margin.Minus = 0, r.Dispersion
	}
	return margin
}

// HasRatio reports whether the model has a [RatioMargin].
func (r *TwoPart) HasRatio() bool {
	return r.IsHurdle() && r.Family.IsCount() && r.Dispersion >= 0 && !r.Bounded()
}

// HasLimit is part of [Partial].
func (r *TwoPart) HasLimit(y float64, j int, side int8) bool {
	count, inflatedZero := r.Family.IsCount(), y == 0 && r.Zero >= 0 && !r.IsHurdle()
	switch j {
	case ZeroMargin:
		return inflatedZero || (y == 0) == (side > 0)
	case MeanMargin:
		least, _ := r.Family.Means()
		switch {
		case r.Bounded() || least != 0:
			return false
		case side > 0:
			return inflatedZero || r.Family.IsBinomial() && y == 1
		}
		return y == 0 || r.IsHurdle() && count && (y == 1 || r.HasRatio())
	case DispersionMargin:
		return count && (side > 0 || r.IsHurdle()) || y == 0 && (count || side > 0)
	}
	return side < 0
}

// Matters is part of [Partial].
func (r *TwoPart) Matters(y float64, j int, sides Sides) bool {
	mean, dispersion, count := sides[MeanMargin], sides[DispersionMargin], r.Family.IsCount()
	switch {
	case y == 0 && r.IsHurdle():
		return j == ZeroMargin
	case y == 0: // One part that is certain to give a zero leaves nothing to the other.
		certain := sides[ZeroMargin] > 0 || mean < 0 || dispersion != 0 && (dispersion < 0) == count
		return !certain && (mean == 0 || j == ZeroMargin)
	case j == ZeroMargin:
		return true
	case r.HasRatio() && dispersion < 0:
		return j == RatioMargin
	}
	return mean == 0 && (j != RatioMargin || dispersion == 0)
}

// atInfinity stands for an infinite predictor. The likelihood there equals its limit to rounding, and twice the value
// is still within maxLog.
const atInfinity = 80

// MoveToLimit is part of [Partial].
func (r *TwoPart) MoveToLimit(eta [][]float64, i int, sides Sides) {
	ratio := atInfinity * float64(sides[RatioMargin])
	if r.HasRatio() && ratio == 0 {
		ratio = eta[0][i] - eta[r.Dispersion][i]
	}
	for j, k := range [...]int{MeanMargin: 0, ZeroMargin: r.Zero, DispersionMargin: r.Dispersion} {
		if sides[j] != 0 {
			eta[k][i] = atInfinity * float64(sides[j])
		}
	}
	switch {
	case r.HasRatio() && sides[DispersionMargin] < 0:
		eta[0][i] = eta[r.Dispersion][i] + ratio
	case r.Family.Link() == link.Cauchit() && sides[MeanMargin] != 0: // Its tails fall only as 1/η.
		eta[0][i] *= math.Exp(atInfinity / 2)
	}
}
