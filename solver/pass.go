package solver

import (
	"context"
	"math"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

// Data are the rows of a fit.
type Data struct {
	X design.Spec
	// Y has a valid response in every row, the omitted ones too.
	Y []float64
	// Weights and Offset may be nil. Weights are positive but in omitted rows.
	Weights, Offset []float64
	// Counts, which may be nil, is the number of rows that each stands for. It is a factor of Weights.
	Counts []float64
	// Classes is the number of classes of a categorical response, which Y numbers from 0.
	Classes int
	// Drop lists columns that are held at zero.
	Drop []int
	// Omit lists, in order, the rows that take no part.
	Omit []int
	// Unused lists more such rows, whose values are finite. They cost less to leave out.
	Unused []int
}

const epsilon = 0x1p-52

// likelihood is the objective of a GLM.
type likelihood struct {
	Data
	x      *design.Matrix
	family family.Family

	lo, hi   float64 // the valid η
	typical  float64 // a valid η near the mean response
	unitFree bool    // an error in η is a relative error in the mean
	pearson  bool
	barrier  barrier
	penalty  penalty

	eta []float64 // of the latest pass
}

// The block's scratch vectors.
const (
	etaVector = iota
	weightVector
	scoreVector
	curvatureVector
	spareVector
)

func newLikelihood(data Data, x *design.Matrix, fam family.Family) *likelihood {
	l := &likelihood{Data: data, x: x, family: fam}
	if fam.IsCategorical() {
		return l
	}
	l.lo, l.hi = fam.Predictors()
	least, _ := fam.Link().Means()
	l.unitFree = least == 0 && math.IsInf(link.At(fam.Link(), 0), -1)
	l.pearson = !fam.Distribution().FixedDispersion
	return l
}

// The places of the scalars in a pass's flat sum. The score and the information follow.
const (
	devianceAt = iota
	pearsonAt
	noiseAt
	scalars = vec.Lanes
)

// Pass is the fused pass: each block is read once, and serves η, the family's terms and both products.
func (l *likelihood) Pass(ctx context.Context, beta []float64, curvature Curvature) (*Sum, error) {
	if l.eta == nil {
		l.eta = make([]float64, len(l.Y))
	}
	arranged := l.x.Arrange(beta)
	sum, err := l.sweep(ctx, curvature != NoCurvature, func(b *design.Block, sum, r, w []float64) bool {
		eta := l.predict(b, arranged)
		copy(l.eta[b.From:], eta)
		if least, most := vec.Range(eta); !(least > l.lo && most < l.hi) {
			return false
		}
		terms, weights := l.evaluate(b, eta, curvature == Observed || curvature == Cautious), l.weights(b)
		l.barrier.add(terms, b.From, eta, l.lo, l.hi)
		sum[devianceAt] += vec.Dot(terms.Deviance, weights)
		if l.pearson {
			sum[pearsonAt] += vec.Dot(terms.Pearson, weights)
		}
		vec.Mul(r, weights, terms.Score)
		vec.Mul(w, weights, terms.Expected)
		vec.Mul(eta, eta, eta)
		if l.unitFree {
			vec.Shift(eta, eta, -1)
		}
		sum[noiseAt] += 4 * epsilon * epsilon * vec.Dot(w, eta)
		switch curvature {
		case Observed:
			vec.Mul(w, weights, terms.Observed)
		case Cautious:
			for i, observed := range terms.Observed {
				w[i] = max(w[i], weights[i]*observed)
			}
		}
		return true
	})
	if err == nil {
		l.penalty.add(sum, l.x.Basis(), beta)
	}
	return sum, err
}

// sweep adds up Xᵀr and, if asked, XᵀWX, for the r and w that fill gives each
// block. Fill returns false for a block outside the domain.
func (l *likelihood) sweep(ctx context.Context, gram bool, fill func(b *design.Block, sum, r, w []float64) bool) (*Sum, error) {
	gramAt := scalars + l.x.ScoreSize()
	size := gramAt
	if gram {
		size += l.x.GramSize()
	}
	flat, err := l.x.Sweep(ctx, size, func(b *design.Block, sum []float64) {
		r, w := b.Vector(scoreVector), b.Vector(curvatureVector)
		if !fill(b, sum, r[:b.Len], w[:b.Len]) {
			sum[devianceAt] = math.Inf(1)
			return
		}
		b.Blank(r)
		b.AddScore(sum[scalars:], r)
		if gram {
			b.Blank(w)
			b.AddGram(sum[gramAt:], w)
		}
	})
	if err != nil {
		return nil, err
	}
	if flat[pearsonAt] = min(flat[pearsonAt], math.MaxFloat64); !vec.Finite(flat) {
		return &Sum{Deviance: math.Inf(1)}, nil
	}
	sum := &Sum{Deviance: max(flat[devianceAt], 0), Pearson: flat[pearsonAt], Noise: flat[noiseAt], Score: l.x.Score(flat[scalars:])}
	if gram {
		sum.Information = l.x.Gram(flat[gramAt:])
	}
	return sum, nil
}

// predict returns the block's η, with a harmless value in the omitted rows.
func (l *likelihood) predict(b *design.Block, beta design.Coefficients) []float64 {
	b.Predict(b.Vector(etaVector), beta)
	eta := b.Vector(etaVector)[:b.Len]
	if l.Offset != nil {
		vec.AddScaled(eta, eta, 1, l.Offset[b.From:])
	}
	for _, row := range b.Omitted {
		eta[row-b.From] = l.typical
	}
	return eta
}

// weights returns the block's prior weights, with zeros in the omitted rows.
func (l *likelihood) weights(b *design.Block) []float64 {
	w := b.Vector(weightVector)[:b.Len]
	if l.Weights == nil {
		vec.Fill(w, 1)
	} else {
		copy(w, l.Weights[b.From:])
	}
	b.Blank(w)
	return w
}

func (l *likelihood) weight(row int) float64 {
	if l.Weights == nil {
		return 1
	}
	return l.Weights[row]
}

func (l *likelihood) evaluate(b *design.Block, eta []float64, observed bool) *family.Terms {
	terms, ok := b.Local.(*family.Terms)
	if !ok {
		terms = new(family.Terms)
		b.Local = terms
	}
	l.family.Evaluate(terms, l.Y[b.From:][:b.Len], eta, family.Extras{Observed: observed, Pearson: l.pearson})
	return terms
}

// eachRow calls visit for each row that takes part, in order.
func (l *likelihood) eachRow(visit func(row int)) { l.eachRowIn(0, len(l.Y), visit) }

func (l *likelihood) eachRowIn(from, to int, visit func(row int)) {
	design.EachRow(from, to, l.x.Omitted(), visit)
}
