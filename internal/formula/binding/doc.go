// Package binding applies a parsed formula to data, and gives the model matrix with R's columns, order and names.
//
// [Bind] compiles each variable of the formula, and learns its levels, centres and knots from the training
// rows. The result is an immutable [Bound], which can be saved as JSON. [Bound.Build] applies it to a table
// of new rows, and an [Encoder] to single records. [BindParts] is Bind for rows that are streamed.
//
// The matrix is never stored. A [Frame] describes it, sharing the table's columns and keeping factors as codes.
//
// The files follow the stages:
//
//   - bind.go runs a Bind, with complete.go to find the rows that have missing values.
//   - compile.go turns syntax into the expressions of expr.go. functions.go lists the functions, and
//     learn.go keeps what they learn. All learning is done by sums (sample.go, parts.go), so it gives
//     the same answer in memory, streamed and on a cluster.
//   - evaluate.go evaluates the variables on all rows, and invalid.go explains a value that is not finite.
//   - layout.go chooses the contrasts and gives each term its columns, and build.go makes the Frame.
//   - grouping.go adds random terms and absorbed factors, smooth.go and monotone.go the terms with a penalty or a
//     constraint, and predictors.go the formulas of further linear predictors.
//
// To add a function, write a method of compiler that returns its expression, and list it in functions.go.
// Whatever it learns goes through compiler.stateOf, which also saves and loads it.
package binding
