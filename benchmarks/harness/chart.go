package harness

import (
	"bytes"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	chartWidth, legendWidth = 960, 170
	taskHeight, axisHeight  = 36, 60
)

// A series is one contender's marks.
type series struct {
	name  string
	style draw.GlyphStyle
}

// series gives our routes filled circles and the peers other shapes.
func (r *Report) series() (all []series) {
	shapes := []draw.GlyphDrawer{draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}}
	for _, peers := range []bool{false, true} {
		for _, task := range r.Tasks {
			for _, t := range task.Timings {
				if t.Peer != peers || t.Problem != "" || slices.ContainsFunc(all, func(s series) bool { return s.name == t.Name }) {
					continue
				}
				style := draw.GlyphStyle{Color: plotutil.DarkColors[len(all)%len(plotutil.DarkColors)], Radius: 3.5, Shape: draw.CircleGlyph{}}
				if t.Peer {
					style.Shape = shapes[len(all)%len(shapes)]
				}
				all = append(all, series{t.Name, style})
			}
		}
	}
	return all
}

// panel has a row for each task, with a mark for each contender on a logarithmic axis.
func (r *Report) panel(label string, value func(Timing) float64) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.X.Scale, p.X.Tick.Marker = label, plot.LogScale{}, plot.TickerFunc(decades)
	p.Add(plotter.NewGrid())
	for _, s := range r.series() {
		marks := &plotter.Scatter{GlyphStyle: s.style}
		for row, task := range r.Tasks {
			for i, t := range task.Timings {
				if t.Name == s.name && t.Problem == "" && value(t) > 0 {
					// Staggered, so that equal values stay visible.
					stagger := 0.5 * ((float64(i)+0.5)/float64(len(task.Timings)) - 0.5)
					marks.XYs = append(marks.XYs, plotter.XY{X: value(t), Y: -float64(row) - stagger})
				}
			}
		}
		p.Add(marks)
	}
	if p.X.Min > p.X.Max {
		p.X.Min, p.X.Max = 1, 1
	}
	p.X.Min, p.X.Max = math.Pow(10, math.Floor(math.Log10(p.X.Min))), math.Pow(10, math.Floor(math.Log10(p.X.Max))+1)
	var rows plot.ConstantTicks
	for row, task := range r.Tasks {
		rows = append(rows, plot.Tick{Value: -float64(row), Label: task.Name})
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0.5-float64(len(rows)), 0.5, rows
	return p
}

func decades(low, high float64) (ticks []plot.Tick) {
	for power := int(math.Round(math.Log10(low))); power <= int(math.Round(math.Log10(high))); power++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(power), Label: strconv.FormatFloat(math.Pow10(power), 'f', -1, 64)})
	}
	return ticks
}

func (r *Report) chart() ([]byte, error) {
	legend := plot.NewLegend()
	legend.Top, legend.Left = true, true
	all := r.series()
	for _, s := range all {
		legend.Add(s.name, &plotter.Scatter{GlyphStyle: s.style})
	}
	svg := vgsvg.New(chartWidth, vg.Length(axisHeight+max(taskHeight*len(r.Tasks), 12*len(all))))
	canvas := draw.New(svg)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	legend.Draw(draw.Crop(canvas, chartWidth-legendWidth, 0, 0, -10))

	tiles := draw.Tiles{Rows: 1, Cols: 2, PadX: 20, PadLeft: 10, PadRight: legendWidth + 10, PadTop: 10, PadBottom: 10}
	r.panel("time (ms)", func(t Timing) float64 { return t.Seconds * 1e3 }).Draw(tiles.At(canvas, 0, 0))
	r.panel("peak memory beyond the input (MB)", func(t Timing) float64 {
		if t.PeakBytes == 0 {
			return 0
		}
		return max(0.1, float64(t.PeakBytes)/1e6) // less is below what the system resolves
	}).Draw(tiles.At(canvas, 1, 0))
	var out bytes.Buffer
	_, err := svg.WriteTo(&out)
	return out.Bytes(), err
}
