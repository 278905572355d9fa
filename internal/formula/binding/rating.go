package binding

import (
	"strings"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/table"
)

// A RatingTerm is a term of the mean, an absorbed effect or a random one, as a table with a cell for each combination
// of the values of its dimensions.
type RatingTerm struct {
	Label      string
	Dimensions []Dimension
	// PerUnit names the product of the term's plain numbers, which are 1 in every cell. It is "" if there are none.
	PerUnit string
	// Untabulated marks a term that has no such table: a basis of several columns of the data, or a random slope.
	Untabulated bool
	// Random marks a random intercept, which has no columns in the model matrix.
	Random bool

	term  *codedTerm // nil for an absorbed effect
	first int        // the column of an absorbed effect's first level
}

// A Dimension is a factor, or a number that enters through a basis such as a spline.
type Dimension struct {
	// Label is that of the factor, or the name of the number's column.
	Label string
	// Levels is nil for a number, and Reference is an index of it.
	Levels    []string
	Reference int

	variable int
}

// RatingTerms returns the terms of the mean, and then the absorbed and the random effects.
func (b *Bound) RatingTerms() (terms []RatingTerm) {
	for i := range b.termsOfMean() {
		terms = append(terms, b.ratingTerm(&b.terms[i]))
	}
	first := b.columns + 1 // The absorbed columns start with a constant.
	for _, v := range b.absorbed {
		g := b.grouping(v)
		only := Dimension{Label: g.Label, Levels: g.Levels, variable: v}
		terms = append(terms, RatingTerm{Label: g.Label, Dimensions: []Dimension{only}, first: first})
		first += len(g.Levels)
	}
	for i, t := range b.RandomTerms() {
		only := Dimension{Label: t.Label, Levels: t.Levels, variable: b.random[i].grouping}
		hasSlopes := len(t.Effects.terms) > 0
		terms = append(terms,
			RatingTerm{Label: t.Text, Dimensions: []Dimension{only}, Random: true, Untabulated: hasSlopes})
	}
	return terms
}

func (b *Bound) ratingTerm(t *codedTerm) RatingTerm {
	rating := RatingTerm{term: t}
	var labels, units []string
	for _, p := range t.variables {
		v := &b.variables[p.variable]
		labels = append(labels, v.label)
		switch inputs := b.inputsOf(p.variable); {
		case p.coding != asNumbers:
			f := v.expr.factor
			rating.Dimensions = append(rating.Dimensions,
				Dimension{Label: v.label, Levels: f.levels, Reference: f.contrast.reference, variable: p.variable})
		case v.basis == nil:
			units = append(units, v.label)
		case len(inputs) == 1 && b.inputs[b.inputIndex(inputs[0])].Kind == table.Number:
			rating.Dimensions = append(rating.Dimensions, Dimension{Label: inputs[0], variable: p.variable})
		default:
			rating.Untabulated = true
		}
	}
	rating.Label, rating.PerUnit = strings.Join(labels, ":"), strings.Join(units, ":")
	return rating
}

// Cell returns a term's entries in the model matrix for one cell of its table. For each dimension, at has
// the index of a level, or the value of a number. It overwrites the Row.
func (r *Row) Cell(t RatingTerm, at []float64) (entries linalg.Sparse) {
	if t.term == nil {
		return linalg.Sparse{{Column: t.first + int(at[0]), Value: 1}}
	}
	b := r.encoder.bound
	for _, p := range t.term.variables {
		r.evaluated[p.variable][0] = 1
	}
	for k, d := range t.Dimensions {
		v, dst := &b.variables[d.variable], r.evaluated[d.variable]
		if d.Levels != nil {
			dst[0] = at[k] + 1
			continue
		}
		r.numbers[r.encoder.places[b.inputIndex(d.Label)]] = at[k]
		v.expr.read(&r.block, dst[:1])
		v.basis.fillRow(&r.block, dst, dst[0])
	}
	r.Columns, r.Values = r.Columns[:0], r.Values[:0]
	r.appendTerm(t.term)
	for i, column := range r.Columns {
		if r.Values[i] != 0 {
			entries = append(entries, linalg.Entry{Column: int(column), Value: r.Values[i]})
		}
	}
	return entries
}

// LevelsOf returns a factor's level in each row of a frame from Build, counted from 1. Do not change them.
func (f *Frame) LevelsOf(d Dimension) []int32 { return f.variables[d.variable].levels() }
