package main

import (
	"bufio"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/report"
	"github.com/goglm/goglm/table"
)

var featureRows = flag.String("rows", "100,1000000", "the sizes at which to time each feature")

// policies are realistic rows: missing values, weights, a small factor,
// and one with a level for every 500 rows, up to 2,003.
type policies struct {
	csv    string
	table  *table.Table
	frame  func() dataframe.DataFrame
	matrix func() *mat.Dense
}

var matrixColumns = []string{"age", "value", "score", "years"}

func drawPolicies(b *testing.B, n int) *policies {
	p, rng := &policies{csv: filepath.Join(b.TempDir(), "policies.csv")}, rand.New(rand.NewPCG(*benchSeed, 9))
	setRows := max(5, n/500_000) // A factor has at most a million levels.
	file := must(os.Create(p.csv))
	w := bufio.NewWriter(file)
	must(w.WriteString("age,value,score,years,region,agent,w,lapsed,claims,cost,size,grade,set\n"))
	for row := range n {
		age, value, score := 18+rng.IntN(70), math.Exp(9+rng.NormFloat64()/2), rng.NormFloat64()
		region, agent := rng.IntN(4), rng.IntN(3+min(n/500, 2000))
		eta := math.Sin(float64(age)/20)/2 + 0.3*score + 0.1*float64(region) + math.Sin(float64(agent))/5
		claims, scoreText := math.Floor(rng.ExpFloat64()*math.Exp(eta)), strconv.FormatFloat(score, 'f', 4, 64)
		if rng.IntN(50) == 0 {
			scoreText = "NA"
		}
		must(fmt.Fprintf(w, "%d,%.2f,%s,%.3f,%s,A%d,%d,%d,%v,%.2f,%.3f,%d,%d\n",
			age, value, scoreText, 0.1+rng.Float64(), []string{"north", "east", "south", "west"}[region],
			agent, 1+rng.IntN(3), int(rng.Float64()+1/(1+math.Exp(0.5-eta))),
			claims, claims*500*rng.ExpFloat64(), 0.01+math.Exp(eta)*rng.ExpFloat64(),
			min(3, int(max(0, eta/2+4*rng.Float64()-0.2))), row/setRows))
	}
	must(0, w.Flush())
	must(0, file.Close())
	p.table = must(table.ReadFiles([]string{p.csv}))
	p.frame = sync.OnceValue(p.table.Gota)
	p.matrix = sync.OnceValue(func() *mat.Dense {
		x := mat.NewDense(n, len(matrixColumns), nil)
		for j, name := range matrixColumns {
			x.SetCol(j, p.column(name))
		}
		return x
	})
	return p
}

func (p *policies) column(name string) []float64 { return table.ReadAll(must(p.table.NumbersOf(name))) }

// A feature is a model, and perhaps work that follows its fit. Only that work is then timed,
// except through the command, which also has to fit.
type feature struct {
	name, formula string
	family        family.Family
	options       []glm.Option
	command       string // the subcommand and its flags
	work          func(m *glm.Model, p *policies, route string) (any, error)
}

func onModel[T any](work func(*glm.Model) (T, error)) func(*glm.Model, *policies, string) (any, error) {
	return func(m *glm.Model, _ *policies, _ string) (any, error) { return work(m) }
}

