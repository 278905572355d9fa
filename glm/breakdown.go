package glm

import (
	"math"
	"slices"
	"strconv"

	"github.com/goglm/goglm/internal/days"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/holdout"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/ranking"
	"github.com/goglm/goglm/table"
)

// A Breakdown sets actual against expected totals, in groups of rows.
type Breakdown struct {
	// Column made the groups. It is empty in a lift table, whose groups are bins of the predictions.
	Column string
	Groups []Subtotal

	weightName string
}

// A Subtotal adds up one group of a [Breakdown].
type Subtotal struct {
	// Label is a level, a number or a range such as "18 to 25". It is empty where the column is missing.
	Label string
	// Class is the class that is counted, in a multinomial or ordinal model.
	Class string
	Rows  int
	// Weight adds up the rows' weights, frequencies and trials, times their exposure if the model has one.
	Weight float64
	// Observed and Predicted are totals of the response. Over Weight they are means, shares or rates.
	Observed, Predicted float64
}

func newSubtotal(label, class string, t ranking.Totals) Subtotal {
	return Subtotal{label, class, int(t.Rows), t.Weight, t.Observed, t.Predicted}
}

// Ratio returns actual over expected, which is near 1 where the model is right.
func (g Subtotal) Ratio() float64 { return g.Observed / g.Predicted }

// A grouping adds up new rows by the values of a column.
type grouping struct {
	column string
	// Group 0 has the rows in which the column is missing. The others are its levels, or else the ranges of a number.
	labels   []string
	ranges   []ranking.Bin
	isNumber bool
	totals   holdout.Groups
}

// groupColumn returns a column as text, unless it holds numbers that are not identifiers.
func groupColumn(t *table.Table, name string) (*table.Column, error) {
	t = t.Respelled([]string{name})
	column, err := t.Column(name)
	if err == nil && column.HasLongIntegers() {
		return t.Labels(name)
	}
	return column, err
}

func newGrouping(rows *modelFrame, name string, bins int) (*grouping, error) {
	column, err := groupColumn(rows.table, name)
	if err != nil {
		return nil, err
	}
	g := &grouping{column: name, labels: column.Levels, isNumber: column.Kind != table.Text}
	if g.isNumber {
		g.ranges, err = rangesOf(rows, name, bins)
		g.labels = rangeLabels(g.ranges, column)
	}
	g.labels = slices.Concat([]string{""}, g.labels)
	g.totals = make(holdout.Groups, len(g.labels))
	return g, err
}

// rangesOf takes a pass to divide the values that a number has in the rows with a response.
func rangesOf(rows *modelFrame, name string, bins int) ([]ranking.Bin, error) {
	var sorter ranking.Sorter
	defer sorter.Close()
	err := rows.eachPart(func(part *modelFrame) error {
		column, err := groupColumn(part.table, name)
		if err != nil {
			return err
		}
		var ties []ranking.Tie
		values, weights := table.ReadAll(column.Numbers), part.caseWeights()
		part.eachRow(func(row int) {
			if !math.IsNaN(values[row]) {
				totals := ranking.Totals{Weight: orOne(weights, row)}
				ties = append(ties, ranking.Tie{Score: values[row], Totals: totals})
			}
		})
		return sorter.Add(ties)
	})
	if err != nil {
		return nil, err
	}
	return holdout.Ranges(rows.ctx, &sorter, bins)
}

// rangeLabels names ranges of a column's values, with the fewest digits that tell their starts apart.
func rangeLabels(ranges []ranking.Bin, column *table.Column) []string {
	const allDigits = 17
	for digits := 4; ; digits++ {
		label := func(x float64) string {
			switch {
			case column.Kind == table.Boolean && x != 0:
				return "TRUE"
			case column.Kind == table.Boolean:
				return "FALSE"
			case column.Days && isFinite(x):
				return days.Label(days.Moment(x))
			}
			return display.Short(x, digits)
		}
		starts := lists.Map(ranges, func(bin ranking.Bin) string { return label(bin.Lowest) })
		if len(slices.Compact(starts)) == len(ranges) || digits == allDigits {
			return lists.Map(ranges, func(bin ranking.Bin) string {
				if bin.Lowest == bin.Highest {
					return label(bin.Lowest)
				}
				return label(bin.Lowest) + " to " + label(bin.Highest)
			})
		}
	}
}

