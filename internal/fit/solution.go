package fit

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/separation"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/solver"
)

// A Solution is the answer to a [Problem]. It is safe for concurrent use.
type Solution struct {
	// Coef has a finite value for each raw coefficient, and zero for one that was left out.
	Coef []float64
	// Covariance is the inverse of the information of the working coefficients, which Basis describes.
	Covariance *linalg.Covariance
	Basis      design.Basis
	// X is the model matrix in its final basis, without the separated rows.
	X *design.Matrix
	// Family has the estimate of its parameter, if there is one.
	Family family.Family

	// Deviance + Penalty is what the fit minimised.
	Deviance, Penalty, Pearson float64
	// Rank counts the coefficients that were estimated, each less the share that a prior decides.
	Rank float64

	// Redundancy is that of the absorbed levels in all rows, the separated ones too.
	Redundancy linalg.Redundancy

	// Unique says that the objective is known to have no other local maximum.
	Unique bool

	// LeftOut marks the coefficients that were not estimated: dropped, aliased, or undetermined under separation.
	LeftOut []bool

	Aliases    []design.Alias     // of X's columns
	Separation *separation.Result // nil if there is none
	Boundary   *Boundary          // nil for a maximum inside the valid means
	// AtLimits counts the observations of a two-part model in which each margin is -Inf, and +Inf.
	AtLimits [likelihood.PartialMargins][2]int

	Method  solver.Method
	History []solver.Iteration
	Passes  int

	dispersion float64 // see [outer.DispersionOf]

	// The last pass was at the working coefficients beta, and gave passDeviance.
	rows         likelihood.Likelihood
	beta         []float64
	passDeviance float64
	arranged     func() []design.Coefficients
	eta          func() ([]float64, error)
}

// NewSolution returns the solution with the rows of a likelihood, whose last pass was at the working coefficients beta.
// The caller fills in the estimates.
func NewSolution(l likelihood.Likelihood, beta []float64, sum *solver.Sum, history *solver.History) *Solution {
	s := &Solution{
		Deviance: sum.Deviance, Penalty: sum.Penalty, Pearson: sum.Pearson,
		History: history.Iterations, Passes: history.Passes,
		beta: beta, passDeviance: sum.Deviance,
	}
	s.arranged = sync.OnceValue(func() []design.Coefficients { return l.Arrange(beta) })
	s.attach(l)
	return s
}

func (d *driver) solution(a attempt) (*Solution, error) {
	s := NewSolution(d.Likelihood, a.at.Beta, a.at.Sum, d.history)
	s.Family, s.Method = d.problem.Family, d.settings.Method
	s.Basis, s.Covariance, s.Rank = d.Basis(), a.inverse, d.EffectiveRank(a.inverse, d.fixed())
	s.Unique, s.LeftOut = d.isUnique(), d.leftOut()
	s.Aliases, s.Separation, s.Boundary = d.aliases, d.separation, d.boundary

	if err := d.countRedundancy(s); err != nil {
		return nil, err
	}

	// The last step gains digits, and is too small to change the other sums. It could still cross a bound.
	beta := a.at.Beta
	if !d.Response.Bounded() && (d.settings.Tolerance <= solver.DefaultTolerance || d.settings.Draft) {
		beta = a.at.Along(1)
	}
	s.Coef = s.Basis.Raw(d.WithHeld(beta))

	// The user may change rows in memory, so their η is kept. A large least-squares fit has none until it is asked for.
	if d.Record != nil && d.Record.Eta != nil {
		if !d.Record.Has(a.at.Beta) {
			eta, err := d.On(d.X).Eta(d.ctx, a.at.Beta)
			if err != nil {
				return nil, err
			}
			*d.Record = likelihood.Record{Beta: a.at.Beta, Eta: eta}
		}
		s.placeAtLimits(d.Record.Eta)
	}
	return s, s.listRows(d.ctx)
}

