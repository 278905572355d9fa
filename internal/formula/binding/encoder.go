package binding

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// An Encoder turns one record at a time into a row of the model matrix. It is
// safe for concurrent use, with a Row for each goroutine.
type Encoder struct {
	// SkipUnseen makes a record with an unseen level missing, and not an error.
	SkipUnseen bool
	// RefuseOutside makes a value outside the breaks of cut an error, and not missing. Set both before any use.
	RefuseOutside bool

	cuts           []*variable
	bound          *Bound
	numbers, texts []string
	places         []int // of each input among the numbers or the texts

	// The main effect of a column as it stands is copied straight into the row.
	plainNumbers []int32 // their places among the numbers
	plainColumns []int32 // the intercept's, then theirs
	plainFactors []plainFactor

	// The other terms and the offsets are evaluated as expressions.
	variables []int
	terms     []*codedTerm

	randomColumns int
}

// A plainFactor is the main effect of a text column.
type plainFactor struct {
	place   int
	columns map[string]int32 // -1 for the reference level
}

// A Row is a sparse row of the model matrix. Encode overwrites it.
type Row struct {
	// Columns and Values list the entries that may differ from zero, the intercept
	// included. No column appears twice, but they are not sorted.
	Columns []int32
	Values  []float64
	Offset  float64
	// Missing reports that a variable is missing. The row then has no entries.
	Missing bool
	// RandomValues has the columns of all random terms, and RandomLevels the level of each one's term, as in a [Frame].
	RandomValues []float64
	RandomLevels []int32

	encoder   *Encoder
	numbers   []float64 // a copy of the record, which block sees as a table of one row
	texts     []string
	block     block
	evaluated [][]float64 // by variable
}

// Encoder prepares to encode single records. Keep it: preparing costs more than encoding.
func (b *Bound) Encoder() *Encoder {
	e := &Encoder{bound: b, cuts: b.cuts()}
	for _, input := range b.inputs {
		names := &e.numbers
		if input.Kind == table.Text {
			names = &e.texts
		}
		e.places = append(e.places, len(*names))
		*names = append(*names, input.Name)
	}
	if b.intercept {
		e.plainColumns = append(e.plainColumns, 0)
	}
	e.variables = slices.Concat(b.offsets, b.absorbed)
	for i := range b.terms {
		t := &b.terms[i]
		if !t.isIntercept() && e.addPlain(t) {
			continue
		}
		e.terms = append(e.terms, t)
		for _, p := range t.variables {
			e.variables = append(e.variables, p.variable)
		}
	}
	for _, random := range b.random {
		e.randomColumns += random.effects.columns
		for _, t := range random.effects.terms {
			e.variables = append(e.variables,
				lists.Map(t.variables, func(p codedVariable) int { return p.variable })...)
		}
	}
	slices.Sort(e.variables)
	e.variables = slices.Compact(e.variables)
	return e
}

// addPlain adds a term if it is the main effect of a numeric or text column, and reports whether it is.
func (e *Encoder) addPlain(t *codedTerm) bool {
	p := t.variables[0]
	v := &e.bound.variables[p.variable]
	if len(t.variables) > 1 || v.node.Kind != syntax.NameNode {
		return false
	}
	switch place := e.places[v.expr.input]; e.bound.inputs[v.expr.input].Kind {
	case table.Number:
		e.plainNumbers = append(e.plainNumbers, int32(place))
		e.plainColumns = append(e.plainColumns, int32(t.first))
	case table.Text:
		columns := codesOf(v.expr.factor.levels)
		for label, level := range columns {
			columns[label] = -1
			if p.dummy(level) >= 0 {
				columns[label] = int32(t.first + p.dummy(level))
			}
		}
		e.plainFactors = append(e.plainFactors, plainFactor{place, columns})
	default:
		return false
	}
	return true
}

// Numbers returns the names of the numeric inputs, in the order that Encode takes
// them. Truth values are among them, as 0 and 1.
func (e *Encoder) Numbers() []string { return slices.Clone(e.numbers) }

// Texts returns the names of the text inputs, in the order that Encode takes them.
func (e *Encoder) Texts() []string { return slices.Clone(e.texts) }

