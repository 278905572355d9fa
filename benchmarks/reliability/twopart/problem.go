package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/goglm/goglm/benchmarks/reliability/comparison"
	"github.com/goglm/goglm/internal/prob"
)

// A model is a family with its treatment of zeros, and whether its dispersion has a formula.
type model struct {
	family, zeros string
	modelled      bool
}

func (m model) String() string {
	name := m.family
	if m.zeros != "none" {
		name = m.zeros + " " + name
	}
	if m.modelled {
		name += " with a dispersion model"
	}
	return name
}

// hasSpecialist reports whether pscl or betareg can fit the model.
func (m model) hasSpecialist() bool {
	return m.family == "beta" || !m.modelled && (m.family == "poisson" || m.family == "negbin")
}

// models lists the kinds of problem. The hardest are there twice.
var models = []model{
	{"poisson", "inflated", false}, {"poisson", "inflated", false}, {"negbin", "inflated", false},
	{"negbin", "inflated", false}, {"binomial", "inflated", false}, {"negbin", "inflated", true},
	{"poisson", "hurdle", false}, {"negbin", "hurdle", false}, {"gamma", "hurdle", false}, {"negbin", "hurdle", true},
	{"beta", "none", false}, {"beta", "none", true}, {"gaussian", "none", true}, {"gamma", "none", true},
	{"negbin", "none", true},
}

// A problem has few rows, a skewed predictor, a rare level, and often no excess zeros or no overdispersion.
type problem struct {
	model
	mean, zero, dispersion string // the right sides of the formulas
	y, trials, x, skewed   []float64
	level                  []string
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func draw(seed int) *problem {
	rng := rand.New(rand.NewPCG(uint64(seed), 19))
	p := &problem{model: models[seed%len(models)], dispersion: "1"}
	p.mean = comparison.Choose(rng, "x", "x + level", "x + skewed + level")
	p.zero = comparison.Choose(rng, "1", "x", "level", "x + skewed", "x + level")
	if p.modelled {
		p.dispersion = comparison.Choose(rng, "x", "level", "skewed")
	}
	rows := comparison.Choose(rng, 30, 50, 100, 200)
	intercept, slope := comparison.Choose(rng, -1.0, 0, 1, 2.5), comparison.Choose(rng, 0, 0.4, 1)
	zeroIntercept, zeroSlope := comparison.Choose(rng, -30.0, -3, -1, 0.5), comparison.Choose(rng, 0.0, 1, -3)
	logShape, shapeSlope := comparison.Choose(rng, -1.0, 0.5, 2, 6), comparison.Choose(rng, 0, 0.7)
	rareMean, rareZero := comparison.Choose(rng, 0.0, 1, -3), comparison.Choose(rng, 0.0, -4, 3)
	for i := range rows {
		x, skewed := rng.NormFloat64(), math.Exp(rng.NormFloat64())
		level, rare := string(rune('a'+i%2)), 0.0
		if i < 6 || i%12 == 0 {
			level, rare = "c", 1
		}
		eta := intercept + slope*x + 0.1*min(skewed, 8) + rareMean*rare
		trials := float64(2 + rng.IntN(8))
		y := p.respond(rng, eta, math.Exp(logShape+shapeSlope*x), trials)
		if p.zeros != "none" && rng.Float64() < logistic(zeroIntercept+zeroSlope*x+rareZero*rare) {
			y = 0
		}
		p.y = append(p.y, y)
		p.trials = append(p.trials, trials)
		p.level = append(p.level, level)
		p.x = append(p.x, x)
		p.skewed = append(p.skewed, skewed)
	}
	return p
}

func (p *problem) respond(rng *rand.Rand, eta, shape, trials float64) float64 {
	switch p.family {
	case "poisson":
		return prob.DrawPoisson(rng, math.Exp(eta))
	case "negbin":
		return prob.DrawPoisson(rng, prob.DrawGamma(rng, shape, shape/math.Exp(eta)))
	case "binomial":
		return prob.DrawBinomial(rng, trials, logistic(eta-1))
	case "gamma":
		return prob.DrawGamma(rng, shape, shape/math.Exp(eta))
	case "beta":
		mu := logistic(eta - 1)
		a, b := prob.DrawGamma(rng, 3*shape*mu, 1), prob.DrawGamma(rng, 3*shape*(1-mu), 1)
		return min(max(a/(a+b), 1e-9), 1-1e-9)
	}
	return eta + rng.NormFloat64()/math.Sqrt(shape)
}

// write puts the problem on one line, with semicolons between its fields.
func (p *problem) write(w io.Writer) {
	fmt.Fprintf(w, "%s;%s;%s;%s;%s;%v;%v;%v;%v;%v\n",
		p.family, p.zeros, p.mean, p.zero, p.dispersion, p.y, p.trials, p.x, p.skewed, p.level)
}
