package likelihood

import (
	"maps"
	"slices"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/linalg"
)

// A Shape ties the coefficients of a model to the columns of its model matrix, in each linear predictor.
type Shape struct {
	Predictors, Columns int
	// Size is the number of coefficients.
	Size int
	// Pairs lists the pairs of predictors that have a second derivative together.
	Pairs []Pair
	// OffsetSigns has the multiple of the offset in each predictor.
	OffsetSigns []float64

	// place is nil if the coefficients are those of the columns, which spares an ordinary GLM all rearranging.
	place func(k, column int) (index int, sign float64)
}

// A Pair is two predictors, the later one first.
type Pair [2]int

var (
	singlePair = []Pair{{0, 0}}
	singleSign = []float64{1}
)

// Single returns the shape of a model with one linear predictor.
func Single(columns int) Shape {
	return Shape{Predictors: 1, Columns: columns, Size: columns, Pairs: singlePair, OffsetSigns: singleSign}
}

// Joint returns the shape in which each predictor has its own section of the columns, given the sections after the
// first. Each column has one coefficient, and the offset belongs to the first predictor.
func Joint(columns int, sections []design.Section) Shape {
	predictors := 1 + len(sections)
	signs := make([]float64, predictors)
	signs[0] = 1
	return Shape{
		Predictors: predictors, Columns: columns, Size: columns, Pairs: pairsWithin(predictors, predictors),
		OffsetSigns: signs,
		place: func(k, column int) (int, float64) {
			if design.SectionOf(sections, column) != k {
				return column, 0
			}
			return column, 1
		},
	}
}

// ShapeWith returns the shape in which a response has so many coefficients.
func ShapeWith(r Response, coefficients int) Shape {
	first := r.Shape(1).Size
	perColumn := r.Shape(2).Size - first
	return r.Shape(1 + (coefficients-first)/perColumn)
}

// pairsWithin lists the pairs of so many predictors that are at most a distance apart.
func pairsWithin(predictors, distance int) []Pair {
	var pairs []Pair
	for k := range predictors {
		for l := max(0, k-distance); l <= k; l++ {
			pairs = append(pairs, Pair{k, l})
		}
	}
	return pairs
}

// Place returns the coefficient that multiplies a column in predictor k, and its sign there. The sign is zero if the
// predictor lacks the column.
func (s Shape) Place(k, column int) (index int, sign float64) {
	if s.place == nil {
		return column, 1
	}
	return s.place(k, column)
}

