package plots_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/plots"
)

func ExampleDiagnostics() {
	df, _ := datasets.Load("clotting")
	m, err := glm.Fit("seconds ~ log(plasma) * lot", df, family.Gamma())
	if err != nil {
		log.Fatal(err)
	}
	figure, err := plots.Diagnostics(m) // then figure.Save("diagnostics.png")
	fmt.Println(figure, err)
	// Output: Residuals against fitted, Normal Q-Q, Scale and location, Residuals against leverage <nil>
}

func ExampleEffect() {
	df, _ := datasets.Load("quine")
	m, err := glm.Fit("Days ~ Eth * Age", df, family.Poisson())
	if err != nil {
		log.Fatal(err)
	}
	grid, _ := m.Grid(glm.Over("Age"), glm.Over("Eth"))
	figure, err := plots.Effect(grid) // then figure.Save("effect.svg")
	fmt.Println(figure, err)
	// Output: Effect of Age, by Eth <nil>
}

func ExampleChart() {
	figure, err := plots.NewChart("A sample and its density", "x", "density").
		Histogram("sample", []float64{-1.2, -0.4, -0.1, 0.2, 0.3, 0.9, 1.7}, 0).
		Function("N(0, 1)", distuv.UnitNormal.Prob, -3, 3).
		Figure()
	fmt.Println(figure.SVG()[:4], err)
	// Output: <svg <nil>
}
