package glm_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/streamtest"
	"github.com/goglm/goglm/table"
)

// A graph gives row i its levels of the factors a, b and c.
type graph func(rng *rand.Rand, i int) [3]int

var graphs = map[string]graph{
	"mixed": func(rng *rand.Rand, _ int) [3]int { return [3]int{rng.IntN(40), rng.IntN(12), rng.IntN(4)} },
	"disconnected": func(rng *rand.Rand, i int) [3]int {
		return [3]int{i%3*20 + rng.IntN(12), i%3*10 + rng.IntN(4), rng.IntN(3)}
	},
	"nested": func(rng *rand.Rand, _ int) [3]int {
		a := rng.IntN(36)
		return [3]int{a, a / 4, a / 12}
	},
	"singletons": func(rng *rand.Rand, i int) [3]int {
		if i < 20 { // a chain, in which each level has one or two rows
			return [3]int{100 + i/2, 100 + (i+1)/2, i % 2}
		}
		return [3]int{rng.IntN(20), rng.IntN(8), rng.IntN(2)}
	},
	"age-period-cohort": func(rng *rand.Rand, _ int) [3]int {
		age, period := rng.IntN(9), rng.IntN(7)
		return [3]int{age, period, period - age + 9}
	},
	"ring": func(rng *rand.Rand, i int) [3]int { return [3]int{i / 6, (i/6 + i%2) % 50, rng.IntN(2)} },
}

func panel(seed uint64, rows int, levelsOf graph, draw func(*rand.Rand, float64) float64) *table.Table {
	rng := rand.New(rand.NewPCG(seed, 3))
	numbers, labels := map[string][]float64{}, make([][]string, 4)
	for i := range rows {
		levels := levelsOf(rng, i)
		x, z, shift := rng.NormFloat64()+math.Sin(float64(levels[0])), 100+rng.Float64(), rng.Float64()/3
		eta := 0.3*x - 0.4*(z-100) + shift + 0.3*math.Sin(float64(3*levels[0])) + 0.2*math.Cos(float64(levels[1]))
		for name, value := range map[string]float64{"x": x, "z": z, "o": shift, "size": math.Sqrt(float64(levels[0]))} {
			numbers[name] = append(numbers[name], value)
		}
		numbers["y"] = append(numbers["y"], draw(rng, eta))
		numbers["w"] = append(numbers["w"], 1+float64(rng.IntN(3)))
		for k, level := range append(levels[:], rng.IntN(15)) {
			labels[k] = append(labels[k], fmt.Sprintf("l%03d", level))
		}
	}
	var columns []*table.Column
	for name, values := range numbers {
		columns = append(columns, table.NumberColumn(name, values))
	}
	for k, name := range []string{"a", "b", "c", "site"} {
		columns = append(columns, table.TextColumn(name, labels[k]))
	}
	return must(table.New(columns...))
}

// ofSlopes returns the elements of x and z, which come last in the model with dummies.
func ofSlopes(values []float64) []float64 { return values[len(values)-2:] }

