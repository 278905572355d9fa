package likelihood

import (
	"math"
	"math/rand/v2"

	"github.com/goglm/goglm/family"
)

// A RowLaw is the distribution of the response in one row.
type RowLaw struct {
	// With the probability zero the response is 0. With the probability rest it comes from the family.
	zero, rest float64
	family     family.Family
	// These are the arguments of the family's law.
	mean, weight, dispersion float64
	// A truncated law is conditioned on a positive count, whose probability is positive. Otherwise that is 1.
	truncated       bool
	positive, theta float64
}

// Past these limits the distribution of a count no longer changes beyond rounding, and its tails would lose digits.
const (
	poissonTheta = 1e9
	leastMean    = 1e-12
	leastTheta   = 1e-10
)

// FamilyLaw returns the distribution of a row of a GLM.
func FamilyLaw(fam family.Family, mean, weight, dispersion float64) RowLaw {
	return RowLaw{rest: 1, family: fam, mean: mean, weight: weight, dispersion: dispersion, positive: 1}
}

// Law returns the distribution of row i, given the mean of its first predictor and its prior weight or trials.
func (r *TwoPart) Law(eta [][]float64, i int, mu, weight float64) RowLaw {
	law := RowLaw{family: r.Family.WithParts(family.Parts{}), mean: mu, weight: 1, dispersion: 1, positive: 1}
	law.zero, law.rest = r.zeroAt(eta, i)
	if r.WeightIsPrecision() {
		law.weight = weight
	}
	law.truncated = r.IsHurdle() && r.Family.IsCount()
	switch {
	case law.rest == 0 || mu == 0 && !law.truncated || r.collapses(eta, i): // The other predictors may be undetermined.
		law.zero, law.rest = 1, 0
	case r.Family.IsCount():
		law.setCount(r.thetaAt(eta, i))
	case r.Family.IsBeta():
		law.dispersion = 1 / (1 + math.Exp(eta[r.Dispersion][i]))
	case r.Dispersion >= 0:
		law.dispersion = math.Exp(eta[r.Dispersion][i])
	}
	if law.rest > 0 && (math.IsInf(law.dispersion, 1) || law.theta == 0 && r.Family.IsCount()) {
		law.zero, law.rest = 1, 0 // All the mass has moved to zero.
	}
	return law
}

func (l *RowLaw) setCount(theta float64) {
	if l.truncated && l.mean == 0 {
		l.mean, theta = leastMean, math.Inf(1)
	}
	if l.truncated && theta < leastTheta {
		l.mean, theta = l.mean/theta*leastTheta, leastTheta
	}
	l.family, l.theta = family.Poisson(), math.Inf(1)
	if theta < poissonTheta*max(l.mean, 1) {
		l.family, l.theta = family.NegativeBinomial().WithTheta(theta), theta
	}
	if math.IsNaN(theta) {
		l.mean = math.NaN()
	}
	if l.truncated {
		value, _, _ := logZero(l.mean, l.theta)
		l.positive = -math.Expm1(value)
	}
}

// familyCanGive reports whether a valid response can come from the family, and not only from the zero part.
func (l RowLaw) familyCanGive(y float64) bool {
	dist := l.family.Distribution()
	excludesZero := l.truncated || !dist.Closed && dist.Lower == 0
	return l.rest != 0 && !(y == 0 && excludesZero)
}

// LogDensity returns the log of the probability of a response, or of its density.
func (l RowLaw) LogDensity(y float64) float64 {
	dist := l.family.Distribution()
	if !l.familyCanGive(y) {
		if y == 0 {
			return math.Log(l.zero)
		}
		return math.Inf(-1)
	}
	own := math.Log(l.rest/l.positive) + dist.LogDensity(y, l.mean, l.weight, l.dispersion)
	if y == 0 && l.zero > 0 {
		return math.Log(l.zero + math.Exp(own))
	}
	return own
}

// Variance returns the variance of the response, zeros included.
func (l RowLaw) Variance() float64 {
	if l.rest == 0 {
		return 0
	}
	share := l.rest / l.positive
	return share*l.familyVariance() + share*(1-share)*l.mean*l.mean
}

func (l RowLaw) familyVariance() float64 {
	v := []float64{0, 0, l.mean}
	l.family.Distribution().Variance(v[:1], v[1:2], v[2:])
	return v[0] * l.dispersion / l.weight
}

// Noise returns the standard deviation of the family's distribution, before any extra zeros or truncation.
func (l RowLaw) Noise() float64 { return math.Sqrt(l.familyVariance()) }

// Step returns the gap between the values of a discrete response, and 0 for a continuous one.
func (l RowLaw) Step() float64 {
	if l.family.IsCount() || l.family.IsBinomial() {
		return 1 / l.weight
	}
	return 0
}

// Split returns P(Y < y), P(Y = y) and P(Y > y). The family must have a [family.Law].
func (l RowLaw) Split(y float64) (below, at, above float64) {
	dist := l.family.Distribution()
	if !l.familyCanGive(y) {
		if y == 0 {
			return 0, l.zero, l.rest
		}
		return 1, 0, 0
	}
	below, at, above = dist.Law.Split(y, l.mean, l.weight, l.dispersion)
	if l.truncated {
		at, above = math.Exp(dist.LogDensity(y, l.mean, 1, 1))/l.positive, above/l.positive
		below = max(1-at-above, 0)
	}
	if y == 0 {
		return l.rest * below, l.zero + l.rest*at, l.rest * above
	}
	return l.zero + l.rest*below, l.rest * at, l.rest * above
}

// Draw returns a random response. The family must have a [family.Law].
func (l RowLaw) Draw(rng *rand.Rand) float64 {
	const rarelyPositive = 0.2 // Below this, drawing until a count is positive would take too long.
	if l.rest == 0 || l.zero > 0 && rng.Float64() < l.zero {
		return 0
	}
	dist := l.family.Distribution()
	if l.positive < rarelyPositive {
		return l.invert(rng.Float64(), math.Exp(dist.LogDensity(1, l.mean, 1, 1))/l.positive)
	}
	for {
		if y := dist.Law.Draw(rng, l.mean, l.weight, l.dispersion); y != 0 || !l.truncated {
			return y
		}
	}
}

// invert returns the quantile of a truncated count, given the probability of a one.
func (l RowLaw) invert(share, probability float64) (count float64) {
	const negligible = 1e-18 // Rounding can leave a share that no count reaches.
	for count = 1; share > probability && probability > negligible; count++ {
		share -= probability
		probability *= l.nextRatio(count)
	}
	return count
}

// AddProbabilities adds a multiple of the probability of each count from 0 to its sum, and returns that of a zero.
func (l RowLaw) AddProbabilities(sums []float64, multiple float64) (zero float64) {
	zero = math.Exp(l.LogDensity(0))
	sums[0] += multiple * zero
	if l.rest == 0 {
		return zero
	}
	probability := math.Exp(l.LogDensity(1))
	for count := 1; count < len(sums); count++ {
		sums[count] += multiple * probability
		probability *= l.nextRatio(float64(count))
	}
	return zero
}

// nextRatio returns the probability of the next count over that of a positive count.
func (l RowLaw) nextRatio(count float64) float64 {
	return l.mean * (1 + count/l.theta) / ((count + 1) * (1 + l.mean/l.theta))
}
