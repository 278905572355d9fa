package parquet

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/goglm/goglm/internal/origin"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

// ReadFiles reads the rows of all the files, or folders of them, into memory. Columns are matched by name.
// It takes the options of package table, apart from those that say how CSV is written.
func ReadFiles(paths []string, opts ...table.Option) (*table.Table, error) {
	if len(paths) == 0 {
		return nil, errNoFiles
	}
	t, err := table.Load(func(r *table.Reading) (*table.Table, error) {
		listed, err := r.List(paths)
		if err != nil {
			return nil, err
		}
		l := loader{planner: newPlanner(r)}
		return l.load(listed)
	}, opts...)
	if errors.Is(err, errMixed) {
		return table.Collect(Files(paths...), opts...)
	}
	return t, err
}

// maxOpenFiles is the most files that are open at a time.
const maxOpenFiles = 32

// errMixed means that the files must go through a spool, which can convert between kinds of column.
var errMixed = errors.New("the columns differ between files")

// A loader decodes chunks in parallel, each straight into its rows of a column.
type loader struct {
	planner
	plans   []*plan
	rows    int      // in all the plans
	decoded int      // the rows that earlier calls of decode have filled
	columns []*field // the type of each chosen column
	buffers []columnBuffer
	labels  []*labels // of each text column
	idle    chan *columnReader
}

func (l *loader) load(paths []string) (*table.Table, error) {
	for _, path := range paths {
		if err := l.addPlan(path); err != nil {
			return nil, err
		}
	}
	switch {
	case l.rows == 0:
		return nil, origin.InFile(paths[0], errors.New("there are columns but no rows"))
	case l.mixed:
		return nil, errMixed
	}
	if err := l.allocate(); err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(l.plans, maxOpenFiles) {
		if err := l.decode(batch); err != nil {
			return nil, err
		}
	}
	columns := make([]*table.Column, len(l.columns))
	err := parallel.Do(l.reading.Context(), len(columns), func(i int) error {
		buffer, f := &l.buffers[i], l.columns[i]
		if f.kind == table.Text {
			columns[i] = l.labels[i].column(f.name, buffer.codes)
		} else {
			columns[i] = buffer.numberColumn(f)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return table.WithRows(l.rows, columns...)
}

func (l *loader) addPlan(path string) error {
	file, err := l.reading.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	p, err := l.plan(path, file)
	if err != nil {
		return err
	}
	if p.rows > int64(table.MaxRows-l.rows) {
		return fmt.Errorf("file %q: there are more than the limit of %d rows in memory: stream the files",
			path, table.MaxRows)
	}
	l.reading.StartFile(path, l.rows)
	l.plans = append(l.plans, p)
	l.rows += int(p.rows)
	return nil
}

// allocate makes the columns in parallel, since Go has to clear memory that the process has used before.
func (l *loader) allocate() error {
	l.idle = make(chan *columnReader, runtime.GOMAXPROCS(0))
	for range cap(l.idle) {
		l.idle <- new(columnReader)
	}
	for _, f := range l.plans[0].fields {
		l.columns = append(l.columns, l.first[f.name].field)
	}
	l.buffers = make([]columnBuffer, len(l.columns))
	l.labels = make([]*labels, len(l.columns))
	return parallel.Do(l.reading.Context(), len(l.buffers), func(i int) error {
		if l.columns[i].kind == table.Text {
			l.buffers[i].codes = allocate[int32](l.rows)
			l.labels[i] = newLabels()
		} else {
			l.buffers[i].numbers = allocate[float64](l.rows)
		}
		return nil
	})
}

// decode reads the next files, with one task for each chunk.
func (l *loader) decode(plans []*plan) error {
	type placedGroup struct {
		rowGroup
		plan *plan
		file io.ReaderAt
		from int // its first row in the table
	}
	var groups []placedGroup
	var files openFiles
	defer files.close()
	for _, p := range plans {
		file, err := files.open(l.reading, p.path)
		if err != nil {
			return err
		}
		for _, group := range p.groups {
			groups = append(groups, placedGroup{group, p, file, l.decoded})
			l.decoded += int(group.rows)
		}
	}
	return parallel.Do(l.reading.Context(), len(groups)*len(l.buffers), func(task int) error {
		group, i := &groups[task/len(l.buffers)], task%len(l.buffers)
		reader := <-l.idle
		defer func() { l.idle <- reader }()
		reader.start(group.file, group.plan.fields[i], group.chunks[i], group.first, l.labels[i])
		defer reader.close()
		return origin.InFile(group.plan.path, reader.read(&l.buffers[i], group.from, group.from+int(group.rows)))
	})
}

// openFiles is the files that are to be closed together.
type openFiles []*os.File

func (o *openFiles) open(r *table.Reading, path string) (*os.File, error) {
	file, err := r.Open(path)
	if err == nil {
		*o = append(*o, file)
	}
	return file, err
}

func (o *openFiles) close() {
	for _, file := range *o {
		file.Close()
	}
	*o = nil
}

// allocate returns the memory of a column.
func allocate[T element](rows int) []T {
	cells := make([]T, rows)
	preferHugePages(cells)
	return cells
}
