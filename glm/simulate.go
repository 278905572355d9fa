package glm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/mathext"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/table"
)

// randomStream returns one of a seed's independent streams of random numbers. Giving
// each task its own keeps results the same for any number of cores.
func randomStream(seed uint64, task int) *rand.Rand {
	scrambler := rand.NewPCG(seed, uint64(task)*0x9e3779b97f4a7c15)
	return rand.New(rand.NewPCG(scrambler.Uint64(), scrambler.Uint64()))
}

// uniformDraws returns the uniform numbers that randomise the quantile residuals of so many rows.
func uniformDraws(seed uint64, rows int) []float64 {
	rng, draws := randomStream(seed, 0), make([]float64, rows)
	for row := range draws {
		draws[row] = rng.Float64()
	}
	return draws
}

// fittedDistribution returns the family's distribution function and sampler, and the fitted means.
func (m *Model) fittedDistribution(what string) (*family.Law, []float64, error) {
	means, err := m.Fitted()
	if err != nil {
		return nil, nil, err
	}
	law := m.family.Distribution().Law
	if law == nil || !(m.Dispersion() > 0) {
		return nil, nil, notApplicable(what, "it needs a whole distribution, which this "+m.family.Name()+
			" fit does not have; use a family with a likelihood, or the bootstrap")
	}
	return law, means, nil
}

// checkDefined returns an error that names the first fitted row whose value is NaN, if there is one.
func (m *Model) checkDefined(what string, values []float64) (err error) {
	m.frame.eachRow(func(row int) {
		if err == nil && math.IsNaN(values[row]) {
			err = notApplicable(what, "the weight or the response in "+m.frame.table.Where(row)+
				" does not make a whole count; use whole trials, or Frequencies")
		}
	})
	return err
}

// normalScore returns the normal quantile of below + share·at, for the probabilities below, at and above a response.
// It works from the smaller tail, which has more digits.
func normalScore(below, at, above, share float64) float64 {
	switch lower, upper := below+at*share, above+at*(1-share); {
	case lower <= upper:
		return mathext.NormalQuantile(max(lower, 0))
	case lower > upper:
		return -mathext.NormalQuantile(max(upper, 0))
	}
	return math.NaN()
}

// quantileResiduals are the randomised quantile residuals of Dunn and Smyth (1996).
func (m *Model) quantileResiduals(seed uint64) ([]float64, error) {
	law, means, err := m.fittedDistribution("a quantile residual")
	if err != nil {
		return nil, err
	}
	f, uniforms := m.frame, uniformDraws(seed, len(means))
	residuals, err := m.perRow(func(row int, fit rowFit) float64 {
		below, at, above := law.Split(f.data.Y[row], fit.mean, f.precision(row), m.Dispersion())
		return normalScore(below, at, above, uniforms[row])
	})
	if err != nil {
		return nil, err
	}
	return residuals, m.checkDefined("a quantile residual", residuals)
}

// Simulate draws new responses from the fitted model: n columns, with a row for each input
// row. A binomial draw is a share of the row's trials, and a class is text. See [Seed].
func (m *Model) Simulate(n int, options ...Option) (*table.Table, error) {
	c, err := configure("Simulate", options)
	if err != nil {
		return nil, err
	}
	draw, err := m.response.simulator(m)
	if err != nil {
		return nil, err
	}
	if n < 1 || float64(n)*float64(m.NumRows()) > maxCells {
		return nil, fmt.Errorf("cannot simulate %d sets of %d rows: ask for one or more, and at most %d values in all",
			n, m.NumRows(), maxCells)
	}
	columns := make([]*table.Column, n)
	err = c.runTasks(n, func(k int) (err error) {
		columns[k], err = draw("sim_"+strconv.Itoa(k+1), randomStream(c.seed, k))
		return err
	})
	if err != nil {
		return nil, err
	}
	return table.New(columns...)
}

// A simulator draws a response for each input row.
type simulator func(name string, rng *rand.Rand) (*table.Column, error)
