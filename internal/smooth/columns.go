package smooth

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// Columns returns the term's columns on some rows. They are computed whenever they are read. Only those of a [surface],
// and those few enough to stay in cache, are stored when they are first read.
func (t *Term) Columns(inputs []table.Numbers) []table.Numbers {
	set, columns := &columnSet{Term: t, inputs: inputs}, make([]table.Numbers, t.Width())
	const fewCells = 1 << 16
	if _, slow := t.Basis.(surface); slow || inputs[0].Len() <= fewCells/t.Width() {
		set.stored = sync.OnceValue(set.computeAll)
	}
	for j := range columns {
		columns[j] = column{set, j}
	}
	return columns
}

type columnSet struct {
	*Term
	inputs []table.Numbers
	stored func() [][]float64 // or nil
}

// InputsOf returns the inputs of the term that a column from [Term.Columns] belongs to, and nil for any other column.
func InputsOf(numbers table.Numbers) []table.Numbers {
	if c, ok := numbers.(column); ok {
		return c.set.inputs
	}
	return nil
}

func (s *columnSet) computeAll() [][]float64 {
	rows := s.inputs[0].Len()
	all := new(Vectors).Resize(s.Width(), rows)
	err := parallel.Ranges(context.Background(), rows, design.BlockRows, func(from, to int) error {
		dst := lists.Map(all, func(column []float64) []float64 { return column[from:to] })
		w := workspaces.Get().(*Workspace)
		defer workspaces.Put(w)
		s.compute(dst, from, to-from, w)
		return nil
	})
	var caught *parallel.PanicError
	if errors.As(err, &caught) { // Only a user's own column can fail. The caller catches that, as for any other read.
		panic(caught.Value)
	}
	return all
}

var workspaces = sync.Pool{New: func() any { return new(Workspace) }}

// ReadColumns is part of [design.ColumnSet].
func (s *columnSet) ReadColumns(dst [][]float64, from, rows int) {
	w := workspaces.Get().(*Workspace)
	defer workspaces.Put(w)
	s.read(dst, from, rows, w)
}

func (s *columnSet) read(dst [][]float64, from, rows int, w *Workspace) {
	if s.stored == nil {
		s.compute(dst, from, rows, w)
		return
	}
	for j, column := range s.stored() {
		copy(dst[j], column[from:])
	}
}

func (s *columnSet) compute(dst [][]float64, from, rows int, w *Workspace) {
	inputs := w.Inputs.Resize(len(s.inputs), rows)
	for k, input := range s.inputs {
		input.Read(inputs[k], from, 0)
	}
	s.Fill(dst, inputs, w)
}

// A column implements [design.SetColumn].
type column struct {
	set   *columnSet
	index int
}

func (c column) Set() (design.ColumnSet, int) { return c.set, c.index }

func (c column) Len() int { return c.set.inputs[0].Len() }

func (c column) At(row int) float64 {
	var value [1]float64
	c.Read(value[:], row, 0)
	return value[0]
}

func (c column) Read(dst []float64, from int, shift float64) {
	w := workspaces.Get().(*Workspace)
	defer workspaces.Put(w)
	w.wanted = resized(w.wanted, c.set.Width())
	for part := range slices.Chunk(dst, design.BlockRows) {
		w.wanted[c.index] = part
		c.set.read(w.wanted, from, len(part), w)
		from += len(part)
	}
	w.wanted[c.index] = nil
	vec.Shift(dst, dst, shift)
}
