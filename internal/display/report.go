package display

import (
	"math"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/goglm/goglm/internal/lists"
)

// A Report is a table with lines of text above and below it. Users' text in it
// stays text, in a terminal and in HTML.
type Report struct {
	Above, Below []string
	// More has further tables, which follow it.
	More []*Report
	// Data, unless nil, makes the table that CSV has in place of the one that is shown.
	Data    func() *Report
	columns []column
}

type column struct {
	heading string
	cells   []string
	values  []float64 // the numbers that the cells round, if they do
	left    bool
	stars   bool
}

// Labels adds a column that is aligned to the left.
func (r *Report) Labels(heading string, cells []string) {
	r.columns = append(r.columns, column{heading: heading, cells: cells, left: true})
}

// Cells adds a column that is aligned to the right.
func (r *Report) Cells(heading string, cells []string) { r.Formatted(heading, nil, cells) }

// Formatted adds a column of numbers, with the cells that show them.
func (r *Report) Formatted(heading string, values []float64, cells []string) {
	r.columns = append(r.columns, column{heading: heading, cells: cells, values: values})
}

// Fixed adds a column of numbers with so many decimals.
func (r *Report) Fixed(heading string, values []float64, decimals int) {
	r.Formatted(heading, values, lists.Map(values, func(x float64) string { return Fixed(x, decimals) }))
}

// Ratios adds a column of ratios.
func (r *Report) Ratios(heading string, values []float64) {
	r.Formatted(heading, values, lists.Map(values, Ratio))
}

// Numbers adds a column of numbers with common decimals.
func (r *Report) Numbers(heading string, values []float64) {
	r.Formatted(heading, values, Aligned(values)[0])
}

// Totals adds a column of sums, which have no decimals if they are all whole or large.
func (r *Report) Totals(heading string, values []float64) {
	const large = 1000
	if slices.ContainsFunc(values, func(x float64) bool { return x != math.Round(x) && math.Abs(x) < large }) {
		r.Fixed(heading, values, 2)
	} else {
		r.Formatted(heading, values, lists.Map(values, func(x float64) string { return format(x, 'f', 0) }))
	}
}

// PValues adds a column of p-values with their stars.
func (r *Report) PValues(heading string, p []float64) {
	r.Formatted(heading, p, lists.Map(p, PValue))
	r.columns = append(r.columns, column{cells: lists.Map(p, Stars), left: true, stars: true})
}

// rows returns the headings and then each row of cells.
func (r *Report) rows() [][]string {
	if len(r.columns) == 0 {
		return nil
	}
	rows := make([][]string, 1+len(r.columns[0].cells))
	for _, c := range r.columns {
		rows[0] = append(rows[0], Plain(c.heading))
		for i, cell := range c.cells {
			rows[i+1] = append(rows[i+1], Plain(cell))
		}
	}
	return rows
}

// String returns the report as text.
func (r *Report) String() string {
	var lines []string
	for _, line := range r.Above {
		lines = append(lines, wrap(Plain(line))...)
	}
	rows, widths := r.rows(), make([]int, len(r.columns))
	for _, row := range rows {
		for j, cell := range row {
			widths[j] = max(widths[j], uniseg.StringWidth(cell))
		}
	}
	for _, row := range rows {
		for j, cell := range row {
			if gap := strings.Repeat(" ", widths[j]-uniseg.StringWidth(cell)); r.columns[j].left {
				row[j] = cell + gap
			} else {
				row[j] = " " + gap + cell
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(row, " "), " "))
	}
	for _, line := range r.Below {
		lines = append(lines, wrap(Plain(line))...)
	}
	for _, more := range r.More {
		lines = append(lines, "", more.String())
	}
	return strings.Join(lines, "\n")
}

// wrap breaks a long line at spaces, and indents the lines after the first.
func wrap(line string) (lines []string) {
	const width = 96
	for len(line) > width {
		cut := strings.LastIndexByte(line[:width], ' ')
		if cut <= 2 {
			break
		}
		lines = append(lines, line[:cut])
		line = "  " + line[cut+1:]
	}
	return append(lines, line)
}

// paragraphs escapes lines, and starts a new paragraph at each empty one.
func paragraphs(lines []string, escape func(string) string) (all [][]string) {
	var paragraph []string
	for i, line := range lines {
		if line != "" && line != "---" {
			paragraph = append(paragraph, escape(strings.TrimSpace(line)))
		}
		if (line == "" || i == len(lines)-1) && paragraph != nil {
			all = append(all, paragraph)
			paragraph = nil
		}
	}
	return all
}
