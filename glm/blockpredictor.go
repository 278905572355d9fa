package glm

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A blockPredictor applies a model to blocks of rows, in their raw columns.
type blockPredictor struct {
	x           *design.Matrix
	shape       likelihood.Shape
	inverseLink inverseLink
	outputs     int
	offset      table.Numbers
	coef        []design.Coefficients // of each linear predictor
	checks      []estimabilityCheck
	checkCoef   []design.Coefficients // of each check
	adjuster    blockAdjuster
}

func (m *Model) newBlockPredictor(rows *binding.Frame, omit design.Mask) (*blockPredictor, error) {
	x, err := design.New(rows.Spec, nil, omit)
	if err != nil {
		return nil, err
	}
	bp := &blockPredictor{x: x, shape: m.shape(), offset: rows.Offset, checks: m.estimabilityChecks()}
	bp.inverseLink, bp.outputs = m.response.inverseLink(m), len(m.outputs())
	bp.coef = bp.shape.Arrange(x, m.est.Coef)
	bp.checkCoef = lists.Map(bp.checks, func(c estimabilityCheck) design.Coefficients { return x.Arrange(c.coef) })
	bp.adjuster = m.etaAdjuster().forBlocks(x, rows)
	return bp, nil
}

// outputs names the values that are predicted for each row: the classes, or "" for one mean.
func (m *Model) outputs() []string { return m.response.outputs(&m.est) }

// linearPredictors returns each linear predictor, in the block's vectors from the second on.
// Where they are NaN or infinite it gives the reason, unless reasons is nil.
func (bp *blockPredictor) linearPredictors(b *design.Block, reasons []string) [][]float64 {
	eta, spare := b.Vectors(1, len(bp.coef)), b.Vector(0)
	if bp.offset != nil {
		bp.offset.Read(spare[:b.Len], b.From, 0)
	}
	for k, coef := range bp.coef {
		b.Predict(b.Vector(1+k), coef)
		if bp.offset != nil {
			vec.AddScaled(eta[k], eta[k], bp.shape.OffsetSigns[k], spare)
		}
	}
	bp.adjuster.adjust(b, eta, reasons)
	set := func(i int, value float64, reason string) {
		for _, predictor := range eta {
			predictor[i] = value
		}
		if reasons != nil {
			reasons[b.From+i] = reason
		}
	}
	for k, check := range slices.Backward(bp.checks) { // Of the checks that apply, the first decides.
		b.Predict(spare, bp.checkCoef[k])
		for i, product := range spare[:b.Len] {
			if value, applies := check.override(product); applies {
				set(i, value, check.reason)
			}
		}
	}
	for _, row := range b.Omitted {
		set(row-b.From, math.NaN(), reasonMissing)
	}
	return eta
}

// A predictedBlock has the predictions for a block's rows, in that block's vectors.
type predictedBlock struct {
	*design.Block
	eta, outputs, scratch [][]float64
	unused                int // the first of the block's vectors that these leave free
	// precision gives a row's prior weight or trials. It is set only for unitDeviances.
	precision func(row int) float64
}

// weighted returns the block with the weights of a frame's rows.
func (p predictedBlock) weighted(f *modelFrame) predictedBlock {
	p.precision = f.precision
	return p
}

// predict returns the linear predictors and the outputs. It gives reasons as linearPredictors does.
func (bp *blockPredictor) predict(b *design.Block, reasons []string) predictedBlock {
	p := predictedBlock{Block: b, eta: bp.linearPredictors(b, reasons)}
	vectors := b.Vectors(1+len(p.eta), bp.outputs+inverseLinkScratch)
	p.outputs, p.scratch = vectors[:bp.outputs], vectors[bp.outputs:]
	p.unused = 1 + len(p.eta) + len(vectors)
	bp.adjuster.evaluate(bp.inverseLink, p, reasons)
	return p
}
