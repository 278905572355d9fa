package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/benchmarks/reliability/comparison"
	"github.com/goglm/goglm/benchmarks/reliability/responses"
	"github.com/goglm/goglm/table"
)

// shapes are true curves on [0, 1].
var shapes = []func(u float64) float64{
	func(u float64) float64 { return math.Sin(2 * math.Pi * u) },
	func(u float64) float64 { return math.Exp(2*u)/3 - 1 },
	func(u float64) float64 { return 1.5*math.Exp(-30*(u-0.4)*(u-0.4)) - 0.5 },
	func(u float64) float64 { return u - 0.5 },
	func(float64) float64 { return 0 },
}

// The difficulties. Each problem has one.
const (
	plain      = "plain"
	concurvity = "concurvity"
	ties       = "ties"
	skewed     = "skewed columns"
	saturated  = "saturated probabilities"
	noise      = "pure noise"
)

var difficulties = []string{plain, concurvity, ties, skewed, saturated, noise}

// A problem has the columns y, a, b, c and g.
type problem struct {
	difficulty string
	response   responses.Response
	formula    string
	data       *table.Table
}

var formulas = []string{
	"s(a)", "s(a) + s(b)", "s(a) + s(b) + s(c)", `s(a, bs = "cr") + s(b, bs = "cr") + s(c, bs = "cr", k = 6)`,
	`s(a, k = 11) + s(b, bs = "cc") + c`, "g + s(a, by = g, k = 6) + s(b)", "te(a, b, k = 4) + s(c)", "s(a, b, k = 20)",
	"s(a) + s(b) + (1 | g)",
}

func drawProblem(seed int) (*problem, error) {
	r := rand.New(rand.NewPCG(uint64(seed), 18))
	p := &problem{difficulty: difficulties[seed%len(difficulties)]}
	p.response = comparison.Choose(r, responses.Gaussian, responses.Gaussian, responses.Logistic, responses.Probit,
		responses.Poisson, responses.Gamma, responses.NegativeBinomial)
	p.formula = "y ~ " + comparison.Choose(r, formulas...)
	rows, strength := 100+r.IntN(400), 0.3+r.Float64()
	switch p.difficulty {
	case saturated:
		p.response = comparison.Choose(r, responses.Logistic, responses.Probit)
		strength = 4 + 6*r.Float64()
	case noise:
		strength = 0
	}
	if p.response.Name == responses.Gamma.Name && strings.Contains(p.formula, "|") {
		// The study finds λ from the variance, which takes a dispersion that is known or Gaussian.
		p.response = responses.Poisson
	}
	words := strings.FieldsFunc(p.formula, func(c rune) bool { return !unicode.IsLetter(c) })
	curves := r.Perm(len(shapes))
	y, g, xs := make([]float64, rows), make([]string, rows), [3][]float64{}
	for i := range rows {
		level, shared := r.IntN(3), r.Float64()
		g[i] = fmt.Sprint("level", level)
		eta := 0.2 * strength * float64(level-1)
		for k := range xs {
			u := r.Float64()
			switch p.difficulty {
			case concurvity:
				u = 0.9*math.Pow(shared, float64(1+k)) + 0.1*u
			case ties:
				u = math.Floor(u*12) / 11
			}
			if slices.Contains(words, []string{"a", "b", "c"}[k]) {
				eta += strength * shapes[curves[k]](u)
			}
			if p.difficulty == skewed {
				u = math.Exp(1.2 * distuv.UnitNormal.Quantile(u))
			}
			xs[k] = append(xs[k], u)
		}
		y[i] = p.response.Draw(r, eta)
	}
	var err error
	p.data, err = table.New(table.NumberColumn("y", y), table.NumberColumn("a", xs[0]), table.NumberColumn("b", xs[1]),
		table.NumberColumn("c", xs[2]), table.TextColumn("g", g))
	return p, err
}