func TestAbsorbingChangesNoNumber(t *testing.T) {
	families := []struct {
		family family.Family
		draw   func(*rand.Rand, float64) float64
	}{
		{family.Gaussian(), drawNormal}, {family.Poisson(), drawCount}, {family.Binomial(), drawBelow(0)},
		{familyOf("gamma", "log"), drawAmount}, {family.NegativeBinomial(), drawOverdispersed},
	}
	covariances := []glm.Option{glm.Robust("HC1"), glm.Cluster("a"), glm.Cluster("site", "a^c"), glm.NeweyWest(2)}
	for name, g := range graphs {
		for k, f := range families {
			for factors := 1; factors <= 3; factors++ {
				what := fmt.Sprintf("%s, %v, %d factors: ", name, f.family, factors)
				data, effects := panel(uint64(k), 300, g, f.draw),
					strings.Join([]string{"a", "b", "c"}[:factors], " + ")
				options := []glm.Option{glm.Offset("o"), glm.Weights("w")}[:(k+factors)%3]
				got := fit("y ~ x + z | "+effects, data, f.family, options...)
				want := fit("y ~ "+effects+" + I(x) + I(z)", data, f.family, options...)
				assertClose(t, what+"slopes", got.Coef(), ofSlopes(want.Coef()), 1e-6)
				assertClose(t, what+"errors", got.StdErr(), ofSlopes(want.StdErr()), 1e-6)
				measures := func(m *glm.Model) []float64 {
					return []float64{m.Deviance(), m.NullDeviance(), m.AIC(), float64(m.DFResidual()),
						float64(m.DFNull())}
				}
				assertClose(t, what+"measures", measures(got), measures(want), 1e-7)
				assertClose(t, what+"predictions", must(got.PredictTable(data)), must(want.PredictTable(data)), 1e-6)
				robust := covariances[(k+factors)%len(covariances)]
				assertClose(t, what+"robust errors",
					must(got.WithCovariance(robust)).StdErr(),
					ofSlopes(must(want.WithCovariance(robust)).StdErr()), 1e-6)
			}
		}
	}
}

func TestWhatFollowsAnAbsorbedFit(t *testing.T) {
	data := panel(1, 400, graphs["disconnected"], drawCount)
	fits := func(text string) (absorbed, dummies *glm.Model) {
		return fit("y ~ "+text+" | a + b", data, family.Poisson()), fit("y ~ a + b + "+text, data, family.Poisson())
	}
	got, want := fits("x + z")
	smallGot, smallWant := fits("x")
	for _, test := range []func(a, b *glm.Model) (glm.Test, error){glm.LikelihoodRatioTest, glm.ScoreTest} {
		assertClose(t, "a test", []float64{must(test(smallGot, got)).PValue},
			[]float64{must(test(smallWant, want)).PValue}, 1e-6)
	}
	oneFactor := must(glm.LikelihoodRatioTest(fit("y ~ x + z | a", data, family.Poisson()), got))
	assertClose(t, "a test of an effect", []float64{oneFactor.PValue},
		[]float64{must(glm.LikelihoodRatioTest(fit("y ~ a + x + z", data, family.Poisson()), want)).PValue}, 1e-6)
	pValue := func(term glm.TermTest) float64 { return term.PValue }
	assertClose(t, "DropOne", each(must(got.DropOne()).Terms, pValue),
		ofSlopes(each(must(want.DropOne()).Terms, pValue)), 1e-6)
	upper := func(i glm.Interval) float64 { return i.Upper }
	assertClose(t, "profile", each(must(got.ProfileConfInt(0.9)), upper),
		ofSlopes(each(must(want.ProfileConfInt(0.9)), upper)), 1e-5)
	for _, options := range [][]glm.Option{nil, {glm.Cluster("site")}} {
		stdErr := func(e glm.Effect) float64 { return e.StdErr }
		assertClose(t, "margins", each(must(got.Margins(options...)).Effects, stdErr),
			each(must(want.Margins(append(options, glm.Variables("x", "z"))...)).Effects, stdErr), 1e-5)
	}
	assertClose(t, "Update", must(got.Update("~ . - z")).Coef(), smallGot.Coef(), 1e-9)

	// A resample may lack a level, which spoils a replicate only of the model with dummies.
	data = panel(2, 600, graphs["nested"], drawNormal)
	assertClose(t, "bootstrap",
		must(fit("y ~ x + z | b + c", data, family.Gaussian()).Bootstrap(20, glm.Seed(1))).StdErr,
		ofSlopes(must(fit("y ~ b + x + z", data, family.Gaussian()).Bootstrap(20, glm.Seed(1))).StdErr), 1e-6)
	if b := must(fit("y ~ x | a + site", data, family.Gaussian(), glm.Cluster("a")).Bootstrap(20)); b.Failed > 0 {
		t.Errorf("resampling the absorbed levels failed: %v", b.FirstFailure)
	}
}

