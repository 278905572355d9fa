package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goglm/goglm/internal/display"
)

// call runs the command on some standard input, and returns what it wrote.
func call(t *testing.T, wantStatus int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	if status := run(t.Context(), args, strings.NewReader(stdin), &out, &errOut); status != wantStatus {
		t.Fatalf("glm %q: exit %d, want %d\n%s", args, status, wantStatus, &errOut)
	}
	return out.String(), errOut.String()
}

func assertMatches(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("no match for %s in:\n%s", pattern, text)
	}
}

const counts = "y,g,w\n1,a,1\n3,a,1\n4,=b,1\n8,=b,1\n0,c,1\nNA,c,1\n"

func TestFitAsJSON(t *testing.T) {
	stdout, _ := call(t, 0, counts, "fit", "y ~ g", "-", "--family", "Poisson", "--levels", "g=a, =b,c",
		"--weights", "w",
		"--json")
	var got struct {
		Coefficients []map[string]any
		Dropped      int `json:"n_dropped"`
		Solver       string
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err)
	}
	if c := got.Coefficients; c[1]["name"] != "g=b" || math.Abs(c[1]["estimate"].(float64)-math.Log(3)) > 1e-12 ||
		c[2]["estimate"] != "-Infinity" || c[2]["std_error"] != nil || got.Dropped != 1 || got.Solver != "irls" {
		t.Error(stdout)
	}
}

func TestSaveAndPredict(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model.json")
	stdout, _ := call(t, 0, counts, "fit", "y ~ g", "-", "--save", model, "--level", "0.9")
	assertMatches(t, stdout, `Std. Error +5 % +95 % +t value`)
	stdout, stderr := call(t, 0, "id,g\n1,a\n2,\n", "predict", model, "-")
	assertMatches(t, stdout, `^fit,reason\n(2|2\.0000000\d+|1\.9999999\d+),\nNA,"a predictor is missing.*\n$`)
	assertMatches(t, stderr, "1 row: a predictor is missing")
	stdout, _ = call(t, 0, "g\na\nc\n", "predict", model, "-", "--interval", "--json")
	var got struct{ Rows []map[string]float64 }
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || len(got.Rows) != 2 ||
		math.Abs(got.Rows[1]["std_error"]-math.Sqrt(5)) > 1e-12 {
		t.Errorf("%v\n%s", err, stdout)
	}
}

func TestExitStatusAndMessages(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data.csv")
	if err := os.WriteFile(data, []byte(counts), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		status  int
		pattern string
		args    []string
	}{
		{2, "needs a formula", []string{"fit", "y ~ g"}},
		{2, "unknown flag", []string{"fit", "y ~ g", data, "--famly", "poisson"}},
		{2, "unknown family.*poisson", []string{"fit", "y ~ g", data, "--family", "pois"}},
		{2, "between 0 and 1", []string{"fit", "y ~ g", data, "--level", "95"}},
		{2, "overwrite the data", []string{"fit", "y ~ g", data, "--save", data}},
		{2, "unknown command", []string{"fti"}},
		{1, `"gg".*"g"`, []string{"fit", "y ~ gg", data}},
		{1, `"y", row 2 \(line 3`, []string{"fit", "y ~ g", data, "--family", "binomial"}},
		{1, "penguins", []string{"fit", "y ~ g", "dataset:pinguins"}},
		{1, "not a saved model", []string{"predict", data, data}},
		{1, "not a plain file", []string{"fit", "y ~ g", data, "--save", filepath.Dir(data)}},
	} {
		stdout, stderr := call(t, c.status, "", c.args...)
		assertMatches(t, stderr, c.pattern)
		if stdout != "" {
			t.Errorf("%q failed but wrote %q", c.args, stdout)
		}
	}
}

func TestDatasets(t *testing.T) {
	stdout, _ := call(t, 0, "", "datasets")
	assertMatches(t, stdout, `randhie +20190`)
	stdout, _ = call(t, 0, "", "datasets", "dobson", "--describe")
	assertMatches(t, stdout, `Source: +Dobson`)
	text, _ := call(t, 0, "", "datasets", "dobson")
	stdout, _ = call(t, 0, text, "fit", "counts ~ factor(outcome) + factor(treatment)", "-", "--family", "poisson")
	assertMatches(t, stdout, `Residual deviance: 5.1291  on 4`) // Dobson (1990)
}

func TestCellsStayText(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "-5": "-5", "@x,y": `"'@x,y"`, `a"b`: `"a""b"`,
		"\t=1": `\t=1`} {
		if got := display.CSV.Escape(text); got != want {
			t.Errorf("%q is written as %s, want %s", text, got, want)
		}
	}
}

func TestStreamsAGlobAndStandardInput(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"1.csv": "y,g\n1,a\n3,a\n", "2.csv": "g;y\nb;4\nb;8\n", "3.csv": "y,g\n",
		"4.csv": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	glob := filepath.Join(dir, "*.csv")
	for _, args := range [][]string{{glob}, {glob, "--stream"}, {"-", "--stream", "--ci", "profile"}} {
		stdout, _ := call(t, 0, "y,g\n1,a\n3,a\n4,b\n8,b\n",
			append([]string{"fit", "y ~ g", "--family", "poisson", "--ratios"}, args...)...)
		assertMatches(t, stdout, `gb +3\.0`)
	}
	_, stderr := call(t, 2, "", "diagnose", "y ~ g", glob, "--stream")
	assertMatches(t, stderr, "needs all rows in memory")
	_, stderr = call(t, 2, "", "predict", "model.json", glob, "--stream=false")
	assertMatches(t, stderr, "cannot turn --stream off")
	_, stderr = call(t, 2, "", "anova", "model.json", glob)
	assertMatches(t, stderr, "not a saved model")
	_, stderr = call(t, 2, "", "fit", "y ~ g", glob, "--save", filepath.Join(dir, "2.csv"))
	assertMatches(t, stderr, "would overwrite the data")
}
