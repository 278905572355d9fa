package glm_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

func TestUpdateLeavesTheOriginalAsItIs(t *testing.T) {
	m := fit("plants ~ rain + slope + soil", plots(), family.Poisson(), glm.ElasticNet(0.1, 1),
		glm.Subset("rain > 600"))
	state := func() string {
		return fmt.Sprint(string(must(m.MarshalJSON())), must(m.CrossValidate(3)).Folds, must(m.Update("~ .")).Coef())
	}
	want := state()
	must(m.Update("~ .", glm.ElasticNet(5, 0.5), glm.PenaltyFactor("rain", 0), glm.Subset("slope < 2")))
	if got := state(); got != want {
		t.Errorf("the model was\n%s\nand is\n%s", want, got)
	}
}

func TestUpdateKeepsOrRemovesOffsetsAsTold(t *testing.T) {
	data := csv("y,x,t,u 1,0,1,2 3,0,3,2 0,1,0,2 6,1,2,1") // the third row has no exposure
	with := func(text string, options ...glm.Option) *glm.Model {
		return fit(text, data, family.Poisson(), options...)
	}
	exposed, shifted := with("y ~ x", glm.Exposure("t")), with("y ~ x", glm.Offset("u"))
	for name, pair := range map[string][2]*glm.Model{
		"no exposure":       {must(exposed.Update("~ . - offset(log(t))")), with("y ~ x")},
		"the same exposure": {must(exposed.Update("~ 1")), with("y ~ 1", glm.Exposure("t"))},
		"another exposure":  {must(exposed.Update("~ .", glm.Exposure("u"))), with("y ~ x + offset(log(u))")},
		"no offset":         {must(must(shifted.Update("~ . - offset(u)")).Update("~ x")), with("y ~ x")},
		"the same offset":   {must(must(shifted.Update("~ 1")).Update("~ x")), shifted},
	} {
		assertClose(t, name, results(pair[0]), results(pair[1]), exact)
	}
}

// laterResults has the methods that go back to the training rows.
var laterResults = map[string]func(m *glm.Model) (string, error){
	"Update":        func(m *glm.Model) (string, error) { return printed(m.Update("~ .")) },
	"Step":          func(m *glm.Model) (string, error) { return printed(m.Step()) },
	"Margins":       func(m *glm.Model) (string, error) { return printed(m.Margins()) },
	"Grid":          func(m *glm.Model) (string, error) { return printed(m.Grid(glm.Over("x2"))) },
	"Anova":         func(m *glm.Model) (string, error) { return printed(m.Anova()) },
	"Bootstrap":     func(m *glm.Model) (string, error) { return printed(m.Bootstrap(5)) },
	"CrossValidate": func(m *glm.Model) (string, error) { return printed(m.CrossValidate(3)) },
	"Residuals":     func(m *glm.Model) (string, error) { return printed(m.Residuals(glm.PearsonResidual)) },
	"Robust":        func(m *glm.Model) (string, error) { return printed(m.WithCovariance(glm.Robust("HC3"))) },
}

