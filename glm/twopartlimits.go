package glm

import (
	"math"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
)

// A partLimits does for a two-part model what estimability checks do for a GLM. Each predictor of a row is at its own
// limit, or is undetermined, whatever the others are.
type partLimits struct {
	response *likelihood.TwoPart
	// vectors has coefficients whose products with a row decide. Each combination of coefficients gives one vector for
	// each predictor: first the aliases, then the undetermined ones, and then each direction of recession.
	vectors    [][]float64
	predictors int
}

// limitsEachPredictor is part of [partlyLimited].
func (twoPart) limitsEachPredictor() {}

// etaAdjuster is part of [adjustedResponse]. Only aliased or infinite coefficients need one.
func (twoPart) etaAdjuster(m *Model) etaAdjuster {
	e := &m.est
	if e.Aliased == nil && e.Separation == nil {
		return noAdjuster{}
	}
	l := &partLimits{response: m.distribution(), predictors: m.shape().Predictors}
	add := func(combinations ...linalg.Sparse) {
		first := len(l.vectors)
		for range l.predictors {
			l.vectors = append(l.vectors, make([]float64, len(e.Coef)))
		}
		for n, combination := range combinations {
			for _, entry := range combination {
				k := design.SectionOf(e.Bound.Sections(), entry.Column)
				l.vectors[first+k][entry.Column] += genericWeight(n) * entry.Value
			}
		}
	}
	add(e.aliasNulls()...)
	if e.Separation == nil {
		add()
		return l
	}
	add(e.Separation.Nulls...)
	for _, direction := range e.Separation.Directions {
		add(direction)
	}
	return l
}

// apply moves the predictors of row i to their limits, given the row's product with each vector. It returns why the
// mean of the response may be missing or at its bound, or "".
func (l *partLimits) apply(eta, products [][]float64, i int) (reason string) {
	const aliasesAt, nullsAt, directionsAt = 0, 1, 2
	r := l.response
	product := func(combination, k int) float64 {
		if k < 0 {
			return 0
		}
		return products[combination*l.predictors+k][i]
	}
	var sides likelihood.Sides
	for j := range sides {
		margin := r.Margin(j)
		for n := directionsAt; n < len(l.vectors)/l.predictors && sides[j] == 0; n++ {
			move := product(n, margin.Plus) - product(n, margin.Minus)
			if math.Abs(move) > directionTolerance {
				sides[j] = int8(math.Copysign(1, move))
			}
		}
	}
	r.MoveToLimit(eta, i, sides)
	// At the logarithmic distribution the ratio of μ to θ still counts, so those two stay finite.
	logarithmic := r.HasRatio() && sides[likelihood.DispersionMargin] < 0
	for j := range likelihood.RatioMargin {
		k := r.Margin(j).Plus
		switch {
		case k < 0:
		case math.Abs(product(aliasesAt, k)) > directionTolerance:
			eta[k][i], reason = math.NaN(), reasonAliased
		case logarithmic && j != likelihood.ZeroMargin:
		case sides[j] != 0:
			eta[k][i] = math.Inf(int(sides[j]))
		case math.Abs(product(nullsAt, k)) > directionTolerance:
			eta[k][i] = math.NaN()
			if reason == "" && (j != likelihood.DispersionMargin || r.HasRatio()) {
				reason = reasonUndetermined
			}
		}
	}
	atBound := sides[likelihood.ZeroMargin] > 0 || sides[likelihood.MeanMargin] != 0 && !r.IsHurdle()
	if atBound && reason != reasonAliased {
		return reasonSeparated
	}
	return reason
}

func (l *partLimits) forBlocks(x *design.Matrix, _ *binding.Frame) blockAdjuster {
	return blockLimits{limits: l, vectors: lists.Map(l.vectors, x.Arrange)}
}

// blockLimits is the blockAdjuster of a partLimits, whose vectors it has in the arrangement of the blocks.
type blockLimits struct {
	noAdjuster
	limits  *partLimits
	vectors []design.Coefficients
}

func (l blockLimits) adjust(b *design.Block, eta [][]float64, reasons []string) {
	first := 1 + len(eta)
	products := b.Vectors(first, len(l.vectors))
	for n, coef := range l.vectors {
		b.Predict(b.Vector(first+n), coef)
	}
	for i := range b.Len {
		reason := l.limits.apply(eta, products, i)
		if reasons != nil {
			reasons[b.From+i] = reason
		}
	}
}

func (l *partLimits) forRecords(bool) recordAdjuster {
	products := singles(len(l.vectors))
	return func(row *binding.Row, eta, _ [][]float64) error {
		for n, coef := range l.vectors {
			products[n][0] = rowTimes(row, coef)
		}
		return separationError(l.apply(eta, products, 0))
	}
}
