package table

import (
	"context"
	"fmt"
	"slices"
)

// Load is for a format that knows its number of rows beforehand, and so can fill whole
// columns with none of the copying of a [Source]. read opens files and chooses columns
// through r, but adds no pieces. The result also lists the names that were not chosen.
func Load(read func(r *Reading) (*Table, error), opts ...Option) (*Table, error) {
	s, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	r := &Reading{ctx: context.Background(), settings: s}
	t, err := read(r)
	for _, unchanged := range r.watched {
		if err := unchanged(); err != nil {
			return nil, err // which explains any other error
		}
	}
	if err != nil || r.names == nil {
		return t, err
	}
	names, chosen := r.names, r.chosen
	return t.derived(names, func(i int) (*Column, error) {
		if !slices.Contains(chosen, names[i]) {
			return nil, fmt.Errorf("column %q %w", names[i], errNotSelected)
		}
		return t.Column(names[i])
	})
}

// KeepsText reports whether [KeepText] names a column, whose values a source should then give as labels.
func (r *Reading) KeepsText(name string) bool { return folded(r.settings.keepText)(name) }

// CleanName returns the name of a column as a CSV header would give it, with no padding and with accents composed.
func CleanName(name string) string { return trim(name) }

// WithRows is [New] for a source, which must still count its rows when no column is chosen.
func WithRows(rows int, columns ...*Column) (*Table, error) {
	if len(columns) == 0 {
		return newTable(nil, rows, nil)
	}
	return New(columns...)
}
