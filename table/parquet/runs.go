package parquet

import "encoding/binary"

// runs decodes small integers that are stored as runs, each repeated or bit-packed.
// Unlike parquet-go's decoder it can stop anywhere, so a run of millions takes no memory.
type runs struct {
	data  []byte // what follows the current run
	width uint   // in bits

	left   int    // in the current run
	value  uint32 // of a repeated run
	packed []byte // of a bit-packed one, or nil
	bit    uint   // in packed
}

// packedRun returns the runs of bare bits.
func packedRun(bits []byte) runs { return runs{width: 1, left: 8 * len(bits), packed: bits} }

func (r *runs) nextRun() error {
	header, size := binary.Uvarint(r.data)
	if size <= 0 || header>>1 > 1<<31-1 {
		return errShortage
	}
	r.data = r.data[size:]
	count, bytes := header>>1, uint64(r.width+7)/8
	r.value, r.packed, r.bit = 0, nil, 0
	switch {
	case header&1 == 0:
		if bytes > uint64(len(r.data)) {
			return errShortage
		}
		for i, b := range r.data[:bytes] {
			r.value |= uint32(b) << (8 * i)
		}
	case r.width == 0:
		count *= 8
	default:
		// The last run need not be padded to a multiple of eight values.
		bytes = min(count*uint64(r.width), uint64(len(r.data)))
		count, r.packed = 8*bytes/uint64(r.width), r.data
	}
	r.left, r.data = int(count), r.data[bytes:]
	return nil
}

// skipOnes passes over the next n values if they are one run of ones.
func (r *runs) skipOnes(n int) (bool, error) {
	for r.left <= 0 {
		if err := r.nextRun(); err != nil {
			return false, err
		}
	}
	if r.packed != nil || r.value != 1 || r.left < n {
		return false, nil
	}
	r.left -= n
	return true, nil
}

func (r *runs) read(dst []uint32) error {
	for len(dst) > 0 {
		for r.left <= 0 {
			if err := r.nextRun(); err != nil {
				return err
			}
		}
		part := dst[:min(len(dst), r.left)]
		if r.packed == nil {
			fill(part, r.value)
		} else {
			unpack(part, r.packed, r.bit, r.width)
			r.bit += uint(len(part)) * r.width
		}
		dst, r.left = dst[len(part):], r.left-len(part)
	}
	return nil
}

func fill[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

func unpack(dst []uint32, src []byte, bit, width uint) {
	mask := uint32(uint64(1)<<width - 1)
	i := 0
	for ; i < len(dst) && bit/8+8 <= uint(len(src)); i, bit = i+1, bit+width {
		dst[i] = uint32(little.Uint64(src[bit/8:bit/8+8])>>(bit%8)) & mask
	}
	for ; i < len(dst); i, bit = i+1, bit+width {
		var word [8]byte
		copy(word[:], src[bit/8:])
		dst[i] = uint32(little.Uint64(word[:])>>(bit%8)) & mask
	}
}
