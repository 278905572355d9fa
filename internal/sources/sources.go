// Package sources reads files that may be CSV or Parquet, whatever their names.
package sources

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/goglm/goglm/table"
	"github.com/goglm/goglm/table/parquet"
)

// A format is what a path turns out to be.
type format int

const (
	csvFile format = iota
	parquetFile
	pipe // which can be opened and read only once, and must be CSV
)

// parquetStart ends with the first byte of a page or a footer, since PAR1 alone could begin a CSV header.
const parquetStart = parquet.Magic + "\x15"

func formatOf(file *os.File) (format, error) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return pipe, err
	}
	// The reader of the format reports what cannot be read.
	var head [len(parquetStart)]byte
	var tail [len(parquet.Magic)]byte
	_, _ = file.ReadAt(head[:], 0)
	_, _ = file.ReadAt(tail[:], info.Size()-int64(len(tail)))
	magic := string(head[:len(tail)])
	if string(head[:]) == parquetStart || magic == string(tail[:]) && (magic == parquet.Magic || magic == "PARE") {
		return parquetFile, nil
	}
	return csvFile, nil
}

// sniff returns the format of a path and, for a pipe, the open file.
func sniff(r *table.Reading, path string) (format, *os.File, error) {
	file, err := r.Open(path)
	if err != nil {
		return 0, nil, err
	}
	found, err := formatOf(file)
	if found == pipe && err == nil {
		return pipe, file, nil
	}
	return found, nil, errors.Join(err, file.Close())
}

// Files returns the rows of all the files. Columns are matched by name.
func Files(paths []string) table.Source { return files(slices.Clone(paths)) }

type files []string

// Read hands over neighbours of one format together, so that they are read in parallel.
func (paths files) Read(r *table.Reading) error {
	var run []string
	var runFormat format
	flush := func() error {
		defer func() { run = nil }()
		switch {
		case len(run) == 0:
			return nil
		case runFormat == parquetFile:
			return parquet.Files(run...).Read(r)
		}
		return table.Files(run...).Read(r)
	}
	for _, path := range paths {
		found, file, err := sniff(r, path)
		if err == nil && found != runFormat {
			err = flush()
		}
		if file != nil {
			if err == nil {
				err = readPipe(r, file, path)
			}
			file.Close()
		} else {
			run, runFormat = append(run, path), found
		}
		if err != nil {
			return err
		}
	}
	return flush()
}

func readPipe(r *table.Reading, file *os.File, path string) error {
	text := bufio.NewReader(file)
	var err error
	if start, _ := text.Peek(len(parquetStart)); string(start) == parquetStart {
		err = errors.New("a pipe cannot carry Parquet, which is read from its end: save it as a file")
	} else {
		err = table.Reader(text).Read(r)
	}
	if err != nil {
		return fmt.Errorf("file %q: %w", path, err)
	}
	return nil
}

// Read reads the rows of all the files into memory, by the quickest route for their formats.
func Read(paths []string, opts ...table.Option) (*table.Table, error) {
	return table.Load(func(r *table.Reading) (*table.Table, error) {
		pipes, parquets := map[string]*os.File{}, 0
		for _, path := range paths {
			found, file, err := sniff(r, path)
			if err != nil {
				return nil, err
			}
			if file != nil {
				defer file.Close()
				pipes[path] = file
			}
			if found == parquetFile {
				parquets++
			}
		}
		var opening sync.Mutex // a source may open its files again in parallel
		opts := append(slices.Clip(opts), table.OpenWith(func(path string) (*os.File, error) {
			opening.Lock()
			defer opening.Unlock()
			if file := pipes[path]; file != nil {
				delete(pipes, path)
				return file, nil
			}
			return r.Open(path)
		}))
		switch parquets {
		case 0:
			return table.ReadFiles(paths, opts...)
		case len(paths):
			return parquet.ReadFiles(paths, opts...)
		}
		return table.Collect(Files(paths), opts...)
	}, opts...)
}
