// Package gibbs samples the posterior of conditionally conjugate models.
//
//	p, err := gibbs.Run(gibbs.Probit{Formula: "y ~ x", Frame: df, PriorSD: 2.5}, gibbs.Seed(7))
//	fmt.Println(p) // means, intervals, R-hat and effective sample sizes
//
// [Run] drives any [Model]: a [Mixture], an [HMM], a [Probit] or [Hierarchical]
// regression, a [Factorial] model, or a [Sampler] of your own. Chains run in
// parallel, and their draws depend on the seed but not on the number of cores.
//
// First check convergence with [Posterior.Unmixed]. [Posterior.Estimates] then summarises the
// parameters, and [Posterior.Draws] gives the draws for any other question. A run keeps
// at most 100 million numbers: chains × draws × parameters.
package gibbs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/parallel"
)

// The defaults of a run.
const (
	DefaultChains = 4
	DefaultDraws  = 2000
	DefaultWarmup = 500
)

const (
	minDraws  = 4 // split R-hat needs two in each half of a chain
	maxChains = 1000
	// maxValues limits chains × draws × parameters, and the size of a model's own tables.
	maxValues = 100_000_000
)

// A Model checks its data and prepares its sampler.
type Model interface {
	Sampler(ctx context.Context) (Sampler, error)
}

// A Sampler is all that [Run] needs of a model. It is a [Model] itself.
type Sampler struct {
	// Notes describe the model, above its summary.
	Notes []string
	// Names lists the parameters that a sweep reports.
	Names []string
	// Start makes one chain, with a state of its own and all its randomness
	// from r. Chains are started and swept concurrently.
	Start func(r *rand.Rand) Sweep
}

// A Sweep draws each unknown from its complete conditional, and then writes a value for each name into draw.
type Sweep func(draw []float64) error

// Sampler returns s.
func (s Sampler) Sampler(context.Context) (Sampler, error) { return s, nil }

// A PanicError is a panic in a model or callback of your own.
type PanicError = parallel.PanicError

// An Option changes a run.
type Option func(*settings)

type settings struct {
	ctx                   context.Context
	chains, draws, warmup int
	seed                  uint64
	progress              func(done, total int)
}

// Chains sets the number of chains.
func Chains(n int) Option { return func(s *settings) { s.chains = n } }

// Draws sets the number of draws that each chain keeps.
func Draws(n int) Option { return func(s *settings) { s.draws = n } }

// Warmup sets the number of sweeps that each chain first discards.
func Warmup(n int) Option { return func(s *settings) { s.warmup = n } }

// Seed chooses the random numbers. The default is 1.
func Seed(seed uint64) Option { return func(s *settings) { s.seed = seed } }

// Context lets a run be cancelled. It then returns the context's error.
func Context(ctx context.Context) Option { return func(s *settings) { s.ctx = ctx } }

// Progress sets a function to call after each sweep, with the number done in all chains. Calls never overlap.
func Progress(report func(done, total int)) Option { return func(s *settings) { s.progress = report } }

// CheckOptions returns any error that [Run] would find in the options, whatever the model.
func CheckOptions(options ...Option) error { return newSettings(options).check(1) }

func newSettings(options []Option) settings {
	s := settings{ctx: context.Background(), chains: DefaultChains, draws: DefaultDraws, warmup: DefaultWarmup, seed: 1}
	for _, option := range options {
		if option != nil {
			option(&s)
		}
	}
	return s
}

func (s settings) check(parameters int) error {
	switch {
	case s.ctx == nil:
		return errors.New("the context is nil")
	case s.chains < 1 || s.chains > maxChains:
		return fmt.Errorf("cannot run %d chains: ask for between 1 and %d", s.chains, maxChains)
	case s.draws < minDraws:
		return fmt.Errorf("cannot summarise %d draws per chain: ask for %d or more", s.draws, minDraws)
	case s.warmup < 0 || s.warmup > maxValues/s.chains:
		return fmt.Errorf("cannot warm up for %d sweeps: ask for between 0 and %d", s.warmup, maxValues/s.chains)
	}
	return checkSize("chains × draws × parameters", s.chains, s.draws, parameters)
}

// Run samples a model's posterior.
func Run(model Model, options ...Option) (_ *Posterior, err error) {
	defer parallel.Catch(&err)
	if model == nil {
		return nil, errors.New("the model is nil: pass one such as gibbs.Probit{...}")
	}
	s := newSettings(options)
	if err := s.check(1); err != nil {
		return nil, err
	}
	sampler, err := model.Sampler(s.ctx)
	if err != nil {
		return nil, err
	}
	if sampler.Start == nil || len(sampler.Names) == 0 {
		return nil, errors.New("the sampler needs a Start function and at least one of Names")
	}
	if err := s.check(len(sampler.Names)); err != nil {
		return nil, err
	}
	p := &Posterior{
		notes:  slices.Clone(sampler.Notes),
		names:  slices.Clone(sampler.Names),
		draws:  s.draws,
		chains: make([][]float64, s.chains),
	}
	advance := s.counter()
	err = parallel.Do(s.ctx, s.chains, func(chain int) (err error) {
		p.chains[chain], err = s.runChain(sampler, chain, advance)
		return err
	})
	if err == nil {
		err = p.summarise(s.ctx)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// counter returns the function that chains call after each sweep.
func (s settings) counter() func() {
	if s.progress == nil {
		return func() {}
	}
	var mu sync.Mutex
	done := 0
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		s.progress(done, s.chains*(s.warmup+s.draws))
	}
}

// A paddedSource fills whole cache lines, which prevents false sharing between the generators of two chains.
type paddedSource struct {
	rand.PCG
	_ [112]byte
}

// runChain returns a chain's draws, parameter by parameter.
func (s settings) runChain(sampler Sampler, chain int, advance func()) ([]float64, error) {
	seeds, source := rand.NewPCG(s.seed, uint64(chain)), new(paddedSource)
	source.Seed(seeds.Uint64(), seeds.Uint64())
	sweep := sampler.Start(rand.New(source))
	draw, kept := make([]float64, len(sampler.Names)), make([]float64, len(sampler.Names)*s.draws)
	for i := -s.warmup; i < s.draws; i++ {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		if err := sweep(draw); err != nil {
			return nil, fmt.Errorf("chain %d, sweep %d: %w", chain, s.warmup+i+1, err)
		}
		for j, value := range draw {
			if math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("chain %d drew %v for %s: rescale the data or use a less extreme prior",
					chain, value, sampler.Names[j])
			}
			if i >= 0 {
				kept[j*s.draws+i] = value
			}
		}
		advance()
	}
	return kept, nil
}
