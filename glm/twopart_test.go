package glm_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

func visits() *table.Table { return must(table.ReadFiles([]string{"testdata/twopart.csv"})) }

const visitsFormula = "visits ~ x + g + offset(log(years))"

// twoPartReference has what testdata/twopart.R found with glmmTMB, pscl and sandwich.
type twoPartReference struct {
	Cases map[string]map[string]numbers
	After map[string]numbers
}

func twoPartModels(rows *table.Table) map[string]*glm.Model {
	inflated, hurdle, spread := glm.ZeroInflated("~ z"), glm.Hurdle("~ z"), glm.DispersionModel("~ z")
	negbin := family.NegativeBinomial()
	return map[string]*glm.Model{
		"inflated poisson":           fit(visitsFormula, rows, family.Poisson(), inflated),
		"inflated negbin":            fit("visits ~ x + g", rows, negbin, inflated, glm.Exposure("years")),
		"inflated negbin with theta": fit(visitsFormula, rows, negbin, inflated, glm.DispersionModel("x")),
		"inflated binomial": fit("cbind(hits, trials - hits) ~ x + g", rows,
			familyOf("binomial", "probit"), inflated),
		"hurdle poisson":      fit(visitsFormula, rows, family.Poisson(), glm.Hurdle("~ z + g")),
		"hurdle negbin":       fit(visitsFormula, rows, negbin, hurdle),
		"hurdle gamma":        fit("spend ~ x + g", rows, familyOf("gamma", "log"), hurdle, spread),
		"beta":                fit("share ~ x + g", rows, family.Beta()),
		"beta with precision": fit("share ~ x + g", rows, familyOf("beta", "cloglog"), spread),
		"gaussian":            fit("real ~ x + g", rows, family.Gaussian(), glm.DispersionModel("~ 0 + g + z")),
		"tweedie":             fit("spend ~ x + g", rows, family.Tweedie(), spread),
	}
}

func TestTwoPartModels(t *testing.T) {
	var r twoPartReference
	readJSON(t, "testdata/twopart.json", &r)
	rows := visits()
	for name, m := range twoPartModels(rows) {
		t.Run(name, func(t *testing.T) {
			want, p := r.Cases[name], must(m.PredictTableIntervals(rows))
			// glmmTMB's Tweedie power is transformed.
			n := len(slices.DeleteFunc(slices.Clone(want["coef"]), math.IsNaN))
			assertClose(t, "coefficients", m.Coef()[:n], want["coef"][:n], 1e-5)
			assertClose(t, "errors", m.StdErr()[:n], want["std_err"][:n], 1e-4)
			assertClose(t, "log-likelihood", []float64{m.LogLikelihood()}, want["log_likelihood"], 1e-8)
			assertClose(t, "AIC", []float64{m.AIC()},
				[]float64{2*float64(len(want["coef"])) - 2*want["log_likelihood"][0]}, 1e-8)
			assertClose(t, "predictions", p.Fit[:4], want["fit"], 1e-4)
			assertClose(t, "their errors", p.StdErr[:4], want["fit_std_err"], 1e-3)
			assertClose(t, "fitted", must(m.Fitted()), p.Fit, 1e-12)
			checkSavedTwoPart(t, name, m, rows)
			checkRandomResults(t, m)
			checkMarginOfX(t, m, rows)
		})
	}
}

// The files under testdata/saved are never rewritten: every later version must open them.
func checkSavedTwoPart(t *testing.T, name string, m *glm.Model, rows *table.Table) {
	all := func(m *glm.Model) []float64 {
		p := must(m.PredictTableIntervals(rows))
		return slices.Concat(m.Coef(), m.StdErr(), p.Fit, p.Upper, []float64{m.AIC(), m.Dispersion()})
	}
	loaded := reloaded(m)
	assertClose(t, "loaded", all(loaded), all(m), 0)
	if loaded.String() != m.String() {
		t.Errorf("it was\n%v\nand is\n%v", m, loaded)
	}
	path := filepath.Join("testdata", "saved", "v2", strings.ReplaceAll(name, " ", "-")+"-parts.json")
	if _, err := os.Stat(path); err != nil && *addFixtures {
		_ = m.Save(path) // Load reports a file that is missing.
	}
	assertClose(t, path, all(must(glm.Load(path))), all(m), 1e-4)
}

