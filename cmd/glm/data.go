package main

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/table"
)

// dataFlags say how to read the data.
type dataFlags struct{ encoding, separator, decimal string }

func (d *dataFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&d.encoding, "encoding", "", "the text encoding, if not UTF-8 or a marked UTF-16, such as windows-1252")
	flags.StringVar(&d.separator, "sep", "", "the character between fields, or tab (default: found from the file)")
	addChoice(cmd, &d.decimal, "decimal", "the decimal mark, if the file leaves it open", ".", ",")
}

func (d *dataFlags) options() ([]table.Option, error) {
	separator := strings.NewReplacer("tab", "\t", `\t`, "\t").Replace(d.separator)
	if utf8.RuneCountInString(separator) > 1 {
		return nil, wrongCallf("--sep takes one character or the word tab, not %q", d.separator)
	}
	first := func(text string) rune { return []rune(text + "\x00")[0] }
	return []table.Option{table.Encoding(d.encoding), table.Separator(first(separator)), table.DecimalMark(first(d.decimal))}, nil
}

// read returns the rows of all the sources.
func (d *dataFlags) read(cmd *cobra.Command, sources []string, more ...table.Option) (*table.Table, error) {
	options, err := d.options()
	if err != nil {
		return nil, err
	}
	options = append(options, more...)
	isFile := func(source string) bool { return source != "-" && !strings.HasPrefix(source, "dataset:") }
	switch {
	case !slices.ContainsFunc(sources, func(source string) bool { return !isFile(source) }):
		return table.ReadFiles(sources, options...)
	case len(sources) > 1:
		return nil, wrongCallf("- and dataset:NAME stand alone; only files can be combined")
	case sources[0] == "-":
		return table.ReadCSV(cmd.InOrStdin(), options...)
	}
	return datasets.Table(strings.TrimPrefix(sources[0], "dataset:"))
}
