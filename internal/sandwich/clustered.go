package sandwich

import (
	"context"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/linalg"
)

// The most sums that one sweep keeps for its clusters, in memory and streamed. More clusters take more sweeps.
const (
	maxSums         = 8 << 20
	maxStreamedSums = 1 << 20
)

// Clusters gives each row of a part a code below Count.
type Clusters struct {
	Count int
	Codes func(part *design.Data) ([]int32, error)
}

// A Way is one division of the rows into clusters, with the weight of its meat.
type Way struct {
	Clusters
	Weight float64
}

// Clustered returns Σ weight·uuᵀ, over the total score u of each cluster in each way.
func Clustered(ctx context.Context, s *fit.Solution, ways []Way) (linalg.Information, error) {
	if s.Covariance.HasSparseSandwich() {
		return sparseClustered(ctx, s, ways)
	}
	if err := s.Covariance.CheckDenseSandwich(); err != nil {
		return nil, err
	}
	meat := linalg.NewOuterSum(len(s.Coef))
	for _, way := range ways {
		if err := eachClusterScore(ctx, s, way.Clusters, func(u []float64) { meat.Add(u, way.Weight) }); err != nil {
			return nil, err
		}
	}
	return meat.Total(), nil
}

// sparseClustered keeps only the levels that each cluster has. For rows in memory it visits no others.
func sparseClustered(ctx context.Context, s *fit.Solution, ways []Way) (_ linalg.Information, err error) {
	var scores []float64
	if hasRowScores(s) {
		scores, err = rowScores(ctx, s)
		if err != nil {
			return nil, err
		}
	}
	meat := linalg.NewScoreSum(s.Covariance.Layout())
	for _, way := range ways {
		if scores == nil {
			err = eachClusterScore(ctx, s, way.Clusters, func(u []float64) { meat.Add(linalg.SparseOf(u), way.Weight) })
		} else {
			err = addRowScores(ctx, s, meat, way, scores)
		}
		if err != nil {
			return nil, err
		}
	}
	return meat.Total(), nil
}

func hasRowScores(s *fit.Solution) bool { return s.X.Data().Parts == nil && s.Shape().Predictors == 1 }

// rowScores returns the weighted score of each row in memory, for one linear predictor.
func rowScores(ctx context.Context, s *fit.Solution) ([]float64, error) {
	all, scoresOf := make([]float64, s.X.Rows()), s.Scores()
	_, err := s.X.Sweep(ctx, 0, func(b *design.Block, _ []float64) {
		score := scoresOf(b)[0]
		copy(all[b.From:][:b.Len], likelihood.Weighted(b, score, likelihood.Weights(b)))
	})
	return all, err
}

func addRowScores(ctx context.Context, s *fit.Solution, meat *linalg.ScoreSum, way Way, scores []float64) error {
	codes, err := way.Codes(s.X.Data())
	if err != nil {
		return err
	}
	return s.X.EachClusterScore(ctx, codes, way.Count, scores, func(u linalg.Sparse) { meat.Add(u, way.Weight) })
}

// eachClusterScore visits the total score of each cluster.
func eachClusterScore(ctx context.Context, s *fit.Solution, c Clusters, visit func(score []float64)) error {
	if s.X.ScoreSize() == 0 {
		return nil
	}
	most := maxSums
	if s.X.Data().Parts != nil {
		most = maxStreamedSums
	}
	batch := min(c.Count, max(1, most/(s.X.ScoreSize()*s.Shape().Predictors)))
	table := newScoreTable(s, batch+1) // The last unit takes the clusters of the other batches.
	for first := 0; first < c.Count; first += batch {
		sums, err := sweepScores(ctx, s, s.X, table.size(), func(part *fit.Solution) (scoreVisitor, error) {
			clusters, err := c.Codes(part.X.Data())
			return func(b *design.Block, scores [][]float64, sum []float64) {
				var units [design.BlockRows]int32
				for i, code := range clusters[b.From:][:b.Len] {
					units[i] = int32(min(uint(int(code)-first), uint(batch)))
				}
				table.add(sum, b, scores, units[:])
			}, err
		})
		if err != nil {
			return err
		}
		for cluster := range min(batch, c.Count-first) {
			visit(table.score(sums, cluster))
		}
	}
	return nil
}

// A scoreTable lays out the total scores of some units, such as clusters, for each linear predictor in turn.
type scoreTable struct {
	x            *design.Matrix
	shape        likelihood.Shape
	units, width int
	joined       []float64 // room for one unit's sums
	total        []float64 // and for its score
}

func newScoreTable(s *fit.Solution, units int) scoreTable {
	width := s.X.ScoreSize()
	return scoreTable{
		x: s.X, shape: s.Shape(), units: units, width: width,
		joined: make([]float64, width*s.Shape().Predictors), total: make([]float64, s.Shape().Size),
	}
}

func (t scoreTable) size() int { return t.units * len(t.joined) }

// add adds the score of each row of a block to its unit.
func (t scoreTable) add(sums []float64, b *design.Block, scores [][]float64, units []int32) {
	weights := likelihood.Weights(b)
	for k, score := range scores {
		own := sums[k*t.units*t.width:][:t.units*t.width]
		b.AddScoreByCode(own, units[:b.Len], likelihood.Weighted(b, score, weights))
	}
}

// score returns a unit's total score for the coefficients. The next call overwrites it.
func (t scoreTable) score(sums []float64, unit int) []float64 {
	for k := range t.shape.Predictors {
		copy(t.joined[k*t.width:], sums[(k*t.units+unit)*t.width:][:t.width])
	}
	t.shape.GatherTo(t.total, t.x, t.joined)
	return t.total
}
