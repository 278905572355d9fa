package sqltable

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/goglm/goglm/internal/days"
)

var (
	// The groups are the sign, hours, minutes and seconds, and then the sign and the same parts of the zone's offset.
	clockPattern = regexp.MustCompile(
		`^([-+]?)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?(?:([-+])(\d\d)(?::(\d\d))?(?::(\d\d))?)?$`)
	// The groups are the years, months, days and time of an interval in PostgreSQL's default style.
	intervalPattern = regexp.MustCompile(
		`^(?:([-+]?\d+) years? ?)?(?:([-+]?\d+) mons? ?)?(?:([-+]?\d+) days? ?)?([-+]?[\d:.]+)?$`)
	// This is how PostgreSQL writes money in the C and American locales.
	dollarPattern = regexp.MustCompile(`^-?\$\d{1,3}(,\d{3})*\.\d\d$`)
	dollarMarks   = strings.NewReplacer("$", "", ",", "")
)

// parseNumber reads a decimal number, NaN or an infinity.
func parseNumber(s string) (float64, bool) {
	if strings.ContainsAny(s, "xX_") { // strconv would also accept 0x1p4 and 1_000
		return 0, false
	}
	x, err := strconv.ParseFloat(s, 64)
	return x, err == nil
}

// parseMoney reads a plain number or an amount in dollars. In other locales the decimal mark would be a guess.
func parseMoney(s string) (float64, bool) {
	if dollarPattern.MatchString(s) {
		s = dollarMarks.Replace(s)
	}
	return parseNumber(s)
}

// parseClock returns the seconds of a time such as 10:11:12.5, -100:00:00 or 10:11:12+02, less its zone's offset.
func parseClock(s string) (seconds float64, ok bool) {
	groups := clockPattern.FindStringSubmatch(s)
	if groups == nil {
		return 0, false
	}
	return signedSeconds(groups[1:5]) - signedSeconds(groups[5:9]), true
}

// signedSeconds adds up a sign, hours, minutes and seconds.
func signedSeconds(groups []string) float64 {
	seconds := 3600*groupValue(groups[1]) + 60*groupValue(groups[2]) + groupValue(groups[3])
	if groups[0] == "-" {
		return -seconds
	}
	return seconds
}

// groupValue returns the number that a group of a pattern matched, or 0 if the group is absent.
func groupValue(group string) float64 {
	x, _ := strconv.ParseFloat(group, 64)
	return x
}

// parseInterval returns the seconds of an interval such as "1 year 2 mons -3 days +04:05:06".
// Years and months have the lengths that PostgreSQL's EXTRACT(EPOCH FROM ...) gives them.
func parseInterval(s string) (float64, bool) {
	const daysPerYear, daysPerMonth = 365.25, 30
	groups := intervalPattern.FindStringSubmatch(s)
	if groups == nil || s == "" {
		return 0, false
	}
	wholeDays := daysPerYear*groupValue(groups[1]) + daysPerMonth*groupValue(groups[2]) + groupValue(groups[3])
	if groups[4] == "" {
		return wholeDays * days.Seconds, true
	}
	seconds, ok := parseClock(groups[4])
	return wholeDays*days.Seconds + seconds, ok
}

// decimalValue returns the value of the shortest decimal form of a 32-bit float: 0.1, and not 0.10000000149.
// That is the number that the database prints, and that an export to CSV has.
func decimalValue(x float32) float64 {
	value, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
	return value
}
