package link_test

import (
	"fmt"
	"math"

	"github.com/goglm/goglm/link"
)

func Example() {
	mu, slope := make([]float64, 2), make([]float64, 2)
	link.Probit().Mean(mu, slope, []float64{0, 1.96})
	fmt.Printf("%.3f %.3f\n", mu, link.At(link.Logit(), 0.75))
	// Output: [0.500 0.975] 1.099
}

// softplus has the mean log(1 + e^η): positive, yet nearly linear when η is large.
type softplus struct{}

func (softplus) Name() string            { return "softplus" }
func (softplus) Means() (lo, hi float64) { return 0, math.Inf(1) }

func (softplus) Predictor(eta, mu []float64) {
	for i, m := range mu {
		eta[i] = m + math.Log(-math.Expm1(-m))
	}
}

func (softplus) Mean(mu, slope, eta []float64) {
	for i, e := range eta {
		mu[i], slope[i] = max(e, 0)+math.Log1p(math.Exp(-math.Abs(e))), 1/(1+math.Exp(-e))
	}
}

func (softplus) Bend(dst, eta []float64) {
	for i, e := range eta {
		dst[i] = 1 / (1 + math.Exp(e))
	}
}

func ExampleRegister() {
	if err := link.Register(softplus{}); err != nil {
		panic(err)
	}
	found, _ := link.ByName("softplus")
	mu, slope := link.MeanAt(found, 0)
	fmt.Printf("%.4f %.1f\n", mu, slope)
	// Output: 0.6931 0.5
}
