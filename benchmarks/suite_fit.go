package main

import (
	"slices"

	"github.com/goglm/goglm/benchmarks/harness"
	"github.com/goglm/goglm/benchmarks/workload"
)

var (
	rGLM        = harness.Peer{Name: "R glm", Env: harness.RFast, Function: "base_glm", Dense: true}
	fastglm     = harness.Peer{Name: "fastglm", Env: harness.RFast, Function: "fastglm"}
	fixest      = harness.Peer{Name: "fixest", Env: harness.RFast, Function: "fixest"}
	statsmodels = harness.Peer{Name: "statsmodels", Env: harness.Python, Function: "statsmodels", Dense: true}
	glum        = harness.Peer{Name: "glum", Env: harness.Python, Function: "glum"}
	cholesky    = harness.Peer{Name: "scikit-learn Cholesky", Env: harness.Python, Function: "sklearn_cholesky"}
	lbfgs       = harness.Peer{Name: "scikit-learn lbfgs", Env: harness.Python, Function: "sklearn_lbfgs"}
)

var fitSuite = harness.Suite{Name: "fit", Title: "Fitting", Tasks: []harness.Task{
	fitTask(workload.Small, "logistic, 1,000 × 5", 8, fastglm, cholesky),
	fitTask(workload.Logistic, "logistic, 1M × 21", 7, glum, fastglm, cholesky),
	fitTask(workload.Probit, "probit, 1M × 20", 10, fastglm),
	fitTask(workload.Gamma, "gamma with a log link, 1M × 20", 7, glum, fastglm, cholesky),
	fitTask(workload.Gaussian, "Gaussian, 1M × 22", 2.5, cholesky, fastglm),
	fitTask(workload.Wide, "Poisson, 100k × 300", 4, cholesky, lbfgs),
	fitTask(workload.Factors, "Poisson, 1M rows, six factors with 200 levels", 10, glum, fixest, lbfgs),
	fitTask(workload.Levels, "Poisson, 1M rows, a factor with 2,000 levels", 15, fixest),
	{
		Name: workload.CSV.Name, Title: "logistic from a 200 MB CSV, the whole process", Data: workload.CSV, Goal: 2,
		Files: writeCSV,
		Ours:  []harness.Entry{fitCommand, portable(fitCommand)},
		Peers: []harness.Peer{
			{Name: "fread, fastglm", Env: harness.RFast, Function: "csv_fastglm", WholeProcess: true},
			{Name: "fread, fixest", Env: harness.RFast, Function: "csv_fixest", WholeProcess: true, Slow: true},
		},
	},
}}

var fitCommand = logisticCommand([]string{csvFile})

// fitTask compares every route with every peer that has the model.
// Quick runs keep only the rivals, which are the peers that may be the fastest.
func fitTask(spec workload.Spec, title string, goal float64, rivals ...harness.Peer) harness.Task {
	task := harness.Task{Name: spec.Name, Title: title, Data: spec, Goal: goal}
	for _, route := range routesFor(spec) {
		task.Ours = append(task.Ours, route.entry())
	}
	task.Ours = append(task.Ours, portable(gotaRoute.entry()))

	peers := []harness.Peer{rGLM, fastglm, fixest, statsmodels}
	if spec.Response.LinkName != "probit" {
		peers = append(peers, glum, cholesky)
		if spec.Response.FamilyName != "gaussian" {
			peers = append(peers, lbfgs)
		}
	}
	for _, peer := range peers {
		peer.Slow = !slices.Contains(rivals, peer)
		task.Peers = append(task.Peers, peer)
	}
	return task
}