// NewRow returns a Row for Encode to fill again and again.
func (e *Encoder) NewRow() *Row {
	entries := len(e.plainColumns) + len(e.plainFactors) + len(e.bound.absorbed) + 1 + e.randomColumns
	for _, t := range e.terms {
		entries += t.slopes
	}
	r := &Row{
		Columns: make([]int32, 0, entries), Values: make([]float64, 0, entries),
		encoder: e, numbers: make([]float64, len(e.numbers)), texts: make([]string, len(e.texts)),
		RandomValues: make([]float64, e.randomColumns), RandomLevels: make([]int32, e.randomColumns),
	}
	for i, input := range e.bound.inputs {
		column := &table.Column{Name: input.Name, Kind: input.Kind, Days: input.Days}
		if place := e.places[i]; input.Kind == table.Text {
			column.Codes, column.Levels = []int32{1}, r.texts[place:place+1]
		} else {
			column.Numbers = table.Floats(r.numbers[place : place+1])
		}
		r.block.columns = append(r.block.columns, column)
	}
	r.evaluated = lists.Map(e.bound.variables, func(v variable) []float64 {
		if v.basis != nil {
			return make([]float64, v.basis.width)
		}
		return make([]float64, 1)
	})
	// A record of missing values grows the scratch memory to its full size.
	fill(r.numbers, math.NaN())
	_ = r.diagnose()
	for i, v := range e.bound.variables {
		if v.basis != nil && v.basis.fill == nil {
			v.basis.fillRow(&r.block, r.evaluated[i], 0)
		}
	}
	r.Missing = false
	return r
}

// Encode fills dst from a record, in which NaN and "" are missing values. It
// keeps neither slice. It allocates only for an error, for paste and as.character, and for
// as.Date or as.numeric of anything but a date such as "2024-12-31" or a plain number.
func (e *Encoder) Encode(dst *Row, numbers []float64, texts []string) error {
	if dst == nil || dst.encoder != e {
		return errors.New("formula: Encode needs a Row from the same Encoder's NewRow")
	}
	if len(numbers) != len(e.numbers) || len(texts) != len(e.texts) {
		return fmt.Errorf("formula: the model takes %d numbers and %d texts, not %d and %d",
			len(e.numbers), len(e.texts), len(numbers), len(texts))
	}
	usable := e.encodePlain(dst, numbers, texts)
	if usable && len(e.variables) == 0 && len(e.terms) == 0 && len(dst.RandomLevels) == 0 {
		return nil
	}
	copy(dst.numbers, numbers)
	copy(dst.texts, texts)
	if usable && dst.evaluate() {
		for _, t := range e.terms {
			dst.appendTerm(t)
		}
		return nil
	}
	return dst.diagnose()
}

// encodePlain starts the row, and reports whether its plain inputs are usable.
func (e *Encoder) encodePlain(dst *Row, numbers []float64, texts []string) bool {
	dst.Offset, dst.Missing = 0, false
	dst.Columns = append(dst.Columns[:0], e.plainColumns...)
	dst.Values = dst.Values[:0]
	if e.bound.intercept {
		dst.Values = append(dst.Values, 1)
	}
	values := dst.Values
	for _, place := range e.plainNumbers {
		x := numbers[place]
		if !finite(x) {
			return false
		}
		values = append(values, x)
	}
	dst.Values = values
	for _, f := range e.plainFactors {
		column, known := f.columns[texts[f.place]]
		if !known {
			return false
		}
		if column >= 0 {
			dst.add(column, 1)
		}
	}
	return true
}

func (r *Row) add(column int32, value float64) {
	r.Columns = append(r.Columns, column)
	r.Values = append(r.Values, value)
}

// evaluate computes the variables that are not plain, and reports whether all are usable.
func (r *Row) evaluate() (usable bool) {
	defer func() { _ = recover() }() // diagnose meets the panic again and reports it
	b := r.encoder.bound
	for _, i := range r.encoder.variables {
		v, dst := &b.variables[i], r.evaluated[i]
		v.expr.read(&r.block, dst[:1])
		if !v.usable(dst[0]) {
			return false
		}
		if v.basis != nil {
			v.basis.fillRow(&r.block, dst, dst[0])
			if !allFinite(dst) {
				return false
			}
		}
	}
	for _, i := range b.offsets {
		r.Offset += r.evaluated[i][0]
	}
	r.readLevels()
	return true
}

