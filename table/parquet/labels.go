package parquet

import (
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/goglm/goglm/table"
)

// labels numbers the texts of a column from 1. It is safe for concurrent use.
type labels struct {
	mu    sync.Mutex
	codes map[string]int32
	texts []string

	// For a stream: how many texts its last table knew, and a column with a row for each code.
	known  int
	byCode *table.Column
}

var errBinary = errors.New("a value is not UTF-8 text: leave the column out, or write it as strings")

func (l *labels) encode(dst []int32, v values, f *field) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.codes == nil {
		l.codes = map[string]int32{}
	}
	for i := range dst {
		raw := v.at(i)
		if f.label != nil {
			raw = []byte(f.label(raw))
		}
		code, ok := l.codes[string(raw)]
		if !ok {
			if !utf8.Valid(raw) {
				return errBinary
			}
			text := string(raw)
			l.texts = append(l.texts, text)
			code = int32(len(l.texts))
			l.codes[text] = code
		}
		dst[i] = code
	}
	return nil
}

// column takes over the codes. Its levels are the texts that they use, of which a dictionary may have many more.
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

// nextColumn is column for one of a stream's tables, whose levels need not all occur.
// While no texts are added, as under a dictionary, it cleans and sorts them only once.
func (l *labels) nextColumn(name string, codes []int32) *table.Column {
	if len(l.texts) > l.known {
		l.known, l.byCode = len(l.texts), nil
		return l.column(name, codes)
	}
	if l.byCode == nil {
		all := make([]int32, len(l.texts)+1)
		for code := range all {
			all[code] = int32(code)
		}
		l.byCode = table.CodedColumn(name, all, l.texts)
	}
	for i, code := range codes {
		codes[i] = l.byCode.Codes[code]
	}
	return &table.Column{Name: name, Kind: table.Text, Codes: codes, Levels: l.byCode.Levels}
}
