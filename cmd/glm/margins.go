package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/flagvalue"
	"github.com/goglm/goglm/internal/lists"
)

type marginsFlags struct {
	cli.JobFlags
	over, at, variables  []string
	pairs, scale, adjust string
	covariance           bool
}

func marginsCommand() *cobra.Command {
	f := new(marginsFlags)
	cmd := &cobra.Command{
		Use:   "margins FORMULA DATA...",
		Short: "Give average marginal effects, comparisons of levels, or predictions over a grid",
		Example: `  glm margins "vote ~ age * educ" dataset:anes96 --family binomial
  glm margins "vote ~ age * educ" dataset:anes96 --family binomial --over age,educ
  glm margins "Days ~ Eth * Age" dataset:quine --family negbin --pairs Age --by Eth --scale ratio`,
	}
	analysis(cmd, &f.JobFlags, "margins", func(m *glm.Model, options []glm.Option) (fmt.Stringer, error) {
		return f.run(cmd, m, options)
	})
	flags := cmd.Flags()
	flags.StringSliceVar(&f.variables, "variables", nil, "give the effects of only these `variables`")
	flags.StringVar(&f.pairs, "pairs", "", "compare every pair of the levels of a `variable`")
	flagvalue.AddChoice(cmd, &f.scale, "scale", "compare the averages by their", "difference", "ratio", "odds-ratio")
	flags.StringVar(&f.Subgroups, "by", "", "average within each level of a `column`")
	flagvalue.AddChoice(cmd, &f.adjust, "adjust", "allow for multiple comparisons (default: holm with --pairs)",
		"holm", "bonferroni", "tukey", "none")
	flags.StringArrayVar(&f.at, "at", nil, "give a column one value in every row, as in exposure=1 (`COL=VALUE`)")
	flags.StringSliceVar(&f.over, "over", nil, "predict over a grid of one or two `variables` instead")
	flags.BoolVar(&f.covariance, "vcov", false, "write the covariance matrix of the grid's predictions instead")
	cli.Needs(cmd, "vcov", "over")
	for _, name := range []string{"variables", "pairs", "scale", "by", "adjust"} {
		cmd.MarkFlagsMutuallyExclusive("over", name)
	}
	cmd.MarkFlagsMutuallyExclusive("pairs", "variables")
	cmd.MarkFlagsMutuallyExclusive("vcov", "level")
	return cmd
}

func (f *marginsFlags) run(cmd *cobra.Command, m *glm.Model, options []glm.Option) (fmt.Stringer, error) {
	for _, text := range f.at {
		column, value, ok := strings.Cut(text, "=")
		if !ok {
			return nil, cli.UsageErrorf("--at takes a column and its value, as in exposure=1, not %q", text)
		}
		options = append(options, glm.At(strings.TrimSpace(column), strings.TrimSpace(value)))
	}
	if f.over == nil {
		return m.Margins(append(options, givenOptions(cmd, map[string]glm.Option{
			"variables": glm.Variables(f.variables...), "pairs": glm.Pairs(f.pairs), "by": glm.By(f.Subgroups),
			"scale": glm.OnScale(glm.Scale(f.scale)), "adjust": glm.Adjust(glm.Adjustment(f.adjust)),
		})...)...)
	}
	for _, name := range f.over {
		options = append(options, glm.Over(name))
	}
	grid, err := m.Grid(options...)
	if err != nil || !f.covariance {
		return grid, err
	}
	return nil, showCovariance(cmd, grid)
}

func showCovariance(cmd *cobra.Command, grid *glm.Grid) error {
	cov, err := grid.Cov()
	if err != nil {
		return err
	}
	names := lists.Map(grid.Points, func(p glm.GridPoint) string {
		return strings.TrimSuffix(strings.Join(p.Labels, ":")+":"+p.Class, ":")
	})
	r := &display.Report{Above: []string{"Covariance of the averaged predictions", ""}}
	r.Labels(strings.Join(grid.Variables, ":"), names)
	var rows [][]display.Number
	for j, name := range names {
		column := mat.Col(nil, j, cov)
		r.Numbers(name, column)
		rows = append(rows, lists.Map(column, func(x float64) display.Number { return display.Number(x) }))
	}
	if cli.WantsJSON(cmd) {
		return cli.WriteJSON(cmd.OutOrStdout(),
			map[string]any{"variables": grid.Variables, "points": grid.Points, "covariance": rows})
	}
	return cli.Show(cmd, r)
}
