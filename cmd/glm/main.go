// Command glm fits generalized linear models to data files. Run "glm --help".
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/lists"
)

// version is set by the release build.
var version string

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return cli.Execute(ctx, root)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "glm",
		Short: "Fit generalized linear models from R's formulas",
		Long: `Fit generalized linear models from R's formulas.

DATA is CSV or Parquet files, a glob, - for standard input, or dataset:NAME.
The exit status is 0 for success, 1 for an error in the formula, the data or the fit, and 2 for a usage error.`,
		Example: `  glm fit "mdvis ~ ." dataset:randhie --family poisson
  glm fit "sold ~ price * region" sales.csv --family binomial --save model.json
  glm predict model.json new.csv --interval`,
		Version: buildVersion(),
	}
	cli.AddFormat(root, root.PersistentFlags())
	root.AddCommand(fitCommand(), predictCommand(), evaluateCommand(), anovaCommand(), diagnoseCommand(),
		marginsCommand(), compareCommand(), pathCommand(), sampleCommand(), waldCommand())
	for _, cmd := range root.Commands() {
		cmd.ValidArgsFunction = completeData
	}
	root.AddCommand(effectsCommand(), datasetsCommand())
	return root
}

// completeData offers the bundled data sets after "dataset:", and else leaves the shell to offer files.
func completeData(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if !strings.HasPrefix(typed, cli.DatasetPrefix) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	names := lists.Map(datasets.Names(), func(name string) string { return cli.DatasetPrefix + name })
	return names, cobra.ShellCompDirectiveNoFileComp
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// formulaAndData checks that the arguments are a formula and then the data.
func formulaAndData(cmd *cobra.Command, args []string) error {
	if len(args) < 2 {
		return missingArguments(cmd, "a formula")
	}
	if !strings.Contains(args[0], "~") && strings.Contains(args[1], "~") {
		return fmt.Errorf("%s takes the formula first, and then the data", cmd.Name())
	}
	return nil
}

// modelAndData checks that the arguments are a saved model and then the data.
func modelAndData(cmd *cobra.Command, args []string) error {
	if len(args) < 2 {
		return missingArguments(cmd, "a saved model")
	}
	return nil
}

func missingArguments(cmd *cobra.Command, first string) error {
	return fmt.Errorf("%s needs %s and then the data: a file, - or dataset:NAME", cmd.Name(), first)
}
