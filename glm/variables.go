package glm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A variable is a column of the training rows whose effect can be studied.
type variable struct {
	// Column has the distinct values of the fitted rows. If there are more than mostLevels, it has only some.
	*table.Column
	Use   formula.Use
	order []string // of its levels in the model, if it is a factor there
	// A number has its range, and a step that is small beside the spread of most rows.
	least, most, step float64
	sample            []float64 // of its values, in order
}

// fewValues is the most distinct values of a number with a slope that a grid takes as they are.
const fewValues = 25

// Uses says how the terms use each of [Model.Inputs].
func (m *Model) Uses() []formula.Use {
	return lists.Map(m.est.Bound.Uses(), func(use binding.Use) formula.Use { return formula.Use(use) })
}

// Variables returns the columns that the terms use, in the order of the formula.
func (m *Model) Variables() (names []string) {
	uses := m.Uses()
	for i, input := range m.Inputs() {
		if uses[i] != (formula.Use{}) {
			names = append(names, input.Name)
		}
	}
	return names
}

func (m *Model) variable(ctx context.Context, name string) (variable, error) {
	if _, err := findName("variable", name, m.Variables()); err != nil {
		return variable{}, err
	}
	return m.asVariable(ctx, name, 0)
}

// asVariable returns any column of the training rows as a variable. Unless levels is 0, a number is
// taken as a factor of up to so many levels, whatever its use in the model.
func (m *Model) asVariable(ctx context.Context, name string, levels int) (variable, error) {
	column, err := m.inputColumn(m.frame.table, name)
	if err != nil {
		return variable{}, err
	}
	// The copy gets other rows below, so it leaves out what the column has recorded about its own cells.
	own := table.Column{
		Name: column.Name, Kind: column.Kind, Levels: column.Levels, Ordered: column.Ordered,
		Days: column.Days, Doubt: column.Doubt,
	}
	v := variable{Column: &own, Use: formula.Use{Levels: levels}, order: m.est.Bound.LevelsOf(name)}
	if input := slices.Index(m.inputNames(), name); input >= 0 && levels == 0 {
		v.Use = m.Uses()[input]
	}
	distinct, err := m.collect(ctx, name, v.distinct)
	if err != nil {
		return v, err
	}
	distinct = slices.Compact(distinct)
	if v.Kind == table.Text {
		v.Codes = lists.Map(distinct, func(code float64) int32 { return int32(code) })
		return v, nil
	}
	v.Numbers = table.Floats(distinct)
	if len(distinct) == 0 {
		return v, nil
	}
	v.least, v.most = distinct[0], distinct[len(distinct)-1]
	v.sample, err = m.systematicSample(ctx, name)
	if err != nil {
		return v, err
	}
	spread := v.sample[len(v.sample)*3/4] - v.sample[len(v.sample)/4]
	v.step = stepPerSpread * cmp.Or(spread, v.most-v.least, math.Abs(v.most), 1)
	return v, nil
}

// These set the step of a central difference.
const (
	// stepPerSpread is near the cube root of the machine epsilon, which balances truncation against rounding.
	stepPerSpread = 1e-5
	// minRelativeStep keeps the step well above the rounding of a value that is far from zero.
	minRelativeStep = 1e-11
	// maxRelativeStep applies to a positive column, whose log or root bends sharply near zero.
	maxRelativeStep = 1e-3
)

// systematicSample returns, sorted, a few hundred of a column's fitted values.
func (m *Model) systematicSample(ctx context.Context, name string) ([]float64, error) {
	const sampleSize = 500
	every := 1 + m.frame.data.Fitted()/sampleSize
	return m.collect(ctx, name, func(values []float64) (taken []float64) {
		for some := range slices.Chunk(values, every) {
			taken = append(taken, some[0])
		}
		return taken
	})
}

