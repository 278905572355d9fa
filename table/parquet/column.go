package parquet

import (
	"fmt"
	"io"
	"math"

	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A columnBuffer is the memory for some rows of a column: numbers, or the codes of labels.
type columnBuffer struct {
	numbers []float64
	long    longIntegers
	codes   []int32
}

// numberColumn returns the buffer as a column of numbers or booleans.
func (b *columnBuffer) numberColumn(f *field) *table.Column {
	if len(b.long.runs) > 0 {
		return table.ExactColumn(f.name, b.numbers, b.long.speller())
	}
	return &table.Column{Name: f.name, Kind: f.kind, Days: f.unit == dateUnit, Numbers: table.Floats(b.numbers)}
}

// A columnReader reads a chunk into a buffer.
type columnReader struct {
	field  *field
	labels *labels // nil unless the chunk is read as text
	row    int64   // the next row, counted from the start of the file

	numbers pageReader[float64]
	codes   pageReader[int32]
}

// start turns to a chunk whose first row is the given row of its file. It is read as text if texts is not nil.
func (r *columnReader) start(file io.ReaderAt, f *field, c chunk, row int64, texts *labels) {
	r.field, r.labels, r.row = f, texts, row
	switch {
	case f.allNull:
	case texts != nil:
		r.codes.start(file, c)
		r.codes.convert = func(codes *[]int32, v *values) ([]int32, error) {
			return texts.encode(resize(codes, v.count), v, &f.logicalType)
		}
	default:
		r.numbers.start(file, c)
		r.numbers.missing = math.NaN()
		r.numbers.convert = func(numbers *[]float64, v *values) ([]float64, error) {
			return f.numbers(numbers, v), nil
		}
	}
}

func (r *columnReader) close() {
	r.numbers.close()
	r.codes.close()
}

// read fills rows [from, to) of the buffer with the next rows of the chunk.
func (r *columnReader) read(b *columnBuffer, from, to int) error {
	for from < to {
		rows, err := r.readPage(b, from, to)
		if err != nil {
			return fmt.Errorf("column %q, at or after row %d: %w", r.field.name, r.row+1, err)
		}
		from += rows
		r.row += int64(rows)
	}
	return nil
}

// readPage is like read, but stops at the end of a page. It returns the number of rows that it filled.
func (r *columnReader) readPage(b *columnBuffer, from, to int) (int, error) {
	switch {
	case r.field.allNull && r.labels != nil:
		clear(b.codes[from:to])
		return to - from, nil
	case r.field.allNull:
		vec.Fill(b.numbers[from:to], math.NaN())
		return to - from, nil
	case r.labels != nil:
		return r.codes.read(b.codes[from:to])
	}
	rows, err := r.numbers.read(b.numbers[from:to])
	if err == nil && r.field.long {
		b.long.keep(from, b.numbers[from:from+rows], &r.numbers, r.field.label)
	}
	return rows, err
}
