package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
)

// watchEvery is how often a worker asks whether a quiet fit still runs.
const watchEvery = 3 * time.Second

// A fitRef identifies a fit. The run is its workflow's first, since an ID can be used again.
type fitRef struct{ Workflow, Run string }

// A holding is what a worker keeps of one fit.
type holding struct {
	ref    fitRef
	folder folder
	life   context.Context
	used   atomic.Bool

	mu      sync.Mutex
	members map[int]*member
}

// hold returns the holding of a fit, which lasts until the fit or the worker ends.
func (h *host) hold(ref fitRef) (*holding, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.life.Err(); err != nil {
		return nil, err
	}
	fit := h.fits[ref]
	if fit == nil {
		life, end := context.WithCancel(h.life)
		fit = &holding{ref: ref, folder: folder{h.exchange, "fit-" + ref.Run}, life: life, members: map[int]*member{}}
		h.fits[ref] = fit
		h.running.Go(func() {
			for pause(life, watchEvery) && (fit.used.Swap(false) || !h.isOver(life, ref)) {
				continue
			}
			end()
			h.drop(fit)
		})
	}
	fit.used.Store(true)
	return fit, nil
}

// isOver asks the server, because a workflow that is terminated tells no one.
func (h *host) isOver(ctx context.Context, ref fitRef) bool {
	described, err := h.client.DescribeWorkflow(ctx, ref.Workflow, "")
	if err != nil {
		return errors.As(err, new(*serviceerror.NotFound))
	}
	info := described.RawResponse.GetWorkflowExecutionInfo()
	closed := info.GetCloseTime() != nil && info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW
	return closed || cmp.Or(info.GetFirstRunId(), ref.Run) != ref.Run // an old server leaves the first run out
}

// drop waits for the members to remove their temporary copies, and forgets the fit.
func (h *host) drop(fit *holding) {
	fit.mu.Lock()
	for rank, m := range fit.members {
		<-m.ended
		h.log.Info("dropped member", "fit", fit.ref.Workflow, "rank", rank)
	}
	fit.mu.Unlock()
	if h.life.Err() == nil { // so it is the fit that ended, and not this worker
		if err := fit.folder.remove(); err != nil {
			h.log.Warn("cannot remove exchange files", "error", err)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.fits, fit.ref)
}

// member returns a member of the fit, and starts it if this worker does not have it.
func (h *host) member(fit *holding, in stepInput) (*member, error) {
	fit.mu.Lock()
	defer fit.mu.Unlock()
	if m := fit.members[in.Rank]; m != nil || fit.life.Err() != nil {
		return m, fit.life.Err()
	}
	p, err := h.readPlan(fit, in.Plan)
	if err != nil {
		return nil, err
	}
	own, event := split(p.Shards, in.Members)[in.Rank], "started member"
	if in.Round > 0 {
		event = "rebuilding member"
	}
	h.log.Info(event, "fit", fit.ref.Workflow, "rank", in.Rank, "shards", len(own), "round", in.Round)
	m := startMember(fit.life, in.Rank, func(ctx context.Context) ([]byte, error) { return h.compute(ctx, p.Request, h.data, own) })
	fit.members[in.Rank] = m
	return m, nil
}
