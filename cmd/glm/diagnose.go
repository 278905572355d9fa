package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/display"
)

func diagnoseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diagnose FORMULA DATA...",
		Short:   "Write each row's residuals, leverage and Cook's distance as CSV",
		Example: `  glm diagnose "seconds ~ log(plasma) * lot" dataset:clotting --family gamma`,
	}
	analysis(cmd, new(cli.JobFlags), "diagnose", func(m *glm.Model, _ []glm.Option) (fmt.Stringer, error) {
		d, err := m.Diagnostics()
		if errors.Is(err, glm.ErrNotApplicable) {
			return nil, writeResiduals(cmd, m, err)
		}
		if err != nil {
			return nil, err
		}
		return nil, writeRows(cmd,
			field{name: "fitted", numbers: d.Fitted},
			field{name: "deviance_residual", numbers: d.DevianceResidual},
			field{name: "pearson_residual", numbers: d.PearsonResidual},
			field{name: "std_residual", numbers: d.StandardResidual},
			field{name: "leverage", numbers: d.Leverage},
			field{name: "cooks_distance", numbers: d.CooksDistance})
	})
	cli.Refuse(cmd, "residuals and leverage use no standard errors or intervals; leave it out",
		"level", "cov", "cluster", "newey-west")
	cli.Refuse(cmd, "a penalised fit has no leverage; leave it out", "lambda", "alpha")
	return cmd
}

// writeResiduals writes the residuals that a model has, after it has refused to give leverages with the error reason.
func writeResiduals(cmd *cobra.Command, m *glm.Model, reason error) error {
	fitted, err := m.Fitted()
	if err != nil {
		return reason
	}
	fields := []field{{name: "fitted", numbers: fitted}}
	for _, kind := range []glm.Residual{glm.DevianceResidual, glm.PearsonResidual, glm.QuantileResidual} {
		residuals, err := m.Residuals(kind)
		if errors.Is(err, glm.ErrNotApplicable) {
			continue
		}
		if err != nil {
			return err
		}
		fields = append(fields, field{name: string(kind) + "_residual", numbers: residuals})
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "glm: only residuals are written, since", display.Plain(reason.Error()))
	return writeRows(cmd, fields...)
}
