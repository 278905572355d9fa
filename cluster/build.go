package cluster

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/goglm/goglm/internal/vec"
)

// A build is all that decides the last bit of a worker's arithmetic. Members
// that differ there could take different branches, and fall out of step.
type build struct {
	Platform, Program, Kernels string
	FMA                        bool // which the standard library's Exp uses if it can
}

var thisBuild = sync.OnceValues(func() (build, error) {
	var program []byte
	path, err := os.Executable()
	if err == nil {
		program, err = os.ReadFile(path)
	}
	if err != nil {
		return build{}, fmt.Errorf("cannot read this program, to compare it with that of other workers: %w", err)
	}
	return build{runtime.GOOS + "/" + runtime.GOARCH, digest(program)[:12], vec.Kernels(), cpu.X86.HasFMA}, nil
})

// mismatch says how two builds differ and what to do about it, or nothing.
func (b build) mismatch(other build) string {
	switch {
	case b.Platform != other.Platform:
		return fmt.Sprintf("platform (%s and %s); give each platform its own --queue", b.Platform, other.Platform)
	case b.Program != other.Program:
		return fmt.Sprintf("build (%s and %s); run copies of one binary on all workers", b.Program, other.Program)
	case b.FMA != other.FMA:
		return "fused arithmetic; start all workers with GODEBUG=cpu.fma=off"
	case b.Kernels != other.Kernels:
		feature := "avx512f"
		if b.Kernels == "portable" || other.Kernels == "portable" {
			feature = "avx2"
		}
		return fmt.Sprintf("vector width (%s and %s); start all workers with GODEBUG=cpu.%s=off", b.Kernels, other.Kernels, feature)
	}
	return ""
}
