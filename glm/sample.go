package glm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// A sample is a request bound to its rows. It owns its response, weights and
// offset; only the predictors are still read from the user's data.
type sample struct {
	*request
	bound *formula.Bound
	frame *formula.Frame
	// data.Weights is the product of these three, each of which may be nil.
	data                         solver.Data
	priorWeights, counts, trials []float64

	responseLevels        []string
	observations, dropped int
}

// bind evaluates the formula and checks the response and the weights. With an
// error it still returns the sample, if the frame was built.
func (r *request) bind(trustNumbers bool) (*sample, error) {
	s := &sample{request: r}
	var zero []int
	missing, reserved := r.incomplete, slices.Clone(r.covariance.clusters)
	for _, source := range []struct {
		column, role string
		values       *[]float64
	}{{r.weights, "weight", &s.priorWeights}, {r.frequencies, "frequency", &s.counts}} {
		if source.column == "" {
			continue
		}
		values, err := r.readWeights(source.column, source.role, &zero, &missing)
		if err != nil {
			return nil, err
		}
		*source.values, reserved = values, append(reserved, source.column)
	}
	if r.offset != "" {
		reserved = append(reserved, r.offset)
	}
	omit := design.Union(zero, missing)
	var err error
	s.bound, s.frame, err = r.formula.Bind(r.table, formula.Options{
		Context: r.ctx, Omit: omit, Reserved: reserved, Frequencies: s.counts, TrustNumbers: trustNumbers,
	})
	if err != nil {
		return nil, err
	}
	s.data = solver.Data{X: s.frame.Spec, Counts: s.counts, Omit: design.Union(omit, s.frame.Missing)}
	if err := s.readResponse(); err != nil {
		return s, err
	}
	if s.frame.Offset != nil {
		s.data.Offset = s.copyOf(s.frame.Offset, 0)
	}
	s.combineWeights()
	for _, row := range design.Union(missing, s.frame.Missing) {
		if count := s.count(row); math.IsNaN(count) {
			s.dropped++
		} else {
			s.dropped += int(count)
		}
	}
	s.observations = s.countOmitting(s.data.Omit)
	return s, nil
}

// readWeights copies a column of weights, and adds its zero and missing rows to two sorted lists.
func (r *request) readWeights(column, role string, zero, missing *[]int) ([]float64, error) {
	numbers, err := r.table.NumbersOf(column)
	if err != nil {
		return nil, fmt.Errorf("the %s column: %w", role, err)
	}
	values := table.ReadAll(numbers)
	var zeros, gaps []int
	for row, w := range values {
		switch {
		case w == 0:
			zeros = append(zeros, row)
		case math.IsNaN(w):
			gaps = append(gaps, row)
		case w < 0 || math.IsInf(w, 0):
			return nil, r.table.CellError(column, row, "the %s is %v; it must be finite and not negative: correct it, or make it 0 to leave the row out", role, w)
		case role == "frequency" && (w != math.Trunc(w) || w > 1e12):
			return nil, r.table.CellError(column, row, "the frequency is %v; it must be a whole number of rows up to 1e12: use weights for other values", w)
		}
	}
	*zero, *missing = design.Union(*zero, zeros), design.Union(*missing, gaps)
	return values, nil
}

// copyOf returns a column's values, with a filler in the omitted rows.
func (s *sample) copyOf(numbers table.Numbers, filler float64) []float64 {
	values := make([]float64, numbers.Len())
	// Reading cannot fail, and it is too quick to need cancelling.
	_ = parallel.Ranges(uncancelled, len(values), 1<<16, func(from, to int) error {
		numbers.Read(values[from:to], from, 0)
		return nil
	})
	for _, row := range s.data.Omit {
		values[row] = filler
	}
	return values
}

// packed returns the same rows in the form that is quickest to read, for work of many passes.
func (s *sample) packed(ctx context.Context) (_ *sample, err error) {
	packed := *s
	packed.data.X, err = s.data.X.Packed(ctx)
	return &packed, err
}

func (s *sample) combineWeights() {
	s.data.Weights = nil
	for _, w := range [][]float64{s.priorWeights, s.counts, s.trials} {
		switch {
		case w == nil:
		case s.data.Weights == nil:
			s.data.Weights = slices.Clone(w)
		default:
			vec.Mul(s.data.Weights, s.data.Weights, w)
		}
	}
	if s.data.Weights != nil {
		for _, row := range s.data.Omit {
			s.data.Weights[row] = 0
		}
	}
}

func orOne(values []float64, row int) float64 {
	if values == nil {
		return 1
	}
	return values[row]
}

// count returns the number of rows that a row stands for.
func (s *sample) count(row int) float64 { return orOne(s.counts, row) }

// countOmitting returns the number of observations outside a sorted list of rows.
func (s *sample) countOmitting(omit []int) int {
	if s.counts == nil {
		return len(s.data.Y) - len(omit)
	}
	total := 0.0
	design.EachRow(0, len(s.counts), omit, func(row int) { total += s.counts[row] })
	return int(total)
}
