package dictionary

import (
	"context"
	"runtime"
	"slices"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/parallel"
)

// Encoded is a column of text before it is cleaned. Runs of its rows may have been
// encoded in parallel, so their codes may refer to different dictionaries.
type Encoded struct {
	Codes []int32
	Runs  []Run
}

// A Run is the rows in [From, To), whose codes refer to one dictionary.
type Run struct {
	From, To   int
	Dictionary *Dictionary
}

// Append adds rows whose codes refer to a list of labels, which may have repeats.
// The first rows are not copied: the result takes over their slice.
func (e Encoded) Append(codes []int32, labels []string) Encoded {
	from := len(e.Codes)
	if e.Codes == nil {
		e.Codes = slices.Clip(codes)
	} else {
		e.Codes = append(e.Codes, codes...)
	}
	e.Runs = append(e.Runs, Run{from, len(e.Codes), &Dictionary{labels: labels}})
	return e
}

// Of returns the column whose codes refer to a list of labels. It takes over the codes.
func Of(codes []int32, labels []string) Encoded { return Encoded{}.Append(codes, labels) }

// rowsPerTask is the fewest rows that are worth a goroutine.
const rowsPerTask = 1 << 15

// Encode calls fill to write the codes of each run of rows, in parallel if there are many rows.
func Encode(rows int, fill func(d *Dictionary, codes []int32, from int)) Encoded {
	tasks := max(1, min(rows/rowsPerTask, runtime.GOMAXPROCS(0)))
	e := Encoded{make([]int32, rows), make([]Run, tasks)}
	size := (rows + tasks - 1) / tasks
	for i := range e.Runs {
		e.Runs[i] = Run{i * size, min((i+1)*size, rows), new(Dictionary)}
	}
	e.eachRun(func(r Run, codes []int32) { fill(r.Dictionary, codes, r.From) })
	return e
}

func (e Encoded) eachRun(task func(r Run, codes []int32)) {
	err := parallel.Do(context.Background(), len(e.Runs), func(i int) error {
		r := e.Runs[i]
		task(r, e.Codes[r.From:r.To])
		return nil
	})
	if err != nil {
		panic(err) // the tasks return no errors, so one of them panicked
	}
}

// A Factor is a cleaned column of text, with one sorted list of levels.
type Factor struct {
	Codes  []int32
	Levels []string
	// Missing lists in order the labels, other than "", that became missing values. Spellings has their rows.
	Missing   []string
	Spellings []cell.Spellings
}

// Factor cleans the labels, and merges those that are then equal. It overwrites the codes of e.
func (e Encoded) Factor(isMissing func(label string) bool) Factor {
	f := Factor{Codes: e.Codes}
	var merged Dictionary
	if len(e.Runs) > 0 {
		merged.reserve(len(e.Runs[0].Dictionary.labels))
	}
	newCodes, hasMissing := map[*Dictionary][]int32{}, map[*Dictionary]bool{}
	for _, r := range e.Runs {
		if newCodes[r.Dictionary] != nil {
			continue
		}
		newCode := make([]int32, len(r.Dictionary.labels)+1)
		for i, label := range r.Dictionary.labels {
			switch label := cell.Clean(label); {
			case !isMissing(label):
				newCode[i+1] = Code(&merged, label)
			case label != "":
				hasMissing[r.Dictionary] = true
				f.Missing = append(f.Missing, label)
			}
		}
		newCodes[r.Dictionary] = newCode
	}
	slices.Sort(f.Missing)
	f.Missing = slices.Compact(f.Missing)
	for _, r := range e.Runs {
		if hasMissing[r.Dictionary] {
			f.Spellings = append(f.Spellings, e.missingCells(r, newCodes[r.Dictionary]))
		}
	}

	var sortedCode []int32
	f.Levels, sortedCode = Sort(merged.labels)
	for _, newCode := range newCodes {
		Recode(newCode, newCode, sortedCode)
	}
	e.eachRun(func(r Run, codes []int32) { Recode(codes, codes, newCodes[r.Dictionary]) })
	return f
}

// missingCells records the text of the rows whose new code is 0.
func (e Encoded) missingCells(r Run, newCode []int32) cell.Spellings {
	spellings := cell.Spellings{First: r.From, Rows: r.To - r.From}
	for row, code := range e.Codes[r.From:r.To] {
		if newCode[code] == 0 && code != 0 {
			cell.Add(&spellings, row, r.Dictionary.labels[code-1])
		}
	}
	return spellings
}

// Recode sets dst[i] to newCode[codes[i]]. dst may be codes.
func Recode(dst, codes, newCode []int32) {
	for i, code := range codes {
		dst[i] = newCode[code]
	}
}

// Identity returns the codes from 0 to the number of labels, each at its own index.
func Identity(labels int) []int32 {
	codes := make([]int32, labels+1)
	for code := range codes {
		codes[code] = int32(code)
	}
	return codes
}
