package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
)

type fitFlags struct {
	cli.JobFlags
	summary      cli.SummaryFlags
	save, page   string
	relativities bool
}

func fitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:   "fit FORMULA DATA...",
		Short: "Fit a model and print its summary",
		Example: `  glm fit "mdvis ~ ." dataset:randhie --family poisson
  glm fit "cbind(killed, exposed - killed) ~ logdose" dataset:beetles --family binomial --link probit
  glm fit "cost ~ age + region" claims.csv --family gamma --link log --save model.json
  glm fit "clicked ~ hour + site" "logs/*.parquet" --family binomial --stream`,
		Args: formulaAndData,
		RunE: cli.Action(f.run),
	}
	f.Register(cmd)
	f.summary.Register(cmd, "wald", "profile")
	cmd.Flags().BoolVar(&f.relativities, "relativities", false,
		"print a rating table, with every level and its exposure, in place of the summary")
	cmd.MarkFlagsMutuallyExclusive("relativities", "ratios")
	cmd.MarkFlagsMutuallyExclusive("relativities", "ci")
	cmd.Flags().StringVar(&f.save, "save", "", "save the model to a JSON `file`, for glm predict")
	cmd.Flags().StringVar(&f.page, "report", "", "write the summary, tests, effects and plots to an HTML `file`")
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(cli.CheckNotData("--save", f.save, args[1:]), checkReport(f.page, f.save, args[1:])); err != nil {
		return err
	}
	inMemory := ""
	if f.page != "" {
		inMemory = "--report"
	}
	return f.Fit(cmd, args, inMemory, func(m *glm.Model) error {
		summary, err := f.summary.Of(cmd, m, f.Level)
		if err != nil {
			return err
		}
		var result fmt.Stringer = summary
		if f.relativities {
			printNotes(cmd, m)
			result, err = m.Relativities(glm.ConfLevel(f.Level), glm.Context(cmd.Context()))
			if err != nil {
				return err
			}
		}
		if f.save != "" {
			if err := m.Save(f.save); err != nil {
				return err
			}
		}
		if err := writeReport(cmd, f.page, m, summary, f.Level); err != nil {
			return err
		}
		return cli.Show(cmd, result)
	})
}
