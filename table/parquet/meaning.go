package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sys/cpu"

	"github.com/goglm/goglm/internal/days"
	"github.com/goglm/goglm/table"
)

// A meaning says what the stored bytes of a value stand for.
type meaning struct {
	kind  table.Kind
	days  bool
	empty bool // all values are null, so the column agrees with any kind

	number  func(raw []byte) float64        // nil for text
	numbers func(dst []float64, raw []byte) // a quicker way for many, or nil
	label   func(raw []byte) string         // nil if the bytes are the label
}

var little = binary.LittleEndian

func meaningOf(physical format.Type, width int, logical format.LogicalTypeValue) (meaning, error) {
	whole := physical == format.Int32 || physical == format.Int64
	bytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	switch l := logical.(type) {
	case nil:
		return physicalMeaning(physical), nil
	case *format.NullType:
		m := physicalMeaning(format.Int32)
		m.empty = true
		return m, nil
	case *format.StringType, *format.EnumType, *format.JsonType:
		if bytes {
			return physicalMeaning(physical), nil
		}
	case *format.UUIDType:
		if width == 16 {
			return meaning{kind: table.Text, label: uuid}, nil
		}
	case *format.IntType:
		if whole && l.IsSigned {
			return physicalMeaning(physical), nil
		} else if whole {
			return unsignedMeaning, nil
		}
	case *format.Float16Type:
		if width == 2 {
			return realMeaning(float16, nil), nil
		}
	case *format.DecimalType:
		if (whole || bytes) && l.Scale >= 0 && l.Scale <= mostScale {
			return decimalMeaning(int(l.Scale), bytes), nil
		}
	case *format.DateType:
		if whole {
			return momentMeaning(func(raw []byte) time.Time { return time.Unix(signed(raw)*secondsPerDay, 0) }), nil
		}
	case *format.TimestampType:
		if whole && l.Unit.Value != nil {
			return momentMeaning(ticks(l.Unit.Value.Duration())), nil
		}
	case *format.TimeType:
		if whole && l.Unit.Value != nil {
			return clockMeaning(ticks(l.Unit.Value.Duration())), nil
		}
	}
	return meaning{}, fmt.Errorf("it has the type %v, stored as %v", logical, physical)
}

func physicalMeaning(physical format.Type) meaning {
	switch physical {
	case format.Boolean:
		return meaning{
			kind:   table.Boolean,
			number: func(raw []byte) float64 { return float64(raw[0]) },
			label:  func(raw []byte) string { return [...]string{"FALSE", "TRUE"}[raw[0]] },
		}
	case format.Int32:
		return signedMeaning(int32s)
	case format.Int64:
		return signedMeaning(int64s)
	case format.Int96:
		return momentMeaning(julian)
	case format.Float:
		return realMeaning(func(raw []byte) float64 { return float64(math.Float32frombits(little.Uint32(raw))) }, float32s)
	case format.Double:
		number := func(raw []byte) float64 { return math.Float64frombits(little.Uint64(raw)) }
		if cpu.IsBigEndian {
			return realMeaning(number, nil)
		}
		return realMeaning(number, func(dst []float64, raw []byte) { copy(unsafecast.Slice[byte](dst), raw) })
	}
	return meaning{kind: table.Text}
}

func signed(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(little.Uint32(raw)))
	}
	return int64(little.Uint64(raw))
}

func unsigned(raw []byte) uint64 {
	if len(raw) == 4 {
		return uint64(little.Uint32(raw))
	}
	return little.Uint64(raw)
}

func signedMeaning(numbers func([]float64, []byte)) meaning {
	return meaning{
		number:  func(raw []byte) float64 { return float64(signed(raw)) },
		numbers: numbers,
		label:   func(raw []byte) string { return strconv.FormatInt(signed(raw), 10) },
	}
}

var unsignedMeaning = meaning{
	number: func(raw []byte) float64 { return float64(unsigned(raw)) },
	label:  func(raw []byte) string { return strconv.FormatUint(unsigned(raw), 10) },
}

func realMeaning(number func([]byte) float64, numbers func([]float64, []byte)) meaning {
	return meaning{number: number, numbers: numbers, label: func(raw []byte) string { return table.FormatNumber(number(raw)) }}
}

func int32s(dst []float64, raw []byte) {
	for i := range dst {
		dst[i] = float64(int32(little.Uint32(raw[4*i : 4*i+4])))
	}
}

func int64s(dst []float64, raw []byte) {
	for i := range dst {
		dst[i] = float64(int64(little.Uint64(raw[8*i : 8*i+8])))
	}
}

func float32s(dst []float64, raw []byte) {
	for i := range dst {
		dst[i] = float64(math.Float32frombits(little.Uint32(raw[4*i : 4*i+4])))
	}
}

// float16 has a sign, 5 bits of exponent with a bias of 15, and 10 of fraction.
func float16(raw []byte) float64 {
	bits := little.Uint16(raw)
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

const secondsPerDay = 24 * 60 * 60

func momentMeaning(moment func(raw []byte) time.Time) meaning {
	return meaning{
		days:   true,
		number: func(raw []byte) float64 { return days.Of(moment(raw)) },
		label:  func(raw []byte) string { return days.Label(moment(raw)) },
	}
}

func clockMeaning(moment func(raw []byte) time.Time) meaning {
	m := momentMeaning(moment)
	m.days, m.label = false, func(raw []byte) string { return moment(raw).UTC().Format("15:04:05.999999999") }
	return m
}

// ticks reads a count of units since 1970.
func ticks(unit time.Duration) func(raw []byte) time.Time {
	perSecond := int64(time.Second / unit)
	return func(raw []byte) time.Time {
		count := signed(raw)
		return time.Unix(count/perSecond, count%perSecond*int64(unit))
	}
}

// julian reads an INT96, which is nanoseconds within a day and then the Julian day.
func julian(raw []byte) time.Time {
	const epoch = 2_440_588
	return time.Unix((signed(raw[8:])-epoch)*secondsPerDay, signed(raw[:8]))
}
