package family_test

import (
	"fmt"
	"math"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/link"
)

func Example() {
	risks := family.Binomial().WithLink(link.Log())
	lo, hi := risks.Predictors()
	fmt.Println(risks, risks.IsCanonical(), lo, hi)
	// Output: binomial (link = log) false -Inf 0
}

// θ is estimated with the coefficients, as by R's glm.nb.
func ExampleNegativeBinomial() {
	df, _ := datasets.Load("quine")
	m, err := glm.Fit("Days ~ Sex + Age + Eth + Lrn", df, family.NegativeBinomial())
	if err != nil {
		panic(err)
	}
	theta := m.Family().Parameter()
	fmt.Printf("%.3f ± %.3f\n", theta.Value, theta.StdErr)
	// Output: 1.275 ± 0.161
}

// A quasi family with V(μ) = μ². Its estimates are the gamma's.
func ExampleNew() {
	squared := family.New(family.Distribution{
		Name: "squared", Lower: 0, Upper: math.Inf(1),
		Variance: func(v, slope, mu []float64) {
			for i, m := range mu {
				v[i], slope[i] = m*m, 2*m
			}
		},
		Deviance: func(dst, y, mu []float64) {
			for i, m := range mu {
				dst[i] = 2 * (y[i]/m - 1 - math.Log(y[i]/m))
			}
		},
	}, link.Log())
	df, _ := datasets.Load("clotting")
	m, err := glm.Fit("seconds ~ log(plasma)", df, squared)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.4f\n", m.Coef())
	// Output: [5.2520 -0.5887]
}
