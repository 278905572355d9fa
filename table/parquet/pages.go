package parquet

import (
	"bytes"
	"errors"
	"io"
	"reflect"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// An element is a number or the code of a label.
type element interface{ float64 | int32 }

// A pageReader turns the pages of a chunk into cells, any number of rows at a time.
type pageReader[T element] struct {
	chunk   chunk
	pages   *pq.FilePages
	unread  int64 // the rows of the pages that are yet to come
	missing T
	convert func(buffer *[]T, v *values) ([]T, error)

	dictionary, plain converted[T]
	narrowed          []int32

	// These describe what is left of the current page.
	page    pq.Page
	rows    int
	levels  []byte  // the definition level of each row, which is 0 for a null; nil if there are no nulls
	indices []int32 // the place of each non-null value in the dictionary; nil if the page is plain
	next    int     // the position in the page of the next non-null value
	last    int     // where the latest read started
}

// converted holds the values of a page or a dictionary, and the cell for each.
type converted[T element] struct {
	values        values
	cells, buffer []T
}

// start turns to a chunk. The reader keeps its buffers from one chunk to the next.
func (r *pageReader[T]) start(file io.ReaderAt, c chunk) {
	r.chunk, r.pages, r.unread = c, c.PagesFrom(file), c.NumValues()
	r.rows, r.dictionary.cells = 0, nil
}

// close returns the chunk's memory to parquet-go's pools.
func (r *pageReader[T]) close() {
	if r.pages != nil {
		pq.Release(r.page)
		r.pages.Close()
		r.page, r.pages = nil, nil
	}
}

// read fills the start of dst from one page, and returns the number of rows that it filled.
func (r *pageReader[T]) read(dst []T) (rows int, err error) {
	defer catchDamage(&err)
	for r.rows == 0 {
		if err := r.nextPage(); err != nil {
			return 0, err
		}
	}
	rows = min(len(dst), r.rows)
	r.rows -= rows
	if r.levels == nil {
		r.readValues(dst[:rows])
		return rows, nil
	}
	levels := r.levels[:rows]
	r.levels = r.levels[rows:]
	count := rows - bytes.Count(levels, []byte{0})
	r.readValues(dst[:count])
	// Move the values to their rows, starting from the last, until no nulls lie before them.
	for row := rows - 1; row >= count; row-- {
		if levels[row] == 0 {
			dst[row] = r.missing
		} else {
			count--
			dst[row] = dst[count]
		}
	}
	return rows, nil
}

// readValues fills dst with the next non-null values.
func (r *pageReader[T]) readValues(dst []T) {
	if r.indices == nil {
		copy(dst, r.plain.cells[r.next:][:len(dst)])
	} else {
		cells := r.dictionary.cells
		for i, index := range r.indices[r.next:][:len(dst)] {
			dst[i] = cells[index]
		}
	}
	r.last = r.next
	r.next += len(dst)
}

// raw returns the bytes of the non-null value at a position in the current page.
func (r *pageReader[T]) raw(position int) []byte {
	if r.indices == nil {
		return r.plain.values.at(position)
	}
	return r.dictionary.values.at(int(r.indices[position]))
}

func (r *pageReader[T]) nextPage() error {
	pq.Release(r.page)
	r.page = nil
	page, err := r.pages.ReadPage()
	if errors.Is(err, io.EOF) {
		return damaged("its pages have too few rows")
	}
	if err != nil {
		return libraryError(err)
	}
	r.page, r.rows, r.next = page, int(page.NumRows()), 0
	r.unread -= page.NumRows()
	if r.unread < 0 {
		return damaged("its pages have too many rows")
	}
	count := r.rows - int(page.NumNulls())
	r.levels, r.indices = nil, nil
	if count < r.rows {
		r.levels = page.DefinitionLevels()
		if bytes.Count(r.levels, []byte{0}) != r.rows-count {
			return damaged("a page's record of nulls is not valid")
		}
	}
	data := page.Data()
	if dictionary := borrowDictionary(page); dictionary != nil {
		r.indices = data.Int32()
		if len(r.indices) != count {
			return errCount(len(r.indices), count)
		}
		return r.loadDictionary(dictionary)
	}
	if r.chunk.widened {
		data = encoding.Int32Values(cast(&r.narrowed, data.Int64()))
	}
	return r.load(&r.plain, data, count)
}

// borrowDictionary returns a page's dictionary, or nil. It is valid until the chunk's pages are closed.
//
// parquet-go wraps each page in a struct whose Dictionary method takes the dictionary's memory out of its pool
// for good. That leaves a megabyte of garbage for each chunk, which takes a streamed fit past 200 MB. The wrapped
// page has no such effect. If the wrapper changes, the result is still right and only that saving is lost.
func borrowDictionary(page pq.Page) pq.Dictionary {
	if wrapper := reflect.Indirect(reflect.ValueOf(page)); wrapper.Kind() == reflect.Struct {
		if field := wrapper.FieldByName("Page"); field.IsValid() {
			page = field.Interface().(pq.Page)
		}
	}
	return page.Dictionary()
}

func (r *pageReader[T]) loadDictionary(dictionary pq.Dictionary) error {
	if r.dictionary.cells != nil {
		return nil
	}
	return r.load(&r.dictionary, dictionary.Page().Data(), dictionary.Len())
}

func (r *pageReader[T]) load(into *converted[T], data encoding.Values, count int) (err error) {
	into.values = newValues(data, count)
	into.cells, err = r.convert(&into.buffer, &into.values)
	if err == nil && len(into.cells) != count {
		return errCount(len(into.cells), count)
	}
	return err
}

func errCount(got, want int) error {
	return damaged("a page has %d values where it should have %d", got, want)
}
