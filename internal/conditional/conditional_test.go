package conditional_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/conditional"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/designtest"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/solver"
	"github.com/goglm/goglm/table"
)

// In b matched pairs only the case is exposed, and in c only the control.
const b, c, concordant = 7, 3, 2

// fitPairs returns the logistic fit with an intercept for each pair.
func fitPairs(t *testing.T, settings fit.Settings) *fit.Solution {
	var x, y []float64
	var pairs []int32
	for pair := range int32(b + c + concordant) {
		switch {
		case pair < b:
			x = append(x, 1, 0)
		case pair < b+c:
			x = append(x, 0, 1)
		default:
			x = append(x, 1, 1)
		}
		y, pairs = append(y, 1, 0), append(pairs, pair+1, pair+1)
	}
	slopes := design.Spec{Rows: len(y), Columns: 1, Dense: []design.Dense{{Column: 0, Values: table.Floats(x)}}}
	data := design.Data{X: slopes.Absorbing([][]int32{pairs}, []int{b + c + concordant}), Y: y}
	return designtest.Must(fit.Fit(t.Context(), fit.Problem{Data: data, Family: family.Binomial()}, settings))
}

// The estimate is log(b/c), with the variance 1/b + 1/c. An intercept for each pair doubles that estimate.
func TestMatchedPairsHaveAClosedForm(t *testing.T) {
	absorbed := fitPairs(t, fit.Settings{})
	result := designtest.Must(conditional.Fit(t.Context(), absorbed, fit.Settings{}))
	want := math.Log(float64(b) / c)
	for name, pair := range map[string][2]float64{
		"the estimate":      {result.Coef[0], want},
		"its variance":      {result.Covariance.At(0, 0), 1.0/b + 1.0/c},
		"the null deviance": {result.NullDeviance, 2 * (b + c + concordant) * math.Ln2},
		"the dummies' fit":  {absorbed.Coef[0], 2 * want},
	} {
		if !(math.Abs(pair[0]-pair[1]) < 1e-7) {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestStartAndSolverTakeEffect(t *testing.T) {
	absorbed, want := fitPairs(t, fit.Settings{}), math.Log(float64(b)/c)
	plain := designtest.Must(conditional.Fit(t.Context(), absorbed, fit.Settings{}))
	for name, settings := range map[string]fit.Settings{
		"a start at the maximum": {Start: []float64{want}},
		"a useless start":        {Start: []float64{1e6}},
		"BFGS":                   {Method: solver.BFGS},
	} {
		result := designtest.Must(conditional.Fit(t.Context(), absorbed, settings))
		if !(math.Abs(result.Coef[0]-want) < 1e-7) {
			t.Errorf("with %s the estimate is %v, want %v", name, result.Coef[0], want)
		}
		if name != "a useless start" && slices.Equal(result.History, plain.History) {
			t.Errorf("%s changes nothing", name)
		}
	}
	for _, settings := range []fit.Settings{{Start: []float64{1, 2}}, {Start: []float64{math.NaN()}}, {Method: "x"}} {
		if _, err := conditional.Fit(t.Context(), absorbed, settings); err == nil {
			t.Errorf("%+v gives no error", settings)
		}
	}
}

func TestStartNeedsNoValuesForAbsorbedLevels(t *testing.T) {
	got, want := fitPairs(t, fit.Settings{Start: []float64{1}}).Coef[0], 2*math.Log(float64(b)/c)
	if !(math.Abs(got-want) < 1e-7) {
		t.Errorf("the estimate is %v, want %v", got, want)
	}
}

func TestFailureCarriesTheLastIterate(t *testing.T) {
	_, err := conditional.Fit(t.Context(), fitPairs(t, fit.Settings{}), fit.Settings{MaxIterations: 1})
	var failure *solver.ConvergenceError
	if !errors.As(err, &failure) || len(failure.Coef) != 1 {
		t.Fatalf("the error is %#v", err)
	}
	slope := failure.Coef[0]
	want := 2 * ((b+c)*math.Log1p(math.Exp(slope)) - b*slope + concordant*math.Ln2)
	if !(math.Abs(failure.Deviance-want) < 1e-10) {
		t.Errorf("the deviance is %v, want %v", failure.Deviance, want)
	}
}
