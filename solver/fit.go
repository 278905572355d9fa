package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

// A Solution is a maximum of the likelihood.
type Solution struct {
	// Coef has a finite coefficient for each raw column, and zero for one that was left out.
	Coef []float64
	// X is the design in its final basis, without the separated rows.
	X *design.Matrix
	// Covariance is the inverse of the expected information of X's working columns.
	Covariance *design.Covariance
	// Skipped marks the columns that were left out: aliased, or unidentified by separation.
	Skipped []bool
	// Eta returns the linear predictor of each row that took part, and ±Inf for a separated one.
	// A large least-squares fit makes a pass for it when it is first asked.
	Eta func() ([]float64, error)
	// Unchanged makes a pass, and returns ErrChanged if X is no longer what was fitted.
	Unchanged         func(context.Context) error
	Deviance, Pearson float64

	Aliases    []design.Alias
	Separation *Separation // nil if there is none
	Edge       *Edge       // nil for a maximum inside the valid means

	Method  Method
	History []Iteration
	Passes  int
}

// fit is the state of one call to Fit.
type fit struct {
	*likelihood
	ctx      context.Context
	settings Settings
	log      *journal
	mean     float64 // a valid mean near the average response

	skip         []bool
	aliases      []design.Alias
	reduced      bool // aliasing has been settled
	patient      bool
	reweighings  int
	resume       starter // where a change of basis left off
	separation   *Separation
	edge         *Edge
	edgeDeviance float64 // of the rows on the edge
}

// Fit maximises the likelihood of a GLM.
func Fit(ctx context.Context, data Data, fam family.Family, settings Settings) (_ *Solution, err error) {
	defer parallel.Catch(&err)
	f, err := newFit(ctx, data, fam, settings)
	if err != nil {
		return nil, err
	}
	at, inverse, err := f.maximise()
	if err != nil {
		return nil, f.explain(at, err)
	}
	beta := at.beta
	if math.IsInf(f.reach(), 1) && f.settings.Tolerance <= DefaultTolerance {
		beta = along(at, 1) // too small a step to change the other sums, and there is no bound to cross
	}
	solution := &Solution{
		Coef: f.x.Basis().Raw(beta), X: f.x, Covariance: inverse, Skipped: f.skip,
		Deviance: at.Deviance, Pearson: at.Pearson,
		Aliases: f.aliases, Separation: f.separation, Edge: f.edge,
		Method: f.settings.Method, History: f.log.history, Passes: f.log.passes,
	}
	solution.Unchanged = func(ctx context.Context) error {
		_, err := f.repeatPass(ctx, at)
		return err
	}
	solution.Eta = sync.OnceValues(func() ([]float64, error) {
		if f.eta != nil {
			return f.eta, nil
		}
		return f.repeatPass(context.Background(), at)
	})
	if f.separation != nil {
		r := f.runoff()
		for _, row := range f.separation.Rows {
			f.eta[row] = math.Inf(r.side(f.Y[row]))
		}
	}
	if f.digitsAtRisk(at, solution) {
		err = f.refine(at, solution)
	}
	return solution, err
}

// repeatPass reads X again, and returns η if it gives the same deviance as before.
func (f *fit) repeatPass(ctx context.Context, at *point) ([]float64, error) {
	again := *f.likelihood
	if again.eta = nil; f.edge != nil {
		again.x = f.x.Omitting(f.edge.Rows)
	}
	sum, err := again.Pass(ctx, at.beta, NoCurvature)
	if err == nil && !(math.Abs(sum.Deviance+f.edgeDeviance-at.Deviance) <= 1e-10*at.Deviance+math.Sqrt(sum.Noise*at.Deviance)) {
		err = ErrChanged
	}
	return again.eta, err
}

