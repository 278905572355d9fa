package mixed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
)

// moments has what the fit without random effects says of each level of each effect, at a dispersion of one.
type moments struct {
	scores, information [][]float64 // by effect and level
	pearson             float64
	meanWeight, meanEta float64 // the latter is the mean of |η|
}

func (m *model) moments(ctx context.Context) (*moments, error) {
	s := new(moments)
	for _, e := range m.effects {
		s.scores = append(s.scores, make([]float64, e.term.Levels+1))
		s.information = append(s.information, make([]float64, e.term.Levels+1))
	}
	r := newResponse(m.plain.Family, 1)
	sum, err := m.sum(ctx, nil, 3, func(w *worker, sum []float64) (err error) {
		t := w.newTerms()
		t.eta, err = w.fixedPart(m.start)
		r.evaluate(w.part, t, false)
		for i, weight := range t.weight {
			if weight > 0 {
				sum[0] += t.score[i] * t.score[i] / weight
			}
		}
		sum[1], sum[2] = floats.Sum(t.weight), floats.Norm(t.eta, 1)
		scores, gram := w.zProducts(t.score), w.gram(t.weight)
		for a, e := range w.effects {
			for j, level := range w.levels[e.factor] {
				s.scores[a][level], s.information[a][level] = w.of(scores, a)[j], gram[a][a][j]
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.pearson, s.meanWeight, s.meanEta = sum[0], sum[1]/m.observations, sum[2]/float64(len(m.rows))
	return s, nil
}

// withinDispersion estimates the dispersion from what the groups' own means do not explain.
func (s *moments) withinDispersion(observations float64) float64 {
	squares, df, alone := s.pearson, observations, s.pearson/observations
	for a, scores := range s.scores {
		explained, levels := 0.0, 0.0
		for level, score := range scores {
			if s.information[a][level] > 0 {
				explained += score * score / s.information[a][level]
				levels++
			}
		}
		squares, df = squares-explained, df-levels
		if within := (s.pearson - explained) / (observations - levels); within > 0 {
			alone = min(alone, within)
		}
	}
	// Nested factors explain the same variation twice, which makes the joint estimate far too small.
	const farSmaller = 10
	if together := squares / df; df > 0 && together > alone/farSmaller {
		return min(together, alone)
	}
	return alone
}

// variance estimates the variance of one effect from its levels' own estimates, as a meta-analysis does
// (Paule and Mandel 1982).
func (s *moments) variance(effect int, dispersion float64) (variance float64) {
	const rounds = 4
	for range rounds {
		sum, total := 0.0, 0.0
		for level, information := range s.information[effect] {
			score, spread := s.scores[effect][level], variance*information+dispersion
			sum += (score*score - dispersion*information) / (spread * spread)
			total += information * information / (spread * spread)
		}
		variance = max(sum/total, 0)
	}
	return variance
}

// startingPoint returns parameters from the method of moments, and sets the model's unit.
func (m *model) startingPoint(ctx context.Context) ([]float64, error) {
	// A start near zero would be near a saddle point, and a large one under a link is a fault of the linearisation.
	const leastErrors, mostUnits = 0.3, 1.5
	// The random effects will explain part of the overdispersion, so 1/√θ starts at a share of that in the plain fit.
	const overdispersionShare, leastOverdispersion = 0.7, 0.2
	if m.plain.Boundary != nil && m.problem.Data.X.Intercept {
		const shrinkage = 0.9 // Smaller centred slopes take every mean off the boundary.
		vec.Scale(m.start[1:], m.start[1:], shrinkage)
	}
	s, err := m.moments(ctx)
	if err != nil {
		return nil, err
	}
	x, dispersion := make([]float64, m.betaAt()), 1.0
	m.unit = m.unitOf(s)
	if !m.problem.Family.Distribution().FixedDispersion {
		dispersion = s.withinDispersion(m.observations)
		x[m.nuisanceAt()] = math.Log(dispersion)
	} else if m.nuisance != nil {
		theta := m.plain.Family.Parameter().Value
		x[m.nuisanceAt()] = max(overdispersionShare/math.Sqrt(theta), leastOverdispersion)
	}
	for k, at := range m.elements {
		if a := at[0]; a == at[1] {
			stdErr := math.Sqrt(dispersion * float64(m.effects[a].term.Levels) / floats.Sum(s.information[a]))
			x[k] = min(max(math.Sqrt(s.variance(a, dispersion)), leastErrors*stdErr), mostUnits*m.unit)
		}
	}
	scale := m.criterion.scaleAt(x)
	m.unit /= scale
	vec.Scale(x[:len(m.elements)], x, 1/scale)
	x = append(x, m.criterion.startingBeta()...)
	return x, m.moveInside(ctx, x)
}

// moveInside shrinks Λ until the modes give every row a valid mean. That matters only under a bounded link.
func (m *model) moveInside(ctx context.Context, x []float64) error {
	const shrinkage, tries = 0.25, 8
	for try := 0; try < tries && m.problem.isBounded(); try++ {
		at, err := m.criterion.Evaluate(ctx, x)
		if err != nil || !math.IsInf(at.Value, 1) {
			return err
		}
		vec.Scale(x[:len(m.elements)], x, shrinkage)
	}
	return nil
}

// unitOf is one for a link without units, and otherwise the spread of the response on the scale of η.
func (m *model) unitOf(s *moments) float64 {
	const boundedShare = 0.3 // of a typical η, which keeps most effects within its range
	fam := m.problem.Family
	if !isPower(fam.Link()) {
		return 1
	}
	spread := math.Sqrt(s.pearson / m.observations / s.meanWeight)
	if fam.Name() == family.Gaussian().Name() {
		return spread
	}
	return min(spread, boundedShare*s.meanEta)
}

// otherStarts returns starts from which a search may reach a higher maximum than one at which some standard
// deviations are small beside their errors. The likelihood of few groups can have a maximum at zero and another
// inside, one for each sign of a correlation, or one for each of two terms that could explain the same variation.
func (m *model) otherStarts(first []float64, weak []int) (starts [][]float64) {
	const large, small, fewLevels = 2, 0.1, 200
	scaled := func(factor func(k int) float64) []float64 {
		x := slices.Clone(first)
		for k := range m.elements {
			if m.isRoot(k) {
				x[k] = factor(k)
			}
		}
		return x
	}
	starts = append(starts, scaled(func(int) float64 { return large * m.unit }))
	levels := lists.Map(weak, func(k int) int { return m.effects[m.elements[k][0]].term.Levels })
	if slices.Min(levels) > fewLevels {
		return starts
	}
	starts = append(starts, scaled(func(k int) float64 { return small * first[k] }))
	for j := range m.elements {
		switch {
		case len(m.elements) == 1 || len(starts) > 2*maxEffects:
		case m.isRoot(j):
			x := scaled(func(k int) float64 { return small * first[k] })
			x[j] = m.unit
			starts = append(starts, x)
		default:
			for _, sign := range []float64{-1, 1} {
				x := scaled(func(int) float64 { return m.unit })
				x[j] = sign * m.unit
				x[slices.Index(m.elements, [2]int{m.elements[j][0], m.elements[j][0]})] *= small
				starts = append(starts, x)
			}
		}
	}
	return starts
}
