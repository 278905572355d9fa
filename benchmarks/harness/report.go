package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Report holds the results of one run of a suite.
type Report struct {
	Suite, Title string
	Conditions   []string
	Tasks        []TaskResult
}

// A TaskResult has a timing for each contender, the headline first.
type TaskResult struct {
	Name, Title string
	Goal        float64 `json:",omitempty"`
	Timings     []Timing
}

// A Timing is how one contender did. What was not measured is zero.
type Timing struct {
	Name       string
	Peer       bool
	Rows, Runs int
	Seconds    float64 // the median
	PeakBytes  int64
	Digits     float64
	Setting    string `json:",omitempty"`
	// Problem says why the timing does not count.
	Problem string `json:",omitempty"`
}

// Load reads a suite's report from a folder of results.
func Load(dir, suite string) (*Report, error) {
	text, err := os.ReadFile(filepath.Join(dir, suite+".json"))
	if err != nil {
		return nil, err
	}
	report := new(Report)
	return report, json.Unmarshal(text, report)
}

// Save writes the report as SUITE.json, with its tables as SUITE.md and its chart as SUITE.svg.
func (r *Report) Save(dir string) error {
	text, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	write := func(extension string, content []byte) error {
		return os.WriteFile(filepath.Join(dir, r.Suite+extension), content, 0o644)
	}
	chart, err := r.chart()
	return errors.Join(err, write(".json", append(text, '\n')), write(".md", []byte(r.Markdown())), write(".svg", chart))
}

// Err lists our own failures and wrong answers.
func (r *Report) Err() (err error) {
	for _, task := range r.Tasks {
		for _, t := range task.Timings {
			if !t.Peer && t.Problem != "" {
				err = errors.Join(err, fmt.Errorf("%s, %s: %s", task.Name, t.Name, t.Problem))
			}
		}
	}
	return err
}

func (t TaskResult) fastestPeer() (best Timing, found bool) {
	for _, timing := range t.Timings {
		if timing.Peer && timing.Problem == "" && (!found || timing.Seconds < best.Seconds) {
			best, found = timing, true
		}
	}
	return best, found
}

// Markdown returns a table of ratios to the fastest peer, and then every timing.
func (r *Report) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n", r.Title)
	r.writeRatios(&b)
	fmt.Fprintf(&b, "![Time and peak memory](%s.svg)\n\n", r.Suite)
	for _, condition := range r.Conditions {
		fmt.Fprintf(&b, "- %s\n", condition)
	}
	for _, task := range r.Tasks {
		fmt.Fprintf(&b, "\n## %s\n\n", task.Title)
		task.writeTimings(&b)
	}
	return b.String()
}

func (r *Report) writeRatios(b *strings.Builder) {
	var rows [][]string
	for _, task := range r.Tasks {
		peer, found := task.fastestPeer()
		if !found {
			continue
		}
		var others []string
		for _, t := range task.Timings[1:] {
			if !t.Peer && t.Problem == "" {
				others = append(others, t.Name+" "+formatRatio(peer.Seconds, t.Seconds))
			}
		}
		ours := task.Timings[0]
		rows = append(rows, []string{
			task.Title, formatSeconds(ours.Seconds), peer.Name + ", " + formatSeconds(peer.Seconds),
			"**" + formatRatio(peer.Seconds, ours.Seconds) + "**", formatNonZero("%gx", task.Goal), strings.Join(others, "; "),
		})
	}
	if len(rows) > 0 {
		writeTable(b, []string{"task", "goglm", "fastest peer", "ratio", "goal", "other routes"}, rows)
		b.WriteString("\n")
	}
}

func (t TaskResult) writeTimings(b *strings.Builder) {
	var rows [][]string
	for _, timing := range t.Timings {
		rate := ""
		if timing.Seconds > 0 {
			rate = threeDigits(float64(timing.Rows) / timing.Seconds / 1e6)
		}
		notes := slices.DeleteFunc([]string{timing.Setting, timing.Problem}, func(note string) bool { return note == "" })
		rows = append(rows, []string{
			timing.Name, formatSeconds(timing.Seconds), formatRatio(timing.Seconds, t.Timings[0].Seconds), rate,
			formatNonZero("%.1f", float64(timing.PeakBytes)/1e6), formatNonZero("%.1f", timing.Digits),
			formatNonZero("%.0f", float64(timing.Runs)), strings.ReplaceAll(strings.Join(notes, "; "), "|", `\|`),
		})
	}
	writeTable(b, []string{"", "time", "relative", "M rows/s", "peak MB", "digits", "runs", "notes"}, rows)
}

func writeTable(b *strings.Builder, header []string, rows [][]string) {
	for _, row := range append([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows...) {
		fmt.Fprintf(b, "| %s |\n", strings.Join(row, " | "))
	}
}

func formatNonZero(format string, x float64) string {
	if x == 0 {
		return ""
	}
	return fmt.Sprintf(format, x)
}

func formatSeconds(seconds float64) string {
	if seconds == 0 {
		return ""
	}
	return threeDigits(seconds*1e3) + " ms"
}

func formatRatio(a, b float64) string {
	if a == 0 || b == 0 {
		return ""
	}
	return threeDigits(a/b) + "x"
}

// threeDigits is %.3g without exponents.
func threeDigits(x float64) string {
	return fmt.Sprintf("%.*f", max(0, 2-int(math.Floor(math.Log10(x)))), x)
}
