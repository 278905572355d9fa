package binding

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goglm/goglm/internal/formula/basis"
	"github.com/goglm/goglm/internal/formula/syntax"
)

func (c *compiler) poly(n *syntax.Node) (*expr, *basisMatrix) {
	univariate := *n
	var others []*expr
	univariate.Args, others = c.polyOperands(n.Args)
	args := matchArguments(&univariate, 1, "x", "degree", "raw")
	x := c.number(args[0])
	degree := c.wholeNumber(args[1], "the degree of poly", 1, 1, maxPolyDegree)
	raw := c.flag(args[2], false)
	if len(others) > 0 {
		return c.multivariatePoly(n, append([]*expr{x}, others...), degree, raw)
	}
	return x, &basisMatrix{width: degree, fill: c.powers(n, x, degree, raw)}
}

// polyOperands takes the variables after the first out of the arguments of poly.
// Unlike the degree, they vary from row to row.
func (c *compiler) polyOperands(args []*syntax.Node) (rest []*syntax.Node, others []*expr) {
	if len(args) > 0 && args[0].IsCall("cbind") {
		args = slices.Concat(args[0].Args, args[1:])
	}
	for i, arg := range args {
		if i > 0 && arg.ArgName == "" && !arg.IsNull() {
			if x := c.compile(arg); x.input != noInput {
				others = append(others, c.requireNumber(x))
				continue
			}
		}
		rest = append(rest, arg)
	}
	return rest, others
}

// multivariatePoly makes R's polym: every product of one polynomial in each variable, up to a total degree.
func (c *compiler) multivariatePoly(n *syntax.Node, xs []*expr, degree int, raw bool) (*expr, *basisMatrix) {
	type product struct {
		value   *expr
		degrees []string
		total   int
	}
	products := []product{{value: constantExpr(n, numeric, 1)}}
	for _, x := range xs {
		own := &syntax.Node{Kind: syntax.CallNode, Position: n.Position, Text: "poly"}
		own.Args = []*syntax.Node{x.node, syntax.NumberAt(n.Position, float64(degree))}
		powers := c.powers(own, x, degree, raw)
		var extended []product
		for j := 0; j <= degree; j++ {
			for _, p := range products {
				if p.total+j > degree {
					continue
				}
				if j > 0 {
					p.value = binary(n, numeric, p.value, nthPower(n, x, powers, j, degree), arithmetic["*"])
				}
				c.addWork(n, len(p.degrees))
				p.degrees = append(slices.Clip(p.degrees), strconv.Itoa(j))
				p.total += j
				extended = append(extended, p)
			}
			limitDense(n, len(extended)-1)
		}
		products = extended
	}
	s := &basisMatrix{width: len(products) - 1}
	for _, p := range products[1:] { // the first is the constant
		s.columns = append(s.columns, p.value)
		s.names = append(s.names, strings.Join(p.degrees, "."))
	}
	return largestMagnitude(n, xs), s
}

// nthPower returns the polynomial of one degree in x, out of those up to a highest degree.
func nthPower(n *syntax.Node, x *expr, powers basis.Func, degree, highest int) *expr {
	return newExpr(n, numeric, []*expr{x}, func(b *block, dst []float64) {
		x.read(b, dst)
		row := b.numbers.push(highest)
		for i := range dst {
			powers(row, 1, dst[i:i+1])
			dst[i] = row[degree-1]
		}
		b.numbers.pop()
	})
}

// powers returns the polynomials in x from degree 1 up. What they learn is kept under n.
func (c *compiler) powers(n *syntax.Node, x *expr, degree int, raw bool) basis.Func {
	if raw {
		return basis.Powers(degree)
	}
	state := c.stateOf(n)
	if state.Center == nil && c.training != nil {
		s := c.sample(x)
		if distinct := len(s.distinct(degree + 1)); distinct <= degree {
			fail(n, "%s needs more than %d distinct values, but the fitted rows have %d; lower the degree",
				n.Brief(), degree, distinct)
		}
		p := basis.Orthonormal(degree, s.count(), s.mean(), s.total)
		c.learnNumbers(n, &state.Center, degree, func() []float64 { return p.Centers })
		c.learnNumbers(n, &state.Scale, degree+1, func() []float64 { return p.Scales })
	}
	requireState(n, len(state.Center) == degree && len(state.Scale) == degree+1 && slices.Min(state.Scale) > 0)
	return basis.Polynomials{Centers: state.Center, Scales: state.Scale}.Fill
}
