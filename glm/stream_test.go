package glm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/streamtest"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// survey has a response of every kind, gaps, and a level that only its last rows have.
func survey(n int) *table.Table {
	rng := rand.New(rand.NewPCG(uint64(n), 8))
	var text strings.Builder
	text.WriteString("x,z,g,site,firm,day,w,f,trials,real,yes,count,cost,class,rank,rare,hits,risk\n")
	for i := range n {
		x, z, g := math.Round(rng.NormFloat64()*1e4)/1e4, 1+rng.ExpFloat64(), rng.IntN(3)
		if i >= n-n/20 {
			g = 3
		}
		eta := 0.5*x - 0.2*z + 0.3*float64(g)
		draw := func(p float64) int { return int(rng.Float64() + p) }
		count := math.Floor(rng.ExpFloat64() * math.Exp(eta+1))
		xText, label := fmt.Sprint(x), string(rune('a'+g))
		if i%37 == 5 {
			xText = ""
		}
		if i%41 == 7 {
			label = "NA"
		}
		fmt.Fprintf(&text, "%s,%v,%s,s%d,%d.5,2024-%02d-%02d,%d,%d,4,%v,%d,%v,%v,%c,%d,%d,%d,%d\n",
			xText, z, label, rng.IntN(40), rng.IntN(12), 1+rng.IntN(12), 1+rng.IntN(28),
			rng.IntN(4), 1+rng.IntN(3), eta+rng.NormFloat64(), draw(1/(1+math.Exp(-eta))), count,
			count*rng.ExpFloat64(),
			'p'+rng.IntN(3),
			min(3, max(0, int(eta+2*rng.Float64()+1))), draw(0.4)*min(g, 1)*min(3-g, 1), draw(0.5)+draw(0.3),
			max(draw(0.5), g/3))
	}
	return must(table.ReadCSV(strings.NewReader(text.String())))
}

// splitFits fits in random chunks, and then as four ranks, one of which has no rows.
func splitFits(
	text string, t *table.Table, fam family.Family, options ...glm.Option,
) (models []*glm.Model, errs []error) {
	rng, n := rand.New(rand.NewPCG(uint64(len(text)), 1)), t.Rows()
	cuts := []int{0, 1, 1, n}
	for range 6 {
		cuts = append(cuts, rng.IntN(n))
	}
	slices.Sort(cuts)
	m, err := glm.FitTable(text, streamtest.Chunks(t, cuts...), fam, options...)
	shares, ranks := [][]int{nil, cuts[:5], cuts[4:7], cuts[6:]}, make([]*glm.Model, 4)
	ranksErr := streamtest.Together(len(shares), func(ctx context.Context, rank int) (err error) {
		ranks[rank], err = glm.FitTable(text, streamtest.Chunks(t, shares[rank]...), fam,
			append(slices.Clip(options), glm.Context(ctx))...)
		return err
	})
	return []*glm.Model{m, ranks[0], ranks[3]}, []error{err, ranksErr, ranksErr}
}

func assertSameModel(t *testing.T, got, want *glm.Model, rows *table.Table) {
	t.Helper()
	if !slices.Equal(got.Names(), want.Names()) || withoutLines(got.Notes()) != withoutLines(want.Notes()) {
		t.Fatalf("got %v, want %v", got, want)
	}
	figures := func(m *glm.Model) []float64 {
		return []float64{
			m.Deviance(), m.NullDeviance(), m.LogLikelihood(), m.Dispersion(), m.Family().Parameter().Value,
			float64(m.NumObs()),
			float64(m.NumDropped()),
		}
	}
	assertClose(t, "coefficients", got.Coef(), want.Coef(), 1e-8)
	assertClose(t, "errors", got.StdErr(), want.StdErr(), 1e-8)
	assertClose(t, "figures", figures(got), figures(want), 1e-8)
	if !want.Family().IsCategorical() {
		assertClose(t, "predictions", must(got.PredictTable(rows)), must(want.PredictTable(rows)), 1e-8)
	}
}

