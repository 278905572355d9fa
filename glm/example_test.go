package glm_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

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

// Any source but a table is streamed. With one factor, the fitted means are those of its levels.
func ExampleFitTable_stream() {
	rows := table.Reader(strings.NewReader("claims,region\n1,north\n3,north\n4,south\n8,south\n"))
	m, err := glm.FitTable("claims ~ region", rows, family.Poisson())
	if err != nil {
		log.Fatal(err)
	}
	ratios, err := m.Summary().Ratios()
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range ratios.Coefficients() {
		fmt.Printf("%s %.1f\n", c.Name, c.Estimate)
	}
	// Output:
	// (Intercept) 2.0
	// regionsouth 3.0
}

// Half the beetles die at the dose where the linear predictor is zero: 60.7175/34.2703.
func ExampleModel_Predictor() {
	df, err := datasets.Load("beetles")
	if err != nil {
		log.Fatal(err)
	}
	m, err := glm.Fit("cbind(killed, exposed - killed) ~ logdose", df, family.Binomial())
	if err != nil {
		log.Fatal(err)
	}
	predictor := m.Predictor()
	risk, err := predictor.Predict([]float64{1.77172}, nil)
	fmt.Printf("%v %.3f %v\n", predictor.Numbers(), risk, err)
	// Output: [logdose] 0.500 <nil>
}

// The deviance falls from 284.20 to 11.23, as in Dobson (1990).
func ExampleModel_Anova() {
	df, err := datasets.Load("beetles")
	if err != nil {
		log.Fatal(err)
	}
	m, err := glm.Fit("cbind(killed, exposed - killed) ~ logdose", df, family.Binomial())
	if err != nil {
		log.Fatal(err)
	}
	tests, err := m.Anova()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", tests.Terms[0].Name, tests.Terms[0].Deviance)
	// Output: logdose 272.97
}
