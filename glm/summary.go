package glm

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
)

// A Summary is a model's results for reading: as text, as HTML and as JSON.
type Summary struct {
	model *Model
	// described is the model's description, which is made on first use and must not be changed.
	described    func() *description
	coefficients []Coefficient
	level        float64
	intervals    string // how they were made, if the table shows them
	ratios       string // what they are called, if the estimates are exponentiated
}

// Summary returns the summary that an R user expects.
func (m *Model) Summary() *Summary {
	described := sync.OnceValue(m.describe)
	return &Summary{model: m, described: described, coefficients: m.Coefficients(), level: DefaultLevel}
}

// String returns the summary as text.
func (m *Model) String() string { return m.Summary().String() }

// HTML returns the summary as a fragment of HTML, which notebooks show by themselves.
func (m *Model) HTML() string { return m.Summary().HTML() }

// WithConfInt returns a summary that shows Wald intervals at a level such as 0.95.
// With a covariance option, its standard errors and tests are of that kind too.
func (s *Summary) WithConfInt(level float64, options ...Option) (*Summary, error) {
	m, _, err := s.model.configured("WithConfInt", options)
	if err != nil {
		return nil, err
	}
	intervals, err := m.ConfInt(level)
	if err != nil {
		return nil, err
	}
	shown := m.Summary().withIntervals("Wald", level, intervals)
	if s.ratios != "" {
		return shown.Ratios()
	}
	return shown, nil
}

// WithProfile returns a summary that shows the intervals of [Model.ProfileConfInt], and of
// [Model.ProfileVariances] for a mixed model.
func (s *Summary) WithProfile(level float64, options ...Option) (*Summary, error) {
	if _, err := configure("WithProfile", options); err != nil {
		return nil, err
	}
	intervals, err := s.model.ProfileConfInt(level, options...)
	if err != nil {
		return nil, err
	}
	shown := s.withIntervals("profile", level, intervals)
	shown.model, err = s.model.withProfiledVariances(level, options)
	if err != nil {
		return nil, err
	}
	shown.described = sync.OnceValue(shown.model.describe)
	return shown, nil
}

// Ratios returns a summary with the estimates and their intervals exponentiated:
// odds ratios under the logit link, and risk or rate ratios under the log.
// Standard errors follow by the delta method, and the tests stay as they are.
func (s *Summary) Ratios() (*Summary, error) {
	shown, fam := s.withIntervals(cmp.Or(s.intervals, "Wald"), s.level, nil), s.model.family
	switch name := fam.Link().Name(); {
	case s.ratios != "":
		return s, nil
	case name == "logit":
		shown.ratios = "odds ratios"
	case name == "log" && fam.IsBinomial():
		shown.ratios = "risk ratios"
	case name == "log":
		shown.ratios = "ratios of rates or means"
	default:
		return nil, notApplicable("exponentiating",
			"under the "+name+" link the coefficients are not logs of ratios; "+
				"use the log or logit link, or marginal effects")
	}
	for j, c := range shown.coefficients {
		shown.coefficients[j] = c.exponentiated()
	}
	return shown, nil
}

// Intervals describes the table's intervals: "Wald" or "profile", their level, and whether they are for ratios.
func (s *Summary) Intervals() (kind string, level float64, ratios bool) {
	return cmp.Or(s.intervals, "Wald"), s.level, s.ratios != ""
}

// Coefficients returns the summary's table.
func (s *Summary) Coefficients() []Coefficient {
	return slices.Clone(s.coefficients[:len(s.coefficients)-s.described().unlisted])
}

func (s *Summary) withIntervals(kind string, level float64, intervals []Interval) *Summary {
	shown := *s
	shown.coefficients, shown.level, shown.intervals = slices.Clone(s.coefficients), level, kind
	for j, interval := range intervals {
		if s.ratios != "" {
			interval = Interval{math.Exp(interval.Lower), math.Exp(interval.Upper)}
		}
		shown.coefficients[j].Lower, shown.coefficients[j].Upper = interval.Lower, interval.Upper
	}
	return &shown
}

// String returns the summary as text.
func (s *Summary) String() string { return s.report().String() }

// HTML returns the summary as a fragment of HTML.
func (s *Summary) HTML() string { return s.report().HTML() }

