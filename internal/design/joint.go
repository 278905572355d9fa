package design

import (
	"cmp"
	"slices"

	"github.com/goglm/goglm/internal/vec"
)

// With several small factors, a pass spends most of its time adding each row to a table for every factor and every
// pair of factors. Joining factors cuts that down: a row is added once to their joint table, whose margins are taken
// after the pass. Six factors of 4 to 100 levels then need 6 tables for their pairs, and not 15.

const (
	// maxJointSize is the most numbers in a joint table, so that several stay in the second-level cache.
	maxJointSize = 1 << 14
	// rowsPerJointCell is how many rows it takes to repay clearing a cell and adding it to the margins.
	rowsPerJointCell = 16
)

// A joint is some groups without slopes, whose combinations of cells are numbered with the last group varying fastest.
type joint struct {
	groups []int // in decreasing order
	sizes  []int // their numbers of cells
	cells  int
	// These are the places of its tables in the sums.
	scoreAt, gramAt int
	// pairs lists the pairs of groups whose cross-tables come from this joint, with the later group first.
	pairs [][2]int
}

// A jointPlan says which products come from joint tables.
type jointPlan struct {
	// singles serve for Xβ, Xᵀr and the products with the dense columns. No group is in two of them.
	singles  []joint
	inSingle []bool
	// crossed serve for the products of two groups.
	crossed   []joint
	inCrossed [][]bool // like [places.pairAt]
}

func (j *jointPlan) hasGroup(k int) bool   { return j.inSingle != nil && j.inSingle[k] }
func (j *jointPlan) hasPair(k, l int) bool { return j.inCrossed != nil && j.inCrossed[k][l] }

// Joined returns the matrix in the form that is quickest for one sweep over many rows. Its sums and its
// [Coefficients] may be far longer, and serve only for that form.
func (m *Matrix) Joined() *Matrix {
	limit := min(maxJointSize, m.spec.Rows/m.every/rowsPerJointCell)
	if len(m.groups) < 2 || m.data.Parts != nil || m.inSingle != nil || limit < BlockRows {
		return m
	}
	p := *m.plan
	var plain []int // largest first
	for k, g := range p.groups {
		if g.Slope == nil && !g.Absorbed {
			plain = append(plain, k)
		}
	}
	slices.SortStableFunc(plain, func(a, b int) int { return cmp.Compare(p.cellsOf(b), p.cellsOf(a)) })
	p.joinSingles(plain, min(limit, 2*maxJointSize/max(1, p.crossWidth)))
	p.joinPairs(plain, limit)
	joined := *m
	joined.plan = &p
	return &joined
}

func (p *plan) cellsOf(group int) int { return len(p.groups[group].Columns) }

func (p *plan) newJoint(groups []int) joint {
	j := joint{groups: slices.Sorted(slices.Values(groups)), cells: 1}
	slices.Reverse(j.groups)
	for _, k := range j.groups {
		j.sizes = append(j.sizes, p.cellsOf(k))
		j.cells *= p.cellsOf(k)
	}
	return j
}

// joinSingles packs groups into joints by first-fit decreasing.
func (p *plan) joinSingles(rest []int, limit int) {
	p.inSingle = make([]bool, len(p.groups))
	for len(rest) > 0 {
		members, cells := rest[:1:1], p.cellsOf(rest[0])
		var left []int
		for _, k := range rest[1:] {
			if cells*p.cellsOf(k) <= limit {
				members = append(members, k)
				cells *= p.cellsOf(k)
			} else {
				left = append(left, k)
			}
		}
		rest = left
		if len(members) == 1 {
			continue
		}
		j := p.newJoint(members)
		j.scoreAt, j.gramAt = p.scoreSize, p.gramSize
		p.scoreSize += j.cells
		p.gramSize += j.cells * p.crossWidth
		p.singles = append(p.singles, j)
		for _, k := range members {
			p.inSingle[k] = true
		}
	}
}

// joinPairs covers the pairs of groups greedily. A pair that is not yet covered takes in, one by one, the group that
// covers most others with it.
func (p *plan) joinPairs(plain []int, limit int) {
	p.inCrossed = make([][]bool, len(p.groups))
	for k := range p.groups {
		p.inCrossed[k] = make([]bool, k+1)
	}
	for i, a := range plain {
		for _, b := range plain[i+1:] {
			if !p.needsTable(a, b) {
				continue
			}
			if members := p.extend([]int{a, b}, plain, limit); len(members) > 2 {
				p.addCrossed(p.newJoint(members))
			}
		}
	}
}

