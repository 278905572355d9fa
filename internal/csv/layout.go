package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/cell"
)

// A layout is all that must be known to parse any chunk of a file.
type layout struct {
	dialect
	notation cell.Notation
	missing  []string // the user's words for a missing value
	// fields has an entry for each field that a record must have.
	fields []fieldLayout
	// mostFields is larger than their number if lines end with separators.
	mostFields int
}

// A fieldLayout is what the first rows show of a field.
type fieldLayout struct {
	name     string // "" if the field is not read
	hasWords bool   // so it is not worth trying as numbers
	format   cell.Format
}

// Names returns the names of the columns.
func (l *layout) Names() []string {
	names := make([]string, 0, len(l.fields))
	for _, field := range l.fields {
		if field.name != "" {
			names = append(names, field.name)
		}
	}
	return names
}

// findLayout studies the first lines of a file. It also returns the offset of the first row of data.
func findLayout(head []byte, newline byte, opts Options) (l *layout, dataStart int, err error) {
	s, err := chooseSample(head, newline, byte(opts.Separator))
	if err != nil {
		return nil, 0, err
	}
	if len(s.records) == 0 {
		return nil, 0, ErrEmpty
	}
	header, rows, err := s.split(opts.NoHeader)
	if err != nil {
		return nil, 0, err
	}
	names, err := fieldNames(header, rows)
	if err != nil {
		return nil, 0, fmt.Errorf("line %d: %w", header.line, err)
	}
	width, _, _ := s.usualWidth()
	l = &layout{
		dialect: s.dialect, notation: cell.Notation{Mark: byte(opts.Decimal)}, missing: opts.Missing,
		fields: make([]fieldLayout, len(names)), mostFields: max(width, len(header.cells)),
	}
	if opts.Decimal == 0 {
		l.notation = findNotation(rows, s.separator == ';')
	}
	for field, name := range names {
		l.fields[field] = fieldLayout{name, l.hasWords(rows, field),
			findFormat(rows, field, cmp.Or(l.notation.Mark, '.'))}
	}
	return l, header.end, nil
}

// hasWords looks at only a few rows. A field that it misses is parsed a second time, with the same result.
func (l *layout) hasWords(rows []record, field int) bool {
	const rowsToTry = 4
	return slices.ContainsFunc(rows[:min(len(rows), rowsToTry)], func(r record) bool {
		return cell.IsWord(r.cell(field)) && !slices.Contains(l.missing, r.cell(field))
	})
}

// findFormat returns the format with the fewest decimal places that a field's numbers have.
func findFormat(rows []record, field int, mark byte) cell.Format {
	const noNumbers = math.MaxUint8
	fewest := noNumbers
	for _, r := range rows {
		text := r.cell(field)
		if text == "" || !cell.IsDigit(text[len(text)-1]) || strings.ContainsAny(text, "eE") {
			continue
		}
		at := strings.IndexByte(text, mark)
		if at < 0 {
			return cell.Format{Mark: mark}
		}
		fewest = min(fewest, len(text)-at-1)
	}
	if fewest == noNumbers {
		return cell.Format{Mark: mark}
	}
	return cell.Format{Places: uint8(fewest), Mark: mark}
}

// findNotation looks for a number that can be read with only one decimal mark.
func findNotation(rows []record, semicolons bool) cell.Notation {
	anyCell := func(test func(text string) bool) bool {
		return slices.ContainsFunc(rows, func(r record) bool { return slices.ContainsFunc(r.cells, test) })
	}
	mayHave := func(text string, mark byte) bool {
		return strings.IndexByte(text, mark) >= 0 && cell.IsNumberWith(text, mark)
	}
	mustHave := func(mark, other byte) bool {
		return anyCell(func(text string) bool { return mayHave(text, mark) && !cell.IsNumberWith(text, other) })
	}
	hasPoints := mustHave('.', ',')
	// Semicolons suggest decimal commas, so there a point in another cell does not show what 1,234 means.
	mayHaveCommas := semicolons && anyCell(func(text string) bool { return mayHave(text, ',') })
	switch {
	case hasPoints && !mayHaveCommas:
		return cell.Notation{Mark: '.'}
	case !hasPoints && mustHave(',', '.'):
		return cell.Notation{Mark: ','}
	}
	return cell.Notation{CommasLikely: semicolons} // the mark is then found for each column on its own
}

// checkTotals refuses a row of totals at the end of the last chunk, which would pass for an observation.
func (l *layout) checkTotals(last chunk, followsRows bool) error {
	start := bytes.LastIndexByte(bytes.TrimRight(last.text, Separators+" \r\n"), l.newline) + 1
	s := scanner{dialect: l.dialect, text: last.text, at: start}
	first, _ := s.field()
	switch strings.ToLower(strings.TrimSuffix(string(first), ":")) {
	case "total", "totals", "grand total":
		if earlier := last.text[:start]; (followsRows || len(earlier) > 0) && !bytes.Contains(earlier, first) {
			return fmt.Errorf("line %d starts with %q, like a row of totals: "+
				"delete it, or rename it if it is an observation",
				last.line+bytes.Count(earlier, []byte{l.newline}), first)
		}
	}
	return nil
}
