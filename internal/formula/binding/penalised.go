package binding

import (
	"slices"

	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/smooth"
)

// A Smooth is a penalised block of columns: one curve or surface of a smooth term.
type Smooth struct {
	// Name is mgcv's, such as "s(x)", "te(x,z)" or "s(x):gb".
	Name      string
	Variables []string
	Columns   []int
	// Penalties has the rows of R, over all columns of the model, for each penalty λ‖Rβ‖².
	Penalties [][]linalg.Sparse
	// Stated has the λ of each penalty, or NaN if it is to be estimated.
	Stated []float64

	// Ranges has the least and the greatest knot of each variable.
	Ranges [][2]float64
	// Level is the code of the curve's level of the factor by, or zero.
	Level float64
	// Centred says that the columns average zero, as they do unless they multiply a number.
	Centred bool
	// Saturated says that there is a function for each distinct point, so that k cannot be raised.
	Saturated bool

	term *smooth.Term
}

// At returns the columns at some values of the variables. A curve that multiplies a number is taken times one.
func (s *Smooth) At(x [][]float64) [][]float64 {
	var w smooth.Workspace
	columns := w.Outputs.Resize(len(s.Columns), len(x[0]))
	s.term.Basis.Fill(columns[:len(s.term.Means)], x, s.term.Means, &w.Scratch)
	if s.term.ByNumber {
		fill(columns[len(columns)-1], 1)
	}
	return columns
}

// Smooths returns the penalised blocks, in the order of their columns.
func (b *Bound) Smooths() (smooths []Smooth) {
	for _, t := range b.termsOfMean() {
		if v := &b.variables[t.variables[0].variable]; v.smooth() != nil {
			smooths = append(smooths, v.basis.smooth.describe(t.first)...)
		}
	}
	return smooths
}

// describe returns the curves of a smooth whose columns start at first.
func (s *smoothBasis) describe(first int) (smooths []Smooth) {
	var ranges [][2]float64
	saturated := true
	for _, state := range s.states {
		saturated = saturated && state.Saturated
		for _, knots := range state.Knots {
			ranges = append(ranges, [2]float64{slices.Min(knots), slices.Max(knots)})
		}
	}
	for k, curve := range s.curves() {
		own := Smooth{
			Name: s.call.name() + curve, Variables: lists.Map(s.call.variables, (*syntax.Node).String),
			Columns: span(first+k*s.curveWidth(), s.curveWidth()), Stated: s.stated,
			Ranges: ranges, Centred: !s.ByNumber, Saturated: saturated, term: &s.Term,
		}
		if s.ByLevels != nil {
			own.Level = s.ByLevels[k]
		}
		for _, rows := range s.Basis.Penalties() {
			own.Penalties = append(own.Penalties, lists.Map(rows, func(row linalg.Sparse) linalg.Sparse {
				return lists.Map(row, func(e linalg.Entry) linalg.Entry {
					return linalg.Entry{Column: own.Columns[e.Column], Value: e.Value}
				})
			}))
		}
		smooths = append(smooths, own)
	}
	return smooths
}

// isSmooth reports whether a variable has a penalty.
func isSmooth(n *syntax.Node) bool {
	return isSmoothCall(n) || isMonotone(n) && len(n.Args) == 1 && n.Args[0].IsCall("s")
}

// isSmoothOrMonotone reports whether a variable has a penalty or a constraint.
func isSmoothOrMonotone(n *syntax.Node) bool { return isSmooth(n) || isMonotone(n) }

// HasSmooths reports whether a formula has a smooth or a monotone term, and whether one of them has a penalty.
// The formula may be nil.
func HasSmooths(f *syntax.Formula) (found, penalised bool) {
	if f == nil || !f.Right.Contains(isSmoothOrMonotone) {
		return false, false
	}
	x, err := f.Expand([]string{"."}) // A minus sign may have removed the term, whatever the dot stands for.
	if err != nil {
		return true, true // Bind will report the error.
	}
	return firstTerm(x, isSmoothOrMonotone) != nil, firstTerm(x, isSmooth) != nil
}

// HasSmooths reports whether the model has a smooth or a monotone term.
func (b *Bound) HasSmooths() bool {
	return slices.ContainsFunc(b.variables, func(v variable) bool { return isSmoothOrMonotone(v.node) })
}

// firstTerm returns the first variable of a term that matches, or nil.
func firstTerm(x *syntax.Expansion, match func(*syntax.Node) bool) *syntax.Node {
	for _, t := range x.Terms {
		for _, v := range t {
			if match(x.Variables[v]) {
				return x.Variables[v]
			}
		}
	}
	return nil
}

// arrangeSmooths checks the smooth and monotone terms. As in mgcv, it puts the smooths after the other terms.
func (b *Bound) arrangeSmooths(x *syntax.Expansion) {
	hasSmooths := firstTerm(x, isSmoothOrMonotone) != nil
	for _, t := range x.Random {
		if len(t.Terms) > 0 && (hasSmooths || t.Bar.Contains(isSmoothOrMonotone)) {
			fail(t.Bar, "beside a smooth or monotone term, a random term can only be an intercept, as in (1 | g)")
		}
	}
	if !hasSmooths {
		return
	}
	for _, t := range b.terms {
		for _, p := range t.variables {
			if n := b.variables[p.variable].node; isSmoothOrMonotone(n) && len(t.variables) > 1 {
				fail(n, "%s cannot be part of an interaction; a smooth takes one as in s(x, by = g) or te(x, z)",
					n.Brief())
			}
		}
	}
	place := func(t codedTerm) int { return numbers.Bit(isSmooth(b.variables[t.variables[0].variable].node)) }
	slices.SortStableFunc(b.terms, func(s, t codedTerm) int { return place(s) - place(t) })
}
