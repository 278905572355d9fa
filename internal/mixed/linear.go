package mixed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
)

// A linear is the criterion of a linear mixed model. Its parameters are Λ/σ and log σ². It has β at its generalized
// least-squares estimate, which REML integrates out.
//
// The parts work with the prior weights, so their products with X and Z are formed only once, and their u is σ times
// the standard one.
type linear struct {
	*model
	reml bool
	gram []float64 // XᵀWX
	// score is XᵀW times the residuals of the fit without random effects. Starting from those keeps the digits.
	score []float64
	last  *linearSums // at which the parts were left, or nil
}

// scaleAt returns σ.
func (l *linear) scaleAt(x []float64) float64 { return math.Exp(x[l.nuisanceAt()] / 2) }

func (*linear) startingBeta() []float64 { return nil }

func (*linear) isAdaptive() bool { return false }

// A linearPart has the products of one part of a linear model.
type linearPart struct {
	gram      cellMatrix
	residuals []float64
	cross     [][]float64 // ZᵀW times each free column of X, and then times the residuals
	solved    [][]float64 // H⁻¹Λᵀ times each of those, at the last evaluation
}

// A linearFit is the estimate of β at some variances.
type linearFit struct {
	beta []float64 // the free ones
	// root has vectors whose outer products add up to the covariance of β over σ².
	root [][]float64
}

func newLinear(ctx context.Context, m *model, reml bool) (*linear, error) {
	size := len(m.start)
	sum, err := m.sum(ctx, nil, size*size+size, func(w *worker, sum []float64) error {
		residuals, err := w.fixedPart(m.start)
		if err != nil {
			return err
		}
		vec.AddScaled(residuals, w.y, -1, residuals)
		cross, err := w.crossProducts(w.weights)
		if err != nil {
			return err
		}
		kept := &worker{part: w.part, arena: new(arena)} // Its vectors outlast this call.
		p := linearPart{gram: kept.gram(w.weights), residuals: slices.Clone(residuals), cross: pick(cross, m.free)}
		vec.Mul(residuals, residuals, w.weights)
		p.cross = append(p.cross, slices.Clone(w.zProducts(residuals)))
		p.solved = newVectors(len(p.cross), w.size())
		w.linear = p
		score, err := w.xProducts(residuals)
		if err != nil {
			return err
		}
		copy(sum[size*size:], score)
		return w.addGram(sum, w.weights)
	})
	if err != nil {
		return nil, err
	}
	return &linear{model: m, reml: reml, gram: sum[:size*size], score: sum[size*size:]}, nil
}

// A linearSums has all that the criterion needs at some Λ/σ, whatever σ is.
type linearSums struct {
	lambda       []float64
	fit          *linearFit
	determinants float64 // the sum of their logs
	squares      float64 // the penalised sum
	// These are the gradients of the two with respect to Λ/σ.
	byDeterminants, bySquares []float64
}

func (l *linear) Evaluate(ctx context.Context, x []float64) (*outer.Point, error) {
	size, variance := len(l.elements), math.Exp(x[l.nuisanceAt()])
	if l.last == nil || !slices.Equal(l.last.lambda, x[:size]) {
		var err error
		l.last, err = l.sums(ctx, slices.Clone(x[:size]))
		if err != nil {
			return l.point(x, nil, err)
		}
	}
	s, sum := l.last, make([]float64, 1+len(x))
	value, gradient := &sum[0], sum[1:]
	*value = s.determinants + s.squares/variance
	gradient[size] = -s.squares / variance
	vec.AddScaled(gradient[:size], s.byDeterminants, 1/variance, s.bySquares)
	if l.reml {
		*value -= float64(len(l.free)) * math.Log(2*math.Pi*variance)
		gradient[size] -= float64(len(l.free))
	}
	at, err := l.point(x, sum, nil)
	at.Extra = s.fit
	return at, err
}

func (l *linear) sums(ctx context.Context, lambda []float64) (*linearSums, error) {
	s, size := &linearSums{lambda: lambda}, len(lambda)
	if err := l.estimate(ctx, s); err != nil {
		return nil, err
	}
	sum, err := l.sum(ctx, lambda, 1+2*size, func(w *worker, sum []float64) error {
		if l.reml {
			w.addRestrictedGradient(sum[1+size:], s.fit)
		}
		return l.addSquares(w, s.fit, &sum[0], sum[1:])
	})
	if err != nil {
		return nil, err
	}
	s.squares, s.bySquares = sum[0], sum[1:1+size]
	vec.AddScaled(s.byDeterminants, s.byDeterminants, 1, sum[1+size:])
	return s, nil
}

