package hypothesis

import (
	"math"
	"slices"
	"strings"
	"testing"
)

var names = []string{"dose", "age", "age - band"}

func TestParseCollectsBothSides(t *testing.T) {
	for text, want := range map[string][]float64{ // the weights, and then the value
		"dose":                      {1, 0, 0, 0},
		"2*dose + 1 == age*3 - 0.5": {2, -3, 0, -1.5},
		"age - band - -`age` = 1e2": {0, 1, 1, 100},
	} {
		h, err := Parse(text, names)
		if got := append(h.Weights.Full(len(names)), h.Value); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v and %v, want %v", text, got, err, want)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"dose +":      "ends too early",
		"dose = dose": "says nothing",
		"dsoe = 0":    `did you mean "dose"`,
		"dose * age":  "cannot read",
	} {
		if _, err := Parse(text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// With one degree of freedom t is Cauchy, and χ² with two is exponential.
func TestTailsMatchClosedForms(t *testing.T) {
	for _, x := range []float64{0.1, 2, 50} {
		cauchy := 2 * math.Atan(1/x) / math.Pi
		for _, c := range [][2]float64{
			{TwoSided(x, 1), cauchy},
			{UpperTail(x*x, 1, 1), cauchy},
			{CriticalValue(1-cauchy, 1), x},
			{UpperTail(x, 2, math.Inf(1)), math.Exp(-x / 2)},
		} {
			if math.Abs(c[0]/c[1]-1) > 1e-10 {
				t.Errorf("at %v: got %v, want %v", x, c[0], c[1])
			}
		}
	}
}

func TestANumberThatOverflowsIsRefused(t *testing.T) {
	for _, text := range []string{"1e999*x = 0", "x = 1e200*1e200", "1e999*x - 1e999*x"} {
		if _, err := Parse(text, []string{"x"}); err == nil || !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s: got the error %v", text, err)
		}
	}
}
