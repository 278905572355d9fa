package glm

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// R2 holds the usual measures of explained variation. The last three need a
// likelihood with a fixed dispersion, and are otherwise NaN.
type R2 struct {
	// Deviance is the share of the null deviance that the model explains. For a linear model it is R².
	Deviance                       float64
	McFadden, CoxSnell, Nagelkerke float64
}

// PseudoR2 compares the model with its null model.
func (m *Model) PseudoR2() R2 {
	gain, n := m.NullDeviance()-m.Deviance(), float64(m.NumObs())
	null := m.LogLikelihood() - gain/2
	if !m.family.Distribution().FixedDispersion || math.IsNaN(null) {
		return R2{gain / m.NullDeviance(), math.NaN(), math.NaN(), math.NaN()}
	}
	coxSnell := -math.Expm1(-gain / n)
	return R2{gain / m.NullDeviance(), 1 - m.LogLikelihood()/null, coxSnell, coxSnell / -math.Expm1(2*null/n)}
}

// An Inflation says how much collinearity inflates the variance of a term's coefficients.
type Inflation struct {
	Term string
	DF   int
	// GVIF is Fox and Monette's generalised factor, and Scaled is GVIF^(1/(2·DF)), which compares across terms.
	GVIF, Scaled float64
}

// maxInflationColumns bounds a computation whose time is the cube of the columns.
const maxInflationColumns = 2500

// VIF returns the variance inflation of each term, as car::vif does.
func (m *Model) VIF() ([]Inflation, error) {
	if err := m.requires("variance inflation", needsOnePredictor|needsCovariance); err != nil {
		return nil, err
	}
	terms, p := m.est.Bound.Terms(), len(m.est.Coef)-1
	switch {
	case !m.est.Bound.Intercept() || len(terms) < 2:
		return nil, notApplicable("variance inflation", "it needs an intercept and two or more terms")
	case slices.ContainsFunc(m.stdErr, math.IsNaN):
		return nil, notApplicable("variance inflation", "some coefficients are aliased or have no standard error")
	case p > maxInflationColumns:
		return nil, fmt.Errorf("the model has %d slopes, and variance inflation is worked out for up to %d",
			p, maxInflationColumns)
	}
	cov, err := m.Cov()
	if err != nil {
		return nil, err
	}
	correlation, inverse := mat.NewSymDense(p, nil), new(mat.SymDense)
	for a := range p {
		for b := range a + 1 {
			correlation.SetSym(a, b, cov.At(a+1, b+1)/(m.stdErr[a+1]*m.stdErr[b+1]))
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(correlation) || factor.InverseTo(inverse) != nil {
		return nil, notApplicable("variance inflation", "the covariance is singular to working precision")
	}
	// For the correlation matrix R and a term's block of it, the GVIF is det(R₁₁)·det((R⁻¹)₁₁).
	inflations := make([]Inflation, len(terms))
	for k, term := range terms {
		from, df := term.Columns[0]-1, len(term.Columns)
		own, _ := mat.LogDet(correlation.SliceSym(from, from+df))
		rest, _ := mat.LogDet(inverse.SliceSym(from, from+df))
		inflations[k] = Inflation{term.Label, df, math.Exp(own + rest), math.Exp((own + rest) / float64(2*df))}
	}
	return inflations, nil
}
