// Package sources reads files and folders of CSV or Parquet. It tells the formats apart by content, not by name.
package sources

import (
	"bufio"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/origin"
	"github.com/goglm/goglm/table"
	"github.com/goglm/goglm/table/parquet"
)

// A format is what a path turns out to be.
type format int

const (
	csvFile format = iota
	parquetFile
	pipe // it can be opened and read only once, and must hold CSV
)

// parquetStart is the magic number and the first byte of a page or a footer. PAR1 alone could begin a CSV header.
const parquetStart = parquet.Magic + "\x15"

func formatOf(file *os.File) (format, error) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return pipe, err
	}
	// Errors are left for the reader of the format to report.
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

// Files returns the rows of all the files and folders. Columns are matched by name.
func Files(paths []string) table.Source { return files(slices.Clone(paths)) }

type files []string

// Read hands consecutive files of one format to its reader together, so that it can compare their types.
func (paths files) Read(r *table.Reading) error {
	listed, err := r.List(paths)
	if err != nil {
		return err
	}
	var pending run
	for _, path := range listed {
		found, file, err := sniff(r, path)
		if err != nil {
			return err
		}
		if file != nil {
			defer file.Close()
		}
		if found != pending.format {
			if err := pending.read(r); err != nil {
				return err
			}
			pending = run{format: found}
		}
		if found != pipe {
			pending.paths = append(pending.paths, path)
			continue
		}
		if err := readPipe(r, file); err != nil {
			return origin.InFile(path, err)
		}
	}
	return pending.read(r)
}

// A run is consecutive files of one format.
type run struct {
	format format
	paths  []string
}

func (f run) read(r *table.Reading) error {
	switch {
	case len(f.paths) == 0:
		return nil
	case f.format == parquetFile:
		return parquet.Files(f.paths...).Read(r)
	}
	return table.Files(f.paths...).Read(r)
}

func readPipe(r *table.Reading, file *os.File) error {
	text := bufio.NewReader(file)
	if start, _ := text.Peek(len(parquetStart)); string(start) == parquetStart {
		return errors.New("a pipe cannot carry Parquet, which is read from its end: save it as a file")
	}
	return table.Reader(text).Read(r)
}

// Read reads the rows of all the files and folders into memory, by the quickest route for their formats.
func Read(paths []string, opts ...table.Option) (*table.Table, error) {
	return table.Load(func(r *table.Reading) (*table.Table, error) {
		paths, err := r.List(paths)
		if err != nil {
			return nil, err
		}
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
		// A pipe cannot be opened again, so its reader gets the file that is already open.
		var opening sync.Mutex // readers may open files in parallel
		reuse := table.OpenWith(func(path string) (*os.File, error) {
			opening.Lock()
			defer opening.Unlock()
			if file := pipes[path]; file != nil {
				delete(pipes, path)
				return file, nil
			}
			return r.Open(path)
		})
		opts := slices.Concat([]table.Option{table.PartOf(paths)}, opts, []table.Option{reuse})
		switch parquets {
		case 0:
			return table.ReadFiles(paths, opts...)
		case len(paths):
			return parquet.ReadFiles(paths, opts...)
		}
		return table.Collect(Files(paths), opts...)
	}, opts...)
}
