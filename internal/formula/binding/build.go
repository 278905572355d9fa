package binding

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// A Frame is a formula evaluated on all rows of a table. It shares memory with
// the table. The values in a row that is missing or omitted mean nothing.
type Frame struct {
	// Spec ends with the columns of any absorbed effects.
	Spec design.Spec
	// Response has one column, or two for cbind, and none from Build. A text
	// response has only the levels of the fitted rows.
	Response []*table.Column
	// Offset is the sum of the offset terms, or nil.
	Offset table.Numbers
	// Random has the columns of each of [Bound.RandomTerms].
	Random []RandomColumns
	// Missing lists in order the rows in which a variable of the model is missing.
	Missing []int
	// Incomplete, from Bind, names the columns that have missing values in those rows.
	Incomplete []string
	// Unchecked reports that some numeric columns were assumed to be finite. A
	// caller that meets a NaN or an infinity must bind again without AssumeFinite.
	Unchecked bool

	training *training // for LostClasses, if rows were dropped
	// The variables were evaluated from the columns, of which there is one for each input.
	variables []values
	columns   []*table.Column

	explainOutside func(rows []int) []string // set by Build
}

var errUnbound = errors.New("formula: the Bound is empty; make one with Bind or unmarshal one")

// Build evaluates the predictors on new rows, with what was learned in training.
// The frame has the same dense columns and groups as in training, in the same order.
func (b *Bound) Build(t *table.Table) (*Frame, error) { return b.BuildWith(t, Options{}) }

// BuildWith is Build with the options SkipUnseen, Omit and Reuse. An omitted row may hold any value.
func (b *Bound) BuildWith(t *table.Table, opts Options) (_ *Frame, err error) {
	if b.formula == nil {
		return nil, errUnbound
	}
	if t == nil {
		return nil, errors.New("formula: Build needs a table")
	}
	defer recoverError(&err, b.formula.Text)
	r := rowSet{predicting: true, skipUnseen: opts.SkipUnseen}
	r.start(t, opts)
	indexOf := make(map[string]int, len(b.inputs))
	needed := make([]bool, len(b.inputs))
	for i, input := range b.inputs {
		r.columns = append(r.columns, b.column(t, input))
		indexOf[input.Name] = i
	}
	for i := range b.variables {
		if b.variables[i].role != randomFactor {
			markNeeded(needed, b.variables[i].node, indexOf)
		}
	}
	for _, cv := range b.conversions {
		r.convert(cv)
	}
	r.scan(selected(r.columns, needed))
	evaluated := make([]values, len(b.variables))
	for i := range b.variables {
		switch v := &b.variables[i]; {
		case v.role == randomFactor:
			evaluated[i] = r.coded(v.expr)
		case opts.Reuse.hasNumbersOf(i, v.node, indexOf, r.columns):
			evaluated[i] = opts.Reuse.variables[i]
		default:
			evaluated[i] = r.values(v)
		}
	}
	r.checkInvalidRows(b.variables)
	frame := b.frame(&r, evaluated)
	frame.explainOutside = b.outsideExplainer(&r)
	return frame, nil
}

// hasNumbersOf reports whether a frame, which may be nil, has evaluated a numeric variable from the given columns.
func (f *Frame) hasNumbersOf(variable int, n *syntax.Node, indexOf map[string]int, columns []*table.Column) bool {
	if f == nil || f.variables[variable].codes != nil {
		return false
	}
	return !n.Contains(func(n *syntax.Node) bool {
		input, ok := indexOf[n.Text]
		return ok && n.Kind == syntax.NameNode && columns[input] != f.columns[input]
	})
}

