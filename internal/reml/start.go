package reml

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// newSearch starts with a plain fit of the columns that have no penalty. Only those can be aliased or have infinite
// estimates, so that fit settles both questions for the penalised model too. The columns in held are left out of it
// as well, and start at zero.
func newSearch(
	ctx context.Context, problem Problem, p *penalty, settings fit.Settings, history *solver.History, held ...int,
) (*search, error) {
	s := &search{
		ctx: ctx, settings: settings, history: history, family: problem.Family, penalty: p, record: problem.record,
	}
	data, later := problem.Data.Unread(p.columns()), append(p.columns(), held...)
	data.Drop = slices.Concat(data.Drop, held)
	plain := fit.Problem{Data: data, Family: startingFamily(problem.Family).Known()}
	var err error
	s.first, err = fit.Fit(ctx, plain, fit.Settings{Draft: true, MaxIterations: settings.MaxIterations})
	if err != nil {
		return nil, err
	}
	history.Passes += s.first.Passes
	mean, err := likelihood.MeanResponse(ctx, &data, plain.Family)
	if err != nil {
		return nil, err
	}
	x, err := s.first.X.Rereading(problem.Data)
	if err != nil {
		return nil, err
	}
	s.rows, s.start = likelihood.New(x, likelihood.NewGLM(plain.Family, mean)), s.first.Working()

	s.fixed = slices.Clone(s.first.LeftOut)
	dropped := marks(len(s.fixed), problem.Data.Drop)
	for _, column := range later {
		s.fixed[column] = dropped[column]
	}
	for _, fixed := range s.fixed {
		if !fixed {
			s.unpenalised++
		}
	}
	s.unpenalised -= float64(p.rank())
	if s.first.Boundary != nil { // No pass can be made on the boundary, so the search starts from a constant mean.
		s.start = make([]float64, len(s.start))
		s.start[0] = s.glm().Typical
	}
	s.observations, err = s.rows.X.Observations(ctx)
	if err == nil && s.observations <= s.unpenalised && p.rank() > 0 {
		return nil, errTooFewRows
	}
	return s, err
}

// firstTrial fits β at the strengths that the working model of the start prefers.
func (s *search) firstTrial() (*trial, error) {
	fam := startingFamily(s.family)
	start, sampled, err := s.sampleStart(fam)
	if err != nil {
		return nil, err
	}
	rough, proposal, err := s.roughTrial(fam, start, nil)
	if sampled && err == nil {
		// The step from a sample's fit is short, so one more working model leaves the search almost nothing to do.
		rough, proposal, err = s.roughTrial(fam, fitOf(proposal).beta, proposal.X)
	}
	if sampled && (solver.IsFailure(err) || err == nil && !isShortStep(rough, proposal)) {
		rough, proposal, err = s.roughTrial(fam, s.start, nil)
	}
	if err != nil {
		return nil, err
	}
	return s.fitAt(fam, proposal.X, fitOf(proposal).beta, rough)
}

// isShortStep reports whether a working model was made within about a standard error of its own solution. It is not
// if a sample has missed some part of the data.
func isShortStep(rough *trial, proposal *outer.Point) bool {
	step := fitOf(proposal).step
	return vec.Dot(step, informationOf(rough.sum).Times(step)) <= rough.dispersion*float64(len(step))
}

// roughTrial returns the working model at a β that need not be a fit, and its minimum from the strengths x.
// Without those it sets the range of the search, and starts in the middle.
func (s *search) roughTrial(fam family.Family, beta, x []float64) (rough *trial, minimum *outer.Point, err error) {
	l := s.rows
	l.Response = s.glm().WithFamily(fam)
	s.history.CountPass()
	sum, err := l.Pass(s.ctx, beta, solver.Expected)
	if err != nil {
		return nil, nil, err
	}
	if sum.IsOutside() {
		return nil, nil, solver.ErrInvalidStart
	}
	first := x == nil
	if first {
		s.limits = s.penalty.rangeFor(informationOf(sum))
		x = s.limits.middle
	}
	if !fam.Distribution().FixedDispersion {
		sum.Deviance = sum.Pearson // The quadratic model of the deviance could fall below zero, and this cannot.
	}
	rough, err = (&working{search: s, family: fam.Known()}).expandAt(x, beta, sum)
	if err != nil {
		return nil, nil, err
	}
	if first {
		x = rough.pinRedundant()
	}
	if len(x) == 0 {
		return rough, rough.at, nil
	}
	minimum, err = rough.minimise(x, firstRadius)
	return rough, minimum, err
}

// pinRedundant takes a trial in the middle of the range. There a block keeps about half of its degrees of freedom,
// unless the unpenalised columns span it. The criterion is then flat, so it fixes that strength at the top of its
// range. It returns the trial's strengths with those changes.
func (t *trial) pinRedundant() []float64 {
	const negligibleEDF = 1e-7
	f, x, information := fitOf(t.at), slices.Clone(t.at.X), informationOf(t.sum)
	hasRows := func(row linalg.Sparse) bool { return information.At(row[0].Column, row[0].Column) > 0 }
	_, ranks := t.penalty.logDeterminant(f.penalty)
	t.redundant = nil
	for j, b := range t.penalty.estimated {
		if math.Abs(ranks[b]-shrinkage(f.inverse, f.penalty[b])) < negligibleEDF &&
			slices.ContainsFunc(f.penalty[b].Rows, hasRows) {
			x[j], t.limits.lower[j] = t.limits.upper[j], t.limits.upper[j]
			t.redundant = append(t.redundant, b)
		}
	}
	return x
}

// sampleStart returns the fit to a sample of the rows under a light penalty, which saves passes over all of them.
// If the data are too few for that, or the sample has no fit, it returns the plain start.
func (s *search) sampleStart(fam family.Family) (beta []float64, sampled bool, err error) {
	const (
		minStride, maxStride = 4, 32
		rowsPerCoefficient   = 400
		lighter              = 8 // than the middle of the range, in the log of a strength
	)
	stride := min(maxStride, s.rows.X.Rows()/(rowsPerCoefficient*len(s.start)))
	if stride < minStride || fam.IsLinear() {
		return s.start, false, nil
	}
	sample := *s
	sample.rows, sample.history = s.rows.On(s.rows.X.Sample(stride)), new(solver.History)
	sum, err := sample.rows.Pass(s.ctx, s.start, solver.Expected)
	if err != nil || sum.IsOutside() {
		return s.start, false, err
	}
	x := s.penalty.rangeFor(informationOf(sum)).middle
	vec.Shift(x, x, lighter)
	// The search stops once its next step is within the sample's own error.
	tolerance := float64(len(s.start)*stride) / float64(s.rows.X.Rows())
	at, err := sample.newton(sample.likelihoodAt(fam, x), tolerance, s.start)
	if solver.IsFailure(err) {
		return s.start, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return at.Along(1), true, nil
}
