package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"time"
)

const (
	module        = "github.com/goglm/goglm"
	maxDenseBytes = 2 << 30
	defaultDigits = 6
)

// Settings are what the user chooses for a run.
type Settings struct {
	Size float64
	Seed uint64
	// Limit bounds one run, and Time is the least that is spent on repeats.
	Limit, Time time.Duration
	// PeerDir holds the peers' environments. Install adds those that are missing.
	PeerDir string
	Install bool
	// Scripts holds the peers' scripts.
	Scripts fs.FS
	// Wanted reports whether a peer is to run.
	Wanted func(Peer) bool
}

type runner struct {
	Settings
	suite   Suite
	scratch string
	envs    map[Env]error // the environments that were asked for, each with the reason if it is unavailable
}

// Run times a suite's tasks, one process at a time. It must be called within this module.
func Run(ctx context.Context, suite Suite, settings Settings) (*Report, error) {
	scratch, err := os.MkdirTemp("", "goglm-benchmarks-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, settings.Scripts); err != nil {
		return nil, err
	}
	r := runner{settings, suite, scratch, map[Env]error{}}
	report := &Report{Suite: suite.Name, Title: suite.Title}
	for _, task := range suite.Tasks {
		if task.Writer != nil {
			if err := r.require(ctx, task.Writer.Env); err != nil {
				log.Printf("%s is left out, because it needs %s: %v", task.Name, task.Writer.Name, err)
				continue
			}
		}
		result, err := r.runTask(ctx, task)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", task.Name, err)
		}
		report.Tasks = append(report.Tasks, result)
	}
	report.Conditions = r.conditions(ctx)
	return report, nil
}

func (r *runner) runTask(ctx context.Context, task Task) (TaskResult, error) {
	result := TaskResult{Name: task.Name, Title: task.Title, Goal: task.Goal, Unit: task.Unit}
	dir, err := os.MkdirTemp(r.scratch, "data-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	if err := export(task, task.Data.Draw(r.Size, r.Seed), dir); err != nil {
		return result, err
	}
	debug.FreeOSMemory()
	if task.Writer != nil {
		// The worker writes the files as it prepares its data. It gets no requests, so it then exits.
		cmd := r.script(task, *task.Writer, dir).command(ctx)
		if err := cmd.Run(); err != nil {
			return result, failure(cmd, err)
		}
	}

	// record takes a measurement, unless err says why it is left out.
	record := func(t Timing, m measurement, err error) (answer Answer) {
		if err == nil {
			m.digits = cmp.Or(task.Digits, defaultDigits)
			m.seconds = r.Time.Seconds()
			m.digest = task.Digest
			m.repeatUpTo = task.RepeatUpTo.Seconds()
			answer, err = m.measure(ctx, &t)
		}
		if err != nil {
			t.Problem = err.Error()
		}
		if t.Unfinished {
			t.Seconds = r.limit(task).Seconds()
		}
		log.Printf("%-12s %-26s %10s  %s %s", task.Name, t.Name, t.duration(), t.Setting, t.Problem)
		result.Timings = append(result.Timings, t)
		return answer
	}
	var baseline Answer
	for i, entry := range task.Ours {
		c, err := r.ours(ctx, task, i, dir)
		if err != nil {
			return result, err
		}
		t := Timing{Name: entry.Name, Rows: task.Data.RowsAt(r.Size * cmp.Or(entry.Size, 1))}
		switch {
		case i == 0:
			baseline = record(t, measurement{contender: c}, nil)
		case entry.Size != 0:
			record(t, measurement{contender: c}, nil)
		default:
			record(t, measurement{contender: c, reference: &baseline}, nil)
		}
	}
	for _, peer := range task.Peers {
		if !r.Wanted(peer) {
			continue
		}
		c, err := r.peer(ctx, task, peer, dir)
		if result.Timings[0].Problem != "" {
			err = errors.New("left out: goglm gave no answer to compare with")
		}
		t := Timing{Name: peer.Name, Peer: true, Rows: task.Data.RowsAt(r.Size)}
		record(t, measurement{contender: c, reference: &baseline, peer: peer}, err)
	}
	return result, ctx.Err()
}

func (r *runner) limit(task Task) time.Duration { return max(r.Limit, task.Limit) }

