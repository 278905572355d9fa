package family

import (
	"github.com/goglm/goglm/internal/vec"
)

func squaredError(dst, y, mu []float64) {
	vec.AddScaled(dst, y, -1, mu)
	vec.Mul(dst, dst, dst)
}

// piece is the number of rows for which a deviance keeps scratch space on the stack.
const piece = 256

// inPieces makes a deviance for slices of any length from one that takes up to a piece.
func inPieces(deviance func(dst, y, mu []float64)) func(dst, y, mu []float64) {
	return func(dst, y, mu []float64) {
		for from := 0; from < len(dst); from += piece {
			deviance(dst[from:min(from+piece, len(dst))], y[from:], mu[from:])
		}
	}
}

// logRatio sets q to y/μ, and dst to y·log q.
func logRatio(dst, q, y, mu []float64) {
	vec.Shift(q, mu, -tiny)
	vec.Div(q, y, q)
	vec.Shift(dst, q, -tiny)
	vec.Log(dst, dst)
	vec.Mul(dst, dst, y)
}

// poissonDeviance is 2μ(q·log q - q + 1) for q = y/μ. Taking both terms from
// the same rounded q keeps the digits when counts are huge.
func poissonDeviance(dst, y, mu []float64) {
	var scratch [piece]float64
	q := scratch[:len(dst)]
	logRatio(dst, q, y, mu)
	vec.Shift(q, q, 1)
	vec.Mul(q, q, mu)
	vec.AddScaled(dst, dst, -1, q)
	vec.Scale(dst, dst, 2)
}

// gammaDeviance is 2(q - 1 - log q) for q = y/μ.
func gammaDeviance(dst, y, mu []float64) {
	var scratch [piece]float64
	logs := scratch[:len(dst)]
	vec.Div(dst, y, mu)
	vec.Log(logs, dst)
	vec.Shift(dst, dst, 1)
	vec.AddScaled(dst, dst, -1, logs)
	vec.Scale(dst, dst, 2)
}
