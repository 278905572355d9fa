package cluster

import (
	"context"
	"fmt"
)

const (
	planActivity    = "glm.plan"
	enlistActivity  = "glm.enlist"
	stepActivity    = "glm.step"
	combineActivity = "glm.combine"
	deliverActivity = "glm.deliver"
	clearActivity   = "glm.clear"
)

type none struct{}

type stepInput struct {
	Plan                 string
	Members, Rank, Round int
	// Total is that of the round before, unless it is in the folder.
	Total *[]byte `json:",omitempty"`
}

// step takes a member to its exchange of a round, and returns its part.
func (h *host) step(ctx context.Context, fit *holding, in stepInput) (p part, err error) {
	m, err := h.member(fit, in)
	if err != nil {
		return p, err
	}
	// The round cannot end without this step, so the log is whole before the next begins.
	if in.Rank == 0 && in.Total != nil {
		if err := fit.folder.writeTotal(in.Round-1, *in.Total); err != nil {
			return p, err
		}
	}
	next, err := m.advance(ctx, in.Round, func(round int) ([]byte, error) {
		if round == in.Round-1 && in.Total != nil {
			return *in.Total, nil
		}
		return fit.folder.read(totalName(round))
	})
	if err != nil {
		return p, err
	}
	switch p.shape = next.shape; {
	case p.inline(in.Members):
		p.Data = next.data
	case p.Kind != kindModel || in.Rank == 0: // one copy of the model is enough
		p.File, err = fit.folder.add(fmt.Sprintf("part-%d-%d", in.Round, in.Rank), next.data)
	}
	return p, err
}

type combineInput struct {
	Round int
	Parts []part
}

// combine makes the total of parts that are files. If each member did so, the reading would grow with the square of their number.
func (h *host) combine(ctx context.Context, fit *holding, in combineInput) (none, error) {
	total, err := combine(in.Parts, func(p part) ([]byte, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return fit.folder.read(p.File)
	})
	if err == nil {
		err = fit.folder.writeTotal(in.Round, total)
	} else if _, missing := fit.folder.read(totalName(in.Round)); missing == nil {
		err = nil // an earlier attempt got as far as discarding the parts
	}
	if err != nil {
		return none{}, err
	}
	for _, p := range in.Parts {
		fit.folder.discard(p.File)
	}
	return none{}, nil
}

func (h *host) clear(_ context.Context, fit *holding, _ none) (none, error) {
	return none{}, fit.folder.remove()
}
