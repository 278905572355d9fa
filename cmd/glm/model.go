package main

import (
	"cmp"
	"encoding/csv"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// modelFlags are shared by every command that fits a model.
type modelFlags struct {
	dataFlags
	family, link, solver                 string
	weights, frequencies, offset         string
	levels                               []string
	level                                float64
	theta, power, priorSD, lambda, alpha float64
	firth                                bool
	covariance                           string
	clusters                             []string
	lags                                 int
}

func (f *modelFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.family, "family", "gaussian", "the response's family: "+strings.Join(family.Names(), ", ")+", quasi(VARIANCE)")
	flags.StringVar(&f.link, "link", "", "the link, if not R's default: "+strings.Join(link.Names(), ", ")+", power(X)")
	complete(cmd, "family", family.Names())
	complete(cmd, "link", link.Names())
	flags.StringVar(&f.weights, "weights", "", "a `column` of prior weights; for a binomial proportion, the trials")
	flags.StringVar(&f.frequencies, "freq", "", "a `column` that says how many equal rows each row stands for")
	flags.StringVar(&f.offset, "offset", "", "a `column` to add to the linear predictor")
	flags.StringArrayVar(&f.levels, "levels", nil, "the order of a column's levels, as `COL=a,b,c`; may be repeated")
	f.solver = string(solver.Auto)
	addChoice(cmd, &f.solver, "solver", "the route to the maximum", "auto", "irls", "newton", "bfgs", "lbfgs")
	flags.Float64Var(&f.theta, "theta", 0, "the negative binomial's theta (default: estimated)")
	flags.Float64Var(&f.power, "power", 0, "the Tweedie power (default: estimated)")
	flags.BoolVar(&f.firth, "firth", false, "reduce the bias of a binomial or Poisson fit")
	flags.Float64Var(&f.priorSD, "prior-sd", 0, "put N(0, `S`²) on each slope, in its own units (default: flat)")
	flags.Float64Var(&f.lambda, "lambda", 0, "the strength of an elastic net's penalty")
	flags.Float64Var(&f.alpha, "alpha", 1, "the elastic net's mix, from 0 for ridge to 1 for the lasso")
	addChoice(cmd, &f.covariance, "cov", "robust standard errors", "HC0", "HC1", "HC2", "HC3")
	flags.StringSliceVar(&f.clusters, "cluster", nil, "cluster the standard errors by one or two `columns`")
	flags.IntVar(&f.lags, "newey-west", 0, "Newey-West standard errors with so many `lags`, for rows in time order")
	flags.Float64Var(&f.level, "level", glm.DefaultLevel, "the confidence level of intervals")
	f.dataFlags.register(cmd)
}

func (f *modelFlags) chosenFamily(cmd *cobra.Command) (family.Family, error) {
	fam, err := family.ByName(f.family)
	if err == nil && f.link != "" {
		var l link.Link
		l, err = link.ByName(f.link)
		fam = fam.WithLink(l)
	}
	if cmd.Flags().Changed("theta") {
		fam = fam.WithTheta(f.theta)
	}
	if cmd.Flags().Changed("power") {
		fam = fam.WithPower(f.power)
	}
	if err = cmp.Or(err, fam.Validate()); err != nil {
		return fam, wrongCall{err}
	}
	return fam, nil
}

// chosenOptions returns the options of the flags that were given.
func (f *modelFlags) chosenOptions(cmd *cobra.Command) ([]glm.Option, error) {
	options := []glm.Option{
		glm.Context(cmd.Context()), glm.Solver(solver.Method(f.solver)),
		glm.Weights(f.weights), glm.Frequencies(f.frequencies), glm.Offset(f.offset),
	}
	given := cmd.Flags().Changed
	if given("alpha") && !given("lambda") && cmd.Name() != "path" {
		return nil, wrongCallf("--alpha needs --lambda; glm path chooses one by cross-validation")
	}
	for _, flag := range []struct {
		given  bool
		option glm.Option
	}{
		{f.firth, glm.Firth()},
		{given("prior-sd"), glm.PriorSD(f.priorSD)},
		{given("lambda"), glm.ElasticNet(f.lambda, f.alpha)},
		{given("cov") && (!given("cluster") || f.covariance != "HC0"), glm.Robust(f.covariance)}, // clusters are HC0
		{given("cluster"), glm.Cluster(f.clusters...)},
		{given("newey-west"), glm.NeweyWest(f.lags)},
	} {
		if flag.given {
			options = append(options, flag.option)
		}
	}
	return options, nil
}

func checkLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return wrongCallf("--level is %v; it must lie between 0 and 1, such as 0.95", level)
	}
	return nil
}

// A job is a model that is ready to be fitted.
type job struct {
	formula string
	table   *table.Table
	family  family.Family
	options []glm.Option
}

// prepare checks the flags and the formula, and then reads only the columns that they name.
func (f *modelFlags) prepare(cmd *cobra.Command, args []string) (*job, error) {
	fam, err := f.chosenFamily(cmd)
	if err != nil {
		return nil, err
	}
	if err := checkLevel(f.level); err != nil {
		return nil, err
	}
	j := &job{formula: args[0], family: fam}
	if j.options, err = f.chosenOptions(cmd); err != nil {
		return nil, err
	}
	if err := glm.CheckOptions(fam, j.options...); err != nil {
		return nil, wrongCall{err}
	}
	named, orders := append([]string{f.weights, f.frequencies, f.offset}, f.clusters...), map[string][]string{}
	for _, stated := range f.levels {
		column, list, _ := strings.Cut(stated, "=")
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace = true
		levels, err := reader.Read()
		if err != nil {
			return nil, wrongCallf("--levels takes COLUMN=a,b,c, not %q", stated)
		}
		named, orders[column] = append(named, column), levels
	}
	parsed, err := formula.Parse(j.formula)
	if err != nil {
		return nil, err
	}
	named = append(named, parsed.Names()...)
	j.table, err = f.read(cmd, args[1:], table.Select(func(header []string) []string { return append(parsed.Columns(header), named...) }))
	if err != nil {
		return nil, err
	}
	j.table = j.table.Respelled(named)
	for _, column := range slices.Sorted(maps.Keys(orders)) {
		if j.table, err = j.table.WithLevels(column, orders[column]); err != nil {
			return nil, err
		}
	}
	return j, nil
}

// fit reads the data and fits the model.
func (f *modelFlags) fit(cmd *cobra.Command, args []string) (*glm.Model, error) {
	bar := newProgress(cmd, "reading")
	defer bar.finish()
	j, err := f.prepare(cmd, args)
	if err != nil {
		return nil, err
	}
	return glm.FitTable(j.formula, j.table, j.family, append(j.options, glm.Progress(bar.iteration))...)
}
