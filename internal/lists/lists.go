// Package lists has what package slices lacks.
package lists

// Map returns f of each item, in a new slice.
func Map[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// All reports whether every item passes a test.
func All[T any](items []T, test func(T) bool) bool {
	for _, item := range items {
		if !test(item) {
			return false
		}
	}
	return true
}

// DistinctBy keeps the first item with each key, in order. Like [slices.DeleteFunc], it overwrites the slice.
func DistinctBy[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	kept := items[:0]
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k] = true
			kept = append(kept, item)
		}
	}
	return kept
}
