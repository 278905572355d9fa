// Package formula turns R's model formulas into model matrices, with R's
// columns, order and names.
//
// There are three stages. [Parse] reads the text. [Formula.Bind] learns levels,
// centres and knots from the training rows, and gives an immutable [Bound] that
// can be saved as JSON. [Bound.Build] and [Encoder] apply it to new rows.
//
// The result is a [Frame]: a description of the matrix that reads the table's
// columns where they lie and keeps factors as integer codes.
//
// Programs that fit models need only [Register], [Error] and [Quote].
// The language and its limits are in docs/formulas.md.
package formula
