package solver

import (
	"context"
	"math"
	"sync"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/vec"
)

// A Solution is a maximum of the likelihood.
type Solution struct {
	// Coef has a finite value for each raw coefficient, and zero for one that was left out.
	Coef []float64
	// Skipped marks the coefficients that were left out: dropped, aliased, or unidentified by separation.
	Skipped []bool
	// Covariance is the inverse of the information of the working coefficients, which Basis describes.
	Covariance *design.Covariance
	Basis      design.Basis
	// X is the design in its final basis, without the separated rows.
	X *design.Matrix
	// Shape ties the coefficients to X's columns. A model with one linear predictor has that of two classes.
	Shape Classes
	// Family has the estimate of its parameter, if there is one.
	Family family.Family

	// Eta returns the linear predictor of each row that took part, and ±Inf for a separated one.
	// A large least-squares fit makes a pass for it when it is first asked.
	Eta func() ([]float64, error)
	// Unchanged makes a pass, and returns ErrChanged if X is no longer what was fitted.
	Unchanged func(context.Context) error
	// BlockUnchanged is the same test for one block of X, of a model with one linear predictor. It takes the first scratch vector.
	BlockUnchanged func(*design.Block) bool

	Deviance, Pearson float64
	// Rank counts the coefficients that were estimated, each less the share that a prior decides.
	Rank float64

	Aliases    []design.Alias // of X's columns
	Separation *Separation    // nil if there is none
	Edge       *Edge          // nil for a maximum inside the valid means

	Method  Method
	History []Iteration
	Passes  int

	// scores returns, for each linear predictor, the derivative of each row's log-likelihood at a weight of one.
	scores  func(b *design.Block) [][]float64
	weights func(b *design.Block) []float64
	omitted []int // the rows that the data left out
}

func (f *fit) solution(a attempt, basis design.Basis, skipped []bool) *Solution {
	beta := a.at.beta
	if (f.family.IsCategorical() || math.IsInf(f.reach(), 1)) && (f.settings.Tolerance <= DefaultTolerance || f.settings.Draft) {
		beta = along(a.at, 1) // too small a step to change the other sums, and there is no bound to cross
	}
	return &Solution{
		Coef: basis.Raw(beta), Skipped: skipped, Covariance: a.inverse, Basis: basis,
		X: f.x, Shape: Classes{Count: 2, Columns: f.x.Columns()}, Family: f.family,
		Deviance: a.at.Deviance - a.at.Penalty, Pearson: a.at.Pearson, Rank: f.penalty.effectiveRank(basis, a.inverse, skipped),
		Aliases: f.aliases, Separation: f.separation, Edge: f.edge,
		Method: f.settings.Method, History: f.log.history, Passes: f.log.passes,
		weights: f.weights, omitted: f.Omit,
	}
}

// addRows gives a solution with one linear predictor its access to the rows.
func (f *fit) addRows(s *Solution, at *point) {
	if f.separation != nil {
		r := f.runoff()
		for _, row := range f.separation.Rows {
			f.eta[row] = math.Inf(r.side(f.Y[row]))
		}
	}
	s.Unchanged = func(ctx context.Context) error {
		_, err := f.repeatPass(ctx, at)
		return err
	}
	s.Eta = sync.OnceValues(func() ([]float64, error) {
		if f.eta != nil {
			return f.eta, nil
		}
		return f.repeatPass(context.Background(), at)
	})
	arranged := sync.OnceValue(func() design.Coefficients { return f.x.Arrange(at.beta) })
	s.BlockUnchanged = func(b *design.Block) bool {
		eta, _ := s.Eta()
		now := f.predict(b, arranged())
		vec.AddScaled(now, now, -1, eta[b.From:])
		b.Blank(now)
		lo, hi := vec.Range(eta[b.From:][:b.Len])
		least, most := vec.Range(now)
		return max(-least, most) <= 1e-8*max(-lo, hi, math.Abs(f.typical))
	}
	s.scores = func(b *design.Block) [][]float64 {
		eta, _ := s.Eta()
		return [][]float64{f.evaluate(b, eta[b.From:][:b.Len], false).Score}
	}
}

// repeatPass reads X again, and returns η if it gives the same deviance as before.
func (f *fit) repeatPass(ctx context.Context, at *point) ([]float64, error) {
	again := *f.likelihood
	if again.eta = nil; f.edge != nil {
		again.x = f.x.Omitting(f.edge.Rows)
	}
	sum, err := again.Pass(ctx, at.beta, NoCurvature)
	if err == nil && !(math.Abs(sum.Deviance+f.edgeDeviance-at.Deviance) <= 1e-10*at.Deviance+math.Sqrt(sum.Noise*at.Deviance)) {
		err = ErrChanged
	}
	return again.eta, err
}
