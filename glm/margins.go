package glm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
)

// An Effect is an average marginal effect: how much the mean changes with a
// variable, averaged over the training rows with their weights, frequencies and trials.
type Effect struct {
	// Coefficient has the estimate, its test and its interval. Its Name joins the fields below.
	Coefficient
	Variable string
	// Level is compared with Reference, as in the model. Both are empty for the slope of a number.
	// A column of 0 and 1 has no slope, and compares "1" with "0".
	Level, Reference string
	// Class is the class whose probability changes, in a multinomial or ordinal model.
	Class string
	// By is the subgroup over which it is averaged, if [By] was given.
	By string
}

// Margins is a table of effects.
type Margins struct {
	Effects []Effect
	// Skipped lists variables that have neither a slope nor a few levels, such as x in cut(x, 3).
	Skipped []string

	population population
	comparison comparison
	level      float64
}

// Variables limits [Model.Margins] to these variables.
func Variables(names ...string) Option {
	names = slices.Clone(names)
	return newOption("Variables", variablesKind, func(c *config) { c.variables = append(c.variables, names...) })
}

// ConfLevel sets the confidence level of the intervals of predictions, effects and bootstraps. The default is 0.95.
func ConfLevel(level float64) Option {
	return newOption("ConfLevel", confLevelKind, func(c *config) {
		c.require(checkLevel(level) == nil, "%w", checkLevel(level))
		c.level = level
	})
}

