package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/goglm/goglm/benchmarks/reliability/responses"
	"github.com/goglm/goglm/glm"
)

// The true values in a simulation.
const (
	trueWithin  = 0.5 // the coefficient of x
	trueBetween = 0.3 // that of w
	trueStdDev  = 0.8 // of the intercepts
)

// A design is a balanced layout to simulate.
type design struct {
	response     responses.Response
	terms        string
	groups, rows int
}

var designs = []design{
	{responses.Gaussian, intercept, 8, 5},
	{responses.Gaussian, slope, 15, 8},
	{responses.Logistic, intercept, 40, 10},
	{responses.Poisson, slope, 40, 8},
}

func (d design) draw(r *rand.Rand) *problem {
	p := &problem{Formula: "y ~ x + w + " + d.terms, response: d.response, Columns: map[string][]float64{}}
	for g := range d.groups {
		own, ownSlope, w := trueStdDev*r.NormFloat64(), 0.0, r.NormFloat64()
		if d.terms == slope {
			ownSlope = trueStdDev / 2 * r.NormFloat64()
		}
		for range d.rows {
			x := r.NormFloat64()
			y := d.response.Draw(r, own+(trueWithin+ownSlope)*x+trueBetween*w)
			for name, value := range map[string]float64{"y": y, "x": x, "w": w, "g": float64(g), "h": 0} {
				p.Columns[name] = append(p.Columns[name], value)
			}
		}
	}
	return p
}

// covered reports whether the default intervals of the two slopes, and the profile interval of the intercepts'
// standard deviation, hold the true values. An error counts against them.
func covered(p *problem) (holds [3]bool) {
	m, err := p.fit()
	if err != nil {
		return holds
	}
	for k, truth := range []float64{trueWithin, trueBetween} {
		c := m.Coefficients()[1+k]
		holds[k] = c.Lower <= truth && truth <= c.Upper
	}
	if v, err := m.ProfileVariances(glm.DefaultLevel); err == nil {
		holds[2] = v.Effects[0].Lower <= trueStdDev && trueStdDev <= v.Effects[0].Upper
	}
	return holds
}

func simulate(replicates int) error {
	fmt.Println("\n| model | groups × rows | slope within groups | slope between groups | standard deviation |")
	fmt.Println("|---|--:|--:|--:|--:|")
	for k, d := range designs {
		var counts [3]int
		for replicate := range replicates {
			for j, holds := range covered(d.draw(rand.New(rand.NewPCG(uint64(k), uint64(replicate))))) {
				if holds {
					counts[j]++
				}
			}
		}
		fmt.Printf("| %s, `%s` | %d × %d |", d.response.Name, strings.ReplaceAll(d.terms, "|", `\|`), d.groups, d.rows)
		for _, count := range counts {
			fmt.Printf(" %.1f%% |", 100*float64(count)/float64(replicates))
		}
		fmt.Println()
	}
	return nil
}
