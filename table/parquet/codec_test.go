package parquet

import (
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

// pyarrow does not write this codec. The token 0x30 starts an LZ4 block of three literal bytes.
func TestHadoopLZ4(t *testing.T) {
	const sizes = "\x00\x00\x00\x03\x00\x00\x00\x04"
	for src, want := range map[string]string{sizes + "\x30abc" + sizes + "\x30def": "abcdef", "\x90abcdefghi": "abcdefghi"} {
		dst := make([]byte, len(want))
		if err := decompress(format.Lz4, dst, []byte(src)); err != nil || string(dst) != want {
			t.Errorf("got %q and the error %v, want %q", dst, err, want)
		}
	}
}
