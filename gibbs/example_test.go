package gibbs_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/expfam"
	"github.com/goglm/goglm/gibbs"
)

// With a flat prior and many rows, the posterior is close to the fit by maximum likelihood.
func ExampleProbit() {
	df, _ := datasets.Load("anes96")
	p, err := gibbs.Run(gibbs.Probit{Formula: "vote ~ selfLR", Frame: df}, gibbs.Seed(7))
	if err != nil {
		panic(err)
	}
	slope, _ := p.Estimate("selfLR")
	fmt.Printf("%.1f ± %.2f, unmixed %v\n", slope.Mean, slope.SD, p.Unmixed())
	// Output: 0.7 ± 0.04, unmixed []
}

func ExampleHierarchical() {
	df, _ := datasets.Load("quine")
	p, err := gibbs.Run(gibbs.Hierarchical{Formula: "sqrt(Days) ~ Eth + (1 | Age)", Frame: df})
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Names()[:5])
	// Output: [(Intercept) EthN sigma sd[(Intercept)] (Intercept)[F0]]
}

func ExampleMixture() {
	prior, _ := expfam.Poisson().FamiliarPrior(1, 0.01)
	p, err := gibbs.Run(gibbs.Mixture{Prior: prior, Components: 2, Data: []float64{1, 2, 3, 1, 50, 48, 52, 50}})
	if err != nil {
		panic(err)
	}
	low, _ := p.Estimate("rate[0]")
	high, _ := p.Estimate("rate[1]")
	fmt.Printf("%.0f and %.0f\n", low.Mean, high.Mean)
	// Output: 2 and 50
}

// A model of your own: two standard Gaussians with a correlation of 0.6.
func ExampleSampler() {
	p, err := gibbs.Run(gibbs.Sampler{Names: []string{"x", "y"}, Start: func(r *rand.Rand) gibbs.Sweep {
		var x, y float64
		return func(draw []float64) error {
			x = 0.6*y + 0.8*r.NormFloat64()
			y = 0.6*x + 0.8*r.NormFloat64()
			draw[0], draw[1] = x, y
			return nil
		}
	}})
	if err != nil {
		panic(err)
	}
	fmt.Printf("sd %.1f, unmixed %v\n", p.Estimates()[0].SD, p.Unmixed())
	// Output: sd 1.0, unmixed []
}
