package linalg

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/goglm/goglm/internal/linalg/sparse"
	"github.com/goglm/goglm/internal/vec"
)

// savedCovariance is the JSON form. Outer lists the columns of the levels, and the others are inner.
type savedCovariance struct {
	Inner    [][]float64 `json:"inner"` // the lower triangle of C
	Outer    []int       `json:"outer,omitempty"`
	Loadings [][]float64 `json:"loadings,omitempty"` // the columns of U
	// The inverse of the levels' block is the diagonal Independent, or the inverse of Levels.
	Independent []float64   `json:"independent,omitempty"`
	Levels      *savedBlock `json:"levels,omitempty"`
	// A sandwich has the columns of F, and the levels' block of its meat in one of two forms.
	Cross  [][]float64  `json:"cross,omitempty"`
	Meat   *savedBlock  `json:"meat,omitempty"`
	Scores *levelScores `json:"scores,omitempty"`
	// Selected has the sandwich's elements on the pattern of Levels, if the factors are crossed.
	Selected []float64 `json:"selected,omitempty"`
	// Absorbed counts the absorbed levels, which are the last columns. Nothing else of them is kept.
	Absorbed int `json:"absorbed,omitempty"`
}

var errInconsistent = errors.New("the parts of the covariance do not fit together")

// IsPlain reports whether the covariance has no more than the first version of the saved form could hold.
func (c *Covariance) IsPlain() bool {
	_, isDiagonal := c.levels.(diagonal)
	return isDiagonal || len(c.parts.Levels) == 0
}

// MarshalJSON writes the parts of the matrix.
func (c *Covariance) MarshalJSON() ([]byte, error) {
	s := savedCovariance{Inner: [][]float64{}}
	for i := range c.parts.Dense {
		s.Inner = append(s.Inner, c.parts.denseRow(i))
	}
	if c.levels == nil {
		s.Absorbed = len(c.parts.Levels)
	} else {
		c.levels.save(&s)
	}
	if s.Absorbed > 0 || c.levels == nil {
		return json.Marshal(s)
	}
	s.Outer = c.parts.Levels
	for i := range c.parts.Dense {
		s.Loadings = append(s.Loadings, c.parts.cross.Column(i)[:len(s.Outer)])
		if c.f != nil {
			s.Cross = append(s.Cross, c.f.Column(i)[:len(s.Outer)])
		}
	}
	return json.Marshal(s)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Covariance) UnmarshalJSON(data []byte) error {
	var s savedCovariance
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	if !s.consistent() {
		return errInconsistent
	}
	outer, q := s.Outer, len(s.Inner)
	parts := Bordered{Layout: NewLayout(q+len(outer), outer), cross: vec.Columns{Count: q}}
	parts.dense = make([]float64, parts.cross.Padded()*parts.cross.Padded())
	for i, row := range s.Inner {
		copy(parts.denseRow(i), row)
	}
	if len(s.Outer) == 0 {
		*c = *(&Covariance{parts: parts}).WithAbsorbed(s.Absorbed)
		return nil
	}
	levels, err := s.loadLevels()
	if err != nil {
		return err
	}
	parts.cross = columnsOf(s.Loadings, len(outer))
	var f *vec.Columns
	if s.Cross != nil {
		f = new(columnsOf(s.Cross, len(outer)))
	}
	loaded, err := newCovariance(context.Background(), parts, levels, f)
	*c = *loaded
	return err
}

func columnsOf(values [][]float64, rows int) vec.Columns {
	columns := vec.NewColumns(rows, len(values))
	for j, column := range values {
		copy(columns.Column(j), column)
	}
	return columns
}

func (s *savedCovariance) loadLevels() (inverse levelInverse, err error) {
	inverse = diagonal(s.Independent)
	if s.Levels != nil {
		block, err := s.Levels.load(len(s.Outer))
		if err != nil {
			return nil, err
		}
		all := levelTest{skip: func(int) bool { return false }, accept: PivotAbove(0)}
		factor, err := block.factor(context.Background(), all)
		if err != nil {
			return nil, err
		}
		inverse, err = factor.inverse(context.Background())
		if err != nil {
			return nil, err
		}
	}
	return s.loadSandwich(inverse)
}

// loadSandwich returns the inverse itself if there is no meat.
func (s *savedCovariance) loadSandwich(inverse levelInverse) (_ levelInverse, err error) {
	sandwich := levelSandwich{levelInverse: inverse}
	switch {
	case s.Meat != nil:
		sandwich.meat, err = s.Meat.load(len(s.Outer))
	case s.Scores != nil:
		sandwich.meat, err = s.Scores, s.Scores.check(len(s.Outer))
	default:
		return inverse, nil
	}
	if err != nil || s.Selected == nil {
		return sandwich, err
	}
	crossed, ok := inverse.(sparseInverse)
	if !ok || len(s.Selected) != crossed.block.pattern.Len() {
		return nil, errInconsistent
	}
	return crossedSandwich{sandwich, sparseBlock{crossed.block.SparseLevels, s.Selected}}, nil
}

func (s *savedCovariance) consistent() bool {
	const maxAbsorbed = 1 << 27
	for i, row := range s.Inner {
		if len(row) != i+1 {
			return false
		}
	}
	outer := len(s.Outer)
	if outer == 0 {
		return s.Absorbed >= 0 && s.Absorbed < maxAbsorbed && len(s.Loadings)+len(s.Independent) == 0
	}
	hasShape := func(columns [][]float64) bool {
		return len(columns) == len(s.Inner) && !slices.ContainsFunc(columns, func(c []float64) bool {
			return len(c) != outer
		})
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(s.Outer)))
	return len(distinct) == outer && distinct[0] >= 0 && distinct[outer-1] < outer+len(s.Inner) && s.Absorbed == 0 &&
		hasShape(s.Loadings) && (s.Cross == nil || hasShape(s.Cross)) &&
		(s.Levels != nil || len(s.Independent) == outer)
}

// savedBlock is the JSON form of a sparse symmetric matrix: its diagonal, and the elements below that.
type savedBlock struct {
	Diagonal []float64 `json:"diagonal"`
	Rows     []int32   `json:"rows,omitempty"`
	Columns  []int32   `json:"columns,omitempty"`
	Values   []float64 `json:"values,omitempty"`
}

func (b sparseBlock) saved() *savedBlock {
	size := b.pattern.Size()
	s := &savedBlock{Diagonal: b.values[:size], Values: b.values[size:]}
	b.pattern.Each(func(index, row, column int) {
		if index >= size {
			s.Rows, s.Columns = append(s.Rows, int32(row)), append(s.Columns, int32(column))
		}
	})
	return s
}

func (s *savedBlock) load(size int) (sparseBlock, error) {
	if len(s.Diagonal) != size || len(s.Rows) != len(s.Values) || len(s.Columns) != len(s.Values) ||
		!allBelow(s.Rows, size) || !allBelow(s.Columns, size) {
		return sparseBlock{}, errInconsistent
	}
	pattern, places := sparse.NewPattern(size, s.Rows, s.Columns)
	values := make([]float64, pattern.Len())
	copy(values, s.Diagonal)
	for i, place := range places {
		values[place] += s.Values[i]
	}
	return sparseBlock{NewSparseLevels(pattern), values}, nil
}

func allBelow(indexes []int32, limit int) bool {
	return !slices.ContainsFunc(indexes, func(index int32) bool { return index < 0 || int(index) >= limit })
}
