package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goglm/goglm/internal/suggest"
)

// Functions is the set of functions that a formula may call.
type Functions interface {
	Has(name string) bool
	Names() []string
}

// Check reports the first fault that can be found from the text and the names of the columns alone.
// Where it can, the error suggests a formula in which all such faults are corrected.
func (f *Formula) Check(columns []string, functions Functions) error {
	findFault := func(f *Formula) error { return f.firstFault(columns, functions) }
	return completeSuggestion(findFault(f), f.isCondition, findFault)
}

// completeSuggestion applies further corrections to an error's suggestion for as long as they are offered.
func completeSuggestion(err error, isCondition bool, findFault func(*Formula) error) error {
	const maxCorrections = 20 // each one parses the formula again
	var first *Error
	if !errors.As(err, &first) {
		return err
	}
	for i := 0; i < maxCorrections && first.Suggestion != ""; i++ {
		corrected, fault := parse(first.Suggestion, isCondition)
		if fault == nil {
			fault = findFault(corrected)
		}
		var next *Error
		if !errors.As(fault, &next) || next.Suggestion == "" {
			break
		}
		first.Suggestion = next.Suggestion
	}
	return err
}

func (f *Formula) firstFault(columns []string, functions Functions) (err error) {
	isColumn := setOf(columns)
	var visit func(n *Node) bool
	visit = func(n *Node) bool {
		switch {
		case err != nil:
		case n.Kind == NameNode && !isColumn[n.Text]:
			err = f.columnAdvice(n, columns)
		case n.Kind == CallNode && !functions.Has(n.Text):
			err = cmp.Or(f.unquotedColumn(n, columns), UnknownFunction(n, functions))
		case n.IsCall("C") && len(n.Args) > 0:
			err = patsyContrast(n)
			n.Args[0].Walk(visit) // the other arguments name a contrast, which is not a function
			return false
		}
		return err == nil
	}
	f.walk(visit)
	if err == nil {
		_, err = f.ExpandForFit(nil)
	}
	return Locate(err, f.Text)
}

// columnAdvice explains a name that is not a column, if it is part of one or has a data frame's name before it.
// It returns nil otherwise: the name may be a constant, and the table has the message for a misspelt column.
func (f *Formula) columnAdvice(n *Node, columns []string) error {
	if err := f.unquotedColumn(n, columns); err != nil {
		return err
	}
	frame, column, found := strings.Cut(n.Text, ".")
	if found && frame != "contr" && slices.Contains(columns, column) {
		return n.replaceWith(Quote(column), "there is no column %q; write %s", n.Text, Quote(column))
	}
	return nil
}

// unquotedColumn finds the longest column, such as hours-per-week, whose name is typed without back quotes around n.
func (f *Formula) unquotedColumn(n *Node, columns []string) error {
	longest, start := "", 0
	for _, column := range columns {
		if len(column) <= max(len(longest), len(n.Text)) || Quote(column) == column {
			continue
		}
		from := max(0, n.Position+len(n.Text)-len(column))
		to := min(len(f.Text), n.Position+len(column))
		if i := strings.Index(f.Text[from:to], column); i >= 0 {
			longest, start = column, from+i
		}
	}
	if longest == "" {
		return nil
	}
	return correction(start, edit{start, start + len(longest), Quote(longest)},
		"the name of the column %q has punctuation, so it needs back quotes: write %s", longest, Quote(longest))
}

// synonymFunctions maps the names that NumPy, patsy and other languages use to functions with the same arguments.
var synonymFunctions = map[string]string{
	"ln": "log", "logit": "qlogis", "expit": "plogis", "invlogit": "plogis", "ceil": "ceiling",
	"absolute": "abs", "fabs": "abs", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arcsinh": "asinh",
	"where": "ifelse", "if_else": "ifelse", "minimum": "pmin", "maximum": "pmax", "isnan": "is.na", "isna": "is.na",
	"standardize": "scale", "zscore": "scale", "std": "sd", "cr": "ns", "as_factor": "factor",
}

// crossRowFunctions are functions of R whose value in one row depends on the order or the values of other rows.
var crossRowFunctions = []string{"lag", "lead", "diff", "shift", "cumsum", "rank", "ave", "rev", "sort", "sum"}

