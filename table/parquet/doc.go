// Package parquet reads Apache Parquet files as tables.
//
// Only the chosen columns are decoded, and row groups are decoded in parallel.
// Nulls are missing values. Integers, floats and decimals are numbers, and strings
// are text. Dates and timestamps are numbers of days since 1970, and a time of day
// is a fraction of a day. The index of a pandas frame is left out.
// A list, map or struct is an error only if it is chosen.
//
// The metadata, the codecs and the delta encodings are parquet-go's. Pages are walked here, so that
// values go straight into columns and every size that a file claims is checked before use.
package parquet
