package glm_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

func curves() *table.Table { return must(table.ReadFiles([]string{"testdata/smooth.csv"})) }

// smoothReference has what testdata/smooth.R found with mgcv and glm.
type smoothReference struct {
	Cases    map[string]map[string]numbers
	Monotone map[string]numbers
}

type smoothCase struct {
	formula string
	family  family.Family
	options []glm.Option
}

const eightKnots = "c(0, 3.428571428571, 6.857142857143, 10.285714285714, 13.714285714286, " +
	"17.142857142857, 20.571428571429, 24)"

var smoothCases = map[string]smoothCase{
	"thin plate": {"real ~ z + g + s(a) + s(b, k = 6)", family.Gaussian(), nil},
	"cyclic": {
		`real ~ s(a, bs = "cr") + s(hour, bs = "cc", knots = ` + eightKnots + ")", family.Gaussian(),
		[]glm.Option{glm.Weights("w")},
	},
	"logistic":      {"yes ~ z + s(a) + s(b)", family.Binomial(), nil},
	"probit":        {`cbind(hits, w - hits) ~ z + s(a, bs = "cr")`, familyOf("binomial", "probit"), nil},
	"by factor":     {"count ~ g + s(a, by = g, k = 6) + offset(log(years))", family.Poisson(), nil},
	"by number":     {"real ~ s(a) + s(hour, by = b)", family.Gaussian(), nil},
	"tensor":        {"cost ~ z + te(a, b)", familyOf("gamma", "log"), nil},
	"surface":       {"real ~ z + s(a, hour, k = 15)", family.Gaussian(), nil},
	"unpenalised":   {"yes ~ s(a, k = 5, fx = TRUE)", family.Binomial(), nil},
	"quasi":         {"spread ~ z + s(a)", familyOf("quasipoisson", "log"), nil},
	"negbin":        {"spread ~ z + s(a)", family.NegativeBinomial(), nil},
	"random":        {"count ~ z + s(a) + (1 | site)", family.Poisson(), []glm.Option{glm.Exposure("years")}},
	"linear random": {"real ~ z + s(a) + s(hour) + (1 | site)", family.Gaussian(), nil},
}

func (c smoothCase) fit(rows *table.Table) *glm.Model {
	return fit(c.formula, rows, c.family, c.options...)
}

func TestSmoothsMatchMgcv(t *testing.T) {
	const tolerance = 2e-4 // Each side stops its search for the smoothness at about this.
	var r smoothReference
	readJSON(t, "testdata/smooth.json", &r)
	rows := curves()
	for name, c := range smoothCases {
		t.Run(name, func(t *testing.T) {
			m, want := c.fit(rows), r.Cases[name]
			p, smooths := must(m.PredictTableIntervals(rows, glm.LinkScale())), m.Smooths()
			for key, got := range map[string][]float64{
				"coef":         each(m.Coefficients(), func(c glm.Coefficient) float64 { return c.Estimate }),
				"std_err":      each(m.Coefficients(), func(c glm.Coefficient) float64 { return c.StdErr }),
				"edf":          each(smooths, func(s glm.Smooth) float64 { return s.EDF }),
				"reference_df": each(smooths, func(s glm.Smooth) float64 { return s.DF }),
				"total_edf":    {m.EDF()},
				"deviance":     {m.Deviance()},
				"eta":          p.Fit[:6],
				"eta_std_err":  p.StdErr[:6],
				"leverage":     must(m.Diagnostics()).Leverage[:6],
			} {
				assertClose(t, key, got, want[key][:len(got)], tolerance) // mgcv lists a random intercept last.
			}
			for k, s := range smooths {
				// mgcv's statistic takes one of two signs for a product, and its p-value averages both, as ours does.
				if want["p_value"][k] > 1e-4 {
					assertClose(t, "the p-value of "+s.Name, []float64{s.PValue}, want["p_value"][k:k+1], 0.02)
				} else if s.PValue > 2e-4 {
					t.Errorf("%s has the p-value %v, want %v", s.Name, s.PValue, want["p_value"][k])
				}
			}
			if v, err := m.Variances(); err == nil {
				assertClose(t, "sd", []float64{v.Effects[0].StdDev}, want["sd"][len(smooths):], tolerance)
			}
			assertClose(t, "fitted", must(m.Fitted()), must(m.PredictTable(rows)), 1e-9)
			checkSavedSmooth(t, name, m, rows)
			checkRecords(t, m, rows)
		})
	}
}

