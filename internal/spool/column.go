package spool

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/dictionary"
	"github.com/goglm/goglm/internal/numbers"
)

const (
	// MaxLabels is the most distinct labels that a column may have.
	MaxLabels = 1_000_000
	// MaxNumericLabels is that limit if nearly all are numbers, which a stray word has turned into text.
	MaxNumericLabels = 100_000
)

// Values are a column to be written. It is text if Numbers is nil.
type Values struct {
	Numbers        numbers.Column
	Boolean, Dates bool
	Traits         cell.Traits

	dictionary.Factor      // of numbers, only its Spellings are set
	Ordered           bool // the user stated the order of the levels
	FromCSV           bool // see [Contents]
}

// Contents say what kinds of value the parts of a column hold.
type Contents struct {
	Numbers, Booleans, Dates bool
	// Placeholders are labels such as "None", which are missing values among numbers. Labels are all others.
	Labels, Placeholders bool
	// FromCSV is set if some text is from CSV, and so may yet prove to be numbers or booleans.
	FromCSV bool
	Traits  cell.Traits
}

func (c *Contents) add(other Contents) {
	*c = Contents{
		Numbers: c.Numbers || other.Numbers, Booleans: c.Booleans || other.Booleans, Dates: c.Dates || other.Dates,
		Labels: c.Labels || other.Labels, Placeholders: c.Placeholders || other.Placeholders,
		FromCSV: c.FromCSV || other.FromCSV, Traits: c.Traits | other.Traits,
	}
}

// NeedsText reports whether the values can only be stored together as text.
func (c Contents) NeedsText() bool {
	return c.Labels || c.Numbers && c.Booleans || c.Placeholders && !c.Numbers && !c.Booleans
}

// A Column has a segment for each part, and a record of what they hold.
type Column struct {
	Name     string
	Contents Contents
	// StatedLevels is the order of the levels, if the source gives one.
	StatedLevels []string

	mu          sync.Mutex
	segments    []Segment             // by the id of the part
	dictionary  dictionary.Dictionary // of the stored codes
	occurrences []occurrence          // of each label
	words       int                   // the number of labels that are not numbers
	missing     []string              // the spellings of missing values among the labels
}

// An occurrence is the first row that has a label, and the number of rows that do.
type occurrence struct {
	part      *Part
	row, rows int
}

func (a occurrence) isBefore(b occurrence) bool {
	return a.part.Piece < b.part.Piece || a.part == b.part && a.row < b.row
}

// Segment returns the column's segment of a part. It is the zero Segment, of missing values, if none was written.
func (c *Column) Segment(p *Part) Segment {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p == nil || p.id >= len(c.segments) {
		return Segment{}
	}
	return c.segments[p.id]
}

func (c *Column) setSegment(p *Part, g Segment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.segments) <= p.id {
		c.segments = append(c.segments, Segment{})
	}
	c.segments[p.id] = g
}

// StoredLabels returns the labels that the stored codes refer to, until [Spool.MergeLabels] is called.
func (c *Column) StoredLabels() []string { return c.dictionary.Labels() }

func (c *Column) encode(e *encoder, p *Part, v *Values, from int) (g Segment, err error) {
	if v.Numbers != nil {
		g = c.encodeNumbers(e, p, v, from)
	} else {
		g, err = c.encodeText(e, p, v, from)
	}
	if err != nil {
		return Segment{}, err
	}
	e.addSpellings(&g, v.Spellings, from, from+p.Rows)
	return g, nil
}

