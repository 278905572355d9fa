package glm

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/sandwich"
)

// clusterKeys returns a number for each row of a part, which is the same within a cluster and differs between them.
type clusterKeys func(part *design.Data) ([]float64, error)

// clustersOf numbers from 0 the clusters of a column, or of a combination of columns such as origin^year.
func (f *modelFrame) clustersOf(ctx context.Context, name string) (sandwich.Clusters, error) {
	columns := clusterColumns(f.table, name)
	clusters, err := f.clustersOfColumn(ctx, columns[0])
	if err != nil {
		return clusters, err
	}
	for _, column := range columns[1:] {
		other, err := f.clustersOfColumn(ctx, column)
		if err != nil {
			return other, err
		}
		clusters, err = f.crossed(ctx, clusters, other)
		if err != nil {
			return clusters, err
		}
	}
	if clusters.Count < 2 {
		return clusters, fmt.Errorf("the column %q has one cluster, and there must be two or more", name)
	}
	return clusters, nil
}

func (f *modelFrame) clustersOfColumn(ctx context.Context, name string) (sandwich.Clusters, error) {
	if _, err := clusterColumn(f.table, name); err != nil {
		return sandwich.Clusters{}, err
	}
	// The first call may exchange labels with other processes, so it must not be made from within a part.
	if _, err := f.table.Labels(name); err != nil {
		return sandwich.Clusters{}, fmt.Errorf("the clusters: %w", err)
	}
	return f.numberClusters(ctx, func(part *design.Data) ([]float64, error) {
		t := f.ofPart(part).table
		column, err := t.Labels(name)
		if err != nil {
			return nil, fmt.Errorf("the clusters: %w", err)
		}
		keys := valuesOrCodes(column, math.NaN())
		for _, row := range part.Omit {
			keys[row] = 0
		}
		if row := slices.IndexFunc(keys, math.IsNaN); row >= 0 {
			message := "the cluster is missing; fill it in, or remove the row"
			if spellings := column.MissingSpellings(); len(spellings) > 0 {
				message += fmt.Sprintf(", or if %q is a label, keep it with --text (in Go, table.AsTyped)",
					spellings[0])
			}
			return nil, t.CellError(name, row, "%s", message)
		}
		return keys, nil
	})
}

// crossed returns the intersections of two ways of clustering.
func (f *modelFrame) crossed(ctx context.Context, a, b sandwich.Clusters) (sandwich.Clusters, error) {
	return f.numberClusters(ctx, func(part *design.Data) ([]float64, error) {
		first, err := a.Codes(part)
		if err != nil {
			return nil, err
		}
		second, err := b.Codes(part)
		if err != nil {
			return nil, err
		}
		keys := make([]float64, len(first))
		for row := range keys {
			keys[row] = float64(first[row])*float64(b.Count) + float64(second[row])
		}
		return keys, nil
	})
}

// numberClusters numbers the distinct keys in their order.
func (f *modelFrame) numberClusters(ctx context.Context, keysOf clusterKeys) (sandwich.Clusters, error) {
	var mu sync.Mutex
	var numbers numbering
	keysOf = oncePerPart(f, keysOf)
	_, err := f.data.Sum(ctx, 0, 0, func(part *design.Data, _ []float64) error {
		keys, err := keysOf(part)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		design.EachRow(0, len(keys), part.Omit, func(row int) { numbers.set(keys[row], 1) })
		return f.storage.checkClusters(len(numbers.others))
	})
	if err != nil {
		return sandwich.Clusters{}, err
	}
	distinct, err := allreduce.Union(ctx, f.data.Comm(), numbers.keys())
	for i, key := range distinct {
		numbers.set(key, int32(i))
	}
	codes := oncePerPart(f, func(part *design.Data) ([]int32, error) {
		keys, err := keysOf(part)
		return lists.Map(keys, numbers.get), err
	})
	return sandwich.Clusters{Count: len(distinct), Codes: codes}, err
}

// clusteredMeat adds the meat of each way of clustering, and subtracts that of their intersection (Cameron, Gelbach
// and Miller 2011). It also records the name and the degrees of freedom of the covariance in the estimate.
func (m *Model) clusteredMeat(ctx context.Context, columns []string) (linalg.Information, error) {
	var ways []sandwich.Clusters
	var labels []string
	for _, name := range columns {
		way, err := m.frame.clustersOf(ctx, name)
		if err != nil {
			return nil, err
		}
		ways = append(ways, way)
		labels = append(labels, fmt.Sprintf("%s (%d clusters)", name, way.Count))
	}
	if len(ways) == 2 {
		both, err := m.frame.crossed(ctx, ways[0], ways[1])
		if err != nil {
			return nil, err
		}
		ways = append(ways, both)
	}
	weighted := make([]sandwich.Way, len(ways))
	for k, way := range ways {
		weighted[k] = sandwich.Way{Clusters: way, Weight: float64(way.Count) / float64(way.Count-1)}
	}
	if len(ways) > 2 {
		weighted[2].Weight = -weighted[2].Weight
	}
	m.est.Robust = "clustered by " + strings.Join(labels, " and ")
	m.est.Clusters = min(ways[0].Count, ways[len(columns)-1].Count)
	m.est.ClusterDF = m.est.Clusters - 1
	return sandwich.Clustered(ctx, m.solution, weighted)
}
