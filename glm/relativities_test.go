package glm_test

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// A rating engine looks up each term's cell and multiplies. That must give the model's own prediction.
func TestRelativitiesMultiplyToThePrediction(t *testing.T) {
	data := plots()
	area, slope := column(data, "area"), column(data, "slope")
	labelAt := func(factor string, row int) string {
		for _, name := range []string{"soil", "copies", "seeds"} {
			if strings.Contains(factor, name) {
				c := must(data.Column(name)).AsText()
				return c.Levels[c.Codes[row]-1]
			}
		}
		return map[bool]string{false: "(0,750]", true: "(750,2e+03]"}[column(data, "rain")[row] > 750]
	}
	for _, terms := range []string{
		"soil * factor(copies) + slope", "0 + soil + soil:slope", "C(soil, contr.sum) * ordered(copies)",
		"ns(seeds, 3) * soil", "s(seeds, k = 4) + increasing(factor(copies))",
		"cut(rain, c(0, 750, 2000)) + poly(seeds, 2)",
		"slope | soil + copies", "slope + (1 | soil) + (1 | copies)", "s(seeds, k = 4) + (1 | soil) + (1 | copies)",
	} {
		m := fit("plants ~ "+terms, data, family.Poisson(), glm.Exposure("area"))
		rating := must(m.Relativities())
		means, exposures := make([]float64, data.Rows()), make([]float64, len(rating.Rows))
		for row := range means {
			means[row] = area[row] * rating.Base.Estimate
			for k, r := range rating.Rows {
				matches := slices.EqualFunc(r.Factors, r.Levels, func(f, level string) bool {
					return labelAt(f, row) == level
				})
				if matches {
					means[row] *= math.Pow(r.Estimate, map[string]float64{"": 1, "slope": slope[row]}[r.PerUnit])
					exposures[k] += area[row]
				}
			}
		}
		assertClose(t, terms, means, must(m.PredictTable(data)), 1e-10)
		assertClose(t, terms, each(rating.Rows, func(r glm.Relativity) float64 { return r.Exposure }), exposures, 1e-12)
		if !json.Valid(must(json.Marshal(rating))) {
			t.Errorf("%s: the JSON is not valid", terms)
		}
	}
}

// The rates are 2 and 12/2, and the log of their ratio has the variance 1/4 + 1/12.
func TestRelativitiesHaveTheBaseLevelAndIntervals(t *testing.T) {
	data := csv("y,g,e 1,=a,1 3,=a,1 12,b,2 0,c,5")
	spool := must(table.NewSpool(t.Context(), data))
	defer spool.Close()
	for _, source := range []table.Source{data, spool} {
		rating := must(must(glm.FitTable("y ~ g", source, family.Poisson(), glm.Exposure("e"))).Relativities())
		b, reach := rating.Rows[1], math.Exp(1.959964*math.Sqrt(1.0/3))
		assertClose(t, "b", []float64{rating.Base.Estimate, b.Estimate, b.Lower, b.Upper, b.Exposure},
			[]float64{2, 3, 3 / reach, 3 * reach, 2}, exact)
		assertError(t, errors.New(glm.CSV(rating)),
			`^Factor,Level,Per unit of,Base level,Exposure,Relativity,2.5 %,97.5 %
\(base\),,,false,9,.*\ng,'=a,,true,2,1,1,1\n.*\ng,c,,false,5,0,NA,NA\n$`)
	}
	assertError(t, errorOf(fit("y ~ g", data, family.Gaussian()).Relativities()), "use the log link")
	surface := must(fit("plants ~ soil + te(rain, slope, k = 3)", plots(), family.Poisson()).Relativities())
	assertError(t, errors.New(surface.String()), `have no table: te\(rain`)
}

func TestRestrictedLikelihoodsStandSideBySideOnlyIfTheyCompare(t *testing.T) {
	trees := must(datasets.Table("sitka"))
	summary := func(formula string, options ...glm.Option) *glm.Summary {
		return fit(formula, trees, family.Gaussian(), options...).Summary()
	}
	const small, large = "size ~ Time + (1 | tree)", "size ~ Time + treat + (1 | tree)"
	for _, c := range []struct {
		a, b     *glm.Summary
		compares bool
	}{
		{summary(small), summary("size ~ Time + (Time | tree)"), true},
		{summary(small, glm.ML()), summary(large, glm.ML()), true},
		{summary(small), summary(large), false},
		{summary(small), summary("size ~ Time"), false},
	} {
		text := must(glm.SideBySide(c.a, c.b)).String()
		if strings.Contains(text, "\nAIC") != c.compares || strings.Contains(text, "--ml") == c.compares {
			t.Errorf("the likelihoods compare: %v, but the table is\n%s", c.compares, text)
		}
	}
}

// Each mean of two rows has the variance 2/2, and their difference twice that.
func TestModelsSideBySide(t *testing.T) {
	data := csv("y,g 1,a 3,a 11,b_c 13,b_c")
	models := must(glm.SideBySide(fit("y ~ 1", data, family.Gaussian()).Summary(),
		must(fit("y ~ g", data, family.Gaussian()).Summary().WithConfInt(0.95))))
	models.Headings = []string{"50%"}
	for text, pattern := range map[string]string{
		models.String():   `\(Intercept\) +7.00 +2.00\n +\(2.94\) +\[-2.30, 6.30\]\ngb_c +10.0\*\n(?s:.*)ions +4 +4\n`,
		glm.LaTeX(models): `& 50\\% & \(2\) (?s:.*)gb\\_c &  & 10.0\*`,
		glm.CSV(models):   `^Model,Name,Estimate,.*\n50%,\(Intercept\),.*\n\(2\),.*\n\(2\),gb_c,.*\n$`,
	} {
		assertError(t, errors.New(text), pattern)
	}
	assertError(t, errorOf(glm.SideBySide()), "needs the summary")
}
