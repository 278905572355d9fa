package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/csv"
	"github.com/goglm/goglm/internal/origin"
	"github.com/goglm/goglm/internal/suggest"
)

// ErrChanged says that a file was written to, replaced or removed while it was in use.
var ErrChanged = origin.ErrChanged

// ErrOnlyHeader says that a source names its columns and has no rows.
var ErrOnlyHeader = errors.New("there is a header but no data rows")

var errNotSelected = errors.New("was not selected for reading")

func notSelected(name string) error { return fmt.Errorf("column %q %w", name, errNotSelected) }

// A CellError is an error in one cell.
type CellError struct {
	Column  string
	Row     int    // from 0
	Where   string // the row as a user counts it; see Table.Where
	Problem string
}

func (e *CellError) Error() string {
	return fmt.Sprintf("column %q, %s: %s", e.Column, e.Where, e.Problem)
}

// CellError returns a *CellError for a row, counted from 0.
func (t *Table) CellError(column string, row int, format string, args ...any) error {
	return &CellError{Column: column, Row: t.first + row, Where: t.Where(row), Problem: fmt.Sprintf(format, args...)}
}

// Where describes a row, counted from 0, as a user would look for it:
// "row 17", "row 17 (line 18)" or `row 17 (line 18 of "a.csv")`.
func (t *Table) Where(row int) string { return t.origins.Describe(t.first + row) }

// numberedName matches the names that [NoHeader] gives.
var numberedName = regexp.MustCompile(`^V\d+$`)

// errUnknownName returns the error for a column that the table does not have, with its likeliest cause.
func (t *Table) errUnknownName(name string) error {
	if len(t.names) == 0 {
		return fmt.Errorf("there is no column %q: the data have no columns at all, as when there are no records", name)
	}
	if numberedName.MatchString(name) && !slices.ContainsFunc(t.names, numberedName.MatchString) {
		return fmt.Errorf("there is no column %q: the columns are %s; if the file has no header, give --no-header",
			name, cell.QuoteSome(t.Names()))
	}
	if nearest, ok := suggest.Nearest(name, t.names); ok {
		return fmt.Errorf("there is no column %q: did you mean %q?", name, nearest)
	}
	if len(t.names) == 1 && strings.ContainsAny(t.names[0], csv.Separators+" ") {
		return fmt.Errorf("there is no column %q, only %q: if the file has more columns, state its separator (--sep)",
			name, cell.Shorten(t.names[0]))
	}
	return fmt.Errorf("there is no column %q: the columns are %s", name, cell.QuoteSome(t.Names()))
}

// inFormula spells a column's name as it must be written in a formula.
func inFormula(name string) string {
	for i, r := range name {
		if !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && r != '_' && r != '.') {
			quoted := strconv.Quote(name)
			return "`" + strings.ReplaceAll(quoted[1:len(quoted)-1], "`", "\\`") + "`"
		}
	}
	return name
}

// inCommand spells a column's name as an argument of the command.
func inCommand(name string) string {
	if inFormula(name) == name {
		return name
	}
	return strconv.Quote(name)
}
