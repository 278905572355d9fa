package binding

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// Parts are training rows that are read a table at a time, as from a [table.Spool].
type Parts struct {
	Count int
	// Visit calls a function with the k'th table and its Omit and Frequencies.
	// The table is valid only during the call. Calls may be concurrent.
	Visit func(k int, visit func(t *table.Table, opts Options) error) error
}

// A PartBuilder builds the frame of the k'th part. Its variables are evaluated when they are first read.
type PartBuilder func(k int, t *table.Table) (*Frame, error)

// BindParts is [Bind] for rows in parts. The header has their kinds and
// levels, and the frame that is returned is the header's.
func BindParts(
	f *syntax.Formula, header *table.Table, opts Options, parts Parts,
) (*Bound, *Frame, PartBuilder, error) {
	var tr training
	tr.rows.parts = &streamedRows{Parts: parts, missing: design.NewRowSet(parts.Count),
		invalid: design.NewRowSet(parts.Count)}
	tr.rows.byLevel = new(sync.Map)
	opts.AssumeFinite = false
	b, frame, err := tr.bind(f, header, opts)
	if err != nil {
		return nil, nil, nil, withAdvice(err, f, header)
	}
	return b, frame, func(k int, t *table.Table) (_ *Frame, err error) {
		defer recoverError(&err, f.Text)
		part := tr.rows.part(k, t, Options{})
		return tr.frame(b, part, lists.Map(tr.all, func(v variable) values { return part.lazyValues(&v) })), nil
	}, nil
}

// streamedRows keeps the marks of each part's rows from one pass to the next.
type streamedRows struct {
	Parts
	missing, invalid *design.RowSet
}

func (r *rowSet) comm() allreduce.Comm {
	if r.parts == nil {
		return nil
	}
	return allreduce.From(r.ctx)
}

// part returns the rows of one part, with the same inputs as r.
func (r *rowSet) part(k int, t *table.Table, opts Options) *rowSet {
	part := &rowSet{index: k, byLevel: r.byLevel}
	part.start(t, opts)
	part.columns = lists.Map(r.columns, func(column *table.Column) *table.Column {
		read := t.Column
		if slices.Contains(r.labelled, column.Name) {
			read = t.Labels
		}
		own, err := read(column.Name)
		check(err)
		return own
	})
	for cv := range r.converted {
		part.convert(cv)
	}
	missing := r.parts.missing.In(k)
	for _, row := range missing {
		part.allFlags()[row] |= missingRow
	}
	part.missing.Store(int64(len(missing)))
	for _, row := range r.parts.invalid.In(k) {
		part.mark(row, invalidRow)
	}
	return part
}

// sum calls visit for each part, and returns the total of what the calls add into sum. The first few
// entries, peaks of them, are combined by their maximum. Rows in memory are a single part.
func (r *rowSet) sum(size, peaks int, visit func(part *rowSet, sum []float64)) []float64 {
	if r.parts == nil {
		sum := make([]float64, size)
		visit(r, sum)
		return sum
	}
	sum, err := allreduce.Sum(r.ctx, r.comm(), r.parts.Count, size, peaks, func(k int, sum []float64) error {
		return r.parts.Visit(k, func(t *table.Table, opts Options) (err error) {
			defer recoverError(&err, "")
			part := r.part(k, t, Options{Context: r.ctx, Omit: opts.Omit, Frequencies: opts.Frequencies})
			visit(part, sum)
			return nil
		})
	})
	check(err)
	return sum
}

// rowCounts counts the rows of all parts. Its invalid rows are those that would otherwise be fitted.
type rowCounts struct{ rows, fitted, missing, invalid int }

// markAndCount calls a function that marks the rows of each part, keeps its marks, and counts the rows.
func (r *rowSet) markAndCount(mark func(part *rowSet)) rowCounts {
	sums := r.sum(4, 0, func(part *rowSet, sums []float64) {
		mark(part)
		var byFlags [2 * invalidRow]int
		for _, flag := range part.flags {
			byFlags[flag]++
		}
		if r.parts != nil {
			r.parts.missing.Put(part.index, part.rowsWith(missingRow))
			r.parts.invalid.Put(part.index, part.rowsWith(invalidRow))
		}
		fitted := part.rows - len(part.flags) + byFlags[0] + byFlags[invalidRow]
		for i, count := range [...]int{part.rows, fitted, int(part.missing.Load()), byFlags[invalidRow]} {
			sums[i] += float64(count)
		}
	})
	return rowCounts{int(sums[0]), int(sums[1]), int(sums[2]), int(sums[3])}
}

// distinctOf returns, in order, the values that visits to the parts find. It stops soon after limit of them.
func distinctOf[T cmp.Ordered](r *rowSet, limit int, find func(part *rowSet) []T) []T {
	var mu sync.Mutex
	seen := map[T]bool{}
	r.sum(0, 0, func(part *rowSet, _ []float64) {
		found := find(part)
		mu.Lock()
		defer mu.Unlock()
		for i := 0; i < len(found) && len(seen) < limit; i++ {
			seen[found[i]] = true
		}
	})
	all, err := allreduce.Union(r.ctx, r.comm(), slices.Collect(maps.Keys(seen)))
	check(err)
	return all
}

// lazyValues puts off evaluating a variable until it is read, since some passes read only the response.
func (r *rowSet) lazyValues(v *variable) values {
	if v.basis == nil && (v.expr.isColumn || v.expr.kind == categorical) || v.smooth() != nil {
		return r.values(v)
	}
	evaluated := sync.OnceValue(func() values {
		r.evaluating.Lock() // evaluating marks rows, which two variables must not do at once
		defer r.evaluating.Unlock()
		return r.values(v)
	})
	if v.basis == nil {
		return values{numbers: lazyNumbers{r.rows, func() table.Numbers { return evaluated().numbers }}}
	}
	columns := make([]table.Numbers, v.basis.width)
	for j := range columns {
		columns[j] = lazyNumbers{r.rows, func() table.Numbers { return evaluated().basis[j] }}
	}
	return values{basis: columns}
}

// lazyNumbers is a column that is computed when it is first read.
type lazyNumbers struct {
	rows    int
	numbers func() table.Numbers
}

func (l lazyNumbers) Len() int                                    { return l.rows }
func (l lazyNumbers) At(row int) float64                          { return l.numbers().At(row) }
func (l lazyNumbers) Read(dst []float64, from int, shift float64) { l.numbers().Read(dst, from, shift) }
