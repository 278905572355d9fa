package glm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A modelFrame is a request bound to its rows, like R's model frame. It has its own copy of the response, the weights
// and the offset. Only the predictors are still read from the user's data.
type modelFrame struct {
	*request
	bound *binding.Bound
	// evaluated has the formula's columns on these rows.
	evaluated *binding.Frame
	// data.Omit is the only record of the rows that take no part. Their weights may hold anything.
	// data.Weights is the product of the three slices, each of which may be nil.
	data                         design.Data
	priorWeights, counts, trials []float64
	// The prior weights are the stated ones times a power of the exposures. Each may be nil.
	statedWeights, exposures []float64

	// missingWeight lists the rows whose weight or frequency is missing.
	missingWeight []int
	zeroExposure  []int

	responseLevels        []string
	lostClasses           string // describes the classes that missing values removed
	observations, dropped int
}

// bind evaluates the formula, and checks the response and the weights. If the formula could be evaluated, it returns
// the frame even with an error.
func (r *request) bind(assumeFinite bool) (*modelFrame, error) {
	if r.subset != nil && r.excludedIn == nil {
		if err := r.storage.findSubset(r); err != nil {
			return nil, fmt.Errorf("the subset: %w", err)
		}
	}
	f, err := r.newFrame()
	if err != nil {
		return nil, err
	}
	options := f.bindOptions()
	options.AssumeFinite = assumeFinite
	err = r.storage.bind(f, options)
	switch {
	case f.evaluated == nil:
		return nil, err
	case err == nil && f.observations == 0: // the formula has refused every other cause
		return f, errors.New("there are no rows to fit: none has a success or a failure")
	}
	return f, err
}

// newFrame starts the frame of the request's table. It reads the weights, and masks the rows that they leave out.
func (r *request) newFrame() (f *modelFrame, err error) {
	f = &modelFrame{request: r, missingWeight: r.incomplete}
	var zero []int
	if r.weights != "" {
		f.statedWeights, err = r.readWeights(r.weights, "weight", &zero, &f.missingWeight)
	}
	if r.frequencies != "" && err == nil {
		f.counts, err = r.readWeights(r.frequencies, "frequency", &zero, &f.missingWeight)
	}
	if r.exposure != "" && err == nil {
		f.exposures, err = r.readWeights(r.exposure, "exposure", &f.zeroExposure, &f.missingWeight)
	}
	f.applyExposureWeights()
	f.data.Omit = design.Union(design.Union(zero, f.missingWeight), r.excluded)
	f.zeroExposure = setDifference(f.zeroExposure, f.data.Omit)
	f.data.Omit = design.Union(f.data.Omit, f.zeroExposure)
	return f, err
}

func (f *modelFrame) bindOptions() binding.Options {
	_, smooths := f.estimator.(smoother)
	return binding.Options{
		Absorbed: true, RandomTerms: true, Smooths: smooths,
		Context: f.ctx, Omit: f.data.Omit, Frequencies: f.counts, Classes: f.response.refusal(needsClasses) == "",
		Reserved: f.roleColumns(), References: f.references,
	}
}

// readEvaluated completes the frame, once the formula has been evaluated.
func (f *modelFrame) readEvaluated() error {
	f.data = design.Data{X: f.evaluated.Spec, Counts: f.counts, Omit: design.Union(f.data.Omit, f.evaluated.Missing)}
	if err := cmp.Or(f.readResponse(), f.checkZeroExposure()); err != nil {
		return err
	}
	if f.evaluated.Offset != nil {
		f.data.Offset = f.copyOf(f.evaluated.Offset, 0)
		f.evaluated.Offset = table.Floats(f.data.Offset) // It may have borrowed the user's slice.
	}
	f.combineWeights()
	for _, row := range setDifference(design.Union(f.missingWeight, f.evaluated.Missing), f.excluded) {
		if count := f.count(row); math.IsNaN(count) {
			f.dropped++
		} else {
			f.dropped += int(count)
		}
	}
	f.countObservations()
	return nil
}

// maxFrequency keeps the number of observations exact in a float64, with thousands of such rows.
const maxFrequency = 1e12

