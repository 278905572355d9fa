package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/days"
)

// dateType is the type of dates or timestamps, which become days since 1970.
func dateType(decode func(raw []byte) time.Time) logicalType {
	return logicalType{
		unit: dateUnit,
		number: func(raw []byte) float64 {
			if sign := infiniteSign(raw); sign != 0 {
				return math.Inf(sign)
			}
			return days.Of(decode(raw))
		},
		label: func(raw []byte) string {
			if sign := infiniteSign(raw); sign != 0 {
				return cell.FormatNumber(math.Inf(sign))
			}
			return days.Label(decode(raw))
		},
	}
}

// infiniteSign returns 1 for the date 'infinity' and -1 for '-infinity', which DuckDB stores as the ends of
// the integer's range. It returns 0 for any other date.
func infiniteSign(raw []byte) int {
	var limit int64
	switch len(raw) {
	case 4:
		limit = math.MaxInt32
	case 8:
		limit = math.MaxInt64
	default:
		return 0
	}
	switch count := signed(raw); {
	case count == limit:
		return 1
	case count <= -limit:
		return -1
	}
	return 0
}

// timeOfDayType is the type of times since midnight, which become fractions of a day.
func timeOfDayType(unit time.Duration) logicalType {
	decode := epochTicks(unit)
	return logicalType{
		number: func(raw []byte) float64 { return days.Of(decode(raw)) },
		label:  func(raw []byte) string { return decode(raw).UTC().Format("15:04:05.999999999") },
	}
}

// epochDays reads a count of days since 1970.
func epochDays(raw []byte) time.Time { return time.Unix(signed(raw)*days.Seconds, 0) }

// epochTicks returns a function that reads a count of units since 1970.
func epochTicks(unit time.Duration) func(raw []byte) time.Time {
	perSecond := int64(time.Second / unit)
	return func(raw []byte) time.Time {
		count := signed(raw)
		return time.Unix(count/perSecond, count%perSecond*int64(unit))
	}
}

// julian reads an INT96, which is the nanoseconds within a day and then the Julian day number.
func julian(raw []byte) time.Time {
	const julianDayOf1970 = 2_440_588
	nanoseconds, day := int64(binary.LittleEndian.Uint64(raw)), int32(binary.LittleEndian.Uint32(raw[8:]))
	return time.Unix((int64(day)-julianDayOf1970)*days.Seconds, nanoseconds)
}