func TestAbsorbedEffectsAddUpToThePredictor(t *testing.T) {
	data := panel(3, 300, graphs["mixed"], drawCount)
	m := fit("y ~ x + z | a + b", data, family.Poisson())
	effects, beta := must(m.AbsorbedEffects()), m.Coef()
	x, z, a, b := column(data, "x"), column(data, "z"), data.Gota().Col("a").Records(), data.Gota().Col("b").Records()
	var sums, scored []float64
	for i := range x {
		sums = append(sums, beta[0]*x[i]+beta[1]*z[i]+
			effects[0].Effects[slices.Index(effects[0].Levels, a[i])]+
			effects[1].Effects[slices.Index(effects[1].Levels, b[i])])
		scored = append(scored, must(m.Predictor(glm.LinkScale()).Predict([]float64{x[i], z[i]}, []string{a[i], b[i]})))
	}
	want := must(m.PredictTable(data, glm.LinkScale()))
	assertClose(t, "sums", sums, want, 1e-8)
	assertClose(t, "Predictor", scored, want, 1e-8)
	if effects[1].Effects[0] != 0 {
		t.Errorf("the second factor starts at %v", effects[1].Effects[0])
	}
}

func TestWhatAbsorbedEffectsDoNotDetermine(t *testing.T) {
	m := fit("y ~ size + x | a + b", panel(4, 300, graphs["disconnected"], drawNormal), family.Gaussian())
	if coef := m.Coef(); !math.IsNaN(coef[0]) || math.IsNaN(coef[1]) ||
		!strings.Contains(m.String(), "terms size and a") {
		t.Errorf("size is a function of a, but the fit is\n%v", m)
	}
	got := must(m.PredictTable(csv("size,x,a,b 0,1,l000,l001 0,1,l000,l011")))
	if math.IsNaN(got[0]) || !math.IsNaN(got[1]) {
		t.Errorf("within and across components, the predictions are %v", got)
	}
}

func TestSeparationAmongAbsorbedEffects(t *testing.T) {
	for name, c := range map[string]struct {
		rows      string
		separated []int
	}{
		// The one row that joins the two components has no events, so their effects move apart without end.
		"bridge": {"y,x,a,b 1,1,p,u 2,3,p,v 3,2,q,u 1,5,q,v 4,1,q,v 0,1,p,w 2,2,r,w 1,4,r,t 3,1,s,w 5,2,s,t 1,1,s,t",
			[]int{5}},
		// x, less the effect of p, is zero in every row with events.
		"slope": {"y,x,a,b 1,1,p,u 2,1,p,v 0,2,p,v 3,0,q,u 1,0,q,v 0,3,q,u 2,0,q,v", []int{2, 5}},
	} {
		data := csv(c.rows)
		got, want := fit("y ~ x | a + b", data, family.Poisson()), fit("y ~ a + b + x", data, family.Poisson())
		if !slices.Equal(got.SeparatedRows(), c.separated) {
			t.Errorf("%s: the separated rows are %v", name, got.SeparatedRows())
		}
		assertClose(t, name, slices.Concat(got.Coef(), must(got.PredictTable(data))),
			slices.Concat(ofSlopes(want.Coef())[1:], must(want.PredictTable(data))), 1e-7)
	}
}

// Conjugate gradients meet the one weak direction last, and their residual grows a millionfold on the way to it.
func TestOneLightRowJoinsTwoComponents(t *testing.T) {
	halves := func(rng *rand.Rand, i int) [3]int {
		if i == 0 {
			return [3]int{0, 1, 0}
		}
		return [3]int{2*rng.IntN(40) + i%2, 2*rng.IntN(10) + i%2, 0}
	}
	data := panel(3, 2000, halves, drawNormal)
	weights := slices.Repeat([]float64{1}, 2000)
	weights[0] = 1e-5
	m := fit("y ~ x + z | a + b", data, family.Gaussian(), glm.WeightValues(weights))
	// Only that row decides the distance between the components, so it is fitted exactly.
	assertClose(t, "the joining row", must(m.Fitted())[:1], column(data, "y")[:1], 1e-5)
}

