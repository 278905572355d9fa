// Package cluster fits one model to shards on many machines, with Temporal.
//
// [Serve] runs a worker and [Start] begins a fit. The shards are split among
// the members of a team. Each member runs the ordinary streamed fit on one
// worker and stops wherever that needs a result for all rows. A workflow takes
// the members through these exchanges in rounds, and moves those whose worker is lost.
package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/internal/cli"
)

const (
	// DefaultQueue is the task queue of workers and fits that name no other.
	DefaultQueue = "glm"
	// DefaultPatience is the [Request.Patience] of a fit that states none.
	DefaultPatience = 5 * time.Second
	// MaxMembers keeps a round below Temporal's limit on pending activities.
	MaxMembers = 1000

	leastPatience = heartbeatEvery + time.Second
)

// A Request describes a fit. Only Formula and Shards are needed.
type Request struct {
	Formula string
	// Shards are paths or globs, with forward slashes, below the workers' data folder.
	Shards []string
	// Flags are the model flags of the glm command, such as "--family=poisson".
	Flags []string
	// ID names the fit, so that the same request can attach to it again.
	ID string
	// Queue chooses the workers.
	Queue string
	// Members is the number of parts that the shards are split into: by default
	// one for each worker, and never more than there are shards.
	Members int
	// Patience is how long a worker may be silent before it counts as lost.
	Patience time.Duration
}

// Validate finds the mistakes that show without the data.
func (r Request) Validate() error {
	switch {
	case len(r.Shards) == 0:
		return cli.WrongCallf("there are no shards; name files or globs below the workers' data folder")
	case r.Members < 0 || r.Members > MaxMembers:
		return cli.WrongCallf("a fit cannot have %d members; ask for 1 to %d, or 0 for one on each worker", r.Members, MaxMembers)
	case r.Patience != 0 && r.Patience < leastPatience:
		return cli.WrongCallf("a patience of %v would lose healthy workers; allow at least %v", r.Patience, leastPatience)
	}
	if _, _, err := cli.ParseModel(context.Background(), r.Flags); err != nil {
		return err
	}
	_, err := formula.Parse(r.Formula)
	return cmp.Or(err, checkPatterns(r.Shards))
}

// digest is the same for requests that ask for the same model.
func (r Request) digest() string {
	return digest(fmt.Appendf(nil, "%q %q %q %q", r.Formula, r.Shards, r.Flags, r.Queue))
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

var (
	// ErrNoWorkers means that no worker took up a fit, which was then withdrawn.
	ErrNoWorkers = errors.New("no worker answers")
	// ErrOtherFit means that an ID belongs to a fit of another model.
	ErrOtherFit = errors.New("the name is taken by a fit with another formula, shards, flags or queue")
	// ErrCancelled means that a fit was cancelled.
	ErrCancelled = errors.New("the fit was cancelled")
)
