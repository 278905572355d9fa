package ranking

import (
	"bufio"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/files"
)

// runLength is the most ties that a Sorter holds in memory, where they take 20 MB.
const runLength = 1 << 19

// A Sorter is an external merge sort: it writes sorted runs to a temporary file when its memory is full.
// The zero value is ready for use. Close it afterwards.
type Sorter struct {
	// Total adds up all the ties.
	Total Totals

	held     []Tie
	capacity int // of held, if it is not runLength
	file     files.Scratch
	runs     []*io.SectionReader
}

// Add takes a copy of some ties, in any order.
func (s *Sorter) Add(ties []Tie) error {
	if s.capacity == 0 {
		s.capacity = runLength
	}
	for _, tie := range ties {
		s.Total.Add(tie.Totals)
		s.held = append(s.held, tie)
		if len(s.held) < s.capacity {
			continue
		}
		s.held = Sorted(s.held)
		if len(s.held) > s.capacity/2 { // Otherwise so many scores were equal that there is room again.
			if err := s.spill(); err != nil {
				return err
			}
		}
	}
	return nil
}

// tieBytes is the size of a tie in the file.
const tieBytes = 5 * 8

func (t *Tie) fields() [5]*float64 {
	return [...]*float64{&t.Score, &t.Rows, &t.Weight, &t.Observed, &t.Predicted}
}

// spill writes the held ties, which are sorted, as a run.
func (s *Sorter) spill() error {
	const tiesPerWrite = 4096
	var buffer []byte
	var end int64
	for some := range slices.Chunk(s.held, tiesPerWrite) {
		buffer = buffer[:0]
		for i := range some {
			for _, field := range some[i].fields() {
				buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(*field))
			}
		}
		offset, err := s.file.Append(buffer)
		if err != nil {
			return err
		}
		end = offset + int64(len(buffer))
	}
	size := int64(len(s.held)) * tieBytes
	s.runs = append(s.runs, io.NewSectionReader(&s.file, end-size, size))
	s.held = s.held[:0]
	return nil
}

// Each visits each distinct score once, from the lowest to the highest. Call it once, after the last Add.
func (s *Sorter) Each(ctx context.Context, visit func(Tie)) error {
	s.held = Sorted(s.held)
	if s.runs == nil {
		for _, tie := range s.held {
			visit(tie)
		}
		return nil
	}
	if err := s.spill(); err != nil {
		return err
	}
	s.held = nil
	return s.merge(ctx, visit)
}

func (s *Sorter) merge(ctx context.Context, visit func(Tie)) error {
	const bufferBytes = 1 << 15
	var queue runQueue
	for _, section := range s.runs {
		r := &run{reader: bufio.NewReaderSize(section, bufferBytes)}
		more, err := r.next()
		if err != nil {
			return err
		}
		if more {
			heap.Push(&queue, r)
		}
	}
	for len(queue) > 0 && ctx.Err() == nil {
		tie := Tie{Score: queue[0].head.Score}
		for len(queue) > 0 && queue[0].head.Score == tie.Score {
			tie.Add(queue[0].head.Totals)
			more, err := queue[0].next()
			switch {
			case err != nil:
				return err
			case more:
				heap.Fix(&queue, 0)
			default:
				heap.Pop(&queue)
			}
		}
		visit(tie)
	}
	return ctx.Err()
}

// Close removes the temporary file.
func (s *Sorter) Close() error { return s.file.Close() }

// A run is a sorted part of the file that is being read.
type run struct {
	reader *bufio.Reader
	head   Tie
	bytes  [tieBytes]byte
}

// next reads the next tie into head, and reports whether there was one.
func (r *run) next() (bool, error) {
	_, err := io.ReadFull(r.reader, r.bytes[:])
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("cannot read the temporary copy of the scores: %w", err)
	}
	for k, field := range r.head.fields() {
		*field = math.Float64frombits(binary.LittleEndian.Uint64(r.bytes[8*k:]))
	}
	return true, nil
}

// A runQueue is a heap with the lowest head first.
type runQueue []*run

func (q runQueue) Len() int           { return len(q) }
func (q runQueue) Less(i, j int) bool { return q[i].head.Score < q[j].head.Score }
func (q runQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *runQueue) Push(r any)        { *q = append(*q, r.(*run)) }

func (q *runQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
