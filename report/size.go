package report

import "github.com/goglm/goglm/glm"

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
	const (
		overhead        = 10  // of a row's link and mean, in cells
		integrationCost = 10  // A mixed model integrates over its random effects, in a refit and in each average.
		maxPasses       = 1e6 // more than any section needs, and far from overflow
	)
	classes, levels := max(1, len(m.Classes())), map[string]int{}
	for i, use := range m.Uses() {
		if use.Levels > 0 && !use.Smoothly {
			levels[m.Inputs()[i].Name] = use.Levels
		}
	}
	pass := float64(m.NumRows()) * float64(classes) * float64(overhead+len(m.Variables()))
	if _, err := m.Variances(); err == nil {
		pass *= integrationCost
	}
	return size{int(min(maxCells/max(pass, 1), maxPasses)), levels}
}

// afford takes up to limit variables, in order, as long as the budget of passes lasts. A factor costs one pass for each
// level, and a number costs perNumber. A factor with very many levels is always left out.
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
			taken = append(taken, name)
			s.passes -= cost
		}
	}
	return taken, left
}
