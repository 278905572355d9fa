package mixed

import (
	"context"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// addModes fills in the estimate's conditional modes and covariances from the parts, which have been evaluated at the
// parameters x. It returns the offset plus Zb for every row of the data.
func (m *model) addModes(ctx context.Context, e *Estimate, x, beta []float64) (offset []float64, err error) {
	r, scale := m.responseAt(x), m.criterion.scaleAt(x)
	m.allocateModes(e)
	root := product(m.rawMap(m.problem.Terms), m.lambda(x))
	offset = make([]float64, m.problem.Data.Rows())
	_, err = m.sum(ctx, x, 0, func(w *worker, _ []float64) error {
		eta := w.rowVector()
		w.zTimes(eta, w.offset, w.times(w.lambda, w.u))
		for i, row := range w.rows {
			offset[row] = eta[i]
		}
		modes := w.times(root, w.u)
		for a := range w.effects {
			w.store(e.Modes[a], w.of(modes, a), a, 1)
		}
		if err := w.storeCovariances(e, root, scale*scale); err != nil {
			return err
		}
		solved, err := m.criterion.sensitivity(w, r, beta)
		if err != nil {
			return err
		}
		for k, column := range m.free {
			changes := w.times(root, solved[k])
			for a := range w.effects {
				w.store(e.Sensitivity[a][column], w.of(changes, a), a, -1)
			}
		}
		return nil
	})
	return offset, err
}

// allocateModes starts every level at the distribution of the effects, which is what a level without rows keeps.
func (m *model) allocateModes(e *Estimate) {
	for a, effect := range m.effects {
		levels := effect.term.Levels
		e.Modes = append(e.Modes, make([]float64, levels))
		e.Empty = append(e.Empty, m.emptyLevels(effect.factor))
		covariances := make([][]float64, a+1)
		for b := range covariances {
			if m.effects[b].factor == effect.factor {
				covariances[b] = make([]float64, levels)
				vec.Fill(covariances[b], e.Covariance(a, b))
			}
		}
		e.Conditional = append(e.Conditional, covariances)
		e.Sensitivity = append(e.Sensitivity, newVectors(len(m.start), levels))
		for b, other := range m.effects {
			if m.isNested(effect.factor, other.factor) {
				e.Nested = append(e.Nested, Nesting{a, b, make([]int32, levels), make([]float64, levels)})
			}
		}
	}
}

// isNested reports whether each level of one factor occurs with only one level of another.
func (m *model) isNested(inner, outer int) bool {
	isCrossed := func(p *part) bool { return p.indexes[inner][outer].size != len(p.levels[inner]) }
	return inner != outer && !slices.ContainsFunc(m.parts, isCrossed)
}

func (m *model) emptyLevels(factor int) (empty []int32) {
	hasRows := make([]bool, m.factors[factor].Levels)
	for _, p := range m.parts {
		for _, level := range p.levels[factor] {
			hasRows[level-1] = true
		}
	}
	for level, has := range hasRows {
		if !has {
			empty = append(empty, int32(level))
		}
	}
	return empty
}

// store copies a multiple of the values of a part's levels to their places among all levels of an effect.
func (p *part) store(all, own []float64, effect int, scale float64) {
	for j, level := range p.levels[p.effects[effect].factor] {
		all[level-1] = scale*own[j] + 0 // Adding zero turns -0 into 0.
	}
}

func (w *worker) storeCovariances(e *Estimate, root [][]float64, scale float64) error {
	inverse, err := w.inverse()
	if err != nil {
		return err
	}
	_, covariance := w.congruent(inverse, root)
	covariance.eachLower(func(a, b int, values []float64) {
		if e.Conditional[a][b] != nil {
			w.store(e.Conditional[a][b], values, a, scale)
		}
	})
	for _, n := range e.Nested {
		for i, cell := range w.cells(n.Inner, n.Outer).codes {
			level := w.levelAt(n.Inner, i)
			n.Parents[level], n.Covariances[level] = w.levelAt(n.Outer, i), scale*covariance[n.Inner][n.Outer][cell]
		}
	}
	return nil
}

// levelAt returns the level of an effect in one of the part's rows, among all its levels and from 0.
func (p *part) levelAt(effect, row int) int32 {
	return p.levels[p.effects[effect].factor][p.cells(effect, effect).codes[row]] - 1
}

func (*linear) sensitivity(w *worker, _ *response, _ []float64) ([][]float64, error) {
	return w.linear.solved, nil
}

func (g *generalized) sensitivity(w *worker, r *response, beta []float64) (solved [][]float64, err error) {
	t, err := w.termsAtMode(r, beta, true)
	if err != nil {
		return nil, err
	}
	cross, err := w.crossProducts(t.weight)
	if err != nil {
		return nil, err
	}
	for _, column := range g.free {
		solved = append(solved, w.solved(cross[column]))
	}
	return solved, nil
}
