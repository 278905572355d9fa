package likelihood

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
)

// ErrNoValidMean says that the family, the link and the columns leave some row with no valid mean.
var ErrNoValidMean = errors.New("no coefficients give a valid mean in every row")

// A GLM is the response of a generalized linear model: one linear predictor, a link and a distribution.
type GLM struct {
	Family family.Family
	// Lower and Upper bound the valid η.
	Lower, Upper float64
	// Mean is a valid mean near the average response, and Typical is its η.
	Mean, Typical float64
	// Pearson has each pass add up Pearson's χ².
	Pearson bool

	// meanRounding is 1 if an absolute error in η is a relative error in the mean, as under the log link,
	// and otherwise 0.
	meanRounding float64
	// A response on a bound of the means is fitted ever better as η goes to infinity with the sign here.
	// The sign is zero if η does not reach the bound that way.
	minMean, maxMean float64
	minSign, maxSign int
}

// NewGLM returns the response of a family. The mean must be valid; see [MeanResponse].
func NewGLM(fam family.Family, mean float64) *GLM {
	g := &GLM{Family: fam, Mean: mean, Typical: link.At(fam.Link(), mean), Pearson: !fam.Distribution().FixedDispersion}
	g.Lower, g.Upper = fam.Predictors()
	g.minMean, g.maxMean = fam.Means()
	g.minSign, g.maxSign = signTowards(fam, g.minMean), signTowards(fam, g.maxMean)
	least, _ := fam.Link().Means()
	if least == 0 && math.IsInf(link.At(fam.Link(), 0), -1) {
		g.meanRounding = 1
	}
	return g
}

func signTowards(fam family.Family, bound float64) int {
	if math.IsInf(bound, 0) || fam.Check(bound) != nil {
		return 0
	}
	if eta := link.At(fam.Link(), bound); math.IsInf(eta, 0) {
		return int(math.Copysign(1, eta))
	}
	return 0
}

// WithFamily returns the response for another value of the family's parameter.
func (g *GLM) WithFamily(fam family.Family) *GLM {
	changed := NewGLM(fam, g.Mean)
	changed.Pearson = g.Pearson
	return changed
}

// MeanResponse returns a valid mean near the weighted average response.
func MeanResponse(ctx context.Context, data *design.Data, fam family.Family) (float64, error) {
	const largestAt, weightedAt, totalAt = 0, 1, 2
	const probed = 1000 // Any large response will do, so only the first rows are searched.
	sums, err := data.Sum(ctx, 3, 1, func(part *design.Data, sums []float64) error {
		part.EachWeights(func(from int, weights []float64) {
			sums[weightedAt] += vec.Dot(weights, part.Y[from:])
			sums[totalAt] += floats.Sum(weights)
		})
		_, most := vec.Range(part.Y[:min(len(part.Y), probed)])
		sums[largestAt] = max(sums[largestAt], most)
		return nil
	})
	if err != nil {
		return 0, err
	}
	lo, hi := fam.Means()
	lower, upper := fam.Predictors()
	average := sums[weightedAt] / sums[totalAt]
	for _, mu := range []float64{average, sums[largestAt] / 2, (lo + hi) / 2, lo + 1, hi - 1, 1} {
		if eta := link.At(fam.Link(), mu); mu > lo && mu < hi && eta > lower && eta < upper {
			return mu, nil
		}
	}
	return 0, ErrNoValidMean
}

// Shape is part of [Response].
func (*GLM) Shape(columns int) Shape { return Single(columns) }

// ValidEta is part of [Response].
func (g *GLM) ValidEta(int) float64 { return g.Typical }

// Concave is part of [Response].
func (g *GLM) Concave() bool { return g.Family.IsConcave() }

// Bounded is part of [Response].
func (g *GLM) Bounded() bool { return HasBound(g.Lower, g.Upper) }

// HasBound reports whether a range of valid predictors has a finite end.
func HasBound(lower, upper float64) bool { return !math.IsInf(lower, -1) || !math.IsInf(upper, 1) }

