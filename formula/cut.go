package formula

import (
	"math"
	"slices"
	"strconv"

	"github.com/goglm/goglm/internal/lists"
	"gonum.org/v1/gonum/floats"
)

func (c *compiler) cut(n *node) *expr {
	args := match(n, 2, "x", "breaks", "labels", "include.lowest", "right", "dig.lab", "ordered_result")
	x := c.number(args[0])
	breaks := c.breaks(n, x, args[1])
	closed, right := c.flag(args[3], false), c.flag(args[4], true)
	f := factor{stated: true, ordered: c.flag(args[6], false)}
	f.levels = intervalLabels(breaks, c.whole(args[5], "dig.lab", 3, 1, 17), closed, right)
	e := unary(n, categorical, x, each(func(x float64) float64 {
		i, onBreak := slices.BinarySearch(breaks, x)
		if onBreak && !right {
			i++
		}
		if onBreak && closed {
			i = min(max(i, 1), len(breaks)-1)
		}
		return codeValue(int32(i % len(breaks)))
	}))
	e.factor, e.makesGaps = &f, true
	if args[2] != nil && args[2].kind == logicalNode && args[2].value == 0 {
		return retyped(n, numeric, e)
	}
	return c.labelled(n, e, args[2], f)
}

// breaks returns the given cut points, or so many equal intervals over a slightly widened range.
func (c *compiler) breaks(n *node, x *expr, arg *node) []float64 {
	breaks := c.numbers(arg)
	if len(breaks) == 1 {
		count := c.whole(numberAt(arg.position, breaks[0]), "the number of intervals", 0, 2, maxConstants)
		c.reserve(arg, float64(count))
		ends := c.recall(n, &c.lesson(n).Boundary, 2, func() []float64 { return c.sample(x).limits() })
		breaks = floats.Span(make([]float64, count+1), ends[0], ends[1])
		margin := (ends[1] - ends[0]) / 1000
		breaks[0], breaks[count] = ends[0]-margin, ends[1]+margin
	}
	slices.Sort(breaks)
	if len(breaks) < 2 || math.IsNaN(breaks[0]) || len(slices.Compact(breaks)) != len(breaks) {
		fail(arg, "the breaks of cut must be two or more distinct numbers")
	}
	return breaks
}

// intervalLabels names intervals with the fewest digits that tell the breaks apart.
func intervalLabels(breaks []float64, digits int, closed, right bool) []string {
	var ends []string
	for ; len(ends) < len(breaks); digits++ {
		ends = slices.Compact(lists.Map(breaks, func(x float64) string {
			if math.IsInf(x, 1) {
				return " Inf" // R's spelling
			}
			return strconv.FormatFloat(x, 'g', digits, 64)
		}))
	}
	labels := make([]string, len(breaks)-1)
	for i := range labels {
		open, shut := "(", ")"
		if !right || closed && i == 0 {
			open = "["
		}
		if right || closed && i == len(labels)-1 {
			shut = "]"
		}
		labels[i] = open + ends[i] + "," + ends[i+1] + shut
	}
	return labels
}
