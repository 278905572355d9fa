package glm

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// Relativities returns the model as a rating table. The base rate, times the relativity that each term gives a row,
// is the row's mean with no offset, and so its rate. Under the logit link it is the odds.
//
// A factor lists all its levels. A spline or a smooth of one column is tabulated at each value of that column, or at
// 25 values if it has more than 100, relative to the value with the most exposure. A random intercept lists
// its conditional modes.
func (m *Model) Relativities(options ...Option) (*Relativities, error) {
	const what = "a table of relativities"
	m, c, err := m.configured("Relativities", options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.checkMultiplicative(what), m.requiresInputs(c.ctx, what)); err != nil {
		return nil, err
	}
	result := &Relativities{model: m, level: c.level, weightName: "Weight"}
	var tables []*ratingTable
	for _, term := range m.est.Bound.RatingTerms() {
		t, err := m.newRatingTable(c.ctx, term)
		if err != nil {
			return nil, err
		}
		if t == nil {
			result.Skipped = append(result.Skipped, term.Label)
		} else {
			tables = append(tables, t)
		}
	}
	total, err := m.addExposures(c.ctx, tables)
	if err != nil {
		return nil, err
	}
	if m.hasExposure(m.frame.evaluated) {
		result.weightName = "Exposure"
	}
	r := rater{
		model: m, coef: m.allCoef(), working: m.est.Basis.Coefficients(len(m.est.Coef)),
		quantile: m.reference().quantile(c.level), row: m.est.Bound.Encoder().NewRow(),
	}
	var base linalg.Sparse
	if m.est.Bound.Intercept() {
		base = linalg.Sparse{{Column: 0, Value: 1}}
	} else if m.est.Bound.Hidden() > 0 { // The absorbed effects start with a constant.
		base = linalg.Sparse{{Column: m.reported(), Value: 1}}
	}
	for _, t := range tables {
		rows, atBase := r.tabulate(t)
		result.Rows, base = append(result.Rows, rows...), append(base, atBase...)
	}
	result.Base = r.relativity(base)
	result.Base.Exposure = total
	return result, nil
}

// checkMultiplicative returns an error unless each term multiplies the mean or the odds.
func (m *Model) checkMultiplicative(what string) error {
	if !m.supports(needsMean) {
		return notApplicable(what, "the model predicts no single mean; use Summary().Ratios() (--ratios)")
	}
	if err := m.requires(what, needsSeparableMean); err != nil {
		return err
	}
	if name := m.family.Link().Name(); name != "log" && name != "logit" {
		return notApplicable(what, "under the "+name+" link the terms do not multiply the mean; use the log link")
	}
	return nil
}

// A ratingTable is a term with the values of each of its dimensions. Its cells run through the first fastest.
type ratingTable struct {
	binding.RatingTerm
	// The number of a factor's setting is the index of its level.
	settings  [][]setting
	exposures []float64 // of each cell
}

const (
	// maxRatedValues is the most values of a number that are each rated, which is enough for ages in years.
	maxRatedValues = 100
	maxRatingCells = 1_000_000
)

// newRatingTable returns nil for a term that has no table, or too large a one.
func (m *Model) newRatingTable(ctx context.Context, term binding.RatingTerm) (*ratingTable, error) {
	if term.Untabulated {
		return nil, nil
	}
	t, cells := &ratingTable{RatingTerm: term}, 1
	for _, d := range term.Dimensions {
		var settings []setting
		for i, level := range d.Levels {
			settings = append(settings, setting{level, float64(i)})
		}
		if d.Levels == nil {
			v, err := m.asVariable(ctx, d.Label, maxRatedValues)
			if err != nil {
				return nil, err
			}
			settings = v.levels()
			if settings == nil {
				settings = v.spread(fewValues)
			}
			slices.SortFunc(settings, func(a, b setting) int { return cmp.Compare(a.number, b.number) })
		}
		t.settings, cells = append(t.settings, settings), cells*len(settings)
		if cells > maxRatingCells && len(term.Dimensions) > 1 {
			return nil, nil
		}
	}
	t.exposures = make([]float64, cells)
	return t, nil
}

