package mixed

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/link"
)

// A Joint is the covariance of the working coefficients followed by the moves along an estimate's directions.
type Joint struct {
	coefficients *linalg.Covariance
	directions   []Direction
}

// Joint returns the joint covariance, given that of the working coefficients.
func (e *Estimate) Joint(coefficients *linalg.Covariance) Joint {
	return Joint{coefficients, e.Directions}
}

// Times returns the covariance times a vector.
func (j Joint) Times(x []float64) []float64 {
	size := j.coefficients.Size()
	product := j.coefficients.Times(x[:size])
	for k, d := range j.directions {
		vec.AddScaled(product[:size], product, x[size+k], d.Coef)
		product = append(product, x[size+k]+vec.Dot(d.Coef, x[:size]))
	}
	return product
}

// Between returns the covariance of two combinations of the coefficients alone.
func (j Joint) Between(a, b linalg.Sparse) float64 { return j.coefficients.Between(a, b) }

// DegreesOfFreedom returns Satterthwaite's degrees of freedom for a contrast of the working coefficients, given their
// covariance. They are infinite if the model is not linear.
func (e *Estimate) DegreesOfFreedom(covariance *linalg.Covariance, contrast []float64) float64 {
	spread, size := 0.0, len(contrast)
	for _, d := range e.Satterthwaite {
		change := 0.0
		for a, c := range contrast {
			if c != 0 {
				change += c * vec.Dot(d[a*size:][:size], contrast)
			}
		}
		spread += change * change
	}
	if spread == 0 {
		return math.Inf(1)
	}
	variance := vec.Dot(contrast, covariance.Times(contrast))
	return 2 * variance * variance / spread
}

// DenominatorDF returns the degrees of freedom of the F test of several contrasts of the working coefficients. It
// makes them uncorrelated, and matches the mean of the sum of their squared t statistics (Fai and Cornelius 1996).
func (e *Estimate) DenominatorDF(covariance *linalg.Covariance, contrasts []linalg.Sparse) float64 {
	const leastDF = 2 // Below this a squared t has no mean.
	count := len(contrasts)
	between := mat.NewSymDense(count, nil)
	for a := range count {
		for b := range a + 1 {
			between.SetSym(a, b, covariance.Between(contrasts[a], contrasts[b]))
		}
	}
	_, vectors := linalg.Eigenpairs(between)
	if vectors == nil {
		return math.NaN()
	}
	excess, least := 0.0, math.Inf(1) // The mean of a squared t is 1 + 2/(df - 2).
	for k := range count {
		uncorrelated := make([]float64, covariance.Size())
		for a, contrast := range contrasts {
			contrast.AddTo(uncorrelated, vectors.At(a, k))
		}
		df := e.DegreesOfFreedom(covariance, uncorrelated)
		excess += 2 / (df - 2)
		least = min(least, df)
	}
	if least <= leastDF {
		return least
	}
	return 2 + 2*float64(count)/excess
}

// IntraclassCorrelation returns the random effects' share of the variance of η plus that of a row, on the scale of
// the link (Nakagawa, Johnson and Schielzeth 2017). It is NaN where a row has no variance on that scale.
func (e *Estimate) IntraclassCorrelation(fam family.Family, dispersion float64) float64 {
	between := 0.0
	for _, share := range e.Shares {
		between += share
	}
	return between / (between + e.rowVariance(fam, dispersion))
}

// rowVariance is the variance of the latent variable behind a binomial link. Under the log link it is that of a
// log-normal response with the same coefficient of variation at the mean.
func (e *Estimate) rowVariance(fam family.Family, dispersion float64) float64 {
	mean := e.MeanResponse
	switch l := fam.Link(); {
	case fam.IsLinear():
		return dispersion
	case fam.IsBinomial() && l == link.Logit():
		return math.Pi * math.Pi / 3
	case fam.IsBinomial() && l == link.Probit():
		return 1
	case fam.IsBinomial() && l == link.CLogLog():
		return math.Pi * math.Pi / 6
	case fam.IsBinomial() || l != link.Log():
		return math.NaN()
	case fam.Name() == family.NegativeBinomial().Name():
		return math.Log1p(1/mean + 1/fam.Parameter().Value)
	}
	power, _ := fam.VariancePower()
	return math.Log1p(dispersion * math.Pow(mean, power-2))
}
