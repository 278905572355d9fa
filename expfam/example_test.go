package expfam_test

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/expfam"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
)

func ExampleFamily_Fit() {
	d, _ := expfam.Gaussian().Fit(1, 3, 1, 3)
	fmt.Println("η:", d.Eta(), "μ:", d.Mean(), "mean and variance:", d.Parameters())
	// Output: η: [2 -0.5] μ: [2 5] mean and variance: [2 1]
}

func ExamplePrior() {
	prior, _ := expfam.Bernoulli().CanonicalPrior([]float64{0.5}, 2)
	posterior, _ := prior.Update(1, 1, 0)
	beta, _ := posterior.Familiar()
	next, _ := posterior.Predictive(1)
	fmt.Printf("%v %.1f\n", beta, next)
	// Output: beta(alpha = 3, beta = 2) 0.6
}

func ExampleCountTransitions() {
	counts, _ := expfam.CountTransitions(2, []int{0, 0, 1, 1, 1, 1, 0})
	chain, _ := counts.MaximumLikelihood()
	fmt.Printf("%v %.2f\n", counts.Counts(), chain.Transitions())
	// Output: [[1 1] [1 3]] [[0.50 0.50] [0.25 0.75]]
}

// The failures before a first success, as the response of a GLM.
func ExampleNewScalar() {
	geometric, _ := family.FromExponential(expfam.NewScalar(expfam.Scalar{
		Name: "geometric", Lower: 0, Upper: math.Inf(1),
		LogH: func(x float64) float64 {
			if x < 0 || x != math.Trunc(x) {
				return math.Inf(-1)
			}
			return 0
		},
		A:        func(eta float64) float64 { return -math.Log(-math.Expm1(eta)) },
		Mean:     func(eta float64) float64 { return 1 / math.Expm1(-eta) },
		Variance: func(eta float64) float64 { return math.Exp(-eta) / math.Pow(math.Expm1(-eta), 2) },
		Psi:      func(mu float64) float64 { return -math.Log1p(1 / mu) },
	}))
	m, err := glm.FitMatrix(mat.NewDense(4, 1, []float64{0, 0, 1, 1}), []float64{0, 2, 1, 5}, geometric)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.4f\n", m.Coef()) // the means 1 and 3 give log(1/2) and log(3/2)
	// Output: [-0.6931 0.4055]
}
