package table

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"runtime"

	"github.com/goglm/goglm/internal/parallel"
)

// A dictionary numbers labels from 1 in the order that it meets them. It is an
// open-addressing table, several times quicker than a map on short labels.
type dictionary struct {
	labels []string
	slots  []slot // a power of two
	limit  int    // the number of labels at which slots must grow
}

// A slot identifies a label of up to 16 bytes without following a pointer.
type slot struct {
	head, tail uint64
	size       uint32
	code       int32 // 0 in an empty slot
}

type chars interface{ string | []byte }

// The seeds are random so that no file can be made to collide. Results do not depend on them.
var headSeed, tailSeed = rand.Uint64(), rand.Uint64()

func load64[T chars](s T) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func load32[T chars](s T) uint64 {
	_ = s[3]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^headSeed, b^tailSeed)
	return high ^ low
}

// home returns the slot at which the search for a key starts.
func (d *dictionary) home(head, tail uint64, size uint32) int {
	const golden = 0x9e3779b97f4a7c15
	return int((mix(head, tail)+uint64(size))*golden>>33) & (len(d.slots) - 1)
}

// codeOf returns the code of a label, adding the label if it is new.
func codeOf[T chars](d *dictionary, label T) int32 {
	var head, tail uint64
	n := len(label)
	switch {
	case n >= 8:
		head, tail = load64(label), load64(label[n-8:])
		for i := 8; i < n-8; i += 8 {
			head = mix(head, load64(label[i:]))
		}
	case n >= 4:
		head, tail = load32(label), load32(label[n-4:])
	case n > 0:
		head = uint64(label[0]) | uint64(label[n/2])<<8 | uint64(label[n-1])<<16
	}
	if len(d.labels) >= d.limit {
		d.grow()
	}
	for i := d.home(head, tail, uint32(n)); ; i = (i + 1) & (len(d.slots) - 1) {
		s := &d.slots[i]
		if s.code == 0 {
			d.labels = append(d.labels, string(label))
			*s = slot{head, tail, uint32(n), int32(len(d.labels))}
			return s.code
		}
		if s.head == head && s.tail == tail && s.size == uint32(n) && (n <= 16 || d.labels[s.code-1] == string(label)) {
			return s.code
		}
	}
}

func (d *dictionary) grow() {
	old := d.slots
	// A sparse table saves mispredicted probes, which is worth the memory while that is little.
	size := max(32, 4*len(old))
	d.limit = size / 8
	if size > 1<<15 {
		size, d.limit = 2*len(old), 3*len(old)/2
	}
	d.slots = make([]slot, size)
	for _, s := range old {
		if s.code == 0 {
			continue
		}
		i := d.home(s.head, s.tail, s.size)
		for d.slots[i].code != 0 {
			i = (i + 1) & (size - 1)
		}
		d.slots[i] = s
	}
}

// rawText is a column of text as it was typed. Runs of its rows were encoded
// at the same time, so they refer to several dictionaries.
type rawText struct {
	codes []int32
	runs  []run
}

type run struct {
	from, to int
	labels   *dictionary
}

// rowsPerTask is the fewest rows that repay starting a goroutine.
const rowsPerTask = 1 << 15

// encode has fill write the codes of each run of rows, in parallel if they are many.
func encode(rows int, fill func(d *dictionary, codes []int32, from int)) rawText {
	tasks := max(1, min(rows/rowsPerTask, runtime.GOMAXPROCS(0)))
	raw := rawText{make([]int32, rows), make([]run, tasks)}
	size := (rows + tasks - 1) / tasks
	for i := range raw.runs {
		raw.runs[i] = run{i * size, min((i+1)*size, rows), new(dictionary)}
	}
	raw.eachRun(func(r run, codes []int32) { fill(r.labels, codes, r.from) })
	return raw
}

func (raw rawText) eachRun(task func(r run, codes []int32)) {
	err := parallel.Do(context.Background(), len(raw.runs), func(i int) error {
		r := raw.runs[i]
		task(r, raw.codes[r.from:r.to])
		return nil
	})
	if err != nil {
		panic(err) // only a panic in task gets here
	}
}
