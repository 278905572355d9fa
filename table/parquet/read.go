package parquet

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

// ReadFiles reads the rows of all the files into memory. Columns are matched by name.
// The options that apply are [table.Select], [table.KeepText] and [table.OpenWith].
func ReadFiles(paths []string, opts ...table.Option) (*table.Table, error) {
	if len(paths) == 0 {
		return nil, errNoFiles
	}
	t, err := table.Load(func(r *table.Reading) (*table.Table, error) {
		l := loader{planner: planner{reading: r}}
		return l.load(paths)
	}, opts...)
	if errors.Is(err, errMixed) {
		return table.Collect(Files(paths...), opts...)
	}
	return t, err
}

var errMixed = errors.New("a column's kind differs between files")

// A loader decodes chunks in parallel, each straight into its rows of a column.
type loader struct {
	planner
	plans   []*plan
	rows    int
	targets []target
	idle    chan *chunkReader
}

type chunkReader struct {
	cursor
	scratch scratch
}

func (l *loader) load(paths []string) (*table.Table, error) {
	for _, path := range paths {
		if err := l.addPlan(path); err != nil {
			return nil, err
		}
	}
	switch {
	case l.rows == 0:
		return nil, inFile(paths[0], errors.New("there are columns but no rows"))
	case l.mixed:
		return nil, errMixed
	}
	if err := l.allocate(); err != nil {
		return nil, err
	}
	row := 0
	for batch := range slices.Chunk(l.plans, mostOpen) {
		if err := l.decode(batch, &row); err != nil {
			return nil, err
		}
	}
	columns := make([]*table.Column, len(l.models))
	if err := parallel.Do(l.reading.Context(), len(columns), func(i int) error {
		columns[i] = l.targets[i].column(l.models[i], (*labels).column)
		return nil
	}); err != nil {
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
		return inFile(path, fmt.Errorf("there are more than the limit of %d rows in memory: stream the files", table.MaxRows))
	}
	l.plans, l.rows = append(l.plans, p), l.rows+int(p.rows)
	return nil
}

// allocate works in parallel, since memory that the process has used before must be cleared.
func (l *loader) allocate() error {
	l.idle = make(chan *chunkReader, runtime.GOMAXPROCS(0))
	for range cap(l.idle) {
		l.idle <- new(chunkReader)
	}
	l.targets = make([]target, len(l.models))
	return parallel.Do(l.reading.Context(), len(l.targets), func(i int) error {
		if l.models[i].kind == table.Text {
			l.targets[i] = target{codes: allocate[int32](l.rows, i), labels: new(labels)}
		} else {
			l.targets[i] = target{numbers: allocate[float64](l.rows, i)}
		}
		return nil
	})
}

// decode reads files whose rows start at *row, and advances it.
func (l *loader) decode(plans []*plan, row *int) error {
	type part struct {
		file io.ReaderAt
		*plan
		group group
		from  int
	}
	var parts []part
	var files openFiles
	defer files.close()
	for _, p := range plans {
		file, err := files.open(l.reading, p.path)
		if err != nil {
			return err
		}
		for _, g := range p.groups {
			parts = append(parts, part{file, p, g, *row})
			*row += int(g.rows)
		}
	}
	return parallel.Do(l.reading.Context(), len(parts)*len(l.targets), func(task int) error {
		p, i := &parts[task/len(l.targets)], task%len(l.targets)
		reader, t := <-l.idle, &l.targets[i]
		defer func() { l.idle <- reader }()
		reader.start(p.file, p.fields[i], p.group.chunks[i], &reader.scratch, l.models[i].kind, t.labels)
		return inFile(p.path, reader.read(t, p.from, p.from+int(p.group.rows), p.group.first))
	})
}

// allocate returns the memory of the i-th column.
func allocate[T cell](rows, i int) []T {
	if rows < 1<<12 {
		return make([]T, rows)
	}
	// Large slices all start on a page boundary, and so would compete for the same lines of the cache.
	stagger := i % 64 * 8
	cells := make([]T, stagger+rows)
	preferHugePages(cells)
	return cells[stagger:]
}
