package fit

import (
	"errors"
	"slices"

	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/solver"
)

// roughTolerance is enough for a stage of the outer search, whose parameters are nearly orthogonal to β.
const roughTolerance = 1e-5

const errStartsUnderflow solver.Failure = "the likelihood underflows at every start"

// A start proposes working coefficients for a likelihood, and perhaps a Hessian for the first step. It counts its
// passes in the history. If it has nothing to propose, it returns [solver.ErrInvalidStart].
type start func(l likelihood.Likelihood, history *solver.History) ([]float64, *solver.Hessian, error)

// from returns the start at some working coefficients.
func from(beta []float64) start {
	return func(likelihood.Likelihood, *solver.History) ([]float64, *solver.Hessian, error) {
		return beta, nil, nil
	}
}

// systemAt returns the latest factored information of a search.
func systemAt(at *solver.Point) *linalg.System { return likelihood.System(at.LatestInformation()) }

// newSearch returns a search for the driver's estimator.
func (d *driver) newSearch() *solver.Search {
	s := d.plainSearch(d.Likelihood)
	d.estimator.configure(s, d)
	return s
}

// plainSearch returns a search for the maximum of the driver's likelihood, or of a variant of it.
func (d *driver) plainSearch(l likelihood.Likelihood) *solver.Search {
	s := &solver.Search{
		Objective: l, Properties: l.Response.Properties(), Method: d.settings.Method,
		Tolerance: d.settings.Tolerance, MaxIterations: d.settings.MaxIterations, Draft: d.settings.Draft,
		Fixed: d.fixed(), MinPivot: d.minPivot(), Persistent: d.persistent, History: d.history,
	}
	if d.stage.Rough && !d.Response.Bounded() { // Near a bound the decrement is small long before the maximum.
		s.Rough, s.Tolerance = true, max(s.Tolerance, roughTolerance)
	}
	if !d.isSmall() {
		s.InformationCost = d.X.GramCost() * float64(len(d.Shape.Pairs))
	}
	return s
}

// irlsFrom runs a search from some coefficients by IRLS alone. The Hessian may be nil.
func (d *driver) irlsFrom(s *solver.Search, beta []float64, hessian *solver.Hessian) (*solver.Point, error) {
	at, err := s.Start(d.ctx, beta, hessian)
	if err != nil {
		return nil, err
	}
	return s.IRLS(d.ctx, at)
}

// minimizeFrom is [driver.irlsFrom] by the search's own method.
func (d *driver) minimizeFrom(s *solver.Search, beta []float64, hessian *solver.Hessian) (*solver.Point, error) {
	at, err := s.Start(d.ctx, beta, hessian)
	if err != nil {
		return nil, err
	}
	return s.Minimize(d.ctx, at)
}

// optimise returns the highest local maximum. After a failure it returns the best point that it reached, or nil.
func (d *driver) optimise() (*solver.Point, error) {
	if kind, ok := d.kind.(directSolver); ok && kind.isDirect() {
		return kind.solveDirectly()
	}
	at, err := d.firstMaximum()
	if err != nil || !d.wantsHighest() {
		return at, err
	}
	return d.highestMaximum(at)
}

// firstMaximum searches from each start in turn, until one converges.
func (d *driver) firstMaximum() (*solver.Point, error) {
	starts := slices.Concat([]start{d.fromUser, d.fromSample}, d.kind.starts())
	if d.resume != nil {
		starts = slices.Insert(starts, 0, d.resume)
		d.resume = nil
	}
	var best *solver.Point
	var failure error = solver.ErrInvalidStart
	if d.Held != nil && !d.Response.Bounded() { // Every value is possible, which a profile must not be led to doubt.
		failure = errStartsUnderflow
	}
	for _, start := range starts {
		at, err := d.searchFrom(start)
		switch {
		case err == nil:
			return at, nil
		case !solver.IsFailure(err) || errors.Is(err, errRowsChanged):
			return nil, err
		case errors.Is(err, solver.ErrInvalidStart):
		case !d.persistent && d.Response.Concave(): // There is a cause, which another start would not remove.
			return at, err
		case best == nil || at != nil && at.Value() < best.Value():
			best, failure = at, err
		}
	}
	return best, failure
}

// searchFrom runs the solver once. It looks for separation as soon as the steps suggest it.
func (d *driver) searchFrom(start start) (*solver.Point, error) {
	beta, hessian, err := start(d.Likelihood, d.history)
	if err != nil {
		return nil, err
	}
	s := d.newSearch()
	s.OnSlowSteps = func(at *solver.Point, vanishing bool) error {
		changed, err := d.separate(at, vanishing)
		if changed && err == nil {
			return errRowsChanged
		}
		return err
	}
	return d.minimizeFrom(s, beta, hessian)
}

// fromUser starts at the coefficients of the settings.
func (d *driver) fromUser(l likelihood.Likelihood, history *solver.History) ([]float64, *solver.Hessian, error) {
	raw := d.settings.Start
	if raw == nil {
		return nil, nil, solver.ErrInvalidStart
	}
	usesLeftOut := false
	for j, leftOut := range d.leftOut() {
		usesLeftOut = usesLeftOut || leftOut && raw[j] != 0
	}
	basis := l.Basis()
	if kind, ok := d.kind.(rebaser); ok && (usesLeftOut || !basis.IsCentring()) {
		return kind.fromRaw(raw)(l, history)
	}
	if usesLeftOut {
		return nil, nil, solver.ErrInvalidStart
	}
	beta := basis.Working(raw)
	for _, held := range l.Held {
		beta[held.Column] = 0
	}
	return beta, nil, nil
}
