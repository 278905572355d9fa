package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// AddJSON adds the flag that [Show] obeys.
func AddJSON(flags *pflag.FlagSet) { flags.Bool("json", false, "write the result as JSON") }

// WantsJSON reports whether that flag is set.
func WantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// Show writes a result as text or as JSON.
func Show(cmd *cobra.Command, result fmt.Stringer) error {
	if WantsJSON(cmd) {
		return WriteJSON(cmd.OutOrStdout(), result)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), result)
	return err
}

// WriteJSON writes a value as indented JSON.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
