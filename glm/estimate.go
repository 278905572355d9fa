package glm

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/mixed"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// An estimate is what a fit found, less anything per row. It is the saved form of a model.
type estimate struct {
	Bound          *binding.Bound `json:"formula"`
	ResponseLevels []string       `json:"response_levels,omitempty"`

	// Each kind of model has a section here, which its estimator fills in and savedKind looks for.
	Firth       bool              `json:"firth,omitempty"`
	Prior       bool              `json:"prior,omitempty"`
	ElasticNet  *netPenalty       `json:"penalty,omitempty"`
	Absorbed    *savedAbsorbed    `json:"absorbed,omitempty"`
	Conditional *savedConditional `json:"conditional,omitempty"`
	Parts       *savedParts       `json:"parts,omitempty"`
	Additive    *savedAdditive    `json:"additive,omitempty"`
	Random      *mixed.Estimate   `json:"random,omitempty"`
	// EffectiveRank is the trace of the hat matrix, under a prior.
	EffectiveRank float64 `json:"effective_rank,omitempty"`

	// Weights and Frequencies name the columns of those options, which Evaluate reads in new rows too.
	Weights     string `json:"weights,omitempty"`
	Frequencies string `json:"frequencies,omitempty"`
	// Exposure does so for an exposure that weighs the rows.
	Exposure string `json:"exposure,omitempty"`

	// Coef has a number for each column, which with the limits below gives the predictions.
	Coef []float64 `json:"coefficients"`
	// The covariance of the coefficients of Basis's working columns is Scale × Covariance.
	// A penalised fit has none.
	Basis      design.Basis       `json:"basis"`
	Covariance *linalg.Covariance `json:"covariance"`
	Scale      display.Number     `json:"covariance_scale"`
	// Robust names the kind of covariance, unless it is the model's own.
	Robust string `json:"robust,omitempty"`
	// Clusters is the fewest clusters in any way of a clustered covariance.
	Clusters int `json:"clusters,omitempty"`
	// ClusterDF is the degrees of freedom of clustered tests. A file without it keeps the intervals it was saved with.
	ClusterDF int `json:"cluster_df,omitempty"`
	// Degenerate lists the coefficients whose robust variance is zero or negative.
	Degenerate []int `json:"degenerate,omitempty"`

	Aliased    []alias          `json:"aliased,omitempty"`
	Separation *savedSeparation `json:"separation,omitempty"`
	Boundary   *savedBoundary   `json:"edge,omitempty"`

	Observations  int            `json:"n_obs"`
	Dropped       int            `json:"n_dropped"`
	Incomplete    []string       `json:"incomplete,omitempty"` // the columns with gaps
	MissingLabels []missingLabel `json:"missing_labels,omitempty"`
	// Rules are those that the training rows were read with. They apply to new rows too.
	Rules       table.Rules    `json:"reading,omitzero"`
	LostClasses string         `json:"lost_classes,omitempty"` // describes the classes that those gaps removed
	Deviance    float64        `json:"deviance"`
	Dispersion  display.Number `json:"dispersion"`
	// DispersionDF is the degrees of freedom of an estimated dispersion, and +Inf for a fixed one.
	DispersionDF display.Number `json:"dispersion_df"`

	Method  solver.Method `json:"solver"`
	History []Iteration   `json:"history"`
	Passes  int           `json:"passes"`
}

// An alias is a column that the others determine, with the combination of columns that is zero.
type alias struct {
	Column int           `json:"column"`
	Null   linalg.Sparse `json:"null"`
}

func (e *estimate) aliasedColumns() []int {
	return lists.Map(e.Aliased, func(a alias) int { return a.Column })
}

func (e *estimate) aliasNulls() []linalg.Sparse {
	return lists.Map(e.Aliased, func(a alias) linalg.Sparse { return a.Null })
}

// savedSeparation is the saved form of a separation.Result.
type savedSeparation struct {
	Observations int                    `json:"n_obs"`
	Directions   []linalg.Sparse        `json:"directions"`
	Limits       map[int]display.Number `json:"limits"`
	Nulls        []linalg.Sparse        `json:"nulls,omitempty"`
}

// savedBoundary is the saved form of a fit.Boundary.
type savedBoundary struct {
	Where    string `json:"where"`
	Withheld []int  `json:"withheld"`
}

