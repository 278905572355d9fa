package family

import (
	"fmt"
)

// The names of the parameters.
const (
	thetaName = "theta"
	powerName = "power"
)

// A Parameter is the negative binomial's θ or the Tweedie's power.
type Parameter struct {
	Name  string // "theta" or "power"; empty for a family that has neither
	Value float64
	// Estimated says that a fit estimates it. In a model's family, Value and StdErr are then the estimate.
	Estimated bool
	StdErr    float64
}

// Parameter returns the family's parameter.
func (f Family) Parameter() Parameter { return f.parameter }

// WithParameter returns the family with another value of its parameter.
func (f Family) WithParameter(p Parameter) Family {
	switch {
	case f.dist == nil:
	case p.Name != f.parameter.Name || p.Name == "":
		f.err = fmt.Errorf("the %s family has no %s", f.Name(), p.Name)
	case p.Name == thetaName && f.parts.Dispersion: // Its predictor gives θ, which may be 0, or NaN if it varies.
	case p.Name == thetaName && !(p.Value > 0):
		f.err = fmt.Errorf("theta is %v; it must be above 0", p.Value)
	case p.Name == thetaName:
		f.dist = negativeBinomial(p.Value)
	case !(p.Value > 1 && p.Value <= maxPower):
		f.err = fmt.Errorf("the Tweedie power is %v; it must be above 1 and at most %d: "+
			"for 1, use the quasipoisson family", p.Value, maxPower)
	default:
		f.dist = tweedie(p.Value)
	}
	f.parameter = p
	return f.WithLink(f.link)
}

// Known returns the family with its parameter, if it has one, fixed at its present value.
func (f Family) Known() Family {
	f.parameter.Estimated, f.parameter.StdErr = false, 0
	return f
}
