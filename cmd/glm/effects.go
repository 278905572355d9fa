package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
)

func effectsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "effects MODEL",
		Short: "List the effect of each level of a saved model's absorbed or random effects",
		Example: `  glm fit "invest ~ value + capital | firm" dataset:grunfeld --save invest.json
  glm effects invest.json --format csv`,
		Args: cobra.ExactArgs(1),
		RunE: cli.Action(func(cmd *cobra.Command, args []string) error {
			m, err := glm.Load(args[0])
			if err != nil {
				return err
			}
			modes, randomErr := m.RandomEffects()
			if randomErr == nil {
				return cli.Show(cmd, modes)
			}
			effects, err := m.AbsorbedEffects()
			if err != nil {
				return errors.Join(err, randomErr)
			}
			return cli.Show(cmd, effects)
		}),
	}
}
