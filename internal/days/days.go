// Package days converts between times and days since 1970, which is how every source stores dates and timestamps.
package days

import (
	"math"
	"time"
)

// Seconds is the length of a day.
const Seconds = 24 * 60 * 60

// Of returns the days since 1970-01-01 UTC, with the time of day as a fraction.
func Of(moment time.Time) float64 {
	return (float64(moment.Unix()) + float64(moment.Nanosecond())/1e9) / Seconds
}

// Label writes a time in ISO form and in UTC, with no time of day at midnight.
func Label(moment time.Time) string {
	moment = moment.UTC()
	if moment.Equal(moment.Truncate(24 * time.Hour)) {
		return moment.Format(time.DateOnly)
	}
	return moment.Format("2006-01-02 15:04:05.999999999")
}

// Moment is the inverse of [Of]. It rounds to a microsecond, which is the precision of a float64 of days.
func Moment(days float64) time.Time {
	return time.UnixMicro(int64(math.Round(days * 24 * 60 * 60 * 1e6)))
}
