package sandwich

import (
	"context"
	"slices"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
)

// Serial returns Newey and West's meat, with Bartlett's weights, for rows in time order.
//
// Each part adds the pairs of its own rows. A pair from different parts lies among the first and the last rows of
// each. So those pairs add the meat of all these ends in one run, less the meat of each part's ends alone.
func Serial(ctx context.Context, s *fit.Solution, lags int) (linalg.Information, error) {
	if s.Covariance.HasSparseSandwich() && hasRowScores(s) && lags <= maxSparseLags {
		return sparseClustered(ctx, s, windowsAsClusters(s.X.Data(), lags))
	}
	if err := s.Covariance.CheckDenseSandwich(); err != nil {
		return nil, err
	}
	p, data := len(s.Coef), s.X.Data()
	ends := make([][][]float64, data.NumParts())
	sums, err := s.Sum(ctx, p*p, func(part *fit.Solution, sum []float64) error {
		meat := linalg.NewOuterSum(p)
		w := window{meat: meat, lags: lags, sign: 1}
		var first [][]float64
		rows := 0
		err := eachRowScore(ctx, part, func(score []float64) {
			w.add(score)
			rows++
			if rows <= lags {
				first = append(first, slices.Clone(score))
			}
		})
		own := first
		for row := max(len(first), rows-lags); row < rows; row++ {
			own = append(own, w.scoreOf(row))
		}
		w.finish()
		(&window{meat: meat, lags: lags, sign: -1}).finish(own...)
		ends[part.X.Data().Index] = own
		total := meat.Total()
		eachLowerElement(p, func(a, b int) { sum[a*p+b] += total.At(a, b) })
		return err
	})
	if err != nil {
		return nil, err
	}
	all, err := allreduce.Gather(ctx, data.Comm(), slices.Concat(ends...))
	meat := linalg.NewOuterSum(p)
	(&window{meat: meat, lags: lags, sign: 1}).finish(slices.Concat(all...)...)
	total := meat.Total()
	eachLowerElement(p, func(a, b int) { total.Add(a, b, sums[a*p+b]) })
	return total, err
}

// maxSparseLags bounds the memory of a sparse meat, which has each row once for each lag.
const maxSparseLags = 50

// windowsAsClusters returns every [window] of the rows in memory. Those that start lags + 1 rows apart make up one way.
func windowsAsClusters(data *design.Data, lags int) []Way {
	ways := make([]Way, lags+1)
	for shift := range ways {
		codesOf := func(*design.Data) ([]int32, error) {
			codes, time := make([]int32, len(data.Y)), shift
			design.EachRow(0, len(codes), data.Omit, func(row int) {
				codes[row] = int32(time / len(ways))
				time++
			})
			return codes, nil
		}
		ways[shift] = Way{Clusters{(data.Fitted()+shift)/len(ways) + 1, codesOf}, 1 / float64(len(ways))}
	}
	return ways
}

func eachLowerElement(size int, visit func(a, b int)) {
	for a := range size {
		for b := range a + 1 {
			visit(a, b)
		}
	}
}

// eachRowScore visits the score of each row in memory that the data do not omit, in order. The next visit
// overwrites it.
func eachRowScore(ctx context.Context, s *fit.Solution, visit func(score []float64)) error {
	if s.X.ScoreSize() == 0 {
		return nil
	}
	scoresOf, table := s.Scores(), newScoreTable(s, design.BlockRows)
	units := make([]int32, design.BlockRows)
	for i := range units {
		units[i] = int32(i)
	}
	sums := make([]float64, table.size())
	return s.X.InOrder(ctx, func(b *design.Block) {
		clear(sums)
		table.add(sums, b, scoresOf(b), units)
		design.EachRow(b.From, b.From+b.Len, b.Data().Omit, func(row int) { visit(table.score(sums, row-b.From)) })
	})
}

// A window adds up the meat of a run of scores, from their moving sums. Two rows that are l apart share lags + 1 - l
// windows of lags + 1 rows, so summing the squares of the windows gives Bartlett's weights.
type window struct {
	meat   *linalg.OuterSum
	lags   int
	sign   float64
	rows   int
	recent [][]float64 // a ring of the scores in the window
	sum    []float64
}

// scoreOf returns the score of one of the last lags + 1 rows.
func (w *window) scoreOf(row int) []float64 { return w.recent[row%(w.lags+1)] }

func (w *window) add(score []float64) {
	if w.sum == nil {
		w.sum = make([]float64, len(score))
	}
	if w.rows <= w.lags {
		w.recent = append(w.recent, make([]float64, len(score)))
	}
	oldest := w.scoreOf(w.rows)
	for j, value := range score {
		w.sum[j] += value - oldest[j]
		oldest[j] = value
	}
	w.rows++
	w.meat.Add(w.sum, w.sign/float64(w.lags+1))
}

// finish adds the last scores of the run, and the windows that reach past its end.
func (w *window) finish(scores ...[]float64) {
	for _, score := range scores {
		w.add(score)
	}
	for row := w.rows - len(w.recent); row < w.rows-1; row++ {
		vec.AddScaled(w.sum, w.sum, -1, w.scoreOf(row))
		w.meat.Add(w.sum, w.sign/float64(w.lags+1))
	}
}
