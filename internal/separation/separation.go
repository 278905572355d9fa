// Package separation decides whether a likelihood has its supremum at infinite coefficients.
//
// A row's likelihood depends on its margins. In a logistic fit a row has one: η if the response is 1, and -η if it is
// 0. The row's likelihood rises as that margin grows, so the margin is called unbounded. In a Poisson fit only the
// zeros have an unbounded margin, and in a multinomial fit a row has one for each rival class.
//
// Some unbounded margins are separated if a direction d in the coefficients increases each of them, and leaves every
// other margin as it is. The likelihood then rises for ever along d, which is a direction of recession (Albert and
// Anderson 1984; Geyer 2009).
//
// The check has three steps, and an ordinary fit stops after the first:
//
//  1. [Problem.MayBeSeparated] tells from the sums of a converged fit whether there is anything to check.
//  2. [Problem.Candidates] lists the margins that the fit is driving to infinity.
//  3. [Problem.Decide] finds the directions that move only candidates (nullspace.go), and solves a linear program (LP)
//     for one that increases them all. The LP has a variable for each of those directions and a constraint for each
//     candidate (constraints.go). It is split into independent components (component.go), which cone.go solves.
//
// Further LPs then tell the coefficients that must be infinite from those that are only undetermined (limits.go).
// [Problem.PureLevels] finds the commonest case, a level with no events, before any fitting and with no LP.
//
// Two terms come from package design. A part is a run of rows, of which a streamed fit has many and a fit in memory
// one. Raw coefficients are those of the user's columns, and working ones those of the centred columns that are fitted.
package separation

import (
	"errors"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
)

// A Problem is a likelihood that may be separated. Margin j of row i of a part has the number i·perRow + j, so with
// one margin for each row, a set of margins is a set of rows.
type Problem struct {
	likelihood.Likelihood
	response likelihood.Separable
	skip     []bool
	fixed    []bool
	// Each row has perRow margins, which margin returns.
	perRow int
	margin func(part *design.Data, row, j int) likelihood.Margin
}

// New returns the problem for a likelihood, or nil if its response cannot be separated. Skip marks the columns that
// are left out, and fixed the coefficients that do not move.
func New(l likelihood.Likelihood, skip, fixed []bool) *Problem {
	response, ok := l.Response.(likelihood.Separable)
	if !ok || response.Margins() == 0 {
		return nil
	}
	return &Problem{
		Likelihood: l, response: response, skip: skip, fixed: fixed, perRow: response.Margins(),
		margin: func(part *design.Data, row, j int) likelihood.Margin { return response.Margin(part.Y[row], j) },
	}
}

// byRow reports whether each row has one margin. A separated row is then predicted perfectly, and can be left out.
func (p *Problem) byRow() bool { return p.perRow == 1 }

// reported returns the number of coefficients before those of absorbed effects.
func (p *Problem) reported() int { return p.Shape.Size - p.X.Columns() + p.X.Spec().Reported() }

// A Proof shows that some margins are separated.
type Proof struct {
	Margins *design.RowSet
	// Direction has raw coefficients. It increases each of the margins by one or more, and moves no other.
	Direction linalg.Sparse
	// Limits has +Inf or -Inf for each coefficient that must go to infinity, and NaN for one that the other margins
	// leave undetermined.
	Limits map[int]float64
	// Nulls span the directions that move no other margin, besides those of a single coefficient in Unidentified.
	Nulls []linalg.Sparse
	// Unidentified lists coefficients to leave out, so that the other margins determine the rest.
	Unidentified []int
	// Rest is the model matrix without the separated rows, in a basis that suits it. It is nil unless [Problem.byRow].
	Rest *design.Matrix
}

// A Result is all the separation that a fit has found.
type Result struct {
	// Margins is the union of those of the proofs.
	Margins *design.RowSet
	// Directions are those of the proofs. The coefficients go along each infinitely faster than along the next.
	Directions []linalg.Sparse
	Limits     map[int]float64
	Nulls      []linalg.Sparse

	// Rows and Observations describe the separated rows, the latter counting each as often as its frequency.
	Rows         design.RowList
	Observations int
}

// With returns the result with one more proof, for margins that it does not have yet. The result may be nil.
func (r *Result) With(proof *Proof) *Result {
	if r == nil {
		r = &Result{Limits: map[int]float64{}}
	}
	r.Margins = r.Margins.Plus(proof.Margins)
	r.Directions = append(r.Directions, proof.Direction)
	r.Nulls = append(r.Nulls, proof.Nulls...)
	for index, limit := range proof.Limits {
		r.setLimit(index, limit)
	}
	return r
}

// AddUndetermined records a combination of coefficients that only the separated rows could determine.
func (r *Result) AddUndetermined(null linalg.Sparse) {
	r.Nulls = append(r.Nulls, null)
	for _, e := range null {
		r.setLimit(e.Column, math.NaN())
	}
}

// setLimit keeps an earlier limit, whose direction is the faster.
func (r *Result) setLimit(index int, limit float64) {
	if _, known := r.Limits[index]; !known {
		r.Limits[index] = limit
	}
}

// ErrComplete is wrapped by every [*Error].
var ErrComplete = errors.New("complete separation")

// An Error says that separation leaves nothing finite to fit.
type Error struct {
	// Columns lists the columns that cause it.
	Columns []int
	// Directions prove it; see [Result].
	Directions []linalg.Sparse
}

func (e *Error) Error() string { return ErrComplete.Error() }
func (e *Error) Unwrap() error { return ErrComplete }

// Err returns the error for a result that leaves nothing to fit. It names the columns that every direction needs or,
// if only the intercept is such a column, those that the last direction uses.
func (r *Result) Err(shape likelihood.Shape, intercept bool) *Error {
	columnOf := shape.ColumnOf()
	var columns []int
	for index, limit := range r.Limits {
		if !math.IsNaN(limit) {
			columns = append(columns, columnOf[index])
		}
	}
	if !slices.ContainsFunc(columns, func(column int) bool { return column > 0 || !intercept }) {
		for _, e := range r.Directions[len(r.Directions)-1] {
			columns = append(columns, columnOf[e.Column])
		}
	}
	slices.Sort(columns)
	return &Error{slices.Compact(columns), r.Directions}
}
