package outer

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/chebyshev"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/vec"
)

const (
	runRows = 1024
	// From interpolatedRows on, it is quicker to interpolate the density than to sum its series in every row.
	// That changes only the last digits.
	interpolatedRows = 2000
)

// powerAndScale is a power and a scale. The scale is the log of φ·mean^(power-2), the squared coefficient of variation
// at the mean response. Unlike φ, it hardly moves with the power.
type powerAndScale [2]float64

// A tweedieLoss is minus the Tweedie log-likelihood at fixed means, as a function of the power and the dispersion.
type tweedieLoss struct {
	ctx     context.Context
	fit     *Inner
	meansOf func(*design.Matrix) ([]float64, error)
}

func newTweedieLoss(ctx context.Context, fit *Inner) tweedieLoss {
	means := func(part likelihood.Likelihood) ([]float64, error) { return fit.means(ctx, part) }
	return tweedieLoss{ctx, fit, likelihood.PerPart(fit.Likelihood, means)}
}

func (t tweedieLoss) dispersion(at powerAndScale) float64 {
	return math.Exp(at[1]) * math.Pow(t.fit.glm().Mean, 2-at[0])
}

// A tweedieRun has some of the rows that take part.
type tweedieRun struct {
	// These have the rows whose response differs from its mean. The others add nothing to the deviance,
	// whose general form is 0·∞ on the boundary, where both are zero.
	y, mu, weight []float64
	// These have the rows with a positive response. Each stands for count rows, of weight w.
	logY, logW, count []float64
	// observations is the number of rows that all of them stand for.
	observations float64

	room  [6][runRows]float64
	spare [runRows]float64
}

var idleRuns = sync.Pool{New: func() any { return new(tweedieRun) }}

// read takes the rows of a part from the given one on, with their means. It writes every row, and moves on only
// past those that it keeps, since a branch on a zero response would be mispredicted.
func (r *tweedieRun) read(part *design.Matrix, from int, means []float64) {
	data := part.Data()
	y, mu, weight := &r.room[0], &r.room[1], &r.room[2]
	positiveY, positiveWeight, count := &r.room[3], &r.room[4], &r.room[5]
	differing, positive := 0, 0
	r.observations = 0
	design.EachRow(from, from+len(means), part.Omitted(), func(row int) {
		response, mean := data.Y[row], means[row-from]
		y[differing], mu[differing], weight[differing] = response, mean, data.Weight(row)
		positiveY[positive], positiveWeight[positive], count[positive] = response, data.Weight(row), data.Count(row)
		r.observations += count[positive]
		differing += numbers.Bit(response != mean)
		positive += numbers.Bit(response > 0)
	})
	r.y, r.mu, r.weight = y[:differing], mu[:differing], weight[:differing]
	r.logY, r.logW, r.count = positiveY[:positive], positiveWeight[:positive], count[:positive]
	vec.Log(r.logY, r.logY)
	vec.Div(r.logW, r.logW, r.count)
	vec.Log(r.logW, r.logW)
}

// sumRuns adds up what visits to runs of rows add into sum. It takes one run in so many.
func (t tweedieLoss) sumRuns(size, every int, visit func(run *tweedieRun, sum []float64)) ([]float64, error) {
	return t.fit.Likelihood.X.Sum(t.ctx, size, 0, func(part *design.Matrix, total []float64) error {
		mu, err := t.meansOf(part)
		if err != nil {
			return err
		}
		stride := runRows * every
		own, err := parallel.Sum(t.ctx, (len(mu)+stride-1)/stride, size, func(k int, sum []float64) error {
			run := idleRuns.Get().(*tweedieRun)
			defer idleRuns.Put(run)
			run.read(part, k*stride, mu[k*stride:min(k*stride+runRows, len(mu))])
			visit(run, sum)
			return nil
		})
		floats.Add(total[:len(own)], own)
		return err
	})
}

// pearsonDispersion returns Pearson's χ² over the number of observations.
func (t tweedieLoss) pearsonDispersion(power float64) (float64, error) {
	sums, err := t.sumRuns(2, 1, func(run *tweedieRun, sum []float64) {
		squares := run.spare[:len(run.y)]
		vec.AddScaled(squares, run.y, -1, run.mu)
		vec.Mul(squares, squares, squares)
		vec.Pow(run.mu, run.mu, power)
		vec.Div(squares, squares, run.mu)
		sum[0] += vec.Dot(squares, run.weight)
		sum[1] += run.observations
	})
	if err != nil {
		return 0, err
	}
	return sums[0] / sums[1], nil
}

// A tweedieAtPower is the distribution at one power.
type tweedieAtPower struct {
	family.Distribution
	// atOne is the log density at 1 for a mean of 1, as a function of the log of the dispersion.
	atOne func(logDispersion float64) float64
}

func (t tweedieLoss) atPower(power float64) *tweedieAtPower {
	d := &tweedieAtPower{Distribution: t.fit.glm().Family.WithPower(power).Distribution()}
	d.atOne = func(logDispersion float64) float64 { return d.LogDensity(1, 1, 1, math.Exp(logDispersion)) }
	if t.fit.Likelihood.X.Rows() >= interpolatedRows {
		d.atOne = chebyshev.NewInterpolant(d.atOne).At
	}
	return d
}

// losses returns the loss at some points, from one pass. That of a row is its deviance over 2φ, less its log density
// at a mean equal to its response. By scaling, that density is 1/y times the one at 1 for a dispersion φ·y^(power-2)/w.
// Neighbouring points with the same power share their deviance.
func (t tweedieLoss) losses(every int, points ...powerAndScale) ([]float64, error) {
	var distributions []*tweedieAtPower
	for k, at := range points {
		if k > 0 && at[0] == points[k-1][0] {
			distributions = append(distributions, distributions[k-1])
		} else {
			distributions = append(distributions, t.atPower(at[0]))
		}
	}
	return t.sumRuns(len(points), every, func(run *tweedieRun, sum []float64) {
		sumLogY, deviance := vec.Dot(run.count, run.logY), 0.0
		for k, at := range points {
			distribution, dispersion := distributions[k], t.dispersion(at)
			if k == 0 || distribution != distributions[k-1] {
				distribution.Deviance(run.spare[:len(run.y)], run.y, run.mu)
				deviance = vec.Dot(run.weight, run.spare[:])
			}
			logDispersion, logDensity := math.Log(dispersion), -sumLogY
			for i, count := range run.count {
				logDensity += count * distribution.atOne(logDispersion+(at[0]-2)*run.logY[i]-run.logW[i])
			}
			sum[k] += deviance/(2*dispersion) - logDensity
		}
	})
}
