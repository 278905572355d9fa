package glm

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
)

// An AbsorbedEffect has the effect of each level of one absorbed factor, on the scale of the link.
type AbsorbedEffect struct {
	Name   string
	Levels []string
	// Effects is ±Inf for a level whose responses all lie on one bound, and NaN for one that separation leaves
	// undetermined.
	Effects []float64
}

// AbsorbedEffects lists the effects of the factors after the bar of y ~ x | a + b. A row's linear predictor is the sum
// of its effects and its slopes' terms.
//
// With several factors, only such sums are determined. Each factor but the first is shifted so that its first finite
// level is zero. Levels that no chain of rows connects cannot be compared.
func (m *Model) AbsorbedEffects() (AbsorbedEffects, error) {
	groupings := m.absorbedGroupings()
	if len(groupings) == 0 {
		return nil, notApplicable("AbsorbedEffects",
			"the formula absorbs none; write them after a bar, as in y ~ x | a + b")
	}
	if err := m.requires("AbsorbedEffects", needsMean); err != nil {
		return nil, err
	}
	rest := m.allCoef()[m.reported()+1:]
	constant := m.est.Coef[m.reported()]
	effects := make(AbsorbedEffects, len(groupings))
	for k, g := range groupings {
		effects[k] = AbsorbedEffect{g.Label, slices.Clone(g.Levels), rest[:len(g.Levels):len(g.Levels)]}
		rest = rest[len(g.Levels):]
		if first := slices.IndexFunc(effects[k].Effects, isFinite); k > 0 && first >= 0 {
			shift := effects[k].Effects[first]
			floats.AddConst(-shift, effects[k].Effects)
			constant += shift
		}
	}
	floats.AddConst(constant, effects[0].Effects)
	return effects, nil
}

// AbsorbedEffects are those of each absorbed factor, in the order of the formula.
type AbsorbedEffects []AbsorbedEffect

func (a AbsorbedEffects) report() *display.Report {
	var names, levels []string
	var effects []float64
	for _, factor := range a {
		names = append(names, slices.Repeat([]string{factor.Name}, len(factor.Levels))...)
		levels = append(levels, factor.Levels...)
		effects = append(effects, factor.Effects...)
	}
	r := new(display.Report)
	r.Labels("factor", names)
	r.Labels("level", levels)
	r.Numbers("effect", effects)
	return r
}

// String returns a line for each level.
func (a AbsorbedEffects) String() string { return a.report().String() }

// HTML returns the effects as a fragment of HTML.
func (a AbsorbedEffects) HTML() string { return a.report().HTML() }

// MarshalJSON writes an effect that is not finite as a model's summary does.
func (a AbsorbedEffect) MarshalJSON() ([]byte, error) {
	effects := lists.Map(a.Effects, func(effect float64) display.Number { return display.Number(effect) })
	return display.Object("name", a.Name, "levels", a.Levels, "effects", effects)
}
