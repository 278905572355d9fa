package parallel

import (
	"context"
	"sync"

	"github.com/goglm/goglm/internal/vec"
)

// Sum runs n tasks and returns the elementwise total of their results. Each task adds its result into part,
// a zeroed slice of the given size. Parts are added in the order of their tasks, whichever finishes
// first, so the result is the same for any number of cores.
func Sum(ctx context.Context, n, size int, task func(i int, part []float64) error) ([]float64, error) {
	return SumAndMax(ctx, n, size, 0, task)
}

// idleParts has the parts that have been added to their totals. Large ones would keep the garbage collector busy.
var idleParts sync.Pool

func zeros(size int) []float64 {
	// A part that is far too long is dropped, since it might become a total and live on.
	if idle, ok := idleParts.Get().(*[]float64); ok && size <= cap(*idle) && cap(*idle) <= 2*size {
		clear((*idle)[:size])
		return (*idle)[:size]
	}
	return make([]float64, size)
}

// Fold combines a part into a total. It takes the maximum for the first maxima elements, and the sum for the rest.
func Fold(total, part []float64, maxima int) {
	for i := range maxima {
		total[i] = max(total[i], part[i])
	}
	vec.AddScaled(total[maxima:], total[maxima:], 1, part[maxima:])
}

// SumAndMax is like [Sum], but takes the maximum over the tasks for the first maxima elements.
func SumAndMax(ctx context.Context, n, size, maxima int, task func(i int, part []float64) error) ([]float64, error) {
	if n == 1 { // the bookkeeping below would noticeably slow a small fit
		part := make([]float64, size)
		return part, run(ctx, func(i int) error { return task(i, part) }, 0)
	}
	var (
		mu       sync.Mutex
		total    []float64
		finished = make([][]float64, n)
		added    int
	)
	err := Do(ctx, n, func(i int) error {
		part := zeros(size)
		if err := task(i, part); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		finished[i] = part
		for ; added < n && finished[added] != nil; added++ {
			if added == 0 {
				total = finished[0]
				continue
			}
			Fold(total, finished[added], maxima)
			idle := finished[added]
			idleParts.Put(&idle)
		}
		return nil
	})
	return total, err
}
