package glm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/solver"
)

// covariance is the choice of a robust covariance. The zero value is the model's own.
type covariance struct {
	kind     string
	clusters []string
	lags     int
}

const (
	clustered = "clustered"
	neweyWest = "Newey-West"
)

func choose(chosen covariance) Option {
	return func(c *config) {
		c.require(c.covariance.kind == "", "the covariance is both %s and %s; choose one", c.covariance.kind, chosen.kind)
		c.covariance = chosen
	}
}

// Robust chooses a sandwich covariance for independent rows: "HC0", "HC1", "HC2" or "HC3".
func Robust(kind string) Option {
	upper := strings.ToUpper(kind)
	return func(c *config) {
		c.require(slices.Contains([]string{"HC0", "HC1", "HC2", "HC3"}, upper), "unknown covariance %q: use HC0, HC1, HC2 or HC3", kind)
		choose(covariance{kind: upper})(c)
	}
}

// Cluster chooses the covariance for rows that are dependent within the
// clusters of one or two columns, as sandwich::vcovCL(type = "HC0") gives it.
func Cluster(columns ...string) Option {
	return func(c *config) {
		c.require(len(columns) == 1 || len(columns) == 2, "clusters come from one or two columns, not %d", len(columns))
		choose(covariance{kind: clustered, clusters: slices.Clone(columns)})(c)
	}
}

// NeweyWest chooses the covariance for rows in time order that are dependent
// over so many lags, with Bartlett's weights and no prewhitening.
func NeweyWest(lags int) Option {
	return func(c *config) {
		c.require(lags >= 0, "the number of lags is %d; it cannot be negative", lags)
		choose(covariance{kind: neweyWest, lags: lags})(c)
	}
}

// WithCovariance returns the model with the covariance of [Robust], [Cluster] or
// [NeweyWest], which Fit also takes. It then holds in the summary, intervals,
// Wald tests, predictions, effects and the saved model.
func (m *Model) WithCovariance(options ...Option) (_ *Model, err error) {
	defer parallel.Catch(&err)
	c := newConfig(options)
	if c.require(c.covariance.kind != "", "choose a covariance with Robust, Cluster or NeweyWest"); c.err != nil {
		return nil, c.err
	}
	if err := m.readsRows(c.ctx, "a robust covariance", 0); err != nil {
		return nil, err
	}
	return m.withCovariance(&c)
}

func (m *Model) withCovariance(c *config) (*Model, error) {
	chosen := c.covariance
	if chosen.kind == "" {
		return m, nil
	}
	if err := m.requires("a robust covariance", maximum|interior); err != nil {
		return nil, err
	}
	if p := len(m.est.Coef); p > MaxCovariance {
		return nil, fmt.Errorf("the model has %d coefficients, and a robust covariance is formed for up to %d", p, MaxCovariance)
	}
	robust, request := *m, *m.sample.request
	request.covariance = chosen
	sample := *m.sample
	sample.request, robust.sample = &request, &sample

	var meat *design.Gram
	var err error
	switch robust.est.Robust = chosen.kind; chosen.kind {
	case clustered:
		meat, robust.est.Robust, err = m.clusteredMeat(c.ctx, chosen.clusters)
	case neweyWest:
		robust.est.Robust = fmt.Sprintf("Newey-West, with %d lags", chosen.lags)
		meat, err = m.serialMeat(c.ctx, chosen.lags)
	default:
		meat, err = m.independentMeat(c.ctx, chosen.kind)
	}
	if err != nil {
		return nil, err
	}
	if robust.est.Covariance, err = m.solution.Covariance.Sandwich(c.ctx, meat); err != nil {
		return nil, err
	}
	robust.est.Scale, robust.est.Degenerate = 1, nil
	coef := m.Coef()
	for j, coefficient := range m.est.Basis.Coefficients(len(coef)) {
		own := m.Dispersion() * m.solution.Covariance.Between(coefficient, coefficient)
		if coef[j]-coef[j] == 0 && robust.est.Covariance.Between(coefficient, coefficient) <= 1e-12*own {
			robust.est.Degenerate = append(robust.est.Degenerate, j)
		}
	}
	robust.stdErr = robust.standardErrors()
	return &robust, nil
}

