package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Every flag takes effect or is a usage error. These annotations record when a flag would have no effect.
const (
	refusedAnnotation = "refused" // why the command does not take the flag
	needsAnnotation   = "needs"   // flags of which it needs one to do anything
)

// Refuse hides some shared flags from a command that cannot use them, and makes it a usage error to give one.
func Refuse(cmd *cobra.Command, why string, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.Flags().SetAnnotation(name, refusedAnnotation, []string{why}))
		cobra.CheckErr(cmd.Flags().MarkHidden(name))
	}
}

// Needs makes it a usage error to give a flag without one of some others.
func Needs(cmd *cobra.Command, name string, needed ...string) {
	cobra.CheckErr(cmd.Flags().SetAnnotation(name, needsAnnotation, needed))
}

// A singleValue is a flag that holds one value. It records every value that it is given, so that a second one is
// reported and does not silently replace the first.
type singleValue struct {
	pflag.Value
	given []string
}

func (v *singleValue) Set(text string) error {
	err := v.Value.Set(text)
	v.given = append(v.given, v.String())
	return err
}

// recordRepeats prepares the flags of a command and its subcommands for checkFlags.
func recordRepeats(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, combines := flag.Value.(pflag.SliceValue); !combines {
			flag.Value = &singleValue{Value: flag.Value}
		}
	})
	for _, sub := range cmd.Commands() {
		recordRepeats(sub)
	}
}

// checkFlags returns a usage error for the first flag that was given and would have no effect.
func checkFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) { err = cmp.Or(err, checkFlag(cmd, flag)) })
	return err
}

func checkFlag(cmd *cobra.Command, flag *pflag.Flag) error {
	if why := flag.Annotations[refusedAnnotation]; why != nil {
		return UsageErrorf("%s does not take --%s: %s", cmd.Name(), flag.Name, why[0])
	}
	if flag.DefValue == "true" && flag.Value.String() == "false" {
		return UsageErrorf("%s cannot turn --%s off; leave it out", cmd.Name(), flag.Name)
	}
	isOn := func(name string) bool {
		other := cmd.Flags().Lookup(name)
		return other.Changed && other.Value.String() != "false"
	}
	if needed := flag.Annotations[needsAnnotation]; needed != nil && !slices.ContainsFunc(needed, isOn) {
		return UsageErrorf("--%s has no effect on %s without --%s; add that, or leave it out",
			flag.Name, cmd.Name(), strings.Join(needed, " or --"))
	}
	if single, ok := flag.Value.(*singleValue); ok {
		if values := slices.Compact(slices.Clone(single.given)); len(values) > 1 {
			return UsageErrorf("--%s is given more than once (%s), and takes one value",
				flag.Name, strings.Join(values, ", "))
		}
	}
	return nil
}

// RefuseGiven returns a usage error if any of some flags was given, which have no effect in this run.
func RefuseGiven(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return UsageErrorf("--%s has no effect on %s here: %s; leave it out", name, cmd.Name(), why)
		}
	}
	return nil
}

// CheckTextFlags refuses the flags that say how a text file is written, if the data have no such file.
func CheckTextFlags(cmd *cobra.Command, data []string) error {
	for _, arg := range data {
		if !strings.HasPrefix(arg, DatasetPrefix) && !strings.HasSuffix(strings.ToLower(arg), ".parquet") {
			return nil
		}
	}
	return RefuseGiven(cmd, "it is for CSV, and the data are bundled or Parquet", "encoding", "sep", "decimal",
		"no-header")
}
