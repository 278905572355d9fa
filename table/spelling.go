package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const byteOrderMark = "\ufeff"

var lookalikes = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u202f", " ")

// trim removes padding, visible or not, and gives one spelling to what looks
// the same: line breaks, spaces and accented letters.
func trim(text string) string {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\r' || r > unicode.MaxASCII }) {
		return norm.NFC.String(lookalikes.Replace(text))
	}
	return text
}

// isMissing reports whether a label is a missing value in a column of any kind.
func isMissing(label string) bool {
	switch label {
	case "", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "#NULL!", "<nil>", `\N`, ".":
		return true
	}
	return false
}

// isPlaceholder reports whether a label is a missing value among numbers,
// booleans or dates. Among words it may well be a level.
func isPlaceholder(label string) bool {
	if isMissing(label) {
		return true
	}
	return len(label) <= len("missing") && slices.ContainsFunc(placeholders, func(p string) bool { return strings.EqualFold(label, p) })
}

var placeholders = []string{"none", "-", "?", "--", "–", "—", "..", "na", "n/a", "n.a.", "nan", "-nan", "null", "(null)", "missing"}

func isNumberWith(label string, mark byte) bool {
	_, ok := parseNumber(label, mark)
	return ok
}

func isNumber(label string) bool { return isNumberWith(label, '.') || isNumberWith(label, ',') }

func isWord(label string) bool { return !isNumber(label) && !isPlaceholder(label) }

func parseBoolean(label string) (float64, bool) {
	switch {
	case label == "T" || strings.EqualFold(label, "true"):
		return 1, true
	case label == "F" || strings.EqualFold(label, "false"):
		return 0, true
	}
	return 0, false
}

// parsePlain reads a number that has the given decimal mark and no grouping.
func parsePlain(label string, mark byte) (float64, bool) {
	if rest, ok := strings.CutPrefix(label, "−"); ok {
		label = "-" + rest
	}
	for i := range len(label) {
		// strconv alone would also take 0x1p4 and NaN.
		if c := label[i]; !isDigit(c) && c != mark && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return parseInfinity(label)
		}
	}
	if mark != '.' {
		label = strings.Replace(label, string(rune(mark)), ".", 1)
	}
	value, err := strconv.ParseFloat(label, 64)
	return value, err == nil || math.IsInf(value, 0)
}

func parseInfinity(label string) (float64, bool) {
	switch label {
	case "Inf", "inf", "Infinity", "+Inf", "+inf", "+Infinity":
		return math.Inf(1), true
	case "-Inf", "-inf", "-Infinity":
		return math.Inf(-1), true
	}
	return 0, false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// grouped matches a number in groups of three digits, or Indian lakhs, and captures its whole part.
var grouped = regexp.MustCompile(`^[-+−]?([1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+|(?:['’ \x{2009}]\d{3})+))(?:[.,]\d+)?$`)

// parseNumber reads a number that has the given decimal mark, and perhaps thousands separators.
func parseNumber(label string, mark byte) (float64, bool) {
	if value, ok := parsePlain(label, mark); ok || len(label) < len("1,000") || !isDigit(label[len(label)-1]) {
		return value, ok
	}
	if label[0] >= 'A' && label[0] <= 'z' {
		return 0, false // spares identifiers the regular expression
	}
	at := grouped.FindStringSubmatchIndex(label)
	if at == nil || strings.IndexByte(label[at[2]:at[3]], mark) >= 0 {
		return 0, false
	}
	whole := strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, label[at[2]:at[3]])
	return parsePlain(label[:at[2]]+whole+label[at[3]:], mark)
}

// A notation is what is known about how a source writes its numbers.
type notation struct {
	mark byte // the decimal mark, or 0 if nothing shows it
	// wary is set where decimal commas are so common that 1.234 may be a thousand and more.
	wary bool
}

// beside returns the notation of rows from two sources.
func (n notation) beside(other notation) notation {
	if n != other {
		return notation{wary: true}
	}
	return n
}

// read returns the values of the levels, or nil unless they are numbers with only one reading.
func (n notation) read(levels []string) []float64 {
	if n.mark != 0 {
		return readNumbers(levels, n.mark)
	}
	withPoint := readNumbers(levels, '.')
	if !slices.ContainsFunc(levels, n.isOpen) {
		return withPoint
	}
	withComma := readNumbers(levels, ',')
	switch {
	case withPoint == nil:
		return withComma
	case withComma == nil:
		return withPoint
	}
	return nil
}

// isOpen reports whether a label has a character that may or may not be the decimal mark.
func (n notation) isOpen(label string) bool {
	return strings.Contains(label, ",") || n.wary && strings.Contains(label, ".") && !isPlaceholder(label)
}

func readNumbers(levels []string, mark byte) []float64 {
	return readLevels(levels, func(label string) (float64, bool) { return parseNumber(label, mark) })
}