// needsTable reports whether the cross-table of two different groups is still to be summed on its own.
func (p *plan) needsTable(a, b int) bool {
	k, l := max(a, b), min(a, b)
	return p.pairAt[k][l] >= 0 && !p.inCrossed[k][l] && p.nestings[k][l] == nil
}

func (p *plan) extend(members, candidates []int, limit int) []int {
	cells := p.cellsOf(members[0]) * p.cellsOf(members[1])
	for {
		best, most := -1, 0
		for _, k := range candidates {
			if cells*p.cellsOf(k) > limit || slices.Contains(members, k) {
				continue
			}
			covered := 0
			for _, member := range members {
				if p.needsTable(k, member) {
					covered++
				}
			}
			if covered > most {
				best, most = k, covered
			}
		}
		if best < 0 {
			return members
		}
		members = append(members, best)
		cells *= p.cellsOf(best)
	}
}

func (p *plan) addCrossed(j joint) {
	for i, k := range j.groups {
		for _, l := range j.groups[i+1:] {
			if p.needsTable(k, l) {
				p.inCrossed[k][l] = true
				j.pairs = append(j.pairs, [2]int{k, l})
			}
		}
	}
	j.gramAt = p.gramSize
	p.gramSize += j.cells
	p.crossed = append(p.crossed, j)
}

// join sets dst to the joint cell of each row of the block.
func (b *Block) join(dst []int32, j *joint) []int32 {
	codes := b.codes(j.groups[0])
	for i, k := range j.groups[1:] {
		vec.JoinCodes(dst[:b.Len], codes, b.codes(k), j.sizes[i+1])
		codes = dst[:b.Len]
	}
	return codes
}

// effects returns the sum, for each joint cell, of the effects of the groups' own cells.
func (j *joint) effects(byGroup [][]float64) []float64 {
	sums := []float64{0}
	for _, k := range j.groups {
		own := byGroup[k]
		finer := make([]float64, len(sums)*len(own))
		for cell, sum := range sums {
			vec.Shift(finer[cell*len(own):][:len(own)], own, -sum)
		}
		sums = finer
	}
	return sums
}

// addMargin sums a joint table, which has width numbers a cell, over all groups but some, and adds that to dst.
func (j *joint) addMargin(dst, table []float64, width int, kept ...int) {
	table = table[:j.cells*width]
	step := len(table) // between the cells of a group
	for i, k := range j.groups {
		step /= j.sizes[i]
		if !slices.Contains(kept, k) {
			table = sumOver(table, j.sizes[i], step)
		}
	}
	vec.AddScaled(dst[:len(table)], dst, 1, table)
}

// sumOver sums an array over the dimension that has a size and a step between its elements.
func sumOver(array []float64, size, step int) []float64 {
	sums := make([]float64, len(array)/size)
	for from := 0; from < len(sums); from += step {
		own := sums[from:][:step]
		for i := range size {
			for n, value := range array[from*size+i*step:][:step] {
				own[n] += value
			}
		}
	}
	return sums
}

// scoreByGroup returns a sweep's Xᵀr with the margins of its joint tables in the places of their groups.
func (p *plan) scoreByGroup(sum []float64) []float64 {
	if p.singles == nil {
		return sum
	}
	byGroup := slices.Clone(sum[:p.singles[0].scoreAt])
	for _, j := range p.singles {
		for _, k := range j.groups {
			j.addMargin(byGroup[p.scoreAt[k]:], sum[j.scoreAt:], 1, k)
		}
	}
	return byGroup
}

// gramByGroup does the same for XᵀWX.
func (p *plan) gramByGroup(sum []float64) []float64 {
	joints := slices.Concat(p.singles, p.crossed)
	if joints == nil {
		return sum
	}
	byGroup := slices.Clone(sum[:joints[0].gramAt])
	for _, j := range p.singles {
		for _, k := range j.groups {
			j.addMargin(byGroup[p.crossAt[k]:], sum[j.gramAt:], p.crossWidth, k)
		}
	}
	for _, j := range p.crossed {
		for _, pair := range j.pairs {
			j.addMargin(byGroup[p.pairAt[pair[0]][pair[1]]:], sum[j.gramAt:], 1, pair[:]...)
		}
	}
	return byGroup
}
