package basis

import "math"

// Powers returns the basis x, x², x³ and so on, up to a degree.
func Powers(degree int) Func {
	return func(dst []float64, stride int, x []float64) {
		for i, value := range x {
			product := 1.0
			for j := range degree {
				product *= value
				dst[j*stride+i] = product
			}
		}
	}
}

// Polynomials are orthonormal over a sample. They are given by their three-term recurrence, with
// centres c and scales s: p₀ = 1/s₀ and pⱼ₊₁ = ((x − cⱼ)pⱼ − sⱼpⱼ₋₁)/sⱼ₊₁.
type Polynomials struct{ Centers, Scales []float64 }

// Orthonormal finds the polynomials of a sample up to a degree, by Stieltjes's procedure. The sample has
// a size and a mean, and total adds up a function over its values, so it need not be in memory.
func Orthonormal(degree int, size, mean float64, total func(f func(x float64) float64) float64) Polynomials {
	p := Polynomials{Scales: []float64{math.Sqrt(size)}}
	for j := range degree {
		// The centre is Σ x·pⱼ². Summing about the mean keeps its digits when x is far from 0.
		shift := total(func(x float64) float64 {
			current, _ := p.at(j, x)
			return (x - mean) * current * current
		})
		p.Centers = append(p.Centers, mean+shift)
		sumOfSquares := total(func(x float64) float64 {
			current, previous := p.at(j, x)
			next := p.unscaledNext(j, x, current, previous)
			return next * next
		})
		p.Scales = append(p.Scales, math.Sqrt(sumOfSquares))
	}
	return p
}

// Fill is the [Func] of p₁, p₂ and so on.
func (p Polynomials) Fill(dst []float64, stride int, x []float64) {
	for i, value := range x {
		previous, current := 0.0, 1/p.Scales[0]
		for j := range p.Centers {
			previous, current = current, p.unscaledNext(j, value, current, previous)/p.Scales[j+1]
			dst[j*stride+i] = current
		}
	}
}

// unscaledNext returns sⱼ₊₁pⱼ₊₁(x), given pⱼ(x) and pⱼ₋₁(x).
func (p Polynomials) unscaledNext(j int, x, current, previous float64) float64 {
	return (x-p.Centers[j])*current - p.Scales[j]*previous
}

// at returns pⱼ(x) and pⱼ₋₁(x).
func (p Polynomials) at(j int, x float64) (current, previous float64) {
	current = 1 / p.Scales[0]
	for i := range j {
		previous, current = current, p.unscaledNext(i, x, current, previous)/p.Scales[i+1]
	}
	return current, previous
}
