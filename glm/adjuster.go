package glm

import (
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/formula/binding"
)

// An etaAdjuster changes the linear predictors of a row after Xβ and the offset have been added up. A mixed model adds
// its random effects in this way, and a two-part model moves single predictors to their limits.
type etaAdjuster interface {
	// forBlocks prepares for the blocks of a model matrix, which was made from some rows.
	forBlocks(x *design.Matrix, rows *binding.Frame) blockAdjuster
	// forRecords prepares for single records. With population, their groups count as new ones.
	forRecords(population bool) recordAdjuster
}

// A blockAdjuster is an etaAdjuster for blocks of rows. It is safe for concurrent use.
type blockAdjuster interface {
	// adjust changes eta, and may overwrite the block's later vectors. It gives the reason for a prediction that it
	// makes missing or infinite, unless reasons is nil.
	adjust(b *design.Block, eta [][]float64, reasons []string)
	// evaluate sets the outputs of a block from its linear predictors, and gives reasons as adjust does.
	evaluate(inverse inverseLink, p predictedBlock, reasons []string)
	// addedVariance returns the variance around the η of row i over which evaluate has averaged.
	addedVariance(p predictedBlock, i int) float64
	// addGradient adds the derivatives of a weighted sum of the outputs by the parameters after the coefficients.
	addGradient(sums []float64, p predictedBlock, weights []float64)
}

// A recordAdjuster is an etaAdjuster for one record at a time. It serves one goroutine, and does not allocate.
// The scratch is that of the inverse link. It returns an [ErrSeparation] if separation decides the prediction.
type recordAdjuster func(row *binding.Row, eta, scratch [][]float64) error

// etaAdjuster returns that of the model's response.
func (m *Model) etaAdjuster() etaAdjuster {
	if response, ok := m.response.(adjustedResponse); ok {
		return response.etaAdjuster(m)
	}
	return noAdjuster{}
}

// noAdjuster leaves the linear predictors as they are. A blockAdjuster may embed it for the methods that it lacks.
type noAdjuster struct{}

func (noAdjuster) forBlocks(*design.Matrix, *binding.Frame) blockAdjuster { return noAdjuster{} }

func (noAdjuster) forRecords(bool) recordAdjuster {
	return func(*binding.Row, [][]float64, [][]float64) error { return nil }
}

func (noAdjuster) adjust(*design.Block, [][]float64, []string) {}

func (noAdjuster) evaluate(inverse inverseLink, p predictedBlock, _ []string) {
	inverse.evaluate(p.outputs, p.eta, p.scratch)
}

func (noAdjuster) addedVariance(predictedBlock, int) float64 { return 0 }

func (noAdjuster) addGradient([]float64, predictedBlock, []float64) {}
