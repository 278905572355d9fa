package gibbs

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// maxCoefficients is the most columns that a regression's formula may give.
const maxCoefficients = 2000

// ErrImproper says that the posterior does not integrate to one, so that draws would mean nothing.
var ErrImproper = errors.New("the posterior is improper")

func tableOf(frame dataframe.DataFrame, t *table.Table) (*table.Table, error) {
	switch hasFrame := frame.Err != nil || frame.Ncol() > 0; {
	case hasFrame == (t != nil):
		return nil, errors.New("the model needs its data in either Frame or Table, and not in both")
	case hasFrame:
		return table.FromGota(frame)
	}
	return t, nil
}

// A regression is a formula evaluated on a table.
type regression struct {
	*binding.Frame
	names        []string
	responseText string // as it is written in the formula
}

func bind(text string, t *table.Table, options binding.Options) (regression, error) {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return regression{}, err
	}
	bound, frame, err := binding.Bind(parsed, t, options)
	if err != nil {
		return regression{}, err
	}
	if p := frame.Spec.Columns; p < 1 || p > maxCoefficients {
		return regression{}, fmt.Errorf("%q has %d coefficients; sampling takes between 1 and %d: change its terms",
			text, p, maxCoefficients)
	}
	return regression{frame, bound.Names(), parsed.Response()}, nil
}

// rowsExcept returns the numbers below n that are not in a sorted list.
func rowsExcept(n int, omit []int) []int {
	rows := make([]int, 0, n-len(omit))
	design.EachRow(0, n, omit, func(row int) { rows = append(rows, row) })
	return rows
}

func describeRows(used, dropped int) string {
	if dropped == 0 {
		return display.Count(used, "observation")
	}
	return fmt.Sprintf("%s (%s dropped for a missing value)",
		display.Count(used, "observation"), display.Count(dropped, "row"))
}

// columns copies some rows of the model matrix, column by column.
func (r regression) columns(rows []int) [][]float64 {
	x := newRows(r.Spec.Columns, len(rows))
	var entries linalg.Sparse
	for i, row := range rows {
		entries = r.Spec.AppendRow(entries[:0], row)
		for _, e := range entries {
			x[e.Column][i] = e.Value
		}
	}
	return x
}

// rankTolerance is the relative size of a Cholesky pivot of XᵀX below which a column counts as aliased.
// A smaller pivot would have fewer than about five correct digits.
const rankTolerance = 1e-11

// checkRank returns an error that names any column that is a linear combination of earlier ones.
func (r regression) checkRank(ctx context.Context, gram symmetric, remedy string) error {
	if !vec.Finite(gram.data) {
		return design.ErrOverflow
	}
	g := linalg.NewDense(len(r.names))
	for a := range r.names {
		for b := range a + 1 {
			g.Add(a, b, gram.row(a)[b])
		}
	}
	factor, err := g.Factor(ctx, nil, linalg.PivotAbove(rankTolerance))
	if err != nil || len(factor.Rejected()) == 0 {
		return err
	}
	names := lists.Map(factor.Rejected(), func(j int) string { return r.names[j] })
	return fmt.Errorf("%w, or too nearly so to sample: the columns before it determine %s; %s",
		ErrImproper, display.Some(names), remedy)
}
