package binding

import (
	"slices"
	"strconv"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/formula/syntax"
)

// A codedTerm is a term with its consecutive columns in the model matrix. They are
// the products of one column from each variable, with the first variable varying fastest.
type codedTerm struct {
	variables    []codedVariable
	first, width int
	cells        int // the combinations of the columns of the variables that are coded by dummies
	slopes       int // the combinations of the other variables' columns
	hasDummies   bool
	predictor    string // the name of its further predictor, or ""
}

// A coding is the way in which a variable gives columns to a term.
type coding uint8

const (
	asNumbers   coding = iota
	asContrast         // a contrast other than treatment: numbers that are looked up by level
	asTreatment        // a dummy for each level but the reference
	asDummies          // a dummy for each level
)

// A codedVariable is a variable as one term codes it.
type codedVariable struct {
	variable  int // an index of Bound.variables
	coding    coding
	width     int // the number of its columns
	stride    int // how far the term's column moves for each of them
	reference int // the index of the level that asTreatment leaves out
}

func (p *codedVariable) isDummy() bool { return p.coding >= asTreatment }

// dummy returns the variable's column for a level's code, or -1 if it has none.
func (p *codedVariable) dummy(level int32) int {
	switch i := int(level) - 1; {
	case p.coding == asDummies || i < p.reference:
		return i
	case i == p.reference:
		return -1
	default:
		return i - 1
	}
}

func (p *codedVariable) name(v *variable, column int) string {
	switch {
	case p.coding == asDummies:
		return v.label + v.expr.factor.levels[column]
	case p.coding != asNumbers:
		return v.label + v.expr.factor.contrastName(column)
	case v.basis != nil && v.basis.names != nil:
		return v.label + v.basis.names[column]
	case p.width > 1:
		return v.label + strconv.Itoa(column+1)
	}
	return v.label
}

// layOut codes each term and gives it its columns. It follows R's rule (Chambers and Hastie, 1992): a factor
// is coded by contrasts if the rest of its term is already in the model, and else by a dummy for every level.
// In a model with no intercept, the first factor gets all its dummies.
func (b *Bound) layOut() {
	b.columns = int(indicator(b.intercept))
	constantIsSpanned := b.intercept || b.absorbed != nil
	var earlier marginIndex
	var dense, groups int
	var nameBytes int64
	for i := range b.terms {
		t := &b.terms[i]
		t.first, t.width, t.cells, t.slopes = b.columns, 1, 1, 1
		for j := range t.variables {
			p := &t.variables[j]
			v := &b.variables[p.variable]
			contrasted := false
			if v.expr.kind == categorical {
				contrasted = constantIsSpanned && earlier.hasMargin(b.terms[:i], t, j)
				constantIsSpanned = true
			}
			p.code(v, contrasted)
			if int64(b.columns)+int64(t.width)*int64(p.width) > maxColumns {
				fail(v.node, "with %s, the model has more than the limit of %d columns; "+
					"use fewer levels or interactions",
					v.node.Brief(), maxColumns)
			}
			t.add(p)
		}
		b.columns += t.width
		count := &dense
		if t.hasDummies {
			count = &groups
		}
		*count += t.slopes
		last := b.variables[t.variables[len(t.variables)-1].variable].node
		limitDense(last, *count)
		nameBytes += b.nameBytes(t)
		if nameBytes > maxNameBytes {
			fail(last, "the names of the model's columns pass the limit of %d bytes; use shorter names or labels",
				maxNameBytes)
		}
	}
	b.tabulateContrasts()
	b.layOutRandomTerms()
	b.layOutPredictors()
}

func limitDense(n *syntax.Node, count int) {
	if count > maxDense {
		fail(n, "with %s, the model has more than the limit of %d numeric columns or of as many factor terms; "+
			"use fewer terms or interactions", n.Brief(), maxDense)
	}
}

func (t *codedTerm) add(p *codedVariable) {
	p.stride = t.width
	t.width *= p.width
	if p.isDummy() {
		t.cells *= p.width
		t.hasDummies = true
	} else {
		t.slopes *= p.width
	}
}

// code chooses the coding and the width of a variable.
func (p *codedVariable) code(v *variable, contrasted bool) {
	f := v.expr.factor
	switch {
	case v.basis != nil:
		p.width = v.basis.width
	case f == nil:
		p.width = 1
	case len(f.levels) < 2:
		fail(v.node, "%s has only one level in the fitted rows, %s, so it has no effect to estimate; "+
			"remove it from the formula",
			v.node.Brief(), cell.QuoteSome(f.levels))
	case !contrasted && f.contrast.kind == stepContrast:
		fail(v.node, "%s has the steps between its levels, so the model needs an intercept", v.node.Brief())
	case !contrasted:
		p.coding, p.width = asDummies, len(f.levels)
	case f.contrastKind() == treatmentContrast:
		p.coding, p.width, p.reference = asTreatment, len(f.levels)-1, f.contrast.reference
	default:
		p.coding, p.width = asContrast, len(f.levels)-1
		limit := maxContrastLevels
		if f.contrastKind() == polynomialContrast {
			limit = maxPolyDegree + 1
		}
		if len(f.levels) > limit {
			fail(v.node, "%s has %d levels, more than the limit of %d for its contrast; use a plain factor",
				v.node.Brief(), len(f.levels), limit)
		}
	}
}

// nameBytes returns roughly the length of the names of a term's columns.
func (b *Bound) nameBytes(t *codedTerm) (total int64) {
	for _, p := range t.variables {
		v := &b.variables[p.variable]
		total += int64(len(v.label)+1) * int64(t.width)
		if p.isDummy() {
			for _, level := range v.expr.factor.levels {
				total += int64(len(level)) * int64(t.width/p.width)
			}
		}
	}
	return total
}

func (b *Bound) tabulateContrasts() {
	for _, t := range b.terms {
		for _, p := range t.variables {
			if v := &b.variables[p.variable]; p.coding == asContrast && v.contrastRows == nil {
				v.contrastRows = v.expr.factor.contrastRows()
			}
		}
	}
}

// marginIndex indexes the terms so far by their variables.
type marginIndex struct {
	termsWith map[int][]int
	indexed   int
}

// hasMargin reports whether t without one of its variables is empty, or is contained in an earlier term.
func (m *marginIndex) hasMargin(earlier []codedTerm, t *codedTerm, without int) bool {
	if len(t.variables) == 1 {
		return true
	}
	if m.termsWith == nil {
		m.termsWith = map[int][]int{}
	}
	for ; m.indexed < len(earlier); m.indexed++ {
		for _, p := range earlier[m.indexed].variables {
			m.termsWith[p.variable] = append(m.termsWith[p.variable], m.indexed)
		}
	}
	rest := slices.Delete(slices.Clone(t.variables), without, without+1)
	// A term that contains the rest has its rarest variable, so only those terms need a test.
	rarest := slices.MinFunc(rest, func(p, q codedVariable) int {
		return len(m.termsWith[p.variable]) - len(m.termsWith[q.variable])
	})
	containsRest := func(i int) bool { return includes(earlier[i].variables, rest) }
	return slices.ContainsFunc(m.termsWith[rarest.variable], containsRest)
}

// includes reports whether whole has all the variables of some. Both are sorted by variable.
func includes(whole, some []codedVariable) bool {
	for _, p := range whole {
		if len(some) == 0 || p.variable > some[0].variable {
			break
		}
		if p.variable == some[0].variable {
			some = some[1:]
		}
	}
	return len(some) == 0
}
