package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// An Outcome is how a fit ended, once its claim has been checked.
type Outcome string

// The outcomes.
const (
	Maximum         Outcome = "a maximum"
	BoundaryMaximum Outcome = "a maximum on the boundary"
	Separated       Outcome = "separation, with the rest fitted"
	Complete        Outcome = "an error: complete separation"
	NoMaximum       Outcome = "an error: no maximum"
	EndOfRange      Outcome = "an error: the power is at an end of its range"
	NotConverged    Outcome = "an error: not converged"
	Wrong           Outcome = "wrong"
)

// maximumAccuracy is how near to the maximum goglm must come, in standard errors.
const maximumAccuracy = 1e-5

// Fit fits the problem with goglm, under default settings unless options are given.
func (p *Problem) Fit(options ...glm.Option) (*glm.Model, error) {
	return p.fitFrom(inMemory, options...)
}

func inMemory(t *table.Table) table.Source { return t }

func (p *Problem) fitFrom(source func(*table.Table) table.Source, options ...glm.Option) (*glm.Model, error) {
	return p.fitFormula("y ~ .", nil, source, options...)
}

// fitFormula fits a formula to the problem's columns and some more.
func (p *Problem) fitFormula(
	formula string, more []*table.Column, source func(*table.Table) table.Source, options ...glm.Option,
) (*glm.Model, error) {
	columns := []*table.Column{table.NumberColumn("y", p.Y), table.NumberColumn("w", p.Weights)}
	options = append(options, glm.Weights("w"))
	if slices.Min(p.Offset) < 0 {
		columns = append(columns, table.NumberColumn("o", p.Offset))
		options = append(options, glm.Offset("o"))
	}
	if p.Firth {
		options = append(options, glm.Firth())
	}
	for j, values := range p.Numbers {
		columns = append(columns, table.NumberColumn(fmt.Sprint("x", j), values))
	}
	if p.Levels != nil {
		labels := make([]string, len(p.Levels))
		for i, level := range p.Levels {
			labels[i] = string(rune('a' + level))
		}
		columns = append(columns, table.TextColumn("g", labels))
	}
	t, tableErr := table.New(append(columns, more...)...)
	fam, familyErr := family.ByName(p.Family)
	l, linkErr := link.ByName(p.Link)
	if err := errors.Join(tableErr, familyErr, linkErr); err != nil {
		return nil, err
	}
	if p.parameter != 0 {
		fam = fam.WithTheta(p.parameter)
	}
	return glm.FitTable(formula, source(t), fam.WithLink(l), options...)
}

// Judge fits the problem and checks that the answer is a local maximum, or that there is none. The error says what was
// wrong, or why the fit failed.
func (p *Problem) Judge(options ...glm.Option) (Outcome, error) { return p.judge(p.Fit(options...)) }

// JudgeGlobally is Judge, and also seeks a higher maximum. It returns the model, if there is one.
func (p *Problem) JudgeGlobally() (*glm.Model, Outcome, error) {
	m, err := p.Fit()
	outcome, err := p.judge(m, err)
	if m == nil || err != nil {
		return nil, outcome, err
	}
	coef, _, err := finiteForm(m)
	if err == nil {
		err = p.withParameterOf(m).verifyHighest(m, coef)
	}
	if err != nil {
		return nil, Wrong, err
	}
	return m, outcome, nil
}

func (p *Problem) judge(m *glm.Model, err error) (Outcome, error) {
	var separated *separation.Error
	var unbounded *fit.NoMaximumError
	outcome := Wrong
	switch {
	case errors.As(err, &separated):
		outcome, err = Complete, p.verifyComplete(p.full(separated.Directions))
	case errors.As(err, &unbounded):
		outcome, err = NoMaximum, p.verifyUnbounded(unbounded)
	case errors.Is(err, glm.ErrNotConverged):
		return NotConverged, err
	case errors.Is(err, glm.ErrNoMaximum):
		return EndOfRange, err
	case err == nil:
		outcome, err = p.withParameterOf(m).verifyModel(m)
	}
	if err != nil {
		return Wrong, err
	}
	return outcome, nil
}

// withParameterOf returns the problem at a model's estimate of θ or the power.
func (p *Problem) withParameterOf(m *glm.Model) *Problem {
	at := *p
	at.parameter = m.Family().Parameter().Value
	return &at
}

