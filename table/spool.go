package table

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/dictionary"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/spool"
)

// MaxLabels is the most distinct labels that a streamed column of text may have.
const MaxLabels = spool.MaxLabels

const (
	// partCells is about the most values in a part, so that a part stays in the cache.
	partCells = 1 << 19
	// spoolMemory is how many bytes of a spool stay in memory, so that small data need no file.
	spoolMemory = 16 << 20
)

// A Spool is a compact copy of a [Source] that can be read many times, a part at a time. The type of each
// column is found from all its rows. The copy is in a temporary file that only its owner can read, and that
// is removed when the spool is closed or the process ends.
type Spool struct {
	store   *spool.Spool
	columns map[string]*spoolColumn // the chosen ones
	index   map[string]int          // of each name
	rules   Rules
	carried carriedCells
	watched []func() error // each returns ErrChanged if its file has changed

	// In a fit that runs in several processes, they exchange labels when a column is first used as labels.
	comm    allreduce.Comm
	commCtx context.Context
}

// NewSpool reads a source to its end.
func NewSpool(ctx context.Context, source Source, opts ...Option) (*Spool, error) {
	return newSpool(ctx, source, spoolMemory, opts)
}

func newSpool(ctx context.Context, source Source, memory int, opts []Option) (*Spool, error) {
	settings, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	if source == nil {
		return nil, errors.New("the source is nil")
	}
	s := &Spool{comm: allreduce.From(ctx), commCtx: context.Background()}
	if s.comm != nil {
		s.commCtx = ctx
	}
	s.carried.names, s.carried.parts = settings.carry, map[*spool.Part]carriedPart{}
	s.store = spool.New(s.comm, memory)
	w := &spoolWriter{
		Spool:     s,
		reading:   &Reading{ctx: ctx, settings: settings, busy: make(chan struct{}, runtime.GOMAXPROCS(0))},
		cleaner:   newCleaner(settings.rules, settings.keepText),
		reparsers: map[*spool.Part]reparser{},
	}
	if err := w.readAll(source); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// A spoolWriter has what a spool needs only while its source is read.
type spoolWriter struct {
	*Spool
	reading *Reading
	cleaner *cleaner

	mu        sync.Mutex
	reparsers map[*spool.Part]reparser // of the parts that came from CSV
}

func (w *spoolWriter) readAll(source Source) (err error) {
	defer parallel.Catch(&err)
	r := w.reading
	defer r.textCopy.Close()
	defer r.running.Wait()
	r.emit = w.add
	err = source.Read(r)
	err = cmp.Or(r.Wait(), err)
	w.watched, w.rules = r.watched, r.settings.rules.union(r.inherited)
	w.store.Names, w.store.Chosen = r.names, r.spooled
	w.store.Sort()
	if err == nil {
		err = w.finish()
	}
	return cmp.Or(w.Unchanged(), w.explainTooManyLabels(err))
}

// add stores a table as one or more parts.
func (w *spoolWriter) add(piece int, file string, t *Table) error {
	stored, values, err := w.valuesOf(t, w.reading.spooled, t.reparse != nil)
	if err != nil {
		return err
	}
	carried, err := typedColumns(t, w.carried.names)
	if err != nil {
		return err
	}
	size := max(1024, partCells/max(8, len(stored)))
	if t.reparse != nil { // the part must have the same rows as the text that may be parsed again
		size = t.rows
	}
	for from := 0; from < t.rows; from += size {
		p := &spool.Part{Piece: piece, Rows: min(size, t.rows-from), File: file, Notation: t.notation}
		if t.reparse != nil {
			p.Lines = t.origins
			w.mu.Lock()
			w.reparsers[p] = t.reparse
			w.mu.Unlock()
		}
		w.store.Add(p)
		if err := w.store.Write(p, stored, values, from); err != nil {
			return err
		}
		if err := w.carried.add(p, carried, from); err != nil {
			return err
		}
	}
	return nil
}

// valuesOf applies the rules to some columns of a table, and returns them with the stored columns that they belong to.
func (w *spoolWriter) valuesOf(t *Table, names []string, fromCSV bool) ([]*spool.Column, []spool.Values, error) {
	stored, values := make([]*spool.Column, len(names)), make([]spool.Values, len(names))
	for i, name := range names {
		c, err := t.Column(name)
		if err != nil {
			return nil, nil, err
		}
		stored[i], values[i] = w.store.Column(name), w.cleaner.apply(t, c).spoolValues()
		values[i].FromCSV = fromCSV && !c.fromFolder
	}
	return stored, values, nil
}

func (c *Column) spoolValues() spool.Values {
	v := spool.Values{Factor: dictionary.Factor{Spellings: c.spellings()}}
	if c.Kind == Text {
		v.Codes, v.Levels, v.Missing, v.Ordered = c.Codes, c.Levels, c.MissingSpellings(), c.Ordered
	} else {
		v.Numbers, v.Boolean, v.Dates, v.Traits = c.Numbers, c.Kind == Boolean, c.Days, c.traits()
	}
	return v
}

// Unchanged returns [ErrChanged] if a file of the source is no longer what was read.
func (s *Spool) Unchanged() error { return checkAll(s.watched) }

// Close removes the copy.
func (s *Spool) Close() error { return errors.Join(s.store.Close(), s.carried.file.Close()) }

// Rows returns the number of rows.
func (s *Spool) Rows() int { return s.store.Rows }

// Cells returns the number of values in the columns that were read.
func (s *Spool) Cells() int { return s.store.Rows * len(s.store.Chosen) }

// Parts returns the number of parts.
func (s *Spool) Parts() int { return len(s.store.Parts()) }

// Header returns a table that has the names, kinds and levels of the columns, and one row of missing values.
func (s *Spool) Header() *Table { return s.table(nil, s.store.NewReader(1), 1) }

// Visit calls a function with the k'th part, which is valid only during the call. Every part has the
// levels of all parts, and its errors number the rows as the source does. Visits may be concurrent.
func (s *Spool) Visit(k int, visit func(*Table) error) (err error) {
	p := s.store.Parts()[k]
	reader := s.store.NewReader(p.Rows)
	defer func() { err = cmp.Or(reader.Close(), err) }()
	return visit(s.table(p, reader, p.Rows))
}

// table returns the table of a part or, if that is nil, one of missing values.
func (s *Spool) table(p *spool.Part, reader *spool.Reader, rows int) *Table {
	names := s.store.Names
	t := &Table{
		names: names, index: s.index, rows: rows, loaded: make([]lazyColumn, len(names)),
		origins: s.store.Origins, notation: s.store.Notation, rules: s.rules,
	}
	if p != nil {
		t.first = p.First
	}
	t.load = func(i int) (*Column, error) {
		c := s.columns[names[i]]
		if c == nil {
			return nil, notSelected(names[i])
		}
		return (&spooledPart{spool: s, column: c, part: p, reader: reader, first: t.first}).read(), nil
	}
	return t
}

// Read makes a spool a [Source]. A fit uses it as it is, with no further copy.
func (s *Spool) Read(r *Reading) error {
	r.inherited = r.inherited.union(s.rules)
	_, err := r.Choose("", s.store.Chosen)
	for k := 0; k < s.Parts() && err == nil; k++ {
		err = r.Add("", func(emit func(*Table) error) error { return s.Visit(k, emit) })
	}
	return err
}

// A spooledPart is one column of one part of a spool.
type spooledPart struct {
	spool  *Spool
	column *spoolColumn
	part   *spool.Part // nil for the header
	reader *spool.Reader
	first  int // the number of its first row
}

// labels returns the labels of all parts. It returns nil if p is nil, or if the column is not stored as text.
func (p *spooledPart) labels() *spool.Labels {
	if p == nil {
		return nil
	}
	return p.column.labels
}

// read returns the column on the rows of the part.
func (p *spooledPart) read() *Column {
	all := p.column
	g := all.stored.Segment(p.part)
	c := all.header
	c.spooled = p
	c.text = &sourceText{traits: all.traits, traitsKnown: true}
	c.text.load = func() []cell.Spellings { return p.reader.Spellings(g) }
	switch {
	case all.labels != nil:
		c.Codes, c.text.missing = p.reader.Codes(g, all.labels.CodeOfStored), all.labels.Missing
		if all.values != nil {
			inferred := c.withValues(all.kind, all.values, all.traits)
			inferred.spooled = p
			return inferred
		}
	case g.Text: // this part has only placeholders, which are missing values among the numbers of other parts
		text := &Column{Kind: Text, Codes: p.reader.Integers(g), Levels: all.stored.StoredLabels(), text: c.text}
		c.Numbers, c.text = p.reader.Numbers(spool.Segment{}), inferredText(text, all.traits)
	default:
		c.Numbers = p.reader.Numbers(g)
	}
	return &c
}
