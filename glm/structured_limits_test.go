package glm_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// Each model is just past a limit that the manual states.
func TestStructuredModelsPastALimitAreRefused(t *testing.T) {
	const size = 2100
	rng := rand.New(rand.NewPCG(1, 1))
	var columns []*table.Column
	for _, name := range strings.Fields("y a b c d e row") {
		values := make([]float64, size)
		for i := range values {
			values[i] = rng.Float64()
			if name == "row" {
				values[i] = float64(i)
			}
		}
		columns = append(columns, table.NumberColumn(name, values))
	}
	rows := must(table.New(columns...))
	var groupings []string
	for k := range 101 {
		groupings = append(groupings, fmt.Sprintf("factor(row %%%% %d)", k+2))
	}
	for text, limit := range map[string]string{
		"y ~ s(a, k = 201)":                                      "limit of 200",
		"y ~ s(a, b, k = 501)":                                   "limit of 500",
		"y ~ te(a, b, k = 32)":                                   "limit of 1000",
		"y ~ te(a, b, c, d, e)":                                  "limit of 4",
		"y ~ increasing(factor(row %% 201))":                     "limit of 200",
		"y ~ a | " + strings.Join(groupings, " + "):              "limit of 100",
		"y ~ (1 | " + strings.Join(groupings, ") + (1 | ") + ")": "limit of 100",
		"y ~ (factor(row %% 31) | factor(row %/% 300))":          "limit is 30",
		"y ~ factor(row %% 1001) + (1 | factor(row %/% 300))":    "limit is 1000",
	} {
		assertError(t, fitError(text, rows, family.Gaussian()), limit+`\b`)
	}
	binomial := family.Binomial()
	assertError(t, fitError("I(y > 0.5) ~ (1 | factor(row %% 9))", rows, binomial, glm.Quadrature(200)), "1 to 199")
	assertError(t, fitError("cbind(round(1e3 * y), 500) ~ a | factor(row %% 2)", rows, binomial, glm.Conditional()),
		"strata are too large")
	assertError(t, errorOf(fit("y ~ te(a, b)", rows, family.Gaussian()).SmoothCurve("te(a,b)", 317, 0.9)),
		"100000 points")
}

func TestARootogramEndsAtTheCountOf100(t *testing.T) {
	r := must(fit("y ~ 1", csv("y 0 3 3 5000"), family.Poisson()).Rootogram())
	if len(r.Observed) != 101 || r.Observed[3] != 2 {
		t.Errorf("got %v", r)
	}
}

// rowNumbers returns a table whose column "row" counts from 0, with uniform numbers in x, y, u and v.
func rowNumbers(size int) *table.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	columns := []*table.Column{table.NumberColumn("row", floats.Span(make([]float64, size), 0, float64(size-1)))}
	for _, name := range strings.Fields("x y u v") {
		values := make([]float64, size)
		for i := range values {
			values[i] = rng.Float64()
		}
		columns = append(columns, table.NumberColumn(name, values))
	}
	return must(table.New(columns...))
}

func TestAMixedModelPastTheLimitOnProductsIsRefused(t *testing.T) {
	// 1,000 fixed effects, times 30 effects in each of 6,667 groups, are 200,010,000.
	err := fitError("y ~ factor(row %% 1000) + (factor(row %% 30) | row)", rowNumbers(6667), family.Gaussian())
	assertError(t, err, `1000 fixed and 200010 random effects.*limited to 200000000\b`)
}

func TestThoroughlyCrossedFactorsPastTheLimitAreRefused(t *testing.T) {
	const text = "y ~ factor(floor(20000 * u)) + factor(floor(20000 * v))"
	assertError(t, fitError(text, rowNumbers(400_000), family.Gaussian()), "crossed too thoroughly.*absorb")
}

func TestRobustErrorsOfCrossedFactorsThatWouldTakeMinutesAreRefused(t *testing.T) {
	// Each level meets only its neighbours, so the fit is quick, but the sandwich takes two solves for each level.
	const text = "y ~ factor(row %/% 4) + factor((row + 2) %/% 4)"
	assertError(t, fitError(text, rowNumbers(320_000), family.Gaussian(), glm.Robust("HC0")), "too many crossed levels")
}

func TestThreeAbsorbedFactorsHaveExactDegreesOfFreedomUpToALimit(t *testing.T) {
	for size, exact := range map[int]bool{250_000: true, 250_001: false} {
		m := fit("y ~ x | I(row %% 3) + I(row %% 5) + I(row %% 7)", rowNumbers(size), family.Gaussian())
		if noted := strings.Contains(m.String(), "lower bound"); noted == exact {
			t.Errorf("with %d rows, the notes are %q", size, m.Notes())
		}
	}
}

func TestAbsorbedGroupsOfFewerThan20TrialsGetANote(t *testing.T) {
	for size, small := range map[int]bool{199: true, 200: false} {
		m := fit("I(y > 0.5) ~ x | I(row %% 10)", rowNumbers(size), family.Binomial())
		if noted := strings.Contains(m.String(), "conditional logit"); noted != small {
			t.Errorf("with %d rows in 10 groups, the notes are %q", size, m.Notes())
		}
	}
}

func TestAThinPlateBasisHasAtMost2000Points(t *testing.T) {
	for _, text := range []string{"y ~ s(u)", "y ~ s(u, v, k = 5)"} {
		saved := must(json.Marshal(fit(text, rowNumbers(3000), family.Gaussian())))
		knots := regexp.MustCompile(`(?i)"knots":\[\[([^]]*)`).FindSubmatch(saved)
		if knots == nil {
			t.Fatalf("%s is saved without knots", text)
		}
		if points := 1 + bytes.Count(knots[1], []byte(",")); points < 1000 || points > 2000 {
			t.Errorf("%s has %d points", text, points)
		}
	}
}
