package binding

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/smooth"
)

// mgcv's defaults for k, and the limits that docs/smooths.md lists.
const (
	curveSize, surfaceSize, marginSize = 10, 30, 5

	maxSurfaceSize = 500
	maxTensorSize  = 1000
	maxMargins     = 4
)

// A margin is a basis as the arguments of a smooth describe it. A tensor product has one for each variable.
type margin struct {
	call      *smoothCall
	variables []*expr
	bs        string
	k         int // zero if it is not stated
	defaultK  int
	knots     []float64 // nil if they are not stated
}

// smoothFunctions learns or loads the basis of a smooth.
func (c *compiler) smoothFunctions(n *syntax.Node, s *smoothBasis) {
	margins := c.margins(s.call, s.inputs)
	state := c.stateOf(n)
	if state.Smooth == nil && c.training != nil {
		state.Smooth = lists.Map(margins, c.learnMargin)
	}
	requireState(n, len(state.Smooth) == len(margins))
	s.states = state.Smooth
	var splines []*smooth.Spline
	size := 1
	for j, m := range margins {
		var err error
		s.Basis, err = m.basis(s.states[j])
		requireState(n, err == nil || c.training != nil)
		m.check(err)
		size *= s.Basis.Width() + 1
		if spline, ok := s.Basis.(*smooth.Spline); ok {
			splines = append(splines, spline)
		}
	}
	if size > maxTensorSize {
		fail(n, "%s has %d functions, more than the limit of %d; lower k", s.call.name(), size, maxTensorSize)
	}
	if len(splines) > 1 {
		s.Basis = smooth.Tensor(splines)
	}
}

// learnSmoothsTogether learns the bases of the smooths of plain columns on all cores. It ignores errors: a smooth that
// has learned nothing tries again when it is compiled, and so errors come in the order of the formula.
// It leaves out streamed rows, which are already read in parallel, and whose sums a cluster must take in one order.
func (c *compiler) learnSmoothsTogether(variables []variable) {
	if c.training.parts != nil {
		return
	}
	tasks, err := c.smoothsToLearn(variables)
	if err != nil {
		return
	}
	_ = parallel.Do(c.training.ctx, len(tasks), func(k int) (err error) {
		defer recoverError(&err, "")
		tasks[k].state.Smooth = lists.Map(tasks[k].margins, c.learnMargin)
		return nil
	})
}

// A smoothTask is a smooth whose arguments have been read, and the state in which to keep what it learns.
type smoothTask struct {
	margins []margin
	state   *learnedState
}

// smoothsToLearn returns the smooths of plain columns that have not been compiled yet.
func (c *compiler) smoothsToLearn(variables []variable) (tasks []smoothTask, err error) {
	defer recoverError(&err, "")
	isColumn := func(n *syntax.Node) bool {
		_, known := c.indexOf[n.Text]
		return known && n.Kind == syntax.NameNode
	}
	for _, v := range variables {
		if v.expr != nil || v.role != inTerm || !isSmoothCall(v.node) {
			continue
		}
		if call := newSmoothCall(v.node); lists.All(call.variables, isColumn) {
			margins := c.margins(call, lists.Map(call.variables, c.smoothVariable))
			tasks = append(tasks, smoothTask{margins, c.stateOf(v.node)})
		}
	}
	return tasks, nil
}

// margins reads the arguments k, bs and knots.
func (c *compiler) margins(call *smoothCall, xs []*expr) []margin {
	margins := []margin{{call: call, variables: xs, bs: thinPlateBasis, defaultK: curveSize}}
	allowed, maxK := []string{thinPlateBasis, cubicBasis, cyclicBasis}, maxSplineColumns
	switch {
	case call.node.Text == "te" && len(xs) <= maxMargins:
		allowed = []string{cubicBasis, cyclicBasis}
		margins = lists.Map(xs, func(x *expr) margin {
			return margin{call: call, variables: []*expr{x}, bs: cubicBasis, defaultK: marginSize}
		})
	case len(xs) > 2:
		fail(call.node, "s() takes one or two variables, and te() up to the limit of %d", maxMargins)
	case len(xs) == 2:
		allowed, maxK = []string{thinPlateBasis}, maxSurfaceSize
		margins[0].defaultK = surfaceSize
	case call.monotone:
		allowed = []string{cubicBasis}
		margins[0].bs = cubicBasis
	}
	ks, bases := c.perMargin(call.k, len(margins)), c.perMargin(call.bs, len(margins))
	for j := range margins {
		m := &margins[j]
		m.k = c.wholeNumber(ks[j], "k", 0, m.leastK(), maxK)
		m.bs = c.labelOr(bases[j], m.bs)
		if !slices.Contains(allowed, m.bs) {
			fail(call.bs, "%s cannot have the basis %q; use %s",
				call.name(), syntax.Shorten(m.bs), cell.QuoteSome(allowed))
		}
	}
	c.statedKnots(call, margins)
	return margins
}

// leastK leaves one function that bends, beside the constant and the linear ones.
func (m margin) leastK() int { return len(m.variables) + 2 }

// perMargin returns the value of an optional argument for each margin.
func (c *compiler) perMargin(arg *syntax.Node, margins int) []*syntax.Node {
	values := []*syntax.Node{nil}
	if arg != nil {
		values = c.elements(arg)
	}
	if len(values) == 1 {
		return slices.Repeat(values, margins)
	}
	if len(values) != margins {
		fail(arg, "%s has %d values; give one, or with te() one for each variable", arg.ArgName, len(values))
	}
	return values
}