// The files under testdata/saved are never rewritten: every later version must open them.
func checkSavedSmooth(t *testing.T, name string, m *glm.Model, rows *table.Table) {
	all := func(m *glm.Model) []float64 {
		p := must(m.PredictTableIntervals(rows))
		return slices.Concat(p.Fit, p.Upper, []float64{m.AIC(), m.EDF()})
	}
	loaded := reloaded(m)
	assertClose(t, "loaded", all(loaded), all(m), 0)
	if loaded.String() != m.String() {
		t.Errorf("it was\n%v\nand is\n%v", m, loaded)
	}
	if !slices.Contains([]string{"cyclic", "tensor", "random", "monotone"}, name) {
		return
	}
	path := filepath.Join("testdata", "saved", "v2", name+"-smooth.json")
	if _, err := os.Stat(path); err != nil && *addFixtures {
		_ = m.Save(path) // Load reports a file that is missing.
	}
	assertClose(t, path, all(must(glm.Load(path))), all(m), 1e-4)
}

// checkRecords wants a Predictor to score the first row as Predict does, without allocating.
func checkRecords(t *testing.T, m *glm.Model, rows *table.Table) {
	p, first := m.Predictor(), rows.Gota().Subset([]int{0})
	var values []float64
	var texts []string
	for _, name := range p.Numbers() {
		values = append(values, first.Col(name).Float()[0])
	}
	for _, name := range p.Texts() {
		texts = append(texts, first.Col(name).Records()[0])
	}
	assertClose(t, "a record", []float64{must(p.Predict(values, texts))}, must(m.Predict(first)), 1e-10)
	least := math.Inf(1) // The race detector empties pools at random, so the best of several tries counts.
	for range 20 {
		least = min(least, testing.AllocsPerRun(1, func() { _, _ = p.Predict(values, texts) }))
	}
	if least > 0 {
		t.Errorf("a record takes %v allocations", least)
	}
}

func TestSmoothsStreamAndShareRows(t *testing.T) {
	rows := curves()
	cases := []smoothCase{
		{"loss ~ s(a) + increasing(factor(band)) + (1 | site)", family.Tweedie(), []glm.Option{glm.Exposure("years")}},
		{"real ~ increasing(s(b)) + decreasing(z) + (1 | site) + (1 | g)", family.Gaussian(), nil},
	}
	for _, name := range []string{"thin plate", "by factor", "tensor", "surface", "negbin", "random"} {
		cases = append(cases, smoothCases[name])
	}
	for _, c := range cases {
		figures := func(m *glm.Model) []float64 {
			p := must(m.PredictTableIntervals(rows))
			return slices.Concat(p.Fit, p.StdErr, []float64{m.Deviance(), m.NullDeviance(), m.AIC(), m.EDF()})
		}
		want := figures(c.fit(rows))
		models, errs := splitFits(c.formula, rows, c.family, c.options...)
		for k, m := range models {
			assertClose(t, c.formula, figures(must(m, errs[k])), want, 1e-6)
		}
	}
}

// waves has enough rows that a fit starts from a sample of them. The response has a wave in x.
func waves(rows int) *table.Table {
	rng := rand.New(rand.NewPCG(uint64(rows), 18))
	x, z, y := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range y {
		x[i], z[i] = rng.Float64(), float64(i*40/rows)
		y[i] = math.Floor(rng.Float64() + logistic(math.Sin(6*x[i])+z[i]/40))
	}
	return must(table.New(table.NumberColumn("y", y), table.NumberColumn("x", x), table.NumberColumn("z", z)))
}

// Equal rows may be given once with a frequency, and the fit is then too small to start from a sample.
func TestASampleStartChangesNoSmooth(t *testing.T) {
	const copies, text = 20, `y ~ s(x, bs = "cr") + s(z, bs = "cr", k = 5)`
	few := waves(1500)
	order := make([]int, few.Rows()*copies)
	for i := range order {
		order[i] = i / copies
	}
	figures := func(m *glm.Model) []float64 { return append(must(m.PredictTable(few)), m.EDF(), m.AIC()) }
	counted := fit(text, few, family.Binomial(), glm.FrequencyValues(slices.Repeat([]float64{copies}, few.Rows())))
	assertClose(t, "repeated rows", figures(fit(text, rowsOf(few, order), family.Binomial())), figures(counted), 1e-5)
}

func TestSmoothsDoNotDependOnUnits(t *testing.T) {
	rows := curves()
	figures := func(text string) []float64 {
		smooths := fit(text, rows, family.Gaussian()).Smooths()
		return append(each(smooths, func(s glm.Smooth) float64 { return s.EDF }), smooths[1].PValue)
	}
	want := figures(`real ~ s(a) + s(b, bs = "cr")`)
	assertClose(t, "small", figures(`I(real * 1e-12) ~ s(I(a * 1e9)) + s(I(b * 1e-9), bs = "cr")`), want, 1e-5)
	assertClose(t, "far", figures(`I(real * 1e12 + 1e16) ~ s(I(a + 1e5)) + s(I(b - 1e5), bs = "cr")`), want, 1e-5)
}

