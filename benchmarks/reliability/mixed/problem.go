package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/goglm/goglm/benchmarks/reliability/comparison"
	"github.com/goglm/goglm/benchmarks/reliability/responses"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// The difficulties. Each problem has one.
const (
	fewGroups       = "3 to 5 groups"
	singletons      = "groups of one"
	zeroVariance    = "variances of zero"
	highCorrelation = "correlations near 1"
	unscaled        = "unscaled columns"
	rareEvents      = "rare events"
)

var difficulties = []string{fewGroups, singletons, zeroVariance, highCorrelation, unscaled, rareEvents}

// The random terms. In a nested problem the levels of h are within those of g.
const (
	intercept    = "(1 | g)"
	slope        = "(1 + x | g)"
	uncorrelated = "(1 + x || g)"
	twoFactors   = "(1 | g) + (1 | h)"
)

// A problem is a model with its data, in the form in which peers.R reads it.
type problem struct {
	Seed    int    `json:"seed"`
	Formula string `json:"formula"`
	Family  string `json:"family"`
	// Objective is "REML", "ML", "Laplace", or "exact" for the integral that goglm's default quadrature finds.
	Objective string               `json:"objective"`
	Columns   map[string][]float64 `json:"columns"`

	response   responses.Response
	difficulty string
}

// drawProblem draws the rows again for as long as their likelihood clearly has no maximum.
func drawProblem(seed int) *problem {
	r := rand.New(rand.NewPCG(17, uint64(seed)))
	p := &problem{Seed: seed, difficulty: difficulties[seed%len(difficulties)]}
	p.response = comparison.Choose(r,
		responses.Gaussian, responses.Gaussian, responses.Gaussian, responses.Gaussian,
		responses.Logistic, responses.Logistic, responses.Logistic, responses.Probit,
		responses.Poisson, responses.Poisson, responses.NegativeBinomial, responses.Gamma)
	terms := comparison.Choose(r, intercept, intercept, slope, slope, uncorrelated, twoFactors, twoFactors)
	switch p.difficulty {
	case highCorrelation:
		terms = slope
	case rareEvents:
		p.response = comparison.Choose(r, responses.Logistic, responses.Logistic, responses.Poisson)
	}
	p.Formula, p.Family, p.Objective = "y ~ x + w + "+terms, p.response.Name, "Laplace"
	switch {
	case p.response.Family.IsLinear():
		p.Objective = comparison.Choose(r, "REML", "REML", "ML")
	case terms == intercept:
		p.Objective = comparison.Choose(r, "exact", "exact", "Laplace")
	}
	p.drawRows(r, terms)
	for p.hasNoMaximum() {
		p.drawRows(r, terms)
	}
	return p
}

// drawRows draws a slope x that varies within groups, and a slope w that does not.
func (p *problem) drawRows(r *rand.Rand, terms string) {
	groups := 8 + r.IntN(18)
	sd := comparison.Choose(r, 0.3, 0.7, 1.2)
	correlation := comparison.Choose(r, -0.5, 0, 0.5)
	isNested := r.IntN(2) == 0
	centre, origin, unit := 0.0, 0.0, 1.0
	switch p.difficulty {
	case fewGroups:
		groups = 3 + r.IntN(3)
	case zeroVariance:
		sd = 0
	case highCorrelation:
		correlation = comparison.Choose(r, -1, -0.98, 0.98, 1)
	case unscaled:
		origin, unit = comparison.Choose(r, 0.0, 200), comparison.Choose(r, 1e-3, 10, 1e4)
	case rareEvents:
		groups, centre = groups+10, -3.3
	}
	const crossedLevels, nestedLevels = 6, 3
	others := make([]float64, nestedLevels*groups)
	for h := range others {
		if terms == twoFactors {
			others[h] = 0.7 * sd * r.NormFloat64()
		}
	}
	p.Columns = map[string][]float64{}
	for g := range groups {
		first, second, w, rows := r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), 4+r.IntN(9)
		ownSlope := 0.0
		if terms == slope || terms == uncorrelated {
			ownSlope = sd / 2 * (correlation*first + math.Sqrt(1-correlation*correlation)*second)
		}
		if p.difficulty == singletons && g%3 != 0 {
			rows = 1
		}
		for range rows {
			x, h := r.NormFloat64(), r.IntN(crossedLevels)
			if isNested {
				h = nestedLevels*g + h%nestedLevels
			}
			y := p.response.Draw(r, centre+(0.5+ownSlope)*x+0.3*w+sd*first+others[h])
			row := map[string]float64{"y": y, "x": (origin + x) * unit, "w": w, "g": float64(g), "h": float64(h)}
			for name, value := range row {
				p.Columns[name] = append(p.Columns[name], value)
			}
		}
	}
}

// hasNoMaximum reports whether the fixed effects predict every response, or no group has two different responses.
func (p *problem) hasNoMaximum() bool {
	if _, err := glm.FitTable("y ~ x + w", p.table(), p.response.Family); errors.Is(err, glm.ErrSeparation) {
		return true
	}
	y, g := p.Columns["y"], p.Columns["g"]
	for row := 1; row < len(y); row++ {
		if g[row] == g[row-1] && y[row] != y[row-1] {
			return false
		}
	}
	return true
}

func (p *problem) table() *table.Table {
	var columns []*table.Column
	for _, name := range []string{"y", "x", "w", "g", "h"} {
		columns = append(columns, table.NumberColumn(name, slices.Clone(p.Columns[name])))
	}
	t, _ := table.New(columns...) // The names differ and the lengths agree.
	return t
}

func (p *problem) fit() (*glm.Model, error) {
	var option glm.Option
	switch p.Objective {
	case "ML":
		option = glm.ML()
	case "Laplace":
		option = glm.Quadrature(1)
	}
	return glm.FitTable(p.Formula, p.table(), p.response.Family, option)
}
