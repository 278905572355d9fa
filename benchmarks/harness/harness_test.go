package harness

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDigits(t *testing.T) {
	reference := Answer{Values: []float64{2, 1e-9, math.Inf(-1)}, Floors: []float64{0.1, 0.1, math.NaN()}}
	for _, c := range []struct {
		values []float64
		want   float64
	}{
		{[]float64{2.00001, 1e-9, -20}, 6},
		{[]float64{2, 1e-9 + 5e-8, -20}, 7},
		{[]float64{math.NaN(), 1e-9, -20}, 0},
		{[]float64{2}, 0},
	} {
		if got := reference.digits(c.values); !(math.Abs(got-c.want) < 1e-6) {
			t.Errorf("%v has %g digits, want %g", c.values, got, c.want)
		}
	}
}

// A fakePeer's error is its tolerance plus a bias.
// Its second variant is faster, and its third is faster still but wrong.
type fakePeer struct{ bias float64 }

func (fakePeer) variants() []string { return []string{"slow", "fast", "wrong"} }

func (fakePeer) stop() {}

func (f fakePeer) run(_ context.Context, r request) (sample, error) {
	value := 1 + r.tolerance/10 + f.bias + float64(r.variant/2)
	return sample{Answer{Values: []float64{value}}, []float64{1 / float64(1+r.variant)}, int64(100 - r.variant)}, nil
}

func TestAPeerGetsItsBestSettings(t *testing.T) {
	m := measurement{contender: fakePeer{}, reference: &Answer{Values: []float64{1}}, digits: 6}
	got := Timing{Peer: true}
	_, err := m.measure(t.Context(), &got)
	if err != nil || got.Setting != "tolerance 1e-05, fast" || got.PeakBytes != 99 {
		t.Errorf("got %+v, error %v", got, err)
	}
	m.contender = fakePeer{bias: 1e-3}
	if _, err := m.measure(t.Context(), &got); err == nil {
		t.Error("a wrong answer counted")
	}
}

func TestRepliesKeepEveryBit(t *testing.T) {
	want := []float64{math.Pi, math.Inf(-1), 1e-300}
	var out bytes.Buffer
	timed := func() (Answer, error) { return Answer{Values: want}, nil }
	if err := serve(timed, strings.NewReader(request{runs: 3}.String()), &out); err != nil {
		t.Fatal(err)
	}
	if s, err := readSample(bufio.NewReader(&out)); err != nil || len(s.times) != 3 || !slices.Equal(s.Values, want) {
		t.Errorf("got %+v, error %v", s, err)
	}
}

func TestStoredReportRanksOnlyPeersThatAgree(t *testing.T) {
	dir := t.TempDir()
	report := Report{Suite: "fit", Tasks: []TaskResult{{Name: "a", Timings: []Timing{
		{Name: "Fit", Rows: 10, Seconds: 1},
		{Name: "right", Peer: true, Rows: 10, Seconds: 5},
		{Name: "wrong", Peer: true, Rows: 10, Seconds: 2, Problem: "short of 6 digits"},
		{Name: "absent", Peer: true, Problem: "left out: not installed"},
	}}}}
	if err := report.Save(dir); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(dir, "fit")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"right, 5.00 s | **5.00x**", "left out: not installed"} {
		if text := loaded.Markdown(); !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

// A slowPeer counts its runs, each too long to repeat.
type slowPeer struct {
	fakePeer
	runs int
}

func (*slowPeer) variants() []string { return []string{""} }

func (p *slowPeer) run(ctx context.Context, r request) (sample, error) {
	p.runs++
	s, err := p.fakePeer.run(ctx, r)
	s.times = []float64{2 * slowSeconds}
	return s, err
}

func TestASlowPeerRunsOnce(t *testing.T) {
	for _, peer := range []Peer{{Untuned: true}, {Tolerance: 1e-8}} {
		slow := new(slowPeer)
		m := measurement{contender: slow, reference: &Answer{Values: []float64{1}}, digits: 6, peer: peer}
		if _, err := m.measure(t.Context(), &Timing{Peer: true}); err != nil || slow.runs != 1 {
			t.Errorf("%+v ran %d times, error %v", peer, slow.runs, err)
		}
	}
}

func TestRatios(t *testing.T) {
	for want, timings := range map[string][]Timing{
		"**> 30.0x**": {{Seconds: 2}, {Peer: true, Seconds: 60, Unfinished: true, Problem: errTimeLimit.Error()}},
		"**6.00x**":   {{Seconds: 2, Work: 100}, {Peer: true, Seconds: 6, Work: 50}},
	} {
		report := Report{Tasks: []TaskResult{{Timings: timings}}}
		if text := report.Markdown(); !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestAPartialRunKeepsTheOtherTasks(t *testing.T) {
	dir, suite := t.TempDir(), Suite{Name: "fit", Tasks: []Task{{Name: "a"}, {Name: "b"}}}
	var report Report
	for i, name := range []string{"b", "a", "b"} {
		result := TaskResult{Name: name, Timings: []Timing{{Seconds: float64(1 + i)}}}
		report = Report{Suite: suite.Name, Conditions: []string{"run of " + name}, Tasks: []TaskResult{result}}
		if err := errors.Join(report.Merge(dir, suite), report.Save(dir)); err != nil {
			t.Fatal(err)
		}
	}
	if len(report.Tasks) != 2 || report.Tasks[1].Timings[0].Seconds != 3 ||
		!strings.Contains(report.Markdown(), "run of a (for a)") {
		t.Errorf("got %+v", report)
	}
}

func TestConditionsListEveryEnvironmentThatWasUsed(t *testing.T) {
	root := t.TempDir()
	records := filepath.Join(root, RMixed.folder, "conda-meta")
	if err := os.MkdirAll(records, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(records, "r-lme4-1.2.3-build.json"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r := runner{Settings: Settings{PeerDir: root}, envs: map[Env]error{RMixed: nil, RFast: errors.New("missing")}}
	const general = 2 // the hardware and the run
	if got := r.conditions(t.Context())[general:]; !slices.Equal(got, []string{"Peers: r-lme4 1.2.3"}) {
		t.Errorf("got %q", got)
	}
}
