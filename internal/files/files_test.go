//go:build linux

package files

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// A limit on the size of files makes the write fail part of the way, as a full disk does.
func TestAFailedWriteLeavesTheOldFileWhole(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model.json")
	var limit syscall.Rlimit
	if err := Replace(path, []byte("old")); err != nil || syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	failure := Replace(path, make([]byte, 2<<20))
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(dir); failure == nil || string(text) != "old" || len(left) != 1 {
		t.Errorf("the error is %v, the file has %d bytes, and the folder has %v", failure, len(text), left)
	}
}