func (m *Model) independentMeat(ctx context.Context, kind string) (*design.Gram, error) {
	s := m.sample
	factors := make([]float64, len(s.data.Y))
	for row := range factors {
		factors[row] = s.count(row) * s.precision(row) * s.precision(row)
	}
	var leverage []float64
	switch kind {
	case "HC1":
		for row := range factors {
			factors[row] *= float64(m.NumObs()) / float64(m.DFResidual())
		}
	case "HC2", "HC3":
		err := m.requires(kind, oneMean)
		if err == nil {
			leverage = m.blankRows()
			err = m.eachLeverage(ctx, func(row int, _ rowFit, h float64) { leverage[row] = h }, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	for row, h := range leverage {
		if h == 1 {
			return nil, notApplicable(kind, s.table.Where(row)+" has a leverage of 1, so its residual says nothing; use HC0 or HC1")
		}
		if factors[row] /= 1 - h; kind == "HC3" {
			factors[row] /= 1 - h
		}
	}
	if m.DFResidual() <= 0 {
		return nil, notApplicable(kind, "the model has no residual degrees of freedom")
	}
	return m.solution.RowMeat(ctx, factors)
}

// clusterCodes numbers the clusters of the fitted rows from 0.
func (s *sample) clusterCodes(name string) (solver.Clusters, error) {
	column, err := s.table.Column(name)
	if err != nil {
		return solver.Clusters{}, fmt.Errorf("the clusters: %w", err)
	}
	column = column.AsText()
	c, numbers := solver.Clusters{Codes: make([]int32, len(column.Codes))}, make([]int32, 1+len(column.Levels))
	design.EachRow(0, len(c.Codes), s.data.Omit, func(row int) {
		code := column.Codes[row]
		if code == 0 && err == nil {
			err = s.table.CellError(name, row, "the cluster is missing; fill it in, or remove the row")
		}
		if numbers[code] == 0 {
			c.Count++
			numbers[code] = int32(c.Count)
		}
		c.Codes[row] = numbers[code] - 1
	})
	if err == nil && c.Count < 2 {
		err = fmt.Errorf("the column %q has one cluster, and there must be two or more", name)
	}
	return c, err
}

// clusteredMeat adds the meat of each way, and takes away that of their intersection.
func (m *Model) clusteredMeat(ctx context.Context, columns []string) (*design.Gram, string, error) {
	var ways []solver.Clusters
	var labels []string
	for _, name := range columns {
		way, err := m.sample.clusterCodes(name)
		if err != nil {
			return nil, "", err
		}
		ways, labels = append(ways, way), append(labels, fmt.Sprintf("%s (%d clusters)", name, way.Count))
	}
	if len(ways) == 2 {
		both, numbers := solver.Clusters{Codes: make([]int32, len(ways[0].Codes))}, map[[2]int32]int32{}
		design.EachRow(0, len(both.Codes), m.sample.data.Omit, func(row int) {
			pair := [2]int32{ways[0].Codes[row], ways[1].Codes[row]}
			number, seen := numbers[pair]
			if !seen {
				number = int32(len(numbers))
				numbers[pair] = number
			}
			both.Codes[row] = number
		})
		both.Count = len(numbers)
		ways = append(ways, both)
	}
	meat := design.NewOuterSum(len(m.est.Coef))
	for k, way := range ways {
		weight := math.Copysign(float64(way.Count)/float64(way.Count-1), float64(1-k))
		if err := m.solution.AddClusterMeat(ctx, meat, way, weight); err != nil {
			return nil, "", err
		}
	}
	return meat.Gram(), "clustered by " + strings.Join(labels, " and "), nil
}

func (m *Model) serialMeat(ctx context.Context, lags int) (*design.Gram, error) {
	switch {
	case m.sample.counts != nil:
		return nil, notApplicable(neweyWest, "rows with frequencies are not in time order; write the rows out")
	case lags >= m.NumObs():
		return nil, errors.New("there must be fewer lags than rows")
	}
	return m.solution.SerialMeat(ctx, lags)
}
