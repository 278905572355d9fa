// Package comparison has what the studies of mixed, smooth and two-part models share: their flags, and the way in
// which they have R fit their problems.
package comparison

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/goglm/goglm/benchmarks/harness"
)

// A Study compares goglm with its peers in R on seeded problems.
type Study struct {
	// Script fits the problems in R. Its path is relative to benchmarks/reliability. It reads a problem from each line
	// of its input, and writes a line for each. Its argument, unless that is empty, is a folder for its results.
	Script string
	// Compare fits so many problems and prints the counts of the outcomes.
	Compare func(problems int, peers Peers) error
	// Simulate, unless nil, prints the coverage of intervals in so many data sets.
	Simulate func(replicates int) error
}

// Main reads the flags and runs the study. It exits on an error.
func (s Study) Main() {
	peers := Peers{script: filepath.Join("benchmarks", "reliability", s.Script)}
	var problems, replicates int
	flag.IntVar(&problems, "problems", 1000, "the number of problems on which to compare goglm with its peers")
	if s.Simulate != nil {
		flag.IntVar(&replicates, "replicates", 1000, "the number of data sets in each simulation")
	}
	flag.StringVar(&peers.root, "peerdir", harness.DefaultPeerDir(), "the `folder` of the peers' environments")
	flag.StringVar(&peers.cache, "cache", "", "a `folder` in which to keep the peers' answers for the next run")
	flag.Parse()

	if problems > 0 {
		if err := s.Compare(problems, peers); err != nil {
			log.Fatal(err)
		}
	}
	if replicates > 0 {
		if err := s.Simulate(replicates); err != nil {
			log.Fatal(err)
		}
	}
}

// Peers runs a study's script.
type Peers struct{ script, root, cache string }

// Run gives the script its input, and returns its output.
func (p Peers) Run(input []byte) ([]byte, error) {
	if p.cache != "" {
		if err := os.MkdirAll(p.cache, 0o755); err != nil {
			return nil, err
		}
	}
	cmd, err := harness.RMixed.Command(context.Background(), p.root, p.script, p.cache)
	if err != nil {
		return nil, err
	}
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.script, err)
	}
	return output, nil
}

// Ask returns the answer to each problem, from a script that reads and writes JSON.
func Ask[Answer, Problem any](peers Peers, problems []Problem) ([]Answer, error) {
	var input bytes.Buffer
	for _, problem := range problems {
		if err := json.NewEncoder(&input).Encode(problem); err != nil {
			return nil, err
		}
	}
	output, err := peers.Run(input.Bytes())
	if err != nil {
		return nil, err
	}
	answers := make([]Answer, len(problems))
	decoder := json.NewDecoder(bytes.NewReader(output))
	for k := range answers {
		if err := decoder.Decode(&answers[k]); err != nil {
			return nil, fmt.Errorf("%s, problem %d: %w", peers.script, k, err)
		}
	}
	return answers, nil
}

// Choose returns one of the choices at random.
func Choose[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
