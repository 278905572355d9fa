// Command glm fits generalized linear models to data files. Run "glm --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/internal/display"
)

// version is set by the release build.
var version string

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// A fault is an error in the formula, the data or the fit. Any other error is a wrong call.
type fault struct{ error }

// A wrongCall is an error in the flags that only shows once the command runs.
type wrongCall struct{ error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

// action marks the errors of a command's own work as faults.
func action(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := work(cmd, args)
		if err == nil || errors.As(err, new(wrongCall)) {
			return err
		}
		return fault{err}
	}
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	lines := strings.Split(strings.ReplaceAll(err.Error(), "\t", "  "), "\n")
	for i, line := range lines {
		lines[i] = display.Plain(line)
	}
	fmt.Fprintln(stderr, "glm:", strings.Join(lines, "\n"))
	if errors.As(err, new(fault)) {
		return 1
	}
	fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return 2
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "glm",
		Short: "Fit generalized linear models from R's formulas",
		Long: `Fit generalized linear models from R's formulas.

DATA is a file, - for standard input, or dataset:NAME. The exit status is 0,
1 for a fault in the formula, the data or the fit, and 2 for a wrong call.`,
		Example: `  glm fit "mdvis ~ ." dataset:randhie --family poisson
  glm fit "sold ~ price * region" sales.csv --family binomial --save model.json
  glm predict model.json new.csv --interval`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Bool("json", false, "write the result as JSON")
	root.AddCommand(fitCommand(), predictCommand(), anovaCommand(), diagnoseCommand(), marginsCommand(), pathCommand(), sampleCommand(), datasetsCommand())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// needs returns a check that a command has an argument of some kind and then data.
func needs(first string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < 2 {
			return fmt.Errorf("%s needs %s and then the data: a file, - or dataset:NAME", cmd.Name(), first)
		}
		return nil
	}
}

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "string" }

func (c choice) Set(value string) error {
	for _, word := range c.words {
		if strings.EqualFold(word, value) {
			*c.value = word
			return nil
		}
	}
	return fmt.Errorf("use %s", strings.Join(c.words, ", "))
}

func addChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage+": "+strings.Join(words, ", "))
	complete(cmd, name, words)
}

func complete(cmd *cobra.Command, flag string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
