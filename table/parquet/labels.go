package parquet

import (
	"errors"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/goglm/goglm/internal/dictionary"
	"github.com/goglm/goglm/table"
)

// labels gives each distinct text of a column a code, from 1. It is safe for concurrent use.
type labels struct {
	mu    sync.Mutex
	codes map[string]int32
	texts []string

	// A stream uses these to clean and sort the texts only when there are new ones.
	known  int           // how many texts there were at the last table
	byCode *table.Column // row k has the text with code k
}

func newLabels() *labels { return &labels{codes: map[string]int32{}} }

var errBinary = errors.New("a value is not UTF-8 text: leave the column out, or write it as numbers or strings")

// encode fills dst with the codes of values of type t, and returns it.
func (l *labels) encode(dst []int32, v *values, t *logicalType) ([]int32, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range dst {
		raw := v.at(i)
		if t.label != nil {
			raw = []byte(t.label(raw))
		}
		code, ok := l.codes[string(raw)]
		if !ok {
			// Small 128-bit integers with no annotation are valid UTF-8 but have NULs.
			if !utf8.Valid(raw) || t.binary && slices.Contains(raw, 0) {
				return nil, errBinary
			}
			text := string(raw)
			l.texts = append(l.texts, text)
			code = int32(len(l.texts))
			l.codes[text] = code
		}
		dst[i] = code
	}
	return dst, nil
}

// column returns a column that takes over the codes. Its levels are only the texts that
// the codes use, since a dictionary may have many more.
func (l *labels) column(name string, codes []int32) *table.Column {
	var used []string
	newCode := make([]int32, len(l.texts)+1)
	for i, code := range codes {
		if newCode[code] == 0 && code != 0 {
			used = append(used, l.texts[code-1])
			newCode[code] = int32(len(used))
		}
		codes[i] = newCode[code]
	}
	return table.CodedColumn(name, codes, used)
}

// nextColumn is like column, for one of a stream's tables, in which not every level has to occur.
func (l *labels) nextColumn(name string, codes []int32) *table.Column {
	if len(l.texts) > l.known {
		l.known, l.byCode = len(l.texts), nil
		return l.column(name, codes)
	}
	if l.byCode == nil {
		l.byCode = table.CodedColumn(name, dictionary.Identity(len(l.texts)), l.texts)
	}
	dictionary.Recode(codes, codes, l.byCode.Codes)
	return &table.Column{Name: name, Kind: table.Text, Codes: codes, Levels: l.byCode.Levels}
}