// collect returns, sorted, what a function takes from a column's fitted values in each part of the rows.
// The values of text are its codes.
func (m *Model) collect(ctx context.Context, name string, take func(values []float64) []float64) ([]float64, error) {
	taken, err := m.frame.data.Collect(ctx, func(part *design.Data) ([]float64, error) {
		column, err := m.inputColumn(m.frame.ofPart(part).table, name)
		if err != nil {
			return nil, err
		}
		all := valuesOrCodes(column, 0)
		values := all[:0]
		design.EachRow(0, len(all), part.Omit, func(row int) {
			if !math.IsNaN(all[row]) {
				values = append(values, all[row])
			}
		})
		if len(values) == 0 {
			return nil, nil
		}
		return take(values), nil
	})
	slices.Sort(taken)
	return taken, err
}

// valuesOrCodes returns a copy of a column's numbers, or the codes of its text.
func valuesOrCodes(column *table.Column, missingText float64) []float64 {
	if column.Kind != table.Text {
		return table.ReadAll(column.Numbers)
	}
	return lists.Map(column.Codes, func(code int32) float64 {
		if code == 0 {
			return missingText
		}
		return float64(code)
	})
}

// distinct returns the least and the greatest of some values, and then each once, until they exceed mostLevels.
func (v variable) distinct(values []float64) []float64 {
	var seen numbering
	least, most := vec.Range(values)
	found, limit := []float64{least, most}, 2+v.mostLevels()
	for i := 0; i < len(values) && len(found) <= limit; i++ {
		if seen.get(values[i]) == 0 {
			seen.set(values[i], 1)
			found = append(found, values[i])
		}
	}
	return found
}

// mostLevels is the most distinct values that the variable can have and still be compared level by level.
func (v variable) mostLevels() int {
	switch {
	case v.Kind != table.Number:
		return max(2, len(v.Levels)+1)
	case v.Use.Smoothly:
		return fewValues
	}
	return v.Use.Levels // factor(k) has a level for each value, but cut(x, 3) has not
}

// hasSlope is false for an indicator, which cannot move by less than the whole step from 0 to 1.
func (v variable) hasSlope() bool {
	return v.Kind == table.Number && v.Use.Smoothly && !v.isIndicator()
}

func (v variable) isIndicator() bool { return v.Len() == 2 && v.least == 0 && v.most == 1 }

// A setting is one value of a variable.
type setting struct {
	label  string
	number float64 // NaN for text
}

// levels returns the values that the fitted rows have, in order, or nil if there are too many to compare.
func (v variable) levels() (settings []setting) {
	if v.Len() > v.mostLevels() {
		return nil
	}
	text := v.AsText()
	first := make([]int, 1+len(text.Levels))
	for row, code := range text.Codes {
		first[code] = row + 1
	}
	for level, label := range text.Levels {
		if row := first[level+1] - 1; row >= 0 && v.Kind == table.Text {
			settings = append(settings, setting{label, math.NaN()})
		} else if row >= 0 {
			settings = append(settings, setting{label, v.Numbers.At(row)})
		}
	}
	if v.Kind == table.Text && v.Use.Smoothly && v.Doubt != nil {
		return nil
	}
	place := map[string]int{}
	for i, label := range v.order {
		place[label] = i - len(v.order)
	}
	if len(v.order) == len(settings) && !v.hasSlope() {
		slices.SortStableFunc(settings, func(a, b setting) int { return place[a.label] - place[b.label] })
	}
	return settings
}

// spread returns evenly spaced values over the range of the fitted rows.
func (v variable) spread(n int) []setting {
	settings := make([]setting, n)
	for i := range settings {
		settings[i] = numberSetting(min(v.most, v.least+(v.most-v.least)*float64(i)/float64(n-1)))
	}
	return slices.Compact(settings)
}

func numberSetting(x float64) setting { return setting{strconv.FormatFloat(x, 'g', 6, 64), x} }

