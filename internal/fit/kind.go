package fit

import (
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/solver"
)

// A kind has the steps of a fit that depend on the kind of response. It may also implement the optional
// interfaces below.
type kind interface {
	// response checks the data, and returns their distribution.
	response() (likelihood.Response, error)
	// defaultMethod is the method that [solver.Auto] stands for.
	defaultMethod() solver.Method
	// starts lists the starts that need nothing but the data, the most promising first. The last has no slopes.
	starts() []start
	// parameters lists what is to be estimated beside β.
	parameters() ([]outer.Parameter, error)
	// finish completes the solution at the last point.
	finish(at *solver.Point, s *Solution) error
}

// A directSolver is a kind that has its own route to the maximum, such as least squares.
type directSolver interface {
	isDirect() bool
	solveDirectly() (*solver.Point, error)
}

// A boundarySolver is a kind whose maximum can lie on the boundary of its domain.
type boundarySolver interface {
	// solveOnBoundary returns the maximum if an attempt suggests that it lies there, and otherwise nil.
	solveOnBoundary(a attempt) (*attempt, error)
	// isNearBound reports whether some row is far nearer to a bound than a typical one is.
	isNearBound(at *solver.Point) bool
}

// A poleAvoider is a kind whose link can have a pole, as 1/μ has at η = 0. Each way to share the rows between the two
// sides has a maximum of its own, which predicts infinite means between them. Random starts do not seek those.
type poleAvoider interface {
	// onOneSideOfPole returns the response whose domain ends at the pole, if there is one.
	onOneSideOfPole() likelihood.Response
}

// A rebaser is a kind that can carry a fit from one basis to another.
type rebaser interface {
	// rebase changes to a basis that suits the weights of IRLS at a point, which may be nil.
	rebase(at *solver.Point) error
	// fromRaw returns the start that is nearest to some raw coefficients.
	fromRaw(coef []float64) start
}

// kindOf is the one place that asks which kind of response a family has.
func kindOf(d *driver) kind {
	switch fam := d.problem.Family; {
	case fam.IsCategorical():
		return &categorical{driver: d}
	case fam.Parts().Any():
		return &twoPart{driver: d}
	}
	return &oneMean{driver: d}
}

// ResponseOf returns the response of a fitted family, for prediction. The number of classes matters only to a
// categorical one.
func ResponseOf(fam family.Family, classes int) likelihood.Response {
	switch {
	case fam.IsOrdinal():
		return likelihood.Ordinal(classes, fam.Link())
	case fam.IsCategorical():
		return likelihood.Multinomial(classes)
	}
	return &likelihood.GLM{Family: fam}
}
