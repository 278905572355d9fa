package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
)

func TestFilesAreLargeBesideTheMemoryLimit(t *testing.T) {
	in := input{paths: []string{filepath.Join(t.TempDir(), "rows.csv")}}
	if err := os.WriteFile(in.paths[0], bytes.Repeat([]byte("1,2,3,4\n"), 1<<20), 0o600); err != nil { // 32 MB as numbers
		t.Fatal(err)
	}
	if in.isLarge() {
		t.Error("32 MB count as large with no limit")
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	if !in.isLarge() {
		t.Error("32 MB count as small within 64 MB")
	}
}
