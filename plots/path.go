package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
)

const namedSlopes, drawnSlopes = 14, 200

type slopeCurve struct {
	name    string
	values  []float64
	largest float64
}

// Path draws each slope, times its column's standard deviation, against log λ. It draws the 200
// that go furthest from zero and names the first 14. Dashes mark what cross-validation chose.
func Path(path *glm.Path) (*Figure, error) {
	if path == nil {
		return nil, errEmpty
	}
	curves := slopeCurves(path)
	if len(curves) == 0 {
		return nil, errors.New("every slope of the path is zero, so there is nothing to draw; " +
			"try smaller values of lambda")
	}
	c := NewChart("Elastic net path", "log λ", "Standardised slope")
	x := lists.Map(path.Lambdas(), math.Log)
	if len(curves) > drawnSlopes {
		c.title += fmt.Sprintf(": the %d largest slopes of %d", drawnSlopes, len(curves))
	}
	named := min(len(curves), namedSlopes)
	for _, curve := range curves[named:min(len(curves), drawnSlopes)] {
		c.line(pen{colour: grey, width: 0.4}, x, curve.values)
	}
	for _, curve := range curves[:named] {
		c.Line(curve.name, x, curve.values)
	}
	return markChoices(c.HLine(0), path.Validation()).Figure()
}

// slopeCurves leaves out the slopes that stay at zero, and puts the largest first.
func slopeCurves(path *glm.Path) (curves []slopeCurve) {
	coef, scales := path.Coef(), path.Scales()
	for j, name := range path.Names() {
		values := lists.Map(coef, func(at []float64) float64 { return at[j] * scales[j] })
		if largest := floats.Norm(values, math.Inf(1)); largest > 0 {
			curves = append(curves, slopeCurve{name, values, largest})
		}
	}
	slices.SortStableFunc(curves, func(a, b slopeCurve) int { return cmp.Compare(b.largest, a.largest) })
	return curves
}

// PathValidation draws a path's held-out deviance, give or take a standard error, against log λ.
// Dashes mark the best λ and the largest within one standard error of it.
func PathValidation(path *glm.Path) (*Figure, error) {
	if path == nil {
		return nil, errEmpty
	}
	v := path.Validation()
	if v == nil {
		return nil, errors.New("the path was not cross-validated; fit it with glm.Folds(10)")
	}
	x, lower, upper := lists.Map(path.Lambdas(), math.Log), slices.Clone(v.Deviance), slices.Clone(v.Deviance)
	floats.Sub(lower, v.StdErr)
	floats.Add(upper, v.StdErr)
	c := NewChart(fmt.Sprintf("%d-fold cross-validation", v.Folds), "log λ", "Held-out deviance")
	c.band(nthPen(0), x, lower, upper)
	c.dots(nthPen(0), x, v.Deviance)
	return markChoices(c, v).Figure()
}

func markChoices(c *Chart, v *glm.PathValidation) *Chart {
	if v == nil {
		return c
	}
	for _, lambda := range []float64{v.Best, v.OneSE} {
		if lambda > 0 {
			c.VLine(math.Log(lambda))
		}
	}
	return c
}
