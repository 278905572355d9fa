package solver

import (
	"context"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/vec"
)

// The meat of a sandwich covariance is the variance of the score, estimated from its terms.

// prepareScores must come before any call of scores.
func (s *Solution) prepareScores() (err error) {
	if !s.Family.IsCategorical() {
		_, err = s.Eta()
	}
	return err
}

// RowMeat returns the sum of factors[i]·uᵢuᵢᵀ, where uᵢ is the score of row i at a weight of one.
func (s *Solution) RowMeat(ctx context.Context, factors []float64) (*design.Gram, error) {
	if err := s.prepareScores(); err != nil {
		return nil, err
	}
	pairs, size := s.Shape.pairs(), s.X.GramSize()
	sums, err := s.X.Sweep(ctx, len(pairs)*size, func(b *design.Block, sum []float64) {
		scores, w := s.scores(b), b.Vector(curvatureVector)
		for n, pair := range pairs {
			vec.Mul(w[:b.Len], scores[pair[0]], scores[pair[1]])
			vec.Mul(w[:b.Len], w, factors[b.From:])
			b.Blank(w)
			b.AddGram(sum[n*size:], w)
		}
	})
	if err != nil {
		return nil, err
	}
	return s.Shape.gram(s.X, sums), nil
}

// Clusters gives each row a code below Count.
type Clusters struct {
	Codes []int32
	Count int
}

// EachRowAlone returns a cluster for each row that is not omitted.
func EachRowAlone(rows int, omit []int) Clusters {
	c := Clusters{Codes: make([]int32, rows)}
	design.EachRow(0, rows, omit, func(row int) {
		c.Codes[row] = int32(c.Count)
		c.Count++
	})
	return c
}

// mostSums bounds the memory of the sums by cluster. More clusters take more sweeps.
const mostSums = 8 << 20

// eachClusterScore visits the total score of each cluster, in order.
func (s *Solution) eachClusterScore(ctx context.Context, c Clusters, visit func(score []float64)) error {
	if err := s.prepareScores(); err != nil {
		return err
	}
	width, predictors := s.X.ScoreSize(), s.Shape.Predictors()
	if width == 0 {
		return nil
	}
	batch, joined := min(c.Count, max(1, mostSums/(width*predictors))), make([]float64, width*predictors)
	tableSize := (batch + 1) * width // with a row for the clusters of other batches
	for first := 0; first < c.Count; first += batch {
		sums, err := s.X.Sweep(ctx, predictors*tableSize, func(b *design.Block, sum []float64) {
			var codes [design.BlockRows]int32
			for i, code := range c.Codes[b.From:][:b.Len] {
				codes[i] = int32(min(uint(int(code)-first), uint(batch)))
			}
			for k, score := range s.scores(b) {
				r := b.Vector(scoreVector)
				vec.Mul(r[:b.Len], score, s.weights(b))
				b.Blank(r)
				b.AddScoreByCode(sum[k*tableSize:][:tableSize], codes[:b.Len], r)
			}
		})
		if err != nil {
			return err
		}
		for cluster := range min(batch, c.Count-first) {
			for k := range predictors {
				copy(joined[k*width:], sums[k*tableSize+cluster*width:][:width])
			}
			visit(s.Shape.Gather(s.X, joined))
		}
	}
	return nil
}

// AddClusterMeat adds weight·uuᵀ for the total score u of each cluster.
func (s *Solution) AddClusterMeat(ctx context.Context, meat *design.OuterSum, c Clusters, weight float64) error {
	return s.eachClusterScore(ctx, c, func(score []float64) { meat.Add(score, weight) })
}

// SerialMeat returns Newey and West's meat. Two rows that are l apart share
// lags + 1 - l windows of lags + 1 rows, so summing over windows gives Bartlett's weights.
func (s *Solution) SerialMeat(ctx context.Context, lags int) (*design.Gram, error) {
	meat, window := design.NewOuterSum(len(s.Coef)), make([]float64, len(s.Coef))
	var recent [][]float64
	leave := func() {
		vec.AddScaled(window, window, -1, recent[0])
		recent = recent[1:]
	}
	err := s.eachClusterScore(ctx, EachRowAlone(s.X.Rows(), s.omitted), func(score []float64) {
		if recent = append(recent, score); len(recent) > lags+1 {
			leave()
		}
		vec.AddScaled(window, window, 1, score)
		meat.Add(window, 1/float64(lags+1))
	})
	for len(recent) > 1 {
		leave()
		meat.Add(window, 1/float64(lags+1))
	}
	return meat.Gram(), err
}
