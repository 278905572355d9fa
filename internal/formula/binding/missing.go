package binding

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/lists"
)

// ErrNoRows says that every row is missing or left out.
var ErrNoRows = errors.New("there are no rows to fit")

// requireFittedRow fails if no row is left to fit, and names the columns whose missing values are the cause.
func (tr *training) requireFittedRow() {
	r, n := &tr.rows, tr.counts
	switch {
	case n.fitted > 0:
		return
	case n.rows == 0:
		check(ErrNoRows)
	case n.missing == 0:
		check(fmt.Errorf("%w: all %d rows are left out by the subset or a zero weight", ErrNoRows, n.rows))
	}
	byColumn := r.missingByColumn(func(part *rowSet) []int { return part.rowsWith(missingRow) })
	if len(byColumn) > 0 && byColumn[0].rows == n.rows {
		check(fmt.Errorf("%w: the column %q is missing in every row", ErrNoRows, byColumn[0].column))
	}
	problem := fmt.Sprintf("%d of the %d rows have a missing value", n.missing, n.rows)
	if n.missing < n.rows {
		problem += fmt.Sprintf(" and the other %d are left out", n.rows-n.missing)
	}
	if len(byColumn) == 0 {
		check(fmt.Errorf("%w: %s; the columns are complete, so check the breaks, levels and NA in the formula",
			ErrNoRows, problem))
	}
	check(fmt.Errorf("%w: %s; %s: fill in those values, or take a column out of the formula",
		ErrNoRows, problem, describeMissing(byColumn)))
}

// A missingCount is the number of rows in which a column is missing.
type missingCount struct {
	column string
	rows   int
}

// missingByColumn counts the missing values in some rows of each part. The column with the most comes first.
func (r *rowSet) missingByColumn(rowsOf func(part *rowSet) []int) (byColumn []missingCount) {
	counts := r.sum(len(r.columns), 0, func(part *rowSet, counts []float64) {
		rows := rowsOf(part)
		for i, column := range part.columns {
			for _, row := range rows {
				counts[i] += indicator(isMissingIn(column, row))
			}
		}
	})
	for i, count := range counts {
		if count > 0 {
			byColumn = append(byColumn, missingCount{r.columns[i].Name, int(count)})
		}
	}
	slices.SortStableFunc(byColumn, func(a, b missingCount) int { return cmp.Compare(b.rows, a.rows) })
	return byColumn
}

func describeMissing(byColumn []missingCount) string {
	const shown = 5
	phrases := lists.Map(byColumn[:min(shown, len(byColumn))], func(count missingCount) string {
		return fmt.Sprintf("%q is missing in %d", count.column, count.rows)
	})
	if len(byColumn) > shown {
		phrases = append(phrases, fmt.Sprintf("and %d more columns in fewer", len(byColumn)-shown))
	}
	return strings.Join(phrases, ", ")
}

// LostClasses describes the values of the response that occur only in rows which were dropped for a
// missing value, and names the columns that are missing there. It returns "" if there are none.
// A numeric response counts as classes only if it has one value in the fitted rows.
// It is for a frame from Bind or BindParts, and reads the training rows again.
func (f *Frame) LostClasses() (description string, err error) {
	tr := f.training
	if tr == nil || len(tr.responses) != 1 {
		return "", nil
	}
	defer recoverError(&err, "")
	response := tr.responses[0].expr
	isFitted := finite // a factor is NaN at a level that no fitted row has
	if response.kind != categorical {
		ends := tr.compiler.sample(response).extremes()
		if ends[0] != ends[1] {
			return "", nil
		}
		isFitted = func(value float64) bool { return value == ends[0] }
	}
	raw := response.uncoded()
	missing := isMissing(raw.node, raw)
	lostRows := func(part *rowSet) []int {
		b := part.block()
		return slices.DeleteFunc(part.rowsWith(missingRow), func(row int) bool {
			b.from = row
			return part.flags[row]&omittedRow != 0 || missing.at(b) != 0 || isFitted(response.at(b))
		})
	}
	byColumn := tr.rows.missingByColumn(lostRows)
	if len(byColumn) == 0 {
		return "", nil
	}
	labels := distinctOf(&tr.rows, math.MaxInt, func(part *rowSet) []string {
		b := part.block()
		return lists.Map(lostRows(part), func(row int) string {
			b.from = row
			return raw.labelAt(b)
		})
	})
	return fmt.Sprintf("every row in which the response is %s was dropped for a missing value (%s)",
		cell.QuoteSome(labels), describeMissing(byColumn)), nil
}
