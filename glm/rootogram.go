package glm

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/lists"
)

// A Rootogram compares how often each count occurs with how often a model expects it (Kleiber and Zeileis 2016).
// Element k is for the count k. Package plots draws it.
type Rootogram struct {
	Observed, Expected []float64
	// ZerosStdDev is the standard deviation of the number of zeros, if the fitted model is true.
	ZerosStdDev float64
}

// maxRootogramCount bounds the work for each row, and the number of bars.
const maxRootogramCount = 100

// Rootogram returns the frequencies of the counts from 0 to the largest in the fitted rows, or to 100, for a Poisson or
// negative binomial model with or without a zero part. Each row counts with its weight and its frequency.
func (m *Model) Rootogram(options ...Option) (*Rootogram, error) {
	const what = "a rootogram"
	c, err := configure("Rootogram", options)
	if err != nil {
		return nil, err
	}
	if err := m.requires(what, needsIndependentRows); err != nil {
		return nil, err
	}
	if !m.hasCounts() || m.goodness().Fractional {
		return nil, notApplicable(what, "it is for whole counts under a Poisson or negative binomial model")
	}
	if err := m.requiresRows(c.ctx, what, needsRows); err != nil {
		return nil, err
	}
	_, largest, err := m.frame.data.ResponseRange(c.ctx)
	if err != nil {
		return nil, err
	}
	n := int(min(largest, maxRootogramCount)) + 1
	sums, err := m.sumParts(c.ctx, 2*n+1, func(part *Model, total []float64) error {
		data := &part.frame.data
		own, err := part.sumLaws(c.ctx, len(total), func(row int, _ float64, law likelihood.RowLaw, sums []float64) {
			weight := data.Weight(row)
			if y := math.Round(data.Y[row]); y < float64(n) {
				sums[int(y)] += weight
			}
			zero := law.AddProbabilities(sums[n:2*n], weight)
			sums[2*n] += weight * zero * (1 - zero)
		})
		if err != nil {
			return err
		}
		floats.Add(total, own)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Rootogram{Observed: sums[:n:n], Expected: sums[n : 2*n : 2*n], ZerosStdDev: math.Sqrt(sums[2*n])}, nil
}

func (r *Rootogram) report() *display.Report {
	table := &display.Report{Above: []string{"Observed and expected frequencies", ""}}
	counts := make([]int, len(r.Observed))
	for k := range counts {
		counts[k] = k
	}
	table.Cells("Count", lists.Map(counts, strconv.Itoa))
	table.Numbers("Observed", r.Observed)
	table.Fixed("Expected", r.Expected, 1)
	return table
}

// String returns the frequencies as text.
func (r *Rootogram) String() string { return r.report().String() }

// HTML returns the frequencies as a fragment of HTML.
func (r *Rootogram) HTML() string { return r.report().HTML() }
