package design

import (
	"slices"

	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A Section is the run of columns that one linear predictor has in a joint model matrix. Columns are centred, and
// judged to be aliased, only within their section.
type Section struct {
	First int
	// Intercept says that the first column is all ones. After the first section, it is a Dense column of [Ones].
	Intercept bool
}

// allSections returns the sections of a design, the first one included.
func (s Spec) allSections() []Section {
	return append([]Section{{Intercept: s.Intercept}}, s.Sections...)
}

// SectionOf returns the number of a column's section, given the sections after the first.
func SectionOf(sections []Section, column int) int {
	k := 0
	for k < len(sections) && column >= sections[k].First {
		k++
	}
	return k
}

// interceptFor returns the intercept of a column's section, and whether it has one.
func (s Spec) interceptFor(column int) (intercept int, ok bool) {
	if s.Absorbs() {
		return s.Reported(), true
	}
	k := SectionOf(s.Sections, column)
	if k == 0 {
		return 0, s.Intercept
	}
	return s.Sections[k-1].First, s.Sections[k-1].Intercept
}

// sectionOfGroup returns the number of the section that has a group's columns.
func (s Spec) sectionOfGroup(g Group) int {
	if s.Sections == nil {
		return 0
	}
	return SectionOf(s.Sections, slices.Max(g.Columns))
}

// WithoutIntercepts returns the design in which the intercepts that skip marks are not available for centring.
// It is only for [Centred].
func (s Spec) WithoutIntercepts(skip []bool) Spec {
	s.Intercept = s.Intercept && !skip[0]
	s.Sections = slices.Clone(s.Sections)
	for k, section := range s.Sections {
		s.Sections[k].Intercept = section.Intercept && !skip[section.First]
	}
	return s
}

// Ones returns a column of ones, without storing it.
func Ones(rows int) table.Numbers { return ones(rows) }

type ones int

func (o ones) Len() int                               { return int(o) }
func (ones) At(int) float64                           { return 1 }
func (ones) Read(dst []float64, _ int, shift float64) { vec.Fill(dst, 1-shift) }
