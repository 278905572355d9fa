package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/table"
)

// A logicalType says how to turn the bytes of a stored value into a number or a label.
type logicalType struct {
	kind table.Kind
	unit unit

	number func(raw []byte) float64 // nil for text
	label  func(raw []byte) string  // nil if the bytes are the label

	allNull   bool // the column has no values, so it agrees with any type in another file
	primitive bool // a value is just the signed integer or float that is stored
	long      bool // a value can be an integer with more digits than a float64 holds
	binary    bool // nothing says that the bytes are text
}

// A unit is what a column of numbers measures. All files must agree on it.
type unit string

const (
	dateUnit    unit = "dates"
	secondsUnit unit = "durations"
)

var errInterval = errors.New("it holds intervals, whose months have no fixed length")

func logicalTypeOf(t pq.Type, arrow arrowType) (logicalType, error) {
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		return logicalType{}, errInterval
	}
	switch {
	case arrow.durationUnit != 0 && t.Kind() == pq.Int64:
		return durationType(arrow.durationUnit), nil
	case arrow.int128 && t.Kind() == pq.FixedLenByteArray && t.LogicalType() == nil:
		return int128Type(arrow.signed), nil
	case t.LogicalType() == nil:
		return physicalType(t.Kind()), nil
	}
	// parquet-go has translated the annotations of older writers, and dropped any that do not suit the stored type.
	switch annotation := t.LogicalType().Value.(type) {
	case *format.NullType:
		return logicalType{allNull: true}, nil
	case *format.StringType, *format.EnumType, *format.JsonType:
		return logicalType{kind: table.Text}, nil
	case *format.UUIDType:
		return logicalType{kind: table.Text, label: uuid}, nil
	case *format.IntType:
		if annotation.IsSigned {
			return physicalType(t.Kind()), nil
		}
		return unsignedType(t.Kind()), nil
	case *format.Float16Type:
		return realType(float16), nil
	case *format.DecimalType:
		if annotation.Scale >= 0 && annotation.Scale <= maxScale {
			bigEndian := t.Kind() == pq.ByteArray || t.Kind() == pq.FixedLenByteArray
			return decimal{scale: int(annotation.Scale), bigEndian: bigEndian}.logicalType(), nil
		}
	case *format.DateType:
		return dateType(epochDays), nil
	case *format.TimestampType:
		if annotation.Unit.Value != nil {
			return dateType(epochTicks(annotation.Unit.Value.Duration())), nil
		}
	case *format.TimeType:
		if annotation.Unit.Value != nil {
			return timeOfDayType(annotation.Unit.Value.Duration()), nil
		}
	}
	return logicalType{}, fmt.Errorf("it has the type %v", t.LogicalType().Value)
}

// physicalType is the type of a column that has no annotation.
func physicalType(kind pq.Kind) (t logicalType) {
	switch kind {
	case pq.Boolean:
		return logicalType{
			kind:   table.Boolean,
			number: func(raw []byte) float64 { return float64(raw[0]) },
			label:  func(raw []byte) string { return cell.FormatBoolean(float64(raw[0])) },
		}
	case pq.Int96:
		return dateType(julian)
	case pq.Int32, pq.Int64:
		t.number = func(raw []byte) float64 { return float64(signed(raw)) }
		t.label = func(raw []byte) string { return strconv.FormatInt(signed(raw), 10) }
	case pq.Float:
		t = realType(func(raw []byte) float64 { return float64(math.Float32frombits(uint32(unsigned(raw)))) })
	case pq.Double:
		t = realType(func(raw []byte) float64 { return math.Float64frombits(unsigned(raw)) })
	default:
		return logicalType{kind: table.Text, binary: true}
	}
	t.primitive, t.long = true, kind == pq.Int64
	return t
}

// signed reads an INT32 or an INT64, which parquet-go has put in the machine's byte order.
func signed(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(unsigned(raw)))
	}
	return int64(unsigned(raw))
}

func unsigned(raw []byte) uint64 {
	if len(raw) == 4 {
		return uint64(binary.NativeEndian.Uint32(raw))
	}
	return binary.NativeEndian.Uint64(raw)
}

func unsignedType(kind pq.Kind) logicalType {
	return logicalType{
		number: func(raw []byte) float64 { return float64(unsigned(raw)) },
		label:  func(raw []byte) string { return strconv.FormatUint(unsigned(raw), 10) },
		long:   kind == pq.Int64,
	}
}

func realType(number func(raw []byte) float64) logicalType {
	return logicalType{number: number, label: func(raw []byte) string { return cell.FormatNumber(number(raw)) }}
}

// durationType gives seconds whatever the stored unit, so that all files and all models agree.
func durationType(stored time.Duration) logicalType {
	perSecond := float64(time.Second / stored)
	t := realType(func(raw []byte) float64 { return float64(signed(raw)) / perSecond })
	t.unit = secondsUnit
	return t
}

// float16 reads IEEE 754's binary16: a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction.
func float16(raw []byte) float64 {
	bits := binary.LittleEndian.Uint16(raw)
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

func uuid(raw []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
}
