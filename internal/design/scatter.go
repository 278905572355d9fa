package design

// These loops go between rows and the cells of a table. They are kept from inlining, which would spill their registers.

//go:noinline
func scatter(table []float64, codes []int32, v []float64) {
	v = v[:len(codes)]
	for i, code := range codes {
		table[code] += v[i]
	}
}

// scatterTwo overlaps the waits that arise when neighbouring rows share a cell.
//
//go:noinline
func scatterTwo(first, second []float64, firstCodes, secondCodes []int32, v []float64) {
	secondCodes = secondCodes[:len(firstCodes)]
	for i, value := range v[:len(firstCodes)] {
		first[firstCodes[i]] += value
		second[secondCodes[i]] += value
	}
}

//go:noinline
func scatterPairs(table []float64, width int, rows, columns []int32, v []float64) {
	columns, v = columns[:len(rows)], v[:len(rows)]
	for i, row := range rows {
		table[int(row)*width+int(columns[i])] += v[i]
	}
}

//go:noinline
func gather(dst, table []float64, codes []int32) {
	dst = dst[:len(codes)]
	for i, code := range codes {
		dst[i] += table[code]
	}
}
