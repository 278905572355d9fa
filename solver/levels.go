package solver

import (
	"math"
	"slices"

	"github.com/goglm/goglm/design"
)

// separateLevels finds, before any fitting, the commonest separation: a level
// of a factor whose responses all lie on one bound. A level with a column of
// its own needs no search, so thousands of them cost no more than one.
func (f *fit) separateLevels() error {
	r := f.runoff()
	if !r.possible() {
		return nil
	}
	var suspects []int
	// Leaving out one factor's rows can leave a level of another on the opposite bound.
	for again := true; again; {
		again, suspects = false, nil
		for _, g := range f.X.Groups {
			if g.Slope != nil {
				continue
			}
			sides := f.pureCells(g, r)
			if sides == nil {
				continue
			}
			direction, limits := make([]float64, f.x.Columns()), map[int]float64{}
			owned := func(cell int32) bool { return g.Columns[cell] >= 0 && !f.skip[g.Columns[cell]] }
			rows := f.rowsWhere(func(row int) bool { return sides[g.Codes[row]] != 0 })
			suspects = design.Union(suspects, slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return owned(g.Codes[row]) }))
			rows = slices.DeleteFunc(rows, func(row int) bool { return !owned(g.Codes[row]) })
			for cell, side := range sides {
				if column := g.Columns[cell]; side != 0 && owned(int32(cell)) {
					direction[column], limits[column], f.skip[column] = float64(side), math.Inf(side), true
				}
			}
			if len(rows) > 0 {
				f.addSeparation(rows, design.SparseOf(direction), limits)
				f.x, again = f.x.Omitting(rows), true
			}
		}
	}
	if err := f.checkRowsRemain(); err != nil {
		return err
	}
	if f.reduced && f.separation != nil {
		if err := f.dropUndetermined(); err != nil {
			return err
		}
	}
	if len(suspects) > 0 && !f.reduced {
		if _, err := f.reduce(); err != nil {
			return err
		}
		return f.separateLevels()
	}
	_, err := f.separateAmong(suspects)
	return err
}

// pureCells returns the side on which each cell's responses all lie, or nil if no cell has one.
func (f *fit) pureCells(g design.Group, r runoff) []int {
	const below, above, mixed = 1, 2, 3
	seen, undecided := make([]uint8, len(g.Columns)), len(g.Columns)-1
	omit := f.x.Omitted()
	for row, code := range g.Codes {
		if seen[code] == mixed {
			continue
		}
		for len(omit) > 0 && omit[0] < row {
			omit = omit[1:]
		}
		if len(omit) > 0 && omit[0] == row {
			continue
		}
		if seen[code] |= [...]uint8{below, mixed, above}[1+r.side(f.Y[row])]; seen[code] == mixed {
			if undecided--; undecided == 0 && seen[0] == 0 {
				return nil
			}
		}
	}
	if !slices.Contains(seen, below) && !slices.Contains(seen, above) {
		return nil
	}
	sides := make([]int, len(seen))
	for cell, flags := range seen {
		sides[cell] = [...]int{below: -1, above: 1, mixed: 0}[flags]
	}
	return sides
}

// dropUndetermined leaves out the columns that only separated rows could tell apart.
func (f *fit) dropUndetermined() error {
	x, aliases, err := f.x.Reduce(f.ctx, f.skip)
	if err != nil {
		return err
	}
	f.x = x
	for _, a := range aliases {
		f.skip[a.Column], f.separation.Nulls = true, append(f.separation.Nulls, a.Null)
		for _, e := range a.Null {
			if _, known := f.separation.Limits[e.Column]; !known {
				f.separation.Limits[e.Column] = math.NaN()
			}
		}
	}
	return nil
}
