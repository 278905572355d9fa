package glm_test

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// everyFitError returns the errors of a fit in memory and of the same fit streamed in several ways.
func everyFitError(text string, rows *table.Table, fam family.Family, options ...glm.Option) []error {
	_, streamed := splitFits(text, rows, fam, options...)
	return append(streamed, fitError(text, rows, fam, options...))
}

func TestOfferedResponsesRun(t *testing.T) {
	data := csv("y,x,a,two 1,1,p,u 2,2,q,v 2,3,r,u 1,4,p,v 1,5,q,v 2,6,r,u 1,7,r,u 2,8,p,v")
	offered := regexp.MustCompile(`I\(.* == [^)]*\)|factor\(y\)`)
	for response, fam := range map[string]family.Family{
		"y": family.Binomial(), "2 * y - 3": family.Binomial(), "a": family.Binomial(), "factor(a)": family.Binomial(),
		"factor(x %% 3)": family.Binomial(), "two": family.Gaussian(), "factor(two)": family.Poisson(),
	} {
		err := fitError(response+" ~ x", data, fam)
		offers := offered.FindAllString(fmt.Sprint(err), -1)
		if len(offers) == 0 || strings.Contains(err.Error(), "cbind") {
			t.Errorf("%s: got %v", response, err)
		}
		for _, offer := range offers {
			if err := fitError(offer+" ~ x", data, fam); err != nil {
				t.Errorf("%s is sent to %s, which fails: %v", response, offer, err)
			}
		}
	}
	assertError(t, fitError("x ~ y", data, family.Binomial()), `cbind\(successes, failures\)`)
	assertError(t, fitError("factor(a) ~ x", data, family.Ordinal()), `factor\(factor\(a\), levels = c\(`)
	fit(`factor(factor(a), levels = c("r", "p", "q")) ~ x`, data, family.Ordinal())
}

func TestAnExpressionIsNotTakenForAMisspeltColumn(t *testing.T) {
	data := csv("y,x,n 1,1,2 3,2,1 2,3,4")
	for _, option := range []glm.Option{
		glm.Weights("1/n"), glm.Frequencies("2*n"), glm.Offset("log(n)"), glm.Exposure("n/12"), glm.Cluster("x:n"),
	} {
		for _, err := range everyFitError("y ~ x", data, family.Poisson(), option) {
			assertError(t, err, "is an expression.*compute it as a column")
		}
	}
}

func TestSuggestionsLeaveOutWhatOptionsAdd(t *testing.T) {
	data := csv("y,x,n 1,1,2 3,2,1 2,3,4")
	for want, err := range map[string]error{
		"y ~ log(x)": fitError("y ~ np.log(x)", data, family.Poisson(), glm.Offset("n")),
		"x > 1":      fitError("y ~ x", data, family.Poisson(), glm.Subset("d$x > 1")),
	} {
		var fault *formula.Error
		if !errors.As(err, &fault) || fault.Suggestion != want {
			t.Errorf("got %v, want the suggestion %s", err, want)
		}
	}
}

func TestGapsThatRemoveAClassAreNamed(t *testing.T) {
	data := csv("y,g,x,pay,age 1,a,1,10,3 0,c,2,NA,4 1,b,3,12,NA 0,c,4,NA,2 1,a,5,11,1 1,b,2,9,5 1,a,3,9,5 1,b,6,11,2")
	const lost = `response is "(0|c)" was dropped for a missing value \("pay" is missing in 2\)`
	for response, fam := range map[string]family.Family{
		"y": family.Binomial(), "factor(y)": family.Binomial(), "as.factor(y)": family.Multinomial(),
	} {
		for _, err := range everyFitError(response+" ~ x + pay + age", data, fam) {
			assertError(t, err, lost)
		}
	}
	models, _ := splitFits("g ~ pay", data, family.Multinomial())
	for _, m := range append(models, fit("g ~ pay", data, family.Multinomial())) {
		if !slices.ContainsFunc(m.Notes(), regexp.MustCompile(lost).MatchString) {
			t.Errorf("the notes are %q", m.Notes())
		}
	}
}

