package sqltable

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/goglm/goglm/internal/days"
	"github.com/goglm/goglm/table"
)

// A kind is the type of a value, or a set of them.
type kind uint8

const (
	number kind = 1 << iota
	boolean
	moment
	text
)

// A column gathers values, each of which may have a type of its own.
type column struct {
	name     string
	declared string // the database's name for its type, if it has one
	numeric  bool
	keepText bool

	holds   kind
	kinds   []kind
	numbers []float64 // for text, the code of the label
	codes   map[string]int32
	labels  []string
}

var numericType = regexp.MustCompile(`\b(U|TINY|SMALL|MEDIUM|BIG|HUGE)?INT(EGER|\d*)\b|DEC|NUMERIC|NUMBER|REAL|FLOAT|DOUBLE|MONEY|YEAR`)

func newColumn(name, declared string, keepText bool) *column {
	declared = strings.ToUpper(declared)
	return &column{name: name, declared: declared, numeric: numericType.MatchString(declared), keepText: keepText}
}

// Scan adds a value.
func (c *column) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		c.add(0, math.NaN())
	case float64:
		return c.addTyped(number, v, value)
	case int64:
		return c.addTyped(number, float64(v), value)
	case bool:
		if v {
			return c.addTyped(boolean, 1, value)
		}
		return c.addTyped(boolean, 0, value)
	case time.Time:
		return c.addTyped(moment, days.Of(v), value)
	case string:
		return addSpelt(c, v, c.numeric)
	case []byte:
		if c.declared == "BIT" && len(v) == 1 && v[0] <= 1 {
			return c.Scan(v[0] == 1)
		}
		// A driver that declares no types may give everything as bytes.
		return addSpelt(c, v, c.numeric || c.declared == "")
	default:
		return c.scanUnusual(value)
	}
	return nil
}

// scanUnusual takes the types that drivers return beyond those that database/sql lists.
func (c *column) scanUnusual(value any) error {
	v := reflect.ValueOf(value)
	switch stringer, spells := value.(fmt.Stringer); {
	case v.CanInt():
		return c.Scan(v.Int())
	case v.CanUint():
		return c.addTyped(number, float64(v.Uint()), v.Uint())
	case v.CanFloat():
		return c.Scan(v.Float())
	case spells:
		return c.Scan(stringer.String())
	}
	return &table.CellError{Column: c.name, Problem: fmt.Sprintf("cannot read a value of type %T: %s", value, castRemedy)}
}

const castRemedy = "CAST it to a number or to text in the query, or leave it out"

func (c *column) add(k kind, x float64) {
	c.holds, c.kinds, c.numbers = c.holds|k, append(c.kinds, k), append(c.numbers, x)
}

func (c *column) addTyped(k kind, x float64, value any) error {
	if !c.keepText {
		c.add(k, x)
		return nil
	}
	switch v := value.(type) {
	case int64, uint64:
		return addSpelt(c, fmt.Sprint(v), false)
	case time.Time:
		return addSpelt(c, days.Label(v), false)
	}
	return addSpelt(c, label(k, x), false)
}

func addSpelt[T string | []byte](c *column, spelt T, numeric bool) error {
	// strconv alone would also take 0x1p4 and 1_000.
	if numeric && !c.keepText && !strings.ContainsAny(string(spelt), "xX_") {
		if x, err := strconv.ParseFloat(string(spelt), 64); err == nil {
			c.add(number, x)
			return nil
		}
	}
	code, known := c.codes[string(spelt)]
	if !known {
		if !utf8.ValidString(string(spelt)) {
			return &table.CellError{Column: c.name, Problem: "the value is not UTF-8 text: " + castRemedy}
		}
		code = c.newLabel(string(spelt))
	}
	c.add(text, float64(code))
	return nil
}

func (c *column) newLabel(label string) int32 {
	if c.codes == nil {
		c.codes = map[string]int32{}
	}
	c.labels = append(c.labels, label)
	c.codes[label] = int32(len(c.labels))
	return int32(len(c.labels))
}

// label spells a value that is not text.
func label(k kind, x float64) string {
	switch {
	case k == moment:
		return days.Label(days.Moment(x))
	case k == number:
		return table.FormatNumber(x)
	case x == 0:
		return "FALSE"
	}
	return "TRUE"
}

// take returns the values so far as a column of one kind, and forgets them.
func (c *column) take() *table.Column {
	defer func() {
		c.holds, c.kinds, c.numbers, c.codes, c.labels = 0, c.kinds[:0], make([]float64, 0, len(c.numbers)), nil, nil
	}()
	typed := c.holds &^ text
	clash := typed&moment != 0 && typed != moment
	if clash || c.holds == text || c.holds&text != 0 && !c.convertLabels(typed) {
		return c.asText()
	}
	taken := table.NumberColumn(c.name, c.numbers)
	if taken.Days = typed == moment; typed == boolean {
		taken.Kind = table.Boolean
	}
	return taken
}

// convertLabels turns the text among numbers or times into such values, if all of it spells one or a missing value.
func (c *column) convertLabels(typed kind) bool {
	if typed == boolean {
		return false
	}
	labels, err := table.New(table.TextColumn(c.name, c.labels))
	if err != nil {
		return false
	}
	var values table.Numbers
	if typed == moment {
		values, err = labels.DaysOf(c.name, "")
	} else {
		values, err = labels.NumbersOf(c.name)
	}
	if err != nil {
		return false
	}
	for row, k := range c.kinds {
		if k == text {
			c.numbers[row] = values.At(int(c.numbers[row]) - 1)
		}
	}
	return true
}

func (c *column) asText() *table.Column {
	codes := make([]int32, len(c.kinds))
	for row, k := range c.kinds {
		switch x := c.numbers[row]; k {
		case 0:
		case text:
			codes[row] = int32(x)
		default:
			codes[row] = c.newLabel(label(k, x)) // CodedColumn merges repeats
		}
	}
	return table.CodedColumn(c.name, codes, c.labels)
}