// UnknownFunction explains a call of a function that is neither built in nor registered.
func UnknownFunction(n *Node, functions Functions) error {
	problem := "there is no function " + Shorten(n.Text)
	name := n.Text
	if _, function, qualified := strings.Cut(name, "::"); qualified {
		name = function
	}
	for _, module := range []string{"np.", "numpy.", "math."} {
		name = strings.TrimPrefix(name, module)
	}
	if slices.Contains(crossRowFunctions, name) {
		return ErrorAt(n.Position, "%s: a term is computed from one row at a time, so add it to the data as a column",
			problem)
	}
	if equivalent := equivalentCall(name, n.Args); equivalent != "" {
		return n.replaceWith(equivalent, "%s; write %s", problem, equivalent)
	}
	renamed := *n
	renamed.namespace = ""
	renamed.Text = name
	if synonym := synonymFunctions[name]; synonym != "" {
		renamed.Text = synonym
	}
	if functions.Has(renamed.Text) {
		return n.replaceWith(renamed.String(), "%s; write %s", problem, renamed.Brief())
	}
	const register = "Go code can add one with formula.Register"
	nearest, found := suggest.Misspelt(name, functions.Names())
	if !found {
		return ErrorAt(n.Position, "%s; add its values to the data as a column. %s", problem, register)
	}
	renamed.Text = nearest
	return n.replaceWith(renamed.String(), "%s; did you mean %s? %s", problem, nearest, register)
}

// equivalentCall translates a call from patsy, NumPy, rms or fixest whose arguments differ from ours, or returns "".
func equivalentCall(function string, args []*Node) string {
	if len(args) == 0 {
		return ""
	}
	x := args[0]
	switch {
	case function == "Q" && x.Kind == TextNode && x.Text != "":
		return quote(x.Text, '`')
	case function == "i" && len(args) == 1 && x.Kind == NameNode: // This is fixest's; I(x) would be a slope.
		return fmt.Sprintf("factor(%s)", x)
	case function == "center":
		return fmt.Sprintf("scale(%s, scale = FALSE)", x)
	case function == "square":
		return fmt.Sprintf("I(%s^2)", x.Bracketed())
	case (function == "power" || function == "pow") && len(args) == 2:
		return fmt.Sprintf("I(%s^%s)", x.Bracketed(), args[1].Bracketed())
	case function == "pol" && len(args) == 2:
		return fmt.Sprintf("poly(%s, %s, raw = TRUE)", x, args[1])
	case function == "rcs":
		return restrictedCubicSpline(x, args[1:])
	}
	return ""
}

// restrictedCubicSpline translates rms's rcs(x, knots), which is a natural spline whose outer knots are its boundary.
func restrictedCubicSpline(x *Node, rest []*Node) string {
	const defaultKnots, fewestKnots, mostKnots = 5, 3, 100
	count := defaultKnots
	if len(rest) > 0 {
		knots := rest[0]
		if last := len(knots.Args) - 1; knots.IsCall("c") && len(knots.Args) >= fewestKnots {
			inner := Node{Kind: CallNode, Text: "c", Args: knots.Args[1:last]}
			return fmt.Sprintf("ns(%s, knots = %s, Boundary.knots = c(%s, %s))",
				x, &inner, knots.Args[0], knots.Args[last])
		}
		if knots.Kind == NumberNode && knots.Value >= fewestKnots && knots.Value <= mostKnots {
			count = int(knots.Value)
		}
	}
	return fmt.Sprintf("ns(%s, df = %d)", x, count-1)
}

// patsyContrast explains C(g, Treatment("a")) and its like. It returns nil for any other call of C.
func patsyContrast(n *Node) error {
	if len(n.Args) != 2 {
		return nil
	}
	x, contrast := n.Args[0], n.Args[1]
	var equivalent string
	switch {
	case contrast.Text == "Treatment" && len(contrast.Args) == 1:
		equivalent = fmt.Sprintf("relevel(%s, ref = %s)", x, contrast.Args[0])
	case slices.Contains([]string{"Treatment", "Sum", "Helmert", "Poly"}, contrast.Text) && len(contrast.Args) == 0:
		equivalent = fmt.Sprintf("C(%s, contr.%s)", x, strings.ToLower(contrast.Text))
	default:
		return nil
	}
	return n.replaceWith(equivalent, "%s is not a contrast of R; write %s", contrast.Brief(), equivalent)
}
