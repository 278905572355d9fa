package binding

import (
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
)

// The columns of further linear predictors follow those of the mean in one joint model matrix. So all formulas of a
// model learn from the same rows, and are built, encoded and saved as one.

// A furtherPredictor is the compiled form of a [syntax.Predictor].
type furtherPredictor struct {
	name    string
	section design.Section
	terms   []codedTerm // until they are laid out, when they join those of the Bound
}

// addPredictors adds the variables of the further predictors. It returns the names that a minus sign removed.
func (b *Bound) addPredictors() (removed []*syntax.Node) {
	for i, p := range b.formula.Predictors {
		f := b.formula.OfPredictor(i)
		x, err := f.Expand(b.dot)
		check(err)
		if n := firstTerm(x, isSmoothOrMonotone); n != nil {
			fail(n, "the %s formula cannot have a smooth or monotone term; use a spline such as ns(x, df = 4)", p.Name)
		}
		own, unused := newBound(f, x)
		for _, t := range own.terms {
			for j := range t.variables {
				t.variables[j].variable += len(b.variables)
			}
		}
		b.variables = append(b.variables, own.variables...)
		b.further = append(b.further, furtherPredictor{p.Name, design.Section{Intercept: x.Intercept}, own.terms})
		removed = append(removed, unused...)
	}
	const responses = 2 // Room for these lets training.compile append them without moving the variables.
	b.variables = slices.Grow(b.variables, responses)
	return removed
}

// layOutPredictors gives each further predictor its columns. Its intercept is a term with no variables.
func (b *Bound) layOutPredictors() {
	for i := range b.further {
		p := &b.further[i]
		own := Bound{variables: b.variables, terms: p.terms, intercept: p.section.Intercept}
		own.layOut()
		if own.intercept {
			own.terms = slices.Insert(own.terms, 0, codedTerm{width: 1, cells: 1, slopes: 1})
		}
		for _, t := range own.terms {
			t.first += b.columns
			t.predictor = p.name
			b.terms = append(b.terms, t)
		}
		p.section.First = b.columns
		b.columns += own.columns
	}
}

// termsOfMean leaves out the terms of the further predictors, whose intercepts have no variables.
func (b *Bound) termsOfMean() []codedTerm {
	if first := slices.IndexFunc(b.terms, func(t codedTerm) bool { return t.predictor != "" }); first >= 0 {
		return b.terms[:first]
	}
	return b.terms
}

// Sections says where the columns of each further predictor lie.
func (b *Bound) Sections() []design.Section {
	if b.further == nil {
		return nil
	}
	return lists.Map(b.further, func(p furtherPredictor) design.Section { return p.section })
}

// Predictors returns the further predictors, with "." replaced by its columns.
func (b *Bound) Predictors() (predictors []syntax.Predictor) {
	for i, p := range b.further {
		f := b.formula.OfPredictor(i)
		f.Left = nil
		predictors = append(predictors, syntax.Predictor{Name: p.name, Text: f.StringWithDot(b.dot)})
	}
	return predictors
}

// prefix is what comes before the term's label and the names of its columns.
func (t *codedTerm) prefix() string {
	if t.predictor == "" {
		return ""
	}
	return t.predictor + ":"
}

// isIntercept reports whether the term is the intercept of a further predictor.
func (t codedTerm) isIntercept() bool { return len(t.variables) == 0 }
