package formula

import (
	"math"
	"slices"
)

// A basis spreads one number over several columns.
type basis struct {
	width int
	fill  func(dst []float64, x float64)
}

// bases holds the functions that give a basis. It is filled in with forms.
var bases map[string]func(*compiler, *node) (*expr, *basis)

func (c *compiler) poly(n *node) (*expr, *basis) {
	args := match(n, 1, "x", "degree", "raw")
	x := c.number(args[0])
	degree := c.whole(args[1], "the degree of poly", 1, 1, maxPolyDegree)
	if c.flag(args[2], false) {
		return x, &basis{degree, func(dst []float64, x float64) {
			product := 1.0
			for j := range dst {
				product *= x
				dst[j] = product
			}
		}}
	}
	l := c.lesson(n)
	if l.Center == nil && c.training != nil {
		s := c.sample(x)
		if distinct := len(s.distinct(degree + 1)); distinct <= degree {
			fail(n, "%s needs more than %d distinct values, but the fitted rows have %d; lower the degree", n.brief(), degree, distinct)
		}
		p := s.orthonormal(degree)
		c.recall(n, &l.Center, degree, func() []float64 { return p.centers })
		c.recall(n, &l.Scale, degree+1, func() []float64 { return p.scales })
	}
	needSaved(n, len(l.Center) == degree && len(l.Scale) == degree+1 && slices.Min(l.Scale) > 0)
	return x, &basis{degree, polynomials{l.Center, l.Scale}.fill}
}

// polynomials are orthonormal ones, given by their three-term recurrence:
// p₀ = 1/s₀ and pⱼ₊₁ = ((x − cⱼ)pⱼ − sⱼpⱼ₋₁)/sⱼ₊₁.
type polynomials struct{ centers, scales []float64 }

// fill sets dst to p₁(x), p₂(x) and so on.
func (p polynomials) fill(dst []float64, x float64) {
	previous, current := 0.0, 1/p.scales[0]
	for j := range dst {
		previous, current = current, p.unscaled(j, x, current, previous)/p.scales[j+1]
		dst[j] = current
	}
}

func (p polynomials) unscaled(j int, x, current, previous float64) float64 {
	return (x-p.centers[j])*current - p.scales[j]*previous
}

// orthonormal finds the polynomials of a sample by Stieltjes's procedure.
func (s sample) orthonormal(degree int) polynomials {
	p := polynomials{scales: []float64{math.Sqrt(s.count())}}
	mean := s.mean()
	for j := range degree {
		p.centers = append(p.centers, mean+s.total(func(x float64) float64 {
			current, _ := p.at(j, x)
			return (x - mean) * current * current
		}))
		p.scales = append(p.scales, math.Sqrt(s.total(func(x float64) float64 {
			current, previous := p.at(j, x)
			return power(p.unscaled(j, x, current, previous), 2)
		})))
	}
	return p
}

// at returns pⱼ(x) and pⱼ₋₁(x).
func (p polynomials) at(j int, x float64) (current, previous float64) {
	current = 1 / p.scales[0]
	for i := range j {
		previous, current = current, p.unscaled(i, x, current, previous)/p.scales[i+1]
	}
	return current, previous
}