// addExposures adds up the exposure of the training rows in each cell of the tables, and returns their total.
func (m *Model) addExposures(ctx context.Context, tables []*ratingTable) (float64, error) {
	size := 1
	for _, t := range tables {
		size += len(t.exposures)
	}
	sums, err := m.sumParts(ctx, size, func(part *Model, sums []float64) error {
		frame, err := part.evaluateWith()
		if err != nil {
			return err
		}
		exposures, err := m.exposuresOf(part.frame.table, frame)
		if err != nil {
			return err
		}
		weights := part.frame.caseWeights()
		exposureOf := func(row int) float64 { return orOne(weights, row) * orOne(exposures, row) }
		part.frame.eachRow(func(row int) { sums[0] += exposureOf(row) })
		sums = sums[1:]
		for _, t := range tables {
			cells, err := t.cellsOf(part.frame, frame)
			if err != nil {
				return err
			}
			part.frame.eachRow(func(row int) { sums[cells[row]] += exposureOf(row) })
			sums = sums[len(t.exposures):]
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	rest := sums[1:]
	for _, t := range tables {
		rest = rest[copy(t.exposures, rest):]
	}
	return sums[0], nil
}

// cellsOf returns the cell of each fitted row. A number counts towards the nearest of its settings.
func (t *ratingTable) cellsOf(rows *modelFrame, frame *binding.Frame) ([]int, error) {
	cells, stride := make([]int, len(rows.data.Y)), 1
	for k, d := range t.Dimensions {
		settings := t.settings[k]
		if d.Levels != nil {
			levels := frame.LevelsOf(d)
			rows.eachRow(func(row int) { cells[row] += stride * int(levels[row]-1) })
		} else {
			numbers, err := rows.table.NumbersOf(d.Label)
			if err != nil {
				return nil, err
			}
			values := table.ReadAll(numbers)
			rows.eachRow(func(row int) {
				nearer := func(i int) bool { return values[row] <= (settings[i].number+settings[i+1].number)/2 }
				cells[row] += stride * sort.Search(len(settings)-1, nearer)
			})
		}
		stride *= len(settings)
	}
	return cells, nil
}

// at returns the settings of a cell.
func (t *ratingTable) at(cell int) []setting {
	return lists.Map(t.settings, func(settings []setting) setting {
		own := settings[cell%len(settings)]
		cell /= len(settings)
		return own
	})
}

// baseCell has each factor at its reference level, and each number at its setting with the most exposure.
func (t *ratingTable) baseCell() (cell int) {
	stride := 1
	for k, d := range t.Dimensions {
		count, base := len(t.settings[k]), d.Reference
		if d.Levels == nil {
			exposures := make([]float64, count)
			for i, exposure := range t.exposures {
				exposures[i/stride%count] += exposure
			}
			base = slices.Index(exposures, slices.Max(exposures))
		}
		cell, stride = cell+stride*base, stride*count
	}
	return cell
}

// A rater turns sums of coefficients into relativities.
type rater struct {
	model    *Model
	coef     []float64
	working  []linalg.Sparse // each raw coefficient as a sum of working ones
	quantile float64
	row      *binding.Row
}

// tabulate returns the rows of a table, and what its base cell adds to the base rate.
func (r *rater) tabulate(t *ratingTable) (rows []Relativity, atBase linalg.Sparse) {
	if t.Random {
		return r.tabulateRandom(t), nil
	}
	entries := func(cell int) linalg.Sparse {
		return r.row.Cell(t.RatingTerm, lists.Map(t.at(cell), func(s setting) float64 { return s.number }))
	}
	base := -1
	if t.PerUnit == "" {
		base = t.baseCell()
		// If separation has made the base cell infinite, as it may an absorbed level, the next finite one serves.
		for base < len(t.exposures)-1 && !isFinite(r.sum(entries(base))) {
			base++
		}
		atBase = entries(base)
	}
	factors := lists.Map(t.Dimensions, func(d binding.Dimension) string { return d.Label })
	for cell, exposure := range t.exposures {
		row := r.relativity(entries(cell).Minus(atBase))
		row.Factors = slices.Clone(factors)
		row.Levels = lists.Map(t.at(cell), func(s setting) string { return s.label })
		row.PerUnit, row.IsBase, row.Exposure = t.PerUnit, cell == base, exposure
		rows = append(rows, row)
	}
	return rows, atBase
}

// tabulateRandom rates each group by its conditional mode. No group is the base, which has an effect of 0.
func (r *rater) tabulateRandom(t *ratingTable) (rows []Relativity) {
	effects, _ := r.model.RandomEffects() // The model has some.
	group := t.Dimensions[0].Label
	isOwn := func(e RandomEffect) bool { return e.Group == group && e.Name == "(Intercept)" }
	e := effects[slices.IndexFunc(effects, isOwn)]
	for i, level := range e.Levels {
		row := r.exponentiated(e.Modes[i], e.StdErr[i])
		row.Factors, row.Levels, row.Exposure = []string{group}, []string{level}, t.exposures[i]
		rows = append(rows, row)
	}
	return rows
}

func (r *rater) sum(entries linalg.Sparse) (sum float64) {
	for _, e := range entries {
		sum += e.Value * r.coef[e.Column]
	}
	return sum
}

// relativity exponentiates a sum of coefficients and its Wald interval.
func (r *rater) relativity(entries linalg.Sparse) Relativity {
	m, estimate, stdErr := r.model, r.sum(entries), math.NaN()
	lacksError := func(e linalg.Entry) bool { return e.Column >= len(m.stdErr) || math.IsNaN(m.stdErr[e.Column]) }
	if len(entries) == 0 {
		stdErr = 0
	} else if !slices.ContainsFunc(entries, lacksError) {
		working := entries.Substitute(r.working)
		stdErr = math.Sqrt(float64(m.est.Scale) * m.est.Covariance.Between(working, working))
	}
	return r.exponentiated(estimate, stdErr)
}

func (r *rater) exponentiated(estimate, stdErr float64) Relativity {
	halfWidth := r.quantile * stdErr
	return Relativity{
		Estimate: math.Exp(estimate), Lower: math.Exp(estimate - halfWidth), Upper: math.Exp(estimate + halfWidth),
	}
}
