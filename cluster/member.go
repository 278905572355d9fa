package cluster

import (
	"context"
	"errors"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/internal/team"
)

// A member is a fit that runs on its own goroutine and outlives the activities
// that drive it, which is what keeps its parsed shards from one round to the next.
// It is that fit's [team.Team].
type member struct {
	rank   int
	offers chan offer
	totals chan []byte
	ended  chan struct{}

	// turn admits one activity at a time to the fields below.
	turn    chan struct{}
	round   int
	pending *offer
}

// An offer is where the fit has stopped: at an exchange, with its model, or with an error.
type offer struct {
	shape
	data []byte
	err  error
}

var errOvertaken = errors.New("the member has gone past this round")

func startMember(ctx context.Context, rank int, fit func(context.Context) ([]byte, error)) *member {
	m := &member{rank: rank, offers: make(chan offer, 1), totals: make(chan []byte, 1), ended: make(chan struct{}), turn: make(chan struct{}, 1)}
	go func() {
		defer close(m.ended)
		model, err := func() (_ []byte, err error) {
			defer parallel.Catch(&err)
			return fit(team.With(ctx, m))
		}()
		if ctx.Err() == nil { // to be stopped is no fault of the data
			m.offers <- offer{shape{Kind: kindModel, Digest: digest(model)}, model, fault(err)}
		}
	}()
	return m
}

func (m *member) Rank() int { return m.rank }

func (m *member) Add(ctx context.Context, values []float64, peaks int) ([]float64, error) {
	total, err := m.exchange(ctx, shape{Kind: kindSum, Values: len(values), Peaks: peaks}, encodeSum(values))
	if err != nil {
		return nil, err
	}
	return decodeSum(total, len(values))
}

func (m *member) Gather(ctx context.Context, own []byte) (all [][]byte, err error) {
	total, err := m.exchange(ctx, shape{Kind: kindGather}, own)
	if err == nil && decode(total, &all) != nil {
		err = outOfStep("member %d gathered where the others added", m.rank)
	}
	return all, err
}

func (m *member) exchange(ctx context.Context, s shape, data []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.offers <- offer{shape: s, data: data}
	select {
	case total := <-m.totals:
		return total, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// advance returns the member's offer for a round, after answering each earlier
// exchange that is still open: one as a rule, all of them for a new member, and
// none for a repeated call. To give up on it, through ctx, loses no work.
func (m *member) advance(ctx context.Context, round int, totalOf func(round int) ([]byte, error)) (*offer, error) {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for m.round <= round {
		if m.pending == nil {
			select {
			case next := <-m.offers:
				m.pending = &next
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if m.round == round || m.pending.err != nil {
			return m.pending, m.pending.err
		}
		if m.pending.Kind == kindModel {
			return nil, outOfStep("member %d ended in round %d, before the others", m.rank, m.round)
		}
		total, err := totalOf(m.round)
		if err != nil {
			return nil, err
		}
		m.totals <- total
		m.round, m.pending = m.round+1, nil
	}
	return nil, errOvertaken
}
