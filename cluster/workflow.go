package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	fitWorkflowName = "glm.fit"
	progressQuery   = "progress"

	// mostMoves bounds the workers that one task may wear out, as a member too large for their memory would.
	mostMoves = 3
)

// A fitState is all that one run of the workflow hands to the next.
type fitState struct {
	// Request is dropped once the plan has it.
	Request  *Request `json:",omitempty"`
	Patience time.Duration
	Plan     string
	// Holders names the worker of each member.
	Holders      []string
	Round, Moves int
	Total        *[]byte `json:",omitempty"`
}

// fitWorkflow takes a team through its rounds, and starts a new history whenever the server finds this one long.
func fitWorkflow(ctx workflow.Context, s *fitState) (r receipt, err error) {
	if err := workflow.SetQueryHandler(ctx, progressQuery, s.progress); err != nil {
		return r, err
	}
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	if s.Request != nil {
		err = s.form(ctx, lasting)
	}
	var model string
	for err == nil && model == "" {
		model, err = s.playRound(ctx)
		// A cancellation would not carry over to the next run.
		if err = cmp.Or(err, ctx.Err()); err == nil && model == "" && workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return r, workflow.NewContinueAsNewError(ctx, fitWorkflowName, s)
		}
	}
	if err == nil {
		err = s.onHolder(ctx, 0, deliverActivity, model, &r)
	}
	if s.Plan != "" {
		// Should this fail, the workers remove the folder when they see that the fit is over.
		_ = s.onHolder(lasting, 0, clearActivity, none{}, nil)
	}
	switch {
	case err == nil:
		return r, nil
	case ctx.Err() != nil:
		return r, ctx.Err()
	}
	return r, fault(err)
}

func (s *fitState) progress() (Progress, error) {
	workers := slices.Compact(slices.Sorted(slices.Values(s.Holders)))
	return Progress{Round: s.Round, Members: len(s.Holders), Workers: len(workers), Moves: s.Moves}, nil
}

// form plans the fit and deals the members out to the workers that answer.
// Planning makes the folder, so it runs to its end under a context that is not cancelled.
func (s *fitState) form(ctx, lasting workflow.Context) error {
	var planned planOutput
	if err := s.call(lasting, "", planActivity, s.Request).Get(lasting, &planned); err != nil {
		return err
	}
	s.Plan, s.Holders = planned.Plan, planned.Workers[:1]
	answers := make([]workflow.Future, len(planned.Workers))
	for i, name := range planned.Workers {
		answers[i] = s.call(ctx, name, enlistActivity, s.Plan)
	}
	var present []string
	for i, answer := range answers {
		if err := answer.Get(ctx, nil); err == nil {
			present = append(present, planned.Workers[i])
		} else if !temporal.IsTimeoutError(err) {
			return err
		}
	}
	if present == nil {
		present = s.Holders // and the first step finds another
	}
	s.Holders = make([]string, min(cmp.Or(s.Request.Members, len(present)), planned.Shards, MaxMembers))
	for rank := range s.Holders {
		s.Holders[rank] = present[rank%len(present)]
	}
	s.Request = nil
	return nil
}

// playRound makes one exchange. After the last it returns the file of the model.
func (s *fitState) playRound(ctx workflow.Context) (model string, err error) {
	parts, err := s.stepAll(ctx)
	if err == nil {
		err = checkInStep(s.Round, parts)
	}
	switch {
	case err != nil:
		return "", err
	case parts[0].Kind == kindModel:
		return parts[0].File, nil
	case parts[0].File == "":
		s.Total = new([]byte)
		*s.Total, err = combine(parts, func(p part) ([]byte, error) { return p.Data, nil })
	default:
		s.Total, err = nil, s.onHolder(ctx, 0, combineActivity, combineInput{s.Round, parts}, nil)
	}
	s.Round++
	return "", err
}

// stepAll returns the part of every member, or the first error without waiting for the rest.
func (s *fitState) stepAll(ctx workflow.Context) ([]part, error) {
	ctx, cancel := workflow.WithCancel(ctx)
	defer cancel()
	var failure error
	parts, steps := make([]part, len(s.Holders)), workflow.NewWaitGroup(ctx)
	for rank := range parts {
		steps.Go(ctx, func(ctx workflow.Context) {
			err := s.onHolder(ctx, rank, stepActivity, stepInput{s.Plan, len(parts), rank, s.Round, s.Total}, &parts[rank])
			if err != nil && failure == nil {
				failure = err
				cancel()
			}
		})
	}
	steps.Wait(ctx)
	return parts, failure
}

// onHolder runs an activity on the worker that holds a member. If that worker
// is lost, the first to answer on the shared queue becomes the holder.
func (s *fitState) onHolder(ctx workflow.Context, rank int, activity string, in, out any) error {
	for moves := 0; ; moves++ {
		err := s.call(ctx, s.Holders[rank], activity, in).Get(ctx, out)
		if err == nil || isFault(err) || ctx.Err() != nil {
			return err
		}
		if moves == mostMoves {
			return fmt.Errorf("member %d failed %d times in round %d, last on %s: %s; see the workers' logs, their memory and their storage",
				rank, moves+1, s.Round, s.Holders[rank], cause(err))
		}
		if err := s.call(ctx, "", enlistActivity, s.Plan).Get(ctx, &s.Holders[rank]); err != nil {
			return fmt.Errorf("no worker could take over member %d: %s", rank, cause(err))
		}
		s.Moves++
	}
}

// call schedules an activity on one worker, or with no name on any, for which it waits without limit.
// Temporal retries on the same queue, so a worker that was only slow keeps its members.
func (s *fitState) call(ctx workflow.Context, worker, activity string, in any) workflow.Future {
	options := workflow.ActivityOptions{
		TaskQueue:           worker,
		StartToCloseTimeout: 30 * 24 * time.Hour, // one is required, but it is the heartbeats that tell
		HeartbeatTimeout:    s.Patience,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 50 * time.Millisecond, MaximumInterval: time.Second, MaximumAttempts: 8},
	}
	if worker != "" {
		options.ScheduleToStartTimeout = s.Patience
		if activity == enlistActivity { // its answer would not change
			options.RetryPolicy.MaximumAttempts = 2
		}
	}
	info := workflow.GetInfo(ctx)
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), activity, fitRef{info.WorkflowExecution.ID, info.FirstRunID}, in)
}