// column returns an input in the kind that it had in training.
func (b *Bound) column(t *table.Table, input Input) *table.Column {
	column, err := t.Column(input.Name)
	check(err)
	checkNumericColumn(column)
	if input.Kind == table.Text {
		return b.textColumn(t, column, input)
	}
	if column.Kind != table.Text {
		return column
	}
	read := conversion{column: input.Name, date: input.Days}
	readsDates := func(cv conversion) bool { return cv.date && cv.column == input.Name }
	if i := slices.IndexFunc(b.conversions, readsDates); i >= 0 {
		read = b.conversions[i] // the dates were numbers in training, and are text here
	}
	numbers, err := read.of(t)
	check(err)
	return &table.Column{Name: input.Name, Kind: input.Kind, Numbers: numbers, Days: input.Days}
}

// textColumn returns an input that was text in training, with its cells matched to the training levels.
func (b *Bound) textColumn(t *table.Table, column *table.Column, input Input) *table.Column {
	switch learned := b.learned[syntax.Quote(input.Name)]; {
	case input.Labels:
		labels, err := t.Labels(input.Name)
		check(err)
		return matchLabels(labels.AsText(), learned)
	case learned == nil:
		return column.AsText()
	case column.Kind == table.Text:
		return column.AsLevels(learned.Levels)
	default:
		return matchLabels(column.AsLevels(learned.Levels), learned)
	}
}

// matchLabels matches labels that were read as numbers or truth values to the
// training levels that spell the same value, such as 7 to "007".
func matchLabels(column *table.Column, learned *learnedState) *table.Column {
	if learned == nil {
		return column
	}
	known, spelling := codesOf(learned.Levels), map[float64][]string{}
	for _, level := range learned.Levels {
		value := parseLabel(level)
		if !cell.IsLong(value) { // different identifiers may round to one value
			spelling[value] = append(spelling[value], level)
		}
	}
	matched := *column
	matched.Levels = lists.Map(column.Levels, func(label string) string {
		if same := spelling[parseLabel(label)]; known[label] == 0 && len(same) == 1 {
			return same[0]
		}
		return label
	})
	return &matched
}

// frame assembles the evaluated variables.
func (b *Bound) frame(r *rowSet, evaluated []values) *Frame {
	frame := &Frame{Missing: r.rowsWith(missingRow), Offset: b.offset(r, evaluated), Spec: b.spec(r, evaluated)}
	frame.variables, frame.columns = evaluated, r.columns
	b.addGroups(frame, r, evaluated)
	return frame
}

// spec describes the model matrix. A term with no dummies gives dense columns. A term with dummies
// gives a group of columns for each product of its numeric variables' columns, which is called a slope.
func (b *Bound) spec(r *rowSet, evaluated []values) design.Spec {
	spec := design.Spec{Rows: r.rows, Columns: b.columns, Intercept: b.intercept, Sections: b.Sections()}
	spec.Dense = make([]design.Dense, 0, len(b.terms))
	for i := range b.terms {
		t := &b.terms[i]
		var codes []int32
		var places []int
		var within func([]int32) []int32
		if t.hasDummies {
			codes, places = t.dummies(r, evaluated)
			within = t.nesting(evaluated)
		}
		for slope := range t.slopes {
			column, numbers := b.slope(t, slope, evaluated)
			if t.isIntercept() {
				numbers = design.Ones(r.rows)
			}
			if !t.hasDummies {
				spec.Dense = append(spec.Dense, design.Dense{Column: column, Values: numbers})
				continue
			}
			columns := lists.Map(places, func(place int) int {
				if place < 0 {
					return -1
				}
				return column + place
			})
			spec.Groups = append(spec.Groups,
				design.Group{Codes: codes, Columns: columns, Slope: numbers, Within: within})
		}
	}
	return spec
}

func (b *Bound) offset(r *rowSet, evaluated []values) table.Numbers {
	switch len(b.offsets) {
	case 0:
		return nil
	case 1:
		return evaluated[b.offsets[0]].numbers
	}
	sum := make(table.Floats, r.rows)
	r.eachBlock(len(b.offsets), func(_ *block, from int, buffer []float64) {
		for _, v := range b.offsets {
			evaluated[v].numbers.Read(buffer, from, 0)
			floats.Add(sum[from:from+len(buffer)], buffer)
		}
	})
	return sum
}

