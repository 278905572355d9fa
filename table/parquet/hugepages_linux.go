package parquet

import (
	"github.com/parquet-go/bitpack/unsafecast"
	"golang.org/x/sys/unix"
)

// preferHugePages spares a long column most of its page faults, which cost more than decoding it.
func preferHugePages[T cell](cells []T) {
	const hugePage = 2 << 20
	if memory := unsafecast.Slice[byte](cells); len(memory) >= 2*hugePage {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
	}
}
