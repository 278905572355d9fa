package glm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/display"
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
	data                  solver.Data
	prior, counts, trials []float64

	responseLevels        []string
	observations, dropped int
}

// bind evaluates the formula and checks the response and the weights. With an
// error it still returns the sample, if the frame was built.
func (r *request) bind(trustNumbers bool) (*sample, error) {
	s := &sample{request: r}
	var zero, missing []int
	var reserved []string
	for _, source := range []struct {
		column, role string
		values       *[]float64
	}{{r.weights, "weight", &s.prior}, {r.frequencies, "frequency", &s.counts}} {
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
	s.data = solver.Data{X: s.frame.Spec, Omit: design.Union(omit, s.frame.Missing)}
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

func (s *sample) readResponse() error {
	response := s.frame.Response
	switch {
	case len(response) == 0:
		return errors.New("the formula has no response: write one before the ~, as in y ~ x")
	case len(response) == 2:
		return s.readSuccessesAndFailures(response[0], response[1])
	case response[0].Kind == table.Text:
		return s.readLabels(response[0])
	}
	column := response[0]
	s.data.Y = s.copyOf(column.Numbers, column.Numbers.At(s.firstRow()))
	if least, most := vec.Range(s.data.Y); s.family.Check(least) == nil && s.family.Check(most) == nil {
		return nil
	}
	for row := s.firstRow(); ; row++ {
		if err := s.family.Check(s.data.Y[row]); err != nil {
			return s.table.CellError(column.Name, row, "the response is %v, but %v", s.data.Y[row], err)
		}
	}
}

// firstRow returns the first row that is fitted.
func (s *sample) firstRow() (row int) {
	for row < len(s.data.Omit) && s.data.Omit[row] == row {
		row++
	}
	return row
}

func (s *sample) readLabels(column *table.Column) error {
	levels := display.Some(quoted(column.Levels))
	switch {
	case len(column.Levels) > 2:
		return fmt.Errorf("the response %q has %d levels (%s): use the multinomial or ordinal family, or pick one level for a binomial fit with I(%s == %q)",
			column.Name, len(column.Levels), levels, formula.Quote(column.Name), column.Levels[0])
	case len(column.Levels) < 2:
		return fmt.Errorf("the response %q is %s in every fitted row, so there is nothing to model", column.Name, levels)
	case !s.family.IsBinomial():
		return fmt.Errorf("the response %q is text (%s), but the %s family needs numbers: use the binomial family", column.Name, levels, s.family.Name())
	}
	s.responseLevels = column.Levels
	s.data.Y = s.copyOf(design.Lookup(column.Codes, []float64{0, 0, 1}), 0)
	return nil
}

func quoted(labels []string) []string {
	out := make([]string, len(labels))
	for i, label := range labels {
		out[i] = fmt.Sprintf("%q", label)
	}
	return out
}

func (s *sample) readSuccessesAndFailures(successes, failures *table.Column) error {
	if !s.family.IsBinomial() {
		return fmt.Errorf("a cbind(successes, failures) response needs the binomial or quasibinomial family, not the %s", s.family.Name())
	}
	y, trials := s.copyOf(successes.Numbers, 1), s.copyOf(failures.Numbers, 1)
	var empty []int
	for row := range y {
		if column, count := successes, y[row]; min(count, trials[row]) < 0 {
			if count >= 0 {
				column, count = failures, trials[row]
			}
			return s.table.CellError(column.Name, row, "the count is %v; successes and failures cannot be negative: correct or remove the row", count)
		}
		if trials[row] += y[row]; trials[row] == 0 {
			empty = append(empty, row)
		} else {
			y[row] /= trials[row]
		}
	}
	s.data.Y, s.trials, s.data.Omit = y, trials, design.Union(s.data.Omit, empty)
	if len(s.data.Omit) == len(y) {
		return errors.New("there are no rows to fit: none has a success or a failure")
	}
	return nil
}

func (s *sample) combineWeights() {
	for _, w := range [][]float64{s.prior, s.counts, s.trials} {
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
