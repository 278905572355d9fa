package fit

import (
	"math"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/solver"
)

// oneMean is the kind of a GLM proper, in which each row has one linear predictor and one mean.
type oneMean struct {
	*driver
	familyParameter outer.FamilyParameter // nil if there is none to estimate

	// lastPath is the latest of the barrier method. Its coefficients are those of the matrix lastPathOn.
	lastPath   barrierPath
	lastPathOn *design.Matrix
}

// glm returns the response at the present value of the family's parameter.
func (m *oneMean) glm() *likelihood.GLM { return m.Response.(*likelihood.GLM) }

func (m *oneMean) response() (likelihood.Response, error) {
	data, fam := &m.problem.Data, m.problem.Family
	mean, err := likelihood.MeanResponse(m.ctx, data, fam)
	if err != nil {
		return nil, err
	}
	if m.problem.Penalty != nil && data.X.Intercept {
		// The intercept has no prior, so nothing keeps it finite if every response is on one bound.
		least, most, err := data.ResponseRange(m.ctx)
		if err != nil {
			return nil, err
		}
		if lo, hi := fam.Means(); most <= lo || least >= hi {
			return nil, new(separation.Error)
		}
	}
	return likelihood.NewGLM(fam, mean), nil
}

func (m *oneMean) defaultMethod() solver.Method {
	if fam := m.problem.Family; fam.IsCanonical() && !fam.Parameter().Estimated {
		return solver.IRLS
	}
	return solver.Newton
}

func (m *oneMean) starts() []start { return []start{m.fromResponses, m.fromConstant} }

func (m *oneMean) parameters() ([]outer.Parameter, error) {
	var parameters []outer.Parameter
	if m.Penalty != nil && m.glm().Pearson {
		dispersion, err := outer.PriorDispersion(m.ctx, m.Likelihood)
		if err != nil {
			return nil, err
		}
		parameters = append(parameters, dispersion)
	}
	m.familyParameter = outer.OfFamily(m.problem.Family)
	if m.familyParameter != nil {
		parameters = append(parameters, m.familyParameter)
	}
	return parameters, nil
}

func (m *oneMean) finish(at *solver.Point, s *Solution) error {
	s.Family = outer.WithStdErr(m.glm().Family, m.familyParameter)
	s.dispersion = outer.DispersionOf(m.familyParameter)
	if m.digitsAtRisk(at, s) {
		return m.refine(at, s)
	}
	return nil
}

func (m *oneMean) onOneSideOfPole() likelihood.Response {
	g := *m.glm()
	mean, _ := link.MeanAt(g.Family.Link(), 0)
	switch {
	case !math.IsInf(mean, 0):
	case g.Typical > 0:
		g.Lower = 0
	default:
		g.Upper = 0
	}
	return &g
}

// rebase orthogonalises the columns under the weights of IRLS, and resumes from the same η in the new basis.
func (m *oneMean) rebase(at *solver.Point) error {
	weights := func(part *design.Matrix) ([]float64, error) { return part.Data().Weights, nil }
	m.resume = nil
	if at != nil {
		rowsOf := m.workingRows(at.Beta)
		m.resume = m.fromEta(rowsOf)
		weights = func(part *design.Matrix) ([]float64, error) {
			rows, err := rowsOf(part)
			return rows.weights, err
		}
	}
	x, err := m.X.Orthogonalise(m.ctx, m.skip, weights)
	if err == nil {
		m.setMatrix(x)
	}
	return err
}

// workingRows gives η and the weights of IRLS at a β of the present basis, even after the basis has changed.
func (m *oneMean) workingRows(beta []float64) func(*design.Matrix) (weightedEta, error) {
	fam := m.glm().Family
	return likelihood.PerPart(m.Likelihood, func(part likelihood.Likelihood) (weightedEta, error) {
		eta, err := part.Eta(m.ctx, beta)
		data := part.X.Data()
		var terms family.Terms
		fam.Evaluate(&terms, data.Y, eta, family.Extras{})
		weights := make([]float64, len(eta))
		part.X.EachRow(func(row int) { weights[row] = data.Weight(row) * terms.Expected[row] })
		return weightedEta{eta, weights}, err
	})
}
