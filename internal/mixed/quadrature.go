package mixed

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/goglm/goglm/internal/vec"
)

// A rule is a Gauss-Hermite rule for an expectation under the standard normal distribution.
type rule struct{ nodes, weights []float64 }

var rules sync.Map

func hermite(points int) rule {
	if known, ok := rules.Load(points); ok {
		return known.(rule)
	}
	r := rule{make([]float64, points), make([]float64, points)}
	quad.Hermite{}.FixedLocations(r.nodes, r.weights, math.Inf(-1), math.Inf(1))
	floats.Scale(math.Sqrt2, r.nodes)
	floats.Scale(1/math.SqrtPi, r.weights)
	rules.Store(points, r)
	return r
}

// nodeSums has sums over the nodes for each group, each term weighted by the node's share of the group's likelihood.
type nodeSums struct {
	total, byLambda, byNuisance []float64
	// These are the slope of the penalised deviance in u, and that times u's distance from the mode.
	byMode, bySpread []float64
	score            []float64 // by row
}

// quadrature integrates over each group's one effect, at nodes that are centred on its mode and scaled by 1/√H
// (Liu and Pierce 1994). It adds the derivative for Λ to a gradient. The derivatives allow for the movement of the
// nodes, so they are exact for any number of points.
func (g *generalized) quadrature(w *worker, m *mode, variances, x, gradient []float64) integral {
	groups, size := w.cells(0, 0), w.size()
	spreads, peaks := w.take(size), w.take(size)
	groups.sum(peaks, m.deviance)
	for j, u := range w.u {
		spreads[j] = math.Sqrt(variances[j])
		peaks[j] += u * u
	}
	moves := w.rowVector()
	w.zTimes(moves, nil, w.times(w.lambda, spreads))
	sums := nodeSums{w.zeros(size), w.zeros(size), w.zeros(size), w.zeros(size), w.zeros(size), w.zeros(len(w.rows))}
	t := w.newTerms()
	for k, node := range g.rule.nodes {
		vec.AddScaled(t.eta, m.eta, node, moves)
		w.evaluateNode(m, t)
		g.addNode(w, &sums, t, k, spreads, peaks, x)
	}

	in := integral{score: sums.score, byMode: sums.byMode, byDeterminant: sums.bySpread}
	for j, total := range sums.total {
		in.value += peaks[j] - 2*math.Log(total)
		in.nuisance += sums.byNuisance[j] / total
		in.byMode[j] /= total
		in.byDeterminant[j] = 1 - sums.bySpread[j]/(2*total)
		gradient[0] += sums.byLambda[j] / total
	}
	groups.expand(moves, sums.total)
	vec.Div(in.score, in.score, moves)
	return in
}

// evaluateNode fills the terms at a node. A row whose mean is not valid there has a likelihood of zero.
func (w *worker) evaluateNode(m *mode, t *rowTerms) {
	var outside []int
	if r := m.response; !r.allows(t.eta) {
		for i, eta := range t.eta {
			if !(eta > r.lower && eta < r.upper) {
				outside = append(outside, i)
				t.eta[i] = m.eta[i]
			}
		}
	}
	m.response.evaluate(w.part, t, false)
	for _, i := range outside {
		t.deviance[i] = math.Inf(1)
	}
}

func (g *generalized) addNode(w *worker, sums *nodeSums, t *rowTerms, k int, spreads, peaks, x []float64) {
	defer w.rewind(w.used)
	groups, node, lambda := w.cells(0, 0), g.rule.nodes[k], w.lambda[0][0]
	u, shares := w.take(w.size()), w.take(w.size())
	vec.AddScaled(u, w.u, node, spreads)
	groups.sum(shares, t.deviance)
	offset := math.Log(g.rule.weights[k]) + node*node/2
	for j, deviance := range shares {
		shares[j] = offset - (deviance+u[j]*u[j]-peaks[j])/2
	}
	vec.Exp(shares, shares)
	products, slopes := w.zProducts(t.score), w.zeros(w.size())
	if g.nuisance != nil {
		groups.sum(slopes, g.nuisance.devianceSlopes(w, x[g.nuisanceAt()], t))
	}
	for j, share := range shares {
		if share > 0 { // The terms of a node that counts for nothing may have overflowed.
			slope := 2 * share * (u[j] - lambda*products[j])
			sums.total[j] += share
			sums.byLambda[j] -= 2 * share * u[j] * products[j]
			sums.byNuisance[j] += share * slopes[j]
			sums.byMode[j] += slope
			sums.bySpread[j] += slope * node * spreads[j]
		}
	}
	byRow := w.rowVector()
	groups.expand(byRow, shares)
	vec.Mul(byRow, byRow, t.score)
	vec.AddScaled(sums.score, sums.score, 1, byRow)
}