func newFit(ctx context.Context, data Data, fam family.Family, settings Settings) (*fit, error) {
	settings = settings.withDefaults(fam.IsCanonical())
	if err := cmp.Or(fam.Validate(), settings.Method.Validate()); err != nil {
		return nil, err
	}
	if start := settings.Start; start != nil && (len(start) != data.X.Columns || !vec.Finite(start)) {
		return nil, fmt.Errorf("the start has %d values; give a finite one for each of the %d coefficients", len(start), data.X.Columns)
	}
	x, err := design.New(data.X, design.Centred(data.X), data.Omit)
	if err != nil {
		return nil, err
	}
	f := &fit{
		likelihood: newLikelihood(data, x, fam), ctx: ctx, settings: settings,
		log: &journal{progress: settings.Progress}, skip: make([]bool, x.Columns()),
	}
	if f.mean, err = f.meanResponse(); err != nil {
		return nil, err
	}
	f.typical = link.At(fam.Link(), f.mean)
	return f, nil
}

func (s Settings) withDefaults(canonical bool) Settings {
	if s.Method == "" || s.Method == Auto {
		if s.Method = Newton; canonical {
			s.Method = IRLS
		}
	}
	s.Tolerance, s.MaxIterations = cmp.Or(s.Tolerance, DefaultTolerance), cmp.Or(s.MaxIterations, DefaultMaxIterations)
	return s
}

func (f *fit) tinyPivot() float64 {
	if f.reduced {
		return 1e-14
	}
	return 1e-10
}

func (f *fit) newSearch(l *likelihood) *search {
	s := &search{
		ctx: f.ctx, objective: l, settings: f.settings, log: f.log,
		skip: f.skip, tinyPivot: f.tinyPivot(), patient: f.patient,
		canonical: f.family.IsCanonical(), unitScale: !f.pearson,
	}
	if !f.isSmall() {
		s.gramCost = f.x.GramCost()
	}
	return s
}

// isSmall reports whether passes are so quick that care counts for more than their number.
func (f *fit) isSmall() bool { return float64(f.x.Rows())*float64(f.x.Columns()) <= 200_000 }

// climb searches from each start in turn until one converges. Where the
// likelihood may have several summits and passes are cheap, it tries them all.
func (f *fit) climb() (best *point, failure error) {
	if f.family.IsLinear() {
		return f.leastSquares()
	}
	starts := []starter{f.fromUser, f.fromSample, func() ([]float64, *metric, error) { return f.fromResponses(f.likelihood) }, f.fromConstant}
	if f.resume != nil {
		starts, f.resume = slices.Insert(starts, 0, f.resume), nil
	}
	tryAll := !f.family.IsConcave() && f.isSmall() && f.settings.Start == nil
	var bestEta []float64
	failure = errOutside
	for _, start := range starts {
		at, err := f.climbFrom(start)
		switch {
		case err != nil && !isSetback(err), errors.Is(err, errRestart):
			return nil, err
		case err == nil && !tryAll:
			return at, nil
		case err == nil && (failure != nil || at.Deviance < best.Deviance*(1-1e-9)):
			best, failure, bestEta = at, nil, slices.Clone(f.eta)
		case err == nil || failure == nil || errors.Is(err, errOutside):
		case !f.patient && !tryAll: // a remedy is likelier to help than another start
			return at, err
		case best == nil || at != nil && at.Deviance < best.Deviance:
			best, failure = at, err
		}
	}
	if failure == nil {
		copy(f.eta, bestEta)
	}
	return best, failure
}

func (f *fit) climbFrom(start starter) (*point, error) {
	beta, seed, err := start()
	if err != nil {
		return nil, err
	}
	s := f.newSearch(f.likelihood)
	s.onCreep = func(at *point) error {
		changed, err := f.separate(at, false)
		if changed && err == nil {
			return errRestart
		}
		return err
	}
	at, err := s.start(beta, seed)
	if err != nil {
		return nil, err
	}
	return s.run(at)
}

// explain turns a setback into an error for the user.
func (f *fit) explain(at *point, err error) error {
	if errors.Is(err, errOutside) {
		return fmt.Errorf("%w under the %s link; add an intercept, or use another link", ErrNoStart, f.family.Link().Name())
	}
	if !isSetback(err) {
		return err
	}
	failure := &ConvergenceError{Reason: err.Error(), Deviance: math.NaN(), History: f.log.history}
	if at != nil {
		failure.Coef, failure.Deviance = f.x.Basis().Raw(at.beta), at.Deviance
	}
	return failure
}
