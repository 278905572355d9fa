// Package study draws small, hard GLM problems and checks answers to them by
// arithmetic that shares nothing with the solver.
package study

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Problem is a model with its data.
type Problem struct {
	Seed         int
	Family, Link string
	Y, Weights   []float64
	Offset       []float64
	Numbers      [][]float64
	Levels       []int // of a factor, from 0 and all in use; nil if there is none
	Classes      int   // of a multinomial or ordinal response, and otherwise zero
	Firth        bool

	parameter float64 // θ or the Tweedie power, at which the likelihood is taken
}

var pairs = func() (all [][2]string) {
	binary := []string{"logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"}
	counts := []string{"log", "identity", "sqrt"}
	for _, f := range []struct {
		name  string
		links []string
	}{
		{"gaussian", []string{"identity", "log", "inverse"}},
		{"binomial", binary}, {"quasibinomial", binary[:3]}, {"poisson", counts}, {"quasipoisson", counts},
		{"gamma", []string{"inverse", "log", "identity", "power(0.25)"}},
		{"inverse-gaussian", []string{"inverse-squared", "inverse", "log", "identity"}},
	} {
		for _, link := range f.links {
			all = append(all, [2]string{f.name, link})
		}
	}
	return all
}()

// Draw returns the problem with a number. The same number always gives the same problem.
func Draw(seed int) *Problem {
	rng := rand.New(rand.NewPCG(uint64(seed), 2027))
	p := &Problem{Seed: seed, Family: pairs[seed%len(pairs)][0], Link: pairs[seed%len(pairs)][1]}
	n := 12 + rng.IntN(70)
	strength := []float64{0.3, 0.7, 1.5, 4}[rng.IntN(4)]
	if p.Family != "binomial" && p.Family != "quasibinomial" {
		strength /= 3
	}
	signal := make([]float64, n)
	for range 1 + rng.IntN(4) {
		p.Numbers = append(p.Numbers, drawColumn(rng, signal, strength))
	}
	if levels := rng.IntN(5); levels >= 2 {
		effects := []float64{0, rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		for i := range n {
			level := int(float64(levels) * math.Pow(rng.Float64(), 2))
			if i < levels {
				level = i
			}
			p.Levels = append(p.Levels, level)
			signal[i] += strength * effects[level]
		}
	}
	spread, heavy := []float64{0, 0, 1, 3}[rng.IntN(4)], []float64{1, 1, 1, 1e4}[rng.IntN(4)]
	exposed := p.Link == "log" && rng.IntN(3) == 0
	centre, units, noise := rng.NormFloat64(), math.Pow(10, float64(rng.IntN(3)*(rng.IntN(9)-4))), 0.1+rng.Float64()
	for _, s := range signal {
		offset := 0.0
		if exposed {
			offset = -rng.Float64()
		}
		p.Offset = append(p.Offset, offset)
		p.Weights = append(p.Weights, math.Ceil(heavy*math.Exp(spread*rng.NormFloat64())))
		p.Y = append(p.Y, p.drawResponse(rng, centre+s+offset, units, noise))
	}
	return p
}

// drawColumn adds a column's effect to the signal, and returns it in awkward units.
func drawColumn(rng *rand.Rand, signal []float64, strength float64) []float64 {
	kind, slope := rng.IntN(5), strength*rng.NormFloat64()
	scale, shift := 1.0, 0.0
	if rng.IntN(3) == 0 {
		scale = math.Exp2(float64(rng.IntN(67) - 33)) // up to 1e±10, and ties stay ties
	}
	if rng.IntN(4) == 0 {
		shift = math.Round(math.Pow(10, 1+4*rng.Float64()))
	}
	column := make([]float64, len(signal))
	for i := range column {
		x := rng.NormFloat64()
		switch kind {
		case 0: // ties
			x = math.Round(x)
		case 1: // far outliers
			x /= math.Abs(rng.NormFloat64())
		case 2: // a rare dummy
			x = math.Floor(rng.Float64() + 0.2)
		}
		signal[i] += slope * max(-4, min(x, 4))
		column[i] = (x + shift) * scale
	}
	return column
}

// drawResponse ignores the link, so most models are a little wrong, as real ones are.
func (p *Problem) drawResponse(rng *rand.Rand, signal, units, noise float64) float64 {
	switch p.Family {
	case "gaussian":
		if p.Link == "identity" {
			return units * (signal + noise*rng.NormFloat64())
		}
		return units * (1 + math.Exp(signal) + noise*rng.NormFloat64()/2)
	case "binomial", "quasibinomial":
		return math.Floor(rng.Float64() + 1/(1+math.Exp(-signal)))
	case "poisson", "quasipoisson":
		return distuv.Poisson{Lambda: math.Exp(signal), Src: rng}.Rand()
	}
	return units * math.Exp(signal+noise*rng.NormFloat64())
}

// X returns the model matrix: the intercept, the numbers, and the factor's dummies.
func (p *Problem) X() *mat.Dense {
	dummies := 0
	for _, level := range p.Levels {
		dummies = max(dummies, level)
	}
	x := mat.NewDense(len(p.Y), 1+len(p.Numbers)+dummies, nil)
	for i := range p.Y {
		x.Set(i, 0, 1)
		for j, column := range p.Numbers {
			x.Set(i, 1+j, column[i])
		}
		if p.Levels != nil && p.Levels[i] > 0 {
			x.Set(i, len(p.Numbers)+p.Levels[i], 1)
		}
	}
	return x
}

// withRows returns the problem with the given rows, which may repeat.
func (p *Problem) withRows(rows []int) *Problem {
	q := *p
	q.Y, q.Weights, q.Offset = pick(p.Y, rows), pick(p.Weights, rows), pick(p.Offset, rows)
	q.Levels, q.Numbers = pick(p.Levels, rows), nil
	for _, column := range p.Numbers {
		q.Numbers = append(q.Numbers, pick(column, rows))
	}
	return &q
}

func pick[T any](values []T, rows []int) (picked []T) {
	if values == nil {
		return nil
	}
	for _, row := range rows {
		picked = append(picked, values[row])
	}
	return picked
}

func (p *Problem) String() string {
	if p.Firth {
		return fmt.Sprintf("problem %d (%s, %s, Firth)", p.Seed, p.Family, p.Link)
	}
	return fmt.Sprintf("problem %d (%s, %s)", p.Seed, p.Family, p.Link)
}