// setTo returns the column with one value in every row.
func (v variable) setTo(s setting, rows int) *table.Column {
	column := &table.Column{Name: v.Name, Kind: v.Kind}
	if v.Kind == table.Text {
		column.Codes, column.Levels = slices.Repeat([]int32{1}, rows), []string{s.label}
	} else {
		column.Numbers = numbers.Constant{Value: s.number, Rows: rows}
	}
	return column
}

// columnOf returns the column with a row for each of some values.
func (v variable) columnOf(settings []setting) *table.Column {
	column := &table.Column{Name: v.Name, Kind: v.Kind}
	if v.Kind != table.Text {
		column.Numbers = table.Floats(lists.Map(settings, func(s setting) float64 { return s.number }))
		return column
	}
	codes := map[string]int32{}
	for _, s := range settings {
		if codes[s.label] == 0 {
			column.Levels = append(column.Levels, s.label)
			codes[s.label] = int32(len(column.Levels))
		}
		column.Codes = append(column.Codes, codes[s.label])
	}
	return column
}

// settingOf reads a value that a user gave for the variable: a label, or a number or date that may be spelt as text.
func (v variable) settingOf(value any) (setting, error) {
	record, err := table.FromRecords(map[string]any{v.Name: value})
	if err != nil {
		return setting{}, err
	}
	given, err := record.Column(v.Name)
	if err != nil {
		return setting{}, err
	}
	labels := given.AsText().Levels
	if len(labels) == 0 {
		return setting{}, fmt.Errorf("the value for %q is missing; give a number or a label", v.Name)
	}
	if v.Kind == table.Text {
		if !slices.Contains(v.Levels, labels[0]) {
			return setting{}, fmt.Errorf("%q has no level %q; it has %s",
				v.Name, labels[0], display.Some(quoted(v.Levels)))
		}
		return setting{labels[0], math.NaN()}, nil
	}
	if truth, err := strconv.ParseBool(labels[0]); err == nil && v.Kind == table.Boolean {
		return setting{labels[0], float64(numbers.Bit(truth))}, nil
	}
	read, err := record.NumbersOf(v.Name)
	if err != nil && v.Days {
		read, err = record.DaysOf(v.Name, "")
	}
	if err != nil || !isFinite(read.At(0)) {
		return setting{}, fmt.Errorf("%q holds numbers, and %q is not a finite one; "+
			"for several values, use By (--by) or a grid (--over)", v.Name, labels[0])
	}
	return setting{labels[0], read.At(0)}, nil
}

// perturbed returns the variable's values a step higher and a step lower, and the inverse of the gap in each row.
// A column with no negative value is kept that way, since the formula may take its log or root.
func (v variable) perturbed(values table.Numbers, step float64) (higher, lower *table.Column, inverseGaps []float64) {
	up := table.ReadAll(values)
	down := make([]float64, len(up))
	inverseGaps = make([]float64, len(up))
	for row, x := range up {
		h := max(step, minRelativeStep*math.Abs(x))
		if v.least >= 0 && x > 0 {
			h = min(h, maxRelativeStep*x)
		}
		up[row], down[row] = x+h, x-h
		if v.least == 0 && x == 0 {
			down[row] = 0
		}
		if gap := up[row] - down[row]; gap > 0 { // else the value is missing, and has no slope
			inverseGaps[row] = 1 / gap
		}
	}
	return table.NumberColumn(v.Name, up), table.NumberColumn(v.Name, down), inverseGaps
}

// inputColumn returns a column of the training rows as the formula read it. In any other column,
// long integers are labels.
func (m *Model) inputColumn(t *table.Table, name string) (*table.Column, error) {
	var isLabels bool
	if input := slices.Index(m.inputNames(), name); input >= 0 {
		isLabels = m.Inputs()[input].Kind == table.Text
	} else {
		t = t.Respelled([]string{name})
		whole, err := m.frame.table.Respelled([]string{name}).Column(name)
		isLabels = err == nil && whole.HasLongIntegers()
	}
	if isLabels {
		return t.Labels(name)
	}
	return t.Column(name)
}
