package binding

import (
	"maps"
	"slices"

	"github.com/goglm/goglm/internal/dictionary"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// values holds a variable on all rows.
type values struct {
	numbers table.Numbers   // a number
	basis   []table.Numbers // a basis

	// A factor's level in a row is levelOf[codes[row]], or 0 for none. No two
	// codes have the same level. The codes may be those of the table.
	codes, levelOf []int32
}

// levels returns the level of a factor in each row. It shares the codes where they are the levels.
func (v *values) levels() []int32 {
	for code, level := range v.levelOf {
		if int(level) != code {
			return lists.Map(v.codes, func(code int32) int32 { return v.levelOf[code] })
		}
	}
	return v.codes
}

// values evaluates a variable and marks the rows where it is not finite. A column
// that is used as it stands has already been checked by rowSet.scan.
func (r *rowSet) values(v *variable) values {
	switch e := v.expr; {
	case v.basis != nil && v.basis.columns != nil:
		evaluate := func(column *expr) table.Numbers { return r.numberValues(v, column) }
		return values{basis: lists.Map(v.basis.columns, evaluate)}
	case v.smooth() != nil:
		return values{basis: r.smoothValues(v)}
	case v.basis != nil:
		return values{basis: r.basisValues(v)}
	case e.isColumn:
		return values{numbers: r.columns[e.input].Numbers}
	case e.kind == categorical:
		return r.factorValues(v)
	}
	return values{numbers: r.numberValues(v, v.expr)}
}

// constantValue returns the finite value of an expression in one column, if a grid of predictions has set every row of
// that column to one number.
func (r *rowSet) constantValue(e *expr) (x float64, ok bool) {
	if e.input < 0 || r.rows == 0 {
		return 0, false
	}
	if _, isConstant := r.columns[e.input].Numbers.(numbers.Constant); !isConstant {
		return 0, false
	}
	var first [1]float64
	r.reader(e)(r.block(), first[:])
	return first[0], finite(first[0])
}

// numberValues evaluates e, which is a numeric variable or one column of a basis.
func (r *rowSet) numberValues(v *variable, e *expr) table.Numbers {
	if x, ok := r.constantValue(e); ok {
		return numbers.Constant{Value: x, Rows: r.rows}
	}
	stored := make(table.Floats, r.rows)
	read := r.reader(e)
	r.eachBlock(1, func(b *block, from int, buffer []float64) {
		dst := stored[from : from+len(buffer)]
		read(b, dst)
		if vec.Finite(dst) {
			return
		}
		for i, x := range dst {
			if !finite(x) && (!r.predicting || !v.usable(x)) {
				r.markNotFinite(v, b, from+i)
			}
		}
	})
	return stored
}

func (r *rowSet) basisValues(v *variable) []table.Numbers {
	width := v.basis.width
	if x, ok := r.constantValue(v.expr); ok {
		row := make([]float64, width)
		v.basis.fill(row, 1, []float64{x})
		if vec.Finite(row) {
			return lists.Map(row, func(value float64) table.Numbers {
				return numbers.Constant{Value: value, Rows: r.rows}
			})
		}
	}
	check(r.ctx.Err())
	all := make(table.Floats, width*r.rows)
	stored := make([]table.Floats, width)
	for j := range stored {
		stored[j] = all[j*r.rows:][:r.rows:r.rows]
	}
	read := r.reader(v.expr)
	r.eachBlock(width, func(b *block, from int, buffer []float64) {
		read(b, buffer)
		v.basis.fill(all[from:], r.rows, buffer)
		for _, column := range stored {
			vec.AddScaled(buffer, buffer, 0, column[from:]) // This stays finite only in the rows where every value is.
		}
		if !vec.Finite(buffer) {
			for i, probe := range buffer {
				if !finite(probe) {
					r.markNotFinite(v, b, from+i)
				}
			}
		}
	})
	return lists.Map(stored, func(column table.Floats) table.Numbers { return column })
}

func (r *rowSet) factorValues(v *variable) values {
	f := r.coded(v.expr)
	everyCodeHasLevel := !hasZero(f.levelOf[1:])
	if everyCodeHasLevel && v.node.Kind == syntax.NameNode && r.columns[v.expr.input].Kind == table.Text {
		return f // rowSet.scan has marked its missing values
	}
	r.eachBlock(1, func(b *block, from int, buffer []float64) {
		codes := f.codes[from : from+len(buffer)]
		if everyCodeHasLevel && !hasZero(codes) {
			return
		}
		for i, code := range codes {
			if f.levelOf[code] == 0 {
				r.markNotFinite(v, b, from+i)
			}
		}
	})
	return f
}

// coded evaluates a factor, and shares a text column's codes where it can.
func (r *rowSet) coded(e *expr) values {
	levels := len(e.factor.levels)
	if e.codesColumn && slices.Equal(e.factor.levels, r.columns[e.input].Levels) { // No label needs looking up.
		return values{codes: r.columns[e.input].Codes, levelOf: dictionary.Identity(levels)}
	}
	if byCode := r.valuesByCode(e); byCode != nil {
		if levelOf := withSpareCodes(lists.Map(byCode, levelCode), levels); levelOf != nil && levelOf[0] == 0 {
			return values{codes: r.columns[e.input].Codes, levelOf: levelOf}
		}
	}
	codes := make([]int32, r.rows)
	read := r.reader(e)
	r.eachBlock(1, func(b *block, from int, buffer []float64) {
		read(b, buffer)
		for i, x := range buffer {
			codes[from+i] = levelCode(x)
		}
	})
	return values{codes: codes, levelOf: dictionary.Identity(levels)}
}

func levelCode(x float64) int32 {
	if x > 0 {
		return int32(x)
	}
	return 0
}

// withSpareCodes gives an unused code to each level that has none, since design.Group needs
// a cell for every column. It returns nil if two codes have the same level.
func withSpareCodes(levelOf []int32, levels int) []int32 {
	taken := make([]bool, levels+1)
	for _, level := range levelOf {
		if taken[level] && level != 0 {
			return nil
		}
		taken[level] = true
	}
	for level := 1; level <= levels; level++ {
		if !taken[level] {
			levelOf = append(levelOf, int32(level))
		}
	}
	return levelOf
}

// valuesByCode evaluates an expression of one text column once for each of the
// column's codes. It returns nil for any other expression.
func (r *rowSet) valuesByCode(e *expr) []float64 {
	if e.input < 0 || r.columns[e.input].Kind != table.Text {
		return nil
	}
	if r.byLevel == nil {
		return r.evaluateLevels(e)
	}
	byCode, known := r.byLevel.Load(e)
	if !known {
		byCode = r.evaluateLevels(e)
		r.byLevel.Store(e, byCode)
	}
	return byCode.([]float64)
}

func (r *rowSet) evaluateLevels(e *expr) []float64 {
	levels := r.columns[e.input].Levels
	b := &block{columns: make([]*table.Column, e.input+1)}
	b.columns[e.input] = &table.Column{Kind: table.Text, Codes: dictionary.Identity(len(levels)), Levels: levels}
	byCode := make([]float64, len(levels)+1)
	for dst := range slices.Chunk(byCode, blockRows) {
		check(r.ctx.Err())
		e.read(b, dst)
		b.from += len(dst)
	}
	return byCode
}

// reader returns the quickest way to read e on these rows.
func (r *rowSet) reader(e *expr) func(*block, []float64) {
	byCode := r.valuesByCode(e)
	if byCode == nil {
		return e.read
	}
	codes := r.columns[e.input].Codes
	return func(b *block, dst []float64) {
		for i, code := range codes[b.from : b.from+len(dst)] {
			dst[i] = byCode[code]
		}
	}
}

// evaluate returns e on all rows, and marks none of them.
func (r *rowSet) evaluate(e *expr) []float64 {
	all := make([]float64, r.rows)
	read := r.reader(e)
	r.eachBlock(1, func(b *block, from int, buffer []float64) { read(b, all[from:from+len(buffer)]) })
	return all
}

// observedLevels returns, in order, the labels that text or a factor has on the fitted rows.
func (r *rowSet) observedLevels(e *expr) (observed []string) {
	var levels []string
	switch {
	case e.isColumn:
		levels = r.columns[e.input].Levels
	case e.kind == categorical:
		levels = e.factor.levels
	default:
		return distinctOf(r, maxColumns+1, func(part *rowSet) []string { return part.observedTexts(e) })
	}
	seen := r.sum(len(levels)+1, len(levels)+1, func(part *rowSet, seen []float64) {
		seen[0] = 1 // the code of a missing value
		if !slices.Contains(seen, 0) {
			return
		}
		if e.isColumn {
			asStored := values{codes: part.columns[e.input].Codes, levelOf: dictionary.Identity(len(levels))}
			part.markObservedLevels(asStored, seen)
		} else {
			part.markObservedLevels(part.coded(e), seen)
		}
	})
	if !slices.Contains(seen, 0) && !slices.Contains(levels, "") {
		return slices.Clone(levels)
	}
	for i, label := range levels {
		if seen[i+1] > 0 && label != "" {
			observed = append(observed, label)
		}
	}
	return observed
}

// markObservedLevels marks the levels that fitted rows have.
func (r *rowSet) markObservedLevels(f values, seen []float64) {
	unseen := len(seen) - 1
	for row, code := range f.codes {
		if level := f.levelOf[code]; seen[level] == 0 && r.fitted(row) {
			seen[level] = 1
			unseen--
			if unseen == 0 {
				return
			}
		}
	}
}

func (r *rowSet) observedTexts(e *expr) []string {
	seen := map[string]bool{}
	b := r.block()
	buffer := make([]string, blockRows)
	for ; b.from < r.rows; b.from += blockRows {
		check(r.ctx.Err())
		texts := buffer[:min(blockRows, r.rows-b.from)]
		e.readText(b, texts)
		for i, text := range texts {
			if text != "" && r.fitted(b.from+i) {
				seen[text] = true
			}
		}
	}
	return slices.Collect(maps.Keys(seen))
}