func TestAStatedSmoothnessGivesTheSameFit(t *testing.T) {
	rows := curves()
	m := fit("yes ~ s(a)", rows, family.Binomial())
	lambda := strconv.FormatFloat(m.Smooths()[0].Lambda[0], 'g', -1, 64)
	stated := fit("yes ~ s(a, sp = "+lambda+")", rows, family.Binomial())
	assertClose(t, "fitted", must(stated.Fitted()), must(m.Fitted()), 1e-6)
	assertClose(t, "AIC", []float64{m.AIC()}, []float64{m.Deviance() + 2*m.EDF()}, 1e-12)
	line := fit("yes ~ s(a, sp = 1e12)", rows, family.Binomial())
	assertClose(t, "a line", must(line.Fitted()), must(fit("yes ~ a", rows, family.Binomial()).Fitted()), 1e-6)
}

func TestASmoothThatAFactorSpansVanishes(t *testing.T) {
	rows := curves()
	assertClose(t, "errors", fit("real ~ factor(band) + s(band)", rows, family.Gaussian()).StdErr()[:6],
		fit("real ~ factor(band)", rows, family.Gaussian()).StdErr(), 1e-5)
}

func TestASmallBasisGetsANote(t *testing.T) {
	for text, want := range map[string]bool{
		"real ~ s(a, k = 4) + s(hour)": true, "real ~ s(a, k = 20) + s(hour)": false,
	} {
		notes := strings.Join(fit(text, curves(), family.Gaussian()).Notes(), " ")
		if strings.Contains(notes, "k may be too small for s(a)") != want {
			t.Errorf("%s has the notes %q", text, notes)
		}
	}
}

func TestWhatFollowsASmoothFit(t *testing.T) {
	rows := curves()
	m := fit("count ~ s(a) + increasing(factor(band)) + z + (1 | site)", rows, family.Poisson(), glm.Exposure("years"))

	const h = 1e-5
	average := func(shift float64) float64 {
		a := column(rows, "a")
		floats.AddConst(shift, a)
		return stat.Mean(must(m.PredictTable(must(rows.With(table.NumberColumn("a", a))), glm.Population())), nil)
	}
	margin := must(m.Margins(glm.Variables("a"))).Effects[0].Estimate
	assertClose(t, "the margin", []float64{margin}, []float64{(average(h) - average(-h)) / (2 * h)}, 1e-5)

	for _, tests := range []*glm.DevianceTable{must(m.DropOne()), must(m.TypeII())} {
		last := tests.Terms[len(tests.Terms)-1]
		assertClose(t, tests.Title, testResult(last.Test), testResult(m.Smooths()[0].Test), 1e-12)
	}
	straight := fit("count ~ a + increasing(factor(band)) + z + (1 | site)", rows, family.Poisson(),
		glm.Exposure("years"))
	curved := must(m.CrossValidate(4))
	if curved.Unpredicted+curved.Failed > 0 || !(curved.Deviance < must(straight.CrossValidate(4)).Deviance) {
		t.Errorf("the curve should predict better than a line: %v", curved)
	}
	if b := must(m.Bootstrap(10)); b.Failed > 0 || b.Names[len(b.Names)-1] != "sd((Intercept) | site)" {
		t.Errorf("the bootstrap is %v", b)
	}
	if got := must(m.DFBeta()).Names(); !slices.Equal(got, m.Names()) {
		t.Errorf("DFBeta has the columns %v", got)
	}
	for k, err := range []error{
		errorOf(m.Anova()), errorOf(m.ProfileConfInt(0.95)), errorOf(m.ProfileVariances(0.95)),
		errorOf(m.WithCovariance(glm.Robust("HC0"))), errorOf(glm.LikelihoodRatioTest(m, straight)),
	} {
		if !errors.Is(err, glm.ErrNotApplicable) {
			t.Errorf("operation %d gave %v", k, err)
		}
	}
}

func TestACurveIsTheTermsPartOfThePrediction(t *testing.T) {
	rows := curves()
	m := fit("yes ~ s(a)", rows, family.Binomial())
	curve := must(m.SmoothCurve("s(a)", 7, 0.95))
	eta := must(m.PredictTable(must(table.New(table.NumberColumn("a", curve.X[0]))), glm.LinkScale()))
	floats.AddConst(-m.Coef()[0], eta)
	assertClose(t, "the curve", curve.Fit, eta, 1e-9)
	assertClose(t, "its mean", []float64{stat.Mean(must(m.LinearPredictors()), nil)}, m.Coef()[:1], 1e-9)
	assertClose(t, "its rug", curve.Observed[0], column(rows, "a"), 0)
	assertError(t, errorOf(m.SmoothCurve("s(b)", 7, 0.95)), `no smooth term "s\(b\)"; it has s\(a\)`)
}

