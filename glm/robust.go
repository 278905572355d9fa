package glm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/sandwich"
	"github.com/goglm/goglm/table"
)

// covariance is the choice of a robust covariance. The zero value is the model's own.
type covariance struct {
	kind     string
	clusters []string
	lags     int
}

// columns returns the names of the clusters, and the parts of those that may be combinations such as a^b.
func (c covariance) columns() []string {
	columns := slices.Clone(c.clusters)
	for _, name := range c.clusters {
		if parts := combinedColumns(name); len(parts) > 1 {
			columns = append(columns, parts...)
		}
	}
	return columns
}

func combinedColumns(name string) []string {
	return lists.Map(strings.Split(name, "^"), strings.TrimSpace)
}

// clusterColumns returns the columns of a table whose combinations are the clusters of a name.
func clusterColumns(t *table.Table, name string) []string {
	if slices.Contains(t.Names(), name) {
		return []string{name}
	}
	return combinedColumns(name)
}

const (
	clustered = "clustered"
	neweyWest = "Newey-West"

	clustersColumn = "(clusters)"
)

func (c *config) chooseCovariance(chosen covariance) {
	c.require(c.covariance.kind == "", "the covariance is both %s and %s; choose one", c.covariance.kind, chosen.kind)
	c.covariance = chosen
}

// Robust chooses a sandwich covariance for independent rows: "HC0", "HC1", "HC2" or "HC3".
func Robust(kind string) Option {
	upper := strings.ToUpper(kind)
	return newOption("Robust", robustKind, func(c *config) {
		known := slices.Contains([]string{"HC0", "HC1", "HC2", "HC3"}, upper)
		c.require(known, "unknown covariance %q: use HC0, HC1, HC2 or HC3", kind)
		c.chooseCovariance(covariance{kind: upper})
	})
}

// Cluster chooses the covariance for rows that are dependent within the clusters of one or two
// columns, as sandwich::vcovCL(type = "HC0") gives it. Tests and intervals then use Student's t
// with G - 1 degrees of freedom, where G is the smaller number of clusters. A name such as "a^b" stands for the
// combinations of several columns.
func Cluster(columns ...string) Option {
	columns = slices.Clone(columns)
	return newOption("Cluster", clustersKind, func(c *config) {
		c.require(len(columns) == 1 || len(columns) == 2, "clusters come from one or two columns, not %d", len(columns))
		c.chooseCovariance(covariance{kind: clustered, clusters: columns})
	})
}

// ClusterValues is [Cluster] with a number for each training row that names its cluster,
// as a model from [FitMatrix] needs.
func ClusterValues(clusters []float64) Option {
	clusters = slices.Clone(clusters)
	return newOption("ClusterValues", clustersKind, func(c *config) {
		c.chooseCovariance(covariance{kind: clustered, clusters: []string{c.add(clustersColumn, clusters)}})
	})
}

// NeweyWest chooses the covariance for rows in time order that are dependent
// over so many lags, with Bartlett's weights and no prewhitening.
func NeweyWest(lags int) Option {
	return newOption("NeweyWest", robustKind, func(c *config) {
		c.require(lags >= 0, "the number of lags is %d; it cannot be negative", lags)
		c.chooseCovariance(covariance{kind: neweyWest, lags: lags})
	})
}

// WithCovariance returns the model with the covariance of [Robust], [Cluster] or
// [NeweyWest], which Fit also takes. It then holds in the summary, intervals,
// Wald tests, predictions, effects and the saved model.
func (m *Model) WithCovariance(options ...Option) (*Model, error) {
	m, c, err := m.configured("WithCovariance", options)
	if err == nil && c.covariance.kind == "" {
		return nil, errors.New("choose a covariance with Robust, Cluster or NeweyWest")
	}
	return m, err
}

// configured is configure for a call that gives standard errors or tests.
// It also returns the model with the covariance that the options choose, if they choose one.
func (m *Model) configured(call string, options []Option) (_ *Model, c config, err error) {
	defer parallel.Catch(&err)
	c, err = configure(call, options)
	if err != nil {
		return nil, c, err
	}
	if c.covariance.kind == "" {
		return m, c, nil
	}
	err = m.requiresRows(c.ctx, "a robust covariance", needsRows)
	if err == nil {
		m, err = m.withCovariance(&c)
	}
	if err != nil {
		return nil, c, fmt.Errorf("%s with %s: %w", call, c.nameOf(robustKind, clustersKind), err)
	}
	return m, c, nil
}

