package sqltable

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/goglm/goglm/internal/days"
	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/table"
)

const castRemedy = "CAST it to a number or to text in the query, or leave it out"

// Scan adds a value as a driver returns it. It implements [database/sql.Scanner].
func (c *column) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		c.addMissing()
	case float64:
		if c.declared.single {
			v = decimalValue(float32(v))
		}
		c.add(number, v)
	case float32:
		c.add(number, decimalValue(v))
	case int64:
		addInteger(c, v)
	case uint64:
		addInteger(c, v)
	case bool:
		c.add(boolean, float64(numbers.Bit(v)))
	case time.Time:
		return c.scanTime(v)
	case string:
		return c.scanText(v)
	case []byte:
		return c.scanText(string(v))
	default:
		return c.scanOther(value)
	}
	return nil
}

// scanOther takes the types that some drivers return beyond those that database/sql lists.
func (c *column) scanOther(value any) error {
	v := reflect.ValueOf(value)
	stringer, isStringer := value.(fmt.Stringer)
	switch {
	case v.CanInt():
		return c.Scan(v.Int())
	case v.CanUint():
		return c.Scan(v.Uint())
	case v.CanFloat():
		return c.Scan(v.Float())
	case isStringer:
		return c.Scan(stringer.String())
	}
	return c.errorf("cannot read a value of type %T: %s", value, castRemedy)
}

func (c *column) scanTime(t time.Time) error {
	if c.declared.class == timeClass {
		return c.scanText(clockText(t))
	}
	_, offset := t.Zone()
	wallClock := t.UTC().Add(time.Duration(offset) * time.Second)
	isCalendarDate := c.declared.class == dateClass && wallClock.Equal(wallClock.Truncate(24*time.Hour))
	if isCalendarDate || c.declared.zoneless {
		t = wallClock
	}
	// MySQL's driver returns Go's zero time, 0001-01-01, for a zero date. MySQL's real dates start in the year 1000.
	if c.declared.zeroDates && t.IsZero() {
		c.addMissing()
		return nil
	}
	c.add(timestamp, days.Of(t))
	return nil
}

// clockText writes a time of day as the server sent it. lib/pq puts it on the first day of the year 0.
func clockText(t time.Time) string {
	text := strings.TrimSuffix(t.Format("15:04:05.999999999Z07:00:00"), "Z")
	if t.Year() == 0 && t.YearDay() == 2 {
		return "24" + strings.TrimPrefix(text, "00")
	}
	return text
}

// scanText reads a value that the driver has left as text or bytes. One that is not of its declared type, as
// SQLite allows, is added as a label.
func (c *column) scanText(s string) error {
	switch class := c.declared.class; {
	case class == dateClass || class == timestampClass:
		return c.scanDate(s)
	case class == bitStringClass || class == bitFieldClass:
		return c.scanBits(s)
	case c.keepText:
		return c.addLabel(s)
	case class == numericClass:
		if x, ok := parseNumber(s); ok {
			c.add(number, x)
			c.keepDigits(len(c.values)-1, s)
			return nil
		}
	case class == timeClass:
		if seconds, ok := parseClock(s); ok {
			c.add(number, seconds/days.Seconds)
			return nil
		}
	case class == moneyClass:
		return c.scanQuantity(s, parseMoney, "CAST it to NUMERIC in the query")
	case class == intervalClass:
		return c.scanQuantity(s, parseInterval, "select EXTRACT(EPOCH FROM ...) for its seconds")
	}
	return c.addLabel(s)
}

// scanQuantity reads a type whose spelling depends on the server's settings. A spelling that parse does not know is
// an error, because its values would otherwise become the levels of a factor.
func (c *column) scanQuantity(s string, parse func(string) (float64, bool), remedy string) error {
	if x, ok := parse(s); ok {
		c.add(number, x)
		return nil
	}
	if strings.ContainsAny(s, "0123456789") {
		return c.errorf("cannot read %q as a number: %s, or leave it out", s, remedy)
	}
	return c.addLabel(s)
}

func (c *column) scanDate(s string) error {
	switch {
	case s == "infinity":
		c.add(timestamp, math.Inf(1))
	case s == "-infinity":
		c.add(timestamp, math.Inf(-1))
	case strings.HasPrefix(s, "0000-00-00"):
		c.addMissing()
	default:
		layout := time.DateTime // which also accepts fractions of a second
		if len(s) == len(time.DateOnly) {
			layout = time.DateOnly
		}
		t, err := time.Parse(layout, s)
		if err != nil {
			return c.addLabel(s)
		}
		return c.scanTime(t)
	}
	return nil
}

// scanBits reads a BIT as an unsigned integer. One of more than 64 bits is a label.
func (c *column) scanBits(s string) error {
	digits, base, width := s, 2, len(s)
	if c.declared.class == bitFieldClass {
		digits, base, width = fmt.Sprintf("%x", s), 16, 8*len(s)
	}
	value, err := strconv.ParseUint(digits, base, 64)
	if err != nil || width > 64 {
		return c.addLabel(s)
	}
	addInteger(c, value)
	return nil
}

// errorf returns an error about the current value. The caller adds its row.
func (c *column) errorf(format string, args ...any) error {
	return &table.CellError{Column: c.name, Problem: fmt.Sprintf(format, args...)}
}
