package glm

import (
	"context"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
)

// maximumLikelihood is the default estimator. The others embed it, and replace the methods in which they differ.
type maximumLikelihood struct{}

func (maximumLikelihood) checkOptions(*config, family.Family) error { return nil }

func (maximumLikelihood) refusal(need) string { return "" }

func (maximumLikelihood) describe(*Model, *description) {}

func (maximumLikelihood) consistent(*estimate) bool { return true }

func (maximumLikelihood) formatVersion() int { return 1 }

func (maximumLikelihood) parameters(m *Model) float64 { return float64(m.Rank()) }

func (maximumLikelihood) problem(data design.Data, fam family.Family) fit.Problem {
	return fit.Problem{Data: data, Family: fam}
}

func (e maximumLikelihood) fit(
	ctx context.Context, f *modelFrame, data design.Data, fam family.Family, settings fit.Settings,
) (*Model, error) {
	return f.solve(ctx, e.problem(data, fam), settings)
}

// notMaximumLikelihood is the reason why a fit by another method has no likelihood-ratio statistics.
func notMaximumLikelihood(method string) string {
	return "the fit is not a maximum of the likelihood, but " + method + "; use Wald tests and intervals"
}
