package glm

import (
	"math"
	"slices"
	"sync"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/delta"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/mixed"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
)

// Population has a mixed model predict every row as if its groups were new: the mean over the distribution of the
// random effects. The rows then need no grouping columns. With [LinkScale] that is Xβ, as lme4's re.form = NA gives it.
func Population() Option {
	return newOption("Population", populationKind, func(c *config) { c.population = true })
}

// The reasons that only a mixed model has for a prediction or an interval that is missing.
const (
	reasonNoAverage = "the mean over new groups does not exist, since their effects can take this link out of its range"
	reasonCrossed   = "the model keeps no covariance between these groups of two factors, so there is no interval"
)

// A randomPart applies the random effects of a model to rows. Those of a known level add their modes to η.
// The others add to its variance, over which the mean is averaged.
type randomPart struct {
	*mixed.Estimate
	// terms has the columns of a frame's random terms. It is nil for single records.
	terms []binding.RandomColumns
}

// etaAdjuster is part of [adjustedResponse].
func (mixedResponse) etaAdjuster(m *Model) etaAdjuster { return &randomPart{Estimate: m.est.Random} }

func (r *randomPart) forBlocks(_ *design.Matrix, rows *binding.Frame) blockAdjuster {
	return &randomPart{r.Estimate, rows.Random}
}

// varianceParameters is part of [groupedResponse].
func (mixedResponse) varianceParameters(m *Model) int { return m.est.Random.NumDirections() }

// jointCovariance is part of [groupedResponse].
func (mixedResponse) jointCovariance(m *Model) delta.Covariance {
	return m.est.Random.Joint(m.est.Covariance)
}

// checkPopulation returns an error if the options ask for the population of a model that has none.
func (m *Model) checkPopulation(c *config) error {
	if m.hasRandomEffects() {
		return nil
	}
	return c.refuse("it is for a mixed model; leave it out", populationKind)
}

// populationRows evaluates the formula on new rows, with empty columns in place of those that only group them.
func (m *Model) populationRows(t *table.Table, c *config, options binding.Options) (*binding.Frame, error) {
	if err := m.checkPopulation(c); err != nil {
		return nil, err
	}
	var columns []*table.Column
	for _, input := range m.est.Bound.GroupingInputs() {
		column := table.NumberColumn(input.Name, filledWithNaN(t.Rows()))
		if input.Kind == table.Text {
			column = table.CodedColumn(input.Name, make([]int32, t.Rows()), nil)
		}
		columns = append(columns, column)
	}
	t, err := t.With(columns...)
	if err != nil {
		return nil, err
	}
	rows, err := m.est.Bound.BuildWith(t, options)
	if err != nil {
		return nil, err
	}
	return ofPopulation(rows), nil
}

// ofPopulation returns a frame in which no row has a known level.
func ofPopulation(rows *binding.Frame) *binding.Frame {
	own := *rows
	own.Random = slices.Clone(rows.Random)
	for k := range own.Random {
		own.Random[k].Levels = nil
	}
	return &own
}

// eachRow visits the random effects of the rows of a block that are not omitted.
func (r *randomPart) eachRow(b *design.Block, visit func(i int, effects mixed.Row)) {
	effects := r.NewRow()
	var entries linalg.Sparse
	design.EachRow(b.From, b.From+b.Len, b.Omitted, func(row int) {
		clear(effects.Values)
		first := 0
		for _, t := range r.terms {
			entries = t.Effects.AppendRow(entries[:0], row)
			entries.AddTo(effects.Values[first:], 1)
			level := int32(0)
			if t.Levels != nil {
				level = t.Levels[row]
			}
			for range t.Effects.Columns {
				effects.Levels[first] = level - 1
				first++
			}
		}
		r.ForgetEmpty(effects)
		visit(row-b.From, effects)
	})
}

// adjust adds the modes of each row's known levels to its η.
func (r *randomPart) adjust(b *design.Block, eta [][]float64, _ []string) {
	r.eachRow(b, func(i int, effects mixed.Row) { eta[0][i] += r.Known(effects) })
}

// evaluate gives an [averagedInverse] the variance that the other effects add to each row's η.
func (r *randomPart) evaluate(inverse inverseLink, p predictedBlock, reasons []string) {
	variances := p.scratch[varianceScratch]
	clear(variances)
	r.eachRow(p.Block, func(i int, effects mixed.Row) { variances[i] = r.Unknown(effects) })
	inverse.evaluate(p.outputs, p.eta, p.scratch)
	if reasons == nil {
		return
	}
	for i, mean := range p.outputs[0] {
		if math.IsNaN(mean) && isFinite(p.eta[0][i]) {
			reasons[p.From+i] = reasonNoAverage
		}
	}
}

