package main

import (
	"strconv"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/table"
)

// maxCount bounds the columns of --counts.
const maxCount = 1000

func (f *predictFlags) checkCounts() error {
	if f.counts != nil && (*f.counts < 0 || *f.counts > maxCount) {
		return cli.UsageErrorf("--counts is %d; it takes the largest count, from 0 to %d", *f.counts, maxCount)
	}
	return nil
}

// countFields returns the columns of --counts, which have the probability of each count.
func (f *predictFlags) countFields(m *glm.Model, t *table.Table) (fields []field, err error) {
	if f.counts == nil {
		return nil, nil
	}
	for count := range *f.counts + 1 {
		probabilities, err := m.PredictTable(t, append(f.rowOptions(), glm.ProbabilityOf(count))...)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field{name: "p_" + strconv.Itoa(count), numbers: probabilities})
	}
	return fields, nil
}
