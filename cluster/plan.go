package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
)

// A plan fixes what a fit reads. It is a file, so that no message grows with the number of shards.
type plan struct {
	Request Request
	Shards  []shard
	Planner string
	Build   build
}

type planOutput struct {
	Plan   string
	Shards int
	// Workers may include some that have just been lost. The planner comes first.
	Workers []string
}

// plan finds the shards and the workers.
func (h *host) plan(ctx context.Context, fit *holding, r Request) (out planOutput, err error) {
	shards, err := findShards(h.data, r.Shards)
	if err != nil {
		return out, fault(err)
	}
	others, err := h.others(ctx)
	if err != nil {
		return out, fmt.Errorf("cannot list the workers: %w", err)
	}
	out.Shards, out.Workers = len(shards), append([]string{h.name}, others...)
	data, err := encode(plan{r, shards, h.name, h.build})
	if err == nil {
		err = fit.folder.create()
	}
	if err == nil {
		out.Plan, err = fit.folder.add("plan", data)
	}
	if err != nil {
		return out, fmt.Errorf("cannot write to the exchange folder %s: %w; give the workers another with --exchange", h.exchange.Name(), err)
	}
	return out, nil
}

// others returns the other workers that have lately polled the shared queue.
func (h *host) others(ctx context.Context) (names []string, err error) {
	const longestPoll = 90 * time.Second
	//nolint:staticcheck // Its successor asks only one of the queue's partitions, and misses workers.
	described, err := h.client.DescribeTaskQueueEnhanced(ctx, client.DescribeTaskQueueEnhancedOptions{TaskQueue: h.queue, ReportPollers: true})
	if err != nil {
		return nil, err
	}
	seen := map[string]time.Time{}
	for _, version := range described.VersionsInfo { //nolint:staticcheck // As above.
		for _, kind := range version.TypesInfo {
			for _, poller := range kind.Pollers {
				if poller.LastAccessTime.After(seen[poller.Identity]) {
					seen[poller.Identity] = poller.LastAccessTime
				}
			}
		}
	}
	for name, last := range seen {
		if name != h.name && strings.HasPrefix(name, h.queue+"@") && seen[h.name].Sub(last) < longestPoll {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// enlist returns the worker's name, if it can take part in the fit.
func (h *host) enlist(_ context.Context, fit *holding, planFile string) (string, error) {
	_, err := h.readPlan(fit, planFile)
	return h.name, err
}

func (h *host) readPlan(fit *holding, name string) (p plan, err error) {
	data, err := fit.folder.read(name)
	if err != nil {
		return p, fmt.Errorf("worker %s cannot read the fit's plan in %s: %w; all workers must share one exchange folder, as one user", h.name, h.exchange.Name(), err)
	}
	if err := decode(data, &p); err != nil {
		return p, fmt.Errorf("worker %s does not understand the fit's plan: %w; run copies of one binary on all workers", h.name, err)
	}
	if mismatch := p.Build.mismatch(h.build); mismatch != "" {
		return p, fmt.Errorf("workers %s and %s differ in %s", p.Planner, h.name, mismatch)
	}
	return p, nil
}
