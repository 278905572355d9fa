package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var (
	errEmpty  = errors.New("the file is empty: it has no header and no data rows")
	errNoRows = errors.New("there is a header but no data rows")
)

// A layout is all that must be known to parse any chunk of a file.
type layout struct {
	dialect
	style notation
	// names has an entry for each field that a record must have. It is empty for one that is not read.
	names []string
	// mostFields allows for separators at the end of a line.
	mostFields int
	// wordy marks the fields that have words in their first rows.
	wordy   []bool
	missing []string // beside the usual spellings
}

func (l *layout) variables() []string {
	return slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return name == "" })
}

// findLayout studies the first lines of a file, and also returns the offset of the first row of data.
func findLayout(head []byte, newline byte, opts *settings) (layout, int, error) {
	s, err := bestSample(head, newline, byte(opts.separator))
	if err != nil {
		return layout{}, 0, err
	}
	if len(s.records) == 0 {
		return layout{}, 0, errEmpty
	}
	at := s.header()
	header, rows := s.records[at], s.records[at+1:]
	if isData(header) {
		return layout{}, 0, fmt.Errorf("line %d holds values (%s) where the header should be: "+
			"the data need a line before them with a name for each column", header.line, quoteSome(header.cells))
	}
	if s.hasRowNames(at) {
		header.cells = slices.Insert(header.cells, 0, "")
	}
	width, _, _ := s.usualWidth()
	l := layout{dialect: s.dialect, mostFields: max(width, len(header.cells)), style: notation{mark: byte(opts.decimal)}, missing: opts.missing}
	if l.names, err = nameFields(header, rows); err != nil {
		return layout{}, 0, fmt.Errorf("line %d: %w", header.line, err)
	}
	if l.style.mark == 0 {
		l.style = findNotation(rows, s.separator == ';')
	}
	l.wordy = make([]bool, len(l.names))
	for field := range l.wordy {
		l.wordy[field] = slices.ContainsFunc(rows[:min(len(rows), 4)], func(r record) bool { return isWord(r.cell(field)) })
	}
	return l, header.end, nil
}

// header returns the index of the record that names the columns, after any titles and comments.
func (s sample) header() int {
	fullest := 0
	for _, r := range s.records {
		fullest = max(fullest, r.filled)
	}
	at := max(0, slices.IndexFunc(s.records, func(r record) bool {
		return 2*r.filled > fullest || r.cells[0] == "" && r.filled == fullest-1
	}))
	for next := at + 1; next < len(s.records)-1; next++ {
		title, r := s.records[at], s.records[next]
		setApart := r.afterBlank || title.filled < r.filled || len(title.cells) != len(r.cells) || strings.HasPrefix(title.cells[0], "#")
		if setApart && !strings.HasPrefix(r.cells[0], "# ") && s.namesNumbers(next) {
			return next
		}
		if len(r.cells) == len(s.records[next+1].cells) && slices.ContainsFunc(r.cells, isNumber) && 2*r.filled > fullest {
			break // the data have begun
		}
	}
	// A line of words just above rows that have no header is their header, though it is too short.
	if at > 0 && isData(s.records[at]) && s.records[at-1].filled > 1 {
		return at - 1
	}
	return at
}

// namesNumbers reports whether a record is all words, with one of them above a column of numbers.
func (s sample) namesNumbers(at int) bool {
	r, below := s.records[at], s.records[at+1:]
	if r.filled < below[0].filled-1 || len(r.cells) < len(below[0].cells)-1 || slices.ContainsFunc(r.cells, isNumber) {
		return false
	}
	for field, cell := range r.cells {
		if isWord(cell) && isNumber(below[0].cell(field)) {
			return true
		}
	}
	return false
}

// isData reports whether a record cannot be a header. Years and column numbers can be names.
func isData(r record) bool {
	numbers, counting := 0, true
	for field, cell := range r.cells {
		if isNumber(cell) {
			numbers++
		}
		counting = counting && (cell == strconv.Itoa(field) || cell == strconv.Itoa(field-1) || cell == "")
	}
	if numbers == r.filled {
		return !counting
	}
	return slices.ContainsFunc(r.cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") && isNumber(cell) }) &&
		(isNumber(r.cells[0]) || numbers < r.filled-1)
}

// nameFields takes an unnamed first field for row names, and calls other unnamed fields V2, V3, ... if they hold anything.
func nameFields(header record, rows []record) ([]string, error) {
	names := slices.Clone(header.cells)
	seen := make(map[string]bool, len(names))
	for field, name := range names {
		if name == "" && field > 0 && slices.ContainsFunc(rows, func(r record) bool { return r.cell(field) != "" }) {
			name = "V" + strconv.Itoa(field+1)
		}
		if name != "" && seen[name] {
			return nil, duplicateName(name)
		}
		names[field], seen[name] = name, true
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	if len(names) == 0 {
		return nil, errors.New("the header has no names")
	}
	return names, nil
}

// findNotation looks for a number that can be read with only one decimal mark.
func findNotation(rows []record, semicolons bool) notation {
	shows := func(mark, other byte) bool {
		return slices.ContainsFunc(rows, func(r record) bool {
			return slices.ContainsFunc(r.cells, func(cell string) bool {
				return strings.IndexByte(cell, mark) >= 0 && isNumberWith(cell, mark) && !isNumberWith(cell, other)
			})
		})
	}
	switch points := shows('.', ','); {
	case points && (!semicolons || !shows(',', '.')):
		return notation{mark: '.'}
	case !points && shows(',', '.'):
		return notation{mark: ','}
	}
	return notation{wary: semicolons} // each column must speak for itself
}

// checkTotals refuses a row of totals at the end of the last chunk, which would pass for an observation.
func (l *layout) checkTotals(last chunk) error {
	start := bytes.LastIndexByte(bytes.TrimRight(last.data, separators+" \r\n"), l.newline) + 1
	s := scanner{dialect: l.dialect, data: last.data, at: start}
	cell, _ := s.field()
	switch strings.ToLower(strings.TrimSuffix(string(cell), ":")) {
	case "total", "totals", "grand total":
		if start > 0 && !bytes.Contains(last.data[:start], cell) {
			return fmt.Errorf("line %d starts with %q, like a row of totals: delete it, or rename it if it is an observation",
				last.line+bytes.Count(last.data[:start], []byte{l.newline}), cell)
		}
	}
	return nil
}
