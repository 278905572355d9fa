// Package display formats results for terminals, HTML, CSV, Markdown, LaTeX and JSON.
package display

import (
	"math"
	"strconv"

	"github.com/goglm/goglm/internal/lists"
)

// AppendExact appends the shortest text that reads back as x, and NA for NaN.
func AppendExact(dst []byte, x float64) []byte {
	if size := math.Abs(x); size >= 1e-5 && size < 1e15 {
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	if text, special := nonFinite(x); special {
		return append(dst, text...)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

func nonFinite(x float64) (string, bool) {
	switch {
	case math.IsNaN(x):
		return "NA", true
	case math.IsInf(x, 1):
		return "Inf", true
	case math.IsInf(x, -1):
		return "-Inf", true
	}
	return "", false
}

func format(x float64, verb byte, precision int) string {
	if text, special := nonFinite(x); special {
		return text
	}
	return strconv.FormatFloat(x, verb, precision, 64)
}

// Fixed formats a number with the given number of decimals, or with an exponent from 1e9 on.
func Fixed(x float64, decimals int) string {
	if math.Abs(x) >= 1e9 {
		return format(x, 'e', 3)
	}
	return format(x, 'f', decimals)
}

// Short formats one number with the given significant digits, but never rounds its whole part.
func Short(x float64, digits int) string {
	if size := math.Abs(x); size >= math.Pow10(digits-1) && size < 1e15 {
		return format(x, 'f', 0)
	}
	return format(x, 'g', digits)
}

// Significant formats a number by itself with at least so many significant digits, and keeps its trailing zeros.
func Significant(x float64, digits int) string {
	size := math.Abs(x)
	if size > 0 && size < 1e-5 || size >= 1e9 {
		return format(x, 'e', digits-1)
	}
	if size == 0 || math.IsNaN(size) {
		return format(x, 'f', 0)
	}
	return format(x, 'f', max(0, digits-1-int(math.Floor(math.Log10(size)))))
}

// Ratio formats a ratio by itself, so that an extreme one, as of a spline's column, changes no other.
func Ratio(x float64) string {
	if x >= 1e5 || x > 0 && x < 1e-3 {
		return format(x, 'e', 2)
	}
	return format(x, 'f', 4)
}

// Aligned formats columns of numbers as R does: with common decimals that show
// the smallest to three digits or more, or with exponents if that is too wide.
func Aligned(columns ...[]float64) [][]string {
	const (
		negligible = 1e-13 // a number below this share of the largest is taken for rounding error
		maxDigits  = 10
	)
	largest, smallest := 0.0, math.Inf(1)
	for _, column := range columns {
		for _, x := range column {
			if !math.IsNaN(x) && !math.IsInf(x, 0) {
				largest = max(largest, math.Abs(x))
			}
		}
	}
	for _, column := range columns {
		for _, x := range column {
			if size := math.Abs(x); size > negligible*largest {
				smallest = min(smallest, size)
			}
		}
	}
	verb, precision := byte('f'), 0
	if largest > 0 {
		precision = max(0, 3-int(math.Floor(math.Log10(smallest))))
		if precision+max(1, 1+int(math.Log10(largest))) > maxDigits {
			verb, precision = 'e', 3
		}
	}
	cells := make([][]string, len(columns))
	for k, column := range columns {
		cells[k] = lists.Map(column, func(x float64) string { return format(x, verb, precision) })
	}
	return cells
}

// PValue formats a p-value as R does.
func PValue(p float64) string {
	switch {
	case p < 2e-16:
		return "< 2e-16"
	case p < 1e-4:
		return format(p, 'e', 2)
	}
	return format(p, 'f', 4)
}

// Legend explains [Stars].
const Legend = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"

// Stars returns R's mark for a p-value.
func Stars(p float64) string {
	switch {
	case p < 0.001:
		return "***"
	case p < 0.01:
		return "**"
	case p < 0.05:
		return "*"
	case p < 0.1:
		return "."
	}
	return ""
}
