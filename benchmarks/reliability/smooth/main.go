// Command smooth compares goglm's choice of smoothness with mgcv's on seeded problems, and simulates the coverage
// of its bands and the size of its tests. Run it from the root of the repository.
//
// Both answers are measured in one way: mgcv evaluates its own REML criterion at its optimum and at goglm's.
package main

import (
	"fmt"
	"log"
	"math"
	"strings"

	"github.com/goglm/goglm/benchmarks/reliability/comparison"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// tolerance is the difference in mgcv's criterion, minus the restricted log-likelihood, within which two answers tie.
const tolerance = 1e-3

func main() {
	comparison.Study{Script: "smooth/gam.R", Compare: compare, Simulate: simulate}.Main()
}

// A question is a problem with goglm's answer, as gam.R reads it.
type question struct {
	Seed    int                  `json:"seed"`
	Formula string               `json:"formula"`
	Family  string               `json:"family"`
	Columns map[string][]float64 `json:"columns"`
	Lambda  []float64            `json:"lambda"` // nil if the fit failed
	Theta   float64              `json:"theta"`

	difficulty string
	edf        float64
	failure    error
}

// A verdict has mgcv's criterion at its own optimum and at goglm's, or nil where mgcv failed.
type verdict struct {
	Theirs, Ours *float64
	// EDF is mgcv's at goglm's smoothing parameters, which shows that both have the same model.
	EDF float64
}

func ask(seed int) (*question, error) {
	p, err := drawProblem(seed)
	if err != nil {
		return nil, err
	}
	q := &question{
		Seed: seed, Formula: p.formula, Family: p.response.Name,
		Columns: map[string][]float64{}, difficulty: p.difficulty,
	}
	for _, name := range p.data.Names() {
		column, _ := p.data.Column(name)
		if column.Kind != table.Text {
			q.Columns[name] = table.ReadAll(column.Numbers)
		}
		for _, code := range column.Codes {
			q.Columns[name] = append(q.Columns[name], float64(code))
		}
	}
	var m *glm.Model
	m, q.failure = glm.FitTable(p.formula, p.data, p.response.Family)
	if m == nil { // A failure is a result of the study, and does not end it.
		return q, nil
	}
	const hugeTheta = 1e7 // It stands for infinity.
	q.edf, q.Theta = m.EDF(), min(m.Family().Parameter().Value, hugeTheta)
	for _, s := range m.Smooths() {
		q.Lambda = append(q.Lambda, s.Lambda...)
	}
	if v, err := m.Variances(); err == nil {
		const hugeLambda = 1e12 // It stands for a variance of zero.
		q.Lambda = append(q.Lambda, min(m.Dispersion()/v.Effects[0].Variance, hugeLambda))
		q.Formula = strings.Replace(q.Formula, "(1 | g)", `s(g, bs = "re")`, 1)
	}
	return q, nil
}

func compare(count int, peers comparison.Peers) error {
	var questions []*question
	for seed := range count {
		q, err := ask(seed)
		if err != nil {
			return err
		}
		questions = append(questions, q)
	}
	verdicts, err := comparison.Ask[verdict](peers, questions)
	if err != nil {
		return err
	}
	counts := map[[2]string]int{}
	for k, q := range questions {
		counts[[2]string{q.difficulty, judge(q, verdicts[k])}]++
	}
	printCounts(counts)
	return nil
}

// The outcomes.
const (
	better      = "better"
	same        = "the same"
	worse       = "worse"
	weFailed    = "goglm gave an error"
	theyFailed  = "mgcv gave an error"
	otherModels = "not the same model"
)

// judge also prints each outcome that needs a look.
func judge(q *question, v verdict) (outcome string) {
	const sameEDF = 0.01
	detail := ""
	switch {
	case q.failure != nil:
		outcome, detail = weFailed, q.failure.Error()
	case v.Theirs == nil || v.Ours == nil:
		outcome = theyFailed
	case math.Abs(v.EDF-q.edf) > sameEDF:
		outcome, detail = otherModels, fmt.Sprintf("edf %.4f against %.4f, by %.2g", q.edf, v.EDF, *v.Ours-*v.Theirs)
	case *v.Ours > *v.Theirs+tolerance:
		outcome, detail = worse, fmt.Sprintf("by %.2g", *v.Ours-*v.Theirs)
	case *v.Ours < *v.Theirs-tolerance:
		return better
	default:
		return same
	}
	log.Printf("problem %d (%s, %s, %s): %s %s", q.Seed, q.difficulty, q.Family, q.Formula, outcome, detail)
	return outcome
}

func printCounts(counts map[[2]string]int) {
	outcomes := []string{better, same, worse, weFailed, theyFailed, otherModels}
	fmt.Print("| |")
	for _, outcome := range outcomes {
		fmt.Printf(" %s |", outcome)
	}
	fmt.Println("\n|---|--:|--:|--:|--:|--:|--:|")
	for _, difficulty := range difficulties {
		fmt.Printf("| %s |", difficulty)
		for _, outcome := range outcomes {
			fmt.Printf(" %d |", counts[[2]string{difficulty, outcome}])
		}
		fmt.Println()
	}
}
