package plots

import (
	"bytes"
	"html"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/goglm/goglm/internal/lists"
)

func TestPointsLieWhereTheirValuesSay(t *testing.T) {
	x, y := []float64{0, 1, math.NaN(), 4}, []float64{10, 30, 0, 20}
	f := must(NewChart("", "", "").Points("", x, y).Figure())
	x[1] = 3 // the chart has its own copy
	d := look(t, f).dots
	if len(d) != 3 || math.Abs((d[1][0]-d[0][0])/(d[2][0]-d[0][0])-0.25) > 1e-3 ||
		math.Abs((d[1][1]-d[0][1])/(d[2][1]-d[0][1])-2) > 1e-3 || d[1][1] < d[0][1] {
		t.Errorf("the dots are at %v", d)
	}
}

func TestTextStaysText(t *testing.T) {
	for label, want := range map[string]string{
		`<script>"&'`: `<script>"&'`, "=1+1": "=1+1", "東京 λ": "東京 λ", "a\x00\n\u202eb": `a\x00\n\u202eb`,
		"\xff\uffff": "\ufffd\ufffd", "]]><g ": "]]><g",
	} {
		f := must(NewChart(label, label, label).Line(label, []float64{0, 1}, []float64{0, 1}).Figure())
		texts := look(t, f).texts
		if n := len(slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return s != want })); n != 4 {
			t.Errorf("%q is there %d times in %q", want, n, texts)
		}
		must(f.PNG())
	}
}

func TestLongLabelsKeepBothEnds(t *testing.T) {
	for _, letter := range []string{"w", "東", "\u0301"} {
		got := shortened("first"+strings.Repeat(letter, 100_000)+"last", smallSize, 150)
		if !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") || textWidth(got, smallSize) > 150 ||
			len(got) > 800 {
			t.Errorf("the label is %q", got)
		}
	}
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, v := range [][]float64{
		nil, {0}, {3, 3, 3}, {nan, nan}, {inf, -inf, 1}, {1, nan, 2, nan}, {-math.MaxFloat64, math.MaxFloat64},
		{-9e299, 9e299},
		{0, 5e-324}, {1e-285, 2e-285}, {1, 1 + 1e-15}, {1e18, 1e18 + 128}, {1.7e9, 1.7e9 + 0.01},
	} {
		for _, fixed := range []bool{false, true} {
			c := NewChart("", "", "").Line("a", v, v).Points("b", v, v).Band("c", v, v, v).Bars("d", v,
				v).Histogram("e", v,
				0).Histogram("f", v, 7).
				Function("g", math.Log, -1, 1e-300).HLine(nan).VLine(inf)
			if fixed {
				c.XRange(0, 1e-5).YRange(-1, 1)
			}
			look(t, must(c.Figure()))
		}
		look(t, must(NewChart("", "", "").Points("", v, v).Figure()))
		loess(slices.Repeat(v, 6), slices.Repeat(v, 6))
	}
}

