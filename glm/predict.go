package glm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// LinkScale makes a prediction give the linear predictor η in place of the mean.
func LinkScale() Option {
	return newOption("LinkScale", linkScaleKind, func(c *config) { c.linkScale = true })
}

// SkipUnseen predicts NaN for a row with a level that the fit did not see, which is otherwise an error.
func SkipUnseen() Option {
	return newOption("SkipUnseen", skipUnseenKind, func(c *config) { c.skipUnseen = true })
}

// NoIntervals makes [Model.PredictIntervals] give only the predictions and their reasons. That is quicker, and works
// for a model whose predictions have no standard errors.
func NoIntervals() Option {
	return newOption("NoIntervals", noIntervalsKind, func(c *config) { c.noIntervals = true })
}

// Predictions have an element for each input row.
type Predictions struct {
	Fit, StdErr []float64
	// Lower and Upper are a confidence interval for Fit, made on the scale of the link, or a [PredictionInterval].
	Lower, Upper []float64
	// Reasons says why Fit is NaN, or at a limit under separation. It is empty for other rows.
	Reasons []string
}

// Predict returns the mean of each row of a frame. It is NaN where a predictor
// is missing, or where aliasing keeps the model from estimating it. A level that
// the model has not seen is an error. A row that separation decides gets its limit, such as 0, and does not fail the
// other rows; the Reasons of [Model.PredictIntervals] mark it.
func (m *Model) Predict(df dataframe.DataFrame, options ...Option) ([]float64, error) {
	t, err := table.FromGota(df)
	if err != nil {
		return nil, err
	}
	return m.predictFit("Predict", t, options)
}

// PredictMatrix is [Model.Predict] for a model from [FitMatrix].
func (m *Model) PredictMatrix(x mat.Matrix, options ...Option) ([]float64, error) {
	t, err := table.FromMatrix(x)
	if err != nil {
		return nil, err
	}
	names := t.Names()
	inputs := slices.DeleteFunc(m.Inputs(), isOffsetValues)
	if len(inputs) > 0 && inputs[len(inputs)-1].Name != names[len(names)-1] {
		return nil, fmt.Errorf("the matrix has %d columns, but the model's last one is %q",
			len(names), inputs[len(inputs)-1].Name)
	}
	return m.predictFit("PredictMatrix", t, options)
}

// MarshalJSON writes an object for each row, with null for what does not exist.
func (p *Predictions) MarshalJSON() ([]byte, error) {
	rows := make([]json.RawMessage, len(p.Fit))
	stdErr, lower, upper := p.StdErr, p.Lower, p.Upper
	if stdErr == nil { // as with NoIntervals
		none := filledWithNaN(len(p.Fit))
		stdErr, lower, upper = none, none, none
	}
	for i, fit := range p.Fit {
		var err error
		rows[i], err = display.Object("fit", fit, "std_error", stdErr[i], "lower", lower[i], "upper", upper[i],
			"reason", orNull(p.Reasons[i]))
		if err != nil {
			return nil, err
		}
	}
	return display.Object("rows", rows)
}

func (m *Model) inputNames() []string {
	return lists.Map(m.Inputs(), func(input formula.Input) string { return input.Name })
}

func isOffsetValues(input formula.Input) bool { return input.Name == offsetColumn }

// PredictTable is [Model.Predict] for a table.
func (m *Model) PredictTable(t *table.Table, options ...Option) ([]float64, error) {
	return m.predictFit("PredictTable", t, options)
}

func (m *Model) predictFit(call string, t *table.Table, options []Option) ([]float64, error) {
	p, err := m.predict(call, t, options, onlyFit)
	if err != nil {
		return nil, err
	}
	return p.Fit, nil
}

// PredictIntervals is [Model.Predict] with standard errors and confidence
// intervals. They are NaN for a penalised fit, and for a boundary solution.
func (m *Model) PredictIntervals(df dataframe.DataFrame, options ...Option) (*Predictions, error) {
	t, err := table.FromGota(df)
	if err != nil {
		return nil, err
	}
	return m.predict("PredictIntervals", t, options, withIntervals)
}

// PredictTableIntervals is [Model.PredictIntervals] for a table.
func (m *Model) PredictTableIntervals(t *table.Table, options ...Option) (*Predictions, error) {
	return m.predict("PredictTableIntervals", t, options, withIntervals)
}

func (m *Model) newRows(t *table.Table, c config, omit []int) (_ *binding.Frame, err error) {
	if err := m.requires("a prediction", needsPrediction); err != nil {
		return nil, err
	}
	if t == nil {
		return nil, errors.New("the table is nil")
	}
	t, err = m.asTrained(t)
	if err != nil {
		return nil, err
	}
	offset := c.added(offsetColumn)
	switch needed, given := slices.ContainsFunc(m.Inputs(), isOffsetValues), offset != nil; {
	case needed && !given && !t.Has(offsetColumn):
		return nil, errors.New("the model was fitted with OffsetValues, so prediction needs them for the new rows")
	case !needed && given:
		return nil, c.refuse("it is for a model that was fitted with it; leave it out", offsetValuesKind)
	case given:
		t, err = t.With(offset)
		if err != nil {
			return nil, err
		}
	}
	t, options := t.Respelled(m.inputNames()), binding.Options{Omit: omit, SkipUnseen: c.skipUnseen}
	if c.population {
		return m.populationRows(t, &c, options)
	}
	return m.est.Bound.BuildWith(t, options)
}

// A detail says how much of [Predictions] is wanted.
type detail int

