package glm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/holdout"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

const defaultBins, maxBins = 10, 1000

// Bins sets the most bins that [Model.Evaluate] makes of the predictions, and of a number that [By] names.
// The default is 10.
func Bins(n int) Option {
	return newOption("Bins", binsKind, func(c *config) {
		c.require(n >= 1 && n <= maxBins, "there are %d bins; ask for 1 to %d, such as 10", n, maxBins)
		c.bins = n
	})
}

// Evaluate scores the model on new rows that have the response. They are weighted by the columns that
// gave the fit its [Weights] and [Frequencies], unless those options name others, or "" for none.
// It also takes a [Subset] of the new rows, [SkipUnseen], [By] and [Bins].
func (m *Model) Evaluate(df dataframe.DataFrame, options ...Option) (*Holdout, error) {
	t, err := table.FromGota(df)
	if err != nil {
		return nil, err
	}
	return m.evaluate("Evaluate", t, options)
}

// EvaluateTable is [Model.Evaluate] for a [*table.Table], or for any other source, which it streams.
func (m *Model) EvaluateTable(source table.Source, options ...Option) (*Holdout, error) {
	return m.evaluate("EvaluateTable", source, options)
}

func (m *Model) evaluate(call string, source table.Source, options []Option) (h *Holdout, err error) {
	defer parallel.Catch(&err)
	c, err := configure(call, options)
	if err != nil {
		return nil, err
	}
	err = m.requires("Evaluate", needsPrediction)
	if err == nil && m.supports(needsClasses) && c.comparison.by == nil {
		err = c.refuse("classes have no lift table, so it needs a number in By (--by); leave it out", binsKind)
	}
	if err != nil {
		return nil, err
	}
	err = m.withResponses(source, c, func(rows *modelFrame) error {
		h, err = m.score(rows, c)
		return err
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

// score compares the model's predictions with the responses of new rows.
func (m *Model) score(rows *modelFrame, c config) (*Holdout, error) {
	bins, response := cmp.Or(c.bins, defaultBins), holdout.Amount
	if m.supports(needsClasses) {
		response = holdout.Classes
	} else if m.family.IsBinomial() {
		response = holdout.Share
	}
	tally := holdout.NewTally(response, len(m.outputs()))
	defer tally.Close()
	groupings := make([]*grouping, len(c.comparison.by))
	for k, column := range c.comparison.by {
		var err error
		groupings[k], err = newGrouping(rows, column, bins)
		if err != nil {
			return nil, fmt.Errorf("the subgroups: %w", err)
		}
	}
	weightName := "Weight"
	err := rows.eachPart(func(part *modelFrame) error {
		p, err := m.scorePart(part, c)
		if err != nil {
			return err
		}
		if p.exposures != nil {
			weightName = "Exposure"
		}
		return p.addTo(tally, groupings)
	})
	if err != nil {
		return nil, err
	}
	measures, err := tally.Finish(c.ctx, bins)
	if err != nil {
		return nil, err
	}
	return m.newHoldout(tally, measures, groupings, weightName), nil
}

// A scoredPart has the predictions for a part of the new rows.
type scoredPart struct {
	rows             *modelFrame
	outputs          [][]float64
	deviances        []float64
	rates, exposures []float64 // nil unless the model has an exposure
}

func (m *Model) scorePart(rows *modelFrame, c config) (*scoredPart, error) {
	frame, err := m.newRows(rows.table, c, rows.data.Omit)
	if err != nil {
		return nil, err
	}
	bp, err := m.newBlockPredictor(frame, frame.Missing)
	if err != nil {
		return nil, err
	}
	n := len(rows.data.Y)
	p := &scoredPart{rows: rows, deviances: make([]float64, n)}
	p.outputs = lists.Map(m.outputs(), func(string) []float64 { return make([]float64, n) })
	_, err = bp.x.Sweep(c.ctx, 0, func(b *design.Block, _ []float64) {
		block := bp.predict(b, nil).weighted(rows)
		for k, values := range block.outputs {
			copy(p.outputs[k][b.From:], values)
		}
		_, deviances := m.response.unitDeviances(m, block, rows.data.Y[b.From:][:b.Len])
		copy(p.deviances[b.From:], deviances)
	})
	if err != nil {
		return nil, err
	}
	p.exposures, err = m.exposuresOf(rows.table, frame)
	if err == nil && p.exposures != nil {
		p.rates, err = m.predictRates(rows, frame, c)
	}
	return p, err
}

// hasExposure reports whether the offset of a frame multiplies a rate.
func (m *Model) hasExposure(frame *binding.Frame) bool {
	return frame.Offset != nil && m.family.Link() == link.Log() && !m.family.IsBinomial()
}

// exposuresOf returns the exposure of each row of a table, or nil if the model is not for a rate. That is the column
// of a term such as offset(log(years)), and otherwise the exponential of the offset.
func (m *Model) exposuresOf(t *table.Table, frame *binding.Frame) ([]float64, error) {
	if !m.hasExposure(frame) {
		return nil, nil
	}
	column := m.est.Bound.ExposureColumn()
	if column == "" {
		return lists.Map(table.ReadAll(frame.Offset), math.Exp), nil
	}
	values, err := t.Respelled([]string{column}).NumbersOf(column)
	if err != nil {
		return nil, err
	}
	return table.ReadAll(values), nil
}

// predictRates predicts at an exposure of 1. Dividing the means by the exposures would do as well, but its rounding
// would break the ties between rows that have the same predictors.
func (m *Model) predictRates(rows *modelFrame, frame *binding.Frame, c config) ([]float64, error) {
	n, perUnit := len(rows.data.Y), *frame
	perUnit.Offset = nil
	frame = &perUnit
	if column := m.est.Bound.ExposureColumn(); column != "" {
		ones := table.NumberColumn(column, slices.Repeat([]float64{1}, n))
		t, err := rows.table.Respelled([]string{column}).With(ones)
		if err == nil {
			frame, err = m.newRows(t, c, rows.data.Omit)
		}
		if err != nil {
			return nil, err
		}
	}
	p := &Predictions{Fit: make([]float64, n)}
	return p.Fit, m.predictEta(c.ctx, p, frame, true)
}

// addTo adds each row that has a response to the tally, and to its group in each grouping.
func (p *scoredPart) addTo(tally *holdout.Tally, groupings []*grouping) (err error) {
	groupOf := make([]func(row int) int, len(groupings))
	for k, g := range groupings {
		groupOf[k], err = g.groupsIn(p.rows.table)
		if err != nil {
			return err
		}
	}
	data, caseWeights := &p.rows.data, p.rows.caseWeights()
	r := holdout.Row{Predicted: make([]float64, len(p.outputs))}
	p.rows.eachRow(func(row int) {
		for k, values := range p.outputs {
			r.Predicted[k] = values[row]
		}
		r.Y, r.Rate, r.Deviance = data.Y[row], r.Predicted[0], data.Weight(row)*p.deviances[row]
		r.Weight, r.Exposure = orOne(caseWeights, row), orOne(p.exposures, row)
		if p.rates != nil {
			r.Rate = p.rates[row]
		}
		scored, failure := tally.Add(&r)
		if failure != nil {
			err = failure
		}
		for k := 0; scored && k < len(groupings); k++ {
			groupings[k].totals.Add(tally, groupOf[k](row), &r)
		}
	})
	return err
}