func TestASeparatedSlopeBesideThreeEffects(t *testing.T) {
	data := panel(4, 3000, graphs["age-period-cohort"], drawCount)
	// Where there are events, v is a function of the absorbed factor a. In some other rows it is less.
	v, separated := column(data, "size"), []int{}
	for row, y := range column(data, "y") {
		if y == 0 && row%50 == 0 {
			v[row]--
			separated = append(separated, row)
		}
	}
	m := fit("y ~ x + v | a + b + c", must(data.With(table.NumberColumn("v", v))), family.Poisson())
	if !slices.Equal(m.SeparatedRows(), separated) || !math.IsInf(m.Coef()[1], 1) {
		t.Errorf("the slopes are %v, and the separated rows %v", m.Coef(), m.SeparatedRows())
	}
}

func TestAnAbsorbedModelSavesAndStreams(t *testing.T) {
	data := panel(5, 400, graphs["disconnected"], drawCount)
	for _, text := range []string{"y ~ x + z | a", "y ~ x | a + b^c"} {
		m := fit(text, data, family.Poisson(), glm.Cluster("site"))
		loaded := must(glm.Read(bytes.NewReader(must(json.Marshal(m)))))
		assertClose(t, text, must(loaded.PredictTable(data)), must(m.PredictTable(data)), 0)
		if loaded.String() != m.String() {
			t.Errorf("the model was\n%v\nand is\n%v", m, loaded)
		}
	}
	for _, robust := range []glm.Option{glm.Robust("HC0"), glm.Cluster("site^c"), glm.NeweyWest(2)} {
		source := streamtest.Chunks(data, 0, 70, 300, 400)
		streamed := must(glm.FitTable("y ~ x + z | a", source, family.Poisson(), robust))
		assertClose(t, "streamed", results(streamed),
			results(fit("y ~ x + z | a", data, family.Poisson(), robust)), 1e-8)
	}
	_, err := glm.FitTable("y ~ x | a + b", table.Files("no-such-file.csv"), family.Poisson())
	assertError(t, err, "several absorbed effects .* in memory")
}

func TestWhatAnAbsorbedModelRefuses(t *testing.T) {
	data := panel(6, 200, graphs["nested"], drawBelow(0))
	m := fit("y ~ x | a", data, family.Binomial())
	_, intervals := m.PredictTableIntervals(data)
	_, leverages := m.WithCovariance(glm.Robust("HC3"))
	_, influence := m.Diagnostics()
	for _, err := range []error{intervals, leverages, influence} {
		if !errors.Is(err, glm.ErrNotApplicable) {
			t.Errorf("got %v", err)
		}
	}
	assertError(t, fitError("y ~ x | a", data, family.Binomial(), glm.Firth()), "absorbed effects take no")
	assertError(t, fitError("b ~ x | a", data, family.Multinomial()), "cannot absorb")
	_, err := glm.FitPathTable("y ~ x | a", data, family.Binomial())
	assertError(t, err, "absorbed effects")
	if !strings.Contains(m.String(), "--conditional") {
		t.Errorf("small groups do not point to the conditional logit:\n%v", m)
	}
}