func features() []feature {
	const terms = " ~ ns(age, 4) + log(value) + score * region"
	binomial, with := family.Binomial(), func(options ...glm.Option) []glm.Option { return options }
	after := func(name, command string, work func(*glm.Model, *policies, string) (any, error)) feature {
		return feature{name, "lapsed" + terms, binomial, nil, command, work}
	}
	return []feature{
		{"gaussian", "size" + terms, family.Gaussian(), nil, "fit", nil},
		{"logistic", "lapsed" + terms, binomial, nil, "fit", nil},
		{"probit", "lapsed" + terms, binomial.WithLink(link.Probit()), nil, "fit", nil},
		{"levels", "claims" + terms + " + agent + offset(log(years))", family.Poisson(), nil, "fit", nil},
		{"crossed", "claims ~ poly(age, 2) + score + region * agent", family.Poisson(), nil, "fit", nil},
		{"slopes", "claims ~ score * agent", family.Poisson(), nil, "fit", nil},
		{"gamma", "size" + terms, family.Gamma().WithLink(link.Log()), nil, "fit", nil},
		{"negbin", "claims" + terms, family.NegativeBinomial(), nil, "fit", nil},
		{"tweedie", "cost" + terms, family.Tweedie().WithPower(1.5), nil, "fit --power 1.5", nil},
		{"power", "cost" + terms, family.Tweedie(), nil, "fit", nil},
		{"multinomial", "grade" + terms, family.Multinomial(), nil, "fit", nil},
		{"ordinal", "grade" + terms, family.Ordinal(), nil, "fit", nil},
		{"firth", "lapsed" + terms, binomial, with(glm.Firth()), "fit --firth", nil},
		{"prior", "lapsed" + terms + " + agent", binomial, with(glm.PriorSD(1)), "fit --prior-sd 1", nil},
		{"lasso", "lapsed" + terms + " + agent", binomial, with(glm.ElasticNet(0.001, 1)), "fit --lambda 0.001", nil},
		{"hc3", "lapsed" + terms, binomial, with(glm.Robust("HC3")), "fit --cov HC3", nil},
		{"cluster", "lapsed" + terms, binomial, with(glm.Cluster("agent")), "fit --cluster agent", nil},
		{"neweywest", "lapsed" + terms, binomial, with(glm.NeweyWest(5)), "fit --newey-west 5", nil},
		{"absorbed", "claims" + terms + " | agent + grade", family.Poisson(), nil, "fit", nil},
		{"conditional", "lapsed" + terms + " | set", binomial, with(glm.Conditional()), "fit --conditional", nil},
		{"mixed", "lapsed" + terms + " + (1 | agent)", binomial, nil, "fit", nil},
		{"smooth", "lapsed ~ s(age) + s(value) + score * region", binomial, nil, "fit", nil},
		{"zeroinflated", "claims" + terms, family.Poisson(), with(glm.ZeroInflated("~ score")),
			"fit --zero-inflated ~score", nil},
		{"hurdle", "claims" + terms, family.Poisson(), with(glm.Hurdle("~ score")), "fit --hurdle ~score", nil},
		{"dispersion", "size" + terms, family.Gamma().WithLink(link.Log()), with(glm.DispersionModel("~ score")),
			"fit --dispersion ~score", nil},
		after("path", "path --folds 0", func(m *glm.Model, p *policies, route string) (any, error) {
			switch route {
			case "gota":
				return glm.FitPath(m.Formula(), p.frame(), binomial)
			case "matrix":
				return glm.FitPathMatrix(p.matrix(), p.column("lapsed"), binomial)
			}
			return glm.FitPathTable(m.Formula(), p.table, binomial)
		}),
		after("predict", "predict", func(m *glm.Model, p *policies, route string) (any, error) {
			switch route {
			case "gota":
				return m.PredictIntervals(p.frame())
			case "matrix":
				return m.PredictMatrix(p.matrix())
			}
			return m.PredictTableIntervals(p.table)
		}),
		after("anova", "anova", onModel(func(m *glm.Model) (any, error) { return m.Anova() })),
		after("profile", "fit --ci profile", onModel(func(m *glm.Model) (any, error) {
			return m.ProfileConfInt(0.95)
		})),
		after("diagnose", "diagnose", onModel((*glm.Model).Diagnostics)),
		after("margins", "margins", onModel(func(m *glm.Model) (any, error) { return m.Margins() })),
		after("grid", "margins --over age",
			onModel(func(m *glm.Model) (any, error) { return m.Grid(glm.Over(m.Variables()[0])) })),
		after("report", "fit --report report.html", onModel(func(m *glm.Model) (any, error) { return report.HTML(m) })),
		after("pairs", "margins --pairs region", onModel(func(m *glm.Model) (any, error) {
			if !slices.Contains(m.Variables(), "region") { // A matrix has no factor.
				return m.Margins()
			}
			return m.Margins(glm.Pairs("region"))
		})),
		after("relativities", "fit --relativities", onModel(func(m *glm.Model) (any, error) {
			return m.Relativities()
		})),
		after("roc", "", onModel((*glm.Model).ROC)),
		after("simulate", "", onModel(func(m *glm.Model) (any, error) { return m.Simulate(2) })),
		after("bootstrap", "", onModel(func(m *glm.Model) (any, error) { return m.Bootstrap(20) })),
		after("validate", "", onModel(func(m *glm.Model) (any, error) { return m.CrossValidate(5) })),
		after("step", "", onModel(func(m *glm.Model) (any, error) { return m.Step() })),
	}
}