func TestAnySplitOfTheRowsGivesTheFitInMemory(t *testing.T) {
	type options = []glm.Option
	cases := []struct {
		formula string
		family  family.Family
		options options
	}{
		{"real ~ x * g + z", family.Gaussian(), options{glm.Weights("w")}},
		{"real ~ . - day - class", family.Gaussian(), options{glm.Frequencies("f")}},
		{"real ~ ns(x, 4) + bs(z, df = 6) + poly(firm, 3) + scale(w) + cut(z, 3) + I(x > median(x))", family.Gaussian(),
			options{glm.Frequencies("f")}},
		{"real ~ as.Date(day) + factor(firm) + ordered(g) + ifelse(x > 0, 'up', 'down') + cut(z, c(1, 2, 4))",
			family.Gaussian(), nil},
		{"real ~ x + I(2 * x) + g + z", family.Gaussian(),
			options{glm.Levels("g", "d", "c", "b", "a"), glm.Robust("HC1")}},
		{"real ~ x + z", family.Gaussian(), options{glm.NeweyWest(3)}},
		{"real ~ x + z", family.Gaussian(), options{glm.PriorSD(0.1)}},
		{"yes ~ x + g + site", family.Binomial(), options{glm.Robust("HC3")}},
		{"yes ~ x + g", family.Binomial().WithLink(link.Probit()),
			options{glm.Cluster("site", "firm"), glm.Solver("lbfgs")}},
		{"cbind(hits, trials - hits) ~ x:g", family.QuasiBinomial(), options{glm.Cluster("firm")}},
		{"rare ~ x + g", family.Binomial(), nil},
		{"rare ~ x + g", family.Binomial(), options{glm.Firth()}},
		{"I(x > 0 | x == 0 & yes) ~ round(x) + z", family.Binomial(), nil},
		{"risk ~ g", family.Binomial().WithLink(link.Log()), nil},
		{"count ~ x + g + offset(log(z))", family.Poisson(), options{glm.Offset("w"), glm.Robust("HC2")}},
		{"count ~ x + g", family.NegativeBinomial(), options{glm.Weights("w")}},
		{"cost ~ x + g", family.Tweedie(), nil},
		{"cost ~ x + g", family.Gamma().WithLink(link.Log()),
			options{glm.Hurdle("~ x + g"), glm.DispersionModel("~ z")}},
		{"I(count * yes) ~ x + g", family.NegativeBinomial(), options{glm.ZeroInflated("~ x"), glm.Cluster("site")}},
		{"I(hits * rare) ~ x + g", family.Poisson(), options{glm.Hurdle("~ g"), glm.Frequencies("f")}},
		{"z ~ x + g", family.Gamma(), nil},
		{"z ~ x + g", family.InverseGaussian().WithLink(link.Log()), nil},
		{"class ~ x + g", family.Multinomial(), options{glm.Cluster("site")}},
		{"rank ~ x + g", family.Ordinal(), options{glm.Weights("w"), glm.Robust("HC0")}},
		{"yes ~ x * g + z + site", family.Binomial(), options{glm.ElasticNet(0.01, 0.7), glm.Weights("w")}},
		{"class ~ x + g + z", family.Multinomial(), options{glm.ElasticNet(0.01, 0.5)}},
	}
	for _, n := range []int{500, 30_000} {
		rows := survey(n)
		for _, c := range cases {
			t.Run(fmt.Sprint(n, " ", c.formula), func(t *testing.T) {
				if n > 1000 && c.family.Parameter().Name == "power" {
					t.Skip("it takes seconds, and goes through the same code as the small one")
				}
				want := fit(c.formula, rows, c.family, c.options...)
				models, errs := splitFits(c.formula, rows, c.family, c.options...)
				for k, m := range models {
					assertSameModel(t, must(m, errs[k]), want, rows)
				}
			})
		}
	}
}

func TestAStreamFailsAsMemoryDoes(t *testing.T) {
	rows := survey(70_000) // The separation LP takes only a sample of so many candidates.
	for text, fam := range map[string]family.Family{
		"I(x > 0.1) ~ x + z":             family.Binomial(),
		"cut(x, c(-9, 0, 1, 9)) ~ x + z": family.Multinomial(),
		"yes ~ log(9 - z)":               family.Binomial(),
		"trials ~ x":                     family.Binomial(),
		"real ~ day":                     family.Gaussian(),
		"real ~ nope":                    family.Gaussian(),
		"class ~ x":                      family.Ordinal(),
		"I(0 * x) ~ z":                   family.Poisson(),
	} {
		want := fitError(text, rows, fam)
		_, errs := splitFits(text, rows, fam)
		if want == nil || errs[0] == nil || errs[1] == nil || withoutLines(errs[0]) != withoutLines(want) {
			t.Errorf("%s: got %v, want %v", text, errs, want)
		}
	}
}

// withoutLines drops what only rows from CSV can say.
func withoutLines(message any) string {
	return regexp.MustCompile(` \(line \d+\)`).ReplaceAllString(fmt.Sprint(message), "")
}

