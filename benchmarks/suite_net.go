package main

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/goglm/goglm/benchmarks/harness"
	"github.com/goglm/goglm/benchmarks/workload"
	"github.com/goglm/goglm/glm"
)

var glmnetPath = harness.Peer{Name: "glmnet", Env: harness.RFast, Function: "glmnet"}

var netSuite = harness.Suite{Name: "net", Title: "Logistic lasso paths of 100 λ", Tasks: []harness.Task{
	pathTask("lasso", "1M × 20", 1_000_003, 20, 3, glmnetPath, glum),
	pathTask("lasso300", "100k × 300", 100_279, 300, 3, glmnetPath, glum),
	widePathTask(),
}}

func pathTask(name, title string, rows, columns int, goal float64, peers ...harness.Peer) harness.Task {
	return harness.Task{
		Name: name, Title: title, Goal: goal, Digits: 4, Limit: 45 * time.Second, Peers: peers,
		Data: workload.Spec{Name: name, Response: workload.Logistic.Response, Rows: rows, Numeric: columns},
		Ours: []harness.Entry{{Name: "FitPath", Prepare: preparePath}},
	}
}

// widePathTask hides 20 columns that matter among columns of noise.
func widePathTask() harness.Task {
	peer := harness.Peer{Name: "glmnet", Env: harness.RFast, Function: "glmnet_wide"}
	task := pathTask("lasso5000", "500 × 5,000", 500, 20, 3, peer)
	task.Files = func(d *workload.Data, dir string) error {
		columns, err := binary.Append(nil, binary.LittleEndian, slices.Concat(withNoise(d).Numbers()...))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "columns.bin"), columns, 0o600)
	}
	task.Ours[0].Prepare = func(d *workload.Data, dir string) (harness.Timed, error) {
		return preparePath(withNoise(d), dir)
	}
	return task
}

func withNoise(d *workload.Data) *workload.Data {
	wide, r := *d, rand.New(rand.NewPCG(math.Float64bits(d.X[0][0]), 0))
	wide.X, wide.Numeric = slices.Clone(d.X), 5000
	for len(wide.X) < wide.Numeric {
		column := make([]float64, len(d.Y))
		for i := range column {
			column[i] = r.NormFloat64()
		}
		wide.X = append(wide.X, column)
	}
	return &wide
}

// preparePath compares every slope at every λ. Errors are relative to the largest standardised slope.
func preparePath(d *workload.Data, _ string) (harness.Timed, error) {
	df, formula := d.Gota(), d.Formula()
	return func() (answer harness.Answer, err error) {
		path, err := glm.FitPath(formula, df, d.Response.Family)
		if err != nil {
			return answer, err
		}
		coef, scales, largest := path.Coef(), path.Scales(), 0.0
		for j, b := range coef[len(coef)-1] {
			largest = max(largest, math.Abs(b)*scales[j])
		}
		for j, scale := range scales {
			scales[j] = largest / scale
		}
		for _, b := range coef {
			answer.Values = append(answer.Values, b[1:]...)
		}
		answer.Floors = slices.Repeat(scales[1:], len(coef))
		return answer, nil
	}, df.Err
}