func (*randomPart) addedVariance(p predictedBlock, i int) float64 {
	return p.scratch[varianceScratch][i]
}

// forRecords does for one record what adjust and evaluate do for a block. It overwrites the record's levels.
func (r *randomPart) forRecords(population bool) recordAdjuster {
	return func(row *binding.Row, eta, scratch [][]float64) error {
		for a := range row.RandomLevels {
			row.RandomLevels[a]--
			if population {
				row.RandomLevels[a] = -1
			}
		}
		effects := mixed.Row{Values: row.RandomValues, Levels: row.RandomLevels}
		r.ForgetEmpty(effects)
		eta[0][0] += r.Known(effects)
		scratch[varianceScratch][0] = r.Unknown(effects)
		return nil
	}
}

// addGradient adds the change in a weighted sum of a block's predictions along each of the estimate's directions.
func (r *randomPart) addGradient(sums []float64, p predictedBlock, weights []float64) {
	if len(sums) == 0 {
		return
	}
	r.eachRow(p.Block, func(i int, effects mixed.Row) {
		for k := range sums {
			sums[k] += weights[i] * p.scratch[byVarianceScratch][i] * r.UnknownChange(effects, k)
		}
	})
}

// These are the scratch vectors of an averagedInverse, after the derivative of the mean by η.
const (
	varianceScratch   = 1 // its input
	byVarianceScratch = 2 // the derivative of the mean by that variance
)

// An averagedInverse is the inverse link, averaged over a normal distribution around η.
type averagedInverse struct {
	linkInverse
	averagers *sync.Pool
}

func (mixedResponse) inverseLink(m *Model) inverseLink {
	fam := m.family // A Predictor must not keep the model, which has the training rows.
	return averagedInverse{linkInverse{fam.Link()}, &sync.Pool{New: func() any { return newAverager(fam) }}}
}

func newAverager(fam family.Family) *mixed.Averager {
	lower, upper := fam.Predictors()
	return mixed.NewAverager(fam.Link(), lower, upper)
}

func (l averagedInverse) evaluate(outputs, eta, scratch [][]float64) {
	l.linkInverse.evaluate(outputs, eta, scratch)
	clear(scratch[byVarianceScratch])
	averager := l.averagers.Get().(*mixed.Averager)
	defer l.averagers.Put(averager)
	for i, variance := range scratch[varianceScratch] {
		if variance > 0 {
			a := averager.At(eta[0][i], variance)
			outputs[0][i], scratch[0][i], scratch[byVarianceScratch][i] = a.Mean, a.Slope, a.ByVariance
		}
	}
}

// unitDeviances measures each response against its prediction, which for a new group is not the inverse link of η.
func (r mixedResponse) unitDeviances(m *Model, b predictedBlock, y []float64) (predicted, deviances []float64) {
	for i, variance := range b.scratch[varianceScratch] {
		if variance > 0 && isFinite(b.eta[0][i]) {
			b.eta[0][i] = link.At(m.family.Link(), b.outputs[0][i])
		}
	}
	return r.oneMean.unitDeviances(m, b, y)
}

// addIntervals turns the η in Fit into predictions with intervals. That of a known group allows for the errors of its
// modes and of β together. That of a new one is for the mean over such groups, and allows for the errors of the
// variances too. Both are made on the scale of η.
func (mixedResponse) addIntervals(m *Model, p *Predictions, frame *binding.Frame, c *config) error {
	r := &randomPart{m.est.Random, frame.Random}
	x, err := design.New(frame.Spec, m.est.Basis, frame.Missing)
	if err != nil {
		return err
	}
	_, err = x.Sweep(c.ctx, 0, func(b *design.Block, _ []float64) {
		averager := newAverager(m.family)
		if c.linkScale {
			averager = mixed.NewAverager(link.Identity(), math.Inf(-1), math.Inf(1))
		}
		r.eachRow(b, func(i int, effects mixed.Row) {
			row := b.From + i
			eta, variance := p.Fit[row], r.Unknown(effects)
			average := averager.At(eta, variance)
			p.Fit[row] = average.Mean
			switch {
			case !isFinite(eta):
			case math.IsNaN(average.Mean):
				p.Reasons[row] = reasonNoAverage
			default:
				stdErr, df := r.ErrorOfEta(effects, x.WorkingRow(row), m.est.Covariance, average)
				if math.IsNaN(stdErr) {
					p.Reasons[row] = reasonCrossed
				}
				halfWidth := min(reference(df), m.reference()).quantile(c.level) * stdErr
				first, second := averager.Within(eta, -halfWidth, variance), averager.Within(eta, halfWidth, variance)
				p.StdErr[row] = stdErr * math.Abs(average.Slope)
				p.Lower[row], p.Upper[row] = min(first, second), max(first, second)
			}
		})
	})
	return err
}