const (
	onlyFit detail = iota
	withReasons
	withIntervals
)

func (m *Model) predict(call string, t *table.Table, options []Option, wanted detail) (_ *Predictions, err error) {
	defer parallel.Catch(&err)
	m, c, err := m.configured(call, options)
	if err != nil {
		return nil, err
	}
	if c.noIntervals {
		const why = "it is for intervals, which NoIntervals leaves out; give only one of the two"
		if err := c.refuse(why, confLevelKind, robustKind, clustersKind); err != nil {
			return nil, err
		}
		wanted = withReasons
	}
	err = cmp.Or(m.requires("a prediction", needsPrediction), m.requires("Predict", needsMean),
		m.checkPredictionInterval(&c))
	if err != nil {
		return nil, err
	}
	frame, err := m.newRows(t, c, nil)
	if err != nil {
		return nil, err
	}
	p, err := m.predictFrame(frame, c, wanted)
	if err == nil && c.newObservation {
		err = m.widenToObservations(p, t, frame, c)
	}
	if err != nil {
		return nil, err
	}
	explainOutside(p.Reasons, frame)
	return p, nil
}

// explainOutside replaces the reasons, if there are any, of the rows that have a value outside the breaks of cut.
func explainOutside(reasons []string, frame *binding.Frame) {
	if reasons == nil {
		return
	}
	for i, reason := range frame.Outside() {
		if reason != "" {
			reasons[frame.Missing[i]] = reason
		}
	}
}

func (m *Model) predictFrame(frame *binding.Frame, c config, wanted detail) (*Predictions, error) {
	n, intervals := frame.Spec.Rows, wanted == withIntervals
	p := &Predictions{Fit: make([]float64, n)}
	if wanted >= withReasons {
		p.Reasons = make([]string, n)
	}
	if intervals {
		p.StdErr, p.Lower, p.Upper = filledWithNaN(n), filledWithNaN(n), filledWithNaN(n)
	}
	derived, err := m.derivedOutput(&c)
	if err != nil {
		return nil, err
	}
	if derived != nil {
		return p, m.predictDerived(p, frame, &c, derived)
	}
	if err := m.predictEta(c.ctx, p, frame, !intervals && !c.linkScale); err != nil {
		return nil, err
	}
	if response, ok := m.response.(groupedResponse); ok && intervals {
		err = response.addIntervals(m, p, frame, &c)
	} else if intervals {
		err = m.addIntervals(p, frame, c)
	}
	p.explainOverflow()
	return p, err
}

// explainOverflow gives a reason, if reasons are wanted, for each infinite prediction that has none.
func (p *Predictions) explainOverflow() {
	for i, reason := range p.Reasons {
		if reason == "" && math.IsInf(p.Fit[i], 0) {
			p.Reasons[i] = reasonOverflow
		}
	}
}

// predictEta fills Fit with η, or with the mean, and Reasons if it is there.
func (m *Model) predictEta(ctx context.Context, p *Predictions, frame *binding.Frame, mean bool) error {
	bp, err := m.newBlockPredictor(frame, frame.Missing)
	if err != nil {
		return err
	}
	_, err = bp.x.Sweep(ctx, 0, func(b *design.Block, _ []float64) {
		if mean {
			copy(p.Fit[b.From:], bp.predict(b, p.Reasons).outputs[0])
		} else {
			copy(p.Fit[b.From:], bp.linearPredictors(b, p.Reasons)[0])
		}
	})
	return err
}

// addIntervals turns the η in Fit into predictions with intervals. It forms xᵀVx in the working basis, since in the
// raw columns that sum can lose its digits to cancellation.
func (m *Model) addIntervals(p *Predictions, frame *binding.Frame, c config) error {
	if err := m.requires("an interval for a prediction", needsRowErrors); err != nil {
		return err
	}
	x, err := design.New(frame.Spec, m.est.Basis, frame.Missing)
	if err != nil {
		return err
	}
	var quadratic design.Quadratic
	known := m.est.Covariance != nil && m.est.Boundary == nil
	if known {
		quadratic = x.Quadratic(m.est.Covariance)
	}
	quantile := m.reference().quantile(c.level)
	lo, hi := m.family.Predictors()
	_, err = x.Sweep(c.ctx, 0, func(b *design.Block, _ []float64) {
		part := func(all []float64) []float64 { return all[b.From:][:b.Len] }
		fit, se, lower, upper := part(p.Fit), part(p.StdErr), part(p.Lower), part(p.Upper)
		vec.Fill(b.Vector(0), math.NaN())
		if known {
			b.Variances(b.Vector(0), quadratic)
		}
		for i, eta := range fit {
			se[i] = math.Sqrt(float64(m.est.Scale) * b.Vector(0)[i])
			if !isFinite(eta) {
				se[i] = math.NaN()
			}
			lower[i], upper[i] = eta-quantile*se[i], eta+quantile*se[i]
			if !c.linkScale && eta > lo && eta < hi { // past a bound the link folds back or has a pole
				lower[i], upper[i] = max(lower[i], lo), min(upper[i], hi)
			}
		}
		if c.linkScale {
			return
		}
		eta, slope := b.Vector(0)[:b.Len], b.Vector(1)[:b.Len]
		for _, values := range [][]float64{lower, upper, fit} {
			copy(eta, values)
			m.family.Link().Mean(values, slope, eta)
		}
		for i := range fit {
			se[i] *= math.Abs(slope[i])
			lower[i], upper[i] = min(lower[i], upper[i]), max(lower[i], upper[i])
		}
	})
	return err
}
