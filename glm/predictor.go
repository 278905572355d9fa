package glm

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/link"
)

// A Predictor scores one record at a time without allocating, as a service
// needs. It is safe for concurrent use.
type Predictor struct {
	encoder     *binding.Encoder
	inputs      []formula.Input
	optional    []bool // of each input
	shape       likelihood.Shape
	coef        [][]float64 // of each linear predictor, by column
	checks      []estimabilityCheck
	inverseLink inverseLink
	missing     *recordFilter // nil unless the model has missing values of its own
	// These are the errors of Predict and PredictClasses, one of which does not apply to the model.
	noMean, noClasses error
	scratch           sync.Pool
	err               error // from the options
}

type predictorScratch struct {
	row       *binding.Row
	adjust    recordAdjuster
	separated error // an ErrSeparation, if separation decided the last record
	// These hold a record that was given by name, or a copy in which the missing values of the model are blank.
	numbers []float64
	texts   []string
	// Each vector has one element.
	predictors, results, spare [][]float64
}

// Predictor prepares the model for single records. Keep the result: preparing costs more than
// predicting. It takes [SkipUnseen], [LinkScale], [Population], [Part] and [ProbabilityOf]; with any other option,
// every prediction is an error that names it.
func (m *Model) Predictor(options ...Option) *Predictor {
	p := &Predictor{encoder: m.est.Bound.Encoder(), shape: m.shape(), checks: m.estimabilityChecks()}
	p.inverseLink = m.response.inverseLink(m)
	p.noMean, p.noClasses = m.requires("Predict", needsMean), m.requires("PredictClasses", needsClasses)
	for k := range p.shape.Predictors {
		p.coef = append(p.coef, p.shape.Coefficients(k, m.est.Coef))
	}
	c, err := configure("Predictor", options)
	if err == nil && p.noMean != nil {
		err = c.refuse("the model predicts the probability of each class; leave it out", linkScaleKind)
	}
	p.err = cmp.Or(err, m.checkPopulation(&c))
	p.encoder.SkipUnseen, p.encoder.RefuseOutside = c.skipUnseen, !c.skipUnseen
	p.inputs, p.optional = m.Inputs(), m.optionalInputs(&c)
	p.missing = m.newRecordFilter(p.encoder)
	if c.linkScale {
		p.inverseLink = linkInverse{link.Identity()}
	}
	if p.err == nil {
		var derived *derivedOutput
		derived, p.err = m.derivedOutput(&c)
		if derived != nil {
			p.inverseLink = derived.inverseLink
		}
	}
	adjuster, population, outputs := m.etaAdjuster(), c.population, len(m.outputs())
	p.scratch.New = func() any {
		return &predictorScratch{
			row: p.encoder.NewRow(), adjust: adjuster.forRecords(population),
			predictors: singles(len(p.coef)), results: singles(outputs), spare: singles(inverseLinkScratch),
		}
	}
	return p
}

// singles returns so many vectors of one element.
func singles(n int) [][]float64 { return slices.Collect(slices.Chunk(make([]float64, n), 1)) }

// Numbers names the numbers that Predict takes, in order. Booleans are among them, as 0 and 1.
func (p *Predictor) Numbers() []string { return p.encoder.Numbers() }

// Texts names the texts that Predict takes, in order.
func (p *Predictor) Texts() []string { return p.encoder.Texts() }

// A separatedRecord is ErrSeparation for one record, with the reason as its text.
type separatedRecord string

func (reason separatedRecord) Error() string { return string(reason) }
func (separatedRecord) Unwrap() error        { return ErrSeparation }

// separationError returns what a Predictor reports with a reason. It is nil unless separation is the cause.
// Its errors are constants, so that scoring allocates nothing.
func separationError(reason string) error {
	switch reason {
	case reasonSeparated:
		return separatedRecord(reasonSeparated)
	case reasonUndetermined:
		return separatedRecord(reasonUndetermined)
	}
	return nil
}

// Predict scores a record as [Model.Predict] scores a row. NaN and "" are missing values. A value outside the
// breaks of cut is an error, as an unseen level is, unless [SkipUnseen] was given.
//
// Where separation decides the prediction, as for a level with no event in the training rows, the
// error is [ErrSeparation]. The value is then the limit, such as 0, or NaN if there is none.
func (p *Predictor) Predict(numbers []float64, texts []string) (_ float64, err error) {
	defer parallel.Catch(&err)
	if p.noMean != nil {
		return math.NaN(), p.noMean
	}
	s := p.scratch.Get().(*predictorScratch)
	defer p.scratch.Put(s)
	if err := p.score(s, numbers, texts); err != nil {
		return math.NaN(), err
	}
	return s.results[0][0], s.separated
}

// PredictClasses appends the probability of each of [Model.ResponseLevels] to dst.
func (p *Predictor) PredictClasses(dst, numbers []float64, texts []string) (_ []float64, err error) {
	defer parallel.Catch(&err)
	if p.noClasses != nil {
		return dst, p.noClasses
	}
	s := p.scratch.Get().(*predictorScratch)
	defer p.scratch.Put(s)
	if err := p.score(s, numbers, texts); err != nil {
		return dst, err
	}
	for _, probability := range s.results {
		dst = append(dst, probability[0])
	}
	return dst, nil
}

// score sets the linear predictors and the results.
func (p *Predictor) score(s *predictorScratch, numbers []float64, texts []string) error {
	if p.err != nil {
		return p.err
	}
	if p.missing != nil {
		s.numbers, s.texts = append(s.numbers[:0], numbers...), append(s.texts[:0], texts...)
		numbers, texts = s.numbers, s.texts
		p.missing.blank(numbers, texts)
	}
	if err := p.encoder.Encode(s.row, numbers, texts); err != nil {
		return err
	}
	s.separated = nil
	override, overridden := math.NaN(), s.row.Missing
	for k := 0; k < len(p.checks) && !overridden; k++ {
		override, overridden = p.checks[k].override(rowTimes(s.row, p.checks[k].coef))
		if overridden {
			s.separated = separationError(p.checks[k].reason)
		}
	}
	for k, coef := range p.coef {
		s.predictors[k][0] = rowTimes(s.row, coef) + p.shape.OffsetSigns[k]*s.row.Offset
		if overridden {
			s.predictors[k][0] = override
		}
	}
	if overridden {
		for _, vector := range s.spare { // An adjuster has left the inputs of an earlier record there.
			clear(vector)
		}
	} else {
		s.separated = s.adjust(s.row, s.predictors, s.spare)
	}
	p.inverseLink.evaluate(s.results, s.predictors, s.spare)
	return nil
}

func rowTimes(row *binding.Row, coef []float64) (sum float64) {
	for i, column := range row.Columns {
		sum += row.Values[i] * coef[column]
	}
	return sum
}