// Margins returns the average marginal effect of each variable on the scale of the response, through all transforms
// and interactions, as avg_slopes and avg_comparisons do in R's marginaleffects. The options [Pairs], [OnScale],
// [By], [At] and [Adjust] choose other comparisons.
func (m *Model) Margins(options ...Option) (*Margins, error) {
	m, c, err := m.configured("Margins", options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.requiresInputs(c.ctx, "a marginal effect"), m.settleComparison(&c)); err != nil {
		return nil, err
	}
	whole, err := m.population(&c, c.variables)
	if err != nil {
		return nil, err
	}
	groups := []population{whole}
	if by := c.comparison.by; by != nil {
		groups, err = whole.subgroups(c.ctx, by[0])
		if err != nil {
			return nil, err
		}
	}
	names := c.variables
	found := make([][]Effect, len(groups)*len(names))
	err = c.runTasks(len(found), func(k int) error {
		v, err := m.variable(c.ctx, names[k%len(names)])
		if err == nil {
			found[k], err = groups[k/len(names)].effectsOf(&c, v)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &Margins{Effects: slices.Concat(found...), population: whole, comparison: c.comparison, level: c.level}
	for k, name := range names {
		if found[k] == nil {
			result.Skipped = append(result.Skipped, name)
		}
	}
	families := map[[2]string][]*Effect{}
	for i, e := range result.Effects {
		key := [2]string{e.By, e.Class}
		families[key] = append(families[key], &result.Effects[i])
	}
	for _, effects := range families {
		m.testFamily(&c, effects)
	}
	return result, nil
}

// settleComparison checks the options of Margins against each other and the model, and fills in their defaults.
func (m *Model) settleComparison(c *config) error {
	chosen := &c.comparison
	chosen.scale = cmp.Or(chosen.scale, Difference)
	if chosen.pairs != "" {
		if err := c.refuse("Pairs already names the variable; leave it out", variablesKind); err != nil {
			return err
		}
		c.variables, chosen.adjust = []string{chosen.pairs}, cmp.Or(chosen.adjust, Holm)
	}
	chosen.adjust = cmp.Or(chosen.adjust, Unadjusted)
	if c.variables == nil {
		c.variables = slices.DeleteFunc(m.Variables(), func(name string) bool {
			return slices.ContainsFunc(chosen.fixed, func(f fixedValue) bool { return f.column == name })
		})
	}
	switch {
	case len(chosen.by) > 1:
		return errors.New("marginal effects take one column of subgroups; join the columns in a new one")
	case chosen.adjust == Tukey && chosen.pairs == "":
		return c.refuse("Tukey's method is for all the pairs of one factor; use Pairs (--pairs), or Holm's", adjustKind)
	case chosen.scale == OddsRatio && !m.supports(needsClasses) && m.family.Distribution().Upper != 1:
		return c.refuse("the mean of the "+m.family.Name()+" family is not a probability; use a ratio", scaleKind)
	case c.nameOf(adjustKind) != "" && chosen.adjust != Unadjusted:
		return m.requires("an adjustment of tests", needsCovariance)
	}
	return nil
}

// effect returns an effect with only its estimate and standard error, which for ratios are on the log scale.
func (p population) effect(c *config, v variable, level, reference string, output int, change marginal) Effect {
	e := Effect{Variable: v.Name, Level: level, Reference: reference, Class: p.model.outputs()[output]}
	e.Name, e.Estimate, e.StdErr = v.Name, change.value, p.model.stdErrOf(change)
	e.DF = p.model.contrastDF(change.gradient)
	switch {
	case level == "":
	case c.comparison.scale.isRatio():
		e.Name += " " + level + " / " + reference
	default:
		e.Name += " " + level + " - " + reference
	}
	if e.Class != "" {
		e.Name += ", on " + e.Class
	}
	for _, a := range p.within {
		e.By = a.label
		e.Name += ", where " + a.Name + " = " + a.label
	}
	return e
}

func (p population) effectsOf(c *config, v variable) ([]Effect, error) {
	switch {
	case c.comparison.pairs != "":
		return p.pairwise(c, v)
	case v.hasSlope():
		effects, err := p.slopeEffects(c, v)
		if err != nil {
			return nil, fmt.Errorf("the slope of %q: %w", v.Name, err)
		}
		return effects, nil
	}
	levels := v.levels()
	if len(levels) < 2 {
		return nil, nil
	}
	first, err := p.at(c.ctx, []variable{v}, levels[:1])
	if err != nil {
		return nil, err
	}
	effects := make([]Effect, (len(levels)-1)*len(first))
	return effects, p.atLevels(c, v, levels[1:], func(i int, at []marginal) {
		for k := range at {
			change := c.comparison.scale.contrast(at[k], first[k])
			effects[i*len(at)+k] = p.effect(c, v, levels[i+1].label, levels[0].label, k, change)
		}
	})
}

func (p population) atLevels(c *config, v variable, levels []setting, visit func(i int, at []marginal)) error {
	run := func(n int, task func(int) error) error { return parallel.Do(c.ctx, n, task) }
	return p.atEach(c.ctx, run, []variable{v}, crossed([][]setting{nil}, levels), visit)
}

func (p population) slopeEffects(c *config, v variable) (effects []Effect, err error) {
	slopes, err := p.slopes(c.ctx, v)
	if err != nil {
		return nil, err
	}
	if scale := c.comparison.scale; scale.isRatio() {
		averages, err := p.at(c.ctx, nil, nil)
		if err != nil {
			return nil, err
		}
		for k := range slopes {
			slopes[k] = scale.slope(averages[k], slopes[k])
		}
	}
	for k, slope := range slopes {
		effects = append(effects, p.effect(c, v, "", "", k, slope))
	}
	return effects, nil
}

// maxPairedLevels bounds a table whose length is the square of the levels.
const maxPairedLevels = 500

func (p population) pairwise(c *config, v variable) (effects []Effect, err error) {
	levels := v.levels()
	switch {
	case len(levels) < 2:
		return nil, fmt.Errorf("%q has no few values to compare in pairs; make it a factor in a column of its own, "+
			"or leave out Pairs (--pairs) for its slope", v.Name)
	case len(levels) > maxPairedLevels:
		return nil, fmt.Errorf("%q has %d levels, and all pairs are compared for up to %d; "+
			"leave out Pairs (--pairs) to compare each with the reference", v.Name, len(levels), maxPairedLevels)
	}
	averages := make([][]marginal, len(levels))
	if err := p.atLevels(c, v, levels, func(i int, at []marginal) { averages[i] = at }); err != nil {
		return nil, err
	}
	for i, reference := range levels {
		for j := i + 1; j < len(levels); j++ {
			for k := range averages[i] {
				change := c.comparison.scale.contrast(averages[j][k], averages[i][k])
				effects = append(effects, p.effect(c, v, levels[j].label, reference.label, k, change))
			}
		}
	}
	return effects, c.ctx.Err()
}

func (e *Margins) report() *display.Report {
	m, scale := e.population.model, e.comparison.scale
	title := map[Scale]string{Ratio: "Ratios of averaged predictions", OddsRatio: "Odds ratios of averaged predictions"}
	r := &display.Report{Above: []string{cmp.Or(title[scale], "Average marginal effects")}, Data: e.data}
	r.Above = append(r.Above, e.population.describeFixed()...)
	if m.est.Robust != "" {
		r.Above = append(r.Above, "Errors: "+m.est.Robust)
	}
	r.Above = append(r.Above, "")
	rows := e.coefficients()
	addCoefficients(r, rows, m.reference().letter(), e.level, scale.isRatio())
	if method := adjustmentNotes[e.comparison.adjust]; method != "" {
		if e.comparison.by != nil {
			method += ", within each subgroup"
		}
		r.Below = append(r.Below, "", "Adjusted for multiple comparisons: "+method+".")
	}
	if e.Skipped != nil {
		r.Below = append(r.Below, "",
			"With neither a slope nor a few levels, and so left out: "+
				display.Some(e.Skipped)+". Use a grid of predictions.")
	}
	if slices.ContainsFunc(rows, func(c Coefficient) bool { return math.IsNaN(c.StdErr) }) {
		r.Below = append(r.Below, "", "NA: the model cannot estimate this, or has no standard error for it.")
	}
	return r
}

var adjustmentNotes = map[Adjustment]string{
	Holm:       "Holm's p-values and Bonferroni's intervals",
	Bonferroni: "Bonferroni's p-values and intervals",
	Tukey:      "Tukey's p-values and intervals",
}

func (e *Margins) coefficients() []Coefficient {
	return lists.Map(e.Effects, func(effect Effect) Coefficient { return effect.Coefficient })
}

// data gives each part of an effect's name a column of its own.
func (e *Margins) data() *display.Report {
	r := new(display.Report)
	r.Labels("Variable", lists.Map(e.Effects, func(effect Effect) string { return effect.Variable }))
	r.Labels("Level", lists.Map(e.Effects, func(effect Effect) string { return effect.Level }))
	r.Labels("Reference", lists.Map(e.Effects, func(effect Effect) string { return effect.Reference }))
	if e.population.model.supports(needsClasses) {
		r.Labels("Class", lists.Map(e.Effects, func(effect Effect) string { return effect.Class }))
	}
	if e.comparison.by != nil {
		r.Labels("By", lists.Map(e.Effects, func(effect Effect) string { return effect.By }))
	}
	addEstimates(r, e.coefficients(), e.population.model.reference().letter(), e.level, false)
	return r
}

// String returns the effects as text.
func (e *Margins) String() string { return e.report().String() }

// HTML returns the effects as a fragment of HTML.
func (e *Margins) HTML() string { return e.report().HTML() }

// MarshalJSON writes the effects with every digit.
func (e *Margins) MarshalJSON() ([]byte, error) {
	return display.Object("effects", append([]Effect{}, e.Effects...), "level", e.level,
		"scale", e.comparison.scale, "adjust", e.comparison.adjust, "skipped", append([]string{}, e.Skipped...))
}

// MarshalJSON writes the effect's fields, with null for what does not exist.
func (e Effect) MarshalJSON() ([]byte, error) {
	names := []any{
		"variable", e.Variable, "level", orNull(e.Level), "reference", orNull(e.Reference),
		"class", orNull(e.Class), "by", orNull(e.By),
	}
	return display.Object(append(names, e.fields()...)...)
}
