package table

import "fmt"

// With returns a table that also has the given columns, each in place of any of the same name.
func (t *Table) With(columns ...*Column) (*Table, error) {
	names, added := append([]string(nil), t.names...), map[string]*Column{}
	for _, column := range columns {
		if column.Len() != t.rows {
			return nil, fmt.Errorf("%q has %d values for %d rows", column.Name, column.Len(), t.rows)
		}
		if added[column.Name] = column; !t.Has(column.Name) {
			names = append(names, column.Name)
		}
	}
	wider, err := newTable(names, t.rows, func(i int) (*Column, error) {
		if column, ok := added[names[i]]; ok {
			return column, column.check()
		}
		return t.Column(names[i])
	})
	if err != nil {
		return nil, err
	}
	wider.unlisted, wider.origins, wider.style = t.unlisted, t.origins, t.style
	return wider, nil
}
