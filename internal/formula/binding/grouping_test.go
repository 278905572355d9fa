package binding_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/table"
)

func groupedTable(site ...float64) *table.Table {
	return must(table.New(
		table.NumberColumn("y", []float64{1, 2, 3, 4}), table.NumberColumn("x", []float64{5, 6, 7, 8}),
		table.NumberColumn("site", site), table.TextColumn("plot", []string{"b", "a", "a", "b"})))
}

func TestBarsAreBoundSavedAndAppliedToNewRows(t *testing.T) {
	f := must(syntax.Parse("y ~ . + (x || site/plot) | plot"))
	trained, frame, err := binding.Bind(f, groupedTable(10, 10, 2, math.NaN()),
		binding.Options{RandomTerms: true, Absorbed: true})
	if err != nil {
		t.Fatal(err)
	}
	var b binding.Bound
	if err := json.Unmarshal(must(json.Marshal(trained)), &b); err != nil {
		t.Fatal(err)
	}
	built := must(b.Build(groupedTable(2, 3, math.NaN(), 10)))
	encoder := b.Encoder()
	row := encoder.NewRow()
	if err := encoder.Encode(row, []float64{1, 2}, []string{"b"}); err != nil {
		t.Fatal(err)
	}
	nested := b.RandomTerms()[1]
	for _, pair := range [][2]any{
		{b.String(), "y ~ x + (x || site/plot) | plot"},
		{b.Absorbed(), []binding.Grouping{{"plot", []string{"a", "b"}}}},
		{nested.Grouping, binding.Grouping{"site:plot", []string{"2:a", "10:a", "10:b"}}},
		{nested.Effects.Names(), []string{"(Intercept)", "x"}},
		{nested.Uncorrelated, true},
		{frame.Missing, []int{3}},
		{frame.Random[1].Levels[:3], []int32{3, 2, 1}},
		{len(built.Missing), 0},
		{built.Random[0].Levels, []int32{1, 0, 0, 2}},
		{built.Spec.Groups[len(built.Spec.Groups)-1].Codes, []int32{2, 1, 1, 2}},
		{row.RandomLevels, []int32{1, 1, 0, 0}},
		{slices.Max(row.Columns), int32(b.Columns() - 1)},
	} {
		if diff := cmp.Diff(pair[1], pair[0]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestUpdateKeepsBars(t *testing.T) {
	for _, c := range [][3]string{
		{"y ~ x + (x || g)", ". ~ . + z", "y ~ x + z + (x || g)"},
		{"y ~ x + (1 | a/b) + (1 | c)", "~ . - x - (1 | c)", "y ~ 1 + (1 | a/b)"},
		{"y ~ x + I(a || b) | a + b^c", "~ . - x", "y ~ I(a | b) | a + b^c"},
		{"y ~ x | a", "~ . | . + b:c", "y ~ x | a + b^c"},
		{"y ~ x + (k == 1) | a", "~ . - x", "y ~ (k == 1) | a"},
		{"y ~ x | a + b", "~ . | .^c", "y ~ x | a^c + b^c"},
		{"a + b ~ x", "./2 ~ .", "(a + b)/2 ~ x"},
		{"y ~ x", "~ log(.)", "y ~ log(x)"},
	} {
		if got := must(syntax.Update(c[0], c[1])).String(); got != c[2] {
			t.Errorf("%s updated by %s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestMisusedBars(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ x * (1 | site)": "interaction", "y ~ (0 | site)": "no effects", "y ~ (1 | 2)": "not by 2",
		"y ~ x | site | plot": "one bar", "y ~ (offset(x) | site)": "inside a random term",
		"y ~ (1 | sight)": "sight", "y ~ x | site": "not supported",
	} {
		f, err := syntax.Parse(text)
		if err == nil {
			_, _, err = binding.Bind(f, groupedTable(1, 1, 2, 2), binding.Options{RandomTerms: true})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestBarsAreToldFromLogicalOr(t *testing.T) {
	// The counts are of ordinary terms, random terms and absorbed effects.
	for text, want := range map[string][3]int{
		"y ~ x * I(z > 0) | g":      {3, 0, 1},
		"y ~ is.na(x) | g":          {1, 0, 1},
		"y ~ x | g + I(z > 0)":      {1, 0, 2},
		"y ~ (I(z > 0) | g)":        {0, 1, 0},
		"y ~ (x * (z > 0) - 1 | g)": {0, 1, 0},
		"y ~ (z > 0 | flag)":        {1, 0, 0},
		"y ~ (flag | z > 0)":        {1, 0, 0},
		"y ~ (is.na(x) | is.na(z))": {1, 0, 0},
		"y ~ (I(x > 0) | I(z > 0))": {1, 0, 0},
	} {
		x := must(must(syntax.Parse(text)).Expand(nil))
		same(t, text, [3]int{len(x.Terms), len(x.Random), len(x.Absorbed)}, want, 0)
	}
}

func TestFaultsAfterBarsShowTheFormula(t *testing.T) {
	_, err := must(syntax.Parse("y ~ x | 2")).Expand(nil)
	wantError(t, "a number", err, "y ~ x | 2")

	var names []string
	for i := range 10_000 {
		names = append(names, fmt.Sprint("g", i))
	}
	_, err = must(syntax.Parse("y ~ x | " + strings.Join(names, ":"))).Expand(nil)
	wantError(t, "many columns", err, "limit of 100 columns")
}

func TestReferencesOfGroupsAndCurves(t *testing.T) {
	data := readTable("train.csv")
	options := binding.Options{
		RandomTerms: true, Absorbed: true, Smooths: true, References: []binding.Reference{{Column: "k", Level: "7"}},
	}
	for text, first := range map[string]func(*binding.Bound) string{
		"y ~ x | k":       func(b *binding.Bound) string { return b.Absorbed()[0].Levels[0] },
		"y ~ x + (1 | k)": func(b *binding.Bound) string { return b.RandomTerms()[0].Levels[0] },
		"y ~ s(x, by = factor(k))": func(b *binding.Bound) string {
			return strings.TrimPrefix(b.Smooths()[0].Name, "s(x):factor(k)")
		},
	} {
		bound, frame := bind(t, text, data, options)
		same(t, text, first(bound), "7", 0)
		checkRoutes(t, bound, data, frame)
	}
}

func TestNewGroupInARowWithAnInfiniteInput(t *testing.T) {
	bound, _ := bind(t, "y ~ pmin(x, 7) + (1 | site)", groupedTable(1, 1, 2, 2), binding.Options{RandomTerms: true})
	frame := must(bound.Build(tableOf(numbers("x", math.Inf(1)), numbers("site", 3))))
	same(t, "the row", expand(frame).Matrix, [][]float64{{1, 7}}, 0)
	same(t, "the level", frame.Random[0].Levels, []int32{0}, 0)
}

func TestSmoothOfNoFiniteValue(t *testing.T) {
	_, _, err := tryBind("y ~ s(log(-x))", groupedTable(1, 1, 2, 2), binding.Options{Smooths: true})
	wantError(t, "the log of negative numbers", err, "no fitted row has finite values of log(-x)")
}
