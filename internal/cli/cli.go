// Package cli holds what the commands share: the flags that define a model and
// say how to read data, the way results are shown, and the exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/internal/display"
)

// A runError is an error in the formula, the data or the fit. Any other error is a usage error.
type runError struct{ error }

// A usageError is an error in the flags that only shows once the command runs.
type usageError struct{ error }

// UsageError marks an error as one in the flags, which gives the exit status 2.
func UsageError(err error) error { return usageError{err} }

// UsageErrorf is [UsageError] with a new error.
func UsageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Action checks the flags, and marks the errors of a command's own work as runErrors.
func Action(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := checkFlags(cmd); err != nil {
			return err
		}
		err := work(cmd, args)
		if err == nil || errors.As(err, new(usageError)) {
			return err
		}
		return runError{err}
	}
}

// Execute runs a command, prints its error, and returns the exit status.
func Execute(ctx context.Context, root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	recordRepeats(root)
	stderr := root.ErrOrStderr()
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	lines := strings.Split(strings.ReplaceAll(err.Error(), "\t", "  "), "\n")
	for i, line := range lines {
		lines[i] = display.Plain(line)
	}
	fmt.Fprintln(stderr, root.Name()+":", strings.Join(lines, "\n"))
	if errors.As(err, new(runError)) {
		return 1
	}
	fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return 2
}
