package solver

import (
	"errors"
	"math"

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
	var ones [design.BlockRows]float64
	vec.Fill(ones[:min(len(ones), len(l.Y))], 1)
	for from := 0; from < len(l.Y); from += len(ones) {
		y, weights := l.Y[from:min(from+len(ones), len(l.Y))], ones[:]
		if l.Weights != nil {
			weights = l.Weights[from:]
		}
		sums[0] += vec.Dot(y, weights)
		sums[1] += vec.Dot(ones[:len(y)], weights)
	}
	_, largest := vec.Range(l.Y[:min(len(l.Y), 1000)])
	lo, hi := l.family.Means()
	for _, mu := range []float64{sums[0] / sums[1], largest / 2, (lo + hi) / 2, lo + 1, hi - 1, 1} {
		if eta := link.At(l.family.Link(), mu); mu > lo && mu < hi && eta > l.lo && eta < l.hi {
			return mu, nil
		}
	}
	return 0, ErrNoStart
}

// regress returns the coefficients that fit a target η by weighted least squares,
// as the step from zero. The point's deviance is the target's weighted sum of squares.
func (f *fit) regress(l *likelihood, fill func(b *design.Block, target, w []float64)) (*point, error) {
	if l == f.likelihood {
		f.log.countPass()
	}
	sum, err := l.sweep(f.ctx, true, func(b *design.Block, sum, r, w []float64) bool {
		target := b.Vector(etaVector)[:b.Len]
		fill(b, target, w)
		if l.Offset != nil {
			vec.AddScaled(target, target, -1, l.Offset[b.From:])
		}
		b.Blank(target)
		vec.Mul(r, target, w)
		b.Blank(r)
		sum[devianceAt] += vec.Dot(r, target)
		return true
	})
	if err != nil {
		return nil, err
	}
	if math.IsInf(sum.Deviance, 1) {
		return nil, ErrNotFinite
	}
	zero := make([]float64, l.x.Columns())
	l.penalty.add(sum, l.x.Basis(), zero)
	return f.newSearch(l).newPoint(zero, sum, Expected, &point{})
}

// stepOf turns the result of regress into that of a starter.
func stepOf(at *point, err error) ([]float64, *metric, error) {
	if err != nil {
		return nil, nil, err
	}
	return at.step, nil, nil
}

// fromResponses is the classic start: one step of IRLS from means near the responses.
func (f *fit) fromResponses(l *likelihood) ([]float64, *metric, error) {
	pull := 0.0 // towards the average, which keeps a mean off the bounds
	if f.family.IsBinomial() {
		if f.constantIsInterceptAlone() && f.family.IsCanonical() && math.Abs(f.mean-0.5) < 0.4 {
			return f.fromDiscriminant(l)
		}
		if f.constantIsInterceptAlone() {
			return f.fromConstant() // the same step, less the work of a regression
		}
		pull = 1
	} else if f.family.Distribution().Closed {
		pull = 0.5 / max(1, f.mean)
	}
	lo, hi := f.family.Means()
	return stepOf(f.regress(l, func(b *design.Block, target, w []float64) {
		y, mu := l.Y[b.From:][:b.Len], b.Vector(spareVector)[:b.Len]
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
	}))
}

// fromDiscriminant starts a logistic fit at Fisher's linear discriminant: the first
// step from a constant mean, stretched by 1/(1 - R²). That saves a pass. It is not
// for rare events, where the first step can overshoot and must be checked.
func (f *fit) fromDiscriminant(l *likelihood) ([]float64, *metric, error) {
	variance := f.mean * (1 - f.mean)
	at, err := f.regress(l, func(b *design.Block, target, w []float64) {
		vec.Shift(target, l.Y[b.From:][:b.Len], f.mean)
		vec.Scale(target, target, 1/variance)
		vec.Scale(w, l.weights(b), variance)
	})
	if err != nil {
		return nil, nil, err
	}
	explained := min(at.decrement*variance/at.Information.At(0, 0), 0.5)
	distance := explained / (1 - explained) / variance // between the classes' means, squared
	vec.Scale(at.step, at.step, 1/(1-explained))
	at.step[0] += f.typical - (0.5-f.mean)*distance
	return at.step, nil, nil
}

// fromPredictors starts at a given η, which carries a fit over to another basis.
func (f *fit) fromPredictors(eta, weights []float64) starter {
	return func() ([]float64, *metric, error) {
		return stepOf(f.regress(f.likelihood, func(b *design.Block, target, w []float64) {
			copy(target, eta[b.From:])
			copy(w, weights[b.From:])
		}))
	}
}

