package binding

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
)

// A factor describes the levels of a categorical expr.
type factor struct {
	levels   []string
	stated   bool // the user gave the order of the levels
	ordered  bool // R's ordered factor, whose default contrast is polynomial
	observed bool // every level occurs in a fitted row
	contrast contrast
}

// codesOf maps each label to its first position, counted from 1. Any other label maps to 0.
func codesOf(labels []string) map[string]int32 {
	index := make(map[string]int32, len(labels))
	for i, label := range slices.Backward(labels) {
		index[label] = int32(i + 1)
	}
	return index
}

// distinctLabels returns the labels without repeats and without missing values.
func distinctLabels(labels []string) (distinct []string) {
	index := codesOf(labels)
	for i, label := range labels {
		if label != "" && index[label] == int32(i+1) {
			distinct = append(distinct, label)
		}
	}
	return distinct
}

// codeValue returns a level's code as the value of an expression, in which a missing value is NaN.
func codeValue(code int32) float64 {
	if code == 0 {
		return math.NaN()
	}
	return float64(code)
}

// textFactor codes text. Other labels than the levels give NaN.
func textFactor(n *syntax.Node, x *expr, f factor) *expr {
	index := sync.OnceValue(func() map[string]int32 { return codesOf(f.levels) })
	e := ofText(n, categorical, x, func(text string) float64 { return codeValue(index()[text]) })
	e.factor, e.codesColumn = &f, x.isColumn
	return e
}

// numberFactor codes numbers. Values that print alike share a level, and others give NaN.
func numberFactor(n *syntax.Node, x *expr, values []float64, f factor) *expr {
	labels := lists.Map(values, x.label)
	f.levels = distinctLabels(labels)
	index := codesOf(f.levels)
	// Small whole numbers are looked up in a slice, which is quicker than a map. Its size is kept near theirs.
	const minSliceSize, slotsPerValue = 256, 8
	size := 0
	for _, value := range values {
		if j := int(value); j >= 0 && j < minSliceSize+slotsPerValue*len(values) {
			size = max(size, j+1)
		}
	}
	small, others := make([]int32, size), map[float64]int32{}
	for i, value := range values {
		if j := int(value); uint(j) < uint(size) && float64(j) == value {
			small[j] = index[labels[i]]
		} else {
			others[value] = index[labels[i]]
		}
	}
	e := unary(n, categorical, x, func(dst, x []float64) {
		for i, value := range x {
			if j := int(value); uint(j) < uint(len(small)) && float64(j) == value {
				dst[i] = codeValue(small[j])
			} else {
				dst[i] = codeValue(others[value])
			}
		}
	})
	e.factor = &f
	return e
}

// recoded gives a factor other levels: its level i becomes the one labelled becomes[i], if any.
func recoded(n *syntax.Node, x *expr, becomes []string, f factor) *expr {
	index := codesOf(f.levels)
	codes := lists.Map(becomes, func(label string) float64 { return codeValue(index[label]) })
	e := unary(n, categorical, x, func(dst, x []float64) {
		for i, code := range x {
			dst[i] = code
			if code > 0 {
				dst[i] = codes[int(code)-1]
			}
		}
	})
	e.factor = &f
	return e
}

// withSameCodes gives a factor another description, such as another contrast, and keeps its codes.
func withSameCodes(n *syntax.Node, x *expr, f factor) *expr {
	e := retyped(n, categorical, x)
	e.factor = &f
	return e
}

// termFactor makes the factor that text, a truth value or a factor stands for in a term.
func (c *compiler) termFactor(x *expr) *expr {
	if x.kind == logical { // both levels, whatever the rows hold, as in R
		return numberFactor(x.node, x, []float64{0, 1}, factor{})
	}
	c.checkTextType(x)
	return c.observedFactor(x)
}

// observedFactor makes a factor whose levels are the values of x on the fitted rows.
func (c *compiler) observedFactor(x *expr) *expr {
	if x.kind == categorical && x.factor.observed {
		return x
	}
	if !x.hasLabels() {
		return numberFactor(x.node, x, c.observedValues(x), factor{observed: true})
	}
	n, state := x.node, c.stateOf(x.node)
	if state.Levels == nil && c.training != nil {
		state.Levels = c.training.observedLevels(x)
		if state.Levels == nil {
			fail(n, "%s is missing in every row that could be fitted", n.Brief())
		}
	}
	c.limitLevels(n, len(state.Levels))
	if c.training == nil { // Levels that were just learned are distinct, and checking many takes long.
		requireState(n, len(state.Levels) > 0 && len(distinctLabels(state.Levels)) == len(state.Levels))
	}
	if x.kind == textual {
		stated := x.isColumn && c.training != nil && c.training.columns[x.input].Ordered
		return textFactor(n, x, factor{levels: state.Levels, stated: stated, observed: true})
	}
	f := *x.factor
	f.levels, f.observed = state.Levels, true
	return recoded(n, x, x.factor.levels, f)
}

