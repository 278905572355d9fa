package separation

import (
	"context"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg"
)

// A level of a factor is pure if the same infinite η is best for all of its rows, as when it has no events.

// Side returns the sign of the infinite η that fits a response best, or zero if a finite one does.
// It is for a problem that is [Problem.byRow].
func (p *Problem) Side(y float64) int {
	switch m := p.response.Margin(y, 0); {
	case !m.Unbounded:
		return 0
	case m.Plus == 0:
		return 1
	}
	return -1
}

// PureLevels looks for pure levels. If some have a column of their own, it returns the proof for those of one factor,
// which needs no LP, so thousands cost no more than one. Call it again without their rows, since that can make the
// levels of another factor pure. At last it returns the rows of any other pure levels, such as a reference level, as
// candidates for [Problem.Decide].
func (p *Problem) PureLevels(ctx context.Context) (proof *Proof, candidates *design.RowSet, err error) {
	if !p.byRow() {
		return nil, nil, nil
	}
	sides, err := p.levelSides(ctx)
	if err != nil || !slices.ContainsFunc(sides, func(cells []int) bool { return cells != nil }) {
		return nil, nil, err
	}
	for group, cells := range sides {
		if proof, err := p.proveLevels(ctx, group, cells); proof != nil || err != nil {
			return proof, nil, err
		}
	}
	candidates, err = p.X.Where(ctx, func(part *design.Data, row int) bool {
		for group, cells := range sides {
			if cells != nil && cells[part.X.Groups[group].Codes[row]] != 0 {
				return true
			}
		}
		return false
	})
	return nil, candidates, err
}

// proveLevels returns the proof for the pure levels of one group that have a column, or nil if there are none.
func (p *Problem) proveLevels(ctx context.Context, group int, sides []int) (_ *Proof, err error) {
	columns := p.X.Spec().Groups[group].Columns
	referenceSide := p.referenceSide(columns, sides)
	proof := &Proof{Limits: map[int]float64{}}
	proven := make([]bool, len(sides))
	for cell, side := range sides {
		column := columns[cell]
		if side == 0 || column < 0 || p.skip[column] {
			continue
		}
		proven[cell] = true
		proof.Direction = append(proof.Direction, linalg.Entry{Column: column, Value: float64(side)})
		proof.Unidentified = append(proof.Unidentified, column)
		proof.Limits[column] = math.Inf(side)
		if side == referenceSide { // The coefficient is the difference of two like infinities.
			proof.Limits[column] = math.NaN()
		}
	}
	if proof.Direction == nil {
		return nil, nil
	}
	proof.Direction.Sorted()
	proof.Margins, err = p.X.Where(ctx, func(part *design.Data, row int) bool {
		return proven[part.X.Groups[group].Codes[row]]
	})
	if err != nil {
		return nil, err
	}
	proof.Rest = p.X.Omitting(proof.Margins)
	return proof, nil
}

// referenceSide returns the side of a factor's reference level, or zero if it has no such level or that is not pure.
func (p *Problem) referenceSide(columns, sides []int) int {
	if sides == nil || !p.X.Spec().Intercept || p.skip[0] {
		return 0
	}
	var references []int
	for cell, column := range columns {
		if cell > 0 && column < 0 {
			references = append(references, cell)
		}
	}
	if len(references) != 1 {
		return 0
	}
	return sides[references[0]]
}

// The responses that a level has been seen to have, as bits. A response with a finite best η counts as both.
const (
	seenBelow = 1
	seenAbove = 2
	seenBoth  = seenBelow | seenAbove
)

// levelSides returns, for each group of dummies, the side of each cell, or nil if no cell is pure.
func (p *Problem) levelSides(ctx context.Context) ([][]int, error) {
	groups := p.X.Spec().Groups
	places, size := make([]int, len(groups)), 0
	for k, g := range groups {
		places[k] = size
		if g.Slope == nil {
			size += 2 * len(g.Columns)
		}
	}
	if size == 0 {
		return nil, nil
	}
	// Over the parts, the maximum of each bit is its union.
	seen, err := p.X.Sum(ctx, size, size, func(part *design.Matrix, seen []float64) error {
		for k, g := range part.Spec().Groups {
			for cell, bits := range p.responsesSeen(part, g) {
				pair := seen[places[k]+2*cell:]
				pair[0] = max(pair[0], float64(bits&seenBelow))
				pair[1] = max(pair[1], float64(bits&seenAbove))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	sides := make([][]int, len(groups))
	for k, g := range groups {
		if g.Slope == nil {
			sides[k] = sidesOf(seen[places[k]:][:2*len(g.Columns)])
		}
	}
	return sides, nil
}

// sidesOf returns the side of each cell, given its two bits, or nil if no cell is pure.
func sidesOf(seen []float64) []int {
	sides := make([]int, len(seen)/2)
	for cell := range sides {
		sides[cell] = [...]int{seenBelow: -1, seenAbove: 1, seenBoth: 0}[int(seen[2*cell]+seen[2*cell+1])]
	}
	if !slices.ContainsFunc(sides, func(side int) bool { return side != 0 }) {
		return nil
	}
	return sides
}

// responsesSeen returns the bits of each cell of a group of dummies. It stops once no cell can be pure, which is soon
// in ordinary data.
func (p *Problem) responsesSeen(part *design.Matrix, g design.Group) []uint8 {
	if g.Slope != nil {
		return nil
	}
	seen := make([]uint8, len(g.Columns))
	undecided := len(g.Columns) - 1
	y, omitted := part.Data().Y, part.Omitted()
	for row, code := range g.Codes {
		if seen[code] == seenBoth {
			continue
		}
		for len(omitted) > 0 && omitted[0] < row {
			omitted = omitted[1:]
		}
		if len(omitted) > 0 && omitted[0] == row {
			continue
		}
		seen[code] |= [...]uint8{seenBelow, seenBoth, seenAbove}[1+p.Side(y[row])]
		if seen[code] == seenBoth {
			undecided--
		}
		if undecided == 0 && seen[0] == 0 { // Cell 0 is that of missing values, which is not counted.
			break
		}
	}
	return seen
}