// statedKnots reads knots = c(...) for one variable, or knots = list(x = c(...)) for any.
func (c *compiler) statedKnots(call *smoothCall, margins []margin) {
	if call.knots == nil {
		return
	}
	if len(margins[0].variables) > 1 {
		fail(call.knots, "a thin plate surface takes no knots; use te(), as in te(x, z, knots = list(x = c(0, 1, 2)))")
	}
	entries := []*syntax.Node{call.knots}
	if call.knots.IsCall("list") {
		entries = call.knots.Args
	}
	for _, entry := range entries {
		j := slices.IndexFunc(call.variables, func(x *syntax.Node) bool {
			return x.String() == entry.ArgName || x.Kind == syntax.NameNode && x.Text == entry.ArgName
		})
		if len(entries) == 1 && len(margins) == 1 && (entry == call.knots || entry.ArgName == "") {
			j = 0
		}
		if j < 0 || margins[j].knots != nil {
			fail(entry, "name each variable of %s once, as in knots = list(%s = c(0, 1, 2))",
				call.name(), call.variables[0].Brief())
		}
		margins[j].setKnots(entry, slices.Sorted(slices.Values(c.numbers(entry))))
	}
}

func (m *margin) setKnots(n *syntax.Node, knots []float64) {
	m.knots = knots
	switch {
	case !allFinite(knots) || !smooth.Increasing(knots):
		fail(n, "the knots must be finite and distinct")
	case m.hasOnlyEnds():
	case len(knots) < smooth.MinKnots || len(knots) > maxSplineColumns:
		fail(n, "give from %d to the limit of %d knots, or the two ends of a cyclic spline",
			smooth.MinKnots, maxSplineColumns)
	case m.k > len(knots) || m.k != 0 && m.k < len(knots) && m.bs != thinPlateBasis:
		fail(n, "there are %d knots, but k is %d; leave out k", len(knots), m.k)
	}
}

// hasOnlyEnds reports whether the stated knots are just the two ends of a period.
func (m margin) hasOnlyEnds() bool { return m.bs == cyclicBasis && len(m.knots) == 2 }

// hasAllKnots reports whether the knots are stated, so that none is placed from the rows.
func (m margin) hasAllKnots() bool { return m.knots != nil && !m.hasOnlyEnds() }

// size returns k. Unless k is stated, it shrinks to suit data with few distinct values.
func (m margin) size(distinct int) int {
	if distinct == 0 {
		fail(m.call.node, "no fitted row has finite values of %s; correct them, or change the transform",
			m.variableNames())
	}
	if distinct < m.leastK() {
		fail(m.call.node, "%s needs at least %d distinct values of %s, but the fitted rows have %d; use a plain term",
			m.call.name(), m.leastK(), m.variableNames(), distinct)
	}
	if distinct < m.k {
		fail(m.call.node, "k is %d, but the fitted rows have only %d distinct values of %s; lower k",
			m.k, distinct, m.variableNames())
	}
	return cmp.Or(m.k, min(m.defaultK, distinct))
}

func (m margin) variableNames() string {
	return strings.Join(lists.Map(m.variables, func(x *expr) string { return x.node.Brief() }), " and ")
}

// check explains a basis that cannot be computed.
func (m margin) check(err error) {
	switch {
	case !errors.Is(err, smooth.ErrInvalid):
		check(err)
	case len(m.variables) > 1:
		fail(m.call.node, "the points of %s lie on a line, or are too far apart; smooth one variable, or rescale them",
			m.call.name())
	default:
		fail(m.call.node, "the values of %s are too close or too far apart for a smooth; "+
			"rescale or transform the column",
			m.variableNames())
	}
}

// learnMargin places the knots of a margin, and computes its basis from them.
func (c *compiler) learnMargin(m margin) *smooth.State {
	points := m.points(c.training)
	distinct := len(points[0])
	k := m.size(distinct)
	if m.hasAllKnots() && m.bs != thinPlateBasis {
		k = distinct
	}
	var state *smooth.State
	var err error
	switch {
	case m.bs == thinPlateBasis && distinct > smooth.MaxPoints:
		state, err = smooth.LearnThinPlate(c.training.ctx,
			[][]float64{smooth.Quantiles(points[0], smooth.MaxPoints)}, k)
	case m.bs == thinPlateBasis:
		state, err = smooth.LearnThinPlate(c.training.ctx, points, k)
	case m.call.monotone:
		state = &smooth.State{Knots: [][]float64{smooth.Quantiles(points[0], k)}}
	default:
		state, err = smooth.LearnCubic(smooth.Quantiles(points[0], k), m.bs == cyclicBasis)
	}
	m.check(err)
	state.Saturated = k == distinct && m.knots == nil
	return state
}

// points returns, by coordinate, the distinct points among which the knots are placed.
func (m margin) points(r *rowSet) [][]float64 {
	if m.hasAllKnots() {
		return [][]float64{m.knots}
	}
	set, extremes := r.distinctPoints(m.variables)
	if len(m.variables) > 1 {
		return set.Scattered()
	}
	values := set.Sorted(append(extremes, m.knots...)...)
	if m.hasOnlyEnds() {
		values = slices.DeleteFunc(values, func(x float64) bool { return x < m.knots[0] || x > m.knots[1] })
	}
	return [][]float64{values}
}

func (m margin) basis(state *smooth.State) (smooth.Basis, error) {
	switch {
	case m.bs == thinPlateBasis:
		return smooth.ThinPlate(state, len(m.variables))
	case m.call.monotone:
		return smooth.Monotone(state)
	}
	return smooth.Cubic(state, m.bs == cyclicBasis)
}
