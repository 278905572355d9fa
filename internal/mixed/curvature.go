package mixed

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/internal/vec"
)

// addAverageInformation adds the lower triangle of dᵢᵀV⁻¹dⱼ to a square matrix, where V is the covariance of the
// working response, and dⱼ is V's derivative times V⁻¹ times the residuals (Gilmour, Thompson and Cullis
// 1995). The last variate is that of the nuisance, if there is one.
func (w *worker) addAverageInformation(sum []float64, t *rowTerms, nuisance []float64) {
	products := w.zProducts(t.score)
	var variates, cross [][]float64
	for _, at := range w.elements {
		change := w.zeros(w.size())
		copy(w.of(change, at[1]), w.of(products, at[0]))
		change = w.times(w.lambda, change)
		vec.AddScaled(w.of(change, at[0]), w.of(change, at[0]), 1, w.of(w.u, at[1]))
		variates = append(variates, w.rowVector())
		w.zTimes(variates[len(variates)-1], nil, change)
	}
	if nuisance != nil {
		variates = append(variates, nuisance)
	}
	size, weighted := len(variates), w.rowVector()
	explained := w.zeros(size * size)
	for a, variate := range variates {
		vec.Mul(weighted, variate, t.weight)
		cross = append(cross, w.zProducts(weighted))
		for b := range a + 1 {
			sum[a*size+b] += vec.Dot(weighted, variates[b])
		}
	}
	w.addExplained(explained, cross, newVectors(size, w.size()))
	vec.AddScaled(sum[:size*size], sum, -1, explained)
}

// curvature starts an approximate Hessian from the average information of the variance parameters.
func (m *model) curvature(at *outer.Point, information []float64) *mat.SymDense {
	hessian, size := mat.NewSymDense(len(at.X), nil), m.betaAt()
	for a := range size {
		for b := range a + 1 {
			hessian.SetSym(a, b, information[a*size+b])
		}
		// The average information leaves out the second derivative of a variance with respect to its root, which is
		// all the curvature that there is at zero.
		if bend := at.Gradient[a] / at.X[a]; m.isRoot(a) && bend > 0 && !math.IsInf(bend, 0) {
			hessian.SetSym(a, a, hessian.At(a, a)+bend)
		}
	}
	return hessian
}

func (l *linear) Curvature(ctx context.Context, at *outer.Point) (*mat.SymDense, error) {
	size := len(at.X)
	sum, err := l.sum(ctx, at.X, size*size, func(w *worker, sum []float64) error {
		residuals, err := l.residuals(w, at.Extra.(*linearFit))
		t := &rowTerms{score: w.rowVector(), weight: w.weights}
		vec.Mul(t.score, residuals, w.weights)
		w.zTimes(residuals, residuals, w.times(w.lambda, w.u)) // σ² multiplies all of V.
		w.addAverageInformation(sum, t, residuals)
		return err
	})
	if err != nil {
		return nil, err
	}
	vec.Scale(sum, sum, math.Exp(-at.X[l.nuisanceAt()]))
	return l.curvature(at, sum), nil
}

// Curvature has the information of β given the variances, and takes the two to be orthogonal.
func (g *generalized) Curvature(ctx context.Context, at *outer.Point) (*mat.SymDense, error) {
	r, beta := g.responseAt(at.X), g.beta(at.X)
	first, columns, free := g.betaAt(), len(beta), len(g.free)
	sum, err := g.sum(ctx, at.X, first*first+columns*columns+free*free, func(w *worker, sum []float64) error {
		t, err := w.termsAtMode(r, beta, false)
		if err != nil {
			return err
		}
		var variate []float64
		if g.nuisance != nil {
			variate = g.nuisance.variate(w, at.X[g.nuisanceAt()], t)
		}
		w.addAverageInformation(sum, t, variate)
		cross, err := w.crossProducts(t.weight)
		if err != nil {
			return err
		}
		w.addExplained(sum[first*first+columns*columns:], pick(cross, g.free), newVectors(free, w.size()))
		return w.addGram(sum[first*first:], t.weight)
	})
	if err != nil {
		return nil, err
	}
	hessian, gram := g.curvature(at, sum), sum[first*first:]
	for a, column := range g.free {
		for b, other := range g.free[:a+1] {
			hessian.SetSym(first+a, first+b, 2*(gram[column*columns+other]-gram[columns*columns+a*free+b]))
		}
	}
	return hessian, nil
}

// termsAtMode evaluates the rows at the last mode. H is factored again if the expected information is asked for.
func (w *worker) termsAtMode(r *response, beta []float64, observed bool) (*rowTerms, error) {
	fixed, err := w.fixedPart(beta)
	if err != nil {
		return nil, err
	}
	t := w.newTerms()
	w.zTimes(t.eta, fixed, w.times(w.lambda, w.u))
	r.evaluate(w.part, t, observed)
	if observed || r.family.IsCanonical() {
		return t, nil
	}
	_, ok, err := w.factor(w.gram(t.weight))
	if !ok {
		return nil, orOutside(err)
	}
	return t, nil
}
