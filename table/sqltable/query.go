// Package sqltable reads the result of a query through database/sql, with any driver.
//
// A column is read by its SQL type, so one table gives the same columns through every driver. NULL is a missing
// value. Numbers, booleans and text keep their types, and long integers stay exact where they are used as labels.
// As from Parquet, dates and timestamps are days since 1970, times of day are fractions of a day, and intervals are
// seconds. A column whose values have several types, as SQLite allows, is typed from all its rows as CSV is.
package sqltable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/table"
)

// A Queryer runs queries. [*sql.DB], [*sql.Conn] and [*sql.Tx] are Queryers.
type Queryer interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Query returns the rows of a query as a source. The query runs each time that
// the source is read, which is once for a fit. The model keeps its rows if the columns that
// it uses have at most 10 million values, and a larger result is streamed.
func Query(db Queryer, query string, args ...any) table.Source {
	return &source{db, query, slices.Clone(args)}
}

type source struct {
	db    Queryer
	query string
	args  []any
}

// MostCellsToKeep tells a fit to hold a result in memory if it has at most so many values, which take about 80 MB.
// A file can be read again for an analysis that needs the rows, but a query may then give other ones.
func (*source) MostCellsToKeep() int { return 10_000_000 }

// A batch of rows has batchCells values, which take 1 MB, or minBatchRows rows if that is more.
const batchCells, minBatchRows = 1 << 17, 1024

func (s *source) Read(r *table.Reading) error {
	if s.db == nil {
		return errors.New("the database is nil")
	}
	rows, err := s.db.QueryContext(r.Context(), s.query, s.args...)
	if err != nil {
		return fmt.Errorf("the query failed: %w", err)
	}
	defer rows.Close()
	result, err := newResult(r, rows)
	if err != nil {
		return err
	}
	size := max(minBatchRows, batchCells/max(1, len(result.columns)))
	for {
		t, err := result.next(size)
		if err == nil {
			err = r.Add("", func(emit func(*table.Table) error) error { return emit(t) })
		}
		if err != nil || t.Rows() < size {
			return err
		}
	}
}

// A result scans rows into the chosen columns.
type result struct {
	rows     *sql.Rows
	scanners []any // for all columns
	columns  []*column
	done     int // rows in earlier batches
}

// ignored scans a column that is not chosen.
type ignored struct{}

func (ignored) Scan(any) error { return nil }

func newResult(r *table.Reading, rows *sql.Rows) (*result, error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, fmt.Errorf("the query failed: %w", err)
	}
	if len(types) == 0 {
		return nil, errors.New("the query returns no columns: use one such as SELECT")
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = cell.Clean(t.Name())
		if names[i] == "" || slices.Contains(names[:i], names[i]) {
			return nil, fmt.Errorf("column %d of the query, %q, has no name of its own: give it one with AS",
				i+1, names[i])
		}
	}
	chosen, err := r.Choose("", names)
	if err != nil {
		return nil, err
	}
	res := &result{rows: rows, scanners: slices.Repeat([]any{ignored{}}, len(names))}
	for _, name := range chosen {
		i := slices.Index(names, name)
		c := &column{name: name, declared: declaredTypeOf(types[i]), keepText: r.KeepsText(name)}
		res.scanners[i] = c
		res.columns = append(res.columns, c)
	}
	return res, nil
}

// next returns the next rows, of which there are fewer than size only at the end.
func (r *result) next(size int) (*table.Table, error) {
	count := 0
	for ; count < size && r.rows.Next(); count++ {
		if err := r.rows.Scan(r.scanners...); err != nil {
			if inCell, ok := errors.AsType[*table.CellError](err); ok {
				inCell.Row = r.done + count
				inCell.Where = fmt.Sprint("row ", inCell.Row+1)
				return nil, inCell
			}
			return nil, r.failure(count, err)
		}
	}
	if err := r.rows.Err(); err != nil {
		return nil, r.failure(count, err)
	}
	r.done += count
	columns := make([]*table.Column, len(r.columns))
	for i, c := range r.columns {
		columns[i] = c.take()
	}
	return table.WithRows(count, columns...)
}

func (r *result) failure(count int, err error) error {
	return fmt.Errorf("the query failed after %d rows: %w", r.done+count, err)
}
