package plots

import (
	"math"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/lists"
)

// Rootogram draws the hanging rootogram of a model for counts. The curve is the root of the expected frequency of each
// count, and the root of the observed frequency hangs from it. A bar that ends below zero is a count that occurs more
// often than the model expects.
func Rootogram(r *glm.Rootogram) (*Figure, error) {
	if r == nil || len(r.Observed) != len(r.Expected) {
		return nil, errEmpty
	}
	const halfWidth = 0.4
	c := NewChart("Rootogram", "Count", "√Frequency")
	counts, expected := make([]float64, len(r.Expected)), lists.Map(r.Expected, math.Sqrt)
	for k, top := range expected {
		counts[k] = float64(k)
		bottom := top - math.Sqrt(r.Observed[k])
		c.Band("Observed", []float64{counts[k] - halfWidth, counts[k] + halfWidth}, []float64{bottom, bottom},
			[]float64{top, top})
	}
	return c.HLine(0).Line("Expected", counts, expected).Points("Expected", counts, expected).Figure()
}
