package solver

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// maxDenseColumns is the most columns for which gonum's Newton and BFGS, which
// keep a dense matrix, are used. Past it the factored information is far cheaper.
const maxDenseColumns = 500

// run takes the route that the settings ask for, and finishes with Newton steps.
func (s *search) run(at *point) (*point, error) {
	// Backtracking is the line search that survives an infinite deviance.
	linesearch, never := &optimize.Backtracking{}, math.NaN()
	dense := len(at.beta) <= maxDenseColumns
	var route *gonumRoute
	switch method := s.settings.Method; {
	case s.converged(at):
	case method == Newton && dense && at.curvature != NoCurvature:
		route = &gonumRoute{method: &optimize.Newton{Linesearcher: linesearch, GradStopThreshold: never}, curvature: Observed, limit: 20}
	case method == BFGS && dense:
		route = &gonumRoute{method: &optimize.BFGS{Linesearcher: linesearch, GradStopThreshold: never}, limit: 100}
	case method == BFGS || method == LBFGS:
		route = &gonumRoute{method: &optimize.LBFGS{Linesearcher: linesearch, GradStopThreshold: never}, limit: 100}
	}
	if route != nil {
		var err error
		if at, err = route.minimize(s, at); err != nil {
			return at, err
		}
	}
	return s.irls(at)
}

// A gonumRoute presents a search to gonum/optimize, in coordinates that are
// zero at the start and scaled by the information there.
type gonumRoute struct {
	method    optimize.Method
	curvature Curvature
	limit     int

	*search
	origin   *point
	columns  []int
	scales   []float64
	accepted *point // the latest iterate
	err      error

	// One pass serves the value, the gradient and the Hessian at z.
	z    []float64
	beta []float64
	sum  *Sum
	at   *point
}

func (g *gonumRoute) minimize(s *search, from *point) (*point, error) {
	g.search, g.origin, g.accepted = s, from, from
	for j, skip := range s.skip {
		if !skip {
			// In these units the Newton step has a length of about one, as gonum's first step does.
			g.columns = append(g.columns, j)
			g.scales = append(g.scales, math.Sqrt(from.decrement*from.metric.scale/from.metric.gram.At(j, j)))
		}
	}
	g.z, g.beta, g.sum, g.at = make([]float64, len(g.columns)), from.beta, from.Sum, from
	problem := optimize.Problem{
		Func: g.value, Grad: g.gradient, Hess: g.hessian,
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, g.err },
	}
	// Its verdict is of no use: it reports failure at the optimum, and none at the limit.
	_, _ = optimize.Minimize(problem, slices.Clone(g.z), &optimize.Settings{Converger: g, MajorIterations: g.limit, FuncEvaluations: 4 * g.limit}, g.method)
	if g.curvature == NoCurvature {
		s.pace = pace{shortened: true} // so that the next pass forms the information
	}
	if errors.Is(g.err, errSingular) && s.patient {
		g.err = nil
	}
	return g.accepted, g.err
}

func (g *gonumRoute) value(z []float64) float64 {
	if g.err == nil && !slices.Equal(z, g.z) {
		if g.at == nil { // the trial before this one was refused
			g.shortened, g.leftDomain = true, g.leftDomain || math.IsInf(g.sum.Deviance, 1)
		}
		copy(g.z, z)
		g.beta, g.at = slices.Clone(g.origin.beta), nil
		for i, j := range g.columns {
			g.beta[j] += g.scales[i] * z[i]
		}
		g.sum, g.err = g.pass(g.beta, g.curvature)
	}
	if g.err != nil {
		return math.Inf(1)
	}
	return (g.sum.Deviance - g.origin.Deviance) / (2 * g.origin.decrement)
}

// pointAt returns the point at z, or the latest iterate after an error.
func (g *gonumRoute) pointAt(z []float64) *point {
	if g.value(z); g.at == nil && g.err == nil {
		g.at, g.err = g.newPoint(g.beta, g.sum, g.curvature, &point{metric: g.origin.metric})
	}
	if g.err != nil {
		return g.accepted
	}
	return g.at
}

func (g *gonumRoute) gradient(dst, z []float64) {
	score := g.pointAt(z).Score
	for i, j := range g.columns {
		dst[i] = -g.scales[i] * score[j] / g.origin.decrement
	}
}

func (g *gonumRoute) hessian(dst *mat.SymDense, z []float64) {
	information := g.pointAt(z).Information
	for i, a := range g.columns {
		for k, b := range g.columns[:i+1] {
			dst.SetSym(i, k, g.scales[i]*information.At(a, b)*g.scales[k]/g.origin.decrement)
		}
	}
}

// Init is part of optimize.Converger.
func (*gonumRoute) Init(int) {}

// Converged judges by the Newton decrement, and hands over before a line search would go blind.
func (g *gonumRoute) Converged(location *optimize.Location) optimize.Status {
	at := g.pointAt(location.X)
	if at != g.accepted {
		g.err = g.observe(g.accepted, at)
		g.accepted, g.shortened, g.leftDomain = at, false, false
	}
	last := g.curvature == Observed && g.nextCurvature(at) == Expected
	if g.err != nil || last || g.creeping >= creepLimit || at.decrement <= handover*at.Deviance {
		return optimize.FunctionConvergence
	}
	return optimize.NotTerminated
}
