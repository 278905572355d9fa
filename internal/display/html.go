package display

import (
	"fmt"
	"html"
	"strings"
)

// HTML returns the report as a fragment of HTML.
func (r *Report) HTML() string {
	var b strings.Builder
	b.WriteString("<div class=\"goglm\">\n")
	writeParagraphs(&b, r.Above)
	if rows := r.rows(); rows != nil {
		b.WriteString("<table>\n")
		for i, row := range rows {
			b.WriteString("<tr>")
			for j, cell := range row {
				tag, side := "td", "right"
				if i == 0 {
					tag = "th"
				}
				if r.columns[j].left {
					side = "left"
				}
				fmt.Fprintf(&b, `<%s style="text-align:%s">%s</%[1]s>`, tag, side, escape(cell))
			}
			b.WriteString("</tr>\n")
		}
		b.WriteString("</table>\n")
	}
	writeParagraphs(&b, r.Below)
	for _, more := range r.More {
		b.WriteString(more.HTML() + "\n")
	}
	return b.String() + "</div>"
}

// escape escapes text for HTML. It also isolates dollar signs, which a notebook would take to enclose LaTeX.
func escape(text string) string {
	return strings.ReplaceAll(html.EscapeString(text), "$", "<span>$</span>")
}

func writeParagraphs(b *strings.Builder, lines []string) {
	for _, paragraph := range paragraphs(lines, func(line string) string { return escape(Plain(line)) }) {
		fmt.Fprintf(b, "<p>%s</p>\n", strings.Join(paragraph, "<br>\n"))
	}
}
