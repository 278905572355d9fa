package solver

import (
	"context"
	"errors"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/vec"
)

// The meat of a sandwich covariance is the variance of the score, estimated from its terms.

// sweepScores is [design.Matrix.SweepParts] with the scores of each block.
func (s *Solution) sweepScores(ctx context.Context, size int, prepare func(part *Solution) (scoreVisitor, error)) ([]float64, error) {
	return s.X.SweepParts(ctx, size, 0, func(rows *design.Matrix) (design.Visitor, error) {
		part := s.within(rows)
		scores, err := part.scores()
		if err != nil {
			return nil, err
		}
		visit, err := prepare(part)
		return func(b *design.Block, sum []float64) { visit(b, scores(b), sum) }, err
	})
}

type scoreVisitor func(b *design.Block, scores [][]float64, sum []float64)

// RowMeat returns the sum of fᵢuᵢuᵢᵀ, where uᵢ is the score of row i at a weight of one, and fᵢ its factor.
func (s *Solution) RowMeat(ctx context.Context, factorsOf func(part *Solution) ([]float64, error)) (*design.Gram, error) {
	pairs, size := s.Shape.pairs(), s.X.GramSize()
	sums, err := s.sweepScores(ctx, len(pairs)*size, func(part *Solution) (scoreVisitor, error) {
		factors, err := factorsOf(part)
		return func(b *design.Block, scores [][]float64, sum []float64) {
			w := b.Vector(curvatureVector)
			for n, pair := range pairs {
				vec.Mul(w[:b.Len], scores[pair[0]], scores[pair[1]])
				vec.Mul(w[:b.Len], w, factors[b.From:])
				b.Blank(w)
				b.AddGram(sum[n*size:], w)
			}
		}, err
	})
	if err != nil {
		return nil, err
	}
	return s.Shape.gram(s.X, sums), nil
}

// AddSeparatedMeat adds the model's own variance of the scores of the rows that maximum likelihood
// would predict perfectly, and returns their number. It is for a Firth fit: those rows all have
// the same response, so their scores hardly vary, and alone would make the errors far too small.
func (s *Solution) AddSeparatedMeat(ctx context.Context, meat *design.Gram) (observations int, err error) {
	f, err := newFit(ctx, s.rows.Data, s.Family, Settings{})
	if err != nil {
		return 0, err
	}
	_, err = f.maximiseInTurn()
	all := errors.Is(err, ErrSeparation)
	if !all && (err != nil || f.separated.Len() == 0) {
		return 0, f.explain(nil, nil, err)
	}
	size := s.X.GramSize()
	sums, err := s.X.SweepParts(ctx, size+1, 0, func(rows *design.Matrix) (design.Visitor, error) {
		part := s.within(rows)
		eta, err := part.Eta()
		return func(b *design.Block, sum []float64) {
			w, weights := b.Vector(curvatureVector), weightsOf(b)
			vec.Mul(w[:b.Len], weights, part.rows.evaluate(b, eta[b.From:][:b.Len], false).Expected)
			for i, weight := range weights {
				if weight > 0 && (all || f.separated.Has(b.Data().Index, b.From+i)) {
					sum[size] += part.rows.count(b.From + i)
				} else {
					w[i] = 0
				}
			}
			b.Blank(w)
			b.AddGram(sum, w)
		}, err
	})
	if err != nil {
		return 0, err
	}
	s.X.EachProduct(sums, meat.Add)
	return int(sums[size]), nil
}

// Clusters gives each row of a part a code below Count.
type Clusters struct {
	Count int
	Codes func(part *design.Data) ([]int32, error)
}

// EachRowAlone returns a cluster for each row in memory that is not omitted.
func EachRowAlone(data *design.Data) (c Clusters) {
	codes := make([]int32, len(data.Y))
	design.EachRow(0, len(codes), data.Omit, func(row int) {
		codes[row] = int32(c.Count)
		c.Count++
	})
	c.Codes = func(*design.Data) ([]int32, error) { return codes, nil }
	return c
}

// mostSums bounds the memory of the sums by cluster. More clusters take more sweeps.
func (s *Solution) mostSums() int {
	if s.rows.Parts != nil {
		return 1 << 20
	}
	return 8 << 20
}

// eachClusterScore visits the total score of each cluster, in order.
func (s *Solution) eachClusterScore(ctx context.Context, c Clusters, visit func(score []float64)) error {
	width, predictors := s.X.ScoreSize(), s.Shape.Predictors()
	if width == 0 {
		return nil
	}
	batch, joined := min(c.Count, max(1, s.mostSums()/(width*predictors))), make([]float64, width*predictors)
	tableSize := (batch + 1) * width // with a row for the clusters of other batches
	for first := 0; first < c.Count; first += batch {
		sums, err := s.sweepScores(ctx, predictors*tableSize, func(part *Solution) (scoreVisitor, error) {
			clusters, err := c.Codes(part.X.Data())
			return func(b *design.Block, scores [][]float64, sum []float64) {
				var codes [design.BlockRows]int32
				for i, code := range clusters[b.From:][:b.Len] {
					codes[i] = int32(min(uint(int(code)-first), uint(batch)))
				}
				for k, score := range scores {
					r := b.Vector(scoreVector)
					vec.Mul(r[:b.Len], score, weightsOf(b))
					b.Blank(r)
					b.AddScoreByCode(sum[k*tableSize:][:tableSize], codes[:b.Len], r)
				}
			}, err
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
