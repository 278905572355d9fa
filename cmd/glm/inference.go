package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/flagvalue"
)

func anovaCommand() *cobra.Command {
	kind := "sequential"
	cmd := analysis(&cobra.Command{
		Use:   "anova FORMULA DATA...",
		Short: "Test the terms of a model by their deviance",
		Example: `  glm anova "Days ~ Eth * Age" dataset:quine --family negbin --type II
  glm anova "Days ~ Eth + Age" dataset:quine --family poisson --cov HC3 --type drop`,
	}, new(cli.JobFlags), "", func(m *glm.Model, options []glm.Option) (fmt.Stringer, error) {
		return map[string]func(...glm.Option) (*glm.DevianceTable, error){
			"sequential": m.Anova, "drop": m.DropOne, "II": m.TypeII, "III": m.TypeIII,
		}[kind](options...)
	})
	flagvalue.AddChoice(cmd, &kind, "type", "add the terms in order, drop each, or test as car::Anova does",
		"sequential", "drop", "II", "III")
	refuseForTests(cmd)
	return cmd
}

func waldCommand() *cobra.Command {
	var hypotheses []string
	cmd := analysis(&cobra.Command{
		Use:   "wald FORMULA DATA... --test HYPOTHESIS",
		Short: "Test linear hypotheses about the coefficients, or that whole terms are zero",
		Example: `  glm wald "Days ~ Eth + Age" dataset:quine --family negbin --test Age
  glm wald "Days ~ Eth + Age" dataset:quine --family poisson --cov HC3 --test "AgeF2 = AgeF3" --test EthN`,
	}, new(cli.JobFlags), "", func(m *glm.Model, _ []glm.Option) (fmt.Stringer, error) {
		return m.WaldTest(hypotheses...)
	})
	cmd.Flags().StringArrayVar(&hypotheses, "test", nil,
		"a `hypothesis` such as \"x1 - x2 = 0\", or a term; repeat it for a joint test")
	cobra.CheckErr(cmd.MarkFlagRequired("test"))
	refuseForTests(cmd)
	return cmd
}

func refuseForTests(cmd *cobra.Command) {
	cli.Refuse(cmd, "its tests have no confidence intervals; use glm fit --ci", "level")
	cli.Refuse(cmd, "a penalised fit has no tests; use glm path", "lambda", "alpha")
}
