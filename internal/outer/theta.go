package outer

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

const (
	// hugeTheta is the θ, as a multiple of the mean count, past which no sample could tell it from infinity.
	hugeTheta = 1e7
	// maxThetaStep bounds a step in log θ, so that it does not pass over a maximum.
	maxThetaStep = 1.5
	// A Newton step in log θ below lastThetaStep leaves an error of its square.
	lastThetaStep = 1e-5
	// narrowBracket ends a search in which rounding has taken over the score.
	narrowBracket = 1e-9
)

// theta is the negative binomial's θ.
//
// A point of high leverage is fitted almost exactly at a large θ, which can make θ = ∞ a local maximum although the
// other counts are overdispersed. So a second search starts below the first maximum. Fitting β and θ in turn moves
// monotonically towards the nearest maximum, so if both searches end at the same θ, there is none between their starts.
type theta struct {
	estimate
	// frequencies are those of the responses in memory, which do not change.
	frequencies *frequencies
}

// nextStart starts below the lowest maximum, and then fills the gaps between starts that led to different maxima.
func (t *theta) nextStart(tried []trial) (float64, bool) {
	const below, mostStarts, largestStart = 4, 12, 1e4
	if len(tried) == 1 {
		return min(tried[0].end, 2) / below, true
	}
	sorted := slices.SortedFunc(slices.Values(tried), func(a, b trial) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(sorted) && len(tried) < mostStarts; i++ {
		low, high := sorted[i-1], sorted[i]
		from, to := max(low.start, low.end), min(high.start, high.end, largestStart)
		if distance(low.end, high.end) > sameMaximum && math.Log(to/from) > 2*maxThetaStep {
			return math.Sqrt(from * to), true
		}
	}
	return 0, false
}

// counts are the rows of a part, as the likelihood of θ sees them.
type counts struct {
	y, mu []float64
	*frequencies
}

// frequencies has the total weight of each distinct count. The gamma functions depend on the count alone.
type frequencies struct {
	rows           *design.Matrix // that they were counted in
	weights        []float64      // of each row, and zero for an omitted one
	values, totals []float64
}

func countFrequencies(part *design.Matrix) *frequencies {
	data := part.Data()
	f := &frequencies{rows: part, weights: make([]float64, len(data.Y))}
	const smallCounts = 1024 // Most counts are below this, and need no hashing.
	small, totals := make([]float64, smallCounts), map[float64]float64{}
	part.EachRow(func(row int) {
		y, w := data.Y[row], data.Weight(row)
		f.weights[row] = w
		if y < float64(len(small)) && y == float64(int(y)) {
			small[int(y)] += w
		} else {
			totals[y] += w
		}
	})
	for y, total := range small {
		if total > 0 {
			totals[float64(y)] = total
		}
	}
	f.values = slices.Sorted(maps.Keys(totals))
	for _, y := range f.values {
		f.totals = append(f.totals, totals[y])
	}
	return f
}

// A countSummer adds up two numbers that a function gives for the counts of each part.
type countSummer func(add func(c counts) ([]float64, error)) (first, second float64, err error)

func (t *theta) summer(ctx context.Context, fit *Inner) countSummer {
	inMemory := fit.Likelihood.X.Data().Parts == nil
	countsOf := likelihood.PerPart(fit.Likelihood, func(part likelihood.Likelihood) (counts, error) {
		f := t.frequencies
		if f == nil || f.rows != part.X {
			f = countFrequencies(part.X)
		}
		if inMemory {
			t.frequencies = f
		}
		mu, err := fit.means(ctx, part)
		return counts{part.X.Data().Y, mu, f}, err
	})
	return func(add func(c counts) ([]float64, error)) (first, second float64, err error) {
		sums, err := fit.Likelihood.X.Sum(ctx, 2, 0, func(part *design.Matrix, sums []float64) error {
			c, err := countsOf(part)
			if err != nil {
				return err
			}
			own, err := add(c)
			floats.Add(sums[:len(own)], own)
			return err
		})
		if err != nil {
			return 0, 0, err
		}
		return sums[0], sums[1], nil
	}
}

// Update is Newton's method in log θ, kept within the bracket that the signs of the score give.
func (t *theta) Update(ctx context.Context, fit *Inner) error {
	sum, huge := t.summer(ctx, fit), hugeTheta*fit.glm().Mean
	if math.IsInf(t.value, 1) {
		// The score for 1/θ at zero decides whether the likelihood rises from here, and gives a moment estimate.
		excess, squares, err := sum(counts.overdispersion)
		if err != nil || !(excess*huge > squares) {
			return err
		}
		t.value = squares / excess
	}
	at, lo, hi := math.Log(t.value), math.Inf(-1), math.Inf(1)
	for range maxRounds {
		value := math.Exp(at)
		score, information, err := sum(func(c counts) ([]float64, error) { return c.derivatives(ctx, value) })
		if err != nil {
			return err
		}
		if score > 0 {
			lo = at
		} else {
			hi = at
		}
		step := math.Copysign(maxThetaStep, score)
		if curvature := value*information - score; curvature*maxThetaStep > math.Abs(score) {
			step = score / curvature
		}
		if math.Abs(step) < lastThetaStep || hi-lo < narrowBracket {
			t.estimate = estimate{math.Exp(min(max(at+step, lo), hi)), 1 / math.Sqrt(information)}
			return nil
		}
		if lo > math.Log(huge) {
			t.SetValue(math.Inf(1))
			return nil
		}
		at += step
		if at <= lo || at >= hi {
			at = (lo + hi) / 2
		}
	}
	return solver.Failure("theta does not settle")
}

// logLikelihood is that of the saturated model, less half the deviance and the penalty.
func (t *theta) logLikelihood(ctx context.Context, fit *Inner) (float64, error) {
	fitted := fit.glm().Family.Parameter().Value // The deviance belongs to this θ, which is all but the maximum.
	saturated, _, err := t.summer(ctx, fit)(func(c counts) ([]float64, error) {
		sum := 0.0
		for i, y := range c.values {
			sum += c.totals[i] * saturatedLogDensity(y, fitted)
		}
		return []float64{sum}, nil
	})
	return saturated - (fit.Deviance+fit.Penalty)/2, err
}

// saturatedLogDensity returns the log density of a count at a mean equal to it, less that of the Poisson.
func saturatedLogDensity(y, theta float64) float64 {
	if math.IsInf(theta, 1) {
		return 0
	}
	// This is log Γ(x) less its leading terms (x - ½)·log x - x, which cancel against the rest of the density.
	remainder := func(x float64) float64 {
		const seriesFrom = 1e3 // One term of Stirling's series then leaves an error of 3e-12.
		if x > seriesFrom {
			return math.Log(2*math.Pi)/2 + 1/(12*x)
		}
		logGamma, _ := math.Lgamma(x)
		return logGamma - (x-0.5)*math.Log(x) + x
	}
	return remainder(theta+y) - remainder(theta) - math.Log1p(y/theta)/2
}

// overdispersion returns Σw((y - μ)² - y) and Σwμ².
func (c counts) overdispersion() ([]float64, error) {
	excess, squares := 0.0, 0.0
	for row, w := range c.weights {
		y, mu := c.y[row], c.mu[row]
		excess += w * ((y-mu)*(y-mu) - y)
		squares += w * mu * mu
	}
	return []float64{excess, squares}, nil
}

// derivatives returns the score and the observed information for θ.
func (c counts) derivatives(ctx context.Context, theta float64) ([]float64, error) {
	const task, piece = 1 << 15, design.BlockRows
	sums, err := parallel.Sum(ctx, (len(c.mu)+task-1)/task, 2, func(k int, sums []float64) error {
		var first, second [piece]float64
		end := min((k+1)*task, len(c.mu))
		for from := k * task; from < end; from += piece {
			n := min(piece, end-from)
			y, mu, w := c.y[from:][:n], c.mu[from:][:n], c.weights[from:][:n]
			term, reciprocal := first[:n], second[:n]

			// The score has (μ - y)/(μ + θ) - log(1 + μ/θ).
			vec.Scale(term, mu, 1/theta)
			vec.Log1p(term, term)
			sums[0] -= vec.Dot(w, term)
			vec.Shift(reciprocal, mu, -theta)
			vec.Over(reciprocal, 1, reciprocal)
			vec.AddScaled(term, mu, -1, y)
			vec.Mul(term, term, reciprocal)
			sums[0] += vec.Dot(w, term)

			// The information has ((μ - y)/(μ + θ) - μ/θ)/(μ + θ).
			vec.AddScaled(term, term, -1/theta, mu)
			vec.Mul(term, term, reciprocal)
			sums[1] += vec.Dot(w, term)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, y := range c.values {
		digamma, trigamma := polygammaDifferences(theta, y)
		sums[0] += c.totals[i] * digamma
		sums[1] -= c.totals[i] * trigamma
	}
	return sums, nil
}

// polygammaDifferences returns ψ(x + n) - ψ(x) and ψ′(x + n) - ψ′(x), by the recurrence and the asymptotic series. It
// takes the differences term by term, since those of the functions cancel when x is large.
func polygammaDifferences(x, n float64) (digamma, trigamma float64) {
	const asymptotic = 30
	for ; x < asymptotic; x++ {
		digamma += n / (x * (x + n))
		trigamma += 1/((x+n)*(x+n)) - 1/(x*x)
	}
	series := func(u float64) (first, second float64) {
		square := u * u
		return square * (1.0/12 - square*(1.0/120-square*(1.0/252-square/240))),
			square * (0.5 + u*(1.0/6-square*(1.0/30-square*(1.0/42-square/30))))
	}
	firstAtX, secondAtX := series(1 / x)
	firstAtSum, secondAtSum := series(1 / (x + n))
	gap := n / (x * (x + n))
	return digamma + math.Log1p(n/x) + gap/2 + firstAtX - firstAtSum, trigamma - gap + secondAtSum - secondAtX
}
