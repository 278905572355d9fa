// Package fit takes a model from its data to its answer.
//
// Package solver finds a local maximum from a valid start, and no more. [Fit] does the rest, the same way for every
// kind of model: it finds a start, compares local maxima, estimates the outer parameters, and recovers from aliased
// columns, separation, lost digits and a maximum on the boundary of the valid means. An ordinary fit runs the solver
// once, and pays only for noticing that it is ordinary.
//
// To read it, start with [Fit]. Its loop of searching and recovering is in recovery.go, and one search from the starts
// is in optimise.go. What differs between kinds of response is behind the interfaces of kind.go. The other files have
// one cause of trouble each: rank.go, separation.go, boundary.go, and multistart.go for local maxima.
//
// The raw coefficients are those of the user's columns. The solver gets the working ones, whose columns are centred
// and perhaps orthogonalised; see [design.Basis].
//
// A fit keeps no more than a bit for each row between passes, and decides only from sums over all rows. So the same
// code fits rows in memory, on disk and on a cluster.
package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// A Problem is a model with its data.
type Problem struct {
	Data   design.Data
	Family family.Family
	// Penalty is a prior, at a dispersion of one. With one, the fit is the mode of the posterior.
	Penalty likelihood.Penalty
	// Estimator is [MaximumLikelihood] if it is nil.
	Estimator Estimator
}

// Settings control a fit. The zero value has the defaults.
type Settings struct {
	Method solver.Method
	// Start has each raw coefficient. It is a hint: if it leads nowhere, the fit finds a start of its own.
	Start []float64
	// Tolerance is the Newton decrement, as a share of the deviance, at which to stop.
	Tolerance     float64
	MaxIterations int
	// Progress is called after each iteration.
	Progress func(solver.Iteration)

	// Draft says that only the coefficients and the deviance are wanted. The covariance may then be that of an earlier
	// step, and η is not kept.
	Draft bool
	// Hold, which may be nil, holds one raw coefficient at a value, as a profile does.
	Hold *linalg.Entry
	// NotSeparated says that the data are known not to be separated, and Local that the nearest local maximum will do.
	NotSeparated, Local bool
}

// WithDefaults fills in the tolerance and the limit on iterations.
func (s Settings) WithDefaults() Settings {
	s.Tolerance = cmp.Or(s.Tolerance, solver.DefaultTolerance)
	s.MaxIterations = cmp.Or(s.MaxIterations, solver.DefaultMaxIterations)
	return s
}

// StartFor checks the start of a model with so many coefficients, and returns it with a value for each. The start may
// leave out the levels of absorbed effects, which users do not see. Those start at zero.
func (s Settings) StartFor(x design.Spec, size int) ([]float64, error) {
	if s.Start == nil {
		return nil, nil
	}
	reported := size - (x.Columns - x.Reported())
	if len(s.Start) != size && len(s.Start) != reported || !vec.Finite(s.Start) {
		return nil, fmt.Errorf("the start has %d values; give a finite one for each of the %d coefficients",
			len(s.Start), reported)
	}
	start := make([]float64, size)
	copy(start, s.Start)
	return start, nil
}

// A driver is the state of one fit. Its Likelihood has the rows that are not separated, in the present basis.
type driver struct {
	likelihood.Likelihood
	ctx       context.Context
	problem   Problem
	settings  Settings
	history   *solver.History
	kind      kind
	estimator Estimator

	// skip marks the columns that are left out: dropped, aliased, or unidentified without the separated rows.
	// A held column is marked too, so that no other working column is made from it.
	skip       []bool
	aliases    []design.Alias
	rankKnown  bool // aliasing has been settled
	separation *separation.Result
	boundary   *Boundary

	stage      outer.Stage
	persistent bool  // see [solver.Search]
	retries    int   // see [driver.retry]
	resume     start // where the last search left off, or nil
}

// Fit returns the highest maximum of a problem's likelihood.
func Fit(ctx context.Context, problem Problem, settings Settings) (_ *Solution, err error) {
	defer parallel.Catch(&err)
	d, err := newDriver(ctx, problem, settings)
	if err != nil {
		return nil, err
	}
	parameters, err := d.kind.parameters()
	if err != nil {
		return nil, err
	}
	var last attempt
	err = outer.Maximise(ctx, parameters, func(stage outer.Stage) (_ *outer.Inner, err error) {
		for _, p := range parameters {
			p.Apply(&d.Likelihood)
		}
		d.stage, d.boundary, d.retries = stage, nil, 0
		last, err = d.maximise()
		if err != nil {
			return nil, err
		}
		d.resume = from(last.at.Beta)
		return d.inner(last), nil
	})
	if err != nil {
		return nil, d.explain(last.at, err)
	}
	solution, err := d.solution(last)
	if err != nil {
		return nil, err
	}
	return solution, d.kind.finish(last.at, solution)
}

