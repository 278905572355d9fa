// Package plots draws models, posteriors and plain charts, as SVG and PNG.
//
//	figure, err := plots.Diagnostics(m)
//	err = figure.Save("diagnostics.svg")
//
// A model has [Diagnostics], [Coefficients] and, from its grid, [Effect]. A binomial one also has
// [ROC] and [Calibration], one for counts a [Rootogram], a mixed one [RandomEffects], and one with
// smooth terms [Smooths]. [Holdout] draws a model's measures on new rows.
// An elastic net has [Path] and [PathValidation], and a posterior [Trace].
// A [Chart] is a figure of your own, from lines, points and histograms.
//
// Notebooks show a [Figure] by themselves. However many rows there are, a figure stays small:
// points that would cover each other are drawn once, and darker.
package plots

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"image/color"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/files"
)

// Sizes are in points.
const (
	chartWidth, chartHeight = 460, 290
	panelWidth, panelHeight = 330, 240
	maxPanels               = 36
	pngDPI                  = 144
)

var (
	errEmpty   = errors.New("there is nothing to draw")
	errNoModel = errors.New("there is no model to draw")
)

// A Figure is a finished picture of one or more charts. It is immutable and safe for concurrent use.
type Figure struct {
	charts        []Chart
	columns       int
	width, height vg.Length // of each chart
}

// Panels sets charts side by side, so many to a row.
func Panels(columns int, charts ...*Chart) (*Figure, error) {
	if columns < 1 || len(charts) < 1 || len(charts) > maxPanels {
		return nil, fmt.Errorf("a figure takes 1 to %d charts in one or more columns, not %d in %d",
			maxPanels, len(charts), columns)
	}
	columns = min(columns, len(charts))
	if columns == 1 {
		return arrange(1, chartWidth, chartHeight, charts...)
	}
	return arrange(columns, panelWidth, panelHeight, charts...)
}

// arrange gives each chart a size, or more height if one of them lists names.
func arrange(columns int, width, height vg.Length, charts ...*Chart) (*Figure, error) {
	f := &Figure{columns: columns, width: width}
	for _, c := range charts {
		if c == nil {
			return nil, errors.New("a chart is nil")
		}
		if c.err != nil {
			return nil, c.err
		}
		f.charts = append(f.charts, *c)
		f.height = max(f.height, c.height(height))
	}
	return f, nil
}

func (f *Figure) size() (width, height vg.Length) {
	rows := (len(f.charts) + f.columns - 1) / f.columns
	return f.width * vg.Length(f.columns), f.height * vg.Length(rows)
}

func (f *Figure) draw(canvas vg.CanvasSizer) {
	const margin = 8
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	for i, c := range f.charts {
		left, top := f.width*vg.Length(i%f.columns), page.Max.Y-f.height*vg.Length(i/f.columns)
		c.draw(draw.Canvas{Canvas: canvas, Rectangle: vg.Rectangle{
			Min: vg.Point{X: left + margin, Y: top - f.height + margin},
			Max: vg.Point{X: left + f.width - margin, Y: top - margin},
		}})
	}
}

// String names the figure by the titles of its charts.
func (f *Figure) String() string {
	var titles []string
	for _, c := range f.charts {
		if c.title != "" {
			titles = append(titles, printable(c.title))
		}
	}
	if titles == nil {
		return "Figure"
	}
	return display.Some(titles)
}

// SVG returns the figure as one svg element, for a file or for a page of HTML. Labels stay selectable text.
func (f *Figure) SVG() string {
	if f == nil || f.charts == nil {
		return "" // a notebook also renders the nil that comes with an error
	}
	canvas := vgsvg.New(f.size())
	f.draw(canvas)
	var b strings.Builder
	_, _ = canvas.WriteTo(&b) // a Builder does not fail
	_, body, _ := strings.Cut(b.String(), "<g ")
	// gonum names one font in each label. That is replaced by a list of fonts on the root element. The pattern cannot
	// match a user's text, whose quotes are escaped.
	const labelFont = `"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`
	body = strings.ReplaceAll(body, labelFont, `"`)
	width, height := f.size()
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%gpt" height="%gpt" viewBox="0 0 %[1]g %[2]g" `+
		`role="img" aria-label="%s" font-family="Liberation Sans,Arial,Helvetica,sans-serif" stroke-linejoin="round">`+
		"\n<g %s", width, height, html.EscapeString(f.String()), body)
}

// PNG returns the figure as an image, at two pixels a point. Its font has Latin, Greek, Cyrillic and Hebrew letters.
func (f *Figure) PNG() ([]byte, error) {
	if f == nil || f.charts == nil {
		return nil, errEmpty
	}
	canvas := vgimg.NewWith(vgimg.UseWH(f.size()), vgimg.UseDPI(pngDPI))
	f.draw(canvas)
	var b bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(&b)
	return b.Bytes(), err
}

// Save writes the figure to a file whose name ends in .svg or .png. A failed save leaves the old file whole.
func (f *Figure) Save(path string) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		if svg := f.SVG(); svg != "" {
			return files.Replace(path, []byte(svg))
		}
		return errEmpty
	case ".png":
		image, err := f.PNG()
		if err != nil {
			return err
		}
		return files.Replace(path, image)
	}
	return fmt.Errorf("cannot save a figure as %q: the name must end in .svg or .png", path)
}