// observedValues returns, in order, the distinct values of a number on the fitted rows.
func (c *compiler) observedValues(x *expr) []float64 {
	state := c.stateOf(x.node)
	if state.Values == nil && c.training != nil {
		state.Values = c.sample(x).distinct(maxColumns + 1)
	}
	requireState(x.node, len(state.Values) > 0 && slices.IsSorted(state.Values))
	c.limitLevels(x.node, len(state.Values))
	return state.Values
}

func (c *compiler) limitLevels(n *syntax.Node, levels int) {
	c.addWork(n, levels/levelsLearnedPerStep)
	if levels > maxColumns {
		fail(n, "%s has more than the limit of %d levels", n.Brief(), maxColumns)
	}
}

func (c *compiler) factor(n *syntax.Node) *expr {
	args := matchArguments(n, 1, "x", "levels", "labels", "ordered", "exclude")
	x := c.compile(args[0])
	exclude := args[4]
	if exclude != nil && exclude.ArgName == "" {
		fail(exclude, "too many arguments for %s; give exclude by its name", n.Text)
	}
	var e *expr
	var stated []string
	switch {
	case args[1] == nil:
		e = c.observedFactor(x)
	case x.hasLabels():
		stated = c.labelsFor(x, args[1])
		levels := slices.DeleteFunc(slices.Clone(stated), func(label string) bool {
			return label == "" && exclude != nil
		})
		e = textFactor(n, c.asText(x), factor{levels: levels, stated: true})
		c.checkLetterCase(x, args[1], e.factor.levels...)
		e.nanIsMissing = true
	default:
		values := lists.Map(c.elements(args[1]), func(level *syntax.Node) float64 {
			if exclude != nil && math.IsNaN(level.Value) {
				return level.Value
			}
			return c.constantNumber(level)
		})
		stated = lists.Map(values, x.label)
		e = numberFactor(n, x, values, factor{stated: true})
		e.nanIsMissing = true
	}
	if exclude != nil {
		e = c.excluding(n, e, x, exclude, stated)
	}
	f := *e.factor
	if args[1] != nil && (len(f.levels) == 0 || len(distinctLabels(f.levels)) != len(f.levels)) {
		fail(args[1], "the levels must be distinct and not missing")
	}
	orderedByDefault := n.Text == "ordered" || n.Text == "as.ordered" || x.kind == categorical && x.factor.ordered
	f.ordered = c.flag(args[3], orderedByDefault)
	f.contrast = contrast{}
	return c.labelled(n, e, args[2], f)
}

// labelled renames the levels of x, if labels are given. Levels with one label merge.
func (c *compiler) labelled(n *syntax.Node, x *expr, labels *syntax.Node, f factor) *expr {
	if labels == nil {
		return withSameCodes(n, x, f)
	}
	names := c.labels(labels)
	if len(names) != len(f.levels) || slices.Contains(names, "") {
		fail(labels, "there must be a label for each of the %d levels: %s", len(f.levels), cell.QuoteSome(f.levels))
	}
	f.levels = distinctLabels(names)
	return recoded(n, x, names, f)
}

// anyFactor compiles an argument that is a factor or is to become one.
func (c *compiler) anyFactor(n *syntax.Node) *expr {
	x := c.compile(n)
	if x.kind == categorical {
		return x
	}
	c.checkTextType(x)
	return c.observedFactor(x)
}

func (c *compiler) levelIndex(label *syntax.Node, f *factor) int {
	i := slices.Index(f.levels, c.label(label))
	if i < 0 {
		fail(label, "%s is not a level of the fitted rows; the levels are %s", label.Brief(), cell.QuoteSome(f.levels))
	}
	return i
}

// chosenLevel returns the index of a level that is given by its label, or by its position from 1.
// If the factor was made of numbers, a number is a label.
func (c *compiler) chosenLevel(n *syntax.Node, f *factor, ofNumbers bool) int {
	if ofNumbers || c.compile(n).kind != numeric {
		return c.levelIndex(n, f)
	}
	return c.wholeNumber(n, "a level that is not in quotes is a position, and", 0, 1, len(f.levels)) - 1
}

// checkLetterCase fails on a label that a text column has only in another letter case.
// Such a label would silently match no row.
func (c *compiler) checkLetterCase(x *expr, at *syntax.Node, labels ...string) {
	if c.training == nil || !x.isColumn || x.kind != textual {
		return
	}
	levels := c.training.columns[x.input].Levels
	has, stated, folded := codesOf(levels), codesOf(labels), codesOf(lists.Map(levels, strings.ToLower))
	for _, label := range labels {
		if i := folded[strings.ToLower(label)]; has[label] == 0 && i > 0 && stated[levels[i-1]] == 0 {
			fail(at, "%s has no label %q; did you mean %q?",
				x.node.Brief(), syntax.Shorten(label), syntax.Shorten(levels[i-1]))
		}
	}
}

func (c *compiler) relevel(n *syntax.Node) *expr {
	args := matchArguments(n, 2, "x", "ref")
	x := c.anyFactor(args[0])
	f := *x.factor
	original := c.compile(args[0])
	i := c.chosenLevel(args[1], &f, original.kind == numeric || c.isLabelledNumber(original))
	f.levels = movedToFront(f.levels, i)
	return recoded(n, x, x.factor.levels, f)
}
