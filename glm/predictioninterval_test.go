package glm_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

func TestPredictionIntervalsMatchR(t *testing.T) {
	var want map[string]struct{ Lower, Upper numbers }
	readJSON(t, "testdata/prediction.json", &want)
	data := plots()
	for name, c := range map[string]struct {
		m      *glm.Model
		trials glm.Option
	}{
		"linear": {m: fit("growth ~ rain + soil", data, family.Gaussian(), glm.Weights("area"))},
		"gamma":  {m: fit("mass ~ rain + soil", data, familyOf("gamma", "log"))},
		"counts": {m: fit("plants ~ rain + soil", data, family.Poisson(), glm.Exposure("area"))},
		"shares": {
			fit("cbind(sprouted, seeds - sprouted) ~ rain + soil", data, family.Binomial()), glm.Weights("seeds"),
		},
	} {
		p := must(reloaded(c.m).PredictTableIntervals(data, glm.PredictionInterval(), glm.ConfLevel(0.9), c.trials))
		assertClose(t, name+" lower", p.Lower[:6], want[name].Lower, exact)
		assertClose(t, name+" upper", p.Upper[:6], want[name].Upper, exact)
	}
}

// With many rows the estimates are nearly exact, so draws from the fit fall beyond each limit as often as was asked.
// A discrete limit is right if the draws beyond it are fewer than that, and those at or beyond it are more.
func TestPredictionIntervalsCoverDrawsFromTheFit(t *testing.T) {
	const rows, draws, tail = 1500, 10, 0.1
	rng := rand.New(rand.NewPCG(5, 6))
	x, count, amount := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	share, loss := make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i] = rng.Float64()
		amount[i] = math.Exp(1+x[i]) * (rng.ExpFloat64() + rng.ExpFloat64())
		count[i] = drawCount(rng, math.Log(amount[i])) * float64(min(rng.IntN(6), 1))
		share[i], loss[i] = amount[i]/(9+amount[i]), amount[i]*float64(min(rng.IntN(20), 1))
	}
	data := must(table.New(table.NumberColumn("x", x), table.NumberColumn("count", count),
		table.NumberColumn("amount", amount), table.NumberColumn("share", share), table.NumberColumn("loss", loss)))
	for _, m := range []*glm.Model{
		fit("count ~ x", data, family.NegativeBinomial()),
		fit("count ~ x", data, family.NegativeBinomial(), glm.ZeroInflated("~ 1")),
		fit("count ~ x", data, family.Poisson(), glm.Hurdle("~ x")),
		fit("amount ~ x", data, family.Gamma()),
		fit("amount ~ s(x)", data, familyOf("inverse-gaussian", "log")),
		fit("amount ~ x", data, familyOf("gaussian", "log")),
		fit("amount ~ x", data, family.Gaussian(), glm.DispersionModel("~ x")),
		fit("loss ~ x", data, family.Tweedie().WithPower(1.5)),
		fit("loss ~ x", data, familyOf("gamma", "log"), glm.Hurdle("~ 1")),
		fit("share ~ x", data, family.Beta()),
	} {
		const checked = 300
		first := rowsOf(data, sequence(checked))
		p := must(m.PredictTableIntervals(first, glm.PredictionInterval(), glm.ConfLevel(1-2*tail)))
		var below, atOrBelow, above, atOrAbove float64
		simulated := must(m.Simulate(draws))
		for _, name := range simulated.Names() {
			for row, y := range column(simulated, name)[:checked] {
				one := func(holds bool) float64 { return map[bool]float64{true: 1.0 / (checked * draws)}[holds] }
				below, atOrBelow = below+one(y < p.Lower[row]), atOrBelow+one(y <= p.Lower[row])
				above, atOrAbove = above+one(y > p.Upper[row]), atOrAbove+one(y >= p.Upper[row])
			}
		}
		slack := 4 * math.Sqrt(tail*(1-tail)/(checked*draws))
		if max(below, above) > tail+slack || min(atOrBelow, atOrAbove) < tail-slack {
			t.Errorf("%s, %v: %.3f to %.3f below, %.3f to %.3f above",
				m.Formula(), m.Family(), below, atOrBelow, above, atOrAbove)
		}
	}
}

