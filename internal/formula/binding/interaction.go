package binding

import (
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/dictionary"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
)

// interaction compiles the factor whose levels are the combinations that occur of the levels of others.
// Each combination is numbered in mixed radix, so that those which do not occur cost nothing.
func (c *compiler) interaction(n *syntax.Node) *expr {
	operands, options := matchVariadic(n, "drop", "sep", "lex.order")
	c.flag(options[0], false) // levels that no fitted row has are dropped either way
	separator := c.labelOr(options[1], ".")
	factors := lists.Map(operands, func(operand *syntax.Node) *expr { return c.observedFactor(c.compile(operand)) })

	fastestFirst := dictionary.Identity(len(factors) - 1)
	if c.flag(options[2], false) {
		slices.Reverse(fastestFirst)
	}
	strides := make([]float64, len(factors))
	combination, count := constantExpr(n, numeric, 0), 1.0
	for _, i := range fastestFirst {
		stride := count
		strides[i] = stride
		count *= float64(len(factors[i].factor.levels))
		combination = binary(n, numeric, combination, factors[i], func(sum, code float64) float64 {
			return sum + (code-1)*stride
		})
	}
	if count > maxCombinations {
		fail(n, "%s has more than the limit of %g possible combinations; use paste instead", n.Brief(), maxCombinations)
	}
	combination.format = func(number float64) string {
		labels := make([]string, len(factors))
		for i, x := range factors {
			levels := x.factor.levels
			labels[i] = levels[int(math.Mod(math.Floor(number/strides[i]), float64(len(levels))))]
		}
		return strings.Join(labels, separator)
	}

	numbers := c.observedValues(combination)
	requireState(n, numbers[0] >= 0)
	c.addWork(n, len(numbers)*len(factors)/levelsCopiedPerStep)
	e := numberFactor(n, combination, numbers, factor{observed: true})
	if len(e.factor.levels) != len(numbers) {
		fail(n, "two combinations in %s have the same label; give another sep, such as sep = \"|\"", n.Brief())
	}
	return e
}
