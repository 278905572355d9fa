package design

import (
	"math"
	"slices"

	"github.com/goglm/goglm/internal/exact"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// A Transform replaces a column by itself plus multiples of others, which changes
// the coefficients but not the model.
type Transform struct {
	Column int           `json:"column"`
	Of     linalg.Sparse `json:"of"`
	// Centre, unless zero, says that the transform amounts to taking this number
	// from the column's values, which is much cheaper than summing Of.
	Centre float64 `json:"centre,omitempty"`
}

// A Basis turns the raw columns of a [Spec] into working columns that are
// centred and far from collinear. Its transforms are in column order, and a column
// without one stays as it is.
type Basis []Transform

func (b Basis) find(column int) (int, bool) {
	return slices.BinarySearchFunc(b, column, func(t Transform, j int) int { return t.Column - j })
}

func (b Basis) transform(column int) (Transform, bool) {
	if i, ok := b.find(column); ok {
		return b[i], true
	}
	return Transform{}, false
}

func (b Basis) with(t Transform) Basis {
	i, ok := b.find(t.Column)
	if !ok {
		return slices.Insert(b, i, t)
	}
	b[i] = t
	return b
}

// Raw returns the coefficients of the raw columns, given those of the working ones.
func (b Basis) Raw(working []float64) []float64 {
	sums := make([]exact.Sum, len(working))
	for j, v := range working {
		sums[j].High = v
	}
	for _, t := range b {
		sums[t.Column].AddProduct(-1, working[t.Column])
		for _, e := range t.Of {
			sums[e.Column].AddProduct(e.Value, working[t.Column])
		}
	}
	raw := make([]float64, len(working))
	for j, sum := range sums {
		raw[j] = sum.Value()
	}
	return raw
}

// rawSparse is Raw for a few working columns.
func (b Basis) rawSparse(working linalg.Sparse) (raw linalg.Sparse) {
	sums := make(map[int]exact.Sum, len(working))
	for _, w := range working {
		of := linalg.Sparse{{Column: w.Column, Value: 1}}
		if t, ok := b.transform(w.Column); ok {
			of = t.Of
		}
		for _, e := range of {
			sum := sums[e.Column]
			sum.AddProduct(e.Value, w.Value)
			sums[e.Column] = sum
		}
	}
	for column, sum := range sums {
		if value := sum.Value(); value != 0 {
			raw = append(raw, linalg.Entry{Column: column, Value: value})
		}
	}
	return raw.Sorted()
}

// Working undoes Raw. A basis is a triangular matrix with ones on its diagonal, so each round of iterative refinement
// settles the coefficients of one more transform. One round serves for all those that only centre.
func (b Basis) Working(raw []float64) []float64 {
	rounds := 1
	for _, t := range b {
		if t.Centre == 0 {
			rounds++
		}
	}
	working := slices.Clone(raw)
	for range rounds {
		refined := linalg.Difference(raw, b.Raw(working))
		vec.AddScaled(refined, working, 1, refined)
		if slices.Equal(refined, working) {
			break
		}
		working = refined
	}
	return working
}

// Products returns a vector's products with the working columns, given its products with the raw ones.
func (b Basis) Products(raw []exact.Sum) []float64 {
	working := make([]float64, len(raw))
	for j, sum := range raw {
		working[j] = sum.Value()
	}
	for _, t := range b {
		var sum exact.Sum
		for _, e := range t.Of {
			sum.AddScaled(e.Value, raw[e.Column])
		}
		working[t.Column] = sum.Value()
	}
	return working
}

// Coefficients returns each of p raw coefficients as a sum of working ones.
func (b Basis) Coefficients(p int) []linalg.Sparse {
	own, rows := make(linalg.Sparse, p), make([]linalg.Sparse, p)
	for j := range rows {
		own[j] = linalg.Entry{Column: j, Value: 1}
		rows[j] = own[j : j+1 : j+1]
	}
	for _, t := range b {
		for _, e := range t.Of {
			if e.Column == t.Column {
				rows[e.Column][0].Value = e.Value
			} else {
				rows[e.Column] = append(rows[e.Column], linalg.Entry{Column: t.Column, Value: e.Value})
			}
		}
	}
	return rows
}

// IsCentring reports whether the basis does no more than centre columns.
func (b Basis) IsCentring() bool {
	return !slices.ContainsFunc(b, func(t Transform) bool { return t.Centre == 0 })
}

// Centring returns the transform that takes a multiple of the intercept from a column.
func Centring(column int, centre float64) Transform {
	return Transform{column, linalg.Sparse{{Column: 0, Value: -centre}, {Column: column, Value: 1}}, centre}
}

// Centred returns the basis that centres each number whose constant is in the
// model: by the intercept, or for a slope within cells by those cells' dummies.
func Centred(s Spec) Basis {
	basis := make(Basis, 0, len(s.Dense))
	for _, d := range s.Dense {
		intercept, ok := s.interceptFor(d.Column)
		if centre := typicalValue(d.Values); centre != 0 && ok && d.Column != intercept {
			centring := Centring(d.Column, centre)
			centring.Of[0].Column = intercept
			basis = append(basis, centring)
		}
	}
	for _, g := range s.Groups {
		if g.Slope != nil {
			basis = append(basis, centredSlopes(s, g)...)
		}
	}
	slices.SortFunc(basis, func(a, b Transform) int { return a.Column - b.Column })
	return basis
}

// WithoutSlopeGroups returns the design in which only dense columns are centred. It is only for [Centred].
func (s Spec) WithoutSlopeGroups() Spec {
	s.Groups = slices.DeleteFunc(slices.Clone(s.Groups), func(g Group) bool { return g.Slope != nil })
	return s
}

func centredSlopes(s Spec, slopes Group) []Transform {
	centre := typicalValue(slopes.Slope)
	i := slices.IndexFunc(s.Groups, func(g Group) bool {
		return g.Slope == nil && sameCells(g, slopes) && s.sectionOfGroup(g) == s.sectionOfGroup(slopes)
	})
	if centre == 0 || i < 0 {
		return nil
	}
	dummies := s.Groups[i].Columns
	var transforms []Transform
	references := 0
	for cell, column := range slopes.Columns {
		if column < 0 {
			continue
		}
		of := linalg.Sparse{{Column: column, Value: 1}, {Column: dummies[cell], Value: -centre}}
		if dummies[cell] < 0 { // a reference level's dummy is the intercept less all the others
			intercept, ok := s.interceptFor(column)
			references++
			if references > 1 || !ok || !coversRest(s.Groups[i], cell) {
				return nil
			}
			of[1].Column = intercept
			for _, other := range dummies {
				if other >= 0 {
					of = append(of, linalg.Entry{Column: other, Value: centre})
				}
			}
		}
		transforms = append(transforms, Transform{column, of.Sorted(), centre})
	}
	return transforms
}

// coversRest reports whether every cell but the missing one and the reference has a column.
func coversRest(g Group, reference int) bool {
	for cell, column := range g.Columns {
		if column < 0 && cell != 0 && cell != reference {
			return false
		}
	}
	return true
}

// typicalValue returns the median of a few spread rows. Any typical value makes a
// good centre, and this one needs no pass and ignores outliers.
func typicalValue(values table.Numbers) float64 {
	const probes = 15
	var found [probes]float64
	n, rows := 0, values.Len()
	for k := range min(probes, rows) {
		row := int(float64(rows) * (float64(k) + 0.5) / float64(min(probes, rows)))
		if v := values.At(row); !math.IsNaN(v) && !math.IsInf(v, 0) {
			found[n] = v
			n++
		}
	}
	slices.Sort(found[:n])
	return found[n/2]
}
