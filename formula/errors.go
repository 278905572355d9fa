package formula

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// An Error is a fault at a place in a formula.
type Error struct {
	Formula  string
	Position int // in bytes from the start of Formula
	Message  string
}

// Error returns the message, the formula around the fault, and a caret under it.
func (e *Error) Error() string {
	const window = 50
	position := min(max(e.Position, 0), len(e.Formula))
	before, after := []rune(e.Formula[:position]), []rune(e.Formula[position:])
	if len(before) > window {
		before = append([]rune("..."), before[len(before)-window:]...)
	}
	left := printable(string(before))
	return fmt.Sprintf("%s\n  %s%s\n  %s^", printable(e.Message),
		left, printable(shorten(string(after), window)), strings.Repeat(" ", displayWidth(left)))
}

// errorAt makes an Error whose Formula is filled in by locate.
func errorAt(position int, format string, args ...any) error {
	return &Error{Position: position, Message: fmt.Sprintf(format, args...)}
}

func locate(err error, text string) error {
	if e, ok := err.(*Error); ok { //nolint:errorlint // only our own, unwrapped errors lack their text
		e.Formula = text
	}
	return err
}

// printable keeps control characters from reaching a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func displayWidth(s string) (cells int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

func shorten(s string, runes int) string {
	for i := range s {
		if runes--; runes < 0 {
			return s[:i] + "..."
		}
	}
	return s
}

// listed quotes the first few labels for a message.
func listed(labels []string) string {
	const shown = 10
	var quoted []string
	for _, label := range labels[:min(shown, len(labels))] {
		quoted = append(quoted, fmt.Sprintf("%q", shorten(label, 40)))
	}
	if len(labels) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(labels)-shown))
	}
	return strings.Join(quoted, ", ")
}