func TestAStreamedPathIsThatInMemory(t *testing.T) {
	rows := survey(2000)
	const text = "real ~ (x + z + w) * site * I(f > 1) + g" // enough columns for screening
	grid := glm.LambdaGrid(8, 0.1)
	want := must(glm.FitPathTable(text, rows, family.Gaussian(), grid, glm.Tolerance(1e-18)))
	got := must(glm.FitPathTable(text, streamtest.Chunks(rows, 0, 700, 2000), family.Gaussian(), grid,
		glm.Tolerance(1e-18)))
	assertClose(t, "lambdas", got.Lambdas(), want.Lambdas(), 1e-10)
	assertClose(t, "deviances", got.Deviance(), want.Deviance(), 1e-8)
	if _, err := got.Model(0.1); !errors.Is(err, glm.ErrNoRows) {
		t.Errorf("got %v", err)
	}
}

func TestAnOpenSpoolServesFurtherFits(t *testing.T) {
	const text = "count ~ x * g + offset(log(z))"
	rows, levels := survey(600), glm.Levels("g", "b", "a", "c", "d")
	spool := must(table.NewSpool(context.Background(), streamtest.Chunks(rows, 0, 100, 590, 600)))
	defer spool.Close()
	got, want := must(glm.FitTable(text, spool, family.Poisson(), levels)), fit(text, rows, family.Poisson(), levels)

	deviances := func(table *glm.DevianceTable) []float64 {
		return each(table.Terms, func(term glm.TermTest) float64 { return term.Deviance })
	}
	widths := func(intervals []glm.Interval) []float64 {
		return each(intervals, func(i glm.Interval) float64 { return i.Upper - i.Lower })
	}
	assertClose(t, "anova", deviances(must(got.Anova())), deviances(must(want.Anova())), 1e-8)
	assertClose(t, "drop", deviances(must(got.DropOne())), deviances(must(want.DropOne())), 1e-8)
	assertClose(t, "profile", widths(must(got.ProfileConfInt(0.9))), widths(must(want.ProfileConfInt(0.9))), 1e-8)
	assertClose(t, "effects", effectResults(must(got.Margins())), effectResults(must(want.Margins())), 1e-8)
	assertSameModel(t, must(got.WithCovariance(glm.Cluster("site"))),
		must(want.WithCovariance(glm.Cluster("site"))), rows)
	assertSameModel(t, must(got.Update("~ . + firm")), must(want.Update("~ . + firm")), rows)

	_, err := got.Diagnostics()
	assertError(t, err, "influence needs all rows in memory")
	_, err = must(glm.FitTable(text, streamtest.Chunks(rows, 0, 600), family.Poisson())).Anova()
	assertError(t, err, "fit a table.Spool")
}

func TestAFileThatChangesDuringAFitIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	must(0, os.WriteFile(path, []byte("y,x\n1,1\n3,2\n2,3\n"), 0o600))
	_, err := glm.FitTable("y ~ x", table.Files(path), family.Poisson(), glm.Progress(func(glm.Iteration) {
		must(0, os.WriteFile(path, []byte("y,x\n"), 0o600))
	}))
	if !errors.Is(err, table.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

// A saturated Gaussian model has the mean of each cell as its prediction, and σ²/n as that mean's variance.
func TestALargeFactorCrossedWithASmallOneStreamsInSparseForm(t *testing.T) {
	const agents, regions, repeats = 4000, 4, 3 // As dense columns, these would be past the limit.
	rng := rand.New(rand.NewPCG(4, 9))
	var agent, region []string
	var y, means []float64
	squares := 0.0
	for cell := range agents * regions {
		values := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		mean := floats.Sum(values) / repeats
		for _, value := range values {
			agent, region = append(agent, fmt.Sprint("a", cell/regions)), append(region, fmt.Sprint("r", cell%regions))
			y, means = append(y, value), append(means, mean)
			squares += (value - mean) * (value - mean)
		}
	}
	rows := must(table.New(table.TextColumn("agent", agent), table.TextColumn("region", region),
		table.NumberColumn("y", y)))
	meanError := math.Sqrt(squares / (agents * regions * (repeats - 1)) / repeats)
	for _, formula := range []string{"y ~ agent * region", "y ~ region * agent"} {
		for _, source := range []table.Source{rows, streamtest.Chunks(rows, 0, 1000, 30_001, len(y))} {
			m := must(glm.FitTable(formula, source, family.Gaussian()))
			assertClose(t, "predictions", must(m.PredictTable(rows)), means, 1e-8)
			errors := m.StdErr()
			assertClose(t, "errors", []float64{errors[0], errors[1], errors[len(errors)-1]},
				[]float64{meanError, math.Sqrt2 * meanError, 2 * meanError}, 1e-8)
		}
	}
}
