package outer

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/solver"
)

const (
	// differenceStep balances the truncation and the rounding of central differences.
	differenceStep = 3e-4
	// A step below resolvedStep is as small as those differences can tell, and one below safeStep needs no line search.
	resolvedStep = 1e-6
	safeStep     = 1e-4
	// maxStep bounds a step, and descentStep is the length of one where the Hessian is not positive definite.
	maxStep     = 0.5
	descentStep = 0.2
	// The first steps use samples of about so many rows, if that is one row in minSampleStride or fewer.
	smallSampleRows, largeSampleRows = 4096, 32_768
	minSampleStride                  = 3

	errPowerUnsettled solver.Failure = "the Tweedie power does not settle; state a power"
)

// PowerAtEnd returns the error for a likelihood that is highest at an end of the range of the Tweedie power.
func PowerAtEnd(power float64) error {
	return fmt.Errorf("%w: the Tweedie power runs to %.3g, the end of its range; state a power, or use another family",
		ErrNoMaximum, power)
}

// power is the Tweedie power. It is estimated together with the dispersion φ, by maximum likelihood.
type power struct {
	estimate
	upper float64 // the end of the range, or zero before the first update
	// scales keeps the scale of a [powerAndScale] at each power that an update has ended at.
	scales map[float64]float64
	latest estimate // the latest maximum within the range, or zero
	// dispersion is φ at the latest update.
	dispersion float64
}

// nextStart adds a start near each end of the range.
func (p *power) nextStart(tried []trial) (float64, bool) {
	const lowStart, belowUpper, highestStart = 1.15, 0.09, 3.5
	starts := []float64{lowStart, min(p.upper-belowUpper, highestStart)}
	if len(tried) > len(starts) || p.upper == 0 {
		return 0, false
	}
	return starts[len(tried)-1], true
}

func (p *power) Update(ctx context.Context, fit *Inner) error {
	t := newTweedieLoss(ctx, fit)
	if p.upper == 0 {
		least, _, err := fit.Likelihood.X.Data().ResponseRange(ctx)
		if err != nil {
			return err
		}
		p.upper, p.scales = likelihood.MaxPower(least == 0), map[float64]float64{}
	}
	at := powerAndScale{p.value, p.scales[p.value]}
	if _, known := p.scales[p.value]; !known {
		var err error
		at, err = t.start(p.value, likelihood.MinPower, p.upper, p.isNearLatest)
		if err != nil {
			return err
		}
		if p.isNearLatest(at[0]) && !p.isNearLatest(p.value) { // This start leads to the maximum that is known.
			p.estimate = p.latest
			return nil
		}
	}
	at, stdErr, err := t.minimise(at, likelihood.MinPower, p.upper, 1)
	p.estimate = estimate{at[0], stdErr}
	p.scales[at[0]] = at[1]
	p.dispersion = t.dispersion(at)
	if err == nil {
		p.latest = p.estimate
	}
	return err
}

func (p *power) isNearLatest(value float64) bool {
	return distance(value, p.latest.value) < sameMaximum
}

// logLikelihood ranks the lower end of the range last. As the power falls to 1 the distribution gathers on the
// multiples of φ, so the likelihood of any rounded data grows without bound there.
func (p *power) logLikelihood(ctx context.Context, fit *Inner) (float64, error) {
	if p.value == likelihood.MinPower {
		return math.Inf(-1), nil
	}
	t, at := newTweedieLoss(ctx, fit), powerAndScale{p.value, p.scales[p.value]}
	losses, err := t.losses(1, at)
	if err != nil {
		return 0, err
	}
	return -losses[0] - fit.Penalty/(2*t.dispersion(at)), nil
}

// DispersionOf returns the maximum likelihood estimate of φ if that was found together with a parameter, which may be
// nil. Otherwise it returns zero.
func DispersionOf(parameter FamilyParameter) float64 {
	if p, ok := parameter.(*power); ok {
		return p.dispersion
	}
	return 0
}

