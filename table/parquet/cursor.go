package parquet

import (
	"io"
	"math"

	"github.com/goglm/goglm/table"
)

// A cursor decodes a chunk as numbers or as codes.
type cursor struct {
	isText   bool
	asNumber decoder[float64]
	asText   decoder[int32]
}

func (c *cursor) start(file io.ReaderAt, f *field, at chunk, s *scratch, kind table.Kind, l *labels) {
	if c.isText = kind == table.Text; c.isText {
		c.asText.start(file, f, at, s, 0, func(dst []int32, v values) error { return l.encode(dst, v, f) })
		return
	}
	c.asNumber.start(file, f, at, s, math.NaN(), func(dst []float64, v values) error {
		if f.numbers != nil {
			f.numbers(dst, v.data)
			return nil
		}
		for i := range dst {
			dst[i] = f.number(v.at(i))
		}
		return nil
	})
}

// read fills rows [from, to) of t. The first is that row of the file.
func (c *cursor) read(t *target, from, to int, row int64) error {
	if c.isText {
		return c.asText.read(t.codes[from:to], row)
	}
	return c.asNumber.read(t.numbers[from:to], row)
}

// A target is the memory for some rows of a column.
type target struct {
	numbers []float64
	codes   []int32
	labels  *labels
}

func (t *target) column(f *field, text func(*labels, string, []int32) *table.Column) *table.Column {
	if f.kind == table.Text {
		return text(t.labels, f.name, t.codes)
	}
	return &table.Column{Name: f.name, Kind: f.kind, Days: f.days, Numbers: table.Floats(t.numbers)}
}
