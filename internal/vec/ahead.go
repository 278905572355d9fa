package vec

import "unsafe"

const cacheLine = 64

// A Span is a stretch of memory that is about to be read.
type Span struct {
	start *byte
	lines int
}

// SpanOf returns the memory of a slice.
func SpanOf[T any](s []T) Span {
	if len(s) == 0 {
		return Span{}
	}
	return Span{(*byte)(unsafe.Pointer(&s[0])), len(s) * int(unsafe.Sizeof(s[0])) / cacheLine}
}

// Ahead is memory to draw into the cache bit by bit, between steps of
// arithmetic, so that the two overlap. A pass is otherwise their sum.
type Ahead struct {
	spans      []Span
	next, done int // the span, and the lines of it that have been asked for
	lines      int
}

// Reset forgets all spans.
func (a *Ahead) Reset() {
	clear(a.spans)
	*a = Ahead{spans: a.spans[:0]}
}

// Add appends a span.
func (a *Ahead) Add(s Span) {
	if accelerated && s.lines > 0 {
		a.spans, a.lines = append(a.spans, s), a.lines+s.lines
	}
}

// nothing is what a kernel fetches when there is nothing to fetch.
var nothing byte

func (a *Ahead) remaining() int {
	if a == nil {
		return 0
	}
	return a.lines
}

// take returns up to so many lines that lie together.
func (a *Ahead) take(lines int) Span {
	if a.remaining() == 0 {
		return Span{}
	}
	s := a.spans[a.next]
	taken := Span{(*byte)(unsafe.Add(unsafe.Pointer(s.start), a.done*cacheLine)), min(lines, s.lines-a.done)}
	if a.lines, a.done = a.lines-taken.lines, a.done+taken.lines; a.done == s.lines {
		a.next, a.done = a.next+1, 0
	}
	return taken
}
