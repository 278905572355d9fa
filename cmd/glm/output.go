package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
)

// A field is one column of a result that has a row for each observation.
type field struct {
	name    string
	numbers []float64
	texts   []string
}

// A rowWriter writes such a result, in parts, as JSON or as a table, which is CSV by default.
type rowWriter struct {
	out     io.Writer
	json    bool
	markup  *display.Markup
	started bool
	rows    int
}

func newRowWriter(cmd *cobra.Command) *rowWriter {
	return &rowWriter{out: cmd.OutOrStdout(), json: cli.WantsJSON(cmd), markup: cmp.Or(cli.MarkupOf(cmd), display.CSV)}
}

func writeRows(cmd *cobra.Command, fields ...field) error {
	w := newRowWriter(cmd)
	if err := w.write(cmd.Context(), fields...); err != nil {
		return err
	}
	return w.close()
}

// write formats the rows on all cores, since that takes longer than working them out.
func (w *rowWriter) write(ctx context.Context, fields ...field) error {
	const (
		piece         = 4096 // rows that one core formats at a time
		piecesInBatch = 16   // bounds the text that is held in memory
	)
	if !w.started {
		w.started = true
		if _, err := w.out.Write(w.header(fields)); err != nil {
			return err
		}
	}
	n := max(len(fields[0].numbers), len(fields[0].texts))
	buffers := make([][]byte, piecesInBatch)
	for first := 0; first < n; first += piece * len(buffers) {
		rows := min(n-first, piece*len(buffers))
		err := parallel.Ranges(ctx, rows, piece, func(from, to int) error {
			text := buffers[from/piece][:0]
			for row := first + from; row < first+to; row++ {
				text = w.appendRow(text, fields, row)
			}
			buffers[from/piece] = text
			return nil
		})
		if err != nil {
			return err
		}
		for k := 0; k*piece < rows; k++ {
			if _, err := w.out.Write(buffers[k]); err != nil {
				return err
			}
		}
	}
	w.rows += n
	return nil
}

func (w *rowWriter) header(fields []field) []byte {
	if w.json {
		return []byte(`{"rows": [`)
	}
	names := lists.Map(fields, func(f field) string { return f.name })
	return []byte(w.markup.Head(names, lists.Map(fields, func(f field) bool { return f.texts != nil })))
}

func (w *rowWriter) appendRow(text []byte, fields []field, row int) []byte {
	if w.json {
		return w.appendJSONRow(text, fields, row)
	}
	text = append(text, w.markup.RowStart...)
	for _, f := range fields {
		if f.texts != nil {
			text = append(text, w.markup.Escape(f.texts[row])...)
		} else {
			text = display.AppendExact(text, f.numbers[row])
		}
		text = append(text, w.markup.Separator...)
	}
	return append(text[:len(text)-len(w.markup.Separator)], w.markup.RowEnd...)
}

func (w *rowWriter) appendJSONRow(text []byte, fields []field, row int) []byte {
	if w.rows+row > 0 {
		text = append(text, ',')
	}
	text = append(text, "\n  {"...)
	for _, f := range fields {
		text = append(appendJSONString(text, f.name), ": "...)
		switch {
		case f.texts == nil:
			text = display.AppendJSON(text, f.numbers[row])
		case f.texts[row] == "":
			text = append(text, "null"...)
		default:
			text = appendJSONString(text, f.texts[row])
		}
		text = append(text, ", "...)
	}
	return append(text[:len(text)-2], '}')
}

func (w *rowWriter) close() error {
	foot := w.markup.Foot
	if w.json {
		foot = "\n]}\n"
	}
	_, err := io.WriteString(w.out, foot)
	return err
}

// appendJSONString appends a quoted string. Plain ASCII, which is usual, needs no allocation.
func appendJSONString(text []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(text, '"'), s...), '"')
	}
	quoted, _ := json.Marshal(s) // a string always marshals
	return append(text, quoted...)
}
