package main

import (
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestOurEntriesAgree(t *testing.T) {
	for _, suite := range suites {
		for _, task := range suite.Tasks {
			if task.Writer != nil {
				continue // it needs a peer
			}
			t.Run(suite.Name+"/"+task.Name, func(t *testing.T) {
				d, dir := task.Data.Draw(0.003, 1), t.TempDir()
				if task.Files != nil {
					if err := task.Files(d, dir); err != nil {
						t.Fatal(err)
					}
				}
				var want []float64
				for _, entry := range task.Ours {
					if entry.Prepare == nil || entry.Portable {
						continue
					}
					got := must(must(entry.Prepare(d, dir))()).Values
					if want == nil {
						want = got
					}
					if !floats.Same(got, want) && !floats.EqualApprox(got, want, 1e-6) {
						t.Errorf("%s differs from %s", entry.Name, task.Ours[0].Name)
					}
				}
			})
		}
	}
}

func TestMisspeltNamesAreRefused(t *testing.T) {
	for _, o := range []options{{suites: names{"fits"}}, {tasks: names{"logit"}}, {peers: names{"gloom"}}} {
		o.Size = 1
		if o.check() == nil {
			t.Errorf("accepted %v %v %v", o.suites, o.tasks, o.peers)
		}
	}
}
