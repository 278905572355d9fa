package reml

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/outer"
)

// A parameterRange describes the search for the log of a family's parameter.
type parameterRange struct {
	start, lower, upper float64
	// scale is a large change in the log.
	scale float64
	// upperIfPositive, unless zero, replaces upper where no response is zero.
	upperIfPositive float64
	// unbounded says that the parameter is a multiple of the mean, and that its upper end stands for infinity.
	unbounded bool
}

// parameterRanges has the range for each name of a [family.Parameter].
var parameterRanges = map[string]parameterRange{
	"theta": {start: 2, lower: 1e-4, upper: 1e6, scale: 2, unbounded: true},
	"power": {
		start: 1.5, lower: likelihood.MinPower, upper: likelihood.MaxPower(true),
		upperIfPositive: likelihood.MaxPower(false), scale: 0.15,
	},
}

// startingFamily gives a parameter that is to be estimated its first value.
func startingFamily(fam family.Family) family.Family {
	if p := fam.Parameter(); p.Estimated {
		return outer.AtValue(fam, parameterRanges[p.Name].start)
	}
	return fam
}

// localMaximum moves the strengths, and the family's parameter if it is estimated, to the nearest maximum.
func (s *search) localMaximum(t *trial) (*trial, error) {
	const tolerance, maxIterations = 1e-6, 100
	const stepsInScale = 1000 // The step of the central differences is the scale over this.
	p := t.family.Parameter()
	if !p.Estimated {
		return t.descend()
	}
	r := parameterRanges[p.Name]
	if r.unbounded {
		r.upper *= max(1, s.glm().Mean)
	}
	if r.upperIfPositive > 0 {
		least, _, err := s.rows.X.Data().ResponseRange(s.ctx)
		if err != nil {
			return nil, err
		}
		if least > 0 {
			r.upper = r.upperIfPositive
		}
	}
	lower, upper := math.Log(r.lower), math.Log(r.upper)
	search := outer.Newton{
		Criterion: &parameterProfile{last: t, step: r.scale / stepsInScale}, Scale: []float64{r.scale},
		Lower: []float64{lower}, Upper: []float64{upper},
		Tolerance: tolerance, MaxIterations: maxIterations, Draft: true,
	}
	found, err := search.Minimise(s.ctx, []float64{min(math.Log(p.Value), upper)})
	if err != nil {
		return nil, err
	}
	best := found.Extra.(profilePoint)
	p = best.family.Parameter()
	p.StdErr = p.Value * math.Sqrt(2/best.curvature)
	switch x := found.X[0]; {
	case r.unbounded && x > upper-r.scale:
		p.Value, p.StdErr = math.Inf(1), math.NaN()
	case x <= lower || x >= upper:
		return nil, fmt.Errorf("%w: the %s runs to %.3g, the end of its range; state it, or use another family",
			outer.ErrNoMaximum, p.Name, p.Value)
	}
	best.family = best.family.WithParameter(p)
	return best.trial, nil
}

// A parameterProfile is the criterion at its best strengths, as a function of the log of the family's parameter.
// Since the strengths are at a minimum, its derivative is that with them held, which central differences give.
type parameterProfile struct {
	last *trial
	step float64
}

type profilePoint struct {
	*trial
	curvature float64
}

// Evaluate is part of [outer.Criterion].
func (p *parameterProfile) Evaluate(_ context.Context, x []float64) (*outer.Point, error) {
	move := func(from *trial, by float64) (*trial, error) {
		return from.fitAt(outer.AtValue(from.family, math.Exp(x[0]+by)), from.at.X, fitOf(from.at).beta, from)
	}
	t, err := move(p.last, 0)
	if err == nil {
		t, err = t.descend()
	}
	values := make([]float64, 3)
	for k := 0; k < len(values) && err == nil; k++ {
		var near *trial
		near, err = move(t, float64(k-1)*p.step)
		if err == nil {
			values[k] = near.value()
		}
	}
	if err != nil {
		return nil, err
	}
	p.last = t
	return &outer.Point{
		Value: values[1], Gradient: []float64{(values[2] - values[0]) / (2 * p.step)},
		Extra: profilePoint{t, (values[2] - 2*values[1] + values[0]) / (p.step * p.step)},
	}, nil
}

// Curvature is part of [outer.Criterion].
func (*parameterProfile) Curvature(_ context.Context, at *outer.Point) (*mat.SymDense, error) {
	return mat.NewSymDense(1, []float64{at.Extra.(profilePoint).curvature}), nil
}
