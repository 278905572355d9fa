package plots

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
)

// surfaceBands is the number of shades of a surface. It is odd, so that the middle one is about zero.
const surfaceBands = 9

func surfaceChart(title string, curve *glm.Curve) *Chart {
	c := NewChart(title, curve.Variables[0], curve.Variables[1])
	side := int(math.Sqrt(float64(len(curve.Fit))))
	left, right := vec.Range(curve.X[0])
	bottom, top := vec.Range(curve.X[1])
	c.XRange(left, right).YRange(bottom, top)
	values := slices.Clone(curve.Fit)
	if curve.Observed != nil {
		hideFarFromData(values, side, curve)
	}
	least, most := vec.Range(onlyDrawable(values))
	step := 2 * max(-least, most, math.SmallestNonzeroFloat32) / surfaceBands
	bands := lists.Map(values, func(value float64) int {
		if !drawable(value) {
			return -1
		}
		return min(max(int(value/step+surfaceBands/2.0), 0), surfaceBands-1)
	})
	for band := surfaceBands - 1; band >= 0; band-- {
		if slices.Contains(bands, band) {
			middle := display.Short(float64(band-surfaceBands/2)*step, 2)
			c.keys = append(c.keys, key{name: middle, pen: pen{colour: bandColour(band)}, mark: solidMark})
		}
	}
	return c.add(func(f *frame) { f.shade(bands, side) })
}

// hideFarFromData sets to NaN the points of a square grid that lie further than a tenth of its side from all the data.
func hideFarFromData(values []float64, side int, curve *glm.Curve) {
	reach, near := float64(side)/10, make([]bool, len(values))
	var places [2][]float64 // in steps of the grid
	for k := range places {
		low, high := vec.Range(curve.X[k])
		places[k] = lists.Map(curve.Observed[k], func(x float64) float64 {
			return (x - low) / (high - low) * float64(side-1)
		})
	}
	for n, x := range places[0] {
		z := places[1][n]
		if !drawable(x + z) {
			continue
		}
		for j := max(0, int(z-reach)); j < min(side, int(z+reach)+1); j++ {
			for i := max(0, int(x-reach)); i < min(side, int(x+reach)+1); i++ {
				near[j*side+i] = near[j*side+i] || math.Hypot(float64(i)-x, float64(j)-z) <= reach
			}
		}
	}
	for i := range values {
		if !near[i] {
			values[i] = math.NaN()
		}
	}
}

// bandColour runs from blue through pale grey to orange.
func bandColour(band int) color.NRGBA {
	const pale = 0xF0
	share, full := float64(band-surfaceBands/2)/(surfaceBands/2), palette[1]
	if share < 0 {
		share, full = -share, palette[0]
	}
	mix := func(channel uint8) uint8 { return uint8(pale + share*(float64(channel)-pale)) }
	return color.NRGBA{mix(full.R), mix(full.G), mix(full.B), 255}
}

// shade fills a square grid that spans the frame. Each band is one path, of a rectangle for each run of cells in a row.
func (f *frame) shade(bands []int, side int) {
	const overlap = 0.3 // It hides the seams that smoothing leaves between rectangles.
	edge := func(cell int) float64 { return min(max((float64(cell)-0.5)/float64(side-1), 0), 1) }
	var paths [surfaceBands]vg.Path
	for j := range side {
		row := bands[j*side:][:side]
		for from, to := 0, 1; to <= side; to++ {
			if to < side && row[to] == row[from] {
				continue
			}
			if band := row[from]; band >= 0 {
				run := vg.Rectangle{
					Min: vg.Point{X: f.X(edge(from)), Y: f.Y(edge(j))},
					Max: vg.Point{X: f.X(edge(to)) + overlap, Y: f.Y(edge(j+1)) + overlap},
				}
				paths[band] = append(paths[band], run.Path()...)
			}
			from = to
		}
	}
	for band, path := range paths {
		if path != nil {
			f.SetColor(bandColour(band))
			f.Fill(path)
		}
	}
}
