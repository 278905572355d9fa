package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/goglm/goglm/glm"
)

const requestMemo = "request"

func workflowID(id string) string { return "glm-fit/" + id }

// A Fit runs on the workers, whether or not anyone waits for it.
type Fit struct {
	// ID is the request's, or a new one.
	ID string
	// Earlier is when the fit began, if it was there before [Start], and otherwise zero.
	Earlier time.Time

	client  client.Client
	request Request
	run     client.WorkflowRun
}

// Progress says how far a fit has come.
type Progress struct {
	// Round counts the exchanges so far, and Moves the times that a member was given to another worker.
	Round, Members, Workers, Moves int
	// Stalled means that no worker answers, or the server does not. The fit goes on when one does.
	Stalled bool
}

// Start begins a fit. If the same request runs or has succeeded under its ID,
// Start attaches to that instead; one that failed or was cancelled begins again.
func Start(ctx context.Context, c client.Client, r Request) (*Fit, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	r.ID, r.Queue, r.Patience = cmp.Or(r.ID, strings.ToLower(rand.Text()[:12])), cmp.Or(r.Queue, DefaultQueue), cmp.Or(r.Patience, DefaultPatience)
	f := &Fit{ID: r.ID, client: c, request: r}
	err := f.begin(ctx)
	for limit := time.Now().Add(3 * r.Patience); errors.Is(err, errStopping) && time.Now().Before(limit) && pause(ctx, 200*time.Millisecond); {
		err = f.begin(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start fit %q: %w", r.ID, err)
	}
	return f, nil
}

// errStopping covers the moment in which a cancelled fit tidies up, and still has its name.
var errStopping = errors.New("a cancelled fit keeps that name until a worker has tidied it away; start a worker, or choose another name")

func (f *Fit) begin(ctx context.Context) (err error) {
	f.run, err = f.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflowID(f.ID), TaskQueue: f.request.Queue, Memo: map[string]any{requestMemo: f.request.digest()},
		WorkflowIDReusePolicy:                    enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, fitWorkflowName, &fitState{Request: &f.request, Patience: f.request.Patience})
	if taken := new(serviceerror.WorkflowExecutionAlreadyStarted); errors.As(err, &taken) {
		return f.attach(ctx, taken.RunId)
	}
	return err
}

func (f *Fit) attach(ctx context.Context, run string) error {
	described, err := f.client.DescribeWorkflow(ctx, workflowID(f.ID), run)
	if err != nil {
		return err
	}
	if described.RawResponse.GetWorkflowExtendedInfo().GetCancelRequested() && described.Status != enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		return errStopping
	}
	var asked string
	if described.GetMemoValue(requestMemo, &asked) != nil || asked != f.request.digest() {
		return fmt.Errorf("%w; repeat that request exactly, or choose another name", ErrOtherFit)
	}
	f.Earlier, f.run = described.WorkflowStartTime, f.client.GetWorkflow(ctx, workflowID(f.ID), run)
	firstRun := described.RawResponse.GetWorkflowExecutionInfo().GetFirstRunId()
	if first, err := f.client.DescribeWorkflow(ctx, workflowID(f.ID), firstRun); err == nil {
		f.Earlier = first.WorkflowStartTime
	}
	return nil
}

// Wait returns the model, which like a loaded one has no training rows. It calls
// report, unless that is nil, about once a second. If the context ends, the fit goes on.
func (f *Fit) Wait(ctx context.Context, report func(Progress)) (*glm.Model, error) {
	r, err := f.await(ctx, report)
	if err != nil {
		return nil, err
	}
	saved, err := r.collect(ctx, f.client)
	if err != nil {
		return nil, err
	}
	return glm.Read(saved)
}

func (f *Fit) await(ctx context.Context, report func(Progress)) (r receipt, err error) {
	waiting, stop := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		stop(f.watch(waiting, report))
	}()
	err = f.run.Get(waiting, &r)
	stop(nil)
	<-watched
	switch {
	case err == nil:
		return r, nil
	case ctx.Err() != nil:
		return r, ctx.Err()
	case errors.Is(context.Cause(waiting), ErrNoWorkers):
		// Withdraw it, or it would surprise the next worker to start.
		return r, errors.Join(context.Cause(waiting), f.client.TerminateWorkflow(ctx, workflowID(f.ID), "", ErrNoWorkers.Error()))
	case temporal.IsCanceledError(err) || temporal.IsTerminatedError(err):
		return r, ErrCancelled
	case isFault(err):
		return r, errors.New(cause(err))
	}
	return r, fmt.Errorf("lost touch with fit %q, which may still run: %w; attach to it again by that name", f.ID, err)
}

// watch reports progress until the context ends, or until it is plain that no worker will take up the fit.
func (f *Fit) watch(ctx context.Context, report func(Progress)) error {
	var p Progress
	for pause(ctx, time.Second) {
		// A query is answered by a worker, so it also shows that there is one.
		asking, stop := context.WithTimeout(ctx, 2*f.request.Patience)
		answer, err := f.client.QueryWorkflow(asking, workflowID(f.ID), "", progressQuery)
		stop()
		if p.Stalled = err != nil || answer.Get(&p) != nil; ctx.Err() != nil {
			break
		}
		if p.Stalled && f.neverBegan(ctx) {
			return fmt.Errorf("%w on queue %q; start one with: glm-cluster worker --data DIR", ErrNoWorkers, f.request.Queue)
		}
		if report != nil {
			report(p)
		}
	}
	return ctx.Err()
}

func (f *Fit) neverBegan(ctx context.Context) bool {
	const startedAndScheduled = 2
	described, err := f.client.DescribeWorkflow(ctx, workflowID(f.ID), "")
	if err != nil {
		return false
	}
	info := described.RawResponse.GetWorkflowExecutionInfo()
	return info.GetHistoryLength() <= startedAndScheduled && info.GetFirstRunId() == info.GetExecution().GetRunId()
}

// Cancel asks a fit to stop. Its workers then remove what they kept of it.
func Cancel(ctx context.Context, c client.Client, id string) error {
	described, err := c.DescribeWorkflow(ctx, workflowID(id), "")
	switch {
	case errors.As(err, new(*serviceerror.NotFound)):
		return fmt.Errorf("there is no fit %q; check the name and the namespace", id)
	case err != nil:
		return err
	case described.WorkflowCloseTime != nil:
		return fmt.Errorf("fit %q has already ended", id)
	}
	return c.CancelWorkflow(ctx, workflowID(id), "")
}
