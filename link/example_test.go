package link_test

import (
	"fmt"

	"github.com/goglm/goglm/link"
)

func Example() {
	mu, slope := make([]float64, 2), make([]float64, 2)
	link.Probit().Mean(mu, slope, []float64{0, 1.96})
	fmt.Printf("%.3f %.3f\n", mu, link.At(link.Logit(), 0.75))
	// Output: [0.500 0.975] 1.099
}
