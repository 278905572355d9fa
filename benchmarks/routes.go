package main

import (
	"path/filepath"
	"strings"

	"github.com/goglm/goglm/benchmarks/harness"
	"github.com/goglm/goglm/benchmarks/workload"
	"github.com/goglm/goglm/glm"
)

// A fitter fits a model to data that are ready in some format.
type fitter func() (*glm.Model, error)

// A route is one of the library's entry points. Its prepare converts the data, and is not timed.
type route struct {
	name, title string
	prepare     func(*workload.Data) (fitter, error)
}

var (
	gotaRoute  = fromGota()
	tableRoute = route{"table", "FitTable", func(d *workload.Data) (fitter, error) {
		t, err := d.Table()
		formula, fam := d.Formula(), d.Response.Family
		return func() (*glm.Model, error) { return glm.FitTable(formula, t, fam) }, err
	}}
	matrixRoute = route{"matrix", "FitMatrix", func(d *workload.Data) (fitter, error) {
		x, y, fam := d.Matrix(), d.Y, d.Response.Family
		return func() (*glm.Model, error) { return glm.FitMatrix(x, y, fam) }, nil
	}}
)

func routesFor(spec workload.Spec) []route {
	if len(spec.Levels) > 0 {
		return []route{gotaRoute, tableRoute}
	}
	return []route{gotaRoute, tableRoute, matrixRoute}
}

// entry times the route's fit with its standard errors, and compares the coefficients.
func (r route) entry() harness.Entry {
	return harness.Entry{Name: r.title, Prepare: func(d *workload.Data, _ string) (harness.Timed, error) {
		fit, err := r.prepare(d)
		return fit.timed, err
	}}
}

func (fit fitter) timed() (harness.Answer, error) {
	m, err := fit()
	if err != nil {
		return harness.Answer{}, err
	}
	return estimates(m), nil
}

// estimates returns the coefficients, and then θ if it was estimated and is not among them.
func estimates(m *glm.Model) harness.Answer {
	answer := harness.Answer{Values: m.Coef(), Floors: m.StdErr()}
	if p := m.Family().Parameter(); p.Estimated && !m.Family().Parts().Any() {
		answer.Add(p.Value, p.StdErr)
	}
	return answer
}

func fromGota(options ...glm.Option) route {
	return route{"gota", "Fit", func(d *workload.Data) (fitter, error) {
		df, formula, fam := d.Gota(), d.Formula(), d.Response.Family
		return func() (*glm.Model, error) { return glm.Fit(formula, df, fam, options...) }, df.Err
	}}
}

// A timedFit returns the work to time: a fit, and the choice of its results that are compared.
type timedFit func(*workload.Data, fitter) harness.Timed

// frameAndTable returns the entries that fit a formula from a Gota frame and from a table.
func frameAndTable(formulaOf func(*workload.Data) string, timed timedFit, options ...glm.Option) []harness.Entry {
	return []harness.Entry{
		{Name: "Fit", Prepare: func(d *workload.Data, _ string) (harness.Timed, error) {
			df := d.Gota()
			fit := func() (*glm.Model, error) { return glm.Fit(formulaOf(d), df, d.Response.Family, options...) }
			return timed(d, fit), df.Err
		}},
		{Name: "FitTable", Prepare: func(d *workload.Data, _ string) (harness.Timed, error) {
			t, err := d.Table()
			fit := func() (*glm.Model, error) { return glm.FitTable(formulaOf(d), t, d.Response.Family, options...) }
			return timed(d, fit), err
		}},
	}
}

// The peers' scripts use these names too.
const csvFile, parquetFile = "data.csv", "data.parquet"

func writeCSV(d *workload.Data, dir string) error { return d.WriteCSV(filepath.Join(dir, csvFile)) }

// logisticCommand fits a task's files with the glm command.
func logisticCommand(files []string, flags ...string) harness.Entry {
	name := strings.Join(append([]string{"glm fit"}, flags...), " ")
	return harness.Entry{Name: name, Command: func(dir string) []string {
		args := append([]string{"fit", "y ~ .", "--family", "binomial", "--json"}, flags...)
		for _, file := range files {
			args = append(args, filepath.Join(dir, file))
		}
		return args
	}}
}

func portable(e harness.Entry) harness.Entry {
	e.Name += ", portable"
	e.Portable = true
	return e
}
