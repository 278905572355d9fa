package design

import (
	"sync"

	"github.com/goglm/goglm/internal/numbers"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// Lookup returns the column whose row i is values[codes[i]], without storing it.
func Lookup(codes []int32, values []float64) table.Numbers { return lookup{codes, values} }

type lookup struct {
	codes  []int32
	values []float64
}

func (l lookup) Len() int           { return len(l.codes) }
func (l lookup) At(row int) float64 { return l.values[l.codes[row]] }

func (l lookup) Read(dst []float64, from int, shift float64) {
	for i, code := range l.codes[from : from+len(dst)] {
		dst[i] = l.values[code] - shift
	}
}

func (l lookup) AppendArrays(dst []vec.Array) []vec.Array { return append(dst, vec.ArrayOf(l.codes)) }

// Product returns the row-by-row product of two columns, without storing it.
func Product(a, b table.Numbers) table.Numbers { return product{a, b} }

type product struct{ a, b table.Numbers }

var productBuffers = sync.Pool{New: func() any { return new([512]float64) }}

func (p product) Len() int           { return p.a.Len() }
func (p product) At(row int) float64 { return p.a.At(row) * p.b.At(row) }

func (p product) Read(dst []float64, from int, shift float64) {
	buffer := productBuffers.Get().(*[512]float64)
	defer productBuffers.Put(buffer)
	p.a.Read(dst, from, 0)
	for done := 0; done < len(dst); done += len(buffer) {
		part := dst[done:min(done+len(buffer), len(dst))]
		p.b.Read(buffer[:len(part)], from+done, 0)
		vec.Mul(part, part, buffer[:len(part)])
	}
	vec.Shift(dst, dst, shift)
}

func (p product) AppendArrays(dst []vec.Array) []vec.Array {
	return numbers.AppendArrays(numbers.AppendArrays(dst, p.a), p.b)
}

type shifted struct {
	table.Numbers
	by float64
}

func (s shifted) At(row int) float64 { return s.Numbers.At(row) - s.by }

func (s shifted) Read(dst []float64, from int, shift float64) { s.Numbers.Read(dst, from, s.by+shift) }

// readOrOnes reads a column, where nil stands for a column of ones.
func readOrOnes(dst []float64, values table.Numbers, from int, shift float64) {
	if values == nil {
		vec.Fill(dst, 1)
	} else {
		values.Read(dst, from, shift)
	}
}