func TestAReusedSliceChangesNoResult(t *testing.T) {
	f := newFixture()
	// An option copies its slice. A table borrows it, so there ErrChanged may stand for the result.
	byOption := func(option func([]float64) glm.Option) func([]float64) *glm.Model {
		return func(v []float64) *glm.Model { return fit(fixtureFormula, f.rows, family.Poisson(), option(v)) }
	}
	byColumn := func(text string, options ...glm.Option) func([]float64) *glm.Model {
		return func(v []float64) *glm.Model {
			return fit(text, must(f.rows.With(table.NumberColumn("v", v))), family.Poisson(), options...)
		}
	}
	for name, fitted := range map[string]func([]float64) *glm.Model{
		"WeightValues": byOption(glm.WeightValues), "FrequencyValues": byOption(glm.FrequencyValues),
		"OffsetValues": byOption(glm.OffsetValues), "ClusterValues": byOption(glm.ClusterValues),
		"weights":     byColumn(fixtureFormula, glm.Weights("v")),
		"frequencies": byColumn(fixtureFormula, glm.Frequencies("v")),
		"offset":      byColumn(fixtureFormula, glm.Offset("v")),
		"exposure":    byColumn(fixtureFormula, glm.Exposure("v")),
		"clusters":    byColumn(fixtureFormula, glm.Cluster("v")),
		"subset":      byColumn(fixtureFormula, glm.Subset("v > 2")),
		"response":    byColumn("v ~ x1 + x2"),
		"predictor":   byColumn("y ~ x2 + v"),
		"transformed": byColumn("y ~ x2 + log(v)"),
		"factor":      byColumn("y ~ x2 + factor(v)"),
		"matrix": func(v []float64) *glm.Model {
			return must(glm.FitMatrix(f.x.Slice(0, fixtureRows, 0, 2), v, family.Poisson()))
		},
	} {
		reused := slices.Clone(oneToTen)
		m, untouched := fitted(reused), fitted(oneToTen)
		for row := range reused {
			reused[row] = float64(1 + row%10)
		}
		for method, result := range laterResults {
			want, _ := result(untouched)
			got, err := result(m)
			refused := errors.Is(err, glm.ErrChanged) && !strings.HasSuffix(name, "Values")
			if got != want && !refused {
				t.Errorf("%s, %s: got %s and the error %v, want %s", name, method, got, err, want)
			}
		}
	}
}

func TestAPathNoticesChangedPredictors(t *testing.T) {
	f := newFixture()
	path := must(glm.FitPathMatrix(f.x, f.y, family.Poisson()))
	f.x.Set(3, 0, 9)
	if _, err := path.Model(0.1); !errors.Is(err, glm.ErrChanged) {
		t.Errorf("got the error %v", err)
	}
}

func TestProgressEndsWithTheFit(t *testing.T) {
	var reports atomic.Int64
	m := fit("plants ~ rain + soil", plots(), family.Poisson(), glm.ElasticNet(0.1, 1),
		glm.Progress(func(glm.Iteration) { reports.Add(1) }))
	during := reports.Load()
	must(m.CrossValidate(5))
	must(m.Update("~ . + slope"))
	if during == 0 || reports.Load() != during {
		t.Errorf("%d reports during the fit, and %d in all", during, reports.Load())
	}
}

func TestOptionsCopyTheirListsWhenTheyAreMade(t *testing.T) {
	numbers, names := []float64{0.5, 0.25}, []string{"soil"}
	lambdas, over, by, variables := glm.Lambdas(numbers...), glm.Over("slope", numbers...), glm.By(names...),
		glm.Variables(names...)
	clear(numbers)
	clear(names)
	const text = "plants ~ slope + soil"
	m, want := fit(text, plots(), family.Poisson()), []float64{0.5, 0.25}
	assertClose(t, "the lambdas", must(glm.FitPathTable(text, plots(), family.Poisson(), lambdas)).Lambdas(), want, 0)
	assertClose(t, "the grid",
		each(must(m.Grid(over)).Points, func(p glm.GridPoint) float64 { return p.Values[0] }), want, 0)
	if _, err := m.Margins(by, variables); err != nil {
		t.Error(err)
	}
}

// Three options leave room in the list of those that were given, which each call must not append to.
func TestAPathGivesModelsConcurrently(t *testing.T) {
	path := must(glm.FitPathTable("plants ~ slope + rain", plots(), family.Poisson(),
		glm.Alpha(0.5), glm.Lambdas(0.5, 0.05), glm.MaxIterations(100)))
	var group sync.WaitGroup
	for k, lambda := range path.Lambdas() {
		group.Go(func() { assertClose(t, "the coefficients", must(path.Model(lambda)).Coef(), path.Coef()[k], 1e-4) })
	}
	group.Wait()
}
