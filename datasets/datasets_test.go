package datasets

import (
	"slices"
	"strings"
	"testing"

	"github.com/goglm/goglm/table"
)

func TestCatalogueMatchesFiles(t *testing.T) {
	if entries, _ := files.ReadDir("data"); len(entries) != len(Names()) || !slices.IsSorted(Names()) {
		t.Errorf("%d files for the names %q", len(entries), Names())
	}
	for _, info := range catalogue {
		df, err := Load(info.Name)
		if err != nil {
			t.Fatal(err)
		}
		data, err := table.FromGota(df)
		if err != nil {
			t.Fatal(err)
		}
		var described []string
		for _, column := range info.Columns {
			described = append(described, column.Name)
			if c, err := data.Column(column.Name); err != nil || c.Doubt != nil {
				t.Errorf("%s: column %s is absent or doubted", info.Name, column.Name)
			}
		}
		if df.Nrow() != info.Rows || !slices.Equal(df.Names(), described) {
			t.Errorf("%s has %d rows and the columns %q", info.Name, df.Nrow(), df.Names())
		}
	}
}

func TestMissingValuesSurvive(t *testing.T) {
	df, _ := Load("penguins")
	for name, want := range map[string]int{"sex": 11, "body_mass_g": 2, "bill_depth_mm": 2, "year": 0} {
		if missing := slices.DeleteFunc(df.Col(name).IsNaN(), func(is bool) bool { return !is }); len(missing) != want {
			t.Errorf("%s has %d missing values, want %d", name, len(missing), want)
		}
	}
}

func TestUnknownName(t *testing.T) {
	for name, want := range map[string]string{"Penguin": `did you mean "penguins"`, "../iris": "admissions, anes96"} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
