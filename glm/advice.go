package glm

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/suggest"
	"github.com/goglm/goglm/table"
)

// optionColumn returns the column that an option names. If the name is an expression in other columns, such as 1/n or
// g:k, the error says so, since the column with the nearest name would give a different model.
func optionColumn(t *table.Table, name string) (*table.Column, error) {
	if !t.Has(name) && isExpression(t, name) {
		return nil, fmt.Errorf("%q is an expression, but the name of a column is needed: "+
			"compute it as a column of the data, and give that column's name", name)
	}
	return t.Column(name)
}

// clusterColumn is optionColumn for clusters, where a sum such as a + b is fixest's way to write two of them.
func clusterColumn(t *table.Table, name string) (*table.Column, error) {
	ways := lists.Map(strings.Split(name, "+"), strings.TrimSpace)
	if len(ways) == 2 && !t.Has(name) && lists.All(ways, t.Has) {
		return nil, fmt.Errorf("the clusters: %q is not a column; for two-way clusters give both names, "+
			"as in --cluster %q or Cluster(%q, %q)", name, strings.Join(ways, ","), ways[0], ways[1])
	}
	column, err := optionColumn(t, name)
	if err != nil {
		return nil, fmt.Errorf("the clusters: %w", err)
	}
	return column, nil
}

// optionNumbers is optionColumn for a column of numbers.
func optionNumbers(t *table.Table, name string) (table.Numbers, error) {
	if _, err := optionColumn(t, name); err != nil {
		return nil, err
	}
	return t.NumbersOf(name)
}

// isExpression reports whether a text is arithmetic on a table's columns, or an interaction of them.
func isExpression(t *table.Table, text string) bool {
	parsed, err := syntax.ParseCondition(strings.ReplaceAll(text, ":", "*"))
	if err != nil {
		return false
	}
	names := parsed.Names()
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !t.Has(name) })
}

// binomialAdvice says how to write a response that has values outside 0 to 1.
func (f *modelFrame) binomialAdvice() string {
	response := f.formula.Response()
	var distinct []float64
	for _, y := range f.data.Y {
		if y != math.Trunc(y) {
			return "give a proportion, with the number of trials as weights"
		}
		if len(distinct) <= 2 && !slices.Contains(distinct, y) {
			distinct = append(distinct, y)
		}
	}
	if len(distinct) == 2 {
		return fmt.Sprintf("for two outcomes, write the response as I(%s == %v) or factor(%[1]s)",
			response, slices.Max(distinct))
	}
	return "for counts, write cbind(successes, failures); for classes, use the multinomial or ordinal family"
}

// withLostClasses extends an error about the response, if dropping rows with missing values removed a class.
func (f *modelFrame) withLostClasses(problem error) error {
	lost, err := f.evaluated.LostClasses()
	if err != nil {
		return err
	}
	if lost == "" {
		return problem
	}
	return fmt.Errorf("%w; %s: fill in those values, or take the column out of the formula", problem, lost)
}

// findName returns the index of a name, or an error that suggests the nearest.
func findName(kind, name string, among []string) (int, error) {
	if i := slices.Index(among, name); i >= 0 {
		return i, nil
	}
	if nearest, ok := suggest.Nearest(name, among); ok {
		return 0, fmt.Errorf("the model has no %s %q; did you mean %q?", kind, name, nearest)
	}
	return 0, fmt.Errorf("the model has no %s %q; it has %s", kind, name, display.Some(quoted(among)))
}