// estimate factors each part's H and solves for β. It fills in the log-determinants, and the gradient of log|H|.
func (l *linear) estimate(ctx context.Context, s *linearSums) error {
	size, scaled, fit := len(l.free), s.lambda, new(linearFit)
	sum, err := l.sum(ctx, scaled, 1+len(scaled)+(size+1)*(size+1), func(w *worker, sum []float64) error {
		half, ok, err := w.factor(w.linear.gram)
		if err != nil || !ok {
			return orOutside(err)
		}
		sum[0] += w.system.logDeterminant()
		w.addExplained(sum[1+len(scaled):], w.linear.cross, w.linear.solved)
		inverse, err := w.inverse()
		w.addDeterminantGradient(sum[1:], half, inverse)
		return err
	})
	if err != nil {
		return err
	}
	s.determinants, s.byDeterminants, s.fit = sum[0], sum[1:1+len(scaled)], fit
	if size == 0 {
		return nil
	}
	explained := sum[1+len(scaled):]
	information, score := mat.NewSymDense(size, nil), make([]float64, size)
	for a, column := range l.free {
		for b, other := range l.free[:a+1] {
			information.SetSym(a, b, l.gram[column*len(l.start)+other]-explained[a*(size+1)+b])
		}
		score[a] = l.score[column] - explained[size*(size+1)+a]
	}
	var cholesky mat.Cholesky
	var root mat.TriDense
	if !cholesky.Factorize(information) {
		return errOutside
	}
	_ = root.InverseTri(cholesky.RawU()) // The columns' units alone can cause its complaint about the condition number.
	fit.beta = make([]float64, size)
	for k := range size {
		fit.root = append(fit.root, mat.Col(nil, k, &root))
		vec.AddScaled(fit.beta, fit.beta, vec.Dot(fit.root[k], score), fit.root[k])
	}
	if l.reml {
		s.determinants += cholesky.LogDet()
	}
	return nil
}

// orOutside returns the error of a factorisation that did not succeed.
func orOutside(err error) error {
	if err == nil {
		return errOutside
	}
	return err
}

// addExplained adds the lower triangle of BᵀΛH⁻¹ΛᵀB to a square matrix, and sets solved to the columns of H⁻¹ΛᵀB.
func (w *worker) addExplained(sum []float64, cross, solved [][]float64) {
	for a, column := range cross {
		mark := w.used
		scaled := w.times(w.lambdaT, column)
		copy(solved[a], w.system.solve(w.arena, scaled))
		for b := range a + 1 {
			sum[a*len(cross)+b] += vec.Dot(scaled, solved[b])
		}
		w.rewind(mark)
	}
}

// combine returns a combination of vectors.
func (w *worker) combine(vectors [][]float64, coefficients []float64) []float64 {
	sum := w.zeros(w.size())
	for k, c := range coefficients {
		if c != 0 {
			vec.AddScaled(sum, sum, c, vectors[k])
		}
	}
	return sum
}

// residuals returns y - Xβ - ZΛu at the part's mode.
func (l *linear) residuals(w *worker, fit *linearFit) ([]float64, error) {
	change := make([]float64, len(l.start))
	for k, column := range l.free {
		change[column] = fit.beta[k]
	}
	fitted, err := w.xTimes(change)
	w.zTimes(fitted, fitted, w.times(w.lambda, w.u))
	vec.AddScaled(fitted, w.linear.residuals, -1, fitted)
	return fitted, err
}

// addSquares finds a part's mode, and adds its penalised sum of squares with the gradient of that.
func (l *linear) addSquares(w *worker, fit *linearFit, squares *float64, gradient []float64) error {
	solved := w.linear.solved
	vec.AddScaled(w.u, solved[len(l.free)], -1, w.combine(solved, fit.beta))
	residuals, err := l.residuals(w, fit)
	weighted := w.rowVector()
	vec.Mul(weighted, residuals, w.weights)
	*squares += vec.Dot(weighted, residuals) + vec.Dot(w.u, w.u)
	w.addProducts(gradient, -2, w.zProducts(weighted), w.u)
	return err
}

// addRestrictedGradient adds the gradient of REML's determinant. Once the columns of X are made uncorrelated, each adds
// a term of the same form as the response adds to that of the sum of squares.
func (w *worker) addRestrictedGradient(gradient []float64, fit *linearFit) {
	for _, root := range fit.root {
		mark, fitted := w.used, w.rowVector()
		u, products := w.combine(w.linear.solved, root), w.combine(w.linear.cross, root)
		w.zTimes(fitted, nil, w.times(w.lambda, u))
		vec.Mul(fitted, fitted, w.weights)
		vec.AddScaled(products, products, -1, w.zProducts(fitted))
		w.addProducts(gradient, -2, products, u)
		w.rewind(mark)
	}
}
