package solver

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

// A thetaEstimator maximises the negative binomial likelihood in θ, for fixed means.
type thetaEstimator struct {
	*fit
	// The gamma functions depend on the response alone, so they are summed over its distinct values.
	values, totals []float64
	mu, w          []float64
}

// hugeTheta is the θ, as a multiple of the mean, past which no sample could tell it from infinity.
const hugeTheta = 1e7

func (f *fit) newThetaEstimator() *thetaEstimator {
	return &thetaEstimator{fit: f, w: make([]float64, len(f.Y))}
}

func (t *thetaEstimator) tally() {
	clear(t.w)
	small, others := make([]float64, 1024), map[float64]float64{}
	t.eachRow(func(row int) {
		y, w := t.Y[row], t.weight(row)
		if t.w[row] = w; y < float64(len(small)) && y == float64(int(y)) {
			small[int(y)] += w
		} else {
			others[y] += w
		}
	})
	for y, total := range small {
		if total > 0 {
			others[float64(y)] = total
		}
	}
	t.values, t.totals = slices.Sorted(maps.Keys(others)), nil
	for _, y := range t.values {
		t.totals = append(t.totals, others[y])
	}
}

func (t *thetaEstimator) estimate(ctx context.Context) (family.Parameter, error) {
	p := t.family.Parameter()
	if t.mu = t.means(t.mu); math.IsInf(p.Value, 1) {
		t.tally()
		// The score for 1/θ at zero decides whether there is overdispersion, and gives a start.
		excess, squares := 0.0, 0.0
		for row, w := range t.w {
			y, mu := t.Y[row], t.mu[row]
			excess, squares = excess+w*((y-mu)*(y-mu)-y), squares+w*mu*mu
		}
		if p.StdErr = math.NaN(); !(excess*hugeTheta*t.mean > squares) {
			return p, nil
		}
		p.Value = squares / excess
	}
	// Newton's method in log θ, kept within the bracket that the signs of the score give.
	at, lo, hi := math.Log(p.Value), math.Inf(-1), math.Inf(1)
	for range outerRounds {
		theta := math.Exp(at)
		score, information, err := t.derivatives(ctx, theta)
		if err != nil {
			return p, err
		}
		if score > 0 {
			lo = at
		} else {
			hi = at
		}
		step := math.Copysign(2, score)
		if curvature := theta*information - score; curvature > math.Abs(score)/2 {
			step = score / curvature
		}
		if math.Abs(step) < 1e-5 || hi-lo < 1e-9 { // the next step would be its square
			p.Value, p.StdErr = math.Exp(min(max(at+step, lo), hi)), 1/math.Sqrt(information)
			return p, nil
		}
		if at += step; at <= lo || at >= hi {
			at = (lo + hi) / 2
		}
		if lo > math.Log(hugeTheta*t.mean) {
			p.Value, p.StdErr = math.Inf(1), math.NaN()
			return p, nil
		}
	}
	return p, setback("theta does not settle")
}

// derivatives returns the score and the observed information for θ.
func (t *thetaEstimator) derivatives(ctx context.Context, theta float64) (score, information float64, err error) {
	const task, piece = 1 << 15, 256
	sums, err := parallel.Sum(ctx, (len(t.mu)+task-1)/task, 2, func(k int, sums []float64) error {
		var first, second [piece]float64
		for from, end := k*task, min((k+1)*task, len(t.mu)); from < end; from += piece {
			n := min(piece, end-from)
			y, mu, w, a, b := t.Y[from:][:n], t.mu[from:][:n], t.w[from:][:n], first[:n], second[:n]
			vec.Scale(a, mu, 1/theta)
			vec.Log1p(a, a)
			sums[0] -= vec.Dot(w, a)
			vec.Shift(b, mu, -theta)
			vec.Over(b, 1, b)
			vec.AddScaled(a, mu, -1, y)
			vec.Mul(a, a, b)
			sums[0] += vec.Dot(w, a)
			vec.AddScaled(a, a, -1/theta, mu)
			vec.Mul(a, a, b)
			sums[1] += vec.Dot(w, a)
		}
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	for i, y := range t.values {
		first, second := polygammaRise(theta, y)
		sums[0], sums[1] = sums[0]+t.totals[i]*first, sums[1]-t.totals[i]*second
	}
	return sums[0], sums[1], nil
}

// polygammaRise returns ψ(x + n) - ψ(x) and ψ′(x + n) - ψ′(x). It takes the
// differences term by term, since those of the functions cancel when x is large.
func polygammaRise(x, n float64) (first, second float64) {
	for ; x < 30; x++ {
		first += n / (x * (x + n))
		second += 1/((x+n)*(x+n)) - 1/(x*x)
	}
	a, b, gap := 1/x, 1/(x+n), n/(x*(x+n))
	tail := func(u float64) (digamma, trigamma float64) {
		square := u * u
		return square * (1.0/12 - square*(1.0/120-square*(1.0/252-square/240))),
			square * (0.5 + u*(1.0/6-square*(1.0/30-square*(1.0/42-square/30))))
	}
	firstA, secondA := tail(a)
	firstB, secondB := tail(b)
	return first + math.Log1p(n*a) + gap/2 + firstA - firstB, second - gap + secondB - secondA
}