func (c *Column) encodeNumbers(e *encoder, p *Part, v *Values, from int) Segment {
	g := e.addNumbers(v.Numbers, from, p.Rows)
	g.Boolean, g.Dates = v.Boolean, v.Dates
	found := Contents{Traits: v.Traits}
	if g.encoding != allMissing {
		found.Numbers, found.Booleans, found.Dates = !v.Boolean, v.Boolean, v.Dates
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Contents.add(found)
	return g
}

func (c *Column) encodeText(e *encoder, p *Part, v *Values, from int) (Segment, error) {
	codes, occurrences := v.Codes[from:][:p.Rows], make([]occurrence, 1+len(v.Levels))
	for row, code := range slices.Backward(codes) {
		occurrences[code] = occurrence{p, row, occurrences[code].rows + 1}
	}
	storedCode, err := c.addLabels(v, occurrences[1:])
	if err != nil {
		return Segment{}, err
	}
	return e.addCodes(codes, storedCode), nil
}

// addLabels records the levels that occur in a part, and returns the stored code for each of the part's own.
func (c *Column) addLabels(v *Values, occurrences []occurrence) ([]int32, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.missing = sortedUnion(c.missing, v.Missing)
	if v.Ordered && c.StatedLevels == nil {
		c.StatedLevels = v.Levels
	}
	if v.Ordered && !slices.Equal(c.StatedLevels, v.Levels) {
		return nil, fmt.Errorf("the chunks state different levels for column %q: state the same in each", c.Name)
	}
	storedCode := make([]int32, 1+len(occurrences))
	for level, here := range occurrences {
		if here.rows > 0 {
			storedCode[level+1] = c.addLabel(v.Levels[level], here, v.FromCSV)
		}
	}
	// With fewer than one word in a hundred labels, the column is taken to be numbers with a mistake.
	if n := len(c.occurrences); n > MaxLabels || n > MaxNumericLabels && c.words > 0 && c.words < n/100 {
		return nil, TooManyLabels{c}
	}
	return storedCode, nil
}

func (c *Column) addLabel(label string, here occurrence, fromCSV bool) int32 {
	code := dictionary.Code(&c.dictionary, label)
	if int(code) > len(c.occurrences) {
		c.occurrences = append(c.occurrences, here)
		c.words += numbers.Bit(cell.IsWord(label))
		isPlaceholder := cell.IsPlaceholder(label)
		c.Contents.add(Contents{Labels: !isPlaceholder, Placeholders: isPlaceholder, FromCSV: fromCSV})
		return code
	}
	first := &c.occurrences[code-1]
	first.rows += here.rows
	if here.isBefore(*first) {
		first.part, first.row = here.part, here.row
	}
	return code
}

func sortedUnion(a, b []string) []string {
	union := slices.Concat(a, b)
	slices.Sort(union)
	return slices.Compact(union)
}

// TooManyLabels is the error for a column that passes a limit on its labels.
type TooManyLabels struct{ Column *Column }

func (e TooManyLabels) Error() string {
	return fmt.Sprintf("column %q has more than the %d distinct labels that a streamed column may have: "+
		"leave it out of the formula, store dates as Parquet dates, or put a number in as.numeric()",
		e.Column.Name, MaxLabels)
}

// MostlyNumbers returns the labels so far if most but not all are numbers, and otherwise nil.
func (e TooManyLabels) MostlyNumbers() *Labels {
	c := e.Column
	if c.words == 0 || c.words >= len(c.occurrences)/2 {
		return nil
	}
	return mergeLabels([]labelCounts{c.takeLabels()}, 0)
}

// Labels describe a column of text on the rows of all processes.
type Labels struct {
	Levels []string // sorted
	// FirstRows and Counts give, for each level, its first row and its number of rows.
	FirstRows, Counts []int
	// Missing lists the spellings that were read as missing values.
	Missing []string
	// CodeOfStored gives the code of the level for each of this process's stored codes.
	CodeOfStored []int32
}

// labelCounts are the labels of one process, in the order of its stored codes.
type labelCounts struct {
	Labels, Missing   []string
	FirstRows, Counts []int
}

// takeLabels returns the record of the labels, and frees its memory.
func (c *Column) takeLabels() labelCounts {
	own := labelCounts{Labels: c.dictionary.Labels(), Missing: c.missing}
	for _, first := range c.occurrences {
		own.FirstRows = append(own.FirstRows, first.part.First+first.row)
		own.Counts = append(own.Counts, first.rows)
	}
	c.dictionary, c.occurrences = dictionary.Dictionary{}, nil
	return own
}

// MergeLabels returns the labels of a column in all processes.
// Each must call it once, after its last Write of the column.
func (s *Spool) MergeLabels(ctx context.Context, c *Column) (*Labels, error) {
	all, err := allreduce.Gather(ctx, s.comm, c.takeLabels())
	if err != nil {
		return nil, err
	}
	labels := mergeLabels(all, s.rank())
	if len(labels.Levels) > MaxLabels {
		return nil, TooManyLabels{c}
	}
	return labels, nil
}

func mergeLabels(all []labelCounts, rank int) *Labels {
	// A column that has each stored code of each process once is turned into one with common levels.
	var stored dictionary.Encoded
	for _, own := range all {
		stored = stored.Append(dictionary.Identity(len(own.Labels)), own.Labels)
	}
	merged := stored.Factor(cell.IsEmpty)
	size := len(merged.Levels)
	labels := &Labels{Levels: merged.Levels, FirstRows: make([]int, size), Counts: make([]int, size)}
	for k, own := range all {
		codeOfStored := merged.Codes[stored.Runs[k].From:stored.Runs[k].To]
		if k == rank {
			labels.CodeOfStored = slices.Clone(codeOfStored)
		}
		labels.Missing = sortedUnion(labels.Missing, own.Missing)
		for i, code := range codeOfStored[1:] {
			if code == 0 {
				continue
			}
			if labels.Counts[code-1] == 0 {
				labels.FirstRows[code-1] = own.FirstRows[i]
			}
			labels.Counts[code-1] += own.Counts[i]
		}
	}
	return labels
}