// readWeights copies a column of weights, and adds its zero and missing rows to two sorted lists.
func (r *request) readWeights(column, role string, zero, missing *[]int) ([]float64, error) {
	numbers, err := optionNumbers(r.table, column)
	if err != nil {
		return nil, fmt.Errorf("the %s column: %w", role, err)
	}
	values := table.ReadAll(numbers)
	if least, most := vec.Range(values); least > 0 && !math.IsInf(most, 1) && role != "frequency" {
		// The usual column needs no check of each row, which a streamed fit would repeat in every pass.
		return values, nil
	}
	var zeros, gaps []int
	for row, w := range values {
		switch {
		case w == 0:
			zeros = append(zeros, row)
		case math.IsNaN(w):
			gaps = append(gaps, row)
		case len(r.excluded) > 0 && r.excluded.Has(row): // A row outside the subset is not checked.
		case w < 0 || math.IsInf(w, 0):
			return nil, r.table.CellError(column, row, "the %s is %v; it must be finite and not negative: "+
				"correct it, or make it 0 to leave the row out", role, w)
		case role == "frequency" && (w != math.Trunc(w) || w > maxFrequency):
			return nil, r.table.CellError(column, row,
				"the frequency is %v; it must be a whole number of rows up to 1e12: "+
					"use weights for other values", w)
		}
	}
	*zero, *missing = design.Union(*zero, zeros), design.Union(*missing, gaps)
	return values, nil
}

// copyOf returns a column's values, with a filler in the omitted rows.
func (f *modelFrame) copyOf(numbers table.Numbers, filler float64) []float64 {
	values := make([]float64, numbers.Len())
	const rowsPerTask = 1 << 16
	// Reading cannot fail, and it is too quick to need cancelling.
	_ = parallel.Ranges(uncancelled, len(values), rowsPerTask, func(from, to int) error {
		numbers.Read(values[from:to], from, 0)
		return nil
	})
	for _, row := range f.data.Omit {
		values[row] = filler
	}
	return values
}

// packed returns the same rows in the form that is quickest to read, for work of many passes.
func (f *modelFrame) packed(ctx context.Context) (_ *modelFrame, err error) {
	packed := *f
	packed.data.X, err = f.storage.pack(ctx, f.data.X)
	return &packed, err
}

// masking returns the frame, which is in memory, with more rows left out.
func (f *modelFrame) masking(rows design.Mask) *modelFrame {
	rest := *f
	rest.data.Omit = design.Union(f.data.Omit, rows)
	rest.countObservations()
	return &rest
}

func (f *modelFrame) countObservations() {
	f.observations = f.data.Fitted()
	if f.counts != nil {
		f.observations = 0
		f.eachRow(func(row int) { f.observations += int(f.counts[row]) })
	}
}

// eachRow visits the fitted rows in memory.
func (f *modelFrame) eachRow(visit func(row int)) {
	design.EachRow(0, len(f.data.Y), f.data.Omit, visit)
}

// sameRows reports whether two frames in memory fit the same rows, with the same responses and weights.
func (f *modelFrame) sameRows(other *modelFrame) bool {
	a, b := &f.data, &other.data
	same := len(a.Y) == len(b.Y) && slices.Equal(a.Omit, b.Omit)
	f.eachRow(func(row int) { same = same && a.Y[row] == b.Y[row] && a.Weight(row) == b.Weight(row) })
	return same
}

// combineWeights sets data.Weights, which may share the memory of one of its factors.
func (f *modelFrame) combineWeights() {
	var product []float64
	for _, factor := range [][]float64{f.priorWeights, f.counts, f.trials} {
		switch {
		case factor == nil:
		case product == nil:
			product = factor
		default:
			product = floats.MulTo(make([]float64, len(factor)), product, factor)
		}
	}
	f.data.Weights = product
}

// count returns the number of rows that a row stands for.
func (f *modelFrame) count(row int) float64 { return orOne(f.counts, row) }

// ofPart returns the frame of one part of the rows.
func (f *modelFrame) ofPart(part *design.Data) *modelFrame {
	if own, ok := part.Local.(*modelFrame); ok {
		return own
	}
	return f
}

// eachPart visits the frame of each part of the rows, one at a time and in order.
func (f *modelFrame) eachPart(visit func(part *modelFrame) error) error {
	parts := f.data.Parts
	if parts == nil {
		return visit(f)
	}
	for k := range parts.Count {
		err := parts.Visit(k, func(part *design.Data) error { return visit(f.ofPart(part)) })
		if err := cmp.Or(err, f.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
