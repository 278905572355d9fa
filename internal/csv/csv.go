// Package csv parses delimited text into columns of numbers or of dictionary-encoded labels.
//
// [Open] undoes compression and encoding (input.go), and finds the separator (sample.go), the header and the
// decimal mark (layout.go) from the first rows. The rest of the text is cut into chunks of whole records, which
// are parsed in parallel (columns.go, parse.go). [Scan] and [Parse] read whole files,
// and [Reader.NextPiece] streams one.
//
// The parser only tells numbers from text. Package table cleans the labels and decides the type of each column.
package csv

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/origin"
)

// These limits are far above real use. They make a wrong file fail quickly.
const (
	MaxRows        = math.MaxInt32
	MaxColumns     = 100_000
	maxRecordBytes = 16 << 20 // of one row, with any quoted line breaks
)

// defaultChunkSize lets a chunk stay in the L2 cache while it is parsed.
const defaultChunkSize = 256 << 10

// ErrEmpty is the error for text with no header and no rows.
var ErrEmpty = errors.New("the file is empty: it has no header and no data rows")

// Options state how text is written. Whatever is zero is found from the text.
type Options struct {
	Encoding           string
	Separator, Decimal rune
	NoHeader           bool
	// Missing lists more words that are missing values among numbers.
	Missing []string
	// ChunkSize is in bytes. Results do not depend on it.
	ChunkSize int
}

// Check returns an error for a separator or a decimal mark that cannot be used.
func (o Options) Check() error {
	if o.Separator < 0 || o.Separator > '~' || strings.ContainsRune("\"\r\n.+-0123456789eE", o.Separator) {
		return fmt.Errorf("cannot use %q as the separator", o.Separator)
	}
	if o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',' {
		return fmt.Errorf("the decimal mark must be '.' or ',', not %q", o.Decimal)
	}
	return nil
}

// A Reader cuts the rows of a text into chunks.
type Reader struct {
	*layout
	in        *input
	chunkSize int
	pieceSize int  // of the next piece
	begun     bool // a chunk has been handed out
}

// Open reads as much of a text as it needs to find its layout.
func Open(text io.Reader, opts Options) (*Reader, error) {
	in, err := openInput(text, opts.Encoding)
	if err != nil {
		return nil, err
	}
	found, err := in.readLayout(opts)
	if err != nil {
		return nil, err
	}
	if opts.ChunkSize == 0 {
		opts.ChunkSize = defaultChunkSize
	}
	return &Reader{layout: found, in: in, chunkSize: opts.ChunkSize, pieceSize: opts.ChunkSize}, nil
}

// Done reports whether all the text has been handed out.
func (r *Reader) Done() bool { return r.in.done() }

// nextChunk returns a chunk of about size bytes, whose text is valid until the next call.
func (r *Reader) nextChunk(size int) (chunk, error) {
	c, err := r.in.next(r.dialect, size)
	if err == nil && r.Done() {
		err = r.checkTotals(c, r.begun)
	}
	r.begun = true
	return c, err
}

// A File is a text whose layout is known, and whose rows are cut into chunks.
type File struct {
	*layout
	name   string
	source io.ReaderAt // holds the text of the chunks that did not keep theirs
	chunks []chunk
}

// Scan finds the chunks of a whole text. If the text can be read twice, as a plain file
// can, it is not kept in memory. The name, which may be empty, is for errors.
func Scan(text io.Reader, name string, opts Options) (*File, error) {
	r, err := Open(text, opts)
	if err != nil {
		return nil, origin.InFile(name, err)
	}
	file := &File{layout: r.layout, name: name, source: r.in.readerAt}
	for {
		c, err := r.nextChunk(r.chunkSize)
		switch {
		case err != nil:
			return nil, origin.InFile(name, err)
		case r.Done():
			file.chunks = append(file.chunks, c)
			return file, nil
		case file.source == nil:
			c.text = slices.Clone(c.text)
		default:
			c.text = nil
		}
		file.chunks = append(file.chunks, c)
	}
}

// Name returns the name that was given to [Scan].
func (f *File) Name() string { return f.name }

// InMemory reports whether the text is no longer needed, so that its file can be closed.
func (f *File) InMemory() bool { return f.source == nil || len(f.chunks) == 1 }

// A chunk is a run of whole records.
type chunk struct {
	text        []byte // nil if it is to be read again
	offset      int64
	size        int
	line, lines int // the number of its first line, and how many it has
}

// load returns the text of a chunk. Unless the chunk kept that, it is read from source into buffer.
func (c chunk) load(source io.ReaderAt, buffer *[]byte) ([]byte, error) {
	if c.text != nil || c.size == 0 {
		return c.text, nil
	}
	*buffer = slices.Grow((*buffer)[:0], c.size)[:c.size]
	if n, err := source.ReadAt(*buffer, c.offset); n < c.size {
		return nil, fmt.Errorf("%w: %w", origin.ErrChanged, err)
	}
	return *buffer, nil
}
