package binding

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/smooth"
	"github.com/goglm/goglm/table"
)

// This file compiles s() and te(). smoothbasis.go learns their bases, and penalised.go describes them to a fit.

// The values of the argument bs.
const (
	thinPlateBasis = "tp"
	cubicBasis     = "cr"
	cyclicBasis    = "cc"
	randomBasis    = "re"
)

// A smoothCall is a call of s or te, with its arguments matched.
type smoothCall struct {
	node                     *syntax.Node
	variables                []*syntax.Node
	k, bs, by, sp, fx, knots *syntax.Node
	monotone                 bool
}

func isSmoothCall(n *syntax.Node) bool { return n.IsCall("s") || n.IsCall("te") }

func newSmoothCall(n *syntax.Node) *smoothCall {
	variables, options := matchVariadic(n, "k", "bs", "by", "sp", "fx", "knots")
	return &smoothCall{
		node: n, variables: variables,
		k: options[0], bs: options[1], by: options[2], sp: options[3], fx: options[4], knots: options[5],
	}
}

// name returns mgcv's name for the term, which leaves out the options.
func (s *smoothCall) name() string {
	return s.node.Text + "(" + strings.Join(lists.Map(s.variables, (*syntax.Node).String), ",") + ")"
}

// A smoothBasis is a compiled smooth.
type smoothBasis struct {
	smooth.Term
	call   *smoothCall
	inputs []*expr // the variables, and then by
	by     *expr   // or nil
	states []*smooth.State
	stated []float64 // see [Smooth]
}

func (c *compiler) smooth(n *syntax.Node) (*expr, *basisMatrix) {
	call := newSmoothCall(n)
	if n.Text == "s" && c.labelOr(call.bs, "") == randomBasis {
		fail(call.bs, "write a random intercept as (1 | %s)", call.variables[0].Brief())
	}
	return c.smoothOf(n, call)
}

// smoothOf compiles a smooth. What it learns is kept under n.
func (c *compiler) smoothOf(n *syntax.Node, call *smoothCall) (*expr, *basisMatrix) {
	s := &smoothBasis{call: call, inputs: lists.Map(call.variables, c.smoothVariable)}
	c.smoothFunctions(n, s)
	s.stated = c.smoothingParameters(call, len(s.Basis.Penalties()))
	if call.by != nil {
		c.multiplySmooth(s)
	}
	limitDense(n, s.Width())
	s.Means = make([]float64, s.Basis.Width())
	if !s.ByNumber {
		s.Means = c.learnNumbers(n, &c.stateOf(n).Center, len(s.Means), func() []float64 {
			return c.training.basisMeans(s.Basis, s.inputs[:len(call.variables)])
		})
	}
	matrix := &basisMatrix{width: s.Width(), smooth: s}
	for _, curve := range s.curves() {
		for j := range s.curveWidth() {
			matrix.names = append(matrix.names, curve+"."+strconv.Itoa(j+1))
		}
	}
	return largestMagnitude(n, s.inputs), matrix
}

func (c *compiler) smoothVariable(n *syntax.Node) *expr {
	c.requireColumn(n)
	x := c.compile(n)
	if x.hasLabels() {
		c.checkTextType(x)
		fail(n, "%s is not a number, so it has no smooth; for a curve of x in each level, write s(x, by = %s)",
			n.Brief(), n.Brief())
	}
	if x.input == noInput {
		fail(n, "%s is the same in every row; the options of a smooth need their names, as in s(x, k = 20)", n.Brief())
	}
	return x
}

// multiplySmooth compiles the argument by.
func (c *compiler) multiplySmooth(s *smoothBasis) {
	c.requireColumn(s.call.by)
	s.by = c.compile(s.call.by)
	if s.by.input == noInput {
		fail(s.call.by, "by must be a column, or a function of one")
	}
	s.ByNumber = s.by.kind == numeric
	if !s.ByNumber {
		s.by = c.withReference(s.call.by, c.termFactor(s.by))
		for i := range s.by.factor.levels {
			// As in mgcv, the curves of an ordered factor are differences from that of its first level.
			if i > 0 || !s.by.factor.ordered || len(s.by.factor.levels) == 1 {
				s.ByLevels = append(s.ByLevels, float64(i+1))
			}
		}
	}
	s.inputs = append(s.inputs, s.by)
}

// smoothingParameters reads sp and fx, for a smooth with so many penalties.
func (c *compiler) smoothingParameters(call *smoothCall, count int) []float64 {
	fixed := c.flag(call.fx, false)
	switch {
	case fixed && call.sp != nil:
		fail(call.sp, "fx = TRUE means sp = 0; give only one of them")
	case fixed:
		return make([]float64, count)
	case call.sp == nil:
		return slices.Repeat([]float64{math.NaN()}, count)
	}
	stated := c.numbers(call.sp)
	if len(stated) != count || !allFinite(stated) {
		fail(call.sp, "sp must have a finite number for each penalty of %s, which has %d", call.name(), count)
	}
	for j, value := range stated {
		if value < 0 { // as in mgcv
			stated[j] = math.NaN()
		}
	}
	return stated
}

// curves returns what each copy of a smooth's functions adds to its name.
func (s *smoothBasis) curves() []string {
	if s.by == nil {
		return []string{""}
	}
	suffix := ":" + s.call.by.String()
	if s.ByNumber {
		return []string{suffix}
	}
	return lists.Map(s.ByLevels, func(code float64) string { return suffix + s.by.factor.levels[int(code)-1] })
}

func (s *smoothBasis) curveWidth() int { return s.Width() / max(1, len(s.ByLevels)) }

// fillRow sets dst to the columns in the block's first row.
func (s *smoothBasis) fillRow(b *block, dst []float64) {
	if b.smooth == nil {
		b.smooth = new(smooth.Workspace)
	}
	inputs, outputs := b.smooth.Inputs.Resize(len(s.inputs), 1), b.smooth.Outputs.Resize(len(dst), 1)
	for k, x := range s.inputs {
		inputs[k][0] = x.at(b)
	}
	s.Fill(outputs, inputs, b.smooth)
	for j, column := range outputs {
		dst[j] = column[0]
	}
}

// smoothValues evaluates the inputs of a smooth. Its columns are computed from them as they are read.
func (r *rowSet) smoothValues(v *variable) []table.Numbers {
	return v.basis.smooth.Columns(lists.Map(v.basis.smooth.inputs, func(x *expr) table.Numbers {
		switch {
		case x.isColumn:
			return r.columns[x.input].Numbers
		case x.kind == categorical:
			f := r.factorValues(&variable{node: x.node, expr: x})
			return design.Lookup(f.codes, lists.Map(f.levelOf, func(level int32) float64 { return float64(level) }))
		}
		return r.numberValues(v, x)
	}))
}
