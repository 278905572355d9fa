package workload

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/table"
)

func TestTheSeedDecidesTheData(t *testing.T) {
	columns := func(seed uint64) []any {
		d := Levels.Draw(0.001, seed)
		return []any{d.Y, d.X, d.Factors}
	}
	if !reflect.DeepEqual(columns(1), columns(1)) || reflect.DeepEqual(columns(1), columns(2)) {
		t.Error("the data should change with the seed, and only with it")
	}
}

func TestCSVHoldsTheData(t *testing.T) {
	d, path := Levels.Draw(0.001, 1), filepath.Join(t.TempDir(), "data.csv")
	if err := d.WriteCSV(path); err != nil {
		t.Fatal(err)
	}
	read, err := table.ReadFiles([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	if x, err := read.NumbersOf("x4"); err != nil || !floats.EqualApprox(table.ReadAll(x), d.X[3], 1e-6) {
		t.Errorf("x4 differs (error %v)", err)
	}
	if f, err := read.Column("f1"); err != nil || !slices.Equal(f.Levels, d.Factors[0].Labels) {
		t.Errorf("the levels of f1 differ (error %v)", err)
	}
}