func TestMistakesAreErrors(t *testing.T) {
	chart := func() *Chart { return NewChart("", "", "") }
	for want, c := range map[string]*Chart{
		"1 values of x and 0": chart().Line("a", []float64{1}, nil).XRange(1, 0),
		"needs a function":    chart().Function("a", nil, 0, 1),
		"not -1":              chart().Histogram("a", nil, -1),
		"from 1 to 1":         chart().YRange(1, 1),
		"nil":                 nil,
	} {
		if _, err := c.Figure(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
		if !strings.Contains(html.UnescapeString(c.SVG()), want) {
			t.Errorf("a notebook would not show %q", want)
		}
	}
	if _, err := Panels(0, chart()); err == nil {
		t.Error("no columns are no error")
	}
}

func TestTicks(t *testing.T) {
	for want, r := range map[string][2]float64{
		"0 0.2 0.4 0.6 0.8 1.0": {0, 1}, "-20 0 20 40 60": {-30, 70}, "0 1e+07 2e+07 3e+07": {0, 3.5e7 + 1e6},
		"1.0002 1.0004 1.0006 1.0008": {1.0001, 1.0009},
	} {
		if got := lists.Map(roundTicks(r[0], r[1], 5), func(t plot.Tick) string { return t.Label }); strings.Join(got,
			" ") != want {
			t.Errorf("the ticks of %v are %q", r, got)
		}
	}
}

func TestWholeNumbersGetWholeBins(t *testing.T) {
	if start, width, bins := binning([]float64{0, 1, 1, 1, 2, 2, 2, 3}, 0); start != -0.5 || width != 1 || bins != 4 {
		t.Errorf("%d bins of %v from %v", bins, width, start)
	}
}

func TestThinningKeepsSpikes(t *testing.T) {
	line := make([]vg.Point, 100_000)
	for i := range line {
		line[i] = vg.Point{X: vg.Length(i) / 250, Y: vg.Length(i % 2)}
	}
	line[4321].Y, line[98765].Y = 50, -50
	kept := thinLine(line, maxVertices)
	if len(kept) > maxVertices || !slices.Contains(kept, line[4321]) || !slices.Contains(kept, line[98765]) ||
		kept[len(kept)-1] != line[len(line)-1] {
		t.Errorf("%d points are kept, and not the right ones", len(kept))
	}
}

func TestNoiseMakesASmallFile(t *testing.T) {
	random, x, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 100_000), make([]float64, 100_000)
	for i := range x {
		x[i], y[i] = random.Float64(), math.Sqrt(random.Float64()-0.1)
	}
	if p := look(t, must(NewChart("", "", "").Points("", x, y).Line("", x, y).Band("", x, y, y).Bars("", x,
		y).Figure())); p.size > 400_000 {
		t.Errorf("the figure has %d bytes", p.size)
	}
}

func TestTheTrendOfALineIsTheLine(t *testing.T) {
	x := []float64{0, 1, 2, 3, 5, 8, 13, 14, 20}
	at, trend := loess(x, lists.Map(x, func(x float64) float64 { return 2*x + 1 }))
	if len(at) != len(x) {
		t.Errorf("the trend is at %v", at)
	}
	for i := range at {
		if math.Abs(trend[i]-2*at[i]-1) > 1e-9 {
			t.Errorf("the trend at %v is %v", at[i], trend[i])
		}
	}
}

func TestSave(t *testing.T) {
	f, dir := must(NewChart("a", "b", "c").Function("", math.Sin, 0, 7).Figure()), t.TempDir()
	for _, name := range []string{"f.svg", "f.PNG", "f.pdf"} {
		if err := f.Save(filepath.Join(dir, name)); (err != nil) != (name == "f.pdf") {
			t.Errorf("saving %s: %v", name, err)
		}
	}
	image := must(png.Decode(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, "f.PNG"))))))
	if image.Bounds().Dx() != 2*chartWidth || string(must(os.ReadFile(filepath.Join(dir, "f.svg")))) != f.SVG() {
		t.Errorf("the image is %v, or the SVG differs", image.Bounds())
	}
	if none := (*Figure)(nil); none.SVG() != "" || none.Save(filepath.Join(dir, "g.svg")) == nil {
		t.Error("a nil figure was drawn")
	}
}

func TestALineThatRunsToAndFroIsNotErased(t *testing.T) {
	line := make([]vg.Point, 100_000)
	for i := range line {
		line[i] = vg.Point{X: vg.Length(i * 157 % 400), Y: vg.Length(i * 61 % 199)}
	}
	line[5000].Y = 280
	kept := thinLine(line, maxVertices)
	if n := len(kept); n > maxVertices || n < maxVertices/2 || !slices.ContainsFunc(kept, func(p vg.Point) bool {
		return p.Y == 280
	}) {
		t.Errorf("%d points are left, or the spike is not among them", n)
	}
}
