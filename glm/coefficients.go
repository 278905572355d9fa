package glm

import (
	"cmp"
	"fmt"
	"math"

	"github.com/goglm/goglm/internal/delta"
	"github.com/goglm/goglm/internal/hypothesis"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
)

// A Coefficient is one line of the summary: an estimate with its Wald test and interval.
type Coefficient struct {
	Name             string
	Estimate, StdErr float64
	// Statistic is z, or t where the dispersion is estimated or the errors are clustered.
	Statistic, PValue float64
	Lower, Upper      float64
	// DF is Satterthwaite's degrees of freedom of t in a linear mixed model. It is 0 in other models, whose
	// coefficients all share one distribution.
	DF float64
}

// An Interval is a confidence interval.
type Interval struct{ Lower, Upper float64 }

// DefaultLevel is the confidence level of intervals unless another is given.
const DefaultLevel = 0.95

// Coefficients returns the coefficient table, with 95% Wald intervals. A smooth term is not in it: see [Model.Smooths].
func (m *Model) Coefficients() []Coefficient { return m.coefficientsAt(DefaultLevel) }

func (m *Model) coefficientsAt(level float64) []Coefficient {
	names, rows := m.Names(), make([]Coefficient, m.tableSize())
	quantile, working := quantilesAt(level), m.est.Basis.Coefficients(len(m.est.Coef))
	for j, estimate := range m.Coef()[:len(rows)] {
		df := m.contrastDF(delta.Sparse(working[j]))
		if df != 0 && math.IsNaN(m.stdErr[j]) {
			df = math.NaN()
		}
		own := m.referenceWith(df)
		rows[j] = own.wald(names[j], estimate, m.stdErr[j], quantile(own))
		rows[j].DF = df
	}
	return rows
}

// ConfInt returns a Wald interval for each coefficient, at a level such as
// 0.95. It uses t quantiles where the p-values do, and takes a covariance option such as [Cluster].
func (m *Model) ConfInt(level float64, options ...Option) ([]Interval, error) {
	m, _, err := m.configured("ConfInt", options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkLevel(level), m.requires("an interval", needsCovariance)); err != nil {
		return nil, err
	}
	return lists.Map(m.coefficientsAt(level), func(c Coefficient) Interval { return Interval{c.Lower, c.Upper} }), nil
}

// tableSize returns how many coefficients the table has.
func (m *Model) tableSize() int {
	if own, ok := m.estimator.(tabulator); ok {
		return own.tabulated(m)
	}
	return len(m.stdErr)
}

func checkLevel(level float64) error {
	if !(level > 0 && level < 1) {
		return fmt.Errorf("the confidence level is %v; it must lie between 0 and 1, such as 0.95", level)
	}
	return nil
}

// A reference is the reference distribution of a test: Student's t with so many degrees of freedom, or the normal
// if they are infinite.
type reference float64

// normalReference gives z and χ² tests.
var normalReference = reference(math.Inf(1))

// reference returns the distribution of the model's Wald statistics. A clustered variance is estimated
// from one sum for each of G clusters, so it has G - 1 degrees of freedom however many the rows are.
func (m *Model) reference() reference {
	if m.est.ClusterDF > 0 {
		return reference(m.est.ClusterDF)
	}
	return reference(m.est.DispersionDF)
}

// referenceWith is reference for a statistic whose own degrees of freedom are given, if they are positive.
func (m *Model) referenceWith(df float64) reference {
	if df > 0 {
		return reference(df)
	}
	return m.reference()
}

// contrastDF returns the degrees of freedom of a function of the coefficients, given its gradient in the working
// ones. It is 0 if all such functions share the model's reference distribution.
func (m *Model) contrastDF(gradient delta.Gradient) float64 {
	if own, ok := m.estimator.(dfApproximator); ok {
		return own.contrastDF(m, gradient)
	}
	return 0
}

// jointReference returns the distribution of Wald's statistic for some contrasts of the working coefficients.
func (m *Model) jointReference(contrasts []linalg.Sparse) reference {
	if own, ok := m.estimator.(dfApproximator); ok {
		return own.jointReference(m, contrasts)
	}
	return m.reference()
}

// quantilesAt returns [reference.quantile] at a level. It remembers its last answer, since a t quantile is slow.
func quantilesAt(level float64) func(reference) float64 {
	last, quantile := reference(math.NaN()), math.NaN()
	return func(r reference) float64 {
		if r != last {
			last, quantile = r, r.quantile(level)
		}
		return quantile
	}
}

func (r reference) isNormal() bool { return math.IsInf(float64(r), 1) }

func (r reference) letter() string {
	if r.isNormal() {
		return "z"
	}
	return "t"
}

func (r reference) wald(name string, estimate, stdErr, quantile float64) Coefficient {
	statistic := estimate / stdErr
	return Coefficient{
		Name: name, Estimate: estimate, StdErr: stdErr,
		Statistic: statistic, PValue: hypothesis.TwoSided(statistic, float64(r)),
		Lower: estimate - quantile*stdErr, Upper: estimate + quantile*stdErr,
	}
}

// quantile returns the half-width, in standard errors, of an interval.
func (r reference) quantile(level float64) float64 {
	return hypothesis.CriticalValue(level, float64(r))
}