func sequence(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// One count of 100 gives η a standard error of 0.1, which at a vast exposure is all the uncertainty.
func TestAPredictionIntervalWithNoNoiseIsTheConfidenceInterval(t *testing.T) {
	m := fit("y ~ 1", csv("y,e 100,1"), family.Poisson(), glm.Exposure("e"))
	p := must(m.PredictTableIntervals(csv("e 1e7 0"), glm.PredictionInterval()))
	assertClose(t, "lower", p.Lower, []float64{1e9 * math.Exp(-0.196), 0}, 0.002)
	assertClose(t, "upper", p.Upper, []float64{1e9 * math.Exp(0.196), 0}, 0.002)
}

// In a balanced layout the variances are those of the analysis of variance: 2 within groups, and 99 between them.
// The mean has the variance 100/3 on 2 degrees of freedom.
func TestANewGroupWidensAPredictionInterval(t *testing.T) {
	m := fit("y ~ 1 + (1 | g)", csv("y,g -1,a 1,a 9,b 11,b 19,c 21,c"), family.Gaussian())
	p := must(m.PredictTableIntervals(csv("g b new"), glm.PredictionInterval()))
	known, unseen := p.Upper[0]-p.Fit[0], p.Upper[1]-p.Fit[1]
	const z, studentised = 1.959964, 4.302653
	assertClose(t, "new", []float64{unseen},
		[]float64{math.Hypot(z*math.Sqrt(2+99), studentised*math.Sqrt(100.0/3))}, 1e-4)
	if known < z*math.Sqrt(2+0.99) || known > unseen/4 { // A known group's mode has the variance 0.99.
		t.Errorf("the half-width for a known group is %v", known)
	}
}

func TestPredictionIntervalsExplainWhatIsMissing(t *testing.T) {
	data, option := plots(), glm.PredictionInterval()
	shares := fit("cbind(sprouted, seeds - sprouted) ~ rain", data, family.Binomial())
	assertError(t, errorOf(shares.PredictTableIntervals(data, option)), "needs the trials of each new row")
	p := must(shares.PredictTableIntervals(csv("rain,n 700,2.5 700,0 NA,3 700,3"), option, glm.Weights("n")))
	for row, pattern := range []string{"not a whole number", "zero or missing", "predictor is missing"} {
		assertError(t, errors.New(p.Reasons[row]), pattern)
		assertClose(t, "limits", []float64{p.Lower[row], p.Upper[row]}, []float64{nan, nan}, 0)
	}
	weighted := fit("growth ~ rain", data, family.Gaussian(), glm.Weights("area"))
	assertError(t, errorOf(weighted.PredictTableIntervals(csv("rain 700"), option)), "which the new rows lack")
	assertError(t, errorOf(weighted.PredictTableIntervals(data, option, glm.LinkScale())), "for the response itself")
	assertError(t, errorOf(weighted.PredictTableIntervals(data, glm.Weights("area"))), "add PredictionInterval")
	quasi := fit("plants ~ rain", data, familyOf("quasipoisson", "log"))
	assertError(t, errorOf(quasi.PredictTableIntervals(data, option)), "needs a whole distribution")
}

func TestPredictionsWithoutIntervalsAreWrittenAsJSON(t *testing.T) {
	m := fit("y ~ 1", csv("y 1 3"), family.Gaussian())
	text := must(json.Marshal(must(m.PredictTableIntervals(csv("y 0"), glm.NoIntervals()))))
	const want = `{"rows":[{"fit":2,"std_error":null,"lower":null,"upper":null,"reason":null}]}`
	if string(text) != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestNoIntervalsRefusesTheOptionsOfIntervals(t *testing.T) {
	rows := plots()
	m := fit("plants ~ slope", rows, family.Poisson())
	for _, option := range []glm.Option{glm.ConfLevel(0.9), glm.Robust("HC0"), glm.Cluster("soil")} {
		assertError(t, errorOf(m.PredictTableIntervals(rows, glm.NoIntervals(), option)), "does not apply.*NoIntervals")
	}
}
