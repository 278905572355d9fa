package parquet

import (
	"io"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/origin"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

// A stream's tables have about tableCells values, or 2 MB, but at least minRows rows.
const tableCells, minRows = 1 << 18, 1024

// Files returns the rows of Parquet files, or of folders of them, as a source. Columns are matched by name.
// It decodes one row group at a time, which takes about 3 MB of memory for each chosen column.
func Files(paths ...string) table.Source { return files(slices.Clone(paths)) }

type files []string

func (paths files) Read(r *table.Reading) error {
	if len(paths) == 0 {
		return errNoFiles
	}
	listed, err := r.List(paths)
	if err != nil {
		return err
	}
	s := stream{planner: newPlanner(r)}
	for _, path := range listed {
		if err := s.addFile(path); err != nil {
			return err
		}
	}
	return nil
}

// A stream cuts row groups into small tables. It decodes the columns of a table in parallel,
// while the reading takes in earlier tables.
type stream struct {
	planner
	readers []columnReader
	buffers sync.Pool // of *[]columnBuffer, each with the memory for one table
}

func (s *stream) addFile(path string) error {
	file, err := s.reading.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	p, err := s.plan(path, file)
	if err != nil {
		return err
	}
	for _, group := range p.groups {
		if err := s.addGroup(file, p, group); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) addGroup(file io.ReaderAt, p *plan, group rowGroup) error {
	resize(&s.readers, len(p.fields))
	for i, f := range p.fields {
		var texts *labels
		if f.kind == table.Text {
			texts = newLabels()
		}
		s.readers[i].start(file, f, group.chunks[i], group.first, texts)
		defer s.readers[i].close()
	}
	step := int64(max(minRows, tableCells/max(1, len(p.fields))))
	for done := int64(0); done < group.rows; done += step {
		if err := s.addTable(p.path, int(min(step, group.rows-done))); err != nil {
			return err
		}
	}
	return nil
}

// addTable decodes the next rows of the row group, and hands them to the reading.
func (s *stream) addTable(path string, rows int) error {
	buffers, ok := s.buffers.Get().(*[]columnBuffer)
	if !ok {
		buffers = new([]columnBuffer)
	}
	resize(buffers, len(s.readers))
	columns := make([]*table.Column, len(s.readers))
	err := parallel.Do(s.reading.Context(), len(columns), func(i int) (err error) {
		columns[i], err = s.readers[i].nextColumn(&(*buffers)[i], rows)
		return err
	})
	if err != nil {
		return origin.InFile(path, err)
	}
	t, err := table.WithRows(rows, columns...)
	if err != nil {
		return origin.InFile(path, err)
	}
	return s.reading.Add(path, func(emit func(*table.Table) error) error {
		defer s.buffers.Put(buffers)
		return emit(t)
	})
}

// nextColumn reads the next rows into the buffer, and returns them as a column.
func (r *columnReader) nextColumn(buffer *columnBuffer, rows int) (*table.Column, error) {
	if r.labels != nil {
		resize(&buffer.codes, rows)
	} else {
		resize(&buffer.numbers, rows)
	}
	if err := r.read(buffer, 0, rows); err != nil {
		return nil, err
	}
	if r.labels != nil {
		return r.labels.nextColumn(r.field.name, buffer.codes), nil
	}
	return buffer.numberColumn(r.field), nil
}
