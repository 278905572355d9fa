package cli

import (
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/glm/spec"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/partition"
	"github.com/goglm/goglm/internal/sources"
	"github.com/goglm/goglm/table"
)

// DataFlags say how to read the data.
type DataFlags struct {
	Reading spec.Reading
}

// Register adds the flags to a command.
func (d *DataFlags) Register(cmd *cobra.Command) { d.Reading.AddFlags(cmd) }

// ReadOptions returns the options that the flags stand for.
func (d *DataFlags) ReadOptions() ([]table.Option, error) {
	options, err := d.Reading.Resolve()
	if err != nil {
		return nil, UsageError(err)
	}
	return options, nil
}

// DatasetPrefix starts an argument that names a bundled data set.
const DatasetPrefix = "dataset:"

// An input is the DATA of a command: files and folders, standard input or a bundled set.
type input struct {
	paths   []string
	stdin   io.Reader
	bundled *table.Table
}

func openInput(cmd *cobra.Command, args []string) (in input, err error) {
	isFile := func(arg string) bool { return arg != "-" && !strings.HasPrefix(arg, DatasetPrefix) }
	switch {
	case lists.All(args, isFile):
		in.paths = expandGlobs(args)
	case len(args) > 1:
		err = UsageErrorf("- and dataset:NAME stand alone; only files can be combined")
	case args[0] == "-":
		in.stdin = cmd.InOrStdin()
	default:
		in.bundled, err = datasets.Table(strings.TrimPrefix(args[0], DatasetPrefix))
	}
	return in, err
}

// expandGlobs expands the patterns that the shell did not: those in quotes, and all on Windows.
// A pattern that matches nothing is kept, so that the error names it.
func expandGlobs(args []string) (paths []string) {
	for _, arg := range args {
		matches, _ := filepath.Glob(arg)
		if _, err := os.Lstat(arg); err == nil || matches == nil {
			matches = []string{arg}
		}
		paths = append(paths, matches...)
	}
	return paths
}

func (in input) read(options []table.Option) (*table.Table, error) {
	switch {
	case in.bundled != nil:
		rules, _ := table.RulesOf(options...)
		return in.bundled.WithRules(rules)
	case in.stdin != nil:
		return table.ReadCSV(in.stdin, options...)
	}
	return sources.Read(in.paths, options...)
}

func (in input) source() table.Source {
	switch {
	case in.bundled != nil:
		return in.bundled
	case in.stdin != nil:
		return table.Reader(in.stdin)
	}
	return sources.Files(in.paths)
}

// isLarge reports whether the files would take more than a third of the memory.
// The rest is left for the fit and for other programs.
func (in input) isLarge() bool {
	const least = 16 << 20 // below this, asking the system for its memory would slow the fit noticeably
	needed := sources.Footprint(in.paths)
	if needed < least {
		return false
	}
	memory := debug.SetMemoryLimit(-1)
	for _, limit := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := limit(); err == nil && bytes < uint64(memory) {
			memory = int64(bytes)
		}
	}
	return needed > memory/3
}

// Spool reads the rows into a temporary copy.
func (d *DataFlags) Spool(cmd *cobra.Command, args []string, more ...table.Option) (*table.Spool, error) {
	source, options, err := d.Source(cmd, args)
	if err != nil {
		return nil, err
	}
	return table.NewSpool(cmd.Context(), source, append(options, more...)...)
}

// Source returns the rows, which are not yet read, and the options to read them with.
func (d *DataFlags) Source(cmd *cobra.Command, args []string) (table.Source, []table.Option, error) {
	options, err := d.ReadOptions()
	if err != nil {
		return nil, nil, err
	}
	in, err := openInput(cmd, args)
	if err != nil {
		return nil, nil, err
	}
	return in.source(), options, nil
}

// CheckNotData returns an error if an output file is one of the data files.
func CheckNotData(flag, output string, args []string) error {
	target, _ := os.Stat(output)
	paths, _ := partition.List(expandGlobs(args), os.Open) // reading the data reports any error
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, target) {
			return UsageErrorf("%s would overwrite the data in %s; name another file", flag, path)
		}
	}
	return nil
}
