package binding

import (
	"github.com/goglm/goglm/internal/formula/syntax"
)

// maxMonotoneLevels keeps the search for the tied levels quick.
const maxMonotoneLevels = 200

// monotoneSigns has the sign that each function allows the coefficients of its term.
var monotoneSigns = map[string]float64{"increasing": 1, "decreasing": -1}

func isMonotone(n *syntax.Node) bool { return n.Kind == syntax.CallNode && monotoneSigns[n.Text] != 0 }

// monotone compiles increasing() and decreasing(). No column of the term ever falls, so the term is monotone if all of
// its coefficients have one sign.
func (c *compiler) monotone(n *syntax.Node) (*expr, *basisMatrix) {
	arg := matchArguments(n, 1, "x")[0]
	if arg.Kind == syntax.CallNode && basisFunctions[arg.Text] != nil {
		var call *smoothCall
		if arg.IsCall("s") {
			call = newSmoothCall(arg)
		}
		if call == nil || len(call.variables) > 1 || call.by != nil {
			fail(arg, "%s() takes a number, a factor, or s() of one variable with no by", n.Text)
		}
		call.monotone = true
		return c.smoothOf(n, call)
	}
	c.requireColumn(arg)
	x := c.compile(arg)
	if x.kind == numeric {
		return x, nil
	}
	x = c.termFactor(x)
	f := *x.factor
	if len(f.levels) > maxMonotoneLevels {
		fail(n, "%s has %d levels, more than the limit of %d; merge levels, or write %s(s(x)) for a number",
			arg.Brief(), len(f.levels), maxMonotoneLevels, n.Text)
	}
	f.contrast = contrast{kind: stepContrast}
	return withSameCodes(n, x, f), nil
}

// A Monotone is a term whose coefficients must all have one sign, or be zero.
type Monotone struct {
	Label   string
	Columns []int
	Sign    float64
	// Levels are those of a factor, and column j is the step from level j to level j + 1. It is nil for a number.
	Levels []string
	// Inputs names the columns that the term reads.
	Inputs []string
}

// Monotones returns the terms that are written with increasing() or decreasing().
func (b *Bound) Monotones() (terms []Monotone) {
	for _, t := range b.termsOfMean() {
		v := &b.variables[t.variables[0].variable]
		if !isMonotone(v.node) {
			continue
		}
		m := Monotone{
			Label: v.label, Columns: span(t.first, t.width), Sign: monotoneSigns[v.node.Text],
			Inputs: b.inputsOf(t.variables[0].variable),
		}
		if v.expr.factor != nil {
			m.Levels = v.expr.factor.levels
		}
		terms = append(terms, m)
	}
	return terms
}
