package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/display"
)

// This file has the plain sentences that say what to conclude from each test and plot.

// significance returns the level of the tests that go with the report's intervals.
func (a *analysis) significance() float64 { return 1 - a.level }

func (a *analysis) coefficientsConclusion() string {
	_, _, ratios := a.summary.Intervals()
	switch {
	case !hasIntervals(a.summary.Coefficients()):
		return "The further an estimate lies from the dashed line, " +
			"the more its term moves the prediction for each unit."
	case ratios:
		return "A ratio whose bar does not cross the dashed line at 1 is evidence that its term matters, " +
			"with the other terms held fixed."
	}
	return "An estimate whose bar does not cross the dashed line at 0 is evidence that its term matters, " +
		"with the other terms held fixed."
}

func hasIntervals(coefficients []glm.Coefficient) bool {
	for _, c := range coefficients {
		if !math.IsNaN(c.Lower) || !math.IsNaN(c.Upper) {
			return true
		}
	}
	return false
}

func isREML(m *glm.Model) bool {
	variances, err := m.Variances()
	return err == nil && variances.REML
}

func measuresConclusion(explained, aic float64, reml bool) string {
	var sentences []string
	if !math.IsNaN(explained) {
		sentences = append(sentences, fmt.Sprintf("The terms account for %.0f%% of the deviance, "+
			"which is the lack of fit that a model with no terms leaves.", 100*explained))
	}
	if reml {
		sentences = append(sentences, "These come from REML, so they compare only between models with the same fixed "+
			"effects. To compare others, fit them by maximum likelihood (--ml).")
	} else if !math.IsNaN(aic) {
		sentences = append(sentences, "Of two models for the same rows, prefer the one with the lower AIC or BIC.")
	}
	return strings.Join(sentences, " ")
}

func (a *analysis) dispersionConclusion(test glm.Test) string {
	if !(test.PValue < a.significance()) {
		return "There is no evidence that the response varies more than the family allows."
	}
	remedy := "the negative binomial or quasipoisson family"
	if a.model.Family().IsBinomial() {
		remedy = "the quasibinomial family"
	}
	return "The response varies more than the family allows, so standard errors and p-values are too small " +
		"unless they are robust or clustered; " + remedy + " allows for it."
}

func (a *analysis) termsConclusion(table *glm.DevianceTable) string {
	var needed, unproven []string
	for _, term := range table.Terms {
		if term.PValue < a.significance() {
			needed = append(needed, term.Name)
		} else if !math.IsNaN(term.PValue) {
			unproven = append(unproven, term.Name)
		}
	}
	var findings []string
	if needed != nil {
		findings = append(findings, "evidence that the model needs "+display.Some(needed))
	}
	if unproven != nil {
		findings = append(findings, "too little evidence to tell whether it needs "+display.Some(unproven))
	}
	if findings == nil {
		return "No term can be tested."
	}
	return fmt.Sprintf("At the %.6g%% level, and given the other terms, there is %s.",
		100*a.significance(), strings.Join(findings, ", and "))
}

func collinearityConclusion(terms []glm.Inflation) string {
	const widened = 2 // A variance inflation of 4 or 5 is the usual warning.
	var collinear []string
	for _, term := range terms {
		if term.Scaled > widened {
			collinear = append(collinear, term.Term)
		}
	}
	if collinear == nil {
		return "No term's intervals are more than twice as wide, so the terms can be told apart."
	}
	return "The intervals of " + display.Some(collinear) + " are more than twice as wide, so their separate effects " +
		"are hard to tell apart; that is usual for an interaction, and does not harm the predictions."
}

const marginsConclusion = "Each estimate is how much the prediction changes, on average over the rows, with one more " +
	"unit of a number or with a change of level; an interval that leaves out 0 is evidence of an effect."

func aucConclusion(auc float64) string {
	return fmt.Sprintf("Of one success and one failure taken at random, the model gives the success the higher "+
		"probability %.0f%% of the time, where guessing gives 50%%.", 100*auc)
}

const calibrationConclusion = "The probabilities can be taken at face value if the bars of the calibration plot " +
	"cross its diagonal, apart from about one in twenty."

// panelConclusions say how to read each panel of the diagnostics, by its title.
var panelConclusions = []struct{ title, sentence string }{
	{"Residuals against fitted", "the trend should stay near 0, and a bend suggests a missing term or another link."},
	{"Normal Q-Q", "the dots should follow the dashed line, and a curve or steep ends suggest another family."},
	{"Scale and location", "the trend should be flat, and a slope means that the spread changes otherwise than " +
		"the family assumes."},
	{"Residuals against leverage", "a row beyond the dashed curves changes the estimates much by itself, " +
		"so check that it is right."},
}
