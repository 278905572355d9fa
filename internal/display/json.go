package display

import (
	"encoding/json"
	"math"
)

// A Number is a float64 that JSON can hold whatever its value: NaN is null, and
// the infinities are the strings "Infinity" and "-Infinity".
type Number float64

// MarshalJSON keeps every digit.
func (n Number) MarshalJSON() ([]byte, error) { return AppendJSON(nil, float64(n)), nil }

// UnmarshalJSON reads what MarshalJSON wrote.
func (n *Number) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "null":
		*n = Number(math.NaN())
	case `"Infinity"`:
		*n = Number(math.Inf(1))
	case `"-Infinity"`:
		*n = Number(math.Inf(-1))
	default:
		return json.Unmarshal(data, (*float64)(n))
	}
	return nil
}

// AppendJSON appends x in the JSON form of a [Number].
func AppendJSON(dst []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(dst, "null"...)
	case math.IsInf(x, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(dst, `"-Infinity"`...)
	}
	return AppendExact(dst, x)
}

// Object returns a JSON object from alternating names and values, in their order.
// A float64 is written as a [Number].
func Object(pairs ...any) ([]byte, error) {
	out := []byte{'{'}
	for i, value := range pairs {
		switch {
		case i%2 == 1:
			out = append(out, ':')
		case i > 0:
			out = append(out, ',')
		}
		if x, ok := value.(float64); ok {
			out = AppendJSON(out, x)
			continue
		}
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		out = append(out, text...)
	}
	return append(out, '}'), nil
}
