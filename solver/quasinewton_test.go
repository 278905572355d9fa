package solver

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

type identity struct{}

func (identity) At(a, b int) float64 {
	if a == b {
		return 1
	}
	return 0
}

func (identity) Factorize(context.Context, []bool, float64) (bool, error) { return true, nil }
func (identity) Solve(v []float64) []float64                              { return slices.Clone(v) }

func pointOf(beta, score []float64) *Point { return &Point{Beta: beta, Sum: &Sum{Score: score}} }

// The two-loop recursion must agree with the BFGS update of the matrix itself.
func TestSecantsGiveTheBFGSMatrix(t *testing.T) {
	const size = 4
	rng := rand.New(rand.NewPCG(1, 1))
	draw := func() *Point { // It lies on a quadratic with the curvatures 1 to 4.
		at := pointOf(make([]float64, size), make([]float64, size))
		for j := range size {
			at.Beta[j] = rng.NormFloat64()
			at.Score[j] = -float64(1+j) * at.Beta[j]
		}
		return at
	}
	hessian, matrix := newHessian(identity{}), mat.NewSymDense(size, nil)
	for j := range size {
		matrix.SetSym(j, j, 1)
	}
	for range 6 {
		from, to := draw(), draw()
		hessian = hessian.updated(from, to)
		move := mat.NewVecDense(size, floats.SubTo(make([]float64, size), to.Beta, from.Beta))
		fall := mat.NewVecDense(size, floats.SubTo(make([]float64, size), from.Score, to.Score))
		var predicted, want mat.VecDense
		predicted.MulVec(matrix, move)
		matrix.SymRankOne(matrix, -1/mat.Dot(move, &predicted), &predicted)
		matrix.SymRankOne(matrix, 1/mat.Dot(move, fall), fall)
		score := draw().Score
		if err := want.SolveVec(matrix, mat.NewVecDense(size, score)); err != nil {
			t.Fatal(err)
		}
		if got := hessian.Solve(score); !floats.EqualApprox(got, want.RawVector().Data, 1e-12) {
			t.Errorf("the step is %v, want %v", got, want.RawVector().Data)
		}
	}
}

func TestASecantWithNegativeCurvatureIsLeftOut(t *testing.T) {
	hessian := newHessian(identity{}).updated(pointOf([]float64{0}, []float64{1}), pointOf([]float64{1}, []float64{2}))
	if step := hessian.Solve([]float64{3}); step[0] != 3 {
		t.Errorf("the step is %v, want 3", step)
	}
}

func TestTheHessianOfASampleIsScaledUp(t *testing.T) {
	if step := newHessian(identity{}).Extrapolated(0.25).Solve([]float64{8}); step[0] != 2 {
		t.Errorf("the step is %v, want 2", step)
	}
}
