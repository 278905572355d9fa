package smooth

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/vec"
)

// MinKnots is the fewest knots of a spline that can bend.
const MinKnots = 3

// Quantiles returns k evenly spaced quantiles, of R's type 7, of some sorted values.
func Quantiles(sorted []float64, k int) []float64 {
	quantiles := make([]float64, k)
	for j := range quantiles {
		rank := float64(j) * float64(len(sorted)-1) / float64(k-1)
		below := int(rank)
		quantiles[j] = sorted[below]
		if share := rank - float64(below); share > 0 {
			quantiles[j] += share * (sorted[below+1] - sorted[below])
		}
	}
	return quantiles
}

// An interpolation ties a cubic spline's values v at its knots to its second derivatives m there. Its first derivative
// is continuous if Bm = Dv, and its roughness ∫f″² is mᵀBm (Green and Silverman 1994, section 2.1).
type interpolation struct {
	d *mat.Dense
	b mat.Cholesky
	// values counts the free values: a periodic spline has the same at both ends. firstBent is the first knot with an
	// element of m: a natural spline is straight at both ends.
	values, firstBent int
}

func newInterpolation(knots []float64, periodic bool) (*interpolation, error) {
	in, bent := &interpolation{values: len(knots), firstBent: 1}, len(knots)-2
	if periodic {
		in.values, in.firstBent, bent = len(knots)-1, 0, len(knots)-1
	}
	in.d = mat.NewDense(bent, in.values, nil)
	b := mat.NewSymDense(bent, nil)
	for i := range len(knots) - 1 {
		width, ends := knots[i+1]-knots[i], [2]int{i, (i + 1) % in.values}
		for side, end := range ends {
			row, other := end-in.firstBent, ends[1-side]
			if row < 0 || row >= bent {
				continue
			}
			in.d.Set(row, end, in.d.At(row, end)-1/width)
			in.d.Set(row, other, in.d.At(row, other)+1/width)
			b.SetSym(row, row, b.At(row, row)+width/3)
			if column := other - in.firstBent; column >= 0 && column < row {
				b.SetSym(row, column, b.At(row, column)+width/6)
			}
		}
	}
	if !vec.Finite(in.d.RawMatrix().Data) || !in.b.Factorize(b) {
		return nil, ErrInvalid
	}
	return in, nil
}

// curvatures returns the second derivative at each knot of the spline with some values.
func (in *interpolation) curvatures(values []float64) []float64 {
	var differences, solved mat.VecDense
	differences.MulVec(in.d, mat.NewVecDense(in.values, values[:in.values]))
	_ = in.b.SolveVecTo(&solved, &differences) // B is diagonally dominant, whatever its condition number.
	all := make([]float64, len(values))
	copy(all[in.firstBent:], solved.RawVector().Data)
	all[len(all)-1] = all[0]
	return all
}

// LearnCubic returns the state of the natural or periodic cubic splines on some increasing knots. Their values at the
// knots are orthogonal, and orthogonal to a constant.
func LearnCubic(knots []float64, periodic bool) (*State, error) {
	in, err := newInterpolation(knots, periodic)
	if err != nil {
		return nil, err
	}
	// The penalty on the values is RᵀR for R = L⁻¹D, where B = LLᵀ. The singular vectors of R keep twice as many digits
	// as the eigenvectors of the penalty would, which matters where the knots are very unevenly spaced.
	var lower mat.TriDense
	var root mat.Dense
	in.b.LTo(&lower)
	_ = lower.SolveTo(&root, false, in.d) // as for B
	var svd mat.SVD
	if !svd.Factorize(&root, mat.SVDThinV) {
		return nil, ErrInvalid
	}
	var vectors mat.Dense
	svd.VTo(&vectors)
	state := &State{Knots: [][]float64{knots}}
	for j, singular := range svd.Values(nil)[:len(knots)-2] {
		values := mat.Col(nil, j, &vectors)
		if periodic {
			values = append(values, values[0])
		}
		state.add(values, singular*singular)
	}
	if !periodic {
		line := slices.Clone(knots)
		floats.AddConst(-floats.Sum(line)/float64(len(line)), line)
		floats.Scale(1/floats.Norm(line, 2), line)
		state.add(line, 0)
	}
	return state, nil
}

// Cubic returns the basis that [LearnCubic] learned.
func Cubic(state *State, periodic bool) (*Spline, error) {
	if !state.valid(1, 0) {
		return nil, ErrInvalid
	}
	in, err := newInterpolation(state.Knots[0], periodic)
	if err != nil || len(state.Functions) != in.values-1 {
		return nil, ErrInvalid
	}
	s := newSpline(state.Knots[0])
	s.periodic = periodic
	for j, v := range state.Functions {
		m := make([]float64, len(v))
		if state.Roughness[j] > 0 {
			m = in.curvatures(v)
		}
		s.add(func(i int, h float64) cubic {
			return cubic{v[i], (v[i+1]-v[i])/h - h*(2*m[i]+m[i+1])/6, m[i] / 2, (m[i+1] - m[i]) / (6 * h)}
		})
	}
	s.setRoughness(state.Roughness)
	return s.checked()
}

// constantValue is the value of the constant function whose values at a cubic spline's knots have a norm of one.
func (s *Spline) constantValue() float64 { return 1 / math.Sqrt(float64(s.Width()+1)) }