// The fit to the model matrix as plain numbers has a dense information matrix, so it checks the sparse one.
func TestSeveralLargeFactorsInAnOrdinaryFormula(t *testing.T) {
	wide := func(rng *rand.Rand, i int) [3]int { return [3]int{i % 230, rng.IntN(210), rng.IntN(2)} }
	data := panel(7, 5000, wide, func(rng *rand.Rand, eta float64) float64 { return drawCount(rng, 1+eta) })
	for _, text := range []string{"y ~ x + a + b", "y ~ z + a * x", "y ~ x + a * c"} {
		_, frame, err := must(formula.Parse(text)).Bind(data, formula.Options{})
		if err != nil {
			t.Fatal(err)
		}
		x := must(frame.Matrix())
		got := fit(text, data, family.Poisson())
		want := must(glm.FitMatrix(x, column(data, "y"), family.Poisson(), glm.NoIntercept()))
		loaded := reloaded(got)
		assertClose(t, text, slices.Concat(loaded.Coef(), loaded.StdErr()),
			slices.Concat(want.Coef(), want.StdErr()), 1e-6)
		var variances []float64
		covariance := must(want.Cov())
		assertClose(t, text+", the covariance", must(loaded.Cov()).RawSymmetric().Data,
			covariance.RawSymmetric().Data, 1e-6)
		for row := range 20 {
			variances = append(variances, mat.Inner(x.RowView(row), covariance, x.RowView(row)))
		}
		stdErr := must(loaded.PredictTableIntervals(data, glm.LinkScale())).StdErr[:20]
		assertClose(t, text+", predicted", each(stdErr, func(s float64) float64 { return s * s }), variances, 1e-6)
		codesOf := func(name string) []float64 {
			return each(must(data.Column(name)).Codes, func(code int32) float64 { return float64(code) })
		}
		for name, option := range map[string]glm.Option{
			"few clusters": glm.ClusterValues(codesOf("site")), "a fitted factor": glm.ClusterValues(codesOf("a")),
			"many clusters": glm.ClusterValues(each(column(data, "o"), func(o float64) float64 {
				return math.Floor(3000 * o)
			})),
			"HC1": glm.Robust("HC1"), "HC3": glm.Robust("HC3"), "Newey-West": glm.NeweyWest(2),
		} {
			robust, dense := reloaded(must(got.WithCovariance(option))), must(want.WithCovariance(option))
			assertClose(t, text+", "+name, robust.StdErr(), dense.StdErr(), 1e-5)
			if name == "many clusters" {
				stdErr := must(robust.PredictTableIntervals(data, glm.LinkScale())).StdErr[0]
				assertClose(t, text+", a robust prediction", []float64{stdErr * stdErr},
					[]float64{mat.Inner(x.RowView(0), must(dense.Cov()), x.RowView(0))}, 1e-6)
			}
		}
	}
}

// The files under testdata/saved are never rewritten: every later version must open them.
func TestSavedModelsWithLargeFactorsOpen(t *testing.T) {
	small := panel(8, 200, graphs["disconnected"], drawBelow(0))
	wide := panel(9, 900, func(_ *rand.Rand, i int) [3]int { return [3]int{i / 4, (i/4 + i%2) % 225, 0} }, drawNormal)
	for name, m := range map[string]*glm.Model{
		"absorbed":    fit("y ~ x + z | b + c", small, family.Binomial(), glm.Cluster("site")),
		"conditional": fit("y ~ x + z | a", small, family.Binomial(), glm.Conditional()),
		"sparse":      fit("y ~ x + a + b", wide, family.Gaussian()),
	} {
		path := filepath.Join("testdata", "saved", "v2", name+".json")
		if _, err := os.Stat(path); err != nil && *addFixtures {
			_ = m.Save(path) // Load reports a file that is missing.
		}
		loaded := must(glm.Load(path))
		assertClose(t, name, results(loaded), results(m), 1e-6)
		if rows := map[string]*table.Table{"absorbed": small, "sparse": wide}[name]; rows != nil {
			assertClose(t, name, must(loaded.PredictTable(rows)), must(m.PredictTable(rows)), 1e-6)
		}
		if !bytes.Contains(must(json.Marshal(m)), []byte(`"version":2`)) {
			t.Errorf("%s is saved in a version whose readers would misread it", name)
		}
	}
}

func TestACombinationOfAbsorbedFactorsKeepsItsName(t *testing.T) {
	m := fit("y ~ x | a^b", csv("y,x,a,b 1,1,1,1 3,2,1,1 2,1,1,2 5,3,1,2 4,2,1,2"), family.Gaussian())
	if name := must(m.AbsorbedEffects())[0].Name; name != "a^b" || !strings.Contains(m.String(), "  a^b: 2 levels") {
		t.Errorf("the name is %q, in\n%v", name, m)
	}
}