// newModel returns the model at a solution, with all of the estimate but its estimator's own section.
func newModel(f *modelFrame, solution *fit.Solution) *Model {
	m := &Model{kind: f.kind, family: solution.Family, storage: f.storage, frame: f, solution: solution}
	m.est = estimate{
		Bound:          f.bound,
		ResponseLevels: f.responseLevels,
		Weights:        f.weights,
		Frequencies:    f.frequencies,
		Coef:           solution.Coef,
		Basis:          solution.Basis,
		Covariance:     solution.Covariance,
		Observations:   f.observations,
		Dropped:        f.dropped,
		Incomplete:     f.evaluated.Incomplete,
		MissingLabels:  f.missingLabels(),
		Rules:          f.table.Rules(),
		LostClasses:    f.lostClasses,
		Deviance:       solution.Deviance,
		Dispersion:     1,
		DispersionDF:   display.Number(math.Inf(1)),
		Method:         solution.Method,
		History:        solution.History,
		Passes:         solution.Passes,
	}
	e := &m.est
	if exposureExponent(f.family) != 0 {
		e.Exposure = f.exposure
	}
	for _, a := range solution.Aliases {
		e.Aliased = append(e.Aliased, alias(a))
	}
	informative := f.observations
	if found := solution.Separation; found != nil {
		informative -= found.Observations
		e.Separation = &savedSeparation{found.Observations, found.Directions, map[int]display.Number{}, found.Nulls}
		for column, limit := range found.Limits {
			e.Separation.Limits[column] = display.Number(limit)
		}
	}
	if found := solution.Boundary; found != nil {
		e.Boundary = &savedBoundary{f.describeRows(found.Rows), trueIndexes(found.Withheld)}
	}
	if !f.family.Distribution().FixedDispersion {
		df := float64(informative) - solution.Rank
		e.Dispersion, e.DispersionDF = display.Number(solution.Pearson/df), display.Number(df)
		if df <= 0 {
			e.Dispersion = display.Number(math.NaN())
		}
	}
	e.Scale = e.Dispersion
	return m
}

// complete adds the standard errors and what is worked out on first use. Most refits do without them.
func (m *Model) complete() {
	m.stdErr = m.standardErrors()
	m.sortedOutcomes = sync.OnceValues(m.sortByProbability)
	m.goodness = sync.OnceValue(func() goodnessOfFit {
		g, _ := m.response.goodnessOfFit(uncancelled, m) // What cannot be measured is NaN.
		return g
	})
}

func (m *Model) standardErrors() []float64 {
	se := filledWithNaN(m.reported())
	if m.est.Covariance == nil {
		return se
	}
	for j, coefficient := range m.est.Basis.Coefficients(len(m.est.Coef))[:len(se)] {
		se[j] = math.Sqrt(float64(m.est.Scale) * m.est.Covariance.Between(coefficient, coefficient))
	}
	for j, value := range m.Coef() {
		if !isFinite(value) {
			se[j] = math.NaN()
		}
	}
	withheld := m.est.Degenerate
	if m.est.Boundary != nil {
		withheld = m.est.Boundary.Withheld
	}
	for _, j := range withheld {
		se[j] = math.NaN()
	}
	return se
}

// consistent reports whether every column and coefficient that the estimate names exists.
func (e *estimate) consistent(k kind) bool {
	if e.Bound == nil || e.Covariance != nil && e.Covariance.Size() != len(e.Coef) {
		return false
	}
	if e.Covariance == nil && len(e.Coef) > 0 && k.supports(needsCovariance) {
		return false
	}
	if !k.suits(e.Bound) || !k.response.consistent(e) || !k.estimator.consistent(e) {
		return false
	}
	shape := k.response.shape(e)
	if shape.Size != len(e.Coef) || shape.Columns != e.Bound.Columns() {
		return false
	}
	var coefficients []int
	for i, r := range e.Basis {
		if i > 0 && r.Column <= e.Basis[i-1].Column {
			return false
		}
		coefficients = append(coefficients, r.Column)
		coefficients = append(coefficients, columnsOf(r.Of)...)
	}
	columns := slices.Concat(e.aliasedColumns(), columnsOf(e.aliasNulls()...))
	if s := e.Separation; s != nil {
		columns = append(columns, columnsOf(slices.Concat(s.Directions, s.Nulls)...)...)
		columns = slices.AppendSeq(columns, maps.Keys(s.Limits))
	}
	if e.Boundary != nil {
		columns = append(columns, e.Boundary.Withheld...)
	}
	return allBelow(e.Degenerate, len(e.Coef)-e.Bound.Hidden()) && allBelow(coefficients, len(e.Coef)) &&
		allBelow(columns, shape.Columns)
}

func columnsOf(vectors ...linalg.Sparse) []int {
	return lists.Map(slices.Concat(vectors...), func(e linalg.Entry) int { return e.Column })
}

func allBelow(indexes []int, limit int) bool {
	return len(indexes) == 0 || slices.Min(indexes) >= 0 && slices.Max(indexes) < limit
}
