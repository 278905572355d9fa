// Command benchmarks times goglm side by side with its peers in R and Python, and writes tables and
// charts. Run it from the root of the repository:
//
//	go run ./benchmarks -quick
package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/goglm/goglm/benchmarks/harness"
)

var suites = []harness.Suite{
	fitSuite, scalingSuite, inferenceSuite, modelsSuite, absorbSuite, mixedSuite, twoPartSuite, smoothSuite,
	samplingSuite, netSuite, scaleSuite,
}

//go:embed peers/*.R peers/*.py
var scripts embed.FS

type options struct {
	harness.Settings
	suites, tasks, peers names
	quick, redraw        bool
	out, worker          string
}

// names is a flag that lists what is chosen. An empty list chooses everything.
type names []string

func (n *names) set(list string) error {
	*n = append(*n, strings.Split(list, ",")...)
	return nil
}

func (n names) has(name string) bool { return len(n) == 0 || slices.Contains(n, name) }

func parseFlags() *options {
	o := new(options)
	flag.Func("suites", "the `names` of the suites to run, with commas (default all)", o.suites.set)
	flag.Func("tasks", "the `names` of the tasks to run, with commas (default all but the longest)", o.tasks.set)
	flag.Func("peers", "the `names` of the peers' functions to run, with commas, or none (default all)", o.peers.set)
	flag.BoolVar(&o.quick, "quick", false, "run only the peers that may be the fastest")
	flag.Float64Var(&o.Size, "size", 1, "multiply the rows by this")
	flag.Uint64Var(&o.Seed, "seed", 1, "the seed of the data")
	flag.DurationVar(&o.Limit, "limit", 10*time.Second, "the time limit of one run, unless its task allows more")
	flag.DurationVar(&o.Time, "time", time.Second, "the least time to spend on repeats")
	flag.StringVar(&o.PeerDir, "peerdir", harness.DefaultPeerDir(),
		"the `folder` of the peers' environments; GOGLM_PEERS sets the default")
	flag.BoolVar(&o.Install, "install", true, "install missing peers with micromamba")
	flag.StringVar(&o.out, "out", filepath.Join("benchmarks", "results"), "the `folder` of the results")
	flag.BoolVar(&o.redraw, "redraw", false, "run nothing, and remake the tables and charts from stored results")
	flag.StringVar(&o.worker, "worker", "", "used by the command itself")
	flag.Parse()
	o.Wanted = func(p harness.Peer) bool { return o.peers.has(p.Function) && (!o.quick || !p.Slow) }
	return o
}

// check refuses names that would silently choose nothing.
func (o *options) check() error {
	var suiteNames, taskNames []string
	peerNames := []string{"none"}
	for _, suite := range suites {
		suiteNames = append(suiteNames, suite.Name)
		for _, task := range suite.Tasks {
			if o.suites.has(suite.Name) {
				taskNames = append(taskNames, task.Name)
			}
			for _, peer := range task.Peers {
				peerNames = append(peerNames, peer.Function)
			}
		}
	}
	if o.Size <= 0 || math.IsNaN(o.Size) {
		return errors.New("the size must be positive")
	}
	return cmp.Or(o.suites.checkKnown("suite", suiteNames), o.tasks.checkKnown("task", taskNames),
		o.peers.checkKnown("peer", peerNames))
}

func (n names) checkKnown(kind string, known []string) error {
	slices.Sort(known)
	for _, name := range n {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no %s %q: choose from %s", kind, name, strings.Join(slices.Compact(known), ", "))
		}
	}
	return nil
}

func (o *options) choosesTask(t harness.Task) bool {
	return o.tasks.has(t.Name) && (!t.OptIn || len(o.tasks) > 0)
}

func (o *options) report(ctx context.Context, suite harness.Suite) (*harness.Report, error) {
	if o.redraw {
		return harness.Load(o.out, suite.Name)
	}
	chosen := suite
	chosen.Tasks = slices.DeleteFunc(slices.Clone(suite.Tasks), func(t harness.Task) bool { return !o.choosesTask(t) })
	report, err := harness.Run(ctx, chosen, o.Settings)
	if err != nil || len(chosen.Tasks) == len(suite.Tasks) {
		return report, err
	}
	return report, report.Merge(o.out, suite)
}

func run(o *options) (err error) {
	if o.worker != "" {
		return harness.Serve(suites, o.worker, flag.Arg(0))
	}
	if err := o.check(); err != nil {
		return err
	}
	o.Scripts, err = fs.Sub(scripts, "peers")
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var failures error
	for _, suite := range suites {
		if !o.suites.has(suite.Name) || !slices.ContainsFunc(suite.Tasks, o.choosesTask) {
			continue
		}
		report, err := o.report(ctx, suite)
		if o.redraw && errors.Is(err, fs.ErrNotExist) {
			log.Printf("%s has no stored results", suite.Name)
			continue
		}
		if err != nil {
			return err
		}
		fmt.Println(report.Markdown())
		failures = errors.Join(failures, report.Save(o.out), report.Err())
	}
	return failures
}

func main() {
	log.SetFlags(0)
	if err := run(parseFlags()); err != nil {
		log.Fatal(err)
	}
}
