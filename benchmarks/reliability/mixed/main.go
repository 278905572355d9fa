// Command mixed compares goglm's mixed models with those of lme4 and glmmTMB on small, awkward, seeded problems, and
// simulates the coverage of its intervals. Run it from the root of the repository.
package main

import (
	"fmt"
	"log"
	"math"

	"github.com/goglm/goglm/benchmarks/reliability/comparison"
)

// tolerance is the difference in the log-likelihood within which two answers tie.
const tolerance = 1e-4

func main() {
	comparison.Study{Script: "mixed/peers.R", Compare: compare, Simulate: simulate}.Main()
}

var programs = []string{"goglm", "lme4", "glmmTMB"}

// An answer is how one program did on a problem.
type answer struct {
	Objective *float64 // nil if it gave no estimates
	Warned    bool
}

// A tally counts the outcomes of one program.
type tally struct{ best, below, failed, warned, warnedAtBest int }

func compare(count int, peers comparison.Peers) error {
	problems := make([]*problem, count)
	for seed := range problems {
		problems[seed] = drawProblem(seed)
	}
	theirs, err := comparison.Ask[[]answer](peers, problems)
	if err != nil {
		return err
	}
	tallies := make([]tally, len(programs))
	for k, p := range problems {
		var ours answer
		m, err := p.fit()
		if err == nil {
			ours.Objective = new(m.LogLikelihood())
		}
		shortfall := judge(tallies, append([]answer{ours}, theirs[k]...))
		if err != nil || shortfall > tolerance {
			log.Printf("problem %d (%s, %s, %s, %s): below by %.2g, error %v",
				p.Seed, p.difficulty, p.Family, p.Formula, p.Objective, shortfall, err)
		}
	}
	fmt.Println("| | highest | lower | no estimates | warned | warned at the highest |\n|---|--:|--:|--:|--:|--:|")
	for k, t := range tallies {
		fmt.Printf("| %s | %d | %d | %d | %d | %d |\n",
			programs[k], t.best, t.below, t.failed, t.warned, t.warnedAtBest)
	}
	return nil
}

// judge counts each program's answer to one problem, and returns how far the first is below the best.
func judge(tallies []tally, answers []answer) (shortfall float64) {
	best := math.Inf(-1)
	for _, a := range answers {
		if a.Objective != nil {
			best = max(best, *a.Objective)
		}
	}
	for k, a := range answers {
		t, isBest := &tallies[k], a.Objective != nil && *a.Objective >= best-tolerance
		switch {
		case a.Objective == nil:
			t.failed++
		case isBest:
			t.best++
		default:
			t.below++
		}
		if a.Warned {
			t.warned++
		}
		if a.Warned && isBest {
			t.warnedAtBest++
		}
	}
	if answers[0].Objective == nil {
		return math.NaN()
	}
	return best - *answers[0].Objective
}
