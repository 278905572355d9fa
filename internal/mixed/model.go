package mixed

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/solver"
)

// A model is a problem that is arranged for a search. Its parameters are the elements of Λ, then any nuisance, and
// then, unless it is linear, the free working coefficients.
type model struct {
	*layout
	problem  *Problem
	settings Settings
	history  *solver.History
	parts    []*part
	// plain is the fit without random effects. It settles aliasing and separation, and gives the basis of X.
	plain *fit.Solution
	start []float64 // its working coefficients
	free  []int     // the columns of X that are estimated
	rows  []int     // that take part

	observations float64
	nuisance     nuisance // nil if there is none
	criterion    criterion
	rule         rule // of the quadrature, which a linear model does not use
	// unit is a large value for an element of Λ, as a parameter.
	unit float64
}

// A criterion has all that differs between a [linear] model and a [generalized] one.
type criterion interface {
	outer.Criterion
	// scaleAt returns what multiplies the parameters to give Λ.
	scaleAt(x []float64) float64
	// startingBeta returns the start of the coefficients that are parameters of the search.
	startingBeta() []float64
	// isAdaptive reports whether the search is to choose the number of quadrature points.
	isAdaptive() bool
	// fixedEffects returns the working coefficients at a point and their covariance, row by row.
	fixedEffects(at *outer.Point, inverse *outer.Inverse) (beta, covariance []float64)
	// sensitivity returns H⁻¹ΛᵀZᵀWX, by free column, which is minus the derivative of a part's mode with respect to β.
	sensitivity(w *worker, r *response, beta []float64) ([][]float64, error)
	// describe adds the method and the errors of the variances to an estimate. Zero marks the parameters that are zero.
	describe(e *Estimate, at maximum, inverse *outer.Inverse, zero []bool)
}

// newModel arranges a problem. The leading column of each term is the one whose standard deviation is a parameter.
func newModel(ctx context.Context, problem *Problem, settings Settings, leading []int) (m *model, err error) {
	m = &model{problem: problem, settings: settings, history: &solver.History{Progress: settings.Progress}}
	m.plain, err = fit.Fit(ctx, fit.Problem{Data: problem.Data, Family: problem.Family},
		fit.Settings{Start: settings.Start, Draft: true, Local: true})
	if err != nil {
		return nil, err
	}
	m.start, m.rows = m.plain.Working(), make([]int, 0, m.plain.X.Fitted())
	for column, leftOut := range m.plain.LeftOut {
		if !leftOut {
			m.free = append(m.free, column)
		}
	}
	m.plain.X.EachRow(func(row int) {
		m.rows = append(m.rows, row)
		m.observations += problem.Data.Count(row)
	})
	m.layout, err = newLayout(problem.Terms, m.rows, leading)
	if err != nil {
		return nil, err
	}
	if err := m.split(ctx, m.rows, m.plain.Basis); err != nil {
		return nil, err
	}
	if err := m.chooseNuisance(); err != nil {
		return nil, err
	}
	m.rule = hermite(max(1, settings.Points))
	if problem.Family.IsLinear() {
		m.criterion, err = newLinear(ctx, m, !settings.ML)
		return m, err
	}
	m.criterion = &generalized{m}
	return m, nil
}

func (m *model) chooseNuisance() error {
	switch fam := m.problem.Family; {
	case !fam.Distribution().FixedDispersion:
		m.nuisance = newDispersion(m.problem, m.rows, m.observations)
	case fam.Parameter().Estimated:
		m.nuisance = newOverdispersion(m.problem, m.rows)
		if value, _ := m.nuisance.constant(1); math.IsNaN(value) {
			return errors.New("estimating theta needs counts that are whole numbers; for rates, use an offset")
		}
	}
	return nil
}

func (m *model) nuisanceAt() int { return len(m.elements) }

func (m *model) betaAt() int {
	if m.nuisance == nil {
		return len(m.elements)
	}
	return len(m.elements) + 1
}

// isRoot reports whether a parameter is the root of a variance, so that zero is its boundary.
func (m *model) isRoot(j int) bool {
	if j < len(m.elements) {
		return m.elements[j][0] == m.elements[j][1]
	}
	return j == m.nuisanceAt() && m.problem.Family.Parameter().Estimated
}

// beta returns the working coefficient of every column.
func (m *model) beta(x []float64) []float64 {
	beta := slices.Clone(m.start)
	for k, column := range m.free {
		beta[column] = x[m.betaAt()+k]
	}
	return beta
}

func (m *model) responseAt(x []float64) *response {
	if m.nuisance == nil {
		return newResponse(m.problem.Family, 1)
	}
	return m.nuisance.response(x[m.nuisanceAt()])
}

// sum adds up what visits to the parts add into sum, at the Λ of some parameters, which may be nil.
func (m *model) sum(
	ctx context.Context, x []float64, size int, visit func(w *worker, sum []float64) error,
) ([]float64, error) {
	var lambda, lambdaT [][]float64
	if x != nil {
		lambda = m.lambda(x)
		lambdaT = transposed(lambda)
	}
	return parallel.Sum(ctx, len(m.parts), size, func(k int, sum []float64) error {
		w := &worker{m.parts[k], arenas.Get().(*arena), ctx, lambda, lambdaT}
		defer w.release()
		return visit(w, sum)
	})
}
