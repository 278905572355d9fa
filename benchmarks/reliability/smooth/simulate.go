package main

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/goglm/goglm/benchmarks/reliability/responses"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// simulate fits four smooths to 400 rows, where a has a wave, b a gentle curve, and c and the cyclic d no effect. It
// prints how much of each true curve the 95% band covers, and how often the tests of c and d reject at 5%.
func simulate(replicates int) error {
	fmt.Println("\n| response | coverage of a wave | of a gentle curve | rejections of noise | of cyclic noise |")
	fmt.Println("|---|--:|--:|--:|--:|")
	for _, setting := range []struct {
		response responses.Response
		unit     float64
	}{
		{responses.Gaussian, 1}, {responses.Gaussian, 1e-9}, {responses.Gaussian, 1e9},
		{responses.Logistic, 1}, {responses.Poisson, 1}, {responses.Gamma, 1},
	} {
		var totals [4]float64
		for seed := range replicates {
			outcome, err := replicate(seed, setting.response, setting.unit)
			if err != nil {
				return fmt.Errorf("%s, replicate %d: %w", setting.response.Family.Name(), seed, err)
			}
			for k, value := range outcome {
				totals[k] += 100 * value / float64(replicates)
			}
		}
		fmt.Printf("| %s × %g | %.1f%% | %.1f%% | %.1f%% | %.1f%% |\n",
			setting.response.Family.Name(), setting.unit, totals[0], totals[1], totals[2], totals[3])
	}
	return nil
}

// replicate returns the coverage of the two curves, and 1 for each test that rejects. The response is multiplied by
// unit.
func replicate(seed int, response responses.Response, unit float64) (outcome [4]float64, err error) {
	const rows, points, level = 400, 50, 0.95
	r, truths := rand.New(rand.NewPCG(uint64(seed), 19)), []func(float64) float64{shapes[0], shapes[1]}
	var xs [4][]float64
	y := make([]float64, rows)
	for i := range y {
		for k := range xs {
			xs[k] = append(xs[k], r.Float64())
		}
		y[i] = unit * response.Draw(r, truths[0](xs[0][i])+truths[1](xs[1][i]))
	}
	data, err := table.New(table.NumberColumn("y", y),
		table.NumberColumn("a", xs[0]), table.NumberColumn("b", xs[1]),
		table.NumberColumn("c", xs[2]), table.NumberColumn("d", xs[3]))
	if err != nil {
		return outcome, err
	}
	m, err := glm.FitTable(`y ~ s(a) + s(b) + s(c) + s(d, bs = "cc")`, data, response.Family)
	if err != nil {
		return outcome, err
	}
	smooths := m.Smooths()
	for k, truth := range truths {
		curve, err := m.SmoothCurve(smooths[k].Name, points, level)
		if err != nil {
			return outcome, err
		}
		mean := stat.Mean(lists.Map(xs[k], truth), nil)
		for i, x := range curve.X[0] {
			if value := unit * (truth(x) - mean); curve.Lower[i] <= value && value <= curve.Upper[i] {
				outcome[k] += 1.0 / points
			}
		}
	}
	for k := len(truths); k < len(smooths); k++ {
		if smooths[k].PValue < 1-level {
			outcome[k] = 1
		}
	}
	return outcome, nil
}