func (s *Summary) report() *display.Report {
	m, d := s.model, s.described()
	r := &display.Report{Above: []string{"Formula: " + m.Formula(), "Family:  " + m.family.String() + d.response}}
	if d.method != "" {
		r.Above = append(r.Above, "Method:  "+d.method)
	}
	if m.est.Robust != "" {
		r.Above = append(r.Above, "Errors:  "+m.est.Robust)
	}
	heading := "Coefficients:"
	if s.ratios != "" {
		heading = "Coefficients, as " + s.ratios + ":"
	}
	if s.intervals != "" {
		heading = fmt.Sprintf("%s, with %s intervals:", strings.TrimSuffix(heading, ":"), s.intervals)
	}
	if n := len(m.est.Aliased); n > 0 {
		heading += fmt.Sprintf(" (%d not defined because of singularities)", n)
	}
	r.Above = append(r.Above, "", heading)
	level := 0.0
	if s.intervals != "" {
		level = s.level
	}
	if m.est.Covariance == nil {
		r.Labels("", m.Names())
		r.Numbers("Estimate", lists.Map(s.coefficients, func(c Coefficient) float64 { return c.Estimate }))
	} else {
		addCoefficients(r, s.Coefficients(), m.reference().letter(), level, s.ratios != "")
	}
	r.Below = append(r.Below, d.lines...)
	whole := r
	for _, table := range d.tables { // The rest of the text goes below the last table.
		r = new(*table)
		whole.More = append(whole.More, r)
	}

	fit := d.fit
	if fit == nil {
		fit = m.devianceLines()
	}
	r.Below = slices.Concat(r.Below, []string{""}, fit)
	if n := m.NumDropped(); n > 0 {
		where := ""
		if m.est.Incomplete != nil {
			where = " in " + display.Some(m.est.Incomplete)
		}
		r.Below = append(r.Below, fmt.Sprintf("  (%s deleted due to missingness%s)",
			display.Count(n, "observation"), where))
	}
	r.Below = append(r.Below, "AIC: "+display.Short(m.AIC(), 5), "",
		fmt.Sprintf("Number of iterations: %d (%s)", len(m.est.History), m.Solver()))
	for _, note := range m.notes(d) {
		r.Below = append(r.Below, "", "Note: "+note)
	}
	return whole.Divided(d.headings)
}

// devianceLines are R's lines on the dispersion and the deviances.
func (m *Model) devianceLines() []string {
	null, residual := display.Short(m.NullDeviance(), 5), display.Short(m.Deviance(), 5)
	width, dfWidth := max(len(null), len(residual)), len(fmt.Sprint(m.DFNull()))
	return []string{
		fmt.Sprintf("(Dispersion parameter for %s family taken to be %s)",
			m.family.Name(), display.Short(m.Dispersion(), 7)),
		"",
		fmt.Sprintf("    Null deviance: %*s  on %*d  degrees of freedom", width, null, dfWidth, m.DFNull()),
		fmt.Sprintf("Residual deviance: %*s  on %*d  degrees of freedom", width, residual, dfWidth, m.DFResidual()),
	}
}

// MarshalJSON writes the summary with every digit. To save a model, use [Model.Save].
func (s *Summary) MarshalJSON() ([]byte, error) {
	m := s.model
	estimates := map[string]float64{"theta": math.NaN(), "power": math.NaN()}
	stdErrs := maps.Clone(estimates)
	p := m.family.Parameter()
	estimates[p.Name] = p.Value
	if p.Estimated {
		stdErrs[p.Name] = p.StdErr
	}
	fields := []any{
		"formula", m.Formula(), "family", m.family.Name(), "link", m.family.Link().Name(),
		"coefficients", s.Coefficients(), "level", s.level,
		"deviance", m.Deviance(), "null_deviance", m.NullDeviance(), "df_residual", m.DFResidual(),
		"df_null", m.DFNull(),
		"dispersion", m.Dispersion(), "log_likelihood", m.LogLikelihood(), "aic", m.AIC(), "bic", m.BIC(),
		"n_obs", m.NumObs(), "n_dropped", m.NumDropped(),
		"theta", estimates["theta"], "theta_std_error", stdErrs["theta"],
		"power", estimates["power"], "power_std_error", stdErrs["power"],
		"covariance", cmp.Or(m.est.Robust, "model"), "intervals", cmp.Or(s.intervals, "Wald"),
		"exponentiated", s.ratios != "",
		"solver", m.Solver(), "iterations", len(m.est.History), "passes", m.Passes(),
		"notes", append([]string{}, m.notes(s.described())...),
	}
	return display.Object(append(fields, s.described().fields...)...)
}
