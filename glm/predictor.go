package glm

import (
	"math"
	"sync"

	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/link"
)

// A Predictor scores one record at a time without allocating, as a service
// needs. It is safe for concurrent use.
type Predictor struct {
	encoder *formula.Encoder
	coef    []float64
	guards  []guard
	link    link.Link
	scratch sync.Pool
}

type predictorScratch struct {
	row    *formula.Row
	values [3]float64
}

// Predictor prepares the model for single records. Of the options only
// [LinkScale] applies. Keep the result: preparing costs more than predicting.
func (m *Model) Predictor(options ...PredictOption) *Predictor {
	p := &Predictor{encoder: m.est.Bound.Encoder(), coef: m.est.Coef, guards: m.est.guards(), link: m.family.Link()}
	if newPredictConfig(options).linkScale {
		p.link = link.Identity()
	}
	p.scratch.New = func() any { return &predictorScratch{row: p.encoder.NewRow()} }
	return p
}

// Numbers names the numbers that Predict takes, in order. Booleans are among them, as 0 and 1.
func (p *Predictor) Numbers() []string { return p.encoder.Numbers() }

// Texts names the texts that Predict takes, in order.
func (p *Predictor) Texts() []string { return p.encoder.Texts() }

// Predict scores a record as [Model.Predict] scores a row. NaN and "" are missing values.
func (p *Predictor) Predict(numbers []float64, texts []string) (_ float64, err error) {
	defer parallel.Catch(&err)
	s := p.scratch.Get().(*predictorScratch)
	defer p.scratch.Put(s)
	if err := p.encoder.Encode(s.row, numbers, texts); err != nil || s.row.Missing {
		return math.NaN(), err
	}
	s.values[0] = rowTimes(s.row, p.coef) + s.row.Offset
	for k := range p.guards {
		if eta, applies := p.guards[k].override(rowTimes(s.row, p.guards[k].coef)); applies {
			s.values[0] = eta
			break
		}
	}
	p.link.Mean(s.values[1:2], s.values[2:], s.values[:1])
	return s.values[1], nil
}

func rowTimes(row *formula.Row, coef []float64) (sum float64) {
	for i, column := range row.Columns {
		sum += row.Values[i] * coef[column]
	}
	return sum
}