func newDriver(ctx context.Context, problem Problem, settings Settings) (*driver, error) {
	settings = settings.WithDefaults()
	settings.Method = cmp.Or(settings.Method, solver.Auto)
	if err := cmp.Or(problem.Family.Validate(), settings.Method.Validate()); err != nil {
		return nil, err
	}
	d := &driver{
		ctx: ctx, problem: problem, settings: settings, history: &solver.History{Progress: settings.Progress},
		estimator: cmp.Or(problem.Estimator, MaximumLikelihood),
		rankKnown: problem.Penalty != nil, // A prior tells aliased columns apart.
	}
	d.kind = kindOf(d)
	if settings.Method == solver.Auto {
		d.settings.Method = d.kind.defaultMethod()
	}
	response, err := d.kind.response()
	if err != nil {
		return nil, err
	}
	d.Likelihood = likelihood.Likelihood{
		Response: response, Shape: response.Shape(problem.Data.X.Columns), Penalty: problem.Penalty,
	}
	d.settings.Start, err = settings.StartFor(problem.Data.X, d.Shape.Size)
	if err != nil {
		return nil, err
	}
	if settings.Hold != nil {
		d.Held = linalg.Sparse{*settings.Hold}
	}
	if d.Shape.Predictors == 1 && problem.Data.Parts == nil && !settings.Draft {
		d.Record = new(likelihood.Record)
	}
	if err := d.useAllRows(); err != nil {
		return nil, err
	}
	return d, d.checkSize()
}

// useAllRows goes back to the problem's own rows and columns, centred.
func (d *driver) useAllRows() error {
	data := d.problem.Data
	d.skip = make([]bool, data.X.Columns)
	for _, column := range data.Drop {
		d.skip[column] = true
	}
	for _, held := range d.Held {
		d.skip[d.Shape.ColumnOf()[held.Column]] = true
	}
	// Centring a column takes a multiple of a constant one from it, which must therefore be free to move.
	// Under a prior, centred slopes would tie together the levels of a large factor.
	centred := data.X.WithoutIntercepts(d.skip)
	if d.Penalty != nil || slices.Contains(d.skip, true) {
		centred = centred.WithoutSlopeGroups()
	}
	matrix := data.Matrix
	if d.maySolveSparse() {
		matrix = data.SparseMatrix
	}
	if data.X.Absorbs() {
		d.skip[data.X.Reported()] = true // The absorbed levels span the constant.
	}
	x, err := matrix(design.Centred(centred))
	d.setMatrix(x)
	d.separation = nil
	return err
}

// maySolveSparse reports whether the information will have no elements but those of XᵀWX, as a sparse one needs.
func (d *driver) maySolveSparse() bool {
	return d.Shape.Predictors == 1 && d.Penalty == nil && d.estimator.isMaximumLikelihood() && !d.Response.Bounded()
}

func (d *driver) checkSize() error {
	if dense := len(d.Shape.Layout(d.X).Dense); dense > design.MaxDense {
		return fmt.Errorf("the model has %d coefficients, and the limit is %d; merge classes or levels, or drop a term",
			dense, design.MaxDense)
	}
	return nil
}

// setMatrix changes the rows or the basis, which makes earlier working coefficients meaningless.
func (d *driver) setMatrix(x *design.Matrix) {
	d.X = x
	if d.Record != nil {
		d.Record.Beta = nil
	}
}

// leftOut marks the coefficients of the columns that are left out, but not those of a held column.
func (d *driver) leftOut() []bool {
	marks := d.Shape.Marks(d.skip)
	for _, held := range d.Held {
		for _, index := range d.Shape.Indexes(d.Shape.ColumnOf()[held.Column]) {
			marks[index] = false
		}
	}
	return marks
}

// fixed marks the coefficients that a search does not move.
func (d *driver) fixed() []bool {
	marks := d.leftOut()
	for _, held := range d.Held {
		marks[held.Column] = true
	}
	return marks
}

// isSmall reports whether passes are so quick that there is no need to save on them. That decides how an answer is
// reached, and at most its last digits.
func (d *driver) isSmall() bool { return IsSmall(&d.problem.Data) }

// IsSmall reports whether a pass over some data takes well under a millisecond.
func IsSmall(data *design.Data) bool {
	const cells = 200_000
	return float64(data.Rows())*float64(data.X.Columns) <= cells
}

// isUnique reports whether the objective is known to have no more than one local maximum.
func (d *driver) isUnique() bool { return d.Response.Concave() && d.estimator.isMaximumLikelihood() }

// inner describes a fit to the outer search.
func (d *driver) inner(a attempt) *outer.Inner {
	return &outer.Inner{
		Likelihood: d.Likelihood, Beta: a.at.Beta, Inverse: a.inverse, Fixed: d.fixed(), Unique: d.isUnique(),
		Deviance: a.at.Deviance - a.at.Decrement, Penalty: a.at.Penalty, Pearson: a.at.Pearson,
		Eta: d.boundary.etaAt(d.ctx, a.at.Beta),
	}
}

// explain turns a failure of the solver into an error for the user.
func (d *driver) explain(at *solver.Point, err error) error {
	if errors.Is(err, solver.ErrInvalidStart) {
		return fmt.Errorf("%w under the %s link; add an intercept, or use another link",
			ErrNoStart, d.problem.Family.Link().Name())
	}
	if !solver.IsFailure(err) {
		return err
	}
	failure := &solver.ConvergenceError{Reason: err.Error(), Deviance: math.NaN(), History: d.history.Iterations}
	if at != nil {
		failure.Coef, failure.Deviance = d.Basis().Raw(d.WithHeld(at.Beta)), at.Deviance
	}
	return failure
}
