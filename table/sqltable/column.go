package sqltable

import (
	"fmt"
	"math"
	"math/big"
	"unicode/utf8"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/days"
	"github.com/goglm/goglm/internal/dictionary"
	"github.com/goglm/goglm/table"
)

// A kind is the type of one value, or a set of such types. NULL has the kind 0.
type kind uint8

const (
	number kind = 1 << iota
	boolean
	timestamp
	text
)

// A column collects the values of one column of a query's result, a batch of rows at a time.
type column struct {
	name     string
	declared declaredType
	keepText bool
	batch
}

// A batch has the values of some rows. Each has a kind of its own, since SQLite allows that.
type batch struct {
	allKinds kind
	kinds    []kind
	values   []float64      // for text, the code of the label
	digits   map[int]string // by row, of the integers that a float64 may have rounded
	labels   dictionary.Dictionary
}

func (b *batch) add(k kind, x float64) {
	b.allKinds |= k
	b.kinds = append(b.kinds, k)
	b.values = append(b.values, x)
}

func (b *batch) addMissing() { b.add(0, math.NaN()) }

func (b *batch) addText(label string) { b.add(text, float64(dictionary.Code(&b.labels, label))) }

func addInteger[T int64 | uint64](c *column, value T) {
	if c.keepText {
		c.addText(fmt.Sprint(value))
		return
	}
	c.add(number, float64(value))
	if cell.IsLong(float64(value)) {
		c.keepDigits(len(c.values)-1, fmt.Sprint(value))
	}
}

// keepDigits records the exact digits of a row's number if it is a long integer, which may be an identifier.
func (b *batch) keepDigits(row int, decimal string) {
	if !cell.IsLong(b.values[row]) {
		return
	}
	exact, ok := new(big.Rat).SetString(decimal)
	if !ok || !exact.IsInt() {
		return
	}
	if b.digits == nil {
		b.digits = map[int]string{}
	}
	b.digits[row] = exact.Num().String()
}

func (c *column) addLabel(label string) error {
	if !utf8.ValidString(label) {
		return c.errorf("the value is not UTF-8 text: %s", castRemedy)
	}
	c.addText(label)
	return nil
}

// take returns the batch as a column of one kind, and starts the next batch.
func (c *column) take() *table.Column {
	b := c.batch
	c.batch = batch{kinds: make([]kind, 0, len(b.kinds)), values: make([]float64, 0, len(b.values))}

	typed := b.allKinds &^ text
	mixesTimestamps := typed&timestamp != 0 && typed != timestamp
	if c.keepText || mixesTimestamps {
		return b.asText(c.name)
	}
	if b.allKinds&text != 0 {
		converted := b.convertLabels(c.name, typed)
		if !converted {
			return b.asText(c.name)
		}
	}
	result := table.NumberColumn(c.name, b.values)
	if b.digits != nil {
		result = table.ExactColumn(c.name, b.values, func(row int) string { return b.digits[row] })
	}
	result.Days = typed == timestamp
	if typed == boolean {
		result.Kind = table.Boolean
	}
	return result
}

// convertLabels turns the text among numbers or timestamps into values of that kind, as in a column of CSV.
// It changes nothing and returns false if some label spells neither such a value nor a missing one.
func (b *batch) convertLabels(name string, typed kind) bool {
	if typed == 0 || typed == boolean {
		return false
	}
	labels, err := table.New(table.TextColumn(name, b.labels.Labels()))
	if err != nil {
		return false
	}
	var values table.Numbers
	if typed == timestamp {
		values, err = labels.DaysOf(name, "")
	} else {
		values, err = labels.NumbersOf(name)
	}
	if err != nil {
		return false
	}
	for row, k := range b.kinds {
		if k == text {
			label := int(b.values[row]) - 1
			b.values[row] = values.At(label)
			b.keepDigits(row, b.labels.Labels()[label])
		}
	}
	return true
}

func (b *batch) asText(name string) *table.Column {
	codes := make([]int32, len(b.kinds))
	for row, k := range b.kinds {
		switch {
		case k == text:
			codes[row] = int32(b.values[row])
		case !math.IsNaN(b.values[row]):
			codes[row] = dictionary.Code(&b.labels, b.spell(row))
		}
	}
	return table.CodedColumn(name, codes, b.labels.Labels())
}

// spell returns the label for a value that is not text.
func (b *batch) spell(row int) string {
	switch k, x := b.kinds[row], b.values[row]; {
	case b.digits[row] != "":
		return b.digits[row]
	case k == number || math.IsInf(x, 0):
		return cell.FormatNumber(x)
	case k == timestamp:
		return days.Label(days.Moment(x))
	default:
		return cell.FormatBoolean(x)
	}
}
