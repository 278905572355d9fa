package fit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/outer"
	"github.com/goglm/goglm/solver"
)

// categorical is the kind of multinomial and ordinal models.
type categorical struct {
	*driver
	totals []float64 // the weight of each class
}

func (c *categorical) response() (_ likelihood.Response, err error) {
	data, fam := &c.problem.Data, c.problem.Family
	switch {
	case data.Classes < 2 || data.Classes > likelihood.MaxClasses:
		return nil, fmt.Errorf("the response has %d classes, and a fit takes 2 to %d; "+
			"merge some, or use a family for numbers", data.Classes, likelihood.MaxClasses)
	case fam.IsOrdinal() && !data.X.Intercept:
		return nil, errors.New("the cut points of an ordinal model are its intercepts: " +
			"take the 0 or the - 1 out of the formula")
	}
	c.totals, err = data.Sum(c.ctx, data.Classes, 0, func(part *design.Data, totals []float64) error {
		design.EachRow(0, len(part.Y), part.Omit, func(row int) { totals[int(part.Y[row])] += part.Weight(row) })
		return nil
	})
	if err == nil && slices.Contains(c.totals, 0) {
		err = errors.New("a class of the response has no rows")
	}
	return ResponseOf(fam, data.Classes), err
}

func (c *categorical) defaultMethod() solver.Method {
	if c.problem.Family.IsCanonical() {
		return solver.IRLS
	}
	return solver.Newton
}

func (c *categorical) starts() []start { return []start{c.fromShares} }

func (*categorical) parameters() ([]outer.Parameter, error) { return nil, nil }

func (*categorical) finish(*solver.Point, *Solution) error { return nil }

// fromShares starts with no slopes, and with intercepts that give each class its share of the rows.
func (c *categorical) fromShares(l likelihood.Likelihood, _ *solver.History) ([]float64, *solver.Hessian, error) {
	beta := make([]float64, l.Shape.Size)
	if !c.problem.Data.X.Intercept {
		return beta, nil, nil
	}
	intercepts := l.Response.(likelihood.Categorical).Intercepts(c.totals)
	indexes := l.Shape.Indexes(0)
	// If one intercept is held, all move with it, which keeps cut points in order.
	shift := 0.0
	for _, held := range l.Held {
		if k := slices.Index(indexes, held.Column); k >= 0 {
			shift = held.Value - intercepts[k]
		}
	}
	for k, index := range indexes {
		beta[index] = intercepts[k] + shift
	}
	for _, held := range l.Held {
		beta[held.Column] = 0
	}
	return beta, nil, nil
}
