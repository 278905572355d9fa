package glm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// An average is a weighted mean of predictions over the training rows, with its
// gradient in the raw coefficients and then in any variances. There is one for each class, or else just one.
type average struct {
	value    float64
	gradient []float64
	byOffset float64 // its derivative by a number that is added to every row's offset
	infinite float64 // the number of rows whose η is infinite, and so has no standard error
}

// gradientSize returns the length of an average's gradient.
func (m *Model) gradientSize() int { return len(m.est.Coef) + m.varianceParameters() }

// varianceParameters counts the parameters after the coefficients on which an average depends.
func (m *Model) varianceParameters() int {
	if response, ok := m.response.(groupedResponse); ok {
		return response.varianceParameters(m)
	}
	return 0
}

// differences subtracts one set of averages from another, which it overwrites.
func differences(to, from []average) []average {
	for k, a := range to {
		vec.AddScaled(a.gradient, a.gradient, -1, from[k].gradient)
		to[k] = average{a.value - from[k].value, a.gradient, a.byOffset - from[k].byOffset,
			a.infinite - from[k].infinite}
	}
	return to
}

// evaluateWith evaluates the formula on the training rows, with some columns replaced.
func (m *Model) evaluateWith(columns ...*table.Column) (*binding.Frame, error) {
	t, err := m.frame.table.With(columns...)
	if err != nil {
		return nil, err
	}
	return m.est.Bound.BuildWith(t, binding.Options{Omit: m.frame.data.Omit, Reuse: m.frame.evaluated})
}

// totalWeight adds up the weights of the fitted rows in memory.
func (f *modelFrame) totalWeight() float64 {
	if f.data.Weights == nil {
		return float64(f.observations)
	}
	total, weights := 0.0, f.caseWeights()
	from := 0
	for _, omitted := range f.data.Omit {
		total += floats.Sum(weights[from:omitted])
		from = omitted + 1
	}
	return total + floats.Sum(weights[from:])
}

// weightedSums returns the sums over some rows from which a population makes averages.
// A row's weight is its frequency times its prior weight and its trials, so that grouped rows give
// the same averages as single trials. The factors, which may be nil, multiply those weights.
func (m *Model) weightedSums(ctx context.Context, frame *binding.Frame, factors []float64) ([]average, error) {
	bp, err := m.newBlockPredictor(ofPopulation(frame), m.frame.data.Omit)
	if err != nil {
		return nil, err
	}
	outputs, width := bp.outputs, bp.x.ScoreSize()
	caseWeights := m.frame.caseWeights()
	size := 3 + bp.shape.Predictors*width // for each output: the value, the infinite rows, byOffset and the gradient
	variancesAt := outputs * size         // The derivatives by any variance parameters come last.
	sums, err := bp.x.Sweep(ctx, variancesAt+m.varianceParameters(), func(b *design.Block, sum []float64) {
		p := bp.predict(b, nil)
		for _, eta := range p.eta[0] {
			if math.IsInf(eta, 0) {
				sum[1]++
			}
		}
		weights, derivative := b.Vector(p.unused), b.Vector(p.unused+1)
		own := weights[:b.Len]
		vec.Fill(own, 1)
		for _, multipliers := range [][]float64{caseWeights, factors} {
			if multipliers != nil {
				vec.Mul(own, own, multipliers[b.From:][:b.Len])
			}
		}
		b.Blank(weights)
		bp.adjuster.addGradient(sum[variancesAt:], p, weights)
		for output, values := range p.outputs {
			b.Blank(values) // The outputs of an omitted row are NaN.
			sum[output*size] += vec.Dot(values, weights)
			for k := range p.eta {
				if bp.inverseLink.derivative(derivative[:b.Len], output, k, p.outputs, p.eta, p.scratch) {
					vec.Mul(derivative, derivative, weights)
					b.Blank(derivative)
					sum[output*size+2] += bp.shape.OffsetSigns[k] * floats.Sum(derivative)
					b.AddScore(sum[output*size+3+k*width:], derivative)
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// A replaced value may make a row missing, as outside the breaks of a cut.
	lost := len(design.Union(m.frame.data.Omit, frame.Missing)) > len(m.frame.data.Omit)
	averages := make([]average, outputs)
	for output := range averages {
		sum := slices.Clone(sums[output*size:][:size])
		if lost {
			sum[0] = math.NaN()
		}
		gradient := append(bp.shape.Gather(bp.x, sum[3:]), sums[variancesAt:]...)
		averages[output] = average{sum[0], gradient, sum[2], sums[1]}
	}
	return averages, nil
}