// checkRandomResults wants quantile residuals that are about normal, and draws with the fitted mean and variance.
func checkRandomResults(t *testing.T, m *glm.Model) {
	mean, sd := stat.MeanStdDev(must(m.Residuals(glm.QuantileResidual)), nil)
	if !(math.Abs(mean) < 0.15 && math.Abs(sd-1) < 0.25) {
		t.Errorf("the quantile residuals have the mean %v and the standard deviation %v", mean, sd)
	}
	fitted, scale := must(m.Fitted()), must(m.Residuals(glm.ResponseResidual))
	floats.Div(scale, must(m.Residuals(glm.PearsonResidual)))
	draws, standard := must(m.Simulate(100)), []float64{}
	for _, name := range draws.Names() {
		for row, y := range column(draws, name) {
			standard = append(standard, (y-fitted[row])/scale[row])
		}
	}
	mean, sd = stat.MeanStdDev(standard, nil)
	if !(math.Abs(mean) < 0.03 && math.Abs(sd-1) < 0.03) {
		t.Errorf("the standardised draws have the mean %v and the standard deviation %v", mean, sd)
	}
}

func checkMarginOfX(t *testing.T, m *glm.Model, rows *table.Table) {
	const h = 1e-4
	average := func(shift float64) float64 {
		x := column(rows, "x")
		floats.AddConst(shift, x)
		return stat.Mean(must(m.PredictTable(must(rows.With(table.NumberColumn("x", x))))), weightsOf(m, rows))
	}
	effect := must(m.Margins(glm.Variables("x"))).Effects[0]
	assertClose(t, "the effect of x", []float64{effect.Estimate}, []float64{(average(h) - average(-h)) / (2 * h)}, 1e-6)
}

func weightsOf(m *glm.Model, rows *table.Table) []float64 {
	if m.Family().IsBinomial() {
		return column(rows, "trials")
	}
	return nil
}

func TestWhatFollowsAZeroInflatedFit(t *testing.T) {
	var r twoPartReference
	readJSON(t, "testdata/twopart.json", &r)
	rows, want := visits(), r.After
	m := fit(visitsFormula, rows, family.Poisson(), glm.ZeroInflated("~ z"))
	assertClose(t, "robust", must(m.WithCovariance(glm.Robust("HC0"))).StdErr(), want["robust"], 1e-4)
	assertClose(t, "clustered", must(m.WithCovariance(glm.Cluster("site"))).StdErr(), want["clustered"], 1e-4)
	profile := must(m.ProfileConfInt(0.95))
	limits := []float64{profile[1].Lower, profile[1].Upper, profile[5].Lower, profile[5].Upper}
	assertClose(t, "profile", limits, want["profile"], 1e-5)
	assertClose(t, "zero", must(m.PredictTable(rows, glm.Part("zero")))[:4], want["zero"], 1e-5)
	assertClose(t, "mean", must(m.PredictTable(rows, glm.Part("mean")))[:4], want["mean"], 1e-5)
	probabilities := each([]int{0, 1, 2, 3}, func(k int) float64 {
		return must(m.PredictTable(rows, glm.ProbabilityOf(k)))[0]
	})
	assertClose(t, "probabilities", probabilities, want["probabilities"], 1e-5)
	assertClose(t, "expected", must(m.Rootogram()).Expected[:4], want["expected"], 1e-5)
	assertClose(t, "pearson", must(m.Residuals(glm.PearsonResidual))[:6], want["pearson"], 1e-5)

	constant := must(m.Update("~ .", glm.ZeroInflated("~ 1")))
	gain, dropped := 2*(m.LogLikelihood()-constant.LogLikelihood()), must(m.DropOne()).Terms
	statistics := []float64{must(glm.LikelihoodRatioTest(constant, m)).Statistic, dropped[2].Statistic}
	assertClose(t, "the tests of "+dropped[2].Name, statistics, []float64{gain, gain}, 1e-7)
	other := fit("visits ~ x + g + z + years + offset(log(years))", rows, family.Poisson(), glm.ZeroInflated("~ 1"))
	_, err := glm.LikelihoodRatioTest(m, other)
	assertError(t, err, "neither model is a special case")

	selected := must(must(m.Update("~ . + I(site %% 2)")).Step()).Model
	assertClose(t, "the selected model", selected.Coef(), m.Coef(), 1e-7)
	if held := must(m.CrossValidate(4)); !(held.Deviance > m.Deviance()/240 && held.Deviance < 1.2*m.Deviance()/240) {
		t.Errorf("the held-out deviance is %v for a deviance of %v", held.Deviance, m.Deviance())
	}
	for _, err := range []error{
		errorOf(m.Diagnostics()), errorOf(m.VIF()), errorOf(m.WithCovariance(glm.Robust("HC3"))),
	} {
		if !errors.Is(err, glm.ErrNotApplicable) {
			t.Errorf("got %v, want ErrNotApplicable", err)
		}
	}
}

