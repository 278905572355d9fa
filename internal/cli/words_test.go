package cli

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"
)

func TestModelWordsRoundTrip(t *testing.T) {
	words := func(args ...string) []string {
		var cmd cobra.Command
		new(ModelFlags).Register(&cmd)
		AddJSON(cmd.Flags())
		if err := cmd.Flags().Parse(args); err != nil {
			t.Fatal(err)
		}
		return ModelWords(&cmd)
	}
	got := words("--json", "--cluster", `"a,b"`, "--cluster", "c", "--levels", "g=x,y", "--levels", "h=1", "--family", "negbin", "--theta", ".1")
	want := []string{"--family=negbin", "--levels=g=x,y", "--levels=h=1", "--theta=0.1", `--cluster="a,b",c`}
	if !slices.Equal(got, want) || !slices.Equal(words(got...), want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	m, _, err := ParseModel(t.Context(), got)
	if err != nil || len(m.LevelOptions()) != 2 {
		t.Errorf("got %v, %v", m, err)
	}
}