func (p *Problem) verifyComplete(directions [][]float64) error {
	if p.Classes > 0 {
		return p.verifyClassDirection(directions[0])
	}
	rest, err := p.verifyDirections(directions)
	if len(rest) > 0 {
		return fmt.Errorf("rows %v are not separated", rest)
	}
	return err
}

func (p *Problem) full(vectors []linalg.Sparse) (full [][]float64) {
	_, size := p.stacked().Dims()
	for _, vector := range vectors {
		full = append(full, vector.Full(size))
	}
	return full
}

// finiteForm takes a model's finite coefficients and its separating directions from its saved form.
func finiteForm(m *glm.Model) (coef []float64, directions []linalg.Sparse, err error) {
	var saved struct {
		Model struct {
			Coefficients []float64
			Separation   struct{ Directions []linalg.Sparse }
		}
	}
	text, err := json.Marshal(m)
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	return saved.Model.Coefficients, saved.Model.Separation.Directions, err
}

func (p *Problem) verifyModel(m *glm.Model) (Outcome, error) {
	coef, directions, err := finiteForm(m)
	if err != nil {
		return Wrong, err
	}
	if p.Classes > 0 || p.Firth {
		return Maximum, p.verifyDeviance(m, coef)
	}
	rest, err := p.verifyDirections(p.full(directions))
	if err != nil {
		return Wrong, err
	}
	if len(rest)+len(m.SeparatedRows()) != len(p.Y) {
		return Wrong, fmt.Errorf("the directions separate %d rows, not %d", len(p.Y)-len(rest), len(m.SeparatedRows()))
	}
	if _, rank := span(p.X(), p.allRows()).Dims(); rank != m.Rank() {
		return Wrong, fmt.Errorf("the rank is %d, not %d", rank, m.Rank())
	}
	deviance, rounding, err := p.verifyMaximum(coef, rest, maximumAccuracy)
	switch {
	case err != nil:
		return Wrong, err
	case math.Abs(deviance-m.Deviance()) > devianceAccuracy*deviance+nullShare*m.NullDeviance()+rounding:
		return Wrong, fmt.Errorf("the deviance is %v, not %v", deviance, m.Deviance())
	}
	return outcomeOf(m), nil
}

func outcomeOf(m *glm.Model) Outcome {
	switch {
	case m.SeparatedRows() != nil:
		return Separated
	case m.EdgeRows() != nil:
		return BoundaryMaximum
	}
	return Maximum
}

// verifyUnbounded checks that the coefficients are a maximum once the named means may take their limit.
func (p *Problem) verifyUnbounded(e *fit.NoMaximumError) error {
	rows, x := p.allRows(), p.X()
	for _, row := range e.Rows.List {
		eta, size := times(x, row, e.Coef)
		mean := math.Pow(eta, 1/exponents[p.Link])
		if p.Link == "log" {
			mean = math.Exp(eta + p.Offset[row])
		}
		ratio := math.Abs(mean / p.Y[row])
		if math.Abs(eta) > etaRounding*size && ratio > 1/extremeRatio && ratio < extremeRatio {
			return fmt.Errorf("row %d has the ordinary mean %g", row, mean)
		}
	}
	if lo, _ := p.bounds(); math.IsInf(lo, -1) { // The rows are at infinity, and no longer count.
		rows = slices.DeleteFunc(rows, func(row int) bool { return slices.Contains(e.Rows.List, row) })
	}
	_, _, err := p.verifyMaximum(e.Coef, rows, limitAccuracy)
	return err
}

// allRows lists the problem's rows.
func (p *Problem) allRows() []int {
	rows := make([]int, len(p.Y))
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// Near reports whether another program's coefficients are within so many
// standard errors of a maximum, or give as small a deviance as goglm's verified one.
func (p *Problem) Near(coef []float64, standardErrors float64) bool {
	deviance, _, err := p.verifyMaximum(coef, p.allRows(), standardErrors)
	if err == nil {
		return true
	}
	// A point just inside the boundary fails that test, but may have almost the deviance of the maximum.
	m, err := p.Fit()
	return err == nil && deviance > 0 && m.SeparatedRows() == nil &&
		deviance-m.Deviance() <= standardErrors*standardErrors*deviance/float64(len(p.Y))
}
