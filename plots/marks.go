package plots

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// interval draws an estimate on a bar at some height. An infinite value is an arrow at the edge.
func (c *Chart) interval(p pen, y, estimate, lower, upper float64) {
	for _, x := range []float64{estimate, lower, upper} {
		c.x.include(x)
	}
	p.dashes = nil
	c.add(func(f *frame) {
		if ends := []float64{within(f.x, lower), within(f.x, upper)}; !math.IsNaN(ends[0] + ends[1]) {
			f.line(p, ends, []float64{y, y})
		}
		for _, x := range []float64{estimate, lower, upper} {
			if !drawable(x) && !math.IsNaN(x) {
				f.arrowhead(p, f.at(within(f.x, x), y), vg.Point{X: vg.Length(math.Copysign(1, x))})
			}
		}
		switch inset := (f.x.Max - f.x.Min) / 100; {
		case drawable(estimate):
			fillDots(f, p.colour, 2.8, f.at(estimate, y))
		case math.IsNaN(estimate):
			f.label(f.x.Min, y, "not estimable")
		case estimate > 0:
			f.label(f.x.Max-inset, y, "+∞")
		case c.x.logarithmic:
			f.label(f.x.Min+inset, y, "0")
		default:
			f.label(f.x.Min+inset, y, "−∞")
		}
	})
}

// arrowhead draws a triangle with its tip at a point. The direction has a length of one.
func (f *frame) arrowhead(p pen, tip, direction vg.Point) {
	const length, halfWidth = 5, 3
	base := tip.Sub(direction.Scale(length))
	across := vg.Point{X: -direction.Y, Y: direction.X}.Scale(halfWidth)
	f.FillPolygon(p.colour, []vg.Point{tip, base.Add(across), base.Sub(across)})
}

// limitArrow marks a bound that a prediction tends to. A dot with no bar would pass for an exact estimate.
func (c *Chart) limitArrow(p pen, x, y float64, direction vg.Point) {
	c.add(func(f *frame) { f.arrowhead(p, f.at(within(f.x, x), within(f.y, y)), direction) })
}

// rug marks values of x along the bottom of a chart. Marks that would cover each other are drawn once.
// It does not widen the axis.
func (c *Chart) rug(values []float64) {
	const height, width, opacity = 5, 0.6, 0.7
	sorted := sortedDrawable(values)
	c.add(func(f *frame) {
		var path vg.Path
		last := vg.Length(math.Inf(-1))
		for _, value := range sorted {
			foot := f.at(value, f.y.Min)
			if foot.X >= last+width && f.ContainsX(foot.X) {
				path.Move(foot)
				path.Line(foot.Add(vg.Point{Y: height}))
				last = foot.X
			}
		}
		if path != nil {
			f.SetLineStyle(draw.LineStyle{Color: guide.tint(opacity), Width: width})
			f.Stroke(path)
		}
	})
}
