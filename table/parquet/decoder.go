package parquet

import (
	"fmt"
	"io"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"
)

// A cell is a number or the code of a label.
type cell interface{ float64 | int32 }

// A decoder reads a chunk from start to end, any number of rows at a time.
// It keeps its memory from one chunk to the next.
type decoder[T cell] struct {
	pages
	field   *field
	convert func(dst []T, v values) error
	missing T

	whole   chunk
	entries []T  // the dictionary, converted
	lent    bool // its memory has held a page since
	buffer  []byte
	unpacker

	// What is left of the current page.
	left    int
	present runs
	indexed bool
	index   runs
	plain   values
}

// start turns to a chunk, whose values convert will make into cells.
func (d *decoder[T]) start(file io.ReaderAt, f *field, c chunk, s *scratch, missing T, convert func([]T, values) error) {
	d.pages, d.field, d.missing, d.convert = pages{c, file, s}, f, missing, convert
	d.whole, d.entries, d.lent, d.left = c, d.entries[:0], false, 0
}

// read fills dst with the next rows, of which the first is that row of the file, from 0.
func (d *decoder[T]) read(dst []T, row int64) error {
	for len(dst) > 0 {
		n, err := d.batch(dst)
		if err != nil {
			return fmt.Errorf("column %q, at or after row %d: %w", d.field.name, row+1, err)
		}
		dst, row = dst[n:], row+int64(n)
	}
	return nil
}

// batch fills the start of dst from one page.
func (d *decoder[T]) batch(dst []T) (n int, err error) {
	defer catchDamage(&err)
	for d.left == 0 {
		if err := d.nextPage(); err != nil {
			return 0, err
		}
	}
	dst = dst[:min(len(dst), d.left, batchRows)]
	full := !d.field.optional
	if !full {
		if full, err = d.present.skipOnes(len(dst)); err != nil {
			return 0, err
		}
	}
	if full {
		err = d.readValues(dst)
	} else {
		err = d.readWithNulls(dst)
	}
	if d.left -= len(dst); err == nil && d.left == 0 && !d.plain.spent() {
		err = errSurplus
	}
	return len(dst), err
}

func (d *decoder[T]) readWithNulls(dst []T) error {
	levels := d.levels[:len(dst)]
	if err := d.present.read(levels); err != nil {
		return err
	}
	var count, bits uint32
	for _, level := range levels {
		count, bits = count+level, bits|level
	}
	if bits > 1 {
		return damaged("a page's record of nulls is not valid")
	}
	if err := d.readValues(dst[:count]); err != nil {
		return err
	}
	// Values move to their rows from the last, until no nulls lie before them.
	for row, next := len(dst)-1, int(count)-1; row > next; row-- {
		if levels[row] == 0 {
			dst[row] = d.missing
		} else {
			dst[row] = dst[next]
			next--
		}
	}
	return nil
}

func (d *decoder[T]) readValues(dst []T) error {
	if !d.indexed {
		v, err := d.plain.take(len(dst))
		if err != nil {
			return err
		}
		return d.convert(dst, v)
	}
	indices, entries := d.indices[:len(dst)], d.entries
	if err := d.index.read(indices); err != nil {
		return err
	}
	for i, index := range indices {
		if uint(index) >= uint(len(entries)) {
			return damaged("a value is not in its dictionary")
		}
		dst[i] = entries[index]
	}
	return nil
}

func (d *decoder[T]) nextPage() error {
	h, err := d.header()
	if err != nil {
		return err
	}
	if h.Type == format.DictionaryPage {
		return d.readDictionary(h)
	}
	buffer, err := d.bufferFor(h)
	if err != nil {
		return err
	}
	body, err := d.body(h, buffer)
	if err != nil || h.Type == format.IndexPage {
		return err
	}
	page, err := splitPage(h, body, d.field.optional)
	if err != nil {
		return err
	}
	if d.rows -= int64(page.rows); page.rows < 0 || d.rows < 0 {
		return errSurplus
	}
	d.left, d.present = page.rows, runs{data: page.levels, width: 1}
	return d.startValues(page)
}

// bufferFor lends the dictionary's memory to pages that do without it. Most columns of real
// numbers outgrow their dictionary early, so this nearly halves the memory of a stream.
func (d *decoder[T]) bufferFor(h *format.PageHeader) (*[]byte, error) {
	indexed := isIndexed(h.DataPageHeader.V.Encoding) || isIndexed(h.DataPageHeaderV2.V.Encoding)
	spare := unsafecast.Slice[byte](d.entries)
	switch {
	case indexed && d.lent: // the format allows a return to the dictionary
		here := d.chunk
		defer func() { d.chunk = here }()
		d.chunk, d.entries, d.lent = d.whole, d.entries[:0], false
		first, err := d.header()
		if err == nil && first.Type == format.DictionaryPage {
			err = d.readDictionary(first)
		}
		return &d.buffer, err
	case !indexed && d.field.physical != format.Boolean && cap(spare) > int(h.UncompressedPageSize):
		d.lent = true
		return &spare, nil
	}
	return &d.buffer, nil
}

func isIndexed(encoding format.Encoding) bool {
	return encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // older files have it
}

func (d *decoder[T]) readDictionary(h *format.PageHeader) error {
	body, err := d.body(h, &d.dictionary)
	if err != nil {
		return err
	}
	count := int(h.DictionaryPageHeader.V.NumValues)
	all, err := d.unpack(d.field, format.Plain, body, count)
	if err != nil {
		return err
	}
	v, err := all.take(count)
	if err != nil || !all.spent() {
		return damaged("a dictionary has the wrong size")
	}
	return d.convert(resize(&d.entries, count), v)
}

func (d *decoder[T]) startValues(page dataPage) (err error) {
	d.indexed, d.index, d.plain = true, runs{}, values{}
	switch data := page.values; {
	case len(data) == 0: // all are null
	case d.field.physical == format.Boolean:
		return d.startBooleans(page)
	case !isIndexed(page.encoding):
		d.indexed = false
		d.plain, err = d.unpack(d.field, page.encoding, data, page.rows)
	case data[0] > 32:
		err = damaged("a page has indices of %d bits", data[0])
	default:
		d.index = runs{data: data[1:], width: uint(data[0])}
	}
	return err
}

// startBooleans takes the bits for indices into a dictionary of false and true.
func (d *decoder[T]) startBooleans(page dataPage) (err error) {
	switch page.encoding {
	case format.Plain:
		d.index = packedRun(page.values)
	case format.RLE:
		d.index.width = 1
		if d.index.data, _, err = cutSized(page.values); err != nil {
			return err
		}
	default:
		return errEncoding(page.encoding)
	}
	return d.convert(resize(&d.entries, 2), values{data: []byte{0, 1}, width: 1})
}
