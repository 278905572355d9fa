// Package table holds typed columns, taken from Gota frames, Go slices and CSV files.
//
// Data are cleaned in one way wherever they come from: padding is trimmed, and
// the usual spellings of numbers, booleans and missing values are understood.
// What cannot be read with certainty is an error, or a column's Doubt, that
// names the cell and the remedy.
//
// # Tables
//
// A [Table] lies in memory. [New] makes one from slices, [FromGota] and
// [FromMatrix] without a copy, and [ReadCSV] and [ReadFiles] from text.
//
// # Sources
//
// A [Source] is read a piece at a time: [Files], [Reader], [Chunks], and those of
// packages parquet and sqltable. A fit streams one through a [Spool], which is a
// compact temporary copy, and [Collect] reads one into memory.
//
// A new format implements [Source] with a [Reading]; [CodedColumn], [CleanName],
// [WithRows] and [Load] are for that. [Memory], [Packed] and [KnownFinite] serve the solver.
package table
