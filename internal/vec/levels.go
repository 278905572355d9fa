package vec

// A Quad has a number for each of four linear systems that are solved at once.
type Quad struct{ A, B, C, D float64 }

// QuadOf returns the quad with the elements of an array.
func QuadOf(v [4]float64) Quad { return Quad{v[0], v[1], v[2], v[3]} }

// Array undoes [QuadOf].
func (q Quad) Array() [4]float64 { return [4]float64{q.A, q.B, q.C, q.D} }

// Plus adds two quads.
func (q Quad) Plus(r Quad) Quad { return Quad{q.A + r.A, q.B + r.B, q.C + r.C, q.D + r.D} }

// Minus subtracts a quad.
func (q Quad) Minus(r Quad) Quad { return Quad{q.A - r.A, q.B - r.B, q.C - r.C, q.D - r.D} }

// Times multiplies each element by one number.
func (q Quad) Times(s float64) Quad { return Quad{s * q.A, s * q.B, s * q.C, s * q.D} }

// TimesEach multiplies element by element.
func (q Quad) TimesEach(r Quad) Quad { return Quad{q.A * r.A, q.B * r.B, q.C * r.C, q.D * r.D} }

// maxOtherFactors is the largest width for which Eliminate has a kernel.
const maxOtherFactors = 3

// LevelRows are rows in the order of the levels of one factor, with their levels of Width other factors.
type LevelRows struct {
	// Counts has each level's number of rows, and Reciprocals one over their total weight.
	Counts      []int32
	Reciprocals []float64
	// Each row has a weight, and Width elements of Others.
	Weights []float64
	Others  []int32
	Width   int
}

// Eliminate solves the normal equation of each level, given the effects x of the other factors' levels. It replaces
// the right-hand sides in own by the solutions, and adds each row's weighted η to the sums of its other levels.
// The counts and the other levels must be in range, which the assembly does not check.
func (r LevelRows) Eliminate(sums, own, x []Quad) {
	if eliminateKernel.enabled() && r.Width <= maxOtherFactors && len(r.Counts) > 0 {
		const weightSize = 8
		eliminateAsm(&sums[0].A, &own[0].A, &x[0].A,
			r.Reciprocals, r.Counts, r.Weights, r.Others, r.Width, weightSize)
		return
	}
	weights, others := r.Weights, r.Others
	for level, count := range r.Counts {
		for i, w := range weights[:count] {
			own[level] = own[level].Plus(sumAt(x, others[i*r.Width:][:r.Width]).Times(-w))
		}
		own[level] = own[level].Times(r.Reciprocals[level])
		for i, w := range weights[:count] {
			row := others[i*r.Width:][:r.Width]
			value := sumAt(x, row).Plus(own[level]).Times(w)
			for _, other := range row {
				sums[other] = sums[other].Plus(value)
			}
		}
		weights, others = weights[count:], others[int(count)*r.Width:]
	}
}

func sumAt(x []Quad, indexes []int32) (sum Quad) {
	for _, index := range indexes {
		sum = sum.Plus(x[index])
	}
	return sum
}
