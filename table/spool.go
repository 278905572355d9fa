package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/files"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/team"
)

const (
	// partCells is about the most values of a part, which then stays in cache.
	partCells = 1 << 19
	// keptBytes is how much of a spool stays in memory, so that small data need no file.
	keptBytes = 16 << 20
)

// A Spool is a compact copy of a [Source], typed from all its rows, that can be
// read again and again a part at a time. It lies in a temporary file that only
// its owner can read, and that goes when it is closed or the process ends.
type Spool struct {
	team    team.Team
	file    files.Scratch
	watched []func() error

	mu      sync.Mutex
	room    int // in memory
	parts   []*spoolPart
	columns map[string]*spoolColumn

	// These describe the rows of the whole team.
	names, chosen []string
	index         map[string]int
	rows          int
	origins       []origin
	style         notation
}

// A spoolPart is a run of rows, stored column by column.
type spoolPart struct {
	piece       int
	first, rows int
	stored      []segment
	file        string
	origins     []origin
	style       notation
	asTyped     func(names []string) (*Table, error) // nil unless it is from CSV
}

// NewSpool reads a source to its end.
func NewSpool(ctx context.Context, source Source, opts ...Option) (*Spool, error) {
	return newSpool(ctx, source, keptBytes, opts)
}

func newSpool(ctx context.Context, source Source, room int, opts []Option) (_ *Spool, err error) {
	s := &Spool{team: team.From(ctx), room: room, columns: map[string]*spoolColumn{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	defer parallel.Catch(&err)
	r := &Reading{ctx: ctx, busy: make(chan struct{}, runtime.GOMAXPROCS(0))}
	if r.settings, err = newSettings(opts); err != nil {
		return nil, err
	}
	if source == nil {
		return nil, errors.New("the source is nil")
	}
	defer r.text.Close()
	defer r.running.Wait()
	r.keep = func(piece int, file string, t *Table) error { return s.keep(r.chosen, piece, file, t) }
	err = source.Read(r)
	err, s.watched = cmp.Or(r.Wait(), err), r.watched
	own := s.number()
	if err == nil {
		err = s.settle(r, own)
	}
	return s, cmp.Or(s.Unchanged(), s.explainOverflow(err))
}

// keep stores a table as one or more parts.
func (s *Spool) keep(names []string, piece int, file string, t *Table) error {
	columns := make([]*Column, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = t.Column(name); err != nil {
			return err
		}
	}
	size := max(1024, partCells/max(8, len(names)))
	if t.asTyped != nil { // it must line up with its text
		size = t.rows
	}
	for from := 0; from < t.rows; from += size {
		p := &spoolPart{piece: piece, rows: min(size, t.rows-from), stored: make([]segment, len(names)), file: file, style: t.style, asTyped: t.asTyped}
		if t.asTyped != nil {
			p.origins = fewOrigins(t.origins)
		}
		s.mu.Lock()
		s.parts = append(s.parts, p)
		s.mu.Unlock()
		if err := s.write(p, columns, from); err != nil {
			return err
		}
	}
	return nil
}

// fewOrigins gives up on lines where blank ones or line breaks in cells would make the list grow with the rows.
func fewOrigins(origins []origin) []origin {
	const most = 32
	if len(origins) > most {
		return append(slices.Clone(origins[:most]), origin{Row: origins[most].Row})
	}
	return origins
}

// write stores the part's rows of some columns, which start at a given row.
func (s *Spool) write(p *spoolPart, columns []*Column, from int) error {
	w := packers.Get().(*packer)
	defer packers.Put(w)
	w.bytes = w.bytes[:0]
	written := make([]*segment, len(columns))
	for i, c := range columns {
		kept := s.column(c.Name)
		written[i] = &p.stored[kept.place]
		var err error
		if *written[i], err = kept.pack(w, p, c, from); err != nil {
			return err
		}
	}
	s.mu.Lock()
	s.room -= len(w.bytes)
	inMemory := s.room >= 0
	s.mu.Unlock()
	if inMemory {
		memory := slices.Clone(w.bytes)
		for _, g := range written {
			g.memory = &memory
		}
		return nil
	}
	offset, err := s.file.Append(w.bytes)
	for _, g := range written {
		g.offset += offset
	}
	return err
}

// column returns the record of a column. They get their places in the order of the first part's.
func (s *Spool) column(name string) *spoolColumn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.columns[name] == nil {
		s.columns[name] = &spoolColumn{name: name, place: len(s.columns)}
	}
	return s.columns[name]
}

// number puts the parts in order, and returns how many rows they have.
func (s *Spool) number() (rows int) {
	slices.SortStableFunc(s.parts, func(a, b *spoolPart) int { return a.piece - b.piece })
	for k, p := range s.parts {
		if p.asTyped == nil && (k == 0 || p.file != s.parts[k-1].file || s.parts[k-1].asTyped != nil) {
			s.origins = append(s.origins, origin{Row: rows, File: p.file, Line: -bit(p.file != "")})
		}
		for _, o := range p.origins {
			o.Row, o.File = o.Row+rows, p.file
			if n := len(s.origins); n == 0 || s.origins[n-1].File != o.File || s.origins[n-1].Line-s.origins[n-1].Row != o.Line-o.Row {
				s.origins = append(s.origins, o)
			}
		}
		if k == 0 {
			s.style = p.style
		}
		s.style = s.style.beside(p.style)
		p.first, p.origins, rows = rows, nil, rows+p.rows
	}
	return rows
}

// Unchanged returns [ErrChanged] if a file of the source is no longer what was read.
func (s *Spool) Unchanged() error {
	for _, check := range s.watched {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the copy.
func (s *Spool) Close() error { return s.file.Close() }

// Rows returns the number of rows.
func (s *Spool) Rows() int { return s.rows }

// Parts returns the number of parts.
func (s *Spool) Parts() int { return len(s.parts) }

// Header returns a table that has the names, kinds and levels of the columns, and one row of missing values.
func (s *Spool) Header() *Table {
	return s.table(&openPart{spoolPart: &spoolPart{rows: 1}})
}

// Visit lends a function the k'th part. Every part has the levels of all, and
// names its rows as they stand in the source. Visits may overlap.
func (s *Spool) Visit(k int, visit func(*Table) error) error {
	p := &openPart{spoolPart: s.parts[k], file: &s.file}
	defer p.release()
	err := visit(s.table(p))
	return cmp.Or(p.err, err)
}

func (s *Spool) table(p *openPart) *Table {
	t := &Table{names: s.names, index: s.index, rows: p.rows, first: p.first, origins: s.origins, style: s.style, loaded: make([]lazyColumn, len(s.names))}
	t.load = func(i int) (*Column, error) {
		c := s.columns[s.names[i]]
		if c == nil {
			return nil, fmt.Errorf("column %q %w", s.names[i], errNotSelected)
		}
		return c.unpack(p), nil
	}
	return t
}

// Read makes a spool a [Source]. A fit uses it as it is, with no further copy.
func (s *Spool) Read(r *Reading) error {
	_, err := r.Choose("", s.chosen)
	for k := 0; k < len(s.parts) && err == nil; k++ {
		err = r.Add("", func(emit func(*Table) error) error { return s.Visit(k, emit) })
	}
	return err
}

// Collect reads a source into memory.
func Collect(source Source, opts ...Option) (*Table, error) {
	ctx := context.Background()
	s, err := newSpool(ctx, source, math.MaxInt, opts)
	if err != nil {
		return nil, err
	}
	if s.rows > MaxRows {
		return nil, fmt.Errorf("there are more than the limit of %d rows for a table in memory", MaxRows)
	}
	whole := s.table(&openPart{spoolPart: &spoolPart{rows: s.rows}})
	return whole, parallel.Do(ctx, len(s.chosen), func(j int) error {
		column, err := whole.Column(s.chosen[j])
		if column.census = nil; column.Kind != Text {
			column.Numbers = make(Floats, s.rows)
		}
		for k := 0; k < len(s.parts) && err == nil; k++ {
			err = s.Visit(k, func(t *Table) error {
				part, err := t.Column(column.Name)
				if column.Kind == Text {
					copy(column.Codes[t.first:], part.Codes)
				} else {
					part.Numbers.Read(column.Numbers.(Floats)[t.first:][:t.rows], 0, 0)
				}
				return err
			})
		}
		return err
	})
}
