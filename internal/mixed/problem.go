// Package mixed fits generalized linear mixed models, in which η = Xβ + Zb for Gaussian random effects b.
//
// It writes b = Λu for standard normal u, where Λ has a lower triangular block for each random term (Bates et al.
// 2015). The signs of Λ's columns are free, so a variance of zero is an ordinary stationary point and the search needs
// no bounds. The criterion is minus twice the log-likelihood, with u integrated out:
//
//	linear.go      exactly, for a Gaussian response with the identity link, and with β too for REML
//	laplace.go     by Laplace's approximation, which needs the mode of u and the determinant of H = ΛᵀZᵀWZΛ + I
//	quadrature.go  by adaptive Gauss-Hermite quadrature, for one scalar effect
//
// Each has an exact gradient, from the selected inverse of H (Kristensen et al. 2016), and the average information
// as its approximate curvature. Package outer searches with them.
//
// Rows that share no group are independent. They are sorted into parts of a few thousand, each of which stays in
// cache, has its own H, and is worked on by one core. Crossed factors usually make a single part.
package mixed

import (
	"fmt"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/solver"
)

// The limits of a mixed model, which docs/mixed-models.md states.
const (
	// maxEffects is the most random effects that one row has, over all terms.
	maxEffects = 30
	// maxFixed is the most fixed effects.
	maxFixed = 1_000
	// MaxPoints is the most quadrature points.
	MaxPoints = 199
	// maxProducts limits the fixed effects times the random effects of all groups, which is the size of ZᵀWX.
	maxProducts = 200_000_000
	// maxFactorElements limits the Cholesky factor of H. It is that of about 10,000 effects that are all linked.
	maxFactorElements = 50_000_000
)

// A Problem is a mixed model with its data, which must be in memory. Its family must pass [CheckFamily].
type Problem struct {
	Data   design.Data
	Family family.Family
	// Trials, unless nil, has the binomial trials of each row. They are a factor of the weights.
	Trials []float64
	Terms  []Term
}

// A Term is the random effects of one grouping factor. Terms with the same Group must have the same Codes.
type Term struct {
	Text   string // as in the formula, for messages
	Group  string
	Levels int
	Codes  []int32 // each row's level, from 1
	// Effects has the columns of Z before they are split by level, and Names names them.
	Effects      design.Spec
	Names        []string
	Uncorrelated bool
}

// Settings control a fit. The zero value has the defaults.
type Settings struct {
	// ML has a linear model fitted by maximum likelihood, and not by REML.
	ML bool
	// Points is the number of quadrature points. With 0, one scalar effect gets as many as it needs.
	// One point is Laplace's approximation.
	Points int
	// Start, which may be nil, is a hint for the raw coefficients.
	Start []float64
	// Tolerance is the predicted fall in the deviance at which to stop.
	Tolerance     float64
	MaxIterations int
	Progress      func(solver.Iteration)
}

// An IdentificationError says that no amount of searching could estimate a variance from these data.
type IdentificationError struct{ Term, Reason string }

func (e *IdentificationError) Error() string {
	return fmt.Sprintf("the random term %s cannot be estimated: %s", e.Term, e.Reason)
}

func unidentified(term *Term, format string, args ...any) error {
	return &IdentificationError{term.Text, fmt.Sprintf(format, args...)}
}

// isScalar reports whether each row has one random effect, so that quadrature applies.
func (p *Problem) isScalar() bool { return len(p.Terms) == 1 && p.Terms[0].Effects.Columns == 1 }

// isBounded reports whether some values of η give no valid mean.
func (p *Problem) isBounded() bool { return likelihood.HasBound(p.Family.Predictors()) }

func (p *Problem) check(s Settings) error {
	effects, total := 0, 0
	for i := range p.Terms {
		effects += p.Terms[i].Effects.Columns
		total += p.Terms[i].Effects.Columns * p.Terms[i].Levels
	}
	switch fixed := p.Data.X.Columns; {
	case effects > maxEffects:
		return fmt.Errorf("each row has %d random effects, and the limit is %d; "+
			"for a factor f before the bar, write (1 | g) + (1 | g:f)", effects, maxEffects)
	case fixed > maxFixed:
		return fmt.Errorf("the mixed model has %d fixed effects, and the limit is %d; "+
			"make the largest factor a random effect", fixed, maxFixed)
	case float64(fixed)*float64(total) > maxProducts:
		return fmt.Errorf("the mixed model has %d fixed and %d random effects, and their product is limited to %d; "+
			"drop a term or merge levels", fixed, total, maxProducts)
	case s.Points > 1 && !p.isScalar():
		return fmt.Errorf("quadrature needs a single random effect, as in (1 | g), and each row has %d; "+
			"leave it out for Laplace's approximation", effects)
	}
	return nil
}

// CheckFamily returns an error if a family cannot have random effects.
func CheckFamily(fam family.Family) error {
	supported := []family.Family{
		family.Gaussian(), family.Binomial(), family.Poisson(), family.NegativeBinomial(), family.Gamma(),
		family.InverseGaussian(),
	}
	if slices.ContainsFunc(supported, func(f family.Family) bool { return f.Name() == fam.Name() }) {
		return nil
	}
	return fmt.Errorf("the %s family cannot have random effects; use the gaussian, binomial, poisson, negbin, gamma "+
		"or inverse-gaussian family. For overdispersed counts, use negbin or add an intercept for each row", fam.Name())
}
