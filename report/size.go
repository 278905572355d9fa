package report

import (
	"strings"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// maxCells is how many cells of data one section may visit: a few seconds' work. A
// count, unlike a clock, gives the same page on every machine.
const maxCells = 3e9

// A size says roughly what work on a model costs.
type size struct {
	// passes is how many passes over the rows a section can afford.
	passes int
	// levels has the number of levels of each variable that is a factor.
	levels map[string]int
}

func sizeOf(m *glm.Model) size {
	const overhead = 10 // of a row's link and mean, in cells
	rows, classes := m.NumObs(), 1
	if m.Family().IsCategorical() {
		classes = len(m.ResponseLevels())
	} else if fitted, err := m.Fitted(); err == nil {
		rows = len(fitted) // a frequency costs nothing
	}
	pass := float64(rows) * float64(classes) * float64(overhead+len(m.Variables()))
	return size{int(min(maxCells/max(pass, 1), 1e6)), countLevels(m)}
}

// countLevels goes by the names of the coefficients, which is near enough for a cost.
func countLevels(m *glm.Model) map[string]int {
	columns := map[string]bool{}
	for _, name := range m.Names() {
		for column := range strings.SplitSeq(name, ":") {
			columns[column] = true
		}
	}
	for _, name := range m.Variables() {
		delete(columns, name) // the number x1 is no level of the factor x
	}
	levels := map[string]int{}
	for _, input := range m.Inputs() {
		for column := range columns {
			column = strings.ReplaceAll(column, "`", "")
			if input.Kind == table.Text && strings.HasPrefix(column, input.Name) || strings.Contains(column, "factor("+input.Name+")") {
				levels[input.Name] = max(levels[input.Name], 1) + 1
			}
		}
	}
	return levels
}

// afford takes up to limit variables, in order, while passes remain: one for each
// level of a factor, or so many for a number. A factor with many levels is left.
func (s size) afford(variables []string, perNumber, limit int) (taken, left []string) {
	const maxLevels = 60
	for _, name := range variables {
		cost, isFactor := s.levels[name]
		if !isFactor {
			cost = perNumber
		}
		if cost > min(s.passes, maxLevels) || len(taken) == limit {
			left = append(left, name)
		} else {
			taken, s.passes = append(taken, name), s.passes-cost
		}
	}
	return taken, left
}
