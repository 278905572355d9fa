package gibbs

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/internal/prob"
	"github.com/goglm/goglm/internal/vec"
)

// overrelaxation is the correlation between the old and the new β, given z.
// Any value in (−1, 1) leaves the conditional exact; a negative one cancels much
// of the positive correlation that the latent variables carry over.
const overrelaxation = -0.7

// A latentProbit has each row multiplied by its sign, so that every latent z is positive.
type latentProbit struct {
	blocks    []vec.Columns
	offsets   []float64
	shifted   bool   // some offset is not zero
	precision square // the factor of XᵀX plus the prior's precision
	centres   []float64
}

// newLatentProbit centres x in place.
func newLatentProbit(ctx context.Context, data *trials, x [][]float64, slopePrecision float64) (*latentProbit, error) {
	m := &latentProbit{centres: data.centre(x), precision: gramOf(x), offsets: slices.Clone(data.offsets)}
	for j := range x {
		if j > 0 || !data.Spec.Intercept {
			m.precision.row(j)[j] += slopePrecision
		}
	}
	if err := data.checkRank(ctx, m.precision, usePrior); err != nil {
		return nil, err
	}
	vec.Mul(m.offsets, m.offsets, data.sign)
	m.shifted = slices.ContainsFunc(m.offsets, func(offset float64) bool { return offset != 0 })
	for from := 0; from < len(data.sign); from += design.BlockRows {
		to := min(from+design.BlockRows, len(data.sign))
		block := vec.NewColumns(to-from, len(x))
		for j, column := range x {
			vec.Mul(block.Column(j)[:to-from], column[from:to], data.sign[from:to])
		}
		m.blocks = append(m.blocks, block)
	}
	return m, m.precision.factor()
}

// start works with Lᵀβ = L⁻¹Xᵀz + noise, where the noise is white and independent of z.
func (m *latentProbit) start(r *rand.Rand) Sweep {
	n, p := float64(len(m.offsets)), m.precision.n
	beta, fitted := make([]float64, m.blocks[0].Padded()), make([]float64, m.blocks[0].Padded())
	whitened, z := make([]float64, p), vec.Aligned(design.BlockRows)
	for j := range p {
		beta[j] = r.NormFloat64() * math.Sqrt(n/float64(p)) / 2 // chains start far apart, with xᵀβ of about ½
	}
	copy(whitened, beta)
	m.precision.backward(beta)
	return func(draw []float64) error {
		squares := m.drawLatent(r, beta, fitted, z)
		m.precision.forward(fitted)
		// Parameter expansion: the signs say nothing of the scale of z, so it is
		// drawn afresh with β integrated out. An offset would fix that scale.
		scale := 1.0
		if residual := squares - vec.Dot(fitted, fitted); !m.shifted && residual > 0 {
			scale = math.Sqrt(prob.DrawGamma(r, n/2, residual/2))
		}
		for j := range whitened {
			noise := overrelaxation*(whitened[j]-fitted[j]) + math.Sqrt(1-overrelaxation*overrelaxation)*r.NormFloat64()
			whitened[j] = scale*fitted[j] + noise
		}
		copy(beta, whitened)
		m.precision.backward(beta)
		uncentre(draw, beta[:p], m.centres)
		return nil
	}
}

// drawLatent draws z given β, less the offsets. It sets products to Xᵀz and returns zᵀz.
func (m *latentProbit) drawLatent(r *rand.Rand, beta, products, scratch []float64) (squares float64) {
	clear(products)
	for k, block := range m.blocks {
		offsets := m.offsets[k*design.BlockRows:]
		z := scratch[:min(len(offsets), design.BlockRows)]
		block.Combine(scratch, beta)
		for i, eta := range z {
			z[i] = drawPositive(r, eta+offsets[i]) - offsets[i]
		}
		block.AddDots(products, scratch)
		squares += vec.Dot(z, z)
	}
	return squares
}