// Properties is part of [Response]. As in R, the standard errors come from the expected information.
func (g *GLM) Properties() solver.Properties {
	return solver.Properties{
		Reported:       solver.Expected,
		Canonical:      g.Family.IsCanonical(),
		UnitDispersion: g.Family.Distribution().FixedDispersion,
	}
}

// FamilyTerms returns the family's terms for a block's rows at some η.
func (g *GLM) FamilyTerms(b *design.Block, eta []float64, extras family.Extras) *family.Terms {
	terms := TermsOf(b).Family()
	g.Family.Evaluate(terms, b.Y(), eta, extras)
	return terms
}

// Evaluate is part of [Response].
func (g *GLM) Evaluate(b *design.Block, t *Terms, curvature solver.Curvature) bool {
	eta := t.Eta[0]
	t.MinEta, t.MaxEta = vec.Range(eta)
	if !(t.MinEta > g.Lower && t.MaxEta < g.Upper) {
		return false
	}
	observed := !g.Family.IsCanonical() && (curvature == solver.Observed || curvature == solver.Modified)
	terms := g.FamilyTerms(b, eta, family.Extras{Observed: observed, Pearson: g.Pearson})
	t.Deviance = terms.Deviance
	if g.Pearson {
		t.Pearson = terms.Pearson
	}

	// Rounding gives η an error of about ε·|η|, and the mean a relative error of about ε.
	t.Noise = Spare(b)[:b.Len]
	vec.Mul(t.Noise, eta, eta)
	vec.Shift(t.Noise, t.Noise, -g.meanRounding)
	vec.Mul(t.Noise, t.Noise, terms.Expected)

	weight := terms.Expected
	if observed {
		weight = terms.Observed
	}
	if curvature == solver.Modified {
		g.modify(weight, terms.Expected)
	}
	t.SetSingle(terms.Score, weight)
	return true
}

// modify raises each weight to the expected one, and to a floor for the rows that lie far out in a tail of the link.
func (g *GLM) modify(weight, expected []float64) {
	const floorShare = 1e-11 // Of a typical weight. It keeps the Cholesky pivots above rounding.
	var typical family.Terms
	g.Family.Evaluate(&typical, []float64{g.Mean}, []float64{g.Typical}, family.Extras{})
	for i := range weight {
		weight[i] = max(weight[i], expected[i], floorShare*typical.Expected[0])
	}
}

// Side returns the sign of the infinite η that fits a response best, or zero if a finite one does.
func (g *GLM) Side(y float64) int {
	switch {
	case y <= g.minMean:
		return g.minSign
	case y >= g.maxMean:
		return g.maxSign
	}
	return 0
}

// Margins is part of [Separable].
func (g *GLM) Margins() int {
	if g.minSign == 0 && g.maxSign == 0 {
		return 0
	}
	return 1
}

// Margin is part of [Separable]. It is η or -η.
func (g *GLM) Margin(y float64, _ int) Margin {
	side := g.Side(y)
	if side < 0 {
		return Margin{Plus: -1, Minus: 0, Unbounded: true}
	}
	return Margin{Plus: 0, Minus: -1, Unbounded: side > 0}
}

// Remaining is part of [Separable]. It is the row's deviance.
func (g *GLM) Remaining(b *design.Block, t *Terms) [][]float64 {
	t.SetSingle(g.FamilyTerms(b, t.Eta[0], family.Extras{}).Deviance, nil)
	return t.Score
}

// MinRemaining is part of [Separable]. It is the deviance of a response on a bound, at the most extreme η of the pass.
func (g *GLM) MinRemaining(sum *solver.Sum) float64 {
	remaining := math.Inf(1)
	var terms family.Terms
	for _, y := range []float64{g.minMean, g.maxMean} {
		side := g.Side(y)
		if side == 0 {
			continue
		}
		eta := ExtraOf(sum).MaxEta
		if side < 0 {
			eta = ExtraOf(sum).MinEta
		}
		g.Family.Evaluate(&terms, []float64{y}, []float64{eta}, family.Extras{})
		remaining = min(remaining, terms.Deviance[0])
	}
	return remaining
}
