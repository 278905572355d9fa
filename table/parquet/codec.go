package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// A codec decompresses src into dst, which has just the expected size.
type codec func(dst, src []byte) ([]byte, error)

// On damaged input parquet-go's wrappers of Snappy and Zstandard allocate what the
// input claims, and that of LZ4 doubles its buffer for ever, so those are called directly.
var codecs = map[format.CompressionCodec]codec{
	format.Gzip:   new(gzip.Codec).Decode,
	format.Brotli: new(brotli.Codec).Decode,
	format.Snappy: unsnappy,
	format.Zstd:   unzstd,
	format.Lz4Raw: unlz4,
	format.Lz4:    unhadoop,
}

var errSize = errors.New("the size is wrong")

func decompress(with format.CompressionCodec, dst, src []byte) error {
	decode, ok := codecs[with]
	if !ok {
		return fmt.Errorf("the compression %v is not supported: write the file with snappy or zstd", with)
	}
	if len(dst) == 0 {
		return nil
	}
	out, err := decode(dst, src)
	if err != nil || len(out) != len(dst) {
		return damaged("a page is not valid %v", with)
	}
	if &out[0] != &dst[0] {
		copy(dst, out)
	}
	return nil
}

func unsnappy(dst, src []byte) ([]byte, error) {
	if size, err := snappy.DecodedLen(src); err != nil || size != len(dst) {
		return nil, errSize
	}
	return snappy.Decode(dst, src)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func unzstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(src, dst[:0])
}

func unlz4(dst, src []byte) ([]byte, error) {
	size, err := lz4.UncompressBlock(src, dst)
	return dst[:size], err
}

// unhadoop reads LZ4 blocks that each follow their sizes after and before decompression.
// Some writers gave this codec's number to one bare block.
func unhadoop(dst, src []byte) ([]byte, error) {
	done, rest := 0, src
	for len(rest) >= 8 {
		want, size := binary.BigEndian.Uint32(rest), binary.BigEndian.Uint32(rest[4:])
		if rest = rest[8:]; uint64(size) > uint64(len(rest)) {
			break
		}
		block, err := unlz4(dst[done:], rest[:size])
		if err != nil || len(block) != int(want) {
			break
		}
		if done, rest = done+len(block), rest[size:]; len(rest) == 0 {
			return dst[:done], nil
		}
	}
	return unlz4(dst, src)
}
