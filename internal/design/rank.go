package design

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/linalg"
)

// aliasTolerance is the share of a column's uncentred norm below which its
// residual on the earlier columns counts as nothing.
const aliasTolerance = 1e-11

const (
	// noisePivot is the pivot below which XᵀWX cannot tell a column from an aliased one.
	noisePivot = 1e-11
	// poorPivot is the pivot below which a column is replaced by its residual.
	poorPivot = 1e-3
	// orthogonalRounds bounds the rounds, each of which gains about eight digits.
	orthogonalRounds = 12
	// realShare is the least share of a null vector's largest term that is surely not rounding.
	realShare = 1e-7
	// safetyShare keeps a test well clear of its theoretical limit, since its inputs are rounded.
	safetyShare = 1e-2
)

// ErrOverflow says that products of the columns are not finite.
var ErrOverflow = errors.New("the squares of a column overflow; divide it by a power of ten")

// An Alias is a column that the columns before it determine.
type Alias struct {
	Column int
	// Null has raw coefficients whose combination is zero in every row. The
	// largest of its terms has a root mean square of one.
	Null linalg.Sparse
}

// Reduce finds the aliased columns, other than those marked in skip, in column
// order as R does. It returns them, and the matrix in a basis where the rest
// are far from collinear.
//
// XᵀX squares the condition number, so it can only raise the question. Reduce
// settles it by Gram-Schmidt QR with reorthogonalisation, on the doubtful
// columns alone: each is replaced by its residual, summed in twice the
// precision, until its pivot is sound or nothing is left of it.
func (m *Matrix) Reduce(ctx context.Context, skip []bool) (*Matrix, []Alias, error) {
	raw, err := m.rebased(nil)
	if err != nil {
		return nil, nil, err
	}
	gram, err := raw.WeightedGram(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	q := &qr{rows: float64(m.Fitted()), norms: make([]float64, m.spec.Columns), reported: m.spec.Reported()}
	q.dummy = m.spec.dummies()
	for j := range q.norms {
		q.norms[j] = math.Sqrt(gram.At(j, j))
	}
	var aliases []Alias
	skip = slices.Clone(skip)
	for {
		if q.usesLeftOut(m.basis, m.spec.forCentring(skip)) {
			dense := m.spec.WithoutIntercepts(m.spec.forCentring(skip))
			plain := Centred(dense.WithoutSlopeGroups())
			m, err = m.rebased(plain)
			if err != nil {
				return nil, nil, err
			}
		}
		q.skip, q.found = slices.Clone(skip), nil
		reduced, err := q.orthogonalise(ctx, m, nil)
		if err != nil {
			return nil, nil, err
		}
		moved := q.assignToLastColumns()
		for _, a := range q.found {
			skip[a.Column] = true
		}
		aliases = append(aliases, q.found...)
		if len(q.found) == 0 || !moved && !q.usesLeftOut(reduced.basis, m.spec.forCentring(skip)) {
			return reduced, aliases, nil
		}
	}
}

// usesLeftOut reports whether a column that is in use is made from one that is left out.
func (q *qr) usesLeftOut(basis Basis, skip []bool) bool {
	return slices.ContainsFunc(basis, func(t Transform) bool {
		return !skip[t.Column] && q.norms[t.Column] > 0 && slices.ContainsFunc(t.Of, func(e linalg.Entry) bool {
			return skip[e.Column]
		})
	})
}

// Orthogonalise returns the matrix in a basis where the columns that skip does
// not mark are far from collinear under a weight on each row.
func (m *Matrix) Orthogonalise(ctx context.Context, skip []bool, weights RowWeights) (*Matrix, error) {
	return (&qr{skip: skip}).orthogonalise(ctx, m, weights)
}

type qr struct {
	skip  []bool
	rows  float64
	norms []float64 // of the raw columns; nil when aliasing is not in question
	dummy []bool    // see [Spec.dummies]
	found []Alias
	// A null vector is assigned to one of the first so many columns, and never to an absorbed one.
	reported int
}

func (q *qr) orthogonalise(ctx context.Context, m *Matrix, weights RowWeights) (*Matrix, error) {
	for range orthogonalRounds {
		gram, err := m.WeightedGram(ctx, weights)
		if err != nil {
			return nil, err
		}
		if !gram.Finite() {
			return nil, ErrOverflow
		}
		basis, changed, err := q.round(ctx, m, gram)
		if err != nil {
			return nil, err
		}
		m, err = m.rebased(basis)
		if err != nil || !changed {
			return m, err
		}
	}
	return m, nil
}

// round returns a better basis, and whether it needs another look.
func (q *qr) round(ctx context.Context, m *Matrix, gram linalg.Information) (basis Basis, changed bool, err error) {
	// A pivot in the noise says only that the residual is smaller than the noise.
	negligible := func(j int, pivot float64) bool {
		return q.norms != nil && math.Sqrt(gram.At(j, j)*max(pivot, noisePivot)) <= aliasTolerance*q.norms[j]
	}
	chol, err := gram.Factor(ctx, q.skip, func(j int, pivot float64) bool {
		return pivot > noisePivot && !negligible(j, pivot)
	})
	if err != nil {
		return nil, false, err
	}
	basis = slices.Clone(m.basis)
	var doubtful []Alias // levels whose pivots are in the noise
	for _, j := range chol.Order() {
		whole, pivot := gram.At(j, j), chol.Pivot(j)
		aliased := negligible(j, pivot)
		// A transform would turn a level into a dense column, so levels get one only where it cannot be helped.
		isLevel := m.Layout().IsLevel(j)
		if q.skip[j] || !aliased && (pivot > poorPivot || whole == 0 || isLevel && pivot > noisePivot) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		residual := linalg.Sparse{{Column: j, Value: 1}}
		if q.norms == nil || q.norms[j] > 0 {
			residual = m.basis.rawSparse(pruned(chol.Residual(j), gram, j))
		}
		const wellBelowOne = 0.1 // for the residual sum of squares
		isBelowOne := pivot <= noisePivot && whole*noisePivot < wellBelowOne
		if aliased || q.norms != nil && isBelowOne && q.roundToCounts(residual) {
			q.addAlias(j, residual)
			if i, ok := basis.find(j); ok && basis[i].Centre == 0 {
				basis = slices.Delete(basis, i, i+1)
			}
			continue
		}
		if isLevel && q.norms != nil {
			doubtful = append(doubtful, Alias{j, residual})
			continue
		}
		basis = basis.with(Transform{Column: j, Of: residual})
		changed = true
	}
	squares, err := m.sumsOfSquares(ctx, doubtful)
	if err != nil {
		return nil, false, err
	}
	for k, a := range doubtful {
		if math.Sqrt(squares[k]) <= aliasTolerance*q.norms[a.Column] {
			q.addAlias(a.Column, a.Null)
		} else {
			basis = basis.with(Transform{Column: a.Column, Of: a.Null})
			changed = true
		}
	}
	return basis, changed, nil
}

func (q *qr) addAlias(column int, null linalg.Sparse) {
	q.skip[column] = true
	q.found = append(q.found, Alias{column, q.normalised(null)})
}

// sumsOfSquares returns that of each of many combinations of raw columns, from one pass that visits only the
// combinations which a row is part of.
func (m *Matrix) sumsOfSquares(ctx context.Context, combinations []Alias) ([]float64, error) {
	if len(combinations) == 0 {
		return nil, nil
	}
	byColumn := make([]linalg.Sparse, m.spec.Columns)
	for k, a := range combinations {
		for _, e := range a.Null {
			byColumn[e.Column] = append(byColumn[e.Column], linalg.Entry{Column: k, Value: e.Value})
		}
	}
	return m.Sum(ctx, len(combinations), 0, func(part *Matrix, squares []float64) error {
		var x linalg.Sparse
		part.EachRow(func(row int) {
			x = part.spec.AppendRow(x[:0], row)
			for _, e := range x.Substitute(byColumn) {
				squares[e.Column] += e.Value * e.Value
			}
		})
		return ctx.Err()
	})
}

// pruned drops the terms that are rounding noise beside column j.
func pruned(terms linalg.Sparse, gram linalg.Information, j int) linalg.Sparse {
	const noiseShare = 1e-28 // of the sum of squares
	return slices.DeleteFunc(terms, func(e linalg.Entry) bool {
		return e.Column != j && e.Value*e.Value*gram.At(e.Column, e.Column) <= noiseShare*gram.At(j, j)
	})
}

// dummies marks the columns that hold only zeros and ones.
func (s Spec) dummies() []bool {
	dummy := make([]bool, s.Columns)
	for _, section := range s.allSections() {
		dummy[section.First] = section.Intercept
	}
	for _, g := range s.Groups {
		for _, column := range g.Columns {
			if column >= 0 {
				dummy[column] = g.Slope == nil
			}
		}
	}
	return dummy
}

// roundToCounts settles a dependence among dummies with no further pass. If its
// coefficients are whole numbers, so is the residual in each row, and one whose
// sum of squares is below 1 is zero. It then rounds the coefficients.
func (q *qr) roundToCounts(residual linalg.Sparse) bool {
	for _, e := range residual {
		rounded := math.Round(e.Value)
		change := math.Abs(e.Value-rounded) * q.norms[e.Column]
		if !q.dummy[e.Column] && rounded != 0 || change > safetyShare/float64(len(residual)) {
			return false
		}
	}
	for i := range residual {
		residual[i].Value = math.Round(residual[i].Value)
	}
	return true
}

// size returns the root mean square of a term, taking a column of zeros as one of ones.
func (q *qr) size(e linalg.Entry) float64 {
	if q.norms[e.Column] == 0 {
		return math.Abs(e.Value)
	}
	return math.Abs(e.Value) * q.norms[e.Column] / math.Sqrt(q.rows)
}

func (q *qr) normalised(null linalg.Sparse) linalg.Sparse {
	largest := 0.0
	for _, e := range null {
		largest = max(largest, q.size(e))
	}
	null = slices.DeleteFunc(null, func(e linalg.Entry) bool { return q.size(e) < aliasTolerance*largest })
	for i := range null {
		null[i].Value /= largest
	}
	return null
}

// assignToLastColumns puts the aliases in column order, which eliminating the
// levels first may have upset. By Gaussian elimination it gives each
// null vector a last column of its own. It reports whether any has moved.
func (q *qr) assignToLastColumns() (moved bool) {
	owners := map[int]linalg.Sparse{}
	for i, a := range q.found {
		null, last := a.Null, a.Column
		for len(null) > 0 {
			last = q.lastColumn(null, a.Column)
			owner, taken := owners[last]
			if !taken {
				break
			}
			null = null.Plus(-null.At(last)/owner.At(last), owner)
			null = q.normalised(slices.DeleteFunc(null, func(e linalg.Entry) bool { return e.Column == last }))
		}
		owners[last], q.found[i] = null, Alias{last, null}
		moved = moved || last != a.Column
	}
	return moved
}

// lastColumn returns the last column that has a real part in a null vector.
// The column that the vector was found for has one, however small.
func (q *qr) lastColumn(null linalg.Sparse, foundFor int) int {
	for _, e := range slices.Backward(null) {
		if e.Column == foundFor || e.Column < q.reported && q.size(e) > realShare {
			return e.Column
		}
	}
	return foundFor
}

// MayBeConstant reports whether a column is so near to a constant that it may be
// aliased, which centring would hide. It takes XᵀWX in the basis, and its inverse.
func (b Basis) MayBeConstant(gram linalg.Information, inverse *linalg.Covariance) bool {
	return slices.ContainsFunc(b, func(t Transform) bool {
		constant := t.Of[0].Column
		inflation := t.Centre * t.Centre * gram.At(constant, constant) * inverse.At(t.Column, t.Column)
		return inflation > safetyShare/(aliasTolerance*aliasTolerance)
	})
}
