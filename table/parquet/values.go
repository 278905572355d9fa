package parquet

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// values are the stored bytes of consecutive values, whatever their encoding was.
type values struct {
	data    []byte
	width   int      // of each, or 0 if they vary
	offsets []uint32 // where each starts and the last ends, if they vary
}

func (v values) len() int {
	if v.width > 0 {
		return len(v.data) / v.width
	}
	return max(0, len(v.offsets)-1)
}

func (v values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}

// take removes the first n values and returns them.
func (v *values) take(n int) (values, error) {
	first := *v
	switch {
	case n > v.len():
		return first, errShortage
	case v.width > 0:
		first.data, v.data = v.data[:n*v.width], v.data[n*v.width:]
	case n > 0:
		first.offsets, v.offsets = v.offsets[:n+1], v.offsets[n:]
	}
	return first, nil
}

// spent reports whether nothing is left but the zeros with which some writers pad a page.
func (v values) spent() bool {
	if v.width == 0 && len(v.offsets) > 0 {
		v.data = v.data[v.offsets[0]:]
	}
	return len(v.data) <= 8 && !slices.ContainsFunc(v.data, func(b byte) bool { return b != 0 })
}

// An unpacker undoes encodings, into memory that it reuses.
type unpacker struct {
	bytes   []byte
	offsets []uint32
	int32s  []int32
	int64s  []int64
}

// unpack may overwrite data, which holds at most so many values.
func (u *unpacker) unpack(f *field, encoding format.Encoding, data []byte, most int) (values, error) {
	switch {
	case encoding == format.Plain && f.width > 0:
		return values{data: data, width: f.width}, nil
	case encoding == format.Plain:
		return u.dropLengths(data)
	case encoding == format.ByteStreamSplit && f.width > 0:
		return u.interleave(data, f.width)
	case encoding != format.DeltaBinaryPacked && encoding != format.DeltaLengthByteArray && encoding != format.DeltaByteArray:
		return values{}, errEncoding(encoding)
	case len(data) == 0:
		return values{}, nil
	case deltaCount(data) > uint64(most):
		return values{}, errSurplus
	}
	v, err := u.undelta(f, encoding, data)
	if err != nil {
		return v, damaged("a page is not valid %v", encoding)
	}
	return v, nil
}

var (
	errShortage = damaged("a page has too few values")
	errSurplus  = damaged("a page has too many values")
)

func errEncoding(encoding format.Encoding) error {
	return fmt.Errorf("the encoding %v is not supported: write the file with the default encodings", encoding)
}

// dropLengths closes up strings that each follow their length.
func (u *unpacker) dropLengths(data []byte) (values, error) {
	u.offsets = append(u.offsets[:0], 0)
	end := 0
	for rest := data; len(rest) > 0; {
		value, after, err := cutSized(rest)
		if err != nil {
			return values{}, err
		}
		end += copy(data[end:], value)
		rest, u.offsets = after, append(u.offsets, uint32(end))
	}
	return values{data: data[:end], offsets: u.offsets}, nil
}

// cutSized splits off the bytes that follow a length of four bytes.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || uint64(little.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, errShortage
	}
	end := 4 + int(little.Uint32(data))
	return data[4:end], data[end:], nil
}

// interleave joins the streams of the values' first bytes, second bytes and so on.
func (u *unpacker) interleave(data []byte, width int) (values, error) {
	count := len(data) / width
	if count*width != len(data) {
		return values{}, errShortage
	}
	joined := resize(&u.bytes, len(data))
	for k := range width {
		for i, b := range data[k*count : (k+1)*count] {
			joined[i*width+k] = b
		}
	}
	return values{data: joined, width: width}, nil
}

// deltaCount returns the third number of a delta encoding's header, for which its decoder allocates.
func deltaCount(data []byte) (count uint64) {
	for range 3 {
		var size int
		count, size = binary.Uvarint(data)
		data = data[max(size, 0):]
	}
	return count
}

func (u *unpacker) undelta(f *field, encoding format.Encoding, data []byte) (_ values, err error) {
	u.bytes, u.offsets = u.bytes[:0], u.offsets[:0]
	switch {
	case encoding == format.DeltaBinaryPacked && f.physical == format.Int32:
		if u.int32s, err = new(delta.BinaryPackedEncoding).DecodeInt32(u.int32s, data); err == nil {
			u.bytes, err = binary.Append(u.bytes, little, u.int32s)
		}
	case encoding == format.DeltaBinaryPacked && f.physical == format.Int64:
		if u.int64s, err = new(delta.BinaryPackedEncoding).DecodeInt64(u.int64s, data); err == nil {
			u.bytes, err = binary.Append(u.bytes, little, u.int64s)
		}
	case encoding == format.DeltaLengthByteArray && f.physical == format.ByteArray:
		u.bytes, u.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(u.bytes, data, u.offsets)
	case encoding == format.DeltaByteArray && f.physical == format.ByteArray:
		u.bytes, u.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(u.bytes, data, u.offsets)
	case encoding == format.DeltaByteArray && f.physical == format.FixedLenByteArray:
		u.bytes, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(u.bytes, data, f.width)
	default:
		err = ErrDamaged
	}
	return values{u.bytes, f.width, u.offsets}, err
}

// resize gives a buffer a length, and keeps nothing of what it held.
func resize[T any](buffer *[]T, size int) []T {
	if cap(*buffer) <= size {
		// Pages differ a little in size, and streaming codecs need room to find their end.
		*buffer = make([]T, size+size/16+1)
	}
	*buffer = (*buffer)[:size]
	return *buffer
}
