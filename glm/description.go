package glm

import (
	"fmt"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/display"
)

// A description is what a kind adds to the summary.
type description struct {
	response string            // follows the name of the family
	method   string            // how the fit departs from maximum likelihood, if it does
	lines    []string          // go below the table of coefficients
	tables   []*display.Report // follow those lines
	fields   []any             // more keys of the JSON, each followed by its value
	notes    []string

	// headings divide the table of coefficients, before the rows that are their keys.
	headings map[int]string
	// unlisted counts the last coefficients, which lines describe and the table leaves out.
	unlisted int
	// fit, unless nil, replaces the lines on the dispersion and the deviances.
	fit []string
	// separation, unless empty, replaces the note on separation.
	separation string
	// restricted says that the likelihood is REML's, which depends on the columns of the fixed effects.
	restricted bool
}

func (m *Model) describe() *description {
	d := new(description)
	m.response.describe(m, d)
	m.estimator.describe(m, d)
	return d
}

// addEstimated adds the line for an estimated parameter of the family.
func (d *description) addEstimated(name string, value, stdErr float64) {
	d.lines = append(d.lines, "",
		fmt.Sprintf("Estimated %s: %s  (std. error %s)", name, display.Short(value, 5), display.Short(stdErr, 3)))
}

// addKnown adds the line for a parameter that the user stated.
func (d *description) addKnown(p family.Parameter) {
	d.lines = append(d.lines, "", fmt.Sprintf("Known %s: %v", p.Name, p.Value))
}
