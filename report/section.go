package report

import (
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/plots"
)

// maxTableRows bounds the length of the page.
const maxTableRows = 200

// A section is what stands under one heading.
type section struct {
	Title  string
	Blocks []block
}

// A block has one of these. Tables and figures come from code that has escaped the text in them.
type block struct {
	Remark, Conclusion string
	Table, Figure      template.HTML
}

func (s *section) remark(format string, args ...any) {
	s.Blocks = append(s.Blocks, block{Remark: display.Plain(fmt.Sprintf(format, args...))})
}

// conclusion adds a sentence on what to conclude from the test or plot above it.
func (s *section) conclusion(format string, args ...any) {
	s.Blocks = append(s.Blocks, block{Conclusion: display.Plain(fmt.Sprintf(format, args...))})
}

// failed reports whether there is an error and, if so, adds a remark with it.
func (s *section) failed(err error) bool {
	if err != nil {
		s.remark("Not shown: %v.", err)
	}
	return err != nil
}

// skipped is failed for a part that only some models have. It adds no remark if the part does not apply to this one.
func (s *section) skipped(err error) bool {
	return errors.Is(err, glm.ErrNotApplicable) || s.failed(err)
}

// table adds a result, and reports whether there is one. A long one loses its middle and not its end, since other terms
// may follow a large factor.
func (s *section) table(result interface{ HTML() string }, err error) bool {
	if s.failed(err) {
		return false
	}
	const endOfRow = "</tr>\n"
	rows := strings.SplitAfter(result.HTML(), endOfRow) // the headings, the rows, and what follows them
	if extra := len(rows) - 2 - maxTableRows; extra > 0 {
		more := fmt.Sprintf(`<tr><td colspan="%d">… %s …</td>`, strings.Count(rows[1], "<td"),
			display.Count(extra, "more row"))
		rows = slices.Replace(rows, 1+maxTableRows/2, 1+maxTableRows/2+extra, more+endOfRow)
	}
	s.Blocks = append(s.Blocks, block{Table: template.HTML(strings.Join(rows, ""))})
	return true
}

// figure adds a plot, and reports whether there is one.
func (s *section) figure(f *plots.Figure, err error) bool {
	if !s.failed(err) {
		s.Blocks = append(s.Blocks, block{Figure: template.HTML(f.SVG())})
	}
	return err == nil
}
