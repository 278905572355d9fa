package main

import (
	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
)

func fitCommand() *cobra.Command {
	var flags cli.ModelFlags
	var save, page, intervals string
	var ratios bool
	cmd := &cobra.Command{
		Use:   "fit FORMULA DATA...",
		Short: "Fit a model and print its summary",
		Example: `  glm fit "mdvis ~ ." dataset:randhie --family poisson
  glm fit "cbind(killed, exposed - killed) ~ logdose" dataset:beetles --family binomial --link probit
  glm fit "cost ~ age + region" claims.csv --family gamma --link log --save model.json`,
		Args: needs("a formula"),
		RunE: cli.Action(func(cmd *cobra.Command, args []string) error {
			if err := cli.CheckNotData("--save", save, args[1:]); err != nil {
				return err
			}
			if err := checkReport(page, save, args[1:]); err != nil {
				return err
			}
			m, err := flags.Fit(cmd, args)
			if err != nil {
				return err
			}
			summary, err := summarise(cmd, m, intervals, flags.Level)
			if err == nil && ratios {
				summary, err = summary.Ratios()
			}
			if err != nil {
				return err
			}
			if save != "" {
				if err := m.Save(save); err != nil {
					return err
				}
			}
			if err := writeReport(cmd, page, m, summary, flags.Level); err != nil {
				return err
			}
			return cli.Show(cmd, summary)
		}),
	}
	flags.Register(cmd)
	cli.AddChoice(cmd, &intervals, "ci", "show confidence intervals", "wald", "profile")
	cmd.Flags().BoolVar(&ratios, "ratios", false, "exponentiate the estimates, for odds, risk or rate ratios")
	cmd.Flags().StringVar(&save, "save", "", "save the model to a JSON `file`, for glm predict")
	cmd.Flags().StringVar(&page, "report", "", "write the summary, tests, effects and plots to an HTML `file`")
	return cmd
}

func summarise(cmd *cobra.Command, m *glm.Model, intervals string, level float64) (*glm.Summary, error) {
	switch {
	case intervals == "profile":
		bar := cli.NewProgress(cmd, "profiling")
		defer bar.Finish()
		return m.Summary().WithProfile(level, bar.Options(cmd)...)
	case intervals != "" || cmd.Flags().Changed("level"):
		return m.Summary().WithConfInt(level)
	}
	return m.Summary(), nil
}
