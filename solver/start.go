package solver

import (
	"errors"
	"math"
	"slices"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

// A starter proposes working coefficients, and perhaps a metric for the first
// step. It returns errOutside if it has nothing to offer.
type starter func() ([]float64, *metric, error)

// meanResponse returns a valid mean near the average response.
func (l *likelihood) meanResponse() (float64, error) {
	var sums [2]float64
	for from := 0; from < len(l.Y); from += design.BlockRows {
		var weights [design.BlockRows]float64
		y := l.Y[from:min(from+len(weights), len(l.Y))]
		if l.Weights == nil {
			vec.Fill(weights[:len(y)], 1)
			sums[1] += float64(len(y))
		} else {
			for i, w := range l.Weights[from:][:len(y)] {
				weights[i] = w
				sums[1] += w
			}
		}
		sums[0] += vec.Dot(y, weights[:])
	}
	lo, hi := l.family.Means()
	valid := func(mu float64) bool {
		eta := link.At(l.family.Link(), mu)
		return mu > lo && mu < hi && eta > l.lo && eta < l.hi
	}
	for _, mu := range []float64{sums[0] / sums[1], slices.Max(l.Y[:min(len(l.Y), 1000)]) / 2, (lo + hi) / 2, lo + 1, hi - 1, 1} {
		if valid(mu) {
			return mu, nil
		}
	}
	return 0, ErrNoStart
}

// regress returns the coefficients that fit a target η by weighted least squares.
func (f *fit) regress(l *likelihood, fill func(b *design.Block, target, w []float64)) ([]float64, *metric, error) {
	if l == f.likelihood {
		f.log.countPass()
	}
	sum, err := l.sweep(f.ctx, true, func(b *design.Block, _, r, w []float64) bool {
		fill(b, r, w)
		if l.Offset != nil {
			vec.AddScaled(r, r, -1, l.Offset[b.From:])
		}
		vec.Mul(r, r, w)
		return true
	})
	if err != nil {
		return nil, nil, err
	}
	if math.IsInf(sum.Deviance, 1) {
		return nil, nil, ErrNotFinite
	}
	factor, err := sum.Information.Cholesky(f.ctx, f.skip, f.tinyPivot())
	if err != nil {
		return nil, nil, err
	}
	if len(factor.Lost) > 0 {
		return nil, nil, errSingular
	}
	return factor.Solve(sum.Score), &metric{gram: sum.Information, factor: factor, scale: 1}, nil
}

// fromResponses is the classic start: one step of IRLS from means near the responses.
func (f *fit) fromResponses(l *likelihood) ([]float64, *metric, error) {
	pull := 0.0 // towards the average, which keeps a mean off the bounds
	if f.family.IsBinomial() {
		pull = 1
	} else if f.family.Distribution().Closed {
		pull = 0.5 / max(1, f.mean)
	}
	lo, hi := f.family.Means()
	beta, seed, err := f.regress(l, func(b *design.Block, target, w []float64) {
		y := l.Y[b.From:][:b.Len]
		if f.family.IsLinear() {
			copy(target, y)
			copy(w, l.weights(b))
			return
		}
		mu := b.Vector(spareVector)[:b.Len]
		vec.Scale(mu, y, 1-pull)
		vec.Shift(mu, mu, -pull*f.mean)
		f.family.Link().Predictor(target, mu)
		for i, eta := range target {
			if !(eta > l.lo && eta < l.hi && mu[i] > lo && mu[i] < hi) {
				target[i] = l.typical
			}
		}
		terms := l.evaluate(b, target, false)
		vec.Mul(w, l.weights(b), terms.Expected)
		vec.Div(mu, terms.Score, terms.Expected)
		vec.AddScaled(target, target, 1, mu)
	})
	if !f.family.IsLinear() {
		seed = nil // its weights are too far from the fit's
	}
	return beta, seed, err
}

// fromPredictors starts at a given η, which carries a fit over to another basis.
func (f *fit) fromPredictors(eta, weights []float64) starter {
	return func() ([]float64, *metric, error) {
		beta, _, err := f.regress(f.likelihood, func(b *design.Block, target, w []float64) {
			copy(target, eta[b.From:])
			copy(w, weights[b.From:])
		})
		return beta, nil, err
	}
}

// fromUser starts at the user's coefficients.
func (f *fit) fromUser() ([]float64, *metric, error) {
	if f.settings.Start == nil {
		return nil, nil, errOutside
	}
	if basis := f.x.Basis(); basis.IsCentring() && !slices.Contains(f.skip, true) {
		// Centring moves the constant terms alone, so undoing it moves them back as far.
		beta := basis.Raw(f.settings.Start)
		vec.AddScaled(beta, f.settings.Start, -1, beta)
		vec.AddScaled(beta, beta, 1, f.settings.Start)
		return beta, nil, nil
	}
	eta, ones := make([]float64, len(f.Y)), make([]float64, len(f.Y))
	f.X.Combination(design.SparseOf(f.settings.Start)).Read(eta, 0, 0)
	if f.Offset != nil {
		vec.AddScaled(eta, eta, 1, f.Offset)
	}
	vec.Fill(ones, 1)
	return f.fromPredictors(eta, ones)()
}

// fromConstant starts as near to a constant mean as the columns and the offset
// allow, and then pulls in the rows that lie outside the valid range.
func (f *fit) fromConstant() ([]float64, *metric, error) {
	beta := make([]float64, f.x.Columns())
	if f.X.Intercept && !f.skip[0] && f.Offset == nil && f.x.Basis().IsCentring() {
		beta[0] = f.typical
		return beta, nil, nil
	}
	beta, _, err := f.regress(f.likelihood, func(_ *design.Block, target, w []float64) {
		vec.Fill(target, f.typical)
		vec.Fill(w, 1)
	})
	margin := min(f.typical-f.lo, f.hi-f.typical) / 2
	for round := 0; err == nil && round < 100; round, margin = round+1, margin*0.8 {
		var sum *Sum
		if sum, err = f.Pass(f.ctx, beta, NoCurvature); err != nil || !math.IsInf(sum.Deviance, 1) {
			return beta, nil, err
		}
		if math.IsInf(margin, 1) {
			break
		}
		beta, _, err = f.regress(f.likelihood, func(b *design.Block, target, w []float64) {
			for i, eta := range f.eta[b.From:][:b.Len] {
				if target[i], w[i] = min(max(eta, f.lo+margin), f.hi-margin), 1; eta > f.lo+2*margin && eta < f.hi-2*margin {
					w[i] = 1e-4
				}
			}
		})
	}
	if err == nil {
		err = errOutside
	}
	return nil, nil, err
}

// fromSample starts at the fit to a sample of the rows, which saves the first
// few passes over all of them. A sample that misses a rare level or a rare
// event fails to converge at once, and costs little.
func (f *fit) fromSample() ([]float64, *metric, error) {
	p := f.x.Columns()
	every := min(32, f.x.Rows()/max(4096, 40*p))
	if every < 4 || f.family.IsLinear() {
		return nil, nil, errOutside
	}
	sample := *f.likelihood
	sample.x = f.x.Sample(every)
	s := f.newSearch(&sample)
	s.log, s.settings.Method, s.settings.MaxIterations = nil, Newton, 12
	s.rough = 0.05 * float64(p*every) / float64(f.x.Rows()) // well within the sample's own error
	beta, _, err := f.fromResponses(&sample)
	var at *point
	if err == nil {
		at, err = s.start(beta, nil)
	}
	if err == nil {
		at, err = s.irls(at)
	}
	if isSetback(err) || errors.Is(err, ErrNotFinite) {
		err = errOutside
	}
	if err != nil {
		return nil, nil, err
	}
	return along(at, 1), &metric{gram: at.metric.gram, factor: at.metric.factor, scale: 1 / float64(every)}, nil
}
