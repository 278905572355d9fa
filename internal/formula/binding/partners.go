package binding

import (
	"slices"

	"github.com/goglm/goglm/internal/formula/syntax"
)

// A Partner is an input on which the effect of some others depends, as x is for g in g * x.
type Partner struct {
	Name string
	// Linear reports that the effect is linear in it, while the partners that are not Linear are held fixed.
	Linear bool
}

// Partners returns the other inputs that share a term or an offset with some. The model matrix and the offset are
// then a sum of two parts: one without the given inputs, and one with only them and their partners.
// It returns false if the inputs also enter an absorbed or a random effect, which that sum leaves out.
func (b *Bound) Partners(inputs []string) (partners []Partner, ok bool) {
	isGiven := func(name string) bool { return slices.Contains(inputs, name) }
	involved := func(p codedVariable) bool { return slices.ContainsFunc(b.inputsOf(p.variable), isGiven) }
	for i, v := range b.variables {
		if v.role != inTerm && involved(codedVariable{variable: i}) {
			return nil, false
		}
	}
	for _, r := range b.random {
		for _, t := range r.effects.terms {
			if slices.ContainsFunc(t.variables, involved) {
				return nil, false
			}
		}
	}
	terms := slices.Clone(b.terms)
	for _, i := range b.offsets {
		terms = append(terms, codedTerm{variables: []codedVariable{{variable: i}}})
	}
	for _, t := range terms {
		if !slices.ContainsFunc(t.variables, involved) {
			continue
		}
		numbers := 0 // Only the first number of a term can be linear, since the others multiply it.
		for _, p := range t.variables {
			v := &b.variables[p.variable]
			if v.expr.kind != categorical && !involved(p) {
				numbers++
			}
			linear := v.node.Kind == syntax.NameNode && v.expr.kind == numeric && numbers == 1
			for _, name := range slices.DeleteFunc(b.inputsOf(p.variable), isGiven) {
				partners = withPartner(partners, Partner{name, linear})
			}
		}
	}
	return partners, true
}

// withPartner adds a partner of one term. It is linear only if it is so in every term.
func withPartner(partners []Partner, p Partner) []Partner {
	k := slices.IndexFunc(partners, func(known Partner) bool { return known.Name == p.Name })
	if k < 0 {
		return append(partners, p)
	}
	partners[k].Linear = partners[k].Linear && p.Linear
	return partners
}