func TestATermThatSeparatesAloneIsNamedAlone(t *testing.T) {
	rows := survey(500)
	for _, c := range []struct {
		text string
		fam  family.Family
		term string
	}{
		{"I(x > 0.1) ~ z + g + w + x + real", family.Binomial(), "x"},
		{"I(g == 'a' | g == 'c') ~ z + x + g + w", family.Binomial(), "g"},
		{"cut(x, c(-9, 0, 1, 9)) ~ z + x + w", family.Multinomial(), "x"},
		{"cut(x, c(-9, 0, 1, 9)) ~ z + x + w", family.Ordinal(), "x"},
		{"I(x + z > 2) ~ x + z", family.Binomial(), "x, z"},
	} {
		for _, err := range everyFitError(c.text, rows, c.fam) {
			assertError(t, err, " by "+c.term+", so ")
		}
	}
}

func TestReferenceOfANumberInsideFactor(t *testing.T) {
	rows, reference := survey(500), glm.Reference("f", "3")
	want := fit("real ~ x + relevel(factor(f), '3')", rows, family.Gaussian())
	m := fit("real ~ x + factor(f)", rows, family.Gaussian(), reference)
	saved := bytes.NewReader(must(m.MarshalJSON()))
	models, _ := splitFits("real ~ x + factor(f)", rows, family.Gaussian(), reference)
	updated := must(must(m.Update(". ~ . + z")).Update(". ~ . - z"))
	for _, got := range append(models, m, updated, must(glm.Read(saved))) {
		assertClose(t, "coefficients", got.Coef(), want.Coef(), 1e-10)
		assertClose(t, "predictions", must(got.PredictTable(rows)), must(want.PredictTable(rows)), 1e-10)
	}
	assertError(t, fitError("real ~ f", rows, family.Gaussian(), reference), `write factor\(f\)`)
}

func TestStepMovesConditions(t *testing.T) {
	selection := must(fit("real ~ x + (firm == 3.5)", survey(500), family.Gaussian()).Step(glm.ByBIC()))
	if got := selection.Model.Formula(); got != "real ~ x" {
		t.Errorf("selected %s", got)
	}
}

func TestRFunctionsStreamAsInMemory(t *testing.T) {
	rows := survey(3000)
	for _, text := range []string{
		"real ~ cut(z, quantile(z)) + scale(x) + (w > 1) + poly(x, w, degree = 2)",
		"real ~ interaction(g, yes) + addNA(cut(z, c(1, 2, 3))) + as.logical(count)",
		"real ~ paste(g, yes) + as.character(f) + factor(site, levels = unique(site))",
		"real ~ factor(g, exclude = 'b') + factor(f, levels = unique(f))",
	} {
		want := fit(text, rows, family.Gaussian())
		models, errs := splitFits(text, rows, family.Gaussian())
		for k, m := range models {
			assertSameModel(t, must(m, errs[k]), want, rows)
		}
	}
}

func TestAdviceAfterAFit(t *testing.T) {
	data := csv("y,x,a,b 1,1,p,r 3,2,q,r 2,3,p,s 9,4,q,s 8,5,p,r")
	assertError(t, fitError("y ~ x", data, family.Poisson(), glm.Cluster("a + b")), `Cluster\("a", "b"\)`)
	m := fit("y ~ x + a", data, family.Poisson())
	for _, over := range []glm.Option{glm.Over("a"), glm.Over("x", 1, 2)} {
		assertError(t, errorOf(m.Grid(over, glm.Trim(0.1))), "Trim does not apply")
	}
	reasons := must(m.PredictTableIntervals(csv("x,a 3,p 1e6,p"))).Reasons
	if reasons[0] != "" || !strings.Contains(reasons[1], "overflows") {
		t.Errorf("the reasons are %q", reasons)
	}
}
