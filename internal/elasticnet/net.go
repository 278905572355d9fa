package elasticnet

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/fit"
	"github.com/goglm/goglm/solver"
)

// A Net is the penalty of an elastic net, which minimises
//
//	deviance/(2Σw) + λ Σ fⱼ (α|bⱼ| + (1 - α)bⱼ²/2)
//
// where bⱼ is a coefficient times the weighted standard deviation of its column. The intercept is not penalised.
// A multinomial is penalised in coefficients for every class, and its results are their differences from the first.
type Net struct {
	Alpha float64
	// Factors has an fⱼ for each column, or is nil for ones. They are rescaled to average 1.
	Factors []float64
	// Lower and Upper, which may be nil, bound each column's coefficient. They must allow zero.
	Lower, Upper []float64

	// Lambdas is a falling sequence. If it is nil, a path has Count values, evenly spaced in log λ from the least that
	// leaves every penalised coefficient at zero down to Ratio times that. Such a path ends early if the fit is all
	// but perfect.
	Lambdas []float64
	Count   int     // by default 100
	Ratio   float64 // by default 1e-4, or 0.01 with fewer rows than columns
}

func (n Net) validate(data design.Data, fam family.Family, settings fit.Settings) error {
	if err := fam.Validate(); err != nil {
		return err
	}
	switch parameter := fam.Parameter(); {
	case fam.IsOrdinal():
		return errors.New("the elastic net does not take the ordinal family: use the multinomial, or a prior")
	case fam.IsCategorical() && (n.Lower != nil || n.Upper != nil):
		return errors.New("a multinomial elastic net takes no bounds, since they would depend on the first class: " +
			"leave them out")
	case parameter.Estimated && !fam.Distribution().FixedDispersion:
		// The parameter would change the scale of the deviance, and so the meaning of λ.
		return fmt.Errorf("the elastic net cannot estimate the %s family's %s: state it, for example from a fit "+
			"without a penalty", fam.Name(), parameter.Name)
	case settings.Method != "" && settings.Method != solver.Auto:
		return fmt.Errorf("the elastic net is fitted by coordinate descent, not by %s: leave the solver at auto",
			settings.Method)
	case !(n.Alpha >= 0 && n.Alpha <= 1):
		return fmt.Errorf("alpha is %v; it must lie between 0, for ridge, and 1, for the lasso", n.Alpha)
	case n.Count < 0 || !(n.Ratio >= 0 && n.Ratio < 1):
		return fmt.Errorf("a path of %d values down to a ratio of %v is impossible: give a positive count and a ratio "+
			"between 0 and 1", n.Count, n.Ratio)
	}
	for k, lambda := range n.Lambdas {
		if !(lambda >= 0) || math.IsInf(lambda, 1) || k > 0 && lambda >= n.Lambdas[k-1] {
			return fmt.Errorf("lambda is %v; it must be finite, not negative, and below any before it", lambda)
		}
	}
	for _, values := range [][]float64{n.Factors, n.Lower, n.Upper} {
		if values != nil && len(values) != data.X.Columns {
			return fmt.Errorf("there are %d penalty factors or bounds; give one for each of the %d columns",
				len(values), data.X.Columns)
		}
	}
	return nil
}

// A coordinate has the penalty and the bounds of one coefficient b. It adds λ·(lasso·|b| + ridge·b²/2) to half the
// deviance. The zero value holds the coefficient at zero.
type coordinate struct {
	lasso, ridge, lower, upper float64
	weight                     float64 // what lasso would be at α = 1, and zero for no penalty
}

func (c coordinate) canMove() bool { return c.lower < c.upper }

// coordinates returns the coordinate of each column, given the columns' standard deviations and the total weight of
// the rows.
func (n Net) coordinates(data design.Data, deviations []float64, totalWeight float64) ([]coordinate, error) {
	coordinates := make([]coordinate, data.X.Columns)
	first := 0
	if data.X.Intercept {
		coordinates[0] = coordinate{lower: math.Inf(-1), upper: math.Inf(1)}
		first = 1
	}
	totalFactor := 0.0
	for j := first; j < len(coordinates); j++ {
		totalFactor += valueOr(n.Factors, j, 1)
	}
	for j := first; j < len(coordinates); j++ {
		factor := valueOr(n.Factors, j, 1)
		lower, upper := valueOr(n.Lower, j, math.Inf(-1)), valueOr(n.Upper, j, math.Inf(1))
		switch {
		case !(factor >= 0 && lower <= 0 && upper >= 0) || math.IsInf(factor, 1):
			return nil, fmt.Errorf("column %d has the penalty factor %v and the bounds %v and %v; a factor must be "+
				"finite and not negative, and bounds must allow 0", j, factor, lower, upper)
		case totalFactor == 0:
			return nil, errors.New("every penalty factor is 0: give some term a positive one, or fit without a penalty")
		case deviations[j] == 0 && data.X.Intercept, slices.Contains(data.Drop, j):
			continue
		}
		weight := totalWeight * factor * float64(len(coordinates)-first) / totalFactor * deviations[j]
		coordinates[j] = coordinate{n.Alpha * weight, (1 - n.Alpha) * weight * deviations[j], lower, upper, weight}
	}
	return coordinates, nil
}

func valueOr(values []float64, i int, otherwise float64) float64 {
	if values == nil {
		return otherwise
	}
	return values[i]
}
