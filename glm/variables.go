package glm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/suggest"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A variable is a column of the training rows whose effect can be studied.
type variable struct {
	*table.Column
	Use   formula.Use
	omit  []int
	order []string // of its levels in the model, if it is a factor there
}

// fewValues is the most distinct values of a number with a slope that a grid takes as they are.
const fewValues = 25

// Uses says how the terms use each of [Model.Inputs].
func (m *Model) Uses() []formula.Use { return m.est.Bound.Uses() }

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

func (m *Model) variable(name string) (variable, error) {
	if names := m.Variables(); !slices.Contains(names, name) {
		if nearest, ok := suggest.Nearest(name, names); ok {
			return variable{}, fmt.Errorf("the model has no variable %q: did you mean %q?", name, nearest)
		}
		return variable{}, fmt.Errorf("the model has no variable %q: it has %s", name, display.Some(quoted(names)))
	}
	column, err := m.sample.table.Column(name)
	use := m.Uses()[slices.IndexFunc(m.Inputs(), func(input formula.Input) bool { return input.Name == name })]
	return variable{column, use, m.sample.data.Omit, m.est.Bound.LevelsOf(name)}, err
}

func (v variable) hasSlope() bool { return v.Kind == table.Number && v.Use.Smoothly }

// fitted returns the values of the fitted rows that are not missing.
func (v variable) fitted() (values []float64) {
	all := table.ReadAll(v.Numbers)
	values = all[:0]
	design.EachRow(0, len(all), v.omit, func(row int) {
		if !math.IsNaN(all[row]) {
			values = append(values, all[row])
		}
	})
	return values
}

// A setting is one value of a variable.
type setting struct {
	label  string
	number float64 // NaN for text
}

// levels returns the values that the fitted rows have, in order, or nil if there are too many to compare.
func (v variable) levels() (settings []setting) {
	most := fewValues
	if !v.Use.Smoothly { // factor(k) has a level for each value, but cut(x, 3) has not
		most = v.Use.Levels
	}
	if v.Kind == table.Number && hasMoreValues(v.fitted(), most) {
		return nil
	}
	text := v.AsText()
	first := make([]int, 1+len(text.Levels))
	design.EachRow(0, len(text.Codes), v.omit, func(row int) { first[text.Codes[row]] = row + 1 })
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

func hasMoreValues(values []float64, most int) bool {
	distinct := map[float64]bool{}
	return slices.ContainsFunc(values, func(x float64) bool {
		distinct[x] = true
		return len(distinct) > most
	})
}

// spread returns evenly spaced values over the range of the fitted rows.
func (v variable) spread(n int) []setting {
	least, most := vec.Range(v.fitted())
	settings := make([]setting, n)
	for i := range settings {
		settings[i] = numberSetting(min(most, least+(most-least)*float64(i)/float64(n-1)))
	}
	return slices.Compact(settings)
}

func numberSetting(x float64) setting { return setting{strconv.FormatFloat(x, 'g', 6, 64), x} }

// setTo returns the column with one value in every row.
func (v variable) setTo(s setting) *table.Column {
	column := &table.Column{Name: v.Name, Kind: v.Kind}
	if v.Kind == table.Text {
		column.Codes, column.Levels = slices.Repeat([]int32{1}, v.Len()), []string{s.label}
	} else {
		column.Numbers = table.Floats(slices.Repeat([]float64{s.number}, v.Len()))
	}
	return column
}

// step returns a change in the variable that is small beside the spread of most rows.
func (v variable) step() (step, least float64) {
	values := v.fitted()
	least, most := vec.Range(values)
	var sample []float64
	for some := range slices.Chunk(values, 1+len(values)/500) {
		sample = append(sample, some[0])
	}
	slices.Sort(sample)
	return 1e-5 * cmp.Or(sample[len(sample)*3/4]-sample[len(sample)/4], most-least, math.Abs(most), 1), least
}

// nudged returns the column a step higher and a step lower, and one over the gap
// in each row. A column whose least value is not negative stays so, for its log or root.
func (v variable) nudged(step, least float64) (higher, lower *table.Column, inverseGaps []float64) {
	up, down, inverseGaps := table.ReadAll(v.Numbers), make([]float64, v.Len()), make([]float64, v.Len())
	for row, x := range up {
		h := max(step, 1e-11*math.Abs(x))
		if least >= 0 && x > 0 {
			h = min(h, 1e-3*x)
		}
		if up[row], down[row] = x+h, x-h; least == 0 && x == 0 {
			down[row] = 0
		}
		if gap := up[row] - down[row]; gap > 0 { // else the value is missing, and has no slope
			inverseGaps[row] = 1 / gap
		}
	}
	return table.NumberColumn(v.Name, up), table.NumberColumn(v.Name, down), inverseGaps
}
