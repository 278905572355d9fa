package gibbs

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
)

// ranking returns the labels in the order of their keys. Sorting each draw in this way deals with
// label switching: the posterior is the same under any permutation of the labels.
func ranking(keys []float64) []int {
	labels := make([]int, len(keys))
	floats.ArgsortStable(keys, labels)
	return labels
}

// appendIndexed appends the names stem[0] to stem[n-1].
func appendIndexed(names []string, stem string, n int) []string {
	for k := range n {
		names = append(names, fmt.Sprintf("%s[%d]", stem, k))
	}
	return names
}

// appendIndexedPairs appends the names stem[i,j] of a matrix, row by row.
func appendIndexedPairs(names []string, stem string, rows, columns int) []string {
	for i := range rows {
		for j := range columns {
			names = append(names, fmt.Sprintf("%s[%d,%d]", stem, i, j))
		}
	}
	return names
}
