package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/files"
	"github.com/goglm/goglm/report"
)

type evaluateFlags struct {
	cli.DataFlags
	by, subsets                []string
	weights, frequencies, page string
	bins                       int
	skipUnseen, population     bool
}

func evaluateCommand() *cobra.Command {
	var f evaluateFlags
	cmd := &cobra.Command{
		Use:   "evaluate MODEL DATA...",
		Short: "Measure how well a saved model predicts rows that have the response",
		Example: `  glm fit "Claims ~ Age" dataset:insurance --family poisson --exposure Holders --save claims.json
  glm evaluate claims.json dataset:insurance --by District --report holdout.html`,
		Args: modelAndData,
		RunE: cli.Action(f.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.by, "by", nil, "compare actual with expected totals by each of these `columns`")
	flags.IntVar(&f.bins, "bins", 10, "the most bins of the lift table, and of a number in --by")
	flags.StringArrayVar(&f.subsets, "subset", nil, "score only the rows in which a `condition` holds")
	flags.StringVar(&f.weights, "weights", "", "the `column` of weights, or \"\" for none (default: the model's)")
	flags.StringVar(&f.frequencies, "freq", "", "the `column` of frequencies, or \"\" for none (default: the model's)")
	flags.BoolVar(&f.skipUnseen, "skip-unseen", false, "leave out rows with a level that the fit did not see")
	flags.BoolVar(&f.population, "population", false, "score a mixed model as if all the groups were new")
	flags.StringVar(&f.page, "report", "", "write the measures, tables and plots to an HTML `file`")
	f.Register(cmd)
	flags.Bool("stream", true, "accepted for consistency: evaluate never holds all the data in memory")
	return cmd
}

func (f *evaluateFlags) run(cmd *cobra.Command, args []string) error {
	if f.page != "" && samePlace(f.page, args[0]) {
		return cli.UsageErrorf("--report would overwrite the model in %s; name another file", args[0])
	}
	if err := cmp.Or(cli.CheckTextFlags(cmd, args[1:]), cli.CheckNotData("--report", f.page, args[1:])); err != nil {
		return err
	}
	m, err := glm.Load(args[0])
	if err != nil {
		return err
	}
	source, reading, err := f.Source(cmd, args[1:])
	if err != nil {
		return err
	}
	options := givenOptions(cmd, map[string]glm.Option{
		"by": glm.By(f.by...), "bins": glm.Bins(f.bins),
		"weights": glm.Weights(f.weights), "freq": glm.Frequencies(f.frequencies),
	})
	for _, condition := range f.subsets {
		options = append(options, glm.Subset(condition))
	}
	if f.skipUnseen {
		options = append(options, glm.SkipUnseen())
	}
	if f.population {
		options = append(options, glm.Population())
	}
	if err := glm.CheckOptions(m.Family(), options...); err != nil {
		return cli.UsageError(err)
	}
	options = append(options, glm.ReadOptions(reading...), glm.Context(cmd.Context()))
	h, err := m.EvaluateTable(source, options...)
	if err != nil {
		return err
	}
	if f.page != "" {
		page, err := report.Holdout(h)
		if err != nil {
			return err
		}
		if err := files.Replace(f.page, page); err != nil {
			return err
		}
	}
	return cli.Show(cmd, h)
}