// build compiles one of the module's programs, once.
func (r *runner) build(ctx context.Context, pkg string, portable bool) (string, error) {
	tags := ""
	if portable {
		tags = "noasm"
	}
	path := filepath.Join(r.scratch, filepath.Base(pkg)+tags+".exe")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	out, err := exec.CommandContext(ctx, "go", "build", "-tags="+tags, "-o", path, module+pkg).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
}

func (r *runner) ours(ctx context.Context, task Task, index int, dir string) (contender, error) {
	entry := task.Ours[index]
	cores := cmp.Or(entry.Cores, runtime.GOMAXPROCS(0))
	p := program{environ: append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores)), limit: r.limit(task)}
	if entry.Command != nil {
		path, err := r.build(ctx, "/cmd/glm", entry.Portable)
		p.args = append([]string{path}, entry.Command(dir)...)
		return &wholeProcess{program: p, parse: readSummary}, err
	}
	path, err := r.build(ctx, "/benchmarks", entry.Portable)
	p.args = []string{path, "-worker", fmt.Sprint(r.suite.Name, " ", task.Name, " ", index, r.Size, r.Seed), dir}
	return &worker{program: p}, err
}

// Serve is the body of a worker process, which Run starts with the arguments -worker, job and dir.
func Serve(suites []Suite, job, dir string) error {
	var (
		suiteName, taskName string
		index               int
		size                float64
		seed                uint64
	)
	if _, err := fmt.Sscan(job, &suiteName, &taskName, &index, &size, &seed); err != nil {
		return err
	}
	for _, suite := range suites {
		for _, task := range suite.Tasks {
			if suite.Name != suiteName || task.Name != taskName {
				continue
			}
			entry := task.Ours[index]
			timed, err := entry.Prepare(task.Data.Draw(size*cmp.Or(entry.Size, 1), seed), dir)
			if err != nil {
				return err
			}
			return serve(timed, os.Stdin, os.Stdout)
		}
	}
	return fmt.Errorf("no task %q", job)
}

func (r *runner) peer(ctx context.Context, task Task, peer Peer, dir string) (contender, error) {
	dense := 8 * int64(task.Data.RowsAt(r.Size)) * int64(task.Data.Coefficients())
	if peer.Dense && dense > maxDenseBytes {
		return nil, fmt.Errorf("left out: needs a dense matrix of %.1f GB", float64(dense)/1e9)
	}
	if err := r.require(ctx, peer.Env); err != nil {
		return nil, fmt.Errorf("left out: %w", err)
	}
	p := r.script(task, peer, dir)
	if peer.Forks {
		p.environ = append(p.environ, "OPENBLAS_NUM_THREADS=1")
	}
	if peer.WholeProcess {
		return &wholeProcess{program: p, parse: readSample}, nil
	}
	return &worker{program: p}, nil
}

func (r *runner) script(task Task, peer Peer, dir string) program {
	path := func(name string) string { return filepath.Join(r.scratch, name+peer.Env.extension) }
	args := []string{peer.Env.interpreter(r.PeerDir), path("worker"), path(r.suite.Name), peer.Function, dir}
	return program{args, peerEnviron(), r.limit(task)}
}

func (r *runner) require(ctx context.Context, env Env) error {
	err, known := r.envs[env]
	switch {
	case known, env.installed(r.PeerDir):
	case r.Install:
		err = env.install(ctx, r.PeerDir)
	default:
		err = errors.New("not installed")
	}
	r.envs[env] = err
	return err
}

func (r *runner) conditions(ctx context.Context) []string {
	conditions := []string{
		"Hardware: " + hardware(),
		fmt.Sprintf("Run: %s, %s, size %g, seed %d",
			time.Now().Format(time.DateOnly), runtime.Version(), r.Size, r.Seed),
	}
	byFolder := func(a, b Env) int { return cmp.Compare(a.folder, b.folder) }
	for _, env := range slices.SortedFunc(maps.Keys(r.envs), byFolder) {
		if r.envs[env] == nil {
			conditions = append(conditions, "Peers: "+env.versions(r.PeerDir))
		}
	}
	if len(r.envs) > 0 && Python.installed(r.PeerDir) {
		conditions = append(conditions, "The peers' BLAS: "+blasKernel(ctx, r.PeerDir))
	}
	return conditions
}
