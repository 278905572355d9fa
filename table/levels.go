package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/dictionary"
)

// WithLevels returns a table in which the named column is Text with these
// levels, in this order. A value that is not listed is an error.
func (t *Table) WithLevels(name string, levels []string) (*Table, error) {
	original, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	labels, err := t.Labels(name)
	if err != nil {
		return nil, err
	}
	text := labels.AsText()
	ordered, newCode, err := t.stateLevels(text, original.Kind, levels)
	if err != nil {
		return nil, err
	}
	ordered.Codes, ordered.text = make([]int32, t.rows), text.text
	dictionary.Recode(ordered.Codes, text.Codes, newCode)
	return t.With(ordered)
}

// WithReference returns a table in which one level of a Text column comes first.
func (t *Table) WithReference(name, level string) (*Table, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	if c.Kind != Text {
		return nil, fmt.Errorf("column %q is not text, so it has no levels yet: write relevel(%s, %q) in the formula",
			name, inFormula(name), level)
	}
	i := slices.Index(c.Levels, cell.Clean(level))
	if i < 0 {
		return nil, fmt.Errorf("column %q has no level %q: its levels are %s", name, level, cell.QuoteSome(c.Levels))
	}
	if c.Doubt != nil { // WithLevels would remove it
		return nil, c.Doubt
	}
	return t.WithLevels(name, slices.Concat(c.Levels[i:i+1], c.Levels[:i], c.Levels[i+1:]))
}

// stateLevels returns a column with the stated levels and no rows, and its code
// for each code of text. kind is that of the column from which text was made.
func (t *Table) stateLevels(text *Column, kind Kind, levels []string) (ordered *Column, newCode []int32, err error) {
	ordered = &Column{Name: text.Name, Kind: Text, Levels: make([]string, len(levels)), Ordered: true}
	stated := make(map[string]int32, len(levels))
	for i, level := range levels {
		label := normalLabel(kind, cell.Clean(level))
		if stated[label] != 0 {
			return nil, nil, fmt.Errorf("the level %q of column %q is listed more than once", level, text.Name)
		}
		stated[label], ordered.Levels[i] = int32(i+1), label
	}
	newCode = make([]int32, len(text.Levels)+1)
	for i, label := range text.Levels {
		newCode[i+1] = stated[label]
	}
	// Among numbers, a placeholder that is not listed is a missing value.
	row, label, found := text.firstCell(func(level int) bool {
		return newCode[level+1] == 0 && (kind == Text || !cell.IsPlaceholder(text.Levels[level]))
	})
	if found {
		return nil, nil, t.CellError(text.Name, row,
			"%q is not among the stated levels %s; list it too, even if its rows are not fitted",
			cell.Shorten(label), cell.QuoteSome(levels))
	}
	return ordered, newCode, nil
}

// normalLabel spells a level as AsText would for a column of that kind, so that 1.0 finds 1.
func normalLabel(kind Kind, level string) string {
	if value, ok := cell.ParsePlain(level, '.'); ok && kind == Number {
		return cmp.Or(cell.Digits(level, value), cell.FormatNumber(value))
	}
	if value, ok := cell.ParseBoolean(level); ok && kind == Boolean {
		return cell.FormatBoolean(value)
	}
	return level
}

// The methods below answer questions about the levels of a Text column. For a part of
// a spool they answer for all its rows, so that streaming gives the same errors as memory.

// firstCell returns the first row whose level is marked, and its label. The row may lie outside a part.
func (c *Column) firstCell(marked func(level int) bool) (row int, label string, found bool) {
	if all := c.spooled.labels(); all != nil {
		for level, first := range all.FirstRows {
			first -= c.spooled.first
			if all.Counts[level] > 0 && (!found || first < row) && marked(level) {
				row, label, found = first, c.Levels[level], true
			}
		}
		return row, label, found
	}
	for row, code := range c.Codes {
		if code > 0 && marked(int(code-1)) {
			return row, c.Levels[code-1], true
		}
	}
	return 0, "", false
}

// levelCounts returns the number of rows of each level.
func (c *Column) levelCounts() []int {
	if all := c.spooled.labels(); all != nil {
		return all.Counts
	}
	counts := make([]int, 1+len(c.Levels))
	for _, code := range c.Codes {
		counts[code]++
	}
	return counts[1:]
}

// convertLevels gives each row the value that parse finds for its level.
// The parts of a spool share the result of the first call with the same key.
func (c *Column) convertLevels(key string, parse func() ([]float64, error)) (Numbers, error) {
	if c.spooled.labels() != nil {
		shared, _ := c.spooled.column.conversions.LoadOrStore(key, sync.OnceValues(parse))
		parse = shared.(func() ([]float64, error))
	}
	values, err := parse()
	if err != nil {
		return nil, err
	}
	return lookUp(c.Codes, values), nil
}

// lookUp gives each row the value of its level, or NaN.
func lookUp(codes []int32, byLevel []float64) Floats {
	byCode := append([]float64{math.NaN()}, byLevel...)
	values := make(Floats, len(codes))
	for i, code := range codes {
		values[i] = byCode[code]
	}
	return values
}
