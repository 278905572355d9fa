package parquet

import (
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// scratch is the memory that columns can share while one goroutine decodes them.
type scratch struct {
	compressed, dictionary []byte
	levels, indices        [batchRows]uint32
}

// batchRows is how many rows are decoded at a time, so that their indices stay in the cache.
const batchRows = 2048

// pages walks through a chunk.
type pages struct {
	chunk // what is left of it
	file  io.ReaderAt
	*scratch
}

// header reads the header of the next page.
func (p *pages) header() (*format.PageHeader, error) {
	const usual, most = 256, 16 << 20 // statistics of long strings make it long
	for size := int64(usual); ; size *= 16 {
		data := resize(&p.compressed, int(min(size, p.to-p.from)))
		if err := readAt(p.file, data, p.from); err != nil {
			return nil, err
		}
		h := new(format.PageHeader)
		used, err := unmarshal(data, h)
		if err != nil && size < min(most, p.to-p.from) {
			continue
		}
		if err != nil {
			return nil, damaged("a page's header cannot be read")
		}
		p.from += int64(used)
		stored, unpacked := int64(h.CompressedPageSize), int64(h.UncompressedPageSize)
		if stored < 0 || stored > p.to-p.from || unpacked < 0 || unpacked > p.unpacked {
			return nil, damaged("a page is larger than its column")
		}
		return h, nil
	}
}

// body reads and decompresses the page whose header was just read.
func (p *pages) body(h *format.PageHeader, buffer *[]byte) ([]byte, error) {
	body := resize(buffer, int(h.UncompressedPageSize))
	compressed, levels := p.codec != format.Uncompressed, 0
	if v2, ok := h.DataPageHeaderV2.Get(); ok {
		compressed = compressed && (v2.IsCompressed.V || !v2.IsCompressed.Valid)
		levels = int(v2.DefinitionLevelsByteLength) + int(v2.RepetitionLevelsByteLength)
	}
	stored := body
	if compressed {
		stored = resize(&p.compressed, int(h.CompressedPageSize))
	}
	if len(stored) != int(h.CompressedPageSize) || levels < 0 || levels > min(len(stored), len(body)) {
		return nil, damaged("a page's sizes disagree")
	}
	if err := readAt(p.file, stored, p.from); err != nil {
		return nil, err
	}
	p.from += int64(len(stored))
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(stored) {
		return nil, damaged("a page fails its checksum")
	}
	if !compressed {
		return body, nil
	}
	copy(body, stored[:levels])
	return body, decompress(p.codec, body[levels:], stored[levels:])
}

// A dataPage is the parts of a page of either version.
type dataPage struct {
	rows     int
	levels   []byte // for each row, 1 if it has a value
	encoding format.Encoding
	values   []byte
}

func splitPage(h *format.PageHeader, body []byte, optional bool) (page dataPage, err error) {
	if v2, ok := h.DataPageHeaderV2.Get(); ok {
		levels := body[v2.RepetitionLevelsByteLength:]
		return dataPage{int(v2.NumValues), levels[:v2.DefinitionLevelsByteLength], v2.Encoding, levels[v2.DefinitionLevelsByteLength:]}, nil
	}
	v1, ok := h.DataPageHeader.Get()
	if !ok || optional && v1.DefinitionLevelEncoding != format.RLE {
		return page, damaged("a page is of an unknown kind")
	}
	page = dataPage{rows: int(v1.NumValues), encoding: v1.Encoding, values: body}
	if optional {
		page.levels, page.values, err = cutSized(body)
	}
	return page, err
}
