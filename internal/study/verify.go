package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// times returns xᵢ·coef and the sum of the sizes of its terms.
func times(x *mat.Dense, row int, coef []float64) (sum, size float64) {
	const bits = 200 // so that the sum keeps its digits even if the terms cancel
	total := new(big.Float).SetPrec(bits)
	for j, v := range x.RawRowView(row) {
		term := big.NewFloat(v).SetPrec(bits)
		total.Add(total, term.Mul(term, big.NewFloat(coef[j])))
		size += math.Abs(v * coef[j])
	}
	sum, _ = total.Float64()
	return sum, size
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// verifyDirections returns the rows that the directions leave unmoved, or an
// error if one moves a row the wrong way.
func (p *Problem) verifyDirections(directions [][]float64) (rest []int, err error) {
	x := p.X()
rows:
	for row := range p.Y {
		for _, direction := range directions {
			move, size := times(x, row, direction)
			if math.Abs(move) <= unmovedShare*size {
				continue
			}
			if move*p.side(row) <= 0 {
				return nil, fmt.Errorf("a direction moves row %d by %g, the wrong way", row, move)
			}
			continue rows
		}
		rest = append(rest, row)
	}
	return rest, nil
}

// span returns an orthonormal basis, a column each, of the model's columns on some rows.
func span(x *mat.Dense, rows []int) *mat.Dense {
	_, columns := x.Dims()
	shifted, column := mat.NewDense(len(rows), columns, nil), make([]float64, len(rows))
	for j := range columns {
		for i, row := range rows {
			column[i] = x.At(row, j)
			if j > 0 {
				column[i] -= x.At(rows[0], j)
			}
		}
		shifted.SetCol(j, column)
	}
	return orthonormal(shifted)
}

// verifyMaximum returns the deviance on some rows, or an error unless the
// coefficients are within so many standard errors of a maximum there. Rounding
// is what rounding the coefficients to float64 can add to the deviance.
func (p *Problem) verifyMaximum(
	coef []float64, rows []int, standardErrors float64,
) (deviance, rounding float64, err error) {
	x := p.X()
	lo, hi := p.bounds()
	u := span(x, rows)
	_, rank := u.Dims()
	gradient, hessian := mat.NewVecDense(rank, nil), mat.NewSymDense(rank, nil)
	var active []*mat.VecDense // the inward normal of each row that is on a bound
	scale := 0.0
	for i, row := range rows {
		eta, size := times(x, row, coef)
		eta += p.Offset[row]
		for k, bound := range []float64{lo, hi} {
			if math.Abs(eta-bound) <= etaRounding*size+onBoundShare*p.typicalEta() &&
				isFinite(p.halfDeviance(row, bound).E1mag) {
				eta = bound
				inward := mat.NewVecDense(rank, nil)
				inward.ScaleVec(float64(1-2*k), u.RowView(i))
				active = append(active, inward)
			}
		}
		d := p.halfDeviance(row, eta)
		if eta < lo || eta > hi || !isFinite(d.Real+d.E1mag+d.E1E2mag) {
			return 0, 0, fmt.Errorf("row %d has the invalid η %g", row, eta)
		}
		deviance += 2 * d.Real
		rounding += math.Abs(d.E1E2mag) * size * size * squaredRounding
		// The scale stands in for a deviance of zero.
		scale += (math.Abs(d.E1mag) + math.Abs(d.E1E2mag)*p.typicalEta()) * p.typicalEta()
		gradient.AddScaledVec(gradient, d.E1mag, u.RowView(i))
		hessian.SymRankOne(hessian, d.E1E2mag, u.RowView(i))
	}
	step, decrement, err := constrainedStep(gradient, hessian, active)
	if err != nil {
		return deviance, rounding, err
	}
	if decrement > standardErrors*standardErrors*max(deviance, sumRounding*scale)/float64(len(rows))+rounding {
		return deviance, rounding, fmt.Errorf("a Newton step would lower the deviance %g by %g", deviance, decrement)
	}
	for i, row := range rows {
		// On a plateau the deviance stands still while the steps go on.
		eta, _ := times(x, row, coef)
		move := mat.Dot(u.RowView(i), step)
		open := eta+move > lo && eta+move < hi
		if open && p.side(row) == 0 && math.Abs(move) > plateauMove*(p.typicalEta()+math.Abs(eta)) {
			return deviance, rounding, fmt.Errorf("a Newton step would move row %d from %g by %g", row, eta, move)
		}
	}
	if p.separated(u, rows) {
		return deviance, rounding, errors.New("the rows are separated, so there is no maximum")
	}
	return deviance, rounding, nil
}

// separated applies Stiemke's theorem: no direction separates if and only if the
// signed rows add up to zero with weights of one or more, given any multiples of the others.
func (p *Problem) separated(u *mat.Dense, rows []int) bool {
	_, rank := u.Dims()
	target := make([]float64, rank)
	var normals [][]float64
	for i, row := range rows {
		sides := []float64{p.side(row)}
		floats.AddScaled(target, -sides[0], u.RawRowView(i))
		if sides[0] == 0 {
			sides = []float64{-1, 1}
		}
		for _, side := range sides {
			normals = append(normals, floats.ScaleTo(make([]float64, rank), side, u.RawRowView(i)))
		}
	}
	return floats.Norm(residualOutsideCone(target, normals), 2) > coneResidual
}

// typicalEta is the size against which a change in η is small or not.
func (p *Problem) typicalEta() float64 {
	if exponent, ok := exponents[p.Link]; ok {
		return math.Pow(cmp.Or(floats.Norm(p.Y, 1)/float64(len(p.Y)), 1), exponent)
	}
	return 1
}

// constrainedStep minimises the quadratic model without crossing a bound. The
// active rows take up what they can of the gradient, with multipliers that are not negative.
func constrainedStep(
	gradient *mat.VecDense, hessian *mat.SymDense, active []*mat.VecDense,
) (step *mat.VecDense, decrement float64, err error) {
	const maxPenalty = 1e3 // as a multiple of the scale of the curvature
	scale := math.Abs(mat.Trace(hessian)) + mat.Norm(gradient, 2)
	var eigen mat.EigenSym
	// Curvature across a bound does not matter, so a growing penalty on crossing outweighs it.
	for penalty := scale; ; penalty *= 10 {
		for _, normal := range active {
			hessian.SymRankOne(hessian, penalty, normal)
		}
		eigen.Factorize(hessian, true)
		if eigen.RawValues()[0] >= -rankTolerance*scale {
			break
		}
		if !(penalty < maxPenalty*scale) {
			return nil, 0, errors.New("it is a saddle, not a maximum")
		}
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	whiten := func(v mat.Vector) []float64 {
		var w mat.VecDense
		w.MulVec(vectors.T(), v)
		for k, value := range values {
			floor := minCurvature
			if active != nil { // the likelihood may be flat along the boundary
				floor = minBoundaryCurvature
			}
			values[k] = max(value, floor*scale)
			w.SetVec(k, w.AtVec(k)/math.Sqrt(values[k]))
		}
		return w.RawVector().Data
	}
	rest := whiten(gradient)
	var normals [][]float64
	for _, normal := range active {
		normals = append(normals, whiten(normal))
	}
	rest = residualOutsideCone(rest, normals)
	decrement = floats.Dot(rest, rest)
	for k, value := range values {
		rest[k] /= -math.Sqrt(value)
	}
	step = new(mat.VecDense)
	step.MulVec(&vectors, mat.NewVecDense(len(rest), rest))
	return step, decrement, nil
}

// residualOutsideCone returns v less the nearest sum of multiples, none
// negative, of the normals. It is Lawson and Hanson's method.
func residualOutsideCone(v []float64, normals [][]float64) []float64 {
	rest, multiples := slices.Clone(v), make([]float64, len(normals))
	var used []int
	for range 10 * len(normals) {
		best, gain := -1, minGainShare*floats.Norm(rest, 2)+sumRounding*floats.Norm(v, 2)
		for k, normal := range normals {
			if g := floats.Dot(normal, rest) / floats.Norm(normal, 2); g > gain && !slices.Contains(used, k) {
				best, gain = k, g
			}
		}
		if best < 0 || len(used) == len(v) {
			break
		}
		used = append(used, best)
		for len(used) > 0 {
			a := mat.NewDense(len(v), len(used), nil)
			for j, k := range used {
				a.SetCol(j, normals[k])
			}
			var wanted mat.VecDense
			_ = wanted.SolveVec(a, mat.NewVecDense(len(v), v)) // a poor condition shows in the residual
			share, blocking := 1.0, -1
			for j, k := range used {
				if w := wanted.AtVec(j); w < 0 && multiples[k]/(multiples[k]-w) < share {
					share, blocking = multiples[k]/(multiples[k]-w), j
				}
			}
			for j, k := range used {
				multiples[k] += share * (wanted.AtVec(j) - multiples[k])
			}
			if blocking < 0 {
				break
			}
			multiples[used[blocking]] = 0
			used = slices.Delete(used, blocking, blocking+1)
		}
		copy(rest, v)
		for _, k := range used {
			floats.AddScaled(rest, -multiples[k], normals[k])
		}
	}
	return rest
}
