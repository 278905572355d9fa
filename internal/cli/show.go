package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/flagvalue"
)

// AddFormat adds the flags that [Show] obeys to some of a command's flags.
func AddFormat(cmd *cobra.Command, flags *pflag.FlagSet) {
	format := "text"
	flagvalue.AddChoiceTo(cmd, flags, &format, "format", "how to write the result",
		"text", "json", "csv", "markdown", "latex")
	flags.Bool("json", false, "the same as --format json")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
}

func formatOf(cmd *cobra.Command) string {
	if wanted, _ := cmd.Flags().GetBool("json"); wanted {
		return "json"
	}
	if flag := cmd.Flags().Lookup("format"); flag != nil {
		return flag.Value.String()
	}
	return "text"
}

// WantsJSON reports whether the result is to be JSON.
func WantsJSON(cmd *cobra.Command) bool { return formatOf(cmd) == "json" }

// MarkupOf returns the markup that the flags ask for, or nil for text and JSON.
func MarkupOf(cmd *cobra.Command) *display.Markup {
	markups := map[string]*display.Markup{"csv": display.CSV, "markdown": display.Markdown, "latex": display.LaTeX}
	return markups[formatOf(cmd)]
}

// Show writes a result in the format that the flags ask for.
func Show(cmd *cobra.Command, result fmt.Stringer) error {
	if WantsJSON(cmd) {
		return WriteJSON(cmd.OutOrStdout(), result)
	}
	markup := MarkupOf(cmd)
	if markup == nil {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), result)
		return err
	}
	text, ok := render(result, markup)
	if !ok {
		return UsageErrorf("this result has no table for --format %s; use text or json", formatOf(cmd))
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}

// exporter is a result of package gibbs.
type exporter interface {
	CSV() string
	Markdown() string
	LaTeX() string
}

func render(result any, markup *display.Markup) (text string, ok bool) {
	switch r := result.(type) {
	case *display.Report:
		return markup.Render(r), true
	case glm.Result:
		return map[*display.Markup]func(glm.Result) string{
			display.CSV: glm.CSV, display.Markdown: glm.Markdown, display.LaTeX: glm.LaTeX,
		}[markup](r), true
	case exporter:
		return map[*display.Markup]func() string{
			display.CSV: r.CSV, display.Markdown: r.Markdown, display.LaTeX: r.LaTeX,
		}[markup](), true
	}
	return "", false
}

// WriteJSON writes a value as indented JSON.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
