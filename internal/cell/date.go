package cell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goglm/goglm/internal/days"
)

// unambiguousDates are the layouts in which the day and the month cannot be mistaken for each other.
var unambiguousDates = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2. 1. 2006", "2006年1月2日",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06", "2Jan2006", "2/Jan/2006",
	"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
	"Mon, 2 Jan 2006", "Monday, 2 January 2006", "Monday, January 2, 2006",
}

var timesOfDay = []string{
	"", " 15:04:05", "T15:04:05", "T15:04:05Z07:00", " 15:04", "T15:04", "T15:04Z07:00", " 15:04:05Z07:00",
	" 15:04:05Z07", "T15:04:05Z0700", " 15:04:05 Z0700", " 15:04:05 UTC", " 15:04:05 GMT", " 15:04:05 -0700 MST",
	" 3:04 PM", " 3:04:05 PM",
}

// A DateFormat is one way to read a column of dates.
type DateFormat struct {
	Order   string // "dmy", "mdy", "ymd" or ""
	Pattern string // in R's style
	layouts []string
}

// DateOrders returns a format for each order of day, month and year. Each also reads the unambiguous dates.
var DateOrders = sync.OnceValue(func() []DateFormat {
	return []DateFormat{
		{"dmy", "%d/%m/%Y", layoutsWith("2/1/2006", "2-1-2006", "2/1/06", "2-1-06", "2.1.06")},
		{"mdy", "%m/%d/%Y", layoutsWith("1/2/2006", "1-2-2006", "1/2/06", "1-2-06")},
		{"ymd", "%y/%m/%d", layoutsWith("06/01/02", "06-01-02")},
	}
})

// UnambiguousDates returns the format that reads only dates whose order is certain.
var UnambiguousDates = sync.OnceValue(func() DateFormat { return DateFormat{layouts: layoutsWith()} })

// CompactDates is the format of dates that were read as numbers, such as 20240105.
var CompactDates = DateFormat{Pattern: "%Y%m%d", layouts: []string{"20060102"}}

// layoutsWith combines the unambiguous dates and some more with each time of day.
func layoutsWith(more ...string) (layouts []string) {
	for _, clock := range timesOfDay {
		for _, date := range slices.Concat(unambiguousDates, more) {
			layouts = append(layouts, date+clock)
		}
	}
	return layouts
}

// directives turns a pattern into a layout of package time. Go reads "_2" as a day that is padded with a space,
// so a day after an underscore has two digits.
var directives = strings.NewReplacer(
	"_%d", "_02",
	"%Y%m%d", "20060102", "%y%m%d", "060102", "%d%m%Y", "02012006", "%m%d%Y", "01022006", "%Y%m", "200601",
	"%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%e", "2", "%j", "002", "%b", "Jan", "%B", "January",
	"%a", "Mon", "%A", "Monday", "%H", "15", "%I", "3", "%M", "04", "%S", "05", "%OS", "05", "%p", "PM",
	"%z", "Z0700", "%F", "2006-1-2", "%T", "15:04:05", "%D", "1/2/06",
)

// NewDateFormat returns the format of a pattern in R's style, such as "%d/%m/%Y". A time of day may follow the date.
func NewDateFormat(pattern string) (DateFormat, error) {
	layout := directives.Replace(pattern)
	// Go would take a literal digit for a part of the date.
	if strings.Contains(layout, "%") || strings.ContainsAny(pattern, "0123456789") || layout == pattern {
		return DateFormat{}, fmt.Errorf("cannot use the date format %q: build it from %s",
			pattern, "%Y %y %m %b %B %d %j %H %I %M %S %p %z")
	}
	return DateFormat{Pattern: pattern, layouts: []string{layout, layout + " 15:04:05", layout + " 15:04"}}, nil
}

// Parser returns a function that reads a date as days since 1970. It first tries the
// layout that last worked, so it is not safe for concurrent use.
func (f DateFormat) Parser() func(text string) (float64, bool) {
	last := 0
	return func(text string) (float64, bool) {
		for i := range f.layouts {
			at := (last + i) % len(f.layouts)
			if moment, err := time.Parse(f.layouts[at], text); err == nil {
				last = at
				return days.Of(moment), true
			}
		}
		return 0, false
	}
}

// PatternLike returns the pattern with the separator and the length of year that an example has.
func (f DateFormat) PatternLike(example string) string {
	date, _, _ := strings.Cut(strings.Replace(example, "T", " ", 1), " ")
	at := strings.LastIndexAny(date, "/-.")
	if at < 0 {
		return f.Pattern
	}
	pattern := f.Pattern
	if len(date)-at-1 < len("2006") {
		pattern = strings.Replace(pattern, "%Y", "%y", 1)
	}
	return strings.ReplaceAll(pattern, "/", date[at:at+1])
}

// dateShape spares most labels the search through the layouts.
var dateShape = regexp.MustCompile(`\d[-/.年] ?\d\d?[-/.月] ?\d|\d[- /]?\pL{3,9}[- /]?\d\d|\pL{3} \d\d?,? \d{4}`)

func isDate(text string) bool {
	if !strings.ContainsAny(text, "0123456789") || !dateShape.MatchString(text) {
		return false
	}
	return slices.ContainsFunc(DateOrders(), func(format DateFormat) bool {
		_, ok := format.Parser()(text)
		return ok
	})
}

// LookLikeDates reports whether most of a sample of the labels are dates.
func LookLikeDates(labels []string) bool {
	const sampleSize = 8
	dates, others := 0, 0
	for i := 0; i < len(labels); i += len(labels)/sampleSize + 1 {
		switch {
		case isDate(labels[i]):
			dates++
		case !IsPlaceholder(labels[i]):
			others++
		}
	}
	return dates > others
}
