package glm

import (
	"maps"
	"slices"

	"github.com/goglm/goglm/table"
)

// A numbering is a map from keys to numbers. Most keys are small whole numbers, which it looks up in a slice,
// since hashing every row would take as long as the rest of a clustered covariance.
type numbering struct {
	small  []int32
	others map[float64]int32
}

func (n *numbering) set(key float64, number int32) {
	if k := int(key); uint(k) <= table.MaxLabels && float64(k) == key {
		if k >= len(n.small) {
			n.small = append(n.small, make([]int32, k+1-len(n.small))...)
		}
		n.small[k] = number
		return
	}
	if n.others == nil {
		n.others = map[float64]int32{}
	}
	n.others[key] = number
}

func (n *numbering) get(key float64) int32 {
	if k := int(key); uint(k) < uint(len(n.small)) && float64(k) == key {
		return n.small[k]
	}
	return n.others[key]
}

// keys returns the keys that are set. A small key counts as set if its number is not zero.
func (n *numbering) keys() []float64 {
	keys := slices.Collect(maps.Keys(n.others))
	for k, number := range n.small {
		if number != 0 {
			keys = append(keys, float64(k))
		}
	}
	return keys
}
