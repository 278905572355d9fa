package parallel

import (
	"context"
	"sync"

	"github.com/goglm/goglm/internal/vec"
)

// Sum runs n tasks, each of which adds into its own size zeros, and returns the
// total. Parts are added in the order of their tasks, whichever finishes first,
// so the result is the same for any number of cores.
func Sum(ctx context.Context, n, size int, task func(i int, part []float64) error) ([]float64, error) {
	return SumAndMax(ctx, n, size, 0, task)
}

// Fold adds a part to a total. Of the first peaks elements it keeps the larger.
func Fold(total, part []float64, peaks int) {
	for i := range peaks {
		total[i] = max(total[i], part[i])
	}
	vec.AddScaled(total[peaks:], total[peaks:], 1, part[peaks:])
}

// SumAndMax is [Sum] with parts that are joined by [Fold].
func SumAndMax(ctx context.Context, n, size, peaks int, task func(i int, part []float64) error) ([]float64, error) {
	if n == 1 { // the bookkeeping below would show in a small fit
		part := make([]float64, size)
		return part, run(ctx, func(i int) error { return task(i, part) }, 0)
	}
	var (
		mu       sync.Mutex
		total    []float64
		spare    [][]float64
		finished = make([][]float64, n)
		added    int
	)
	take := func() []float64 {
		mu.Lock()
		defer mu.Unlock()
		if len(spare) == 0 {
			return make([]float64, size)
		}
		part := spare[len(spare)-1]
		spare = spare[:len(spare)-1]
		clear(part)
		return part
	}
	err := Do(ctx, n, func(i int) error {
		part := take()
		if err := task(i, part); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for finished[i] = part; added < n && finished[added] != nil; added++ {
			if added == 0 {
				total = finished[0]
				continue
			}
			Fold(total, finished[added], peaks)
			spare = append(spare, finished[added])
		}
		return nil
	})
	return total, err
}
