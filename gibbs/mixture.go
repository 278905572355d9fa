package gibbs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/expfam"
	"github.com/goglm/goglm/internal/display"
)

// A Mixture draws each observation from one of several distributions in a family:
//
//	weights ~ Dirichlet(Concentration), ηₖ ~ Prior, zᵢ ~ weights, xᵢ ~ p(x | η at zᵢ)
//
// It reports weight[k] and the family's usual parameters, such as rate[k].
// Labels can switch, so each draw numbers the components in the order of one parameter.
type Mixture struct {
	Prior      expfam.Prior
	Data       []float64
	Components int
	// Concentration is 1 by default.
	Concentration float64
	// Collapsed integrates out the weights and η, and draws each zᵢ from its predictive distribution.
	Collapsed bool
	// OrderBy is "weight" or one of the family's parameters, by default its first.
	OrderBy string
	// DensityAt lists points at which to report the mixture's density, as
	// density[i]. It does not depend on the labels, and its mean is the posterior predictive density.
	DensityAt []float64
}

// mixture is a checked Mixture. The first of its parameters is the weight.
type mixture struct {
	Mixture
	family     expfam.Definition
	lambda1    []float64
	lambda2    float64
	t          [][]float64 // the sufficient statistic of each observation
	parameters []string
	key        int // the parameter that orders the components
}

// Sampler checks the model and prepares its sampler.
func (spec Mixture) Sampler(context.Context) (Sampler, error) {
	m := &mixture{Mixture: spec, family: spec.Prior.Family().Definition()}
	if err := m.check(); err != nil {
		return Sampler{}, err
	}
	m.lambda1, m.lambda2 = m.Prior.Lambda()
	m.t = make([][]float64, 0, len(m.Data)/m.family.Size)
	for x := range slices.Chunk(m.Data, m.family.Size) {
		m.t = append(m.t, m.family.T(x))
	}
	note := fmt.Sprintf("Mixture of %s in the order of %s, for %s",
		display.Count(m.Components, m.family.Name+" component"), m.parameters[m.key],
		display.Count(len(m.t), "observation"))
	s := Sampler{Start: m.start, Notes: []string{note}}
	for _, name := range m.parameters {
		s.Names = appendIndexed(s.Names, name, m.Components)
	}
	s.Names = appendIndexed(s.Names, "density", len(m.DensityAt)/m.family.Size)
	return s, nil
}

func (m *mixture) check() (err error) {
	m.Concentration, err = positiveOr("Concentration", m.Concentration, 1)
	if err != nil {
		return err
	}
	err = errors.Join(checkLabels("Components", m.Components),
		checkSize("observations × statistics", len(m.Data)/max(m.family.Size, 1), m.family.Dim))
	if err != nil {
		return err
	}
	if len(m.Data) == 0 {
		return errors.New("the mixture has no Data: give it at least one observation")
	}
	if _, err := m.Prior.LogMarginal(m.Data...); err != nil {
		return fmt.Errorf("the mixture's Prior and Data: %w", err)
	}
	if _, err := m.Prior.Family().Stats(m.DensityAt...); err != nil {
		return fmt.Errorf("the mixture's DensityAt: %w", err)
	}
	m.parameters = append([]string{"weight"}, m.family.Parameters...)
	m.key = 1 // the family's first parameter
	if m.OrderBy != "" {
		m.key = slices.Index(m.parameters, m.OrderBy)
		if m.key < 0 {
			return fmt.Errorf("cannot order the components by %q: use one of %s", m.OrderBy, display.Some(m.parameters))
		}
	}
	return nil
}

type mixtureChain struct {
	*mixture
	r                        *rand.Rand
	z                        []int
	posterior, eta           [][]float64 // each component's λ₁ and η
	counts, weights, scratch []float64
}

func (m *mixture) start(r *rand.Rand) Sweep {
	k := m.Components
	c := &mixtureChain{
		mixture: m, r: r, z: make([]int, len(m.t)), posterior: newRows(k, m.family.Dim), eta: make([][]float64, k),
		counts: make([]float64, k), weights: make([]float64, k), scratch: make([]float64, k),
	}
	for i := range c.z {
		c.z[i] = r.IntN(k)
	}
	c.drawComponents()
	return func(draw []float64) error {
		if m.Collapsed {
			c.assignCollapsed()
		} else {
			c.assign()
		}
		c.drawComponents() // the collapsed sampler draws them only to report them
		return c.report(draw)
	}
}

// drawComponents updates the prior with each component's observations, and draws from the result.
func (c *mixtureChain) drawComponents() {
	clear(c.counts)
	for _, lambda := range c.posterior {
		copy(lambda, c.lambda1)
	}
	for i, k := range c.z {
		c.counts[k]++
		floats.Add(c.posterior[k], c.t[i])
	}
	drawShares(c.r, c.weights, c.Concentration, c.counts)
	for k, lambda := range c.posterior {
		c.eta[k] = c.family.Conjugate.Draw(c.r, lambda, c.lambda2+c.counts[k])
	}
}

// assign draws each z in proportion to weightₖ exp(ηₖᵀt(x) − a(ηₖ)).
func (c *mixtureChain) assign() {
	base := make([]float64, c.Components)
	for k, eta := range c.eta {
		base[k] = math.Log(c.weights[k]) - c.family.A(eta)
	}
	for i, t := range c.t {
		for k, eta := range c.eta {
			c.scratch[k] = base[k] + floats.Dot(eta, t)
		}
		c.z[i] = drawLogIndex(c.r, c.scratch)
	}
}

// assignCollapsed draws each z in proportion to (concentration + nₖ) times the
// predictive density of x given the component's other observations (collapsed Gibbs sampling).
func (c *mixtureChain) assignCollapsed() {
	normalizer := c.family.Conjugate.LogNormalizer
	base, with := make([]float64, c.Components), make([]float64, c.family.Dim)
	move := func(k int, sign float64, t []float64) {
		floats.AddScaled(c.posterior[k], sign, t)
		c.counts[k] += sign
		if c.counts[k] == 0 {
			copy(c.posterior[k], c.lambda1) // discard accumulated rounding error, which could exceed a weak prior
		}
		base[k] = math.Log(c.Concentration+c.counts[k]) - normalizer(c.posterior[k], c.lambda2+c.counts[k])
	}
	for k := range base {
		move(k, 0, with)
	}
	for i, t := range c.t {
		move(c.z[i], -1, t)
		for k, lambda := range c.posterior {
			c.scratch[k] = base[k] + normalizer(floats.AddTo(with, lambda, t), c.lambda2+c.counts[k]+1)
		}
		c.z[i] = drawLogIndex(c.r, c.scratch)
		move(c.z[i], 1, t)
	}
}

func (c *mixtureChain) report(draw []float64) error {
	values, densities := make([][]float64, c.Components), draw[len(c.parameters)*c.Components:]
	clear(densities)
	for k, eta := range c.eta {
		component, err := c.Prior.Family().Natural(eta...)
		if err != nil {
			return fmt.Errorf("%w; centre and scale the data, or use a less extreme prior", err)
		}
		values[k] = append([]float64{c.weights[k]}, component.Parameters()...)
		c.scratch[k] = values[k][c.key]
		for i := range densities {
			densities[i] += c.weights[k] * component.Density(c.DensityAt[i*c.family.Size:][:c.family.Size]...)
		}
	}
	for place, k := range ranking(c.scratch) {
		for j, value := range values[k] {
			draw[j*c.Components+place] = value
		}
	}
	return nil
}
