package table

// Kind says what a column holds.
type Kind int

// The kinds of column.
const (
	Number  Kind = iota // real numbers
	Boolean             // false and true, read as 0 and 1
	Text                // labels, held as integer codes
)

// A Column is one variable. Its slices are shared and must not be changed.
type Column struct {
	Name string
	Kind Kind

	// Numbers holds a Number or Boolean column.
	Numbers Numbers

	// Codes and Levels hold a Text column. Code 0 is a missing value, and code k is Levels[k-1].
	Codes  []int32
	Levels []string

	// Ordered reports that the user stated the order of Levels. Otherwise it is by code point.
	Ordered bool
}
