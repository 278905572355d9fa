package glm_test

import (
	"errors"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// The figures are those of Dobson (1990).
func ExampleFit() {
	df, err := datasets.Load("beetles")
	if err != nil {
		log.Fatal(err)
	}
	m, err := glm.Fit("cbind(killed, exposed - killed) ~ logdose", df, family.Binomial())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.2f %.2f\n", m.Names(), m.Coef(), m.StdErr())
	// Output: [(Intercept) logdose] [-60.72 34.27] [5.18 2.91]
}

func ExampleFitMatrix() {
	x := mat.NewDense(4, 1, []float64{0, 1, 2, 3})
	m, err := glm.FitMatrix(x, []float64{1, 2, 4, 8}, family.Poisson())
	if err != nil {
		log.Fatal(err)
	}
	next, err := m.PredictMatrix(mat.NewDense(1, 1, []float64{4}))
	fmt.Printf("%.1f %v\n", next, err)
	// Output: [16.0] <nil>
}

// A level with no events has an infinite coefficient. If that is true of every row, the fit is an error.
func ExampleFitTable_separation() {
	t, err := table.New(
		table.NumberColumn("events", []float64{1, 3, 0, 0}),
		table.TextColumn("arm", []string{"control", "control", "drug", "drug"}))
	if err != nil {
		log.Fatal(err)
	}
	m, err := glm.FitTable("events ~ arm", t, family.Poisson())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %v\n", m.Coef(), m.SeparatedRows())

	_, err = glm.FitTable("I(events > 0) ~ arm", t, family.Binomial())
	fmt.Println(errors.Is(err, glm.ErrSeparation))
	// Output:
	// [0.693 -Inf] [2 3]
	// true
}
