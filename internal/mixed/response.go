package mixed

import (
	"math"
	"strings"
	"sync"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

// A response is the distribution of the rows given η, at some value of the family's own parameter.
type response struct {
	family     family.Family
	dispersion float64
	// lower and upper bound η.
	lower, upper float64
}

func newResponse(fam family.Family, dispersion float64) *response {
	lower, upper := fam.Predictors()
	return &response{fam, dispersion, lower, upper}
}

// rowTerms has what each row adds to the log-likelihood, with its prior weight and the dispersion.
type rowTerms struct {
	eta, deviance []float64
	score         []float64 // the first derivative of the log-likelihood with respect to η
	weight        []float64 // minus the second
}

func (w *worker) newTerms() *rowTerms {
	return &rowTerms{w.rowVector(), w.rowVector(), w.rowVector(), w.rowVector()}
}

var familyTerms = sync.Pool{New: func() any { return new(family.Terms) }}

// allows reports whether every η gives a valid mean.
func (r *response) allows(eta []float64) bool {
	least, most := vec.Range(eta)
	return least > r.lower && most < r.upper
}

// evaluate fills the terms from their η. The weight is the observed information, or else the expected.
func (r *response) evaluate(p *part, t *rowTerms, observed bool) {
	unit := familyTerms.Get().(*family.Terms)
	defer familyTerms.Put(unit)
	observed = observed && !r.family.IsCanonical()
	for from := 0; from < len(t.eta); from += design.BlockRows {
		to := min(from+design.BlockRows, len(t.eta))
		r.family.Evaluate(unit, p.y[from:to], t.eta[from:to], family.Extras{Observed: observed})
		weights, information := p.weights[from:to], unit.Expected
		if observed {
			information = unit.Observed
		}
		if r.dispersion != 1 {
			vec.Scale(t.weight[from:to], weights, 1/r.dispersion)
			weights = t.weight[from:to]
		}
		vec.Mul(t.deviance[from:to], unit.Deviance, weights)
		vec.Mul(t.score[from:to], unit.Score, weights)
		vec.Mul(t.weight[from:to], information, weights)
	}
}

// isPower reports whether a link is a power of the mean, so that η has the units of a power of the response.
func isPower(l link.Link) bool {
	return l == link.Identity() || l == link.Inverse() || l == link.Sqrt() || l == link.InverseSquared() ||
		strings.HasPrefix(l.Name(), "power(")
}

// weightSlopes returns the derivative of each observed weight with respect to η.
func (r *response) weightSlopes(w *worker, t *rowTerms) []float64 {
	slopes := w.rowVector()
	defer w.rewind(w.used)
	switch fam := r.family; {
	case fam.IsCanonical() && fam.IsBinomial(): // μ″/μ′ is 1 - 2μ, and the score gives μ
		vec.Div(slopes, t.score, w.weights)
		vec.AddScaled(slopes, w.y, -1, slopes)
		vec.Shift(slopes, slopes, 0.5)
		vec.Scale(slopes, slopes, -2)
	case fam.IsCanonical():
		fam.Link().Bend(slopes, t.eta)
	default:
		r.differenceWeights(w, slopes, t.eta)
		return slopes
	}
	vec.Mul(slopes, slopes, t.weight)
	return slopes
}

// differenceWeights takes central differences in each row, since a link does not give its third derivative.
func (r *response) differenceWeights(w *worker, slopes, eta []float64) {
	const share = 1e-4 // The error is then about 1e-9, and smooth enough to be differenced again.
	moves := w.rowVector()
	vec.Fill(moves, share)
	if power := isPower(r.family.Link()); power || likelihood.HasBound(r.lower, r.upper) {
		for i, value := range eta {
			scale := 1.0
			if power {
				scale = math.Abs(value)
			}
			moves[i] = share * min(scale, value-r.lower, r.upper-value)
		}
	}
	near := w.newTerms()
	vec.AddScaled(near.eta, eta, 1, moves)
	r.evaluate(w.part, near, true)
	copy(slopes, near.weight)
	vec.AddScaled(near.eta, eta, -1, moves)
	r.evaluate(w.part, near, true)
	vec.AddScaled(slopes, slopes, -1, near.weight)
	vec.Div(slopes, slopes, moves)
	vec.Scale(slopes, slopes, 0.5)
}
