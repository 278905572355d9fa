// Package exact adds up products with twice the precision of a float64.
package exact

import "math"

// A Sum carries the rounding errors of its terms beside their total. The zero value is zero.
type Sum struct{ High, Low float64 }

// AddProduct adds x·y.
func (s *Sum) AddProduct(x, y float64) {
	product := float64(x * y) // the conversion keeps the compiler from fusing this with the sum
	total := s.High + product
	taken := total - s.High
	s.Low += (s.High - (total - taken)) + (product - taken) + math.FMA(x, y, -product)
	s.High = total
}

// AddScaled adds x·t.
func (s *Sum) AddScaled(x float64, t Sum) {
	s.AddProduct(x, t.High)
	s.AddProduct(x, t.Low)
}

// Value rounds the sum.
func (s Sum) Value() float64 { return s.High + s.Low }
