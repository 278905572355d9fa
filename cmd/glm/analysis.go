package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/display"
)

// analysis makes a command that fits a model and then works on it, with a progress bar.
func analysis(
	cmd *cobra.Command, flags *cli.JobFlags, inMemory string,
	work func(m *glm.Model, options []glm.Option) (fmt.Stringer, error),
) *cobra.Command {
	flags.Register(cmd)
	cmd.Args = formulaAndData
	cmd.RunE = cli.Action(func(cmd *cobra.Command, args []string) error {
		return flags.Fit(cmd, args, inMemory, func(m *glm.Model) error {
			printNotes(cmd, m)
			bar := cli.NewProgress(cmd, cmd.Name())
			options := bar.Options(cmd)
			if cmd.Flags().Changed("level") {
				options = append(options, glm.ConfLevel(flags.Level))
			}
			result, err := work(m, options)
			bar.Finish()
			if err != nil || result == nil {
				return err
			}
			return cli.Show(cmd, result)
		})
	})
	return cmd
}

// printNotes writes the notes of a summary that is not shown.
func printNotes(cmd *cobra.Command, m *glm.Model) {
	for _, note := range m.Notes() {
		fmt.Fprintln(cmd.ErrOrStderr(), "glm:", display.Plain(note))
	}
}

// givenOptions returns the options whose flags were given.
func givenOptions(cmd *cobra.Command, byFlag map[string]glm.Option) (options []glm.Option) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if option, ok := byFlag[flag.Name]; ok {
			options = append(options, option)
		}
	})
	return options
}
