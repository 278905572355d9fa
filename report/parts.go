package report

import (
	"errors"
	"math"
	"strings"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/plots"
)

// parts are the sections in their order. One that writes nothing is left out.
var parts = []struct {
	title string
	write func(*analysis, *section)
}{
	{"Summary", (*analysis).coefficients},
	{"Smooth terms", (*analysis).smooths},
	{"Random effects", (*analysis).randomEffects},
	{"Measures of fit", (*analysis).measures},
	{"Tests of terms", (*analysis).tests},
	{"Collinearity", (*analysis).collinearity},
	{"Marginal effects", (*analysis).margins},
	{"Predictions", (*analysis).predictions},
	{"Classification", (*analysis).classification},
	{"Counts", (*analysis).counts},
	{"Diagnostics", (*analysis).diagnostics},
}

func (a *analysis) coefficients(s *section) {
	s.table(a.summary, nil)
	if s.figure(plots.Coefficients(a.summary)) {
		s.conclusion("%s", a.coefficientsConclusion())
	}
}

func (a *analysis) smooths(s *section) {
	figure, err := plots.Smooths(a.model, a.level)
	if s.skipped(err) {
		return
	}
	s.figure(figure, nil)
	s.conclusion("A curve shows how its variable moves the prediction with the other terms held fixed; " +
		"if a flat line fits inside its band, there is little evidence of an effect.")
	s.remark("Each is drawn on the scale of the link. Bands are %.6g%% intervals, "+
		"and a surface is left blank far from the data.", 100*a.level)
}

func (a *analysis) randomEffects(s *section) {
	figure, err := plots.RandomEffects(a.model, a.level)
	if s.skipped(err) {
		return
	}
	s.figure(figure, nil)
	s.conclusion("A group whose bar does not cross 0 differs from the typical group by more than the terms explain.")
	s.remark("Each mode is how far a group is predicted to lie from the fixed effects, on the scale of the link. "+
		"Its %.6g%% interval takes the parameters as known.", 100*a.level)
}

func (a *analysis) measures(s *section) {
	var names, values []string
	add := func(name string, value float64, decimals int) {
		if !math.IsNaN(value) {
			names = append(names, name)
			values = append(values, display.Fixed(value, decimals))
		}
	}
	m, r2 := a.model, a.model.PseudoR2()
	add("Share of the deviance explained", r2.Deviance, 4)
	add("McFadden's R²", r2.McFadden, 4)
	add("Cox and Snell's R²", r2.CoxSnell, 4)
	add("Nagelkerke's R²", r2.Nagelkerke, 4)
	add("Log-likelihood", m.LogLikelihood(), 2)
	add("AIC", m.AIC(), 2)
	add("BIC", m.BIC(), 2)
	if roc, err := m.ROC(); err == nil {
		add("Area under the ROC curve (AUC)", roc.AUC, 4)
	}
	if names != nil {
		r := new(display.Report)
		r.Labels("Measure", names)
		r.Cells("Value", values)
		s.table(r, nil)
		s.conclusion("%s", measuresConclusion(r2.Deviance, m.AIC(), isREML(m)))
	}
	test, err := m.OverdispersionTest()
	if s.skipped(err) {
		return
	}
	s.table(test, nil)
	s.conclusion("%s", a.dispersionConclusion(test))
}

func (a *analysis) tests(s *section) {
	// A refit's passes also form the information, whose cost grows with the square of the columns.
	n := len(a.model.Variables())
	passesPerRefit := 3 + n/20
	if n*passesPerRefit > a.size.passes {
		s.remark("Not shown: a fit without each term would take long. Use glm anova --type drop, or Model.DropOne.")
	} else if n > 0 {
		table, err := a.model.DropOne(a.options(glm.WorkProgress(a.advance))...)
		if s.table(table, err) {
			s.conclusion("%s", a.termsConclusion(table))
		}
	}
}

