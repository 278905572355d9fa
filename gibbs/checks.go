package gibbs

import (
	"fmt"
	"math"
)

// A scale or a prior's parameter must lie in this range, so that its square and inverse square are far from overflow.
const minScale, maxScale = 1e-100, 1e100

// positiveOr returns a setting, or its default if it is zero.
func positiveOr(name string, value, fallback float64) (float64, error) {
	switch {
	case value == 0:
		return fallback, nil
	case math.IsNaN(value) || value < minScale || value > maxScale:
		return 0, fmt.Errorf("%s is %v; it must lie between 1e-100 and 1e100, or be 0 for the default", name, value)
	}
	return value, nil
}

// maxLabels is the most components, hidden states or causes that a model has.
const maxLabels = 1000

func checkLabels(name string, n int) error {
	if n < 1 || n > maxLabels {
		return fmt.Errorf("%s is %d; it must lie between 1 and %d", name, n, maxLabels)
	}
	return nil
}

func checkSize(what string, factors ...int) error {
	size := 1.0
	for _, factor := range factors {
		size *= float64(factor)
	}
	if size > maxValues {
		return fmt.Errorf("%s is %.3g, above the limit of %d: reduce one of them", what, size, maxValues)
	}
	return nil
}
