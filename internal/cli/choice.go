package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "string" }

func (c choice) Set(value string) error {
	for _, word := range c.words {
		if strings.EqualFold(word, value) {
			*c.value = word
			return nil
		}
	}
	return fmt.Errorf("use %s", strings.Join(c.words, ", "))
}

// AddChoice adds a flag that takes one of a few words, in any case.
func AddChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage+": "+strings.Join(words, ", "))
	complete(cmd, name, words)
}

func complete(cmd *cobra.Command, flag string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
