package cli

import (
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/table"
)

// DataFlags say how to read the data.
type DataFlags struct{ encoding, separator, decimal string }

// Register adds the flags to a command.
func (d *DataFlags) Register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&d.encoding, "encoding", "", "the text encoding, if not UTF-8 or a marked UTF-16, such as windows-1252")
	flags.StringVar(&d.separator, "sep", "", "the character between fields, or tab (default: found from the file)")
	AddChoice(cmd, &d.decimal, "decimal", "the decimal mark, if the file leaves it open", ".", ",")
}

// ReadOptions returns the options that the flags stand for.
func (d *DataFlags) ReadOptions() ([]table.Option, error) {
	separator := strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(d.separator)
	if utf8.RuneCountInString(separator) > 1 {
		return nil, WrongCallf("--sep takes one character or the word tab, not %q", d.separator)
	}
	first := func(text string) rune { return []rune(text + "\x00")[0] }
	return []table.Option{table.Encoding(d.encoding), table.Separator(first(separator)), table.DecimalMark(first(d.decimal))}, nil
}

// Read returns the rows of all the sources.
func (d *DataFlags) Read(cmd *cobra.Command, sources []string, more ...table.Option) (*table.Table, error) {
	options, err := d.ReadOptions()
	if err != nil {
		return nil, err
	}
	options = append(options, more...)
	isFile := func(source string) bool { return source != "-" && !strings.HasPrefix(source, "dataset:") }
	switch {
	case !slices.ContainsFunc(sources, func(source string) bool { return !isFile(source) }):
		return table.ReadFiles(sources, options...)
	case len(sources) > 1:
		return nil, WrongCallf("- and dataset:NAME stand alone; only files can be combined")
	case sources[0] == "-":
		return table.ReadCSV(cmd.InOrStdin(), options...)
	}
	return datasets.Table(strings.TrimPrefix(sources[0], "dataset:"))
}

// CheckNotData keeps a slip of the hand from overwriting the data.
func CheckNotData(flag, output string, sources []string) error {
	target, _ := os.Stat(output)
	for _, source := range sources {
		if info, err := os.Stat(source); err == nil && os.SameFile(info, target) {
			return WrongCallf("%s would overwrite the data in %s; name another file", flag, source)
		}
	}
	return nil
}
