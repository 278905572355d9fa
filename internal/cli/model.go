package cli

import (
	"github.com/spf13/cobra"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/glm/spec"
)

// ModelFlags are shared by every command that fits a model. Package spec defines those of the model itself.
type ModelFlags struct {
	spec.Model
	DataFlags
	Level float64
}

// Register adds the flags to a command.
func (f *ModelFlags) Register(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	f.AddFlags(cmd)
	cmd.Flags().Float64Var(&f.Level, "level", glm.DefaultLevel, "the confidence level of intervals")
	f.DataFlags.Register(cmd)
}

// CheckLevel returns an error unless a confidence level lies between 0 and 1.
func CheckLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return UsageErrorf("--level is %v; it must lie between 0 and 1, such as 0.95", level)
	}
	return nil
}

// Resolve checks the flags, and returns the family and the options that they stand for.
func (f *ModelFlags) Resolve(cmd *cobra.Command) (family.Family, []glm.Option, error) {
	fam, options, err := f.Model.Resolve()
	if err != nil {
		return fam, nil, UsageError(err)
	}
	for _, name := range []string{"weights", "freq", "exposure"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fam, nil, UsageErrorf("--%s is empty; name a column, or leave it out", name)
		}
	}
	return fam, append(options, glm.Context(cmd.Context())), CheckLevel(f.Level)
}
