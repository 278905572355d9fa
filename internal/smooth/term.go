package smooth

import (
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// A Term is a basis as a model uses it: centred, and perhaps multiplied by another variable.
type Term struct {
	Basis Basis
	// Means are taken from the functions.
	Means []float64
	// ByNumber says that the functions multiply a number. That number is then one more column.
	ByNumber bool
	// ByLevels, unless it is nil, has the code of each level of a factor that has a copy of the functions.
	ByLevels []float64
}

// Width returns the number of columns.
func (t *Term) Width() int {
	if t.ByNumber {
		return t.Basis.Width() + 1
	}
	return t.Basis.Width() * max(1, len(t.ByLevels))
}

// A Workspace is the working memory for evaluating a [Term].
type Workspace struct {
	Scratch
	Inputs, Outputs Vectors
	indicator       []float64
	wanted          [][]float64
}

// Fill sets each dst[j] that is not nil to column j. The inputs are the basis's variables, and then the one that
// multiplies it, if there is one.
func (t *Term) Fill(dst, inputs [][]float64, w *Workspace) {
	width, by := t.Basis.Width(), inputs[len(inputs)-1]
	switch {
	case t.ByNumber:
		t.fillTimes(dst[:width], inputs, by, w)
		copy(dst[width], by)
	case t.ByLevels == nil:
		t.Basis.Fill(dst, inputs, t.Means, &w.Scratch)
	}
	for k, level := range t.ByLevels {
		w.indicator = resized(w.indicator, len(by))
		clear(w.indicator)
		for i, code := range by {
			if code == level {
				w.indicator[i] = 1
			}
		}
		t.fillTimes(dst[k*width:][:width], inputs, w.indicator, w)
	}
}

func (t *Term) fillTimes(dst, inputs [][]float64, by []float64, w *Workspace) {
	if !slices.ContainsFunc(dst, func(column []float64) bool { return column != nil }) {
		return
	}
	t.Basis.Fill(dst, inputs, t.Means, &w.Scratch)
	for _, column := range dst {
		if column != nil {
			vec.Mul(column, column, by)
		}
	}
}
