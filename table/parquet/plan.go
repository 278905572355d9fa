package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/goglm/goglm/internal/origin"
	"github.com/goglm/goglm/table"
)

var errNoFiles = errors.New("no files to read")

// A plan says how to read the chosen columns of a file.
type plan struct {
	path   string
	fields []*field
	groups []rowGroup // those that have rows
	rows   int64
}

// A rowGroup is consecutive rows of a file.
type rowGroup struct {
	first, rows int64
	chunks      []chunk // one for each chosen field
}

// A planner plans files in turn, and compares their columns.
type planner struct {
	reading *table.Reading
	chosen  []string              // the columns that are read from the first file
	first   map[string]firstField // by the name of the column
	// mixed reports that a column's kind differs between files, or that only some files store it.
	mixed bool
}

// A firstField is a column in the first file that has values for it.
type firstField struct {
	*field
	path string
}

func newPlanner(r *table.Reading) planner { return planner{reading: r, first: map[string]firstField{}} }

func (p *planner) plan(path string, file *os.File) (*plan, error) {
	footer, err := readFooter(file)
	if err != nil {
		return nil, origin.InFile(path, err)
	}
	fields, err := fieldsOf(footer)
	if err != nil {
		return nil, origin.InFile(path, err)
	}
	names, byName := make([]string, len(fields)), make(map[string]*field, len(fields))
	for i, f := range fields {
		names[i], byName[f.name] = f.name, f
	}
	if len(names) == 0 {
		return nil, origin.InFile(path, errors.New("there are no columns"))
	}
	chosen, err := p.reading.Choose(path, names)
	if err != nil {
		return nil, err
	}
	if p.chosen == nil {
		p.chosen = chosen
	}
	p.mixed = p.mixed || !slices.Equal(chosen, p.chosen)
	planned := &plan{path: path}
	for _, name := range chosen {
		planned.fields = append(planned.fields, byName[name])
		if err := p.reconcile(byName[name], path, footer.NumRows()); err != nil {
			return nil, origin.InFile(path, err)
		}
	}
	return planned, origin.InFile(path, planned.addGroups(footer))
}

// reconcile decides how to read a chosen field of a file, and compares it with earlier files.
func (p *planner) reconcile(f *field, path string, rows int64) error {
	if f.unreadable != nil {
		return fmt.Errorf("cannot read column %q, as %w: write it as numbers or strings, "+
			"or leave it out (with . - %[1]s in a formula, or table.Select)", f.name, f.unreadable)
	}
	f.allNull = f.allNull || rows == 0
	if p.reading.KeepsText(f.name) {
		f.kind, f.unit = table.Text, ""
	}
	switch earlier, ok := p.first[f.name]; {
	case !ok || earlier.allNull:
		p.first[f.name] = firstField{f, path}
	case f.allNull:
	case f.unit != earlier.unit:
		return fmt.Errorf("column %q holds %s in only one of this file and %q: write it with one type",
			f.name, cmp.Or(f.unit, earlier.unit), earlier.path)
	case f.kind != earlier.kind:
		p.mixed = true
	}
	return nil
}

func (p *plan) addGroups(footer *pq.File) (err error) {
	defer catchDamage(&err)
	for i, stored := range footer.RowGroups() {
		group := rowGroup{first: p.rows, rows: stored.NumRows()}
		if group.rows == 0 {
			continue
		}
		for _, f := range p.fields {
			c, err := chunkOf(footer, i, f)
			if err != nil {
				return fmt.Errorf("column %q: %w", f.name, err)
			}
			group.chunks = append(group.chunks, c)
		}
		p.groups = append(p.groups, group)
		p.rows += group.rows
	}
	return nil
}
