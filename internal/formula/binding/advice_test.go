package binding_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/table"
)

// adviceTable is the training table with some columns whose names need back quotes.
func adviceTable() *table.Table {
	data := readTable("train.csv")
	values := table.ReadAll(must(data.NumbersOf("u")))
	return must(data.With(numbers("hours-per-week", values...), numbers("covid-19", values...),
		numbers("wt(kg)", values...), numbers("a b", values...)))
}

func TestSuggestedFormulasRun(t *testing.T) {
	data := adviceTable()
	for text, want := range map[string]string{
		"d$y ~ d$x + log(d$u)":               "y ~ x + log(u)",
		`y ~ d[["a b"]] + d['x'] + d[, "z"]`: "y ~ `a b` + x + z",
		"y ~ d$`a b`":                        "y ~ `a b`",
		"df.y ~ df.x":                        "y ~ x",
		"y ~ u:i(x)":                         "y ~ u:factor(x)",
		"y ~ np.log(u) + np.sqrt(np.abs(x))": "y ~ log(u) + sqrt(abs(x))",
		"y ~ np.power(x + 1, 2) + ln(u)":     "y ~ I((x + 1)^2) + log(u)",
		"y ~ np.where(x > 0, x, 0)":          "y ~ ifelse(x > 0, x, 0)",
		"y ~ center(x) + standardize(z)":     "y ~ scale(x, scale = FALSE) + scale(z)",
		`y ~ Q("a b") + Q('x')`:              "y ~ `a b` + `x`",
		"y ~ C(g, Treatment('oak')) * x":     `y ~ relevel(g, ref = "oak") * x`,
		"y ~ C(k, Treatment(reference=7))":   "y ~ relevel(k, ref = 7)",
		"y ~ C(g, Sum) + C(h, Treatment())":  "y ~ C(g, contr.sum) + C(h, contr.treatment)",
		"y ~ C(np.floor(x), contr.sum(1+2))": "y ~ C(floor(x), contr.sum(1+2))",
		"y ~ rcs(z, 3)":                      "y ~ ns(z, df = 2)",
		"y ~ rms::rcs(z)":                    "y ~ ns(z, df = 4)",
		"y ~ rcs(z, c(10, 40, 80))":          "y ~ ns(z, knots = c(40), Boundary.knots = c(10, 80))",
		"y ~ pol(z, 2)":                      "y ~ poly(z, 2, raw = TRUE)",
		"y ~ Log(u) + facotr(k)":             "y ~ log(u) + factor(k)",
		"y ~ x + z + x&z":                    "y ~ x + z + x:z",
		"y ~ x & z & u + g":                  "y ~ x:z:u + g",
		"y ~ x + k == 2 + z":                 "y ~ x + I(k == 2) + z",
		"y ~ g * x > 0 & z < 50 + u":         "y ~ g * I(x > 0 & z < 50) + u",
		"y ~ x + !flag + z":                  "y ~ x + I(!flag) + z",
		"y ~ x + k == 2 | k == 7":            "y ~ x + I(k == 2 | k == 7)",
		"y ~ x + k %in% c(2, 7)":             "y ~ x + I(k %in% c(2, 7))",
		"y ~ x + x^2 + 1/u + z %% 2":         "y ~ x + I(x^2) + I(1/u) + I(z %% 2)",
		"y ~ 'a b' + \"x\"":                  "y ~ `a b` + x",
		"y ~ x - offset(log(u))":             "y ~ x + offset(-log(u))",
		"y ~ -offset(u + z) + x":             "y ~ + offset(-(u + z)) + x",
		"y ~ hours-per-week + x":             "y ~ `hours-per-week` + x",
		"hours-per-week ~ covid-19 + wt(kg)": "`hours-per-week` ~ `covid-19` + `wt(kg)`",
	} {
		_, _, err := tryBind(text, data, binding.Options{})
		var fault *syntax.Error
		if !errors.As(err, &fault) || fault.Suggestion != want || !strings.HasSuffix(err.Error(), "try: "+want) {
			t.Errorf("%s: got %v, want the suggestion %s", text, err, want)
			continue
		}
		if _, _, err := tryBind(fault.Suggestion, data, binding.Options{}); err != nil {
			t.Errorf("%s is sent to %s, which fails: %v", text, fault.Suggestion, err)
		}
	}
}

// The advice here is general, so each case gives the formula of a user who follows it.
func TestGeneralAdviceWorks(t *testing.T) {
	data := adviceTable()
	for _, c := range []struct{ wrong, advice, followed string }{
		{"I(g == k)", "factor(k)", "I(g == factor(k))"},
		{"I(factor(k) + 1)", "as.numeric()", "I(as.numeric(factor(k)) + 1)"},
		{"I(x:z)", "a * b", "I(x * z)"},
		{"I(0 < x < 1)", "a < x & x < b", "I(0 < x & x < 1)"},
		{"min(x, z)", "pmin", "pmin(x, z)"},
		{"log(x)", "ifelse(x > 0, log(x), 0)", "ifelse(x > 0, log(x), 0)"},
		{"day", "as.Date", "as.Date(day)"},
		{"a b", "back quotes", "`a b`"},
		{"2 * x", "inside I()", "I(2 * x)"},
		{"(flag | h)", "I(a | b)", "I(flag | h == 'N')"},
		{"x - (z + offset(u))", "offset(-u)", "x + offset(-u)"},
	} {
		_, _, err := tryBind("y ~ "+c.wrong, data, binding.Options{})
		wantError(t, c.wrong, err, c.advice)
		bind(t, "y ~ "+c.followed, data, binding.Options{})
	}
}

func TestNoSuggestionThatMeansSomethingElse(t *testing.T) {
	for _, rhs := range []string{"lag(x)", "diff(x)", "s(x)", "sum(x)", "lo(x)", "(1 + x | g)", "(1 + I(x > 0) | g)"} {
		_, _, err := tryBind("y ~ "+rhs, adviceTable(), binding.Options{})
		var fault *syntax.Error
		if !errors.As(err, &fault) || fault.Suggestion != "" || strings.Contains(fault.Message, "did you mean") {
			t.Errorf("%s: got %v", rhs, err)
		}
	}
}

func TestConditionsAreCorrectedAsConditions(t *testing.T) {
	_, err := syntax.ParseCondition("d$x > 0 & d$flag")
	wantError(t, "ParseCondition", err, "try: x > 0 & flag")
	_, _, err = binding.Bind(must(syntax.ParseCondition("np.log(u) > 0")), adviceTable(), binding.Options{})
	wantError(t, "Bind", err, "try: log(u) > 0")
}

func TestSubtractedOffsets(t *testing.T) {
	data := adviceTable()
	bound, _ := bind(t, "y ~ (k == 2) + offset(u)", data, binding.Options{})
	same(t, "removed", must(bound.Update(". ~ . - offset(u)")).String(), "y ~ (k == 2)", 0)
	_, err := bound.Update(". ~ . - offset(z)")
	wantError(t, "Update", err, "offset(-z)")

	// A model that was saved when this was allowed has no offset.
	const saved = `{"version":1,"formula":"y ~ x - offset(u)","inputs":[{"name":"x","kind":"number"}],"columns":2}`
	var old binding.Bound
	same(t, "loading", json.Unmarshal([]byte(saved), &old), nil, 0)
	same(t, "offset", must(old.Build(data)).Offset, nil, 0)
}
