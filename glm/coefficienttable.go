package glm

import (
	"fmt"
	"slices"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
)

// addCoefficients adds R's table of estimates, and their intervals if a level is given.
func addCoefficients(r *display.Report, rows []Coefficient, letter string, level float64, ratios bool) {
	r.Labels("", lists.Map(rows, func(c Coefficient) string { return c.Name }))
	addEstimates(r, rows, letter, level, ratios)
}

// addEstimates is addCoefficients without the names.
func addEstimates(r *display.Report, rows []Coefficient, letter string, level float64, ratios bool) {
	column := func(value func(Coefficient) float64) []float64 { return lists.Map(rows, value) }
	stdErr := column(func(c Coefficient) float64 { return c.StdErr })
	addPair := func(firstHeading, secondHeading string, first, second []float64) {
		if ratios {
			r.Ratios(firstHeading, first)
			r.Ratios(secondHeading, second)
			return
		}
		cells := display.Aligned(first, second, stdErr)
		r.Formatted(firstHeading, first, cells[0])
		r.Formatted(secondHeading, second, cells[1])
	}
	addPair("Estimate", "Std. Error", column(func(c Coefficient) float64 { return c.Estimate }), stdErr)
	if level > 0 {
		lower, upper := percentHeadings(level)
		addPair(lower, upper,
			column(func(c Coefficient) float64 { return c.Lower }),
			column(func(c Coefficient) float64 { return c.Upper }))
	}
	if slices.ContainsFunc(rows, func(c Coefficient) bool { return c.DF != 0 }) {
		letter = "t"
		r.Fixed("df", column(func(c Coefficient) float64 { return c.DF }), 1)
	}
	r.Fixed(letter+" value", column(func(c Coefficient) float64 { return c.Statistic }), 3)
	r.PValues("Pr(>|"+letter+"|)", column(func(c Coefficient) float64 { return c.PValue }))
	r.Below = append(r.Below, "---", display.Legend)
}

func percentHeadings(level float64) (lower, upper string) {
	return fmt.Sprintf("%.4g %%", 50*(1-level)), fmt.Sprintf("%.4g %%", 50*(1+level))
}

// MarshalJSON writes the coefficient's fields, with null for NaN.
func (c Coefficient) MarshalJSON() ([]byte, error) {
	return display.Object(append([]any{"name", c.Name}, c.fields()...)...)
}

// fields are the keys and values of the JSON, after the name.
func (c Coefficient) fields() []any {
	fields := []any{
		"estimate", c.Estimate, "std_error", c.StdErr, "statistic", c.Statistic, "p_value", c.PValue,
		"lower", c.Lower, "upper", c.Upper,
	}
	if c.DF != 0 {
		fields = append(fields, "df", c.DF)
	}
	return fields
}
