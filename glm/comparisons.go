package glm

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/hypothesis"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/multiplicity"
)

// A Scale says how [Model.Margins] compares two averaged predictions.
type Scale string

// The scales. Ratios are tested, and their intervals made, on the log scale.
const (
	Difference Scale = "difference"
	Ratio      Scale = "ratio"      // a risk or rate ratio; a relative lift is this less one
	OddsRatio  Scale = "odds-ratio" // of two averaged probabilities
)

// An Adjustment allows for the number of comparisons in a family.
type Adjustment string

// The adjustments.
const (
	Unadjusted Adjustment = "none"
	// Holm has no intervals of its own, and so takes Bonferroni's, as emmeans does.
	Holm       Adjustment = "holm"
	Bonferroni Adjustment = "bonferroni"
	// Tukey refers all the pairs of one factor to the studentised range.
	Tukey Adjustment = "tukey"
)

// A comparison has the options that say what is averaged and compared.
type comparison struct {
	pairs  string
	scale  Scale
	adjust Adjustment
	by     []string
	fixed  []fixedValue
	trim   float64
}

type fixedValue struct {
	column string
	value  any
}

// Pairs has [Model.Margins] compare every pair of a variable's levels: the second with the first, the third with
// the first, and so on. Their tests take Holm's adjustment, unless [Adjust] chooses another.
func Pairs(variable string) Option {
	return newOption("Pairs", pairsKind, func(c *config) {
		c.require(variable != "", "Pairs needs the name of a variable")
		c.comparison.pairs = variable
	})
}

// OnScale has [Model.Margins] give ratios or odds ratios of the averaged predictions, in place of differences.
// The effect of a number is then the ratio for each unit, from the slope of the log of the average or of its odds.
func OnScale(scale Scale) Option {
	return newOption("OnScale", scaleKind, func(c *config) {
		c.require(slices.Contains([]Scale{Difference, Ratio, OddsRatio}, scale),
			"unknown scale %q: use difference, ratio or odds-ratio", string(scale))
		c.comparison.scale = scale
	})
}

// Adjust adjusts the p-values and intervals of [Model.Margins] for their number. A family is all the effects in
// one subgroup and, for classes, on one class.
func Adjust(method Adjustment) Option {
	return newOption("Adjust", adjustKind, func(c *config) {
		c.require(slices.Contains([]Adjustment{Unadjusted, Holm, Bonferroni, Tukey}, method),
			"unknown adjustment %q: use holm, bonferroni, tukey or none", string(method))
		c.comparison.adjust = method
	})
}

// By names a column of subgroups, which need not be in the model. [Model.Margins] takes one, and averages within
// each of its levels. [Model.Evaluate] takes any number, and sets actual against expected for each.
func By(columns ...string) Option {
	columns = slices.Clone(columns)
	return newOption("By", byKind, func(c *config) {
		c.require(len(columns) > 0 && !slices.Contains(columns, ""), "By needs the name of a column")
		c.comparison.by = append(c.comparison.by, columns...)
	})
}

// At gives a column one value in every row that [Model.Margins] or [Model.Grid] averages over, such as an
// exposure of 1. The value is a number, a boolean or a label.
func At(column string, value any) Option {
	return newOption("At", atKind, func(c *config) {
		again := slices.ContainsFunc(c.comparison.fixed, func(f fixedValue) bool { return f.column == column })
		c.require(!again, "At is given twice for %q; give one value, or use Over for several", column)
		c.comparison.fixed = append(c.comparison.fixed, fixedValue{column, value})
	})
}

func (s Scale) isRatio() bool { return s == Ratio || s == OddsRatio }

// transform returns the function of an average whose differences the scale compares, and two derivatives.
func (s Scale) transform(x float64) (value, slope, curvature float64) {
	switch s {
	case Ratio:
		return math.Log(x), 1 / x, -1 / (x * x)
	case OddsRatio:
		slope = 1 / (x * (1 - x))
		return math.Log(x / (1 - x)), slope, (2*x - 1) * slope * slope
	}
	return x, 1, 0
}

// contrast returns the difference between two transformed averages.
func (s Scale) contrast(level, reference marginal) marginal {
	to, toSlope, _ := s.transform(level.value)
	from, fromSlope, _ := s.transform(reference.value)
	gradient := level.gradient.Times(toSlope).Plus(-fromSlope, reference.gradient)
	return marginal{value: to - from, gradient: gradient, infinite: level.infinite - reference.infinite}
}

// slope returns the slope of a transformed average, given the average and its own slope.
func (s Scale) slope(average, slope marginal) marginal {
	value, first, second := s.transform(average.value)
	if math.IsNaN(value) {
		return marginal{value: value}
	}
	gradient := slope.gradient.Times(first).Plus(second*slope.value, average.gradient)
	return marginal{value: first * slope.value, gradient: gradient, infinite: slope.infinite}
}

// testFamily gives tests and intervals to a family of effects, which have only estimates and standard errors.
func (m *Model) testFamily(c *config, effects []*Effect) {
	statistics := lists.Map(effects, func(e *Effect) float64 { return e.Estimate / e.StdErr })
	p, fewest := make([]float64, len(effects)), m.reference()
	for i, e := range effects {
		p[i] = hypothesis.TwoSided(statistics[i], float64(m.referenceWith(e.DF)))
		if e.DF > 0 {
			fewest = min(fewest, reference(e.DF))
		}
	}
	tests := max(1, multiplicity.Tests(p))
	halfWidth := quantilesAt(1 - (1-c.level)/float64(tests))
	switch c.comparison.adjust {
	case Holm:
		p = multiplicity.Holm(p)
	case Bonferroni:
		p = multiplicity.Bonferroni(p)
	case Tukey:
		means := math.Ceil((1 + math.Sqrt(1+8*float64(tests))) / 2) // So many means have that many pairs.
		studentised := multiplicity.Range{Means: int(means), DF: float64(fewest)}
		common := studentised.HalfWidth(c.level)
		p, halfWidth = studentised.Tukey(statistics), func(reference) float64 { return common }
	default:
		halfWidth = quantilesAt(c.level)
	}
	for i, e := range effects {
		df, own := e.DF, m.referenceWith(e.DF)
		e.Coefficient = own.wald(e.Name, e.Estimate, e.StdErr, halfWidth(own))
		e.PValue, e.DF = p[i], df
		if c.comparison.scale.isRatio() {
			e.Coefficient = e.exponentiated()
		}
	}
}

// exponentiated returns the ratio whose log is the estimate. Its standard error is by the delta method.
func (c Coefficient) exponentiated() Coefficient {
	c.Estimate = math.Exp(c.Estimate)
	c.StdErr *= c.Estimate
	c.Lower, c.Upper = math.Exp(c.Lower), math.Exp(c.Upper)
	return c
}
