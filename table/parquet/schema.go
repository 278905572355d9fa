package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/goglm/goglm/table"
)

// A field is a top-level column of a file.
type field struct {
	name, stored string // with and without cleaning
	leaf         int    // its place among the chunks of a row group
	physical     format.Type
	width        int // the bytes of a value, or 0 if they vary
	optional     bool
	meaning
	unreadable error
}

func (f *field) bytesPerRow() int64 {
	switch {
	case f.unreadable != nil:
		return 0
	case f.kind == table.Text:
		return 4
	}
	return 8
}

var errNested = errors.New("it holds lists, maps or structs")

// fields lists the top-level columns, less the index of a pandas frame.
func (f *footer) fields() ([]*field, error) {
	if len(f.Schema) == 0 {
		return nil, damaged("it has no schema")
	}
	var fields []*field
	index, seen := f.pandasIndex(), map[string]bool{}
	rest, leaves := f.Schema[1:], 0
	for range f.Schema[0].NumChildren.V {
		subtree, leaf := rest, leaves
		// The schema is a tree, written depth first.
		for open := 1; open > 0; rest = rest[1:] {
			if len(rest) == 0 || rest[0].NumChildren.V < 0 {
				return nil, damaged("its schema is cut short")
			}
			if open += int(rest[0].NumChildren.V) - 1; rest[0].NumChildren.V == 0 && rest[0].Type.Valid {
				leaves++
			}
		}
		field := newField(&subtree[0], leaf)
		if field.name == "" || slices.Contains(index, any(field.stored)) || strings.HasPrefix(field.name, "__index_level_") {
			continue
		}
		if seen[field.name] {
			return nil, fmt.Errorf("the column name %q appears more than once: rename one of them", field.name)
		}
		fields, seen[field.name] = append(fields, field), true
	}
	if len(rest) > 0 {
		return nil, damaged("its schema has stray columns")
	}
	return fields, nil
}

// pandasIndex returns the names of the index columns, among descriptions of ranges that are not stored.
func (f *footer) pandasIndex() []any {
	var pandas struct {
		Index []any `json:"index_columns"`
	}
	for _, entry := range f.KeyValueMetadata {
		if entry.Key == "pandas" && json.Unmarshal([]byte(entry.Value), &pandas) == nil {
			return pandas.Index
		}
	}
	return nil
}

var widths = map[format.Type]int{format.Boolean: 1, format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}

func newField(e *format.SchemaElement, leaf int) *field {
	f := &field{
		name: table.CleanName(e.Name), stored: e.Name, leaf: leaf,
		physical: e.Type.V, width: widths[e.Type.V], optional: e.RepetitionType.V == format.Optional,
	}
	if f.physical == format.FixedLenByteArray {
		f.width = int(e.TypeLength.V)
	}
	switch {
	case e.NumChildren.V > 0 || !e.Type.Valid || e.RepetitionType.V == format.Repeated:
		f.unreadable = errNested
	case f.width <= 0 && f.physical != format.ByteArray:
		f.unreadable = errors.New("its type is unknown")
	default:
		f.meaning, f.unreadable = meaningOf(f.physical, f.width, logicalType(e))
	}
	return f
}

// logicalType also understands the annotations of older writers.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	}
	return nil
}