// Indexes returns the coefficients that multiply some columns, each once, predictor by predictor.
func (s Shape) Indexes(columns ...int) []int {
	indexes := slices.Grow([]int(nil), s.Predictors*len(columns))
	for k := range s.Predictors {
		for _, column := range columns {
			if index, _ := s.Place(k, column); k == 0 || !s.isShared(column) {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes
}

// isShared reports whether a column has one coefficient, and not one for each predictor.
func (s Shape) isShared(column int) bool {
	first, _ := s.Place(0, column)
	last, _ := s.Place(s.Predictors-1, column)
	return first == last
}

// Lacking lists the columns that are not in predictor k.
func (s Shape) Lacking(k int) (columns []int) {
	for column := range s.Columns {
		if _, sign := s.Place(k, column); sign == 0 {
			columns = append(columns, column)
		}
	}
	return columns
}

// ColumnOf returns the column that each coefficient multiplies.
func (s Shape) ColumnOf() []int {
	columns := make([]int, s.Size)
	for k := range s.Predictors {
		for column := range s.Columns {
			index, _ := s.Place(k, column)
			columns[index] = column
		}
	}
	return columns
}

// Marks returns a mark for each coefficient, given one for each column.
func (s Shape) Marks(byColumn []bool) []bool {
	if s.place == nil {
		return slices.Clone(byColumn)
	}
	marks := make([]bool, s.Size)
	for index, column := range s.ColumnOf() {
		marks[index] = byColumn[column]
	}
	return marks
}

// Coefficients returns what multiplies each column in predictor k. The result may be coef itself.
func (s Shape) Coefficients(k int, coef []float64) []float64 {
	if s.place == nil {
		return coef
	}
	beta := make([]float64, s.Columns)
	for column := range beta {
		index, sign := s.Place(k, column)
		beta[column] = sign * coef[index]
	}
	return beta
}

// Arrange returns the coefficients of each predictor, ready for a block.
func (s Shape) Arrange(x *design.Matrix, coef []float64) []design.Coefficients {
	arranged := make([]design.Coefficients, s.Predictors)
	for k := range arranged {
		arranged[k] = x.Arrange(s.Coefficients(k, coef))
	}
	return arranged
}

// Gather turns the sums Xᵀrₖ of a sweep, one predictor after another, into a gradient for the coefficients.
func (s Shape) Gather(x *design.Matrix, sums []float64) []float64 {
	gradient := make([]float64, s.Size)
	s.GatherTo(gradient, x, sums)
	return gradient
}

// GatherTo is [Shape.Gather] in memory that the caller provides.
func (s Shape) GatherTo(gradient []float64, x *design.Matrix, sums []float64) {
	if s.place == nil {
		x.ScoreTo(gradient, sums)
		return
	}
	clear(gradient)
	for k := range s.Predictors {
		for column, value := range x.Score(sums[k*x.ScoreSize():]) {
			index, sign := s.Place(k, column)
			gradient[index] += sign * value
		}
	}
}

// Layout returns the arrangement of the information. A large factor keeps its diagonal block only if the predictors
// share its coefficients.
func (s Shape) Layout(x *design.Matrix) *linalg.Layout {
	levels := x.Layout().Levels
	if len(levels) > 0 && s.isShared(levels[0]) {
		return linalg.NewLayout(s.Size, s.Indexes(levels...))
	}
	return linalg.NewLayout(s.Size, nil)
}

// Information turns the sums XᵀWX of a sweep, one pair of predictors after another, into a matrix for the coefficients.
func (s Shape) Information(x *design.Matrix, sums []float64) linalg.Information {
	if s.place == nil {
		return x.Gram(sums)
	}
	information := linalg.NewBordered(s.Layout(x))
	for n, pair := range s.Pairs {
		crossed := pair[0] != pair[1]
		add := func(a, b int, value float64) {
			i, iSign := s.Place(pair[0], a)
			j, jSign := s.Place(pair[1], b)
			if crossed && i == j { // The mirror image of the pair adds to this element too.
				value *= 2
			}
			if iSign*jSign != 0 {
				information.Add(i, j, iSign*jSign*value)
			}
		}
		x.EachProduct(sums[n*x.GramSize():], func(a, b int, value float64) {
			add(a, b, value)
			if crossed && a != b {
				add(b, a, value)
			}
		})
	}
	return information
}

// Basis returns the basis of the coefficients, given that of the columns.
func (s Shape) Basis(columns design.Basis) design.Basis {
	if s.place == nil {
		return columns
	}
	terms := map[int]map[int]float64{}
	centres := map[int]float64{}
	for k := range s.Predictors {
		for _, transform := range columns {
			index, sign := s.Place(k, transform.Column)
			if sign == 0 {
				continue
			}
			if terms[index] == nil {
				terms[index] = map[int]float64{}
				centres[index] = transform.Centre
			}
			for _, e := range transform.Of {
				other, otherSign := s.Place(k, e.Column)
				terms[index][other] = sign * otherSign * e.Value
			}
		}
	}
	var basis design.Basis
	for _, index := range slices.Sorted(maps.Keys(terms)) {
		var of linalg.Sparse
		for other, value := range terms[index] {
			of = append(of, linalg.Entry{Column: other, Value: value})
		}
		basis = append(basis, design.Transform{Column: index, Of: of.Sorted(), Centre: centres[index]})
	}
	return basis
}