// slope returns one product of the columns of a term's variables other than dummies,
// nil if it has none, and the first model column in which that product appears.
func (b *Bound) slope(t *codedTerm, slope int, evaluated []values) (column int, product table.Numbers) {
	column = t.first
	for _, p := range t.variables {
		if p.isDummy() {
			continue
		}
		j := slope % p.width
		slope /= p.width
		column += j * p.stride
		v := &evaluated[p.variable]
		numbers := v.numbers
		if p.coding == asContrast {
			rows := b.variables[p.variable].contrastRows
			numbers = design.Lookup(v.codes, lists.Map(v.levelOf, func(level int32) float64 { return rows[level][j] }))
		} else if v.basis != nil {
			numbers = v.basis[j]
		}
		if product != nil {
			numbers = design.Product(product, numbers)
		}
		product = numbers
	}
	return column, product
}

// factors returns the variables of a term that are coded by dummies.
func (t *codedTerm) factors() []codedVariable {
	return slices.DeleteFunc(slices.Clone(t.variables), func(p codedVariable) bool { return !p.isDummy() })
}

// nesting returns the [design.Group.Within] of an interaction of factors, whose cells [codedTerm.dummies] numbers.
func (t *codedTerm) nesting(evaluated []values) func(codes []int32) []int32 {
	parts := t.factors()
	if len(parts) == 1 {
		return nil
	}
	return func(codes []int32) []int32 {
		step := 1 // between the cells of a factor's neighbouring dummies
		for _, p := range parts {
			v := &evaluated[p.variable]
			if !design.SameCodes(v.codes, codes) {
				step *= p.width
				continue
			}
			codeOf := make([]int32, p.width)
			for code, level := range v.levelOf {
				if j := p.dummy(level); j >= 0 {
					codeOf[j] = int32(code)
				}
			}
			coarse := make([]int32, t.cells+2)
			for cell := range t.cells {
				coarse[1+cell] = codeOf[cell/step%p.width]
			}
			return coarse
		}
		return nil
	}
}

// dummies returns each row's cell, which is its combination of the term's factors. It also returns
// the position of each cell's column within the term, which is negative for a cell that has no column.
func (t *codedTerm) dummies(r *rowSet, evaluated []values) (codes []int32, places []int) {
	parts := t.factors()
	if p := parts[0]; len(parts) == 1 {
		v := &evaluated[p.variable]
		return v.codes, lists.Map(v.levelOf, func(level int32) int { return p.dummy(level) * p.stride })
	}
	// Cells 1 to t.cells have columns. One more gathers the rows at a reference level.
	unused := int32(t.cells + 1)
	places = append(make([]int, 0, t.cells+2), -1, 0)
	steps := make([][]int32, len(parts))
	for i, p := range parts {
		cells := len(places) - 1
		steps[i] = lists.Map(evaluated[p.variable].levelOf, func(level int32) int32 {
			if j := p.dummy(level); j >= 0 {
				return int32(j * cells)
			}
			return unused
		})
		for j := 1; j < p.width; j++ {
			for _, place := range places[1 : 1+cells] {
				places = append(places, place+j*p.stride)
			}
		}
	}
	codes = make([]int32, r.rows)
	r.eachBlock(len(parts), func(_ *block, from int, buffer []float64) {
		dst := codes[from : from+len(buffer)]
		fill(dst, 1)
		for i, p := range parts {
			step := steps[i]
			for k, code := range evaluated[p.variable].codes[from : from+len(dst)] {
				dst[k] = min(dst[k]+step[code], unused)
			}
		}
	})
	for row, flag := range r.flags {
		if flag&missingRow != 0 {
			codes[row] = 0
		}
	}
	return codes, append(places, -1)
}