// fromUser starts at the user's coefficients.
func (f *fit) fromUser() ([]float64, *metric, error) {
	if f.settings.Start == nil {
		return nil, nil, errOutside
	}
	if f.x.Basis().IsCentring() && zeroWhereSkipped(f.settings.Start, f.skip) {
		return uncentred(f.x.Basis(), f.settings.Start), nil, nil
	}
	eta, ones := make([]float64, len(f.Y)), make([]float64, len(f.Y))
	f.X.Combination(design.SparseOf(f.settings.Start)).Read(eta, 0, 0)
	if f.Offset != nil {
		vec.AddScaled(eta, eta, 1, f.Offset)
	}
	vec.Fill(ones, 1)
	return f.fromPredictors(eta, ones)()
}

// uncentred turns raw coefficients into working ones. Centring moves the
// constant terms alone, so undoing it moves them back as far.
func uncentred(centring design.Basis, raw []float64) []float64 {
	beta := centring.Raw(raw)
	vec.AddScaled(beta, raw, -1, beta)
	vec.AddScaled(beta, beta, 1, raw)
	return beta
}

func zeroWhereSkipped(coef []float64, skip []bool) bool {
	for j, skipped := range skip {
		if skipped && coef[j] != 0 {
			return false
		}
	}
	return true
}

func (f *fit) hasPlainIntercept() bool {
	return f.X.Intercept && !f.skip[0] && f.x.Basis().IsCentring()
}

func (f *fit) constantIsInterceptAlone() bool { return f.Offset == nil && f.hasPlainIntercept() }

// fromConstant starts as near to a constant mean as the columns and the offset
// allow, and then pulls in the rows that lie outside the valid range.
func (f *fit) fromConstant() ([]float64, *metric, error) {
	beta := make([]float64, f.x.Columns())
	if f.constantIsInterceptAlone() {
		beta[0] = f.typical
		return beta, nil, nil
	}
	beta, _, err := stepOf(f.regress(f.likelihood, func(_ *design.Block, target, w []float64) {
		vec.Fill(target, f.typical)
		vec.Fill(w, 1)
	}))
	margin := min(f.typical-f.lo, f.hi-f.typical) / 2
	for round := 0; err == nil && round < 100; round, margin = round+1, margin*0.8 {
		var sum *Sum
		if sum, err = f.Pass(f.ctx, beta, NoCurvature); err != nil || !math.IsInf(sum.Deviance, 1) {
			return beta, nil, err
		}
		if math.IsInf(margin, 1) {
			break
		}
		beta, _, err = stepOf(f.regress(f.likelihood, func(b *design.Block, target, w []float64) {
			for i, eta := range f.eta[b.From:][:b.Len] {
				if target[i], w[i] = min(max(eta, f.lo+margin), f.hi-margin), 1; eta > f.lo+2*margin && eta < f.hi-2*margin {
					w[i] = 1e-4
				}
			}
		}))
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
	on := func(x *design.Matrix) *likelihood {
		if f.eta == nil { // for the sample to share
			f.eta = make([]float64, len(f.Y))
		}
		sample := *f.likelihood
		sample.x = x
		return &sample
	}
	return f.sampled(f.x.Columns(),
		func(x *design.Matrix) *search { return f.newSearch(on(x)) },
		func(x *design.Matrix) ([]float64, *metric, error) { return f.fromResponses(on(x)) })
}

// sampled is fromSample for any objective with so many coefficients.
func (f *fit) sampled(size int, searchOn func(*design.Matrix) *search, startOn func(*design.Matrix) ([]float64, *metric, error)) ([]float64, *metric, error) {
	every := min(32, f.x.Rows()/max(4096, 40*size))
	if every < 4 {
		return nil, nil, errOutside
	}
	quiet := func(every int) *search {
		s := searchOn(f.x.Sample(every))
		s.log, s.settings.Method, s.settings.MaxIterations = nil, Newton, 12
		s.rough = 0.5 * float64(size*every) / float64(f.x.Rows()) // the step from there is within the sample's own error
		return s
	}
	s := quiet(every)
	beta, seed, err := startOn(f.x.Sample(every))
	var at *point
	if err == nil {
		at, err = s.start(beta, seed)
	}
	if err == nil {
		at, err = s.irls(at)
	}
	// One step on a third of the rows brings the start near enough to save a pass over all of them.
	if third := 3; err == nil && every >= 4*third {
		at, err = quiet(third).start(along(at, 1), at.metric.scaled(float64(third)/float64(every)))
		every = third
	}
	if isSetback(err) || errors.Is(err, ErrNotFinite) {
		err = errOutside
	}
	if err != nil {
		return nil, nil, err
	}
	return along(at, 1), at.metric.scaled(1 / float64(every)), nil
}