// TweedieDispersion returns the maximum likelihood estimate of φ, at the power and the means of a Tweedie fit.
func TweedieDispersion(ctx context.Context, fit *Inner) (float64, error) {
	t, value := newTweedieLoss(ctx, fit), fit.glm().Family.Parameter().Value
	at, err := t.start(value, value, value, func(float64) bool { return false })
	if err != nil {
		return 0, err
	}
	at, _, err = t.minimise(at, value, value, 1)
	return t.dispersion(at), err
}

// start returns Pearson's dispersion at a power. Where there are many rows, it moves on to the minimum for a small
// sample and then, unless that is at a power which is known, to the minimum for a larger one.
func (t tweedieLoss) start(power, lower, upper float64, isKnown func(power float64) bool) (powerAndScale, error) {
	pearson, err := t.pearsonDispersion(power)
	if err != nil {
		return powerAndScale{}, err
	}
	at := powerAndScale{power, math.Log(pearson * math.Pow(t.fit.glm().Mean, power-2))}
	rows := t.fit.Likelihood.X.Rows()
	for _, every := range []int{rows / smallSampleRows, rows / largeSampleRows} {
		if every < minSampleStride || isKnown(at[0]) {
			break
		}
		if nearer, _, err := t.minimise(at, lower, upper, every); err == nil {
			at = nearer
		}
	}
	return at, nil
}

// newtonStep returns the loss, the step down, and the power's standard error, by central differences. gonum/diff would
// take a pass for each point, and twice as many points.
func (t tweedieLoss) newtonStep(
	at powerAndScale, fixedPower bool, every int,
) (loss float64, step []float64, stdErr float64, err error) {
	const h = differenceStep
	p, q := at[0], at[1]
	points := []powerAndScale{{p, q}, {p, q + h}, {p, q - h}, {p + h, q}, {p + h, q + h}, {p - h, q}, {p - h, q - h}}
	if fixedPower {
		points = points[:3]
	}
	f, err := t.losses(every, points...)
	if err != nil {
		return 0, nil, 0, err
	}
	slopeQ, qq := (f[1]-f[2])/(2*h), (f[1]+f[2]-2*f[0])/(h*h)
	slopeP, pp, pq := 0.0, 1.0, 0.0
	if !fixedPower {
		slopeP, pp = (f[3]-f[5])/(2*h), (f[3]+f[5]-2*f[0])/(h*h)
		pq = ((f[4]+f[6]-2*f[0])/(h*h) - pp - qq) / 2
	}
	if det := pp*qq - pq*pq; pp > 0 && det > 0 {
		return f[0], []float64{(pq*slopeQ - qq*slopeP) / det, (pq*slopeP - pp*slopeQ) / det}, math.Sqrt(qq / det), nil
	}
	scale := -descentStep / math.Hypot(slopeP, slopeQ)
	return f[0], []float64{scale * slopeP, scale * slopeQ}, math.NaN(), nil
}

// minimise is Newton's method with the power kept in a range. It also returns the power's standard error.
func (t tweedieLoss) minimise(at powerAndScale, lower, upper float64, every int) (powerAndScale, float64, error) {
	for range maxRounds {
		here, step, stdErr, err := t.newtonStep(at, lower == upper, every)
		if err != nil {
			return at, 0, err
		}
		size := floats.Norm(step, 2)
		switch {
		case size < resolvedStep:
			return at, stdErr, nil
		case math.IsNaN(size) || math.IsInf(size, 0):
			return at, 0, errPowerUnsettled
		case at[0] == lower && step[0] < 0 || at[0] == upper && step[0] > 0:
			return at, 0, PowerAtEnd(at[0])
		}
		from := at
		err = solver.HalveStep(from[:], step, min(1, maxStep/size),
			func(trial []float64, length float64) (bool, error) {
				at = powerAndScale{min(max(trial[0], lower), upper), trial[1]}
				if length*size < safeStep {
					return true, nil
				}
				there, err := t.losses(every, at)
				return err == nil && there[0] <= here, err
			})
		if err != nil {
			return at, 0, err
		}
		if size < safeStep && at[0] > lower && at[0] < upper {
			// The error that is left is about the square of the step.
			return at, stdErr, nil
		}
	}
	return at, 0, errPowerUnsettled
}
