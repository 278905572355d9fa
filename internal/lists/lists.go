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
