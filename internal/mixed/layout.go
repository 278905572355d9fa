package mixed

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A layout numbers the random effects of a row, and the elements of Λ that are parameters.
type layout struct {
	factors []*Term // the first term of each distinct grouping factor
	effects []effect
	blocks  []block
	// elements has the row and the column in Λ of each parameter.
	elements [][2]int
}

// An effect is one working column of Z, before it is split by level.
type effect struct {
	factor int
	term   *Term
	values []float64 // by fitted row; nil for ones
}

// A block is a run of effects that are correlated. Their working columns are orthogonal, with a mean square of one,
// so that the search does not depend on the units or the origin of a slope.
type block struct {
	term  int
	first int
	// columns lists the term's columns that the block has. raw[i] gives the i'th one's effect as a combination of
	// the working effects. The first depends only on the first of those.
	columns []int
	raw     [][]float64
}

// collinearity is the relative length of a column's residual below which the other columns determine it, as in R's qr.
const collinearity = 1e-7

// newLayout arranges the terms on some rows. The given column of each term leads its block.
func newLayout(terms []Term, rows []int, leading []int) (*layout, error) {
	l := new(layout)
	for k := range terms {
		t := &terms[k]
		factor := slices.IndexFunc(l.factors, func(other *Term) bool { return other.Group == t.Group })
		if factor < 0 {
			factor = len(l.factors)
			l.factors = append(l.factors, t)
		}
		columns := []int{leading[k]}
		for j := range t.Effects.Columns {
			if j != leading[k] {
				columns = append(columns, j)
			}
		}
		size := len(columns)
		if t.Uncorrelated {
			size = 1
		}
		for together := range slices.Chunk(columns, size) {
			b := block{term: k, first: len(l.effects), columns: together}
			if err := l.addBlock(b, t, factor, rows); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func (l *layout) addBlock(b block, t *Term, factor int, rows []int) error {
	size := len(b.columns)
	working := [][]float64{nil}
	b.raw = [][]float64{{1}}
	if isIntercept := size == 1 && b.columns[0] == 0 && t.Effects.Intercept; !isIntercept {
		var err error
		working, b.raw, err = orthogonalised(t, b.columns, rows)
		if err != nil {
			return err
		}
	}
	for j, values := range working {
		l.effects = append(l.effects, effect{factor, t, values})
		for i := j; i < size; i++ {
			l.elements = append(l.elements, [2]int{b.first + i, b.first + j})
		}
	}
	l.blocks = append(l.blocks, b)
	return nil
}

// orthogonalised applies Gram-Schmidt to some columns from the last to the first, which makes raw lower triangular.
func orthogonalised(t *Term, columns, rows []int) (working, raw [][]float64, err error) {
	size, root := len(columns), math.Sqrt(float64(len(rows)))
	var qr linalg.QR
	lengths := make([]float64, size)
	for i, column := range slices.Backward(columns) {
		values := pick(table.ReadAll(t.Effects.Combination(linalg.Sparse{{Column: column, Value: 1}})), rows)
		lengths[i] = linalg.Normalise(values)
		if !qr.AppendIfIndependent(values, collinearity) {
			return nil, nil, unidentified(t, "its column %s is zero, or the term's other columns determine it; "+
				"take it out of the term", t.Names[column])
		}
	}
	raw = newSquare(size)
	for j := range size {
		unit := make([]float64, size)
		unit[size-1-j] = root
		multiples := qr.Solve(unit)
		for i := range size {
			raw[i][j] = multiples[size-1-i] / lengths[i]
		}
		q := qr.Q[size-1-j]
		vec.Scale(q, q, root)
		working = append(working, q)
	}
	return working, raw, nil
}

// lambda returns Λ for the effects of one row.
func (l *layout) lambda(parameters []float64) [][]float64 {
	lambda := newSquare(len(l.effects))
	for k, at := range l.elements {
		lambda[at[0]][at[1]] = parameters[k]
	}
	return lambda
}

// rawMap returns the matrix that turns the working effects of a row into those of the terms' own columns, in order.
func (l *layout) rawMap(terms []Term) [][]float64 {
	first := make([]int, len(terms)+1)
	for k := range terms {
		first[k+1] = first[k] + terms[k].Effects.Columns
	}
	m := newSquare(len(l.effects))
	for _, b := range l.blocks {
		for i, column := range b.columns {
			copy(m[first[b.term]+column][b.first:], b.raw[i])
		}
	}
	return m
}