func TestWeightsMeanWhatTheyDoInAGLM(t *testing.T) {
	rows, constant := visits(), glm.DispersionModel("~ 1")
	for text, fam := range map[string]family.Family{
		"real ~ x": family.Gaussian(), "visits ~ x": family.NegativeBinomial(),
	} {
		options := []glm.Option{glm.Weights("years"), glm.Frequencies("trials")}
		plain, m := fit(text, rows, fam, options...), fit(text, rows, fam, append(options, constant)...)
		assertClose(t, text, append(m.Coef()[:2], m.AIC()), append(plain.Coef(), plain.AIC()), 1e-7)
	}
}

// counted has the responses of the levels a, b and so on.
func counted(levels ...[]float64) *table.Table {
	var labels []string
	for k, y := range levels {
		labels = append(labels, slices.Repeat([]string{string(rune('a' + k))}, len(y))...)
	}
	return must(table.New(table.NumberColumn("y", slices.Concat(levels...)), table.TextColumn("g", labels)))
}

func TestTwoPartLimits(t *testing.T) {
	mixed, few := []float64{0, 0, 0, 0, 2, 3, 5, 4, 1}, []float64{0, 1, 1, 2, 1, 1, 2, 1}
	ones, zeros, positive := []float64{1, 1, 0, 1}, []float64{0, 0, 0}, []float64{2, 4, 3, 1}
	poisson, negbin := family.Poisson(), family.NegativeBinomial()
	for _, c := range []struct {
		name   string
		rows   *table.Table
		family family.Family
		option glm.Option
		limits map[string]float64
		note   string
	}{
		{"no excess zeros", counted(few, positive), poisson, glm.ZeroInflated("1"),
			map[string]float64{"zero:(Intercept)": -inf}, "no excess zeros"},
		{"nor overdispersion", counted(few, positive), negbin, glm.ZeroInflated("1"),
			map[string]float64{"zero:(Intercept)": -inf, "dispersion:(Intercept)": inf}, "not overdispersed"},
		{"none in one level", counted(mixed, few), poisson, glm.ZeroInflated("g"),
			map[string]float64{"zero:gb": -inf}, "no excess zeros in 8 observations"},
		{"all ones", counted(mixed, ones), poisson, glm.Hurdle("g"),
			map[string]float64{"gb": -inf}, "1 for certain in 3"},
		{"no zeros", counted(positive, mixed), poisson, glm.Hurdle("g"),
			map[string]float64{"zero:(Intercept)": -inf, "zero:gb": inf}, "a zero is 0 in 4"},
		{"only zeros", counted(mixed, zeros), poisson, glm.Hurdle("g"),
			map[string]float64{"gb": nan, "zero:gb": inf}, "a zero is 1 in 3"},
		{"logarithmic", counted([]float64{0, 1, 1, 1, 1, 1, 2, 30}, []float64{0, 1, 1, 1, 1, 3, 19}),
			negbin, glm.Hurdle("g"),
			map[string]float64{"(Intercept)": -inf, "dispersion:(Intercept)": -inf}, "logarithmic"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := fit("y ~ g", c.rows, c.family, c.option)
			for j, name := range m.Names() {
				if limit, ok := c.limits[name]; ok {
					assertClose(t, name, []float64{m.Coef()[j], m.StdErr()[j]}, []float64{limit, nan}, 0)
				} else if !(math.Abs(m.Coef()[j]) < 5 && m.StdErr()[j] < 5) {
					t.Errorf("%s is %v ± %v", name, m.Coef()[j], m.StdErr()[j])
				}
			}
			if notes := strings.Join(m.Notes(), " "); !strings.Contains(notes, c.note) {
				t.Errorf("the notes are %q", notes)
			}
			// Each level has its own mean, so at the maximum that is the level's average.
			averages := must(fit("y ~ g", c.rows, family.Gaussian()).Fitted())
			assertClose(t, "the means", must(reloaded(m).PredictTable(c.rows)), averages, 1e-6)
			last, _ := m.Predictor().Predict(nil, []string{"b"})
			assertClose(t, "one record", []float64{last}, averages[len(averages)-1:], 1e-6)
			if !vecFinite(must(m.Residuals(glm.QuantileResidual))) || !vecFinite(column(must(m.Simulate(1)), "sim_1")) {
				t.Error("the residuals or the draws are not finite")
			}
			if _, err := m.ProfileConfInt(0.95); err != nil {
				t.Error(err)
			}
		})
	}
	plain := fit("y ~ g", counted(few, positive), poisson)
	limit := must(plain.Update("~ .", glm.ZeroInflated("1")))
	assertClose(t, "the limit", append(limit.StdErr()[:2], limit.LogLikelihood()),
		append(plain.StdErr(), plain.LogLikelihood()), 1e-7)
}

