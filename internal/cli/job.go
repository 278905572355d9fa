package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// JobFlags are the flags of a command that reads data on this machine and fits a model to them.
type JobFlags struct {
	ModelFlags
	// Subgroups, unless empty, names a column to read besides those of the model.
	Subgroups string
	stream    bool
}

// Register adds the flags to a command.
func (f *JobFlags) Register(cmd *cobra.Command) {
	f.ModelFlags.Register(cmd)
	cmd.Flags().BoolVar(&f.stream, "stream", false,
		"do not hold the data in memory (default: only if the files would not fit)")
}

// A Job is a model with its rows, ready to be fitted. Close it after use.
type Job struct {
	Formula string
	Family  family.Family
	Options []glm.Option
	// Rows is a table in memory, or a spool.
	Rows table.Source

	levels map[string][]string
}

// Table returns the rows with their levels in the stated order, for work that takes no options of a fit.
// The job must have been prepared for work in memory.
func (j *Job) Table() (*table.Table, error) {
	parsed, err := formula.Parse(j.Formula)
	if err != nil {
		return nil, err
	}
	ordered := slices.Sorted(maps.Keys(j.levels))
	t := j.Rows.(*table.Table).Respelled(append(parsed.Names(), ordered...))
	for _, column := range ordered {
		t, err = t.WithLevels(column, j.levels[column])
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Close removes any temporary copy.
func (j *Job) Close() {
	if spool, ok := j.Rows.(*table.Spool); ok {
		_ = spool.Close() // nothing in it is wanted any more
	}
}

// Prepare checks the flags and the formula, and then reads only the columns that they name.
// Unless inMemory is empty, it names work that needs all the rows in memory.
func (f *JobFlags) Prepare(cmd *cobra.Command, args []string, inMemory string) (*Job, error) {
	fam, modelOptions, err := f.Resolve(cmd)
	if err != nil {
		return nil, err
	}
	if err := CheckTextFlags(cmd, args[1:]); err != nil {
		return nil, err
	}
	if f.stream && inMemory != "" {
		return nil, UsageErrorf("%s needs all rows in memory, so it cannot stream; "+
			"leave out --stream, or use a sample of the rows", inMemory)
	}
	if strings.HasSuffix(args[0], ".json") && !strings.Contains(args[0], "~") {
		return nil, UsageErrorf("%s takes a formula and the data, not a saved model, which has no rows; "+
			"give its formula, and test several terms at once with wald or anova", cmd.Name())
	}
	j := &Job{Formula: args[0], Family: fam, Options: modelOptions, levels: f.Levels}
	options, err := f.ReadOptions()
	if err != nil {
		return nil, err
	}
	naming := slices.Clip(j.Options)
	if f.Subgroups != "" {
		naming = append(naming, glm.By(f.Subgroups))
	}
	needed, err := glm.NeededColumns(j.Formula, naming...)
	if err != nil {
		return nil, err
	}
	parsed, err := formula.Parse(j.Formula)
	if err != nil {
		return nil, err
	}
	if err := f.CheckFormula(parsed); err != nil {
		return nil, UsageError(err)
	}
	in, err := openInput(cmd, args[1:])
	if err != nil {
		return nil, err
	}
	stream := f.stream
	if !stream && in.isLarge() {
		stream = inMemory == ""
		warnOfLargeFiles(cmd, inMemory)
	}
	if stream {
		j.Rows, err = f.Spool(cmd, args[1:], needed)
	} else {
		j.Rows, err = in.read(append(options, needed))
	}
	return j, err
}

func warnOfLargeFiles(cmd *cobra.Command, inMemory string) {
	consequence := "so they are streamed"
	if inMemory != "" {
		consequence = "but " + inMemory + " needs all rows there"
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s: the files may not fit in memory, %s\n", cmd.Root().Name(), consequence)
}

// Fit reads the data, fits the model, and calls a function with it.
// A streamed model has its rows only during that call.
func (f *JobFlags) Fit(cmd *cobra.Command, args []string, inMemory string, use func(*glm.Model) error) error {
	bar := NewProgress(cmd, "reading")
	defer bar.Finish()
	j, err := f.Prepare(cmd, args, inMemory)
	if err != nil {
		return err
	}
	defer j.Close()
	m, err := glm.FitTable(j.Formula, j.Rows, j.Family, append(j.Options, glm.Progress(bar.Iteration))...)
	bar.Finish()
	if err != nil {
		return err
	}
	return use(m)
}
