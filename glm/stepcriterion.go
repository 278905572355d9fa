package glm

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/goglm/goglm/internal/linalg"
)

// A criterion ranks the models of a stepwise search. The lowest is the best.
type criterion struct {
	name  string
	score func(ctx context.Context, m *Model) (float64, error)
}

// criterionFor returns AIC or BIC, which assume that the likelihood is right. A robust covariance says that it may not
// be, and then each coefficient counts for as many parameters as its variance is inflated. That is the criterion of
// Takeuchi (1976), and for clusters the QIC of Pan (2001). Its Bayesian form counts clusters in place of rows.
func (m *Model) criterionFor(bic bool) criterion {
	name, robustName, plain := "AIC", "QIC", (*Model).AIC
	penalty := func(*Model) float64 { return 2 }
	if bic {
		name, robustName, plain = "BIC", "QBIC", (*Model).BIC
		penalty = func(m *Model) float64 { return math.Log(float64(cmp.Or(m.est.Clusters, m.NumObs()))) }
	}
	if m.est.Robust == "" {
		return criterion{name, func(_ context.Context, m *Model) (float64, error) { return plain(m), nil }}
	}
	chosen := m.frame.covariance
	return criterion{robustName, func(ctx context.Context, m *Model) (float64, error) {
		robust, err := m.withCovariance(&config{ctx: ctx, covariance: chosen})
		if err != nil {
			return 0, err
		}
		extra, err := extraParameters(ctx, m, robust)
		parameters := (m.AIC() + 2*m.LogLikelihood()) / 2
		return -2*m.LogLikelihood() + penalty(robust)*(parameters+extra), err
	}}
}

// maxRobustCriterion bounds the coefficients of a computation whose time is their cube, for each candidate.
const maxRobustCriterion = 2500

// extraParameters returns tr(V⁻¹R) less the number of coefficients, for the model's own covariance V and a robust one
// R. It is never negative: the robust variance of a dummy for one cluster is about zero, and that is no reason to
// favour it.
func extraParameters(ctx context.Context, own, robust *Model) (float64, error) {
	var working []linalg.Sparse
	for j, stdErr := range own.stdErr {
		if !math.IsNaN(stdErr) {
			working = append(working, linalg.Sparse{{Column: j, Value: 1}})
		}
	}
	p := len(working)
	if p > maxRobustCriterion {
		return 0, fmt.Errorf("the model has %d coefficients, and with a robust covariance stepwise selection takes "+
			"up to %d; absorb the large factors, or use DropOne and Update", p, maxRobustCriterion)
	}
	covariance := linalg.NewDense(p)
	for i := range p {
		with := own.est.Covariance.With(working[i])
		for j := range i + 1 {
			covariance.Add(i, j, float64(own.est.Scale)*with(working[j]))
		}
	}
	factor, err := covariance.Factor(ctx, nil, linalg.PivotAbove(minCovariancePivot))
	if err != nil {
		return 0, err
	}
	trace, column := 0.0, make([]float64, p)
	for j := range p {
		for i := range p {
			column[i] = float64(robust.est.Scale) * robust.est.Covariance.Between(working[i], working[j])
		}
		trace += factor.Solve(column)[j]
	}
	return max(trace-float64(p-len(factor.Rejected())), 0), nil
}