// A straight line beside a random intercept is a linear mixed model, which is fitted by other code.
func TestInterceptsBesideAStraightSmoothAreThoseOfAMixedModel(t *testing.T) {
	rows := curves()
	unseen := must(rows.With(table.TextColumn("site", slices.Repeat([]string{"new"}, rows.Rows()))))
	figures := func(m *glm.Model) (all []float64) {
		for _, e := range must(m.RandomEffects()) {
			all = slices.Concat(all, e.Modes, e.StdErr)
		}
		v := must(m.Variances())
		for _, data := range []*table.Table{rows, unseen} {
			p := must(m.PredictTableIntervals(data))
			all = slices.Concat(all, p.Fit, p.StdErr)
		}
		return append(all, v.Effects[0].StdDev, v.Residual.StdDev, v.ICC)
	}
	for _, random := range []string{"(1 | site)", "(1 | site) + (1 | g)"} {
		assertClose(t, random, figures(fit("I(real + 10) ~ s(a, sp = 1e12) + "+random, rows, family.Gaussian())),
			figures(fit("I(real + 10) ~ a + "+random, rows, family.Gaussian())), 1e-3)
	}

	m := smoothCases["random"].fit(rows)
	want := must(m.PredictTable(unseen, glm.LinkScale()))
	for i, eta := range want {
		want[i] = math.Exp(eta + must(m.Variances()).Effects[0].Variance/2)
	}
	assertClose(t, "the mean of a new group", must(m.PredictTable(unseen)), want, 1e-12)
}

func TestSmoothsRefuseWhatTheyCannotFit(t *testing.T) {
	rows := curves()
	for text, pattern := range map[string]string{
		"real ~ s(a) | site":              `beside absorbed effects.*\(1 \| g\)`,
		"real ~ s(a) + (z | site)":        "can only be an intercept",
		`real ~ s(site, bs = "re")`:       `\(1 \| site\)`,
		"real ~ s(a) + g + (1 | g)":       "already tell all levels of g apart",
		"real ~ s(a) + (1 | a:b)":         "only one row",
		"real ~ s(a):g":                   "by = g",
		"real ~ s(band, k = 8)":           "only 6 distinct values",
		"real ~ z + increasing(I(2*z))":   "repeats what other terms",
		"real ~ s(a, by = site, k = 150)": "limit is 2000",
	} {
		assertError(t, fitError(text, rows, family.Gaussian()), pattern)
	}
	for _, text := range []string{
		"I(a > 0.5) ~ s(a)", "I(abs(a - 0.5) < 0.2) ~ s(a)", "I(a > 0.5) ~ increasing(s(a))",
	} {
		if err := fitError(text, rows, family.Binomial()); !errors.Is(err, glm.ErrSeparation) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	assertError(t, errorOf(glm.FitPathTable("real ~ s(a) + z", rows, family.Gaussian())), "smooth or monotone")
	assertError(t, fitError("count ~ z", rows, family.Poisson(), glm.ZeroInflated("~ s(a)")), "smooth")
	assertError(t, fitError("g ~ s(a)", rows, family.Multinomial()), "one linear predictor")
	assertError(t, fitError("yes ~ s(a)", rows, family.Binomial(), glm.Firth()), "smooth or monotone")
	assertError(t, fitError("real ~ increasing(g)", rows, family.Gaussian(), glm.Reference("g", "b")), "whole order")
}

func BenchmarkSmooths(b *testing.B) {
	rows := waves(100_000)
	for _, text := range []string{"y ~ s(x) + s(z)", "y ~ te(x, z)", "y ~ increasing(s(x)) + (1 | z)"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				fit(text, rows, family.Binomial())
			}
		})
	}
}

// The probability of a count would be that at an effect of zero, and not the average over new groups.
func TestRandomInterceptsBesideASmoothHaveNoProbabilitiesOfCounts(t *testing.T) {
	rows := curves()
	m := fit("I(round(abs(real))) ~ s(a) + (1 | site)", rows, family.Poisson())
	assertError(t, errorOf(m.PredictTable(rows, glm.Population(), glm.ProbabilityOf(0))), "does not apply.*Simulate")
}

func TestASummaryPrintsTheSameEachTime(t *testing.T) {
	summary := fit("real ~ s(a) + (1 | site)", curves(), family.Gaussian()).Summary()
	first := summary.String()
	if second := summary.String(); second != first {
		t.Errorf("it printed\n%s\nand then\n%s", first, second)
	}
}