// fitter prepares a route. A matrix has only the numeric columns, and an option that names a column is left out.
func (f feature) fitter(p *policies, route string) fitter {
	options := append(slices.Clip(f.options), glm.Weights("w"))
	switch route {
	case "gota":
		df := p.frame()
		return func() (*glm.Model, error) { return glm.Fit(f.formula, df, f.family, options...) }
	case "table":
		return func() (*glm.Model, error) { return glm.FitTable(f.formula, p.table, f.family, options...) }
	}
	x, y := p.matrix(), p.column(strings.Fields(f.formula)[0])
	options = []glm.Option{glm.WeightValues(p.column("w"))}
	if f.name != "cluster" {
		options = append(options, f.options...)
	}
	return func() (*glm.Model, error) { return glm.FitMatrix(x, y, f.family, options...) }
}

// BenchmarkFeature times every feature through every interface, on data that no other benchmark has.
func BenchmarkFeature(b *testing.B) {
	program := filepath.Join(b.TempDir(), "glm.exe")
	must(exec.Command("go", "build", "-o", program, "../cmd/glm").Output())
	for rows := range strings.SplitSeq(*featureRows, ",") {
		b.Run(rows, func(b *testing.B) {
			p := drawPolicies(b, must(strconv.Atoi(rows)))
			for _, f := range features() {
				b.Run(f.name, func(b *testing.B) {
					for _, route := range f.routes() {
						b.Run(route, func(b *testing.B) { f.inProcess(b, p, route) })
					}
					if f.command != "" {
						b.Run("command", func(b *testing.B) { f.byCommand(b, p, program) })
					}
					if f.work == nil && !slices.Contains([]string{"absorbed", "conditional", "mixed"}, f.name) {
						b.Run("stream", func(b *testing.B) { f.byCommand(b, p, program, "--stream") })
					}
				})
			}
		})
	}
}

// routes leaves out the matrix where it cannot express the model.
func (f feature) routes() []string {
	needFormula := []string{
		"absorbed", "conditional", "mixed", "smooth", "zeroinflated", "hurdle", "dispersion", "crossed", "slopes",
	}
	if slices.Contains(needFormula, f.name) {
		return []string{"gota", "table"}
	}
	return []string{"gota", "table", "matrix"}
}

func (f feature) inProcess(b *testing.B, p *policies, route string) {
	fit := f.fitter(p, route)
	b.ReportAllocs()
	for b.Loop() {
		if f.work == nil {
			_ = must(fit()).String()
			continue
		}
		b.StopTimer()
		m := must(fit())
		b.StartTimer()
		must(f.work(m, p, route))
	}
}

func (f feature) byCommand(b *testing.B, p *policies, program string, flags ...string) {
	words := strings.Fields(f.command)
	args := slices.Concat(words, flags, []string{
		f.formula, p.csv, "--family", f.family.Name(), "--link", f.family.Link().Name(), "--weights", "w",
	})
	if words[0] == "predict" {
		args = []string{"predict", filepath.Join(b.TempDir(), "model.json"), p.csv, "--interval"}
		must(0, must(f.fitter(p, "table")()).Save(args[1]))
	}
	for b.Loop() {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stderr = filepath.Dir(p.csv), new(strings.Builder)
		if err := cmd.Run(); err != nil {
			b.Fatal(err, cmd.Stderr)
		}
	}
}

// BenchmarkStreamedSplines times a fit with a spline in memory, and from a spool of the same rows.
func BenchmarkStreamedSplines(b *testing.B) {
	p := drawPolicies(b, int(*benchSize*1e6))
	spool := must(table.NewSpool(b.Context(), table.Files(p.csv)))
	defer spool.Close()
	for name, source := range map[string]table.Source{"memory": p.table, "spool": spool} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				const formula = "lapsed ~ ns(age, 4) + log(value) + score * region"
				_ = must(glm.FitTable(formula, source, family.Binomial(), glm.Weights("w"))).String()
			}
		})
	}
}
