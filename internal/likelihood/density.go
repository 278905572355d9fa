package likelihood

import (
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/prob"
)

// A density is the distribution of the response apart from any zero part.
type density interface {
	// evaluate sets the log density of each row, and its derivatives. It may overwrite the rows' room.
	evaluate(d *derivatives, rows *densityRows)
}

// densityRows are the rows of a block, as a density sees them.
type densityRows struct {
	y, eta []float64
	// logDispersion is the dispersion's predictor, and power the Tweedie's, which all rows share.
	logDispersion []float64
	power         float64
	// precision is the prior weight or the number of trials, and 1 where a weight multiplies the log-likelihood.
	precision []float64
	room      [][]float64
	terms     *family.Terms
}

// The predictors of a density.
const (
	ofMean = iota
	ofDispersion
	ofPower
	densityPredictors
)

// derivatives are the log density, its gradient, and minus its Hessian by pair of predictors, the later one first.
type derivatives struct {
	log    []float64
	score  [densityPredictors][]float64
	weight [densityPredictors][densityPredictors][]float64
}

// derivativeVectors is the room that derivatives take, and densityRoom what a density may use.
const (
	derivativeVectors = 10
	densityRoom       = 3*derivativeVectors + 8
)

func newDerivatives(room [][]float64) (d derivatives) {
	d.log = room[0]
	copy(d.score[:], room[1:])
	for a := range densityPredictors {
		copy(d.weight[a][:a+1], room[1+densityPredictors+pairIndex(a, 0):])
	}
	return d
}

// pairIndex is the place of two predictors among all pairs.
func pairIndex(k, l int) int { return max(k, l)*(max(k, l)+1)/2 + min(k, l) }

// stirlingIn evaluates Stirling's remainder in the first three vectors of some room.
func stirlingIn(room [][]float64, x []float64) prob.Stirling {
	s := prob.Stirling{Value: room[0], Slope: room[1], Second: room[2]}
	s.Fill(x)
	return s
}