func (a *analysis) collinearity(s *section) {
	const maxCoefficients = 500 // the time is their cube
	if n := a.model.Rank(); n > maxCoefficients {
		s.remark("Not shown: variance inflation would take long with %d coefficients. Use Model.VIF.", n)
		return
	}
	terms, err := a.model.VIF()
	if s.skipped(err) {
		return
	}
	r := &display.Report{Above: []string{"Variance inflation. The last column is about how many times wider " +
		"a term's intervals are because of its correlation with the other terms."}}
	r.Labels("", lists.Map(terms, func(t glm.Inflation) string { return t.Term }))
	r.Cells("Df", lists.Map(terms, func(t glm.Inflation) string { return display.Fixed(float64(t.DF), 0) }))
	r.Numbers("GVIF", lists.Map(terms, func(t glm.Inflation) float64 { return t.GVIF }))
	r.Numbers("GVIF^(1/(2·Df))", lists.Map(terms, func(t glm.Inflation) float64 { return t.Scaled }))
	s.table(r, nil)
	s.conclusion("%s", collinearityConclusion(terms))
}

func (a *analysis) margins(s *section) {
	const passesPerSlope = 2
	taken, left := a.size.afford(a.model.Variables(), passesPerSlope, maxTableRows)
	if taken != nil {
		options := a.options(glm.Variables(taken...), glm.ConfLevel(a.level), glm.WorkProgress(a.advance))
		if s.table(a.model.Margins(options...)) {
			s.conclusion(marginsConclusion)
		}
	}
	if left != nil {
		s.remark("Left out for time or length: %s. Use glm margins, or Model.Margins.", display.Some(left))
	}
}

func (a *analysis) predictions(s *section) {
	const passesPerCurve, maxPlots = 40, 8 // 25 points, and the search for the range
	const trimmed = 0.01                   // of the rows at each end, so that a few outliers do not stretch a curve
	taken, left := a.size.afford(a.model.Variables(), passesPerCurve, maxPlots)
	for i, name := range taken {
		grid, err := a.model.Grid(a.options(glm.Over(name), glm.Trim(trimmed), glm.ConfLevel(a.level))...)
		if errors.Is(err, glm.ErrNotApplicable) { // A factor has no range to trim.
			grid, err = a.model.Grid(a.options(glm.Over(name), glm.ConfLevel(a.level))...)
		}
		if s.failed(err) && (errors.Is(err, glm.ErrNoRows) || a.ctx.Err() != nil) {
			return
		}
		a.advance(i+1, len(taken))
		if err == nil {
			s.figure(plots.Effect(grid))
		}
	}
	if taken != nil {
		s.conclusion("Each plot shows the average prediction if every row had that value, so a flat one means " +
			"little effect, and a wide band or bar means that the data say little there.")
		s.remark("Bands and bars are %.6g%% intervals, where the model has them. A curve leaves out about 1%% of the "+
			"rows at each end, and the marks under it show where the data lie.", 100*a.level)
	}
	if left != nil {
		s.remark("Left out for time or length: %s. Use glm margins --over, or Model.Grid.", display.Some(left))
	}
}

func (a *analysis) classification(s *section) {
	roc, err := a.model.ROC()
	if s.skipped(err) {
		return
	}
	s.figure(plots.ROC(a.model))
	s.figure(plots.Calibration(a.model))
	s.conclusion("%s", aucConclusion(roc.AUC))
	s.conclusion(calibrationConclusion)
	s.remark("Both use the rows that were fitted, so new rows will tend to do worse.")
}

func (a *analysis) diagnostics(s *section) {
	figure, err := plots.Diagnostics(a.model)
	if !s.figure(figure, err) {
		return
	}
	for _, panel := range panelConclusions {
		if strings.Contains(figure.String(), panel.title) {
			s.conclusion("%s: %s", panel.title, panel.sentence)
		}
	}
	if dist := a.model.Family().Distribution(); dist.Closed && dist.Law == nil {
		s.remark("This family has no distribution, and so no quantile residuals. " +
			"With small counts, the Q-Q plot of its deviance residuals bends even if the model is right.")
	}
	s.remark("The numbers are rows of the data, counted from 1. The orange line is a smooth trend, and a darker dot " +
		"stands for more rows. Counts and yes-or-no responses always form stripes, which are no fault.")
}