func (m *Model) withCovariance(c *config) (*Model, error) {
	chosen := c.covariance
	if chosen.kind == "" {
		return m, nil
	}
	if err := m.requires("a robust covariance", needsSandwich|needsInterior); err != nil {
		return nil, err
	}
	robust := *m
	var err error
	robust.frame, err = m.frame.withCovariance(c)
	if err != nil {
		return nil, err
	}
	var meat linalg.Information
	robust.est.Robust, robust.est.Clusters, robust.est.ClusterDF = chosen.kind, 0, 0
	switch chosen.kind {
	case clustered:
		meat, err = robust.clusteredMeat(c.ctx, chosen.clusters)
	case neweyWest:
		robust.est.Robust = fmt.Sprintf("Newey-West, with %d lags", chosen.lags)
		meat, err = m.serialMeat(c.ctx, chosen.lags)
	default:
		meat, err = m.independentMeat(c.ctx, chosen.kind)
	}
	if adjuster, ok := m.estimator.(meatAdjuster); ok && err == nil {
		var remark string
		remark, err = adjuster.adjustMeat(c.ctx, m, meat)
		robust.est.Robust += remark
	}
	if err != nil {
		return nil, err
	}
	robust.est.Covariance, err = m.solution.Covariance.Sandwich(c.ctx, meat)
	if err != nil {
		return nil, err
	}
	robust.est.Scale, robust.est.Degenerate = 1, nil
	const negligible = 1e-12 // A robust variance below this share of the model's own is zero, apart from rounding.
	coef := m.Coef()
	for j, coefficient := range m.est.Basis.Coefficients(len(m.est.Coef))[:len(coef)] {
		own := m.devianceScale() * m.solution.Covariance.Between(coefficient, coefficient)
		if own > 0 && isFinite(coef[j]) && robust.est.Covariance.Between(coefficient, coefficient) <= negligible*own {
			robust.est.Degenerate = append(robust.est.Degenerate, j)
		}
	}
	robust.stdErr = robust.standardErrors()
	return &robust, nil
}

// withCovariance returns the frame with the covariance of some options, if they have one.
func (f *modelFrame) withCovariance(c *config) (_ *modelFrame, err error) {
	if c.covariance.kind == "" {
		return f, nil
	}
	own, request := *f, *f.request
	own.request, request.covariance = &request, c.covariance
	request.table, err = f.storage.withClusters(f.table, c)
	return &own, err
}

// withCopies returns the table with its own copy of the columns of some clusters.
func withCopies(t *table.Table, clusters []string) (*table.Table, error) {
	var copies []*table.Column
	columns := slices.Concat(lists.Map(clusters, func(name string) []string { return clusterColumns(t, name) })...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(columns))) {
		column, err := clusterColumn(t, name)
		if err != nil {
			return nil, err
		}
		own := *column
		own.Codes = slices.Clone(column.Codes)
		if column.Numbers != nil {
			own.Numbers = table.Floats(table.ReadAll(column.Numbers))
		}
		copies = append(copies, &own)
	}
	return t.With(copies...)
}

func (m *Model) independentMeat(ctx context.Context, kind string) (linalg.Information, error) {
	if kind == "HC2" || kind == "HC3" {
		if err := m.requires(kind, needsLeverage); err != nil {
			return nil, err
		}
	}
	quadratic := sync.OnceValue(m.quadratic)
	meat, err := sandwich.Independent(ctx, m.solution, func(part *fit.Solution) ([]float64, error) {
		return m.onPart(part).meatFactors(ctx, kind, quadratic)
	})
	if err == nil && m.DFResidual() <= 0 {
		return nil, notApplicable(kind, "the model has no residual degrees of freedom")
	}
	return meat, err
}

// meatFactors returns the weight that each row in memory gives to the outer product of its score.
func (m *Model) meatFactors(ctx context.Context, kind string, quadratic func() design.Quadratic) ([]float64, error) {
	f, scale := m.frame, 1.0
	if kind == "HC1" {
		scale = float64(m.NumObs()) / float64(m.DFResidual())
	}
	factors := make([]float64, len(f.data.Y))
	f.eachRow(func(row int) { factors[row] = scale * f.count(row) * f.precision(row) * f.precision(row) })
	if kind == "HC0" || kind == "HC1" {
		return factors, nil
	}
	err := m.eachLeverage(ctx, quadratic(), func(row int, _ rowFit, h float64) {
		factors[row] /= 1 - h
		if kind == "HC3" {
			factors[row] /= 1 - h
		}
	}, nil)
	if row := slices.Index(factors, math.Inf(1)); err == nil && row >= 0 {
		err = notApplicable(kind, f.table.Where(row)+
			" has a leverage of 1, so its residual says nothing; use HC0 or HC1")
	}
	return factors, err
}

func (m *Model) serialMeat(ctx context.Context, lags int) (linalg.Information, error) {
	switch {
	case m.frame.counts != nil:
		return nil, notApplicable(neweyWest, "rows with frequencies are not in time order; write the rows out")
	case lags >= m.NumObs():
		return nil, errors.New("there must be fewer lags than rows")
	}
	return sandwich.Serial(ctx, m.solution, lags)
}
