package cell

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"
)

// The seed is fixed unless -rapid.seed gives another.
func init() { _ = flag.Set("rapid.seed", "1") }

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The labels are those of R's as.character.
func TestFormatNumber(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0", -3: "-3", 1e5: "1e+05", 120000: "120000", 1200000: "1200000", 123456: "123456", 1e15: "1e+15",
		0.001: "0.001", 1e-4: "1e-04", 0.0001234: "0.0001234", 1.0 / 3: "0.333333333333333", 0.30000000000000004: "0.3",
		-1.5e-300: "-1.5e-300", math.Inf(1): "Inf", math.Inf(-1): "-Inf",
	} {
		equal(t, FormatNumber(x), want)
	}
}

func TestNotationReadsOnlyWhatIsCertain(t *testing.T) {
	for _, c := range []struct {
		notation Notation
		labels   []string
		want     string
	}{
		{Notation{}, []string{"1.234", "−2", "None"}, "[1.234 -2 NaN]"},
		{Notation{}, []string{"1,234"}, "[]"},
		{Notation{}, []string{"1,234", "1,5"}, "[1.234 1.5]"},
		{Notation{}, []string{"1,234", "12,34,567.5"}, "[1234 1.2345675e+06]"},
		{Notation{CommasLikely: true}, []string{"1.234"}, "[]"},
		{Notation{Mark: ','}, []string{"1.234", "1 000,5"}, "[1234 1000.5]"},
		{Notation{Mark: '.'}, []string{"0x10"}, "[]"},
	} {
		equal(t, c.notation.ParseAll(c.labels), c.want)
	}
}

func TestDigits(t *testing.T) {
	for text, want := range map[string]string{
		"+01234567890123456789":     "1234567890123456789",
		"-1234567890123456780.00":   "-1234567890123456780",
		"1,234,567,890,123,456,789": "1234567890123456789",
		"1234567890123456789.5":     "",
		"1.234567890123456789e18":   "",
		"999999999999999":           "",
	} {
		value, _ := ParseNumber(text, '.')
		equal(t, Digits(text, value), want)
	}
	equal(t, CompareNumbers("9999999999999999999", 1e19, "10000000000000000000", 1e19), -1)
	equal(t, CompareNumbers("-9007199254740993", -(1<<53), "-9007199254740992", -(1<<53)), -1)
}

func TestMissingValues(t *testing.T) {
	m := NewMissingValues([]string{" unknown", "-999", "1970-01-03", "9007199254740993"})
	for text, want := range map[string]bool{
		"unknown": true, "Unknown": false, "-999.0": true, "-999,0": true, "-999,000": false, "999": false,
		"9007199254740993": true, "9007199254740992": false,
	} {
		equal(t, fmt.Sprint(text, m.HasText(text)), fmt.Sprint(text, want))
	}
	equal(t, m.Values(true), "[2]")
}

func TestDateFormats(t *testing.T) {
	dmy, mdy := DateOrders()[0], DateOrders()[1]
	equal(t, ParseAll([]string{"02/01/1970", "1970-01-03 12:00", "?"}, dmy.Parser()), "[1 2.5 NaN]")
	equal(t, ParseAll([]string{"02/01/1970"}, mdy.Parser()), "[31]")
	equal(t, dmy.PatternLike("02-01-70"), "%d-%m-%y")
	equal(t, LookLikeDates([]string{"2 Jan 1970", "1970-01-03", "soon"}), true)
	underscores, _ := NewDateFormat("%Y_%m_%d")
	equal(t, ParseAll([]string{"1970_01_03", "1970_02_10"}, underscores.Parser()), "[2 40]")
	if _, err := NewDateFormat("%Q"); err == nil {
		t.Error("an unknown directive was accepted")
	}
}

func TestFormatSpell(t *testing.T) {
	equal(t, Format{Places: 2}.Spell(250.1), "250.10")
	equal(t, Format{Places: 1, Mark: ','}.Spell(0.125), "0,125")
	equal(t, Format{}.Spell(1e5), "100000")
}

func TestSpellingsSurviveEncodingOfAnyRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.SampledFrom([]string{"", "", "NA", "007"}), 1, 300).Draw(t, "texts")
		within := rapid.IntRange(0, len(texts))
		cut, from := within.Draw(t, "cut"), within.Draw(t, "from")
		to := rapid.IntRange(from, len(texts)).Draw(t, "to")
		runs := []Spellings{{Rows: cut}, {First: cut, Rows: len(texts) - cut}}
		for i := range runs {
			for row, text := range texts[runs[i].First:][:runs[i].Rows] {
				if text != "" {
					Add(&runs[i], row, text)
				}
			}
		}
		got := make([]string, to-from)
		for _, run := range DecodeSpellings(AppendSpellings(nil, runs, from, to)) {
			run.Each(func(row int, text []byte) { got[row] = string(text) })
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", texts[from:to]) {
			t.Fatalf("got %q, want %q", got, texts[from:to])
		}
	})
}