func vecFinite(values []float64) bool { return !math.IsNaN(0 * floats.Sum(values)) }

func TestAliasingIsJudgedWithinEachPart(t *testing.T) {
	m := fit("visits ~ x + z", visits(), family.Poisson(), glm.Hurdle("~ z + I(2 * z) + x"))
	want := fit("visits ~ x + z", visits(), family.Poisson(), glm.Hurdle("~ z + x"))
	assertClose(t, "coefficients", m.Coef(), slices.Insert(want.Coef(), 5, nan), 1e-8)
	assertClose(t, "predictions", must(m.PredictTable(visits())), must(want.Fitted()), 1e-8)
}

func TestTwoPartErrors(t *testing.T) {
	rows, one := visits(), glm.ZeroInflated("~ 1")
	for pattern, err := range map[string]error{
		`"I\(hits/trials\)", row \d.*quasibinomial`: fitError("I(hits/trials) ~ x", rows, family.Beta()),
		"row \\d.*e-17.* whole counts":              fitError("I(visits + 1e-17) ~ x", rows, family.Poisson(), one),
		"needs whole counts":                        fitError("I(visits / 2) ~ x", rows, family.Poisson(), one),
		"use a hurdle":                              fitError("spend ~ x", rows, family.Gamma(), one),
		"not quasipoisson":                          fitError("visits ~ x", rows, family.QuasiPoisson(), one),
		"give only one": fitError("visits ~ x", rows, family.Poisson(),
			one, glm.Hurdle("1")),
		"family, not poisson": fitError("visits ~ x", rows, family.Poisson(),
			glm.DispersionModel("x")),
		"Firth does not apply": fitError("visits ~ x", rows, family.Poisson(), one, glm.Firth()),
		"Firth does not apply to Update": errorOf(fit("visits ~ x", rows, family.Poisson(), glm.Firth()).
			Update("~ .", one)),
		"Conditional does not apply": fitError("cbind(hits, trials - hits) ~ x", rows, family.Binomial(),
			one, glm.Conditional()),
		"zero formula cannot have a smooth": fitError("visits ~ x", rows, family.Poisson(), glm.Hurdle("s(z)")),
		"dispersion formula cannot have a smooth or monotone": fitError("share ~ x", rows, family.Beta(),
			glm.DispersionModel("increasing(z)")),
		"a random effect does not apply":     fitError("visits ~ x + (1 | site)", rows, family.Poisson(), one),
		"a smooth or monotone term does not": fitError("visits ~ s(x)", rows, family.Poisson(), one),
		"one trial in each row":              fitError("I(hits > 0) ~ x", rows, family.Binomial(), one),
		"every response is zero":             fitError("I(0 * visits) ~ x", rows, family.Poisson(), one),
		"use the quasibinomial family":       errorOf(glm.FitPathTable("share ~ x", rows, family.Beta())),
		"fits row 5 exactly": fitError("y ~ g", counted([]float64{1, 2, 4, 7}, []float64{3}), family.Gaussian(),
			glm.DispersionModel("g")),
	} {
		assertError(t, err, pattern)
	}
}
