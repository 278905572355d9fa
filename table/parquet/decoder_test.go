package parquet

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/goglm/goglm/table"
)

// The file counts from 0 to 99 in pages of 25, of which the first two use its dictionary.
// pyarrow never returns to a dictionary, so the test swaps the middle two.
func TestReturnToTheDictionary(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Open("testdata/outgrown.parquet")
	check(err)
	defer file.Close()
	footer, err := readFooter(file)
	check(err)
	fields, err := footer.fields()
	check(err)
	whole, err := footer.chunk(&footer.RowGroups[0], fields[0])
	check(err)

	var parts [][]byte
	for p := (pages{whole, file, new(scratch)}); p.from < p.to; {
		start := p.from
		h, err := p.header()
		check(err)
		p.from += int64(h.CompressedPageSize)
		parts = append(parts, make([]byte, p.from-start))
		check(readAt(file, parts[len(parts)-1], start))
	}
	swapped := slices.Concat(make([]byte, whole.from), parts[0], parts[1], parts[3], parts[2], parts[4])

	var c cursor
	got := target{numbers: make([]float64, 100)}
	c.start(bytes.NewReader(swapped), fields[0], whole, new(scratch), table.Number, nil)
	check(c.read(&got, 0, 100, 0))
	for row, x := range got.numbers {
		if want := []int{0, 50, 25, 75}[row/25] + row%25; x != float64(want) {
			t.Fatalf("row %d is %v, want %d", row, x, want)
		}
	}
}
