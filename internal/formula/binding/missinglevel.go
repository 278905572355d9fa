package binding

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/dictionary"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
)

// addNA compiles the factor that has a last level for missing values.
func (c *compiler) addNA(n *syntax.Node) *expr {
	args := matchArguments(n, 1, "x", "ifany")
	c.flag(args[1], false) // a level that no fitted row has is dropped either way
	x := c.compile(args[0])
	e := x
	if x.kind != categorical {
		e = c.observedFactor(x)
	}
	return withMissingLevel(n, e, x, len(e.factor.levels))
}

// withMissingLevel inserts a level into the factor e, at an index, for the rows in which x is missing.
// A value of x that is present but is not a level of e does not get that level.
func withMissingLevel(n *syntax.Node, e, x *expr, index int) *expr {
	f := *e.factor
	label := "NA"
	for slices.Contains(f.levels, label) { // such as the code of Namibia
		label = "<" + label + ">"
	}
	f.levels = slices.Insert(slices.Clone(f.levels), index, label)
	f.observed = false
	inserted := float64(index + 1)
	extended := binary(n, categorical, e, isMissing(n, x.uncoded()), func(code, missing float64) float64 {
		switch {
		case missing != 0:
			return inserted
		case code >= inserted:
			return code + 1
		}
		return code
	})
	extended.factor = &f
	return extended
}

// uncoded returns the values that a factor was made from. They are missing only where the
// data are, whereas the factor is also NaN at a level that the fitted rows do not have.
func (e *expr) uncoded() *expr {
	for e.kind == categorical && !e.nanIsMissing && len(e.args) == 1 {
		e = e.args[0]
	}
	return e
}

// excluding applies the exclude argument of factor() to e, the factor of x. As in R, the values
// that it lists are missing, and a missing value of x is a level unless it lists NA.
// If levels are stated, that level must be among them.
func (c *compiler) excluding(n *syntax.Node, e, x *expr, exclude *syntax.Node, stated []string) *expr {
	var excluded []string
	if !exclude.IsNull() {
		excluded = c.labels(exclude)
	}
	index := len(e.factor.levels)
	if stated != nil {
		index = min(slices.Index(stated, ""), index)
	}
	if index >= 0 && !slices.Contains(excluded, "") {
		e = withMissingLevel(n, e, x, index)
	}
	if len(excluded) > 0 {
		mask := unary(n, numeric, c.isIn(n, x, exclude), elementwise(func(listed float64) float64 {
			if listed != 0 {
				return math.NaN()
			}
			return 0
		}))
		mask.nanIsMissing = true
		f, isExcluded := *e.factor, codesOf(excluded)
		f.levels = slices.DeleteFunc(slices.Clone(f.levels), func(level string) bool { return isExcluded[level] > 0 })
		kept := recoded(n, e, e.factor.levels, f)
		e = binary(n, categorical, mask, kept, arithmetic["+"])
		e.factor = &f
	}
	if stated == nil {
		return c.observedFactor(e)
	}
	return e
}

// unique compiles the distinct elements of a constant vector, or the distinct values of a column.
// Both are in the order in which they first appear.
func (c *compiler) unique(n *syntax.Node) []*syntax.Node {
	elements := c.elements(matchArguments(n, 1, "x")[0])
	if len(elements) == 1 {
		if x := c.compile(elements[0]); x.input != noInput {
			return c.uniqueValues(n, x)
		}
	}
	return lists.DistinctBy(elements, (*syntax.Node).String)
}

func (c *compiler) uniqueValues(n *syntax.Node, x *expr) []*syntax.Node {
	coded := c.observedFactor(x)
	state := c.stateOf(n)
	if state.Levels == nil && c.training != nil {
		state.Levels = c.training.levelsByFirstRow(coded)
	}
	c.addElements(n, float64(len(state.Levels)))
	if x.hasLabels() {
		return lists.Map(state.Levels, func(label string) *syntax.Node {
			return &syntax.Node{Kind: syntax.TextNode, Position: n.Position, Text: label}
		})
	}
	values, rank := slices.Clone(c.observedValues(x)), codesOf(state.Levels)
	slices.SortStableFunc(values, func(a, b float64) int { return int(rank[x.label(a)] - rank[x.label(b)]) })
	return lists.Map(values, func(value float64) *syntax.Node { return syntax.NumberAt(n.Position, value) })
}

// levelsByFirstRow returns the levels of a factor in the order of the first row that has each, fitted or not.
func (r *rowSet) levelsByFirstRow(e *expr) []string {
	const pastLastRow = 1 << 53 // parts are combined by their maximum, so rows are counted back from here
	levels := e.factor.levels
	earliness := r.sum(len(levels)+1, len(levels)+1, func(part *rowSet, earliness []float64) {
		f := part.coded(e)
		for row, code := range f.codes {
			level := f.levelOf[code]
			earliness[level] = max(earliness[level], pastLastRow-float64(part.table.First()+row))
		}
	})
	codes := dictionary.Identity(len(levels))[1:]
	slices.SortStableFunc(codes, func(a, b int32) int { return int(sign(earliness[b] - earliness[a])) })
	return lists.Map(codes, func(code int32) string { return levels[code-1] })
}
