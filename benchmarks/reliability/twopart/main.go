// Command twopart fits awkward zero-inflated, hurdle, beta and dispersion models with goglm, pscl, betareg and glmmTMB,
// and counts how often each ends below the highest log-likelihood. Run it from the root of the repository.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/goglm/goglm/benchmarks/reliability/comparison"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// tolerance is how far a log-likelihood may lie below the highest.
const tolerance = 1e-4

func main() { comparison.Study{Script: "twopart/peers.R", Compare: compare}.Main() }

var programs = [...]string{"goglm", "pscl or betareg", "glmmTMB"}

// specialist is the place among the programs of the one that fits only some of the models.
const specialist = 1

func compare(count int, peers comparison.Peers) error {
	answers, err := peerAnswers(count, peers)
	if err != nil {
		return err
	}
	var fitted, failed, below [len(programs)]int
	limits := 0
	for seed, answer := range answers {
		p := draw(seed)
		ours, atLimit, err := p.logLikelihood()
		values := [len(programs)]float64{ours, answer[0], answer[1]}
		highest := math.Inf(-1)
		for _, value := range values {
			if value > highest { // Unlike max, this skips NaN.
				highest = value
			}
		}
		for k, value := range values {
			switch {
			case k == specialist && !p.hasSpecialist():
				continue
			case math.IsNaN(value):
				failed[k]++
			case value < highest-tolerance:
				below[k]++
			}
			fitted[k]++
		}
		if atLimit {
			limits++
		}
		if err != nil || ours < highest-tolerance {
			fmt.Printf("problem %d (%v): %v, %v\n", seed, p.model, values, err)
		}
	}
	fmt.Printf("\ngoglm's answer is a limit in %d problems.\n\n", limits)
	fmt.Println("| | problems | no answer | below the highest |\n|---|--:|--:|--:|")
	for k, name := range programs {
		fmt.Printf("| %s | %d | %d | %d |\n", name, fitted[k], failed[k], below[k])
	}
	return nil
}

// peerAnswers returns the two log-likelihoods of each problem, with NaN for none.
func peerAnswers(count int, peers comparison.Peers) (answers [][2]float64, err error) {
	var input bytes.Buffer
	for seed := range count {
		draw(seed).write(&input)
	}
	output, err := peers.Run(input.Bytes())
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(output)) {
		answer := [2]float64{math.NaN(), math.NaN()}
		for k, field := range strings.Fields(line) {
			if value, err := strconv.ParseFloat(field, 64); err == nil && !math.IsInf(value, 0) {
				answer[k] = value
			}
		}
		answers = append(answers, answer)
	}
	if len(answers) != count {
		return nil, fmt.Errorf("the peers gave %d answers to %d problems", len(answers), count)
	}
	return answers, nil
}

// logLikelihood returns that of goglm's fit, once the fit's predictions have been found to give it too.
func (p *problem) logLikelihood() (value float64, atLimit bool, err error) {
	rows, err := table.New(table.NumberColumn("y", p.y), table.NumberColumn("trials", p.trials),
		table.NumberColumn("x", p.x), table.NumberColumn("skewed", p.skewed), table.TextColumn("level", p.level))
	if err != nil {
		return math.NaN(), false, err
	}
	fam, err := family.ByName(p.family)
	if err != nil {
		return math.NaN(), false, err
	}
	response, options := "y", []glm.Option{}
	switch p.family {
	case "gamma":
		fam = fam.WithLink(link.Log())
	case "binomial":
		response = "cbind(y, trials - y)"
	}
	switch p.zeros {
	case "inflated":
		options = append(options, glm.ZeroInflated(p.zero))
	case "hurdle":
		options = append(options, glm.Hurdle(p.zero))
	}
	if p.modelled {
		options = append(options, glm.DispersionModel(p.dispersion))
	}
	m, err := glm.FitTable(response+" ~ "+p.mean, rows, fam, options...)
	if err != nil {
		return math.NaN(), false, err
	}
	scored, err := m.EvaluateTable(rows)
	if err != nil {
		return math.NaN(), false, err
	}
	weight := float64(len(p.y))
	if p.family == "binomial" {
		weight = 0
		for _, trials := range p.trials {
			weight += trials
		}
	}
	if p.zeros == "hurdle" && scored.Unpredicted > 0 { // A level with only zeros has no mean to predict.
		return m.LogLikelihood(), true, nil
	}
	if scored.Unpredicted > 0 || !(math.Abs(scored.Deviance*weight/2+m.LogLikelihood()) < tolerance/10) {
		return math.NaN(), false, errors.New("the predictions do not give the log-likelihood")
	}
	return m.LogLikelihood(), len(m.Notes()) > 0, nil
}
