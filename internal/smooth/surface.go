package smooth

import (
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
)

// A surface is a thin plate basis in two dimensions. Unlike the other bases, it is slow to evaluate.
type surface struct{ state *State }

// Width is part of [Basis].
func (s surface) Width() int { return len(s.state.Functions) }

// Penalties is part of [Basis].
func (s surface) Penalties() [][]linalg.Sparse {
	return [][]linalg.Sparse{diagonalRoot(s.state.Roughness)}
}

// Fill is part of [Basis].
func (s surface) Fill(dst, x [][]float64, shift []float64, scratch *Scratch) {
	points := s.state.Knots
	n := len(points[0])
	buffers := scratch.vectors.Resize(2, n+3)
	row := buffers[0]
	for i := range x[0] {
		radial(row[:n], buffers[1][:n], points, x[0][i], x[1][i])
		row[n], row[n+1], row[n+2] = 1, x[0][i]-points[0][0], x[1][i]-points[1][0]
		for j, column := range dst {
			if column != nil {
				column[i] = vec.Dot(row, s.state.Functions[j]) - shift[j]
			}
		}
	}
}
