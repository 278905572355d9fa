package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Magic is the first four bytes of a Parquet file, and the last.
const Magic = "PAR1"

// ErrDamaged is wrapped by the error for a file that contradicts itself or is cut short.
var ErrDamaged = errors.New("the file is damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w (%s): copy or write it again", ErrDamaged, fmt.Sprintf(format, args...))
}

// catchDamage, if deferred, reports the panics of decoders that trust their input.
func catchDamage(err *error) {
	if value := recover(); value != nil {
		*err = damaged("%v", value)
	}
}

var errEncrypted = errors.New("it is encrypted: write a copy that is not")

// A footer is a file's description of itself.
type footer struct {
	format.FileMetaData
	start int64 // where the pages end
	rows  int64
}

func readFooter(file *os.File) (_ *footer, err error) {
	defer catchDamage(&err)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("this is not a regular file, which Parquet needs because it is read from its end")
	}
	var head [4]byte
	var tail [8]byte
	if _, err := file.ReadAt(head[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	end := info.Size() - int64(len(tail))
	switch {
	case string(head[:]) == "PARE":
		return nil, errEncrypted
	case string(head[:]) != Magic:
		return nil, errors.New("this is not a Parquet file")
	case readAt(file, tail[:], end) != nil || string(tail[4:]) != Magic:
		return nil, damaged("its end is missing")
	}
	f := &footer{start: end - int64(binary.LittleEndian.Uint32(tail[:]))}
	if f.start < int64(len(Magic)) {
		return nil, damaged("its footer is longer than the file")
	}
	data := make([]byte, end-f.start)
	if err := readAt(file, data, f.start); err != nil {
		return nil, err
	}
	if _, err := unmarshal(data, &f.FileMetaData); err != nil {
		return nil, damaged("its footer cannot be read")
	}
	return f, f.countRows()
}

func (f *footer) countRows() error {
	for i := range f.RowGroups {
		rows := f.RowGroups[i].NumRows
		if f.rows += rows; rows < 0 || f.rows < 0 {
			return damaged("a row group has %d rows", rows)
		}
	}
	if f.rows != f.NumRows {
		return damaged("it should have %d rows, but its row groups have %d", f.NumRows, f.rows)
	}
	return nil
}

func readAt(file io.ReaderAt, dst []byte, offset int64) error {
	_, err := file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return damaged("it ends too soon")
	}
	return err
}

// unmarshal decodes the Thrift structure at the start of data, and returns its size.
func unmarshal(data []byte, into any) (int, error) {
	r := boundedReader{new(thrift.CompactProtocol).NewReaderFromBytes(data), len(data)}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// A boundedReader refuses a list that is longer than the input, for which the decoder would allocate.
type boundedReader struct {
	thrift.BytesReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

// Discard is how the decoder skips a field that it does not know.
func (r boundedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}

// A chunk is where one column of one row group lies.
type chunk struct {
	from, to int64
	rows     int64
	unpacked int64 // the bytes of all pages, once decompressed
	codec    format.CompressionCodec
}

func (f *footer) chunk(group *format.RowGroup, of *field) (chunk, error) {
	if of.leaf >= len(group.Columns) {
		return chunk{}, damaged("a row group lacks it")
	}
	column := &group.Columns[of.leaf]
	meta := &column.MetaData
	c := chunk{from: meta.DataPageOffset, rows: group.NumRows, unpacked: meta.TotalUncompressedSize, codec: meta.Codec}
	if at := meta.DictionaryPageOffset; at > 0 && at < c.from {
		c.from = at
	}
	c.to = c.from + meta.TotalCompressedSize
	switch {
	case column.CryptoMetadata.Value != nil:
		return c, errEncrypted
	case column.FilePath != "":
		return c, fmt.Errorf("its values are in %q: name the files that hold the data", column.FilePath)
	case len(meta.PathInSchema) != 1 || meta.PathInSchema[0] != of.stored || meta.Type != of.physical:
		return c, damaged("a row group disagrees with the schema")
	case meta.NumValues != c.rows:
		return c, damaged("it has %d values for %d rows", meta.NumValues, c.rows)
	case c.from < int64(len(Magic)) || c.to < c.from || c.to > f.start:
		return c, damaged("its pages lie outside the file")
	}
	return c, nil
}

// Footprint returns about how many bytes all the columns of a Parquet file take as a table.
func Footprint(file *os.File) (int64, error) {
	f, err := readFooter(file)
	if err != nil {
		return 0, err
	}
	fields, err := f.fields()
	var rowBytes int64
	for _, field := range fields {
		rowBytes += field.bytesPerRow()
	}
	return f.rows * rowBytes, err
}
