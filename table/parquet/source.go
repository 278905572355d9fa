package parquet

import (
	"cmp"
	"io"
	"slices"

	"github.com/goglm/goglm/table"
)

const (
	// tableCells makes tables of 2 MB, though never of fewer rows than leastRows.
	tableCells, leastRows = 1 << 18, 1024
	// chunkBytes is what a chunk usually needs while it is read: a dictionary and a page.
	chunkBytes = 3 << 19
	// budgetBytes limits the row groups that are read at once, however many cores there are.
	budgetBytes = 72 << 20
)

// Files returns the rows of Parquet files as a source, which needs about 1.5 MB
// of memory for each chosen column of each row group that is being read. Columns are matched by name.
func Files(paths ...string) table.Source { return files(slices.Clone(paths)) }

type files []string

func (paths files) Read(r *table.Reading) error {
	if len(paths) == 0 {
		return errNoFiles
	}
	s := stream{planner: planner{reading: r}, done: make(chan *groupReader, budgetBytes/leastCost)}
	for batch := range slices.Chunk(paths, mostOpen) {
		if err := s.addFiles(batch); err != nil {
			return err
		}
	}
	return nil
}

// A stream hands row groups to readers, as many at a time as the budget allows.
type stream struct {
	planner
	done  chan *groupReader
	idle  []*groupReader
	spent int64 // by the readers that have not been taken from done
}

func (s *stream) addFiles(paths []string) (err error) {
	var files openFiles
	defer files.close()
	defer func() { err = cmp.Or(s.reading.Wait(), err) }()
	for _, path := range paths {
		file, err := files.open(s.reading, path)
		if err != nil {
			return err
		}
		p, err := s.plan(path, file)
		if err != nil {
			return err
		}
		for _, g := range p.groups {
			if err := s.addGroup(file, p, g); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stream) addGroup(file io.ReaderAt, p *plan, g group) error {
	reader, err := s.reader(g.cost())
	if err != nil {
		return err
	}
	return s.reading.Add(p.path, func(emit func(*table.Table) error) error {
		defer func() { s.done <- reader }()
		return reader.read(file, p.fields, g, emit)
	})
}

const leastCost = 1 << 20

func (g group) cost() int64 {
	cost := int64(leastCost)
	for _, c := range g.chunks {
		cost += min(max(c.unpacked, 0), chunkBytes)
	}
	return cost
}

// reader waits until the budget has room, or nothing else is being read.
func (s *stream) reader(cost int64) (*groupReader, error) {
	for ctx := s.reading.Context(); len(s.done) > 0 || s.spent > 0 && s.spent+cost > budgetBytes; {
		select {
		case reader := <-s.done:
			s.idle, s.spent = append(s.idle, reader), s.spent-reader.cost
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if len(s.idle) == 0 {
		s.idle = append(s.idle, new(groupReader))
	}
	reader := s.idle[len(s.idle)-1]
	s.idle, s.spent, reader.cost = s.idle[:len(s.idle)-1], s.spent+cost, cost
	return reader, nil
}

// A groupReader reads all the columns of a row group in step.
type groupReader struct {
	cost    int64
	scratch scratch
	columns []struct {
		cursor
		target
	}
}

func (r *groupReader) read(file io.ReaderAt, fields []*field, g group, emit func(*table.Table) error) error {
	r.columns = slices.Grow(r.columns[:0], len(fields))[:len(fields)]
	for i, f := range fields {
		c := &r.columns[i]
		c.labels = new(labels)
		c.start(file, f, g.chunks[i], &r.scratch, f.kind, c.labels)
	}
	step := int64(max(leastRows, tableCells/max(1, len(fields))))
	for done := int64(0); done < g.rows; done += step {
		rows := int(min(step, g.rows-done))
		columns := make([]*table.Column, len(fields))
		for i, f := range fields {
			c := &r.columns[i]
			if f.kind == table.Text {
				resize(&c.codes, rows)
			} else {
				resize(&c.numbers, rows)
			}
			if err := c.read(&c.target, 0, rows, g.first+done); err != nil {
				return err
			}
			columns[i] = c.column(f, (*labels).nextColumn)
		}
		t, err := table.WithRows(rows, columns...)
		if err != nil {
			return err
		}
		if err := emit(t); err != nil {
			return err
		}
	}
	return nil
}
