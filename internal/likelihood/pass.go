package likelihood

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

const epsilon = 0x1p-52

// A Likelihood is the deviance of a model, as a function of the coefficients of X's working columns. It implements
// [solver.Objective]. It is a value: to change a field for one purpose, copy it.
type Likelihood struct {
	X        *design.Matrix
	Response Response
	Shape    Shape
	Penalty  Penalty
	// Held is added to the coefficients of every pass. It holds a coefficient at a value, for a profile.
	Held linalg.Sparse
	// Limits lists the margins that are at infinity, for a response that is [Partial].
	Limits Limits
	// Record, which may be nil, keeps the first predictor of the latest pass.
	// It is for rows in memory and one predictor.
	Record *Record
}

// A Record has the coefficients of a pass, and the first linear predictor of each row.
type Record struct{ Beta, Eta []float64 }

// Has reports whether a record, which may be nil, is that of some coefficients.
func (r *Record) Has(beta []float64) bool {
	return r != nil && r.Eta != nil && slices.Equal(r.Beta, beta)
}

// New returns the likelihood of a response, with no penalty.
func New(x *design.Matrix, response Response) Likelihood {
	return Likelihood{X: x, Response: response, Shape: response.Shape(x.Columns())}
}

// On returns the likelihood of other rows with the same columns, such as one part. It keeps no record.
func (l Likelihood) On(x *design.Matrix) Likelihood {
	l.X, l.Record = x, nil
	return l
}

// Basis returns the basis of the coefficients.
func (l Likelihood) Basis() design.Basis { return l.Shape.Basis(l.X.Basis()) }

// WithHeld returns the coefficients with the held ones in place.
func (l Likelihood) WithHeld(beta []float64) []float64 {
	if l.Held == nil {
		return beta
	}
	beta = slices.Clone(beta)
	l.Held.AddTo(beta, 1)
	return beta
}

// Arrange returns the coefficients of each predictor, ready for [Likelihood.Predict].
func (l Likelihood) Arrange(beta []float64) []design.Coefficients {
	return l.Shape.Arrange(l.X, l.WithHeld(beta))
}

// Pass is the fused pass: each block of rows is read once, and serves the predictors, the terms and both products.
func (l Likelihood) Pass(ctx context.Context, beta []float64, curvature solver.Curvature) (*solver.Sum, error) {
	if l.Record != nil {
		l.Record.Beta = beta
		if l.Record.Eta == nil {
			l.Record.Eta = make([]float64, l.X.Rows())
		}
	}
	l.X = l.X.Joined()
	arranged := l.Arrange(beta)
	sum, err := l.Products(ctx, curvature != solver.NoCurvature, SameForAll(func(b *design.Block) (*Terms, []float64) {
		t := l.Predict(b, arranged)
		if l.Record != nil {
			copy(l.Record.Eta[b.From:], t.Eta[0])
		}
		if !l.Response.Evaluate(b, t, curvature) {
			return nil, nil
		}
		if l.Record != nil { // The next block will write there.
			vec.ArrayOf(l.Record.Eta).Prefetch(b.From+b.Len, b.Len)
		}
		return t, Weights(b)
	}))
	if err != nil {
		return nil, err
	}
	l.AddPenalty(sum, beta)
	return sum, nil
}

// NewTerms returns a block's terms with room for the predictors, and nothing set.
func (l Likelihood) NewTerms(b *design.Block) *Terms {
	t := TermsOf(b)
	t.Eta = b.Vectors(firstEtaVector, l.Shape.Predictors)
	t.Deviance, t.Pearson, t.Noise, t.Size = nil, nil, nil, nil
	t.MinEta, t.MaxEta = l.Response.ValidEta(0), l.Response.ValidEta(0)
	return t
}

// Predict returns a block's terms with only their predictors set.
func (l Likelihood) Predict(b *design.Block, arranged []design.Coefficients) *Terms {
	t := l.NewTerms(b)
	for k, eta := range t.Eta {
		b.Predict(b.Vector(firstEtaVector+k), arranged[k])
		if offset := b.Data().Offset; offset != nil && l.Shape.OffsetSigns[k] != 0 {
			vec.AddScaled(eta, eta, l.Shape.OffsetSigns[k], offset[b.From:])
		}
		fillOmitted(eta, b, l.Response.ValidEta(k))
	}
	if l.Limits.Infinite != nil {
		l.moveToLimits(b, t)
	}
	return t
}

func fillOmitted(eta []float64, b *design.Block, valid float64) {
	for _, row := range b.Omitted {
		eta[row-b.From] = valid
	}
}