// listRows describes the rows that are separated, and those that lie on a bound.
func (s *Solution) listRows(ctx context.Context) (err error) {
	data := s.X.Data()
	if s.Boundary != nil {
		s.Boundary.Rows, err = data.List(ctx, s.Boundary.active)
	}
	if s.Separation == nil || err != nil {
		return err
	}
	observations, err := data.Sum(ctx, 1, 0, func(part *design.Data, sum []float64) error {
		for _, row := range s.Separation.Margins.In(part.Index) {
			sum[0] += part.Count(row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.Separation.Observations = int(observations[0])
	s.Separation.Rows, err = data.List(ctx, s.Separation.Margins)
	return err
}

// placeAtLimits sets the η of the rows that lie on a bound, and of those that are separated.
func (s *Solution) placeAtLimits(eta []float64) {
	s.Boundary.place(s.rows, eta)
	if s.Separation == nil {
		return
	}
	data, glm := s.X.Data(), s.rows.Response.(*likelihood.GLM)
	for _, row := range s.Separation.Margins.In(data.Index) {
		eta[row] = math.Inf(glm.Side(data.Y[row]))
	}
}

// attach gives the solution its rows, or one part of them.
func (s *Solution) attach(l likelihood.Likelihood) {
	s.X, s.rows = l.X, l
	s.eta = sync.OnceValues(s.computeEta)
}

// Eta returns the linear predictor of each row that took part, and ±Inf for a separated one. The caller must not
// change it. For rows in parts, it can be called only on the solution of a part.
func (s *Solution) Eta() ([]float64, error) { return s.eta() }

func (s *Solution) computeEta() ([]float64, error) {
	ctx, record := context.Background(), s.rows.Record
	switch {
	case s.rows.Shape.Predictors > 1:
		return nil, errors.New("the model has more than one linear predictor")
	case record != nil && record.Eta != nil:
		return record.Eta, nil
	case record != nil:
		if err := s.Unchanged(ctx); err != nil {
			return nil, err
		}
	}
	eta, err := s.rows.Eta(ctx, s.beta)
	s.placeAtLimits(eta)
	return eta, err
}

// Within returns the solution on one part of its rows. Rows in memory are their own one part.
func (s *Solution) Within(part *design.Matrix) *Solution {
	if s.X.Data().Parts == nil {
		return s
	}
	own := *s
	own.attach(s.rows.On(part))
	return &own
}

// Sum adds up what visits to the solution on each part of its rows add into sum.
func (s *Solution) Sum(
	ctx context.Context, size int, visit func(part *Solution, sum []float64) error,
) ([]float64, error) {
	return s.X.Sum(ctx, size, 0, func(part *design.Matrix, sum []float64) error { return visit(s.Within(part), sum) })
}

// Shape ties the coefficients to the columns of X.
func (s *Solution) Shape() likelihood.Shape { return s.rows.Shape }

// Trend returns how the estimates move as one of them is held one higher, to first order. It is nil for a coefficient
// that was left out.
func (s *Solution) Trend(index int) []float64 {
	unit := s.Basis.Coefficients(len(s.Coef))[index].Full(len(s.Coef))
	trend := s.Basis.Raw(s.Covariance.Times(unit))
	if !(trend[index] > 0) {
		return nil
	}
	vec.Scale(trend, trend, 1/trend[index])
	return trend
}

// Scores returns the function that gives the score of each row of a block at a weight of one, by predictor.
func (s *Solution) Scores() func(b *design.Block) [][]float64 { return s.rows.Scores(s.beta) }

// Unchanged makes a pass, and returns [ErrChanged] if X is no longer what was fitted.
func (s *Solution) Unchanged(ctx context.Context) error {
	const tolerance = 1e-10 // A least-squares fit found its deviance by another formula.
	x, deviance := s.X, s.passDeviance
	if s.Boundary != nil {
		x = x.Omitting(s.Boundary.active)
		deviance -= s.Boundary.deviance
	}
	sum, err := s.rows.On(x).Pass(ctx, s.beta, solver.NoCurvature)
	if err != nil {
		return err
	}
	size := max(s.passDeviance, sum.Size)
	if !(math.Abs(sum.Deviance-deviance) <= tolerance*size+math.Sqrt(sum.Noise*size)) {
		return ErrChanged
	}
	return nil
}

// BlockUnchanged is the test of Unchanged for one block of X, in a model with one linear predictor. It overwrites the
// block's scratch vectors.
func (s *Solution) BlockUnchanged(b *design.Block) bool {
	const tolerance = 1e-8
	all, _ := s.Eta()
	eta := all[b.From:][:b.Len]
	change := s.rows.Predict(b, s.arranged()).Eta[0]
	vec.AddScaled(change, change, -1, eta)
	b.Blank(change)
	return linalg.MaxAbs(change) <= tolerance*max(linalg.MaxAbs(eta), math.Abs(s.rows.Response.ValidEta(0)))
}

// TweedieDispersion returns the maximum likelihood estimate of the dispersion of a Tweedie fit.
func (s *Solution) TweedieDispersion(ctx context.Context) (float64, error) {
	if s.dispersion > 0 {
		return s.dispersion, nil
	}
	inner := &outer.Inner{Likelihood: s.rows, Beta: s.beta, Eta: s.Boundary.etaAt(ctx, s.beta)}
	return outer.TweedieDispersion(ctx, inner)
}