// diagnose empties a row that is not usable. It marks the row as missing, or returns the error in it.
func (r *Row) diagnose() (err error) {
	b := r.encoder.bound
	r.Columns, r.Values, r.Offset = r.Columns[:0], r.Values[:0], 0
	r.block.reset() // a panic may have interrupted an evaluation
	defer recoverError(&err, "")
	var faulty *variable
	for i := range b.variables {
		v := &b.variables[i]
		if v.role == randomFactor {
			continue
		}
		switch part := v.faultyPart(&r.block); {
		case part == nil:
			r.Missing = r.Missing || !finite(r.block.trace[v.expr])
		case r.encoder.SkipUnseen && part.kind == categorical:
			r.Missing = true
		case faulty == nil:
			faulty = v
		}
	}
	switch {
	case r.Missing:
		return r.checkBreaks()
	case faulty == nil:
		return errors.New("formula: a registered function gave two answers for one record")
	}
	column, message := faulty.explain(&r.block, faulty.faultyPart(&r.block))
	return &table.CellError{Column: column, Where: "the record", Problem: message}
}

// checkBreaks returns an error if the encoder refuses values outside the breaks of cut, and the record has one.
func (r *Row) checkBreaks() error {
	if !r.encoder.RefuseOutside {
		return nil
	}
	cut := outsideBreaks(&r.block, r.encoder.cuts)
	if cut == nil {
		return nil
	}
	problem := describeOutside(cut) + "; correct it, or fit again with -Inf and Inf as the outer breaks"
	return &table.CellError{Column: r.block.columns[cut.firstInput()].Name, Where: "the record", Problem: problem}
}

// appendTerm adds a term's entries. Its factors choose the first column, and
// each of its other variables multiplies the entries so far by its own columns.
func (r *Row) appendTerm(t *codedTerm) {
	first := t.first
	for i := range t.variables {
		if p := &t.variables[i]; p.isDummy() {
			j := p.dummy(int32(r.evaluated[p.variable][0]))
			if j < 0 {
				return
			}
			first += j * p.stride
		}
	}
	start := len(r.Values)
	r.add(int32(first), 1)
	for i := range t.variables {
		p := &t.variables[i]
		if p.isDummy() {
			continue
		}
		factors := r.evaluated[p.variable]
		if p.coding == asContrast {
			factors = r.encoder.bound.variables[p.variable].contrastRows[int(factors[0])]
		}
		end := len(r.Values)
		for j := 1; j < len(factors); j++ {
			for k := start; k < end; k++ {
				r.add(r.Columns[k]+int32(j*p.stride), r.Values[k]*factors[j])
			}
		}
		for k := start; k < end; k++ {
			r.Values[k] *= factors[0]
		}
	}
}

// readLevels adds the absorbed columns to the row, and sets its columns and level of each random term.
func (r *Row) readLevels() {
	b := r.encoder.bound
	level := func(variable int) int32 {
		b.variables[variable].expr.read(&r.block, r.evaluated[variable])
		return levelCode(r.evaluated[variable][0])
	}
	first := int32(b.columns)
	if b.absorbed != nil {
		r.add(first, 1)
	}
	for _, v := range b.absorbed {
		r.add(first+level(v), 1)
		first += int32(len(b.grouping(v).Levels))
	}
	values, levels := r.RandomValues, r.RandomLevels
	for _, t := range b.random {
		width, own := t.effects.columns, level(t.grouping)
		r.readEffects(values[:width], t.effects)
		for j := range width {
			levels[j] = own
		}
		values, levels = values[width:], levels[width:]
	}
}

// readEffects sets dst to the columns of a random term. It appends them to the row, and takes them off again.
func (r *Row) readEffects(dst []float64, effects *Bound) {
	clear(dst)
	if effects.intercept {
		dst[0] = 1
	}
	end := len(r.Columns)
	for i := range effects.terms {
		r.appendTerm(&effects.terms[i])
	}
	for k := end; k < len(r.Columns); k++ {
		dst[r.Columns[k]] = r.Values[k]
	}
	r.Columns, r.Values = r.Columns[:end], r.Values[:end]
}
