package parquet

import (
	"errors"
	"fmt"
	"os"

	"github.com/goglm/goglm/table"
)

// mostOpen is the number of files that are open at a time.
const mostOpen = 32

var errNoFiles = errors.New("no files to read")

// A plan says how to read the chosen columns of a file.
type plan struct {
	path   string
	fields []*field
	groups []group // those that have rows
	rows   int64
}

// A group is a row group.
type group struct {
	first, rows int64
	chunks      []chunk // of each field
}

// A planner plans files in turn, and compares their columns.
type planner struct {
	reading *table.Reading
	// models has the first field of each chosen column that has a type, and where it was found.
	models []*field
	paths  []string
	// mixed reports that a column's kind differs between files.
	mixed bool
}

func (p *planner) plan(path string, file *os.File) (*plan, error) {
	footer, err := readFooter(file)
	if err != nil {
		return nil, inFile(path, err)
	}
	fields, err := footer.fields()
	if err != nil {
		return nil, inFile(path, err)
	}
	names, byName := make([]string, len(fields)), make(map[string]*field, len(fields))
	for i, f := range fields {
		names[i], byName[f.name] = f.name, f
	}
	if len(names) == 0 {
		return nil, inFile(path, errors.New("there are no columns"))
	}
	chosen, err := p.reading.Choose(path, names)
	if err != nil {
		return nil, err
	}
	planned := &plan{path: path}
	for i, name := range chosen {
		planned.fields = append(planned.fields, byName[name])
		if err := p.admit(i, byName[name], path, footer.rows); err != nil {
			return nil, inFile(path, err)
		}
	}
	return planned, inFile(path, planned.locate(footer))
}

// admit settles how to read a file's field for the i-th chosen column.
func (p *planner) admit(i int, f *field, path string, rows int64) error {
	if f.unreadable != nil {
		return fmt.Errorf("cannot read column %q, as %w: write it as numbers or strings, or leave it out (with . - %[1]s in a formula, or table.Select)",
			f.name, f.unreadable)
	}
	if f.empty = f.empty || rows == 0; p.reading.KeepsText(f.name) {
		f.kind, f.days = table.Text, false
	}
	if i == len(p.models) {
		p.models, p.paths = append(p.models, f), append(p.paths, path)
	}
	switch model := p.models[i]; {
	case f.empty:
	case model.empty:
		p.models[i], p.paths[i] = f, path
	case f.days != model.days:
		return fmt.Errorf("column %q holds dates in only one of this file and %q: write it with one type", f.name, p.paths[i])
	case f.kind != model.kind:
		p.mixed = true
	}
	return nil
}

func (p *plan) locate(f *footer) error {
	for i := range f.RowGroups {
		g := group{first: p.rows, rows: f.RowGroups[i].NumRows}
		if g.rows == 0 {
			continue
		}
		for _, field := range p.fields {
			c, err := f.chunk(&f.RowGroups[i], field)
			if err != nil {
				return fmt.Errorf("column %q: %w", field.name, err)
			}
			g.chunks = append(g.chunks, c)
		}
		p.groups, p.rows = append(p.groups, g), p.rows+g.rows
	}
	return nil
}

func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("file %q: %w", path, err)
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
