package binding

import (
	"fmt"
	"math"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/formula/syntax"
)

// usable reports whether x is a valid value in a new row. An offset may be -Inf: a row with no exposure has mean 0.
func (v *variable) usable(x float64) bool {
	return finite(x) || math.IsInf(x, -1) && v.node.IsCall("offset")
}

// minTraceSize keeps Encode from allocating: a full map of Go's smallest size grows when a key is set again.
const minTraceSize = 16

// faultyPart returns the part of a variable that makes it unusable in the block's
// first row. It returns nil if the value is fine or merely missing.
func (v *variable) faultyPart(b *block) *expr {
	if b.trace == nil {
		b.trace = make(map[*expr]float64, minTraceSize)
	}
	b.tracing = true
	x := v.expr.at(b)
	b.tracing = false
	if !finite(x) {
		return v.expr.faultyPart(b.trace)
	}
	if v.basis != nil {
		row := b.numbers.push(v.basis.width)
		defer b.numbers.pop()
		v.basis.fillRow(b, row, x)
		if !allFinite(row) {
			return v.expr
		}
	}
	return nil
}

// faultyPart returns the innermost expression at which a value stopped being finite, given the
// value of each. It returns nil if the cause is a missing value. Only the chosen branch of ifelse counts.
func (e *expr) faultyPart(trace map[*expr]float64) (found *expr) {
	args := e.args
	if e.node.IsCall("ifelse") && len(args) == 3 {
		switch test := trace[args[0]]; {
		case math.IsNaN(test):
			args = args[:1]
		case test != 0:
			args = args[1:2]
		default:
			args = args[2:]
		}
	}
	for _, arg := range args {
		if finite(trace[arg]) {
			continue
		}
		below := arg.faultyPart(trace)
		if below == nil {
			return nil
		}
		if found == nil {
			found = below
		}
	}
	if found == nil && (!e.nanIsMissing || !math.IsNaN(trace[e])) {
		return e
	}
	return found
}

// explain says what is wrong at the expr that faultyPart has just returned, and in which column.
func (v *variable) explain(b *block, e *expr) (column, message string) {
	column = v.label
	if input := e.firstInput(); input >= 0 {
		column = b.columns[input].Name
	} else if input := v.expr.firstInput(); input >= 0 {
		column = b.columns[input].Name
	}
	value := b.trace[e]
	switch {
	case finite(value):
		return column, fmt.Sprintf("%g is too large for %s; rescale the column or correct the value", value, v.label)
	case e.isColumn:
		return column, "the value is infinite; correct it, or leave the cell empty to drop the row"
	case e.kind == categorical:
		return column, fmt.Sprintf("the level %q was not seen in training; the known levels are %s",
			syntax.Shorten(e.args[0].labelAt(b)), cell.QuoteSome(e.factor.levels))
	case len(e.args) > 0 && e.args[0].kind == textual:
		return column, fmt.Sprintf("%s cannot read %q; correct it, or leave the cell empty to drop the row",
			e.node.Brief(), syntax.Shorten(e.args[0].textAt(b)))
	}
	message = e.node.Brief() + " is not finite"
	operand := 0.0
	for _, arg := range e.args {
		if arg.input != noInput {
			operand = b.trace[arg]
			message += fmt.Sprintf(" where %s is %g", arg.node.Brief(), operand)
			break
		}
	}
	if v.node.IsCall("offset") && operand < 0 {
		return column, message + "; an exposure cannot be negative, so correct the row"
	}
	if v.node.IsCall("offset") {
		return column, message + "; correct the row, or name the column as the exposure " +
			"(Exposure, --exposure), which leaves out rows that have none"
	}
	return column, message + "; correct or drop the row, shift the values as in log(x + 1), " +
		"or guard the term as in ifelse(x > 0, log(x), 0)"
}

// firstInput returns the first column that e depends on, or noInput.
func (e *expr) firstInput() int {
	for e.input == manyInputs {
		for _, arg := range e.args {
			if arg.input != noInput {
				e = arg
				break
			}
		}
	}
	return e.input
}

// labelAt returns the value in the block's first row as text.
func (e *expr) labelAt(b *block) string {
	switch e.kind {
	case textual:
		return e.textAt(b)
	case categorical:
		return e.factor.levels[int(e.at(b))-1]
	}
	return e.label(e.at(b))
}
