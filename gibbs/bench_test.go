package gibbs

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/goglm/goglm/expfam"
	"github.com/goglm/goglm/table"
)

func benchmarkModels(n int) map[string]Model {
	r, x, y, symbols, groups := expfam.Seed(1), newRows(10, n), make([]float64, n), make([]int, n), make([]int, n)
	for i := range y {
		for _, column := range x {
			column[i] = r.NormFloat64()
			y[i] += 0.3 * column[i]
		}
		y[i] += r.NormFloat64()
		symbols[i], groups[i] = r.IntN(4), i/50
	}
	columns := []*table.Column{table.NumberColumn("y", y), table.IntColumn("g", groups)}
	for j, column := range x {
		columns = append(columns, table.NumberColumn(fmt.Sprint("x", j), column))
	}
	data, prior := must(table.New(columns...)), must(expfam.Gaussian().CanonicalPrior([]float64{0, 1}, 1))
	return map[string]Model{
		"probit":       Probit{Formula: "I(y > 0) ~ . - g", Table: data},
		"hierarchical": Hierarchical{Formula: "y ~ . + (x0 | g)", Table: data},
		"mixture":      Mixture{Prior: prior, Data: y, Components: 3},
		"collapsed":    Mixture{Prior: prior, Data: y, Components: 3, Collapsed: true},
		"hmm":          HMM{Sequences: [][]int{symbols}, States: 3, Symbols: 4},
		"factorial":    Factorial{Data: slices.Collect(slices.Chunk(y, 1)), Causes: 3},
	}
}

// A sweep is linear in the data if ns/row is the same at both sizes.
func BenchmarkSweep(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		models := benchmarkModels(n)
		for _, name := range slices.Sorted(maps.Keys(models)) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				s := must(models[name].Sampler(b.Context()))
				sweep, draw := s.Start(expfam.Seed(1)), make([]float64, len(s.Names))
				for b.Loop() {
					if err := sweep(draw); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
			})
		}
	}
}

func BenchmarkProbitEffectiveDraws(b *testing.B) {
	model, least := benchmarkModels(10_000)["probit"], math.Inf(1)
	for b.Loop() {
		for _, e := range must(Run(model)).estimates {
			least = min(least, e.ESS)
		}
	}
	b.ReportMetric(least*float64(b.N)/b.Elapsed().Seconds(), "ESS/s")
}