// groupsIn returns the function that gives the group of each row of a part.
func (g *grouping) groupsIn(t *table.Table) (func(row int) int, error) {
	column, err := groupColumn(t, g.column)
	if err != nil {
		return nil, err
	}
	if !g.isNumber {
		return func(row int) int { return int(column.Codes[row]) }, nil
	}
	values := table.ReadAll(column.Numbers)
	return func(row int) int { return holdout.RangeOf(g.ranges, values[row]) }, nil
}

// breakdown lists the groups that have rows, with that of the missing values last.
func (g *grouping) breakdown(classes []string, weightName string) *Breakdown {
	b := &Breakdown{Column: g.column, weightName: weightName}
	for i := range g.labels {
		group := (i + 1) % len(g.labels)
		for k, totals := range g.totals[group] {
			b.Groups = append(b.Groups, newSubtotal(g.labels[group], classes[k], totals))
		}
	}
	return b
}

func (b *Breakdown) report() *display.Report {
	title, heading := "Actual against expected, by "+b.Column+":", b.Column
	if b.Column == "" {
		title, heading = "Lift, from the lowest predictions to the highest:", "Prediction"
	}
	r := &display.Report{Above: []string{title}, Data: func() *display.Report {
		exact := new(display.Report)
		exact.Labels(heading, lists.Map(b.Groups, func(g Subtotal) string { return g.Label }))
		return addGroups(exact, b.Groups, b.weightName)
	}}
	r.Labels(heading, lists.Map(b.Groups, func(g Subtotal) string {
		if g.Label == "" {
			return "(missing)"
		}
		return g.Label
	}))
	return addGroups(r, b.Groups, b.weightName)
}

// addGroups adds all the columns of some groups but their labels.
func addGroups(r *display.Report, groups []Subtotal, weightName string) *display.Report {
	if slices.ContainsFunc(groups, func(g Subtotal) bool { return g.Class != "" }) {
		r.Labels("Class", lists.Map(groups, func(g Subtotal) string { return g.Class }))
	}
	r.Cells("Rows", lists.Map(groups, func(g Subtotal) string { return strconv.Itoa(g.Rows) }))
	r.Totals(weightName, lists.Map(groups, func(g Subtotal) float64 { return g.Weight }))
	r.Totals("Actual", lists.Map(groups, func(g Subtotal) float64 { return g.Observed }))
	r.Totals("Expected", lists.Map(groups, func(g Subtotal) float64 { return g.Predicted }))
	r.Ratios("A/E", lists.Map(groups, Subtotal.Ratio))
	r.Numbers("Actual mean", lists.Map(groups, func(g Subtotal) float64 { return g.Observed / g.Weight }))
	r.Numbers("Expected mean", lists.Map(groups, func(g Subtotal) float64 { return g.Predicted / g.Weight }))
	return r
}

// String returns the groups as text.
func (b *Breakdown) String() string { return b.report().String() }

// HTML returns the groups as a fragment of HTML.
func (b *Breakdown) HTML() string { return b.report().HTML() }

// MarshalJSON writes the groups with every digit.
func (b *Breakdown) MarshalJSON() ([]byte, error) {
	return display.Object("column", orNull(b.Column), "groups", append([]Subtotal{}, b.Groups...))
}

// MarshalJSON writes the group's fields and its ratio, with null for what does not exist.
func (g Subtotal) MarshalJSON() ([]byte, error) {
	return display.Object("label", orNull(g.Label), "class", orNull(g.Class), "rows", g.Rows, "weight", g.Weight,
		"observed", g.Observed, "predicted", g.Predicted, "ratio", g.Ratio())
}
