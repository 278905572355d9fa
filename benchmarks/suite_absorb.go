package main

import (
	"strings"

	"github.com/goglm/goglm/benchmarks/harness"
	"github.com/goglm/goglm/benchmarks/workload"
)

var absorbSuite = harness.Suite{Name: "absorb", Title: "Several large factors", Tasks: []harness.Task{
	absorbTask(workload.MixedGaussian, " | ", "Gaussian, 1M rows; 100,000, 5,000 and 20 levels, mixed at random", 4),
	absorbTask(workload.MixedPoisson, " | ", "Poisson, the same", 5),
	absorbTask(workload.Neighbours, " | ", "Gaussian, the same, but workers move only to neighbouring firms", 30),
	absorbTask(workload.TwoFactors, " + ", "Poisson, 1M rows; 20,000 and 2,000 levels, each with its error", 1),
	{
		Name: workload.LargePanel.Name, Title: "Gaussian, 10M rows; 1,000,000, 50,000 and 20 levels",
		Data: workload.LargePanel, OptIn: true, Ours: panelEntries(" | ")[1:], Limit: slowLimit,
		Peers: []harness.Peer{fixest},
	},
}}

// absorbTask joins the factors to the formula by a bar or by a plus.
func absorbTask(spec workload.Spec, join, title string, goal float64) harness.Task {
	digits := 6.0
	if spec.Name == workload.Neighbours.Name { // No tolerance takes fixest quite to six.
		digits = 5
	}
	return harness.Task{
		Name: spec.Name, Title: title, Data: spec, Goal: goal, Limit: slowLimit, Digits: digits,
		Ours: panelEntries(join), Peers: []harness.Peer{fixest},
	}
}

func panelEntries(join string) []harness.Entry {
	formulaOf := func(d *workload.Data) string { return strings.Replace(d.Formula(), " + f1", join+"f1", 1) }
	return frameAndTable(formulaOf, slopesOf)
}

// slopesOf compares the slopes of the numeric columns.
func slopesOf(d *workload.Data, fit fitter) harness.Timed {
	return func() (answer harness.Answer, err error) {
		m, err := fit()
		if err != nil {
			return answer, err
		}
		coef, stdErr := m.Coef(), m.StdErr()
		first := 0
		if len(coef) > d.Numeric { // There is an intercept.
			first = 1
		}
		return harness.Answer{Values: coef[first:][:d.Numeric], Floors: stdErr[first:][:d.Numeric]}, nil
	}
}
