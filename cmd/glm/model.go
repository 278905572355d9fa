package main

import (
	"encoding/csv"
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
	family, link, solver         string
	weights, frequencies, offset string
	levels                       []string
	level                        float64
}

func (f *modelFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.family, "family", "gaussian", "the response's family: "+strings.Join(family.Names(), ", "))
	flags.StringVar(&f.link, "link", "", "the link, if not R's default: "+strings.Join(link.Names(), ", ")+", power(X)")
	complete(cmd, "family", family.Names())
	complete(cmd, "link", link.Names())
	flags.StringVar(&f.weights, "weights", "", "a `column` of prior weights; for a binomial proportion, the trials")
	flags.StringVar(&f.frequencies, "freq", "", "a `column` that says how many equal rows each row stands for")
	flags.StringVar(&f.offset, "offset", "", "a `column` to add to the linear predictor")
	flags.StringArrayVar(&f.levels, "levels", nil, "the order of a column's levels, as `COL=a,b,c`; may be repeated")
	f.solver = string(solver.Auto)
	addChoice(cmd, &f.solver, "solver", "the route to the maximum", "auto", "irls", "newton", "bfgs", "lbfgs")
	flags.Float64Var(&f.level, "level", glm.DefaultLevel, "the confidence level of intervals")
	f.dataFlags.register(cmd)
}

func (f *modelFlags) chosenFamily() (family.Family, error) {
	fam, err := family.ByName(f.family)
	if err == nil && f.link != "" {
		var l link.Link
		l, err = link.ByName(f.link)
		fam = fam.WithLink(l)
	}
	if err != nil {
		return fam, wrongCall{err}
	}
	return fam, nil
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
	fam, err := f.chosenFamily()
	if err != nil {
		return nil, err
	}
	if err := checkLevel(f.level); err != nil {
		return nil, err
	}
	j := &job{formula: args[0], family: fam, options: []glm.Option{
		glm.Context(cmd.Context()), glm.Solver(solver.Method(f.solver)),
		glm.Weights(f.weights), glm.Frequencies(f.frequencies), glm.Offset(f.offset),
	}}
	named := []string{f.weights, f.frequencies, f.offset}
	for _, stated := range f.levels {
		column, list, _ := strings.Cut(stated, "=")
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace = true
		levels, err := reader.Read()
		if err != nil {
			return nil, wrongCallf("--levels takes COLUMN=a,b,c, not %q", stated)
		}
		named, j.options = append(named, column), append(j.options, glm.Levels(column, levels...))
	}
	parsed, err := formula.Parse(j.formula)
	if err != nil {
		return nil, err
	}
	j.table, err = f.read(cmd, args[1:], table.Select(func(header []string) []string { return append(parsed.Columns(header), named...) }))
	return j, err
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
