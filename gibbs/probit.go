package gibbs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// Probit is the regression P(y = 1) = Φ(xᵀβ), sampled through a latent
// z ~ N(xᵀβ, 1) whose sign is y (Albert and Chib, 1993). It reports β under R's names.
//
// The response is 0 or 1, true or false, two labels, or cbind(successes, failures).
// Rows with a missing value are dropped.
type Probit struct {
	Formula string
	// The data are in one of these.
	Frame dataframe.DataFrame
	Table *table.Table
	// PriorSD puts N(0, PriorSD²) on each slope, in its own units. Zero stands
	// for a flat prior, which the intercept always has.
	PriorSD float64
	// Offset may name a column to add to xᵀβ, beside any offset() in the formula.
	Offset string
}

// trials are the data with an entry for each success (+1) and each failure (−1).
type trials struct {
	regression
	rows          []int
	sign, offsets []float64
	dropped       int
}

// Sampler checks that the posterior is proper, and prepares its sampler.
func (m Probit) Sampler(ctx context.Context) (Sampler, error) {
	sd, err := positiveOr("the prior's standard deviation", m.PriorSD, math.Inf(1))
	if err != nil {
		return Sampler{}, err
	}
	data, err := m.read(ctx)
	if err != nil {
		return Sampler{}, err
	}
	if data.Spec.Intercept && slices.Min(data.sign) == slices.Max(data.sign) {
		return Sampler{}, fmt.Errorf("%w: the response is the same in every row, "+
			"and the intercept has a flat prior; include rows with the other outcome", ErrImproper)
	}
	x := newRegressors(data.Spec, data.rows)
	prior := fmt.Sprintf("Prior: N(0, %v²) on each slope, flat on an intercept", sd)
	latent, err := newLatentProbit(ctx, data, x, 1/(sd*sd))
	if err == nil && m.PriorSD == 0 {
		prior = "Prior: flat"
		err = data.checkSeparation(ctx, x)
	}
	if err != nil {
		return Sampler{}, err
	}
	notes := []string{"Probit regression: " + m.Formula, prior, describeRows(len(data.rows), data.dropped)}
	return Sampler{Notes: notes, Names: data.names, Start: latent.start}, nil
}

func (m Probit) read(ctx context.Context) (*trials, error) {
	t, err := tableOf(m.Frame, m.Table)
	if err != nil {
		return nil, err
	}
	options, offsets := binding.Options{Context: ctx}, make([]float64, t.Rows())
	if m.Offset != "" {
		column, err := t.NumbersOf(m.Offset)
		if err != nil {
			return nil, fmt.Errorf("the offset: %w", err)
		}
		options.Reserved = []string{m.Offset}
		offsets = table.ReadAll(column)
		for row, offset := range offsets {
			if math.IsInf(offset, 0) {
				return nil, t.CellError(m.Offset, row, "the offset is %v: correct or remove the row", offset)
			}
			if math.IsNaN(offset) {
				options.Omit = append(options.Omit, row)
			}
		}
	}
	data := new(trials)
	data.regression, err = bind(m.Formula, t, options)
	if err != nil {
		return nil, err
	}
	omit := design.Union(options.Omit, data.Missing)
	data.dropped = len(omit)
	data.rows = make([]int, 0, t.Rows())
	data.sign = make([]float64, 0, t.Rows())
	data.offsets = make([]float64, 0, t.Rows())
	for _, row := range rowsExcept(t.Rows(), omit) {
		successes, failures, err := data.outcomes(t, row)
		if err == nil {
			err = checkSize("trials × terms", len(data.rows)+successes+failures, max(width(data.Spec), 4))
		}
		if err != nil {
			return nil, err
		}
		if data.Offset != nil {
			offsets[row] += data.Offset.At(row)
		}
		for k := range successes + failures {
			data.rows = append(data.rows, row)
			data.offsets = append(data.offsets, offsets[row])
			sign := 1.0
			if k < failures {
				sign = -1
			}
			data.sign = append(data.sign, sign)
		}
	}
	if len(data.rows) == 0 {
		return nil, errors.New("there are no rows to sample from: none has a success or a failure")
	}
	return data, nil
}

func (r regression) outcomes(t *table.Table, row int) (successes, failures int, err error) {
	response := r.Response
	if len(response) == 0 {
		return 0, 0, errNoResponse
	}
	if column := response[0]; column.Kind == table.Text {
		if len(column.Levels) != 2 {
			return 0, 0, fmt.Errorf("the response %q has %s (%s), but a probit needs two: pick one with I(%s == %q)",
				column.Name, display.Count(len(column.Levels), "level"), display.Some(column.Levels),
				r.responseText, column.Levels[0])
		}
		successes = int(column.Codes[row]) - 1
		return successes, 1 - successes, nil
	}
	var counts [2]int
	for k, column := range response {
		value := column.Numbers.At(row)
		if len(response) == 1 && value != 0 && value != 1 {
			return 0, 0, t.CellError(column.Name, row, "the response is %v, but must be 0 or 1; "+
				"for two outcomes, write factor(%s), and for counts, cbind(successes, failures)", value, r.responseText)
		}
		if value < 0 || value > maxValues || value != math.Trunc(value) {
			return 0, 0, t.CellError(column.Name, row, "the count is %v, but must be a whole number from 0 to %d: "+
				"correct or remove the row", value, maxValues)
		}
		counts[k] = int(value)
	}
	if len(response) == 1 {
		counts[1] = 1 - counts[0]
	}
	return counts[0], counts[1], nil
}

var errNoResponse = errors.New("the formula has no response: write one before the ~, as in y ~ x")

// checkSeparation returns an error if the data are separated. Under a flat prior, the posterior is proper
// exactly when the likelihood has a finite maximum.
func (d *trials) checkSeparation(ctx context.Context, x regressors) error {
	data := design.Data{X: x.Spec, Y: lists.Map(d.sign, func(sign float64) float64 { return max(sign, 0) })}
	// Separation depends on neither the link nor the offset, and the logit is the quickest.
	problem := fit.Problem{Data: data, Family: family.Binomial()}
	solution, err := fit.Fit(ctx, problem, fit.Settings{Method: solver.Auto})
	var complete *separation.Error
	var directions []linalg.Sparse
	switch {
	case errors.As(err, &complete):
		directions = complete.Directions
	case err != nil || solution.Separation == nil:
		return err
	default:
		directions = solution.Separation.Directions
	}
	var separating []string
	for j, name := range d.names {
		isIntercept := j == 0 && d.Spec.Intercept
		if !isIntercept && slices.ContainsFunc(directions, func(s linalg.Sparse) bool { return s.At(j) != 0 }) {
			separating = append(separating, name)
		}
	}
	return fmt.Errorf("%w: some responses are predicted perfectly by %s (separation); %s",
		ErrImproper, display.Some(separating), usePrior)
}

const usePrior = "drop a term, or give the slopes a prior with a moderate standard deviation"
