package parquet

import (
	"bytes"
	"os"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

// pyarrow writes each type in the old way as well as the new.
func TestOldAnnotationsMeanTheSame(t *testing.T) {
	file, err := os.Open("testdata/same_plain.parquet")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	footer, err := readFooter(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range footer.Schema[1:] {
		current := newField(&e, 0)
		if !e.ConvertedType.Valid || current.number == nil {
			continue
		}
		e.LogicalType = format.LogicalType{}
		old, raw := newField(&e, 0), bytes.Repeat([]byte{0xfe}, current.width)
		if old.number(raw) != current.number(raw) || old.days != current.days {
			t.Errorf("%s: got %v, want %v", e.Name, old.number(raw), current.number(raw))
		}
	}
}