// A RowFunc returns the terms and the weights of a block's rows, or nil if some row is outside the domain.
type RowFunc func(b *design.Block) (t *Terms, weights []float64)

// A PartFunc prepares the RowFunc for one part of the rows.
type PartFunc func(part *design.Matrix) (RowFunc, error)

// SameForAll uses one RowFunc for every part.
func SameForAll(rows RowFunc) PartFunc {
	return func(*design.Matrix) (RowFunc, error) { return rows, nil }
}

// The places of the scalars in the flat sum of a pass. The scores and then the information follow.
const (
	aboveAt = iota // how far the first predictor gets above its valid value; this is a maximum, not a sum
	belowAt        // likewise, below
	devianceAt
	pearsonAt
	noiseAt
	sizeAt

	maxima  = devianceAt
	scalars = vec.Lanes
)

// An Extra is what a pass finds besides what the solver needs.
type Extra struct {
	// MinEta and MaxEta are the range of the first predictor, for a response that works it out.
	MinEta, MaxEta float64
	// EtaVariance is Σ hᵢ·Var(ηᵢ), for the leverages h, and UncertainRows says that some Var(ηᵢ) is above
	// [levelVariance]. Only [Firth] sets them.
	EtaVariance   float64
	UncertainRows bool
}

// ExtraOf returns the Extra of the sum of a pass.
func ExtraOf(sum *solver.Sum) *Extra { return sum.Extra.(*Extra) }

// System returns the information of a pass in its full form.
func System(information solver.Information) *linalg.System { return information.(*linalg.System) }

// Products adds up the weighted terms of all rows: the deviance, Xᵀr for each predictor and, if asked, XᵀWX for each
// pair of predictors. It adds no penalty.
func (l Likelihood) Products(ctx context.Context, information bool, prepare PartFunc) (*solver.Sum, error) {
	l.X = l.X.Joined()
	scoreSize, gramSize := l.X.ScoreSize(), l.X.GramSize()
	gramsAt := scalars + l.Shape.Predictors*scoreSize
	x, pairs := l.X, 0
	if information {
		x, pairs = l.X.ForGrams(), len(l.Shape.Pairs)
	}
	valid := l.Response.ValidEta(0)
	flat, err := x.SweepParts(ctx, gramsAt+pairs*gramSize, maxima, func(part *design.Matrix) (design.Visitor, error) {
		rows, err := prepare(part)
		return func(b *design.Block, sum []float64) {
			t, weights := rows(b)
			if t == nil {
				sum[devianceAt] = math.Inf(1)
				return
			}
			t.addScalars(sum, weights, valid)
			for k, score := range t.Score {
				b.AddScore(sum[scalars+k*scoreSize:], Weighted(b, score, weights))
			}
			for n := range pairs {
				b.AddGram(sum[gramsAt+n*gramSize:], Weighted(b, t.Weight[n], weights))
			}
		}, err
	})
	if err != nil {
		return nil, err
	}
	flat[pearsonAt] = min(flat[pearsonAt], math.MaxFloat64) // Far from the maximum it can overflow harmlessly.
	if !vec.Finite(flat) {
		return solver.Outside(), nil
	}
	sum := &solver.Sum{
		Deviance: max(flat[devianceAt], 0-flat[sizeAt]), // With no negative terms, less than zero is rounding.
		Size:     flat[sizeAt],
		Score:    l.Shape.Gather(l.X, flat[scalars:]),
		Pearson:  flat[pearsonAt],
		Noise:    4 * epsilon * epsilon * flat[noiseAt],
		Extra:    &Extra{MinEta: valid - flat[belowAt], MaxEta: valid + flat[aboveAt]},
	}
	if information {
		system := &linalg.System{Information: l.Shape.Information(x, flat[gramsAt:])}
		system.Expect(sum.Score, sum.Noise)
		sum.Information = system
	}
	return sum, nil
}

func (t *Terms) addScalars(sum, weights []float64, validEta float64) {
	sum[aboveAt] = max(sum[aboveAt], t.MaxEta-validEta)
	sum[belowAt] = max(sum[belowAt], validEta-t.MinEta)
	for i, values := range [...][]float64{t.Deviance, t.Pearson, t.Noise, t.Size} {
		if values != nil {
			sum[devianceAt+i] += vec.Dot(values, weights)
		}
	}
}

// Weighted returns the product of two vectors in the form that a block's products take: padded, and zero in the
// omitted rows. The next call overwrites it.
func Weighted(b *design.Block, values, weights []float64) []float64 {
	product := b.Vector(productVector)
	vec.Mul(product[:b.Len], values, weights)
	b.Blank(product)
	return product
}
