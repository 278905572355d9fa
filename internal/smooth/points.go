package smooth

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/goglm/goglm/internal/lists"
)

// maxDistinct is the most distinct points that a [PointSet] holds.
const maxDistinct = 1 << 16

// A Point has one or two coordinates. An unused one is zero.
type Point [2]float64

// hash mixes the bits of the coordinates with the finaliser of SplitMix64. It is never zero.
func (p Point) hash() uint64 {
	h := math.Float64bits(p[0]) + bits.RotateLeft64(math.Float64bits(p[1])*0x9e3779b97f4a7c15, 29) + 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31 | 1
}

// A PointSet collects the distinct points of some data. Past [maxDistinct] it keeps a uniform sample of them, of about
// half that size or more: those whose hash starts with enough zeros (Gibbons 2001). What it holds therefore depends
// neither on the order of the rows nor on how they were divided, and its memory is bounded. The zero value is empty.
type PointSet struct {
	// Points are in no particular order.
	Points []Point
	// Zeros is the number of leading zeros that a hash needs.
	Zeros int

	slots []uint64 // the hashes of the points, in a table with linear probing
}

// Add adds some points, given by coordinate.
func (s *PointSet) Add(coordinates ...[]float64) {
	for i, first := range coordinates[0] {
		p := Point{first + 0} // Adding 0 turns -0 into 0.
		if len(coordinates) > 1 {
			p[1] = coordinates[1][i] + 0
		}
		if h := p.hash(); h <= math.MaxUint64>>(s.Zeros&63) {
			s.insert(p, h)
		}
	}
}

// Merge adds the points of another set.
func (s *PointSet) Merge(other *PointSet) {
	if other.Zeros > s.Zeros {
		s.Zeros = other.Zeros
		s.rebuild()
	}
	for _, p := range other.Points {
		s.Add(p[:1], p[1:])
	}
}

func (s *PointSet) insert(p Point, hash uint64) {
	if 2*len(s.Points) >= len(s.slots) {
		s.rebuild()
	}
	if !s.mark(hash) {
		return
	}
	s.Points = append(s.Points, p)
	for len(s.Points) > maxDistinct {
		s.Zeros++
		s.rebuild()
	}
}

// mark puts a hash in the table, and reports whether it is new.
func (s *PointSet) mark(hash uint64) bool {
	mask := uint64(len(s.slots) - 1)
	for slot := hash >> 1 & mask; s.slots[slot] != hash; slot = (slot + 1) & mask {
		if s.slots[slot] == 0 {
			s.slots[slot] = hash
			return true
		}
	}
	return false
}

// rebuild drops the points that are no longer in the sample, and makes room for more.
func (s *PointSet) rebuild() {
	const fewestSlots, slotsPerPoint = 4096, 8
	if size := min(max(fewestSlots, slotsPerPoint<<bits.Len(uint(len(s.Points)))), 4*maxDistinct); size > len(s.slots) {
		s.slots = make([]uint64, size)
	} else {
		clear(s.slots)
	}
	s.Points = slices.DeleteFunc(s.Points, func(p Point) bool {
		h := p.hash()
		return bits.LeadingZeros64(h) < s.Zeros || !s.mark(h)
	})
}

// Sorted returns the distinct values in order, of points in one dimension and of some more.
func (s *PointSet) Sorted(more ...float64) []float64 {
	values := append(make([]float64, 0, len(more)+len(s.Points)), more...)
	for _, p := range s.Points {
		values = append(values, p[0])
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Scattered returns, by coordinate, no more than [MaxPoints] of the points in a plane, sampled uniformly.
func (s *PointSet) Scattered() [][]float64 {
	points := slices.SortedFunc(slices.Values(s.Points), func(a, b Point) int {
		return cmp.Compare(a.hash(), b.hash())
	})
	points = points[:min(len(points), MaxPoints)]
	return [][]float64{
		lists.Map(points, func(p Point) float64 { return p[0] }),
		lists.Map(points, func(p Point) float64 { return p[1] }),
	}
}
