package files

import (
	"fmt"
	"os"
	"sync"
)

// A Scratch is a temporary file that only its owner can read, and that the
// system removes however the process ends. The zero value is ready for use, and
// makes the file when it is first written. It is safe for concurrent use.
type Scratch struct {
	mu   sync.Mutex
	file *os.File
	size int64
}

// Append adds data to the file, and returns their offset.
func (s *Scratch) Append(data []byte) (offset int64, err error) {
	s.mu.Lock()
	if s.file == nil {
		s.file, err = createTemporary()
	}
	file := s.file
	offset = s.size
	s.size += int64(len(data))
	s.mu.Unlock()
	if err == nil {
		_, err = file.WriteAt(data, offset)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot write a temporary copy of the data: %w; set TMPDIR to a folder with room", err)
	}
	return offset, nil
}

// ReadAt reads what Append has written.
func (s *Scratch) ReadAt(dst []byte, offset int64) (int, error) {
	s.mu.Lock()
	file := s.file
	s.mu.Unlock()
	return file.ReadAt(dst, offset)
}

// Close removes the file.
func (s *Scratch) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.file
	s.file = nil
	if file == nil {
		return nil
	}
	return file.Close()
}
