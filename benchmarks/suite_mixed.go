package main

import (
	"strings"

	"github.com/goglm/goglm/benchmarks/harness"
	"github.com/goglm/goglm/benchmarks/workload"
	"github.com/goglm/goglm/glm"
)

const (
	randomIntercept = "(1 | f1)"
	randomSlope     = "(1 + x1 | f1)"
	crossedFactors  = "(1 | f1) + (1 | f2)"
)

var mixedSuite = harness.Suite{Name: "mixed", Title: "Mixed models", Tasks: []harness.Task{
	{
		Name: workload.SmallGroups.Name, Title: "logistic, 1,000 rows, 50 groups, Laplace",
		Data: workload.SmallGroups, Goal: 20, Digits: mixedDigits,
		Ours: mixedEntries(randomIntercept, glm.Quadrature(1), withStdDevs), Peers: mixedPeers(""),
	},
	{
		Name: workload.Groups.Name, Title: "logistic, 100k × 8, 5,000 groups, Laplace",
		Data: workload.Groups, Goal: 50, Digits: mixedDigits, Limit: slowLimit,
		Ours: mixedEntries(randomIntercept, glm.Quadrature(1), withStdDevs), Peers: mixedPeers(""),
	},
	{ // Laplace's estimates are not those of quadrature, so only the slopes are compared, and to fewer digits.
		Name: "mixed-quadrature", Title: "the same by our default quadrature, against their Laplace",
		Data: workload.Groups, Goal: 20, Digits: 2, Limit: slowLimit,
		Ours: mixedEntries(randomIntercept, nil, slopesOf),
		Peers: []harness.Peer{
			{Name: "lme4", Env: harness.RMixed, Function: "lme4_untuned", Untuned: true},
			{Name: "glmmTMB", Env: harness.RMixed, Function: "glmmtmb_untuned", Untuned: true, Slow: true},
		},
	},
	{
		Name: workload.Slopes.Name, Title: "Poisson, 100k rows, an intercept and a slope for 2,000 groups",
		Data: workload.Slopes, Goal: 50, Digits: mixedDigits, Limit: slowLimit,
		Ours: mixedEntries(randomSlope, nil, withStdDevs), Peers: mixedPeers("_slope"),
	},
	{
		Name: workload.CrossedLogistic.Name, Title: "logistic, 50k rows, 2,000 × 300 crossed",
		Data: workload.CrossedLogistic, Goal: 20, Digits: mixedDigits, Limit: slowLimit,
		Ours: mixedEntries(crossedFactors, nil, withStdDevs), Peers: mixedPeers(""),
	},
	{
		Name: workload.CrossedLinear.Name, Title: "linear, 73k rows, 3,000 × 1,100 crossed",
		Data: workload.CrossedLinear, Goal: 8, Digits: mixedDigits, Limit: slowLimit,
		Ours: mixedEntries(crossedFactors, nil, withStdDevs), Peers: mixedPeers(""),
	},
	{
		Name: workload.ManyGroups.Name, Title: "logistic, 10M rows, 1,000,000 groups, by quadrature",
		Data: workload.ManyGroups, OptIn: true, Limit: slowLimit, Ours: growingEntries(),
	},
}}

// mixedDigits is the agreement that counts as reaching the maximum. The peers' defaults give little more.
const mixedDigits = 3

// mixedPeers returns the peers whose functions end in a suffix.
func mixedPeers(suffix string) []harness.Peer {
	return []harness.Peer{
		{Name: "lme4", Env: harness.RMixed, Function: "lme4" + suffix, Tolerance: 1e-3},
		{Name: "glmmTMB", Env: harness.RMixed, Function: "glmmtmb" + suffix, Tolerance: 1e-7},
	}
}

// growingEntries show how time and memory grow with the rows and the groups.
func growingEntries() []harness.Entry {
	whole := mixedEntries(randomIntercept, nil, slopesOf)[1]
	tenth := whole
	tenth.Name, tenth.Size = "a tenth of the rows and groups", 0.1
	return []harness.Entry{whole, tenth}
}

// mixedEntries fit the numeric columns with some random terms.
func mixedEntries(terms string, option glm.Option, timed timedFit) []harness.Entry {
	formulaOf := func(d *workload.Data) string {
		fixed, _, _ := strings.Cut(d.Formula(), "f1")
		return fixed + terms
	}
	return frameAndTable(formulaOf, timed, option)
}

// withStdDevs compares the slopes, and the standard deviations of the random effects.
func withStdDevs(d *workload.Data, fit fitter) harness.Timed {
	return func() (harness.Answer, error) {
		m, err := fit()
		if err != nil {
			return harness.Answer{}, err
		}
		answer := harness.Answer{Values: m.Coef()[1 : 1+d.Numeric], Floors: m.StdErr()[1 : 1+d.Numeric]}
		variances, err := m.Variances()
		if err != nil {
			return answer, err
		}
		for _, effect := range variances.Effects {
			answer.Add(effect.StdDev, 0)
		}
		return answer, nil
	}
}
