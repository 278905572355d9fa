package design

import (
	"context"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/vec"
	"github.com/goglm/goglm/table"
)

// Data are the rows of a fit. They lie in memory, unless Parts is set.
type Data struct {
	X Spec
	// Y has a valid response in every row, the omitted ones too.
	Y []float64
	// Weights and Offset may be nil. The weights of the rows that take part are positive.
	Weights, Offset []float64
	// Counts, which may be nil, is the number of rows that each stands for. It is a factor of Weights.
	Counts []float64
	// Classes is the number of classes of a categorical response, which Y numbers from 0.
	Classes int
	// Drop lists columns that are held at zero.
	Drop []int
	// Omit has the rows that take no part. Their predictors and weights may hold anything.
	Omit Mask
	// Whole is X as it was before [Data.KeepColumns].
	Whole *Spec

	// Parts, unless nil, has the rows. The fields above then have one row, of typical values.
	Parts *Parts
	// In a part, Index is its place among the parts, First the number of its
	// first row among all rows, and Local whatever its maker wants to find again.
	Index, First int
	Local        any
}

// Parts are rows that are read a run at a time. All have the same columns and cells.
type Parts struct {
	Count int
	// Visit lends a function the k'th part, unless it has no row to fit. Visits may overlap.
	Visit func(k int, visit func(part *Data) error) error
	// Comm, unless nil, connects to the other ranks, which have more parts.
	Comm allreduce.Comm
	// Rows and Fitted count the rows of all ranks, with and without the omitted ones.
	Rows, Fitted int
}

// Rows returns the number of rows, the omitted ones included.
func (d *Data) Rows() int {
	if d.Parts != nil {
		return d.Parts.Rows
	}
	return d.X.Rows
}

// Fitted returns the number of rows that take part.
func (d *Data) Fitted() int {
	if d.Parts != nil {
		return d.Parts.Fitted
	}
	return d.X.Rows - len(d.Omit)
}

// Weight returns the prior weight of a row in memory.
func (d *Data) Weight(row int) float64 { return valueOrOne(d.Weights, row) }

// Count returns the number of rows that a row in memory stands for.
func (d *Data) Count(row int) float64 { return valueOrOne(d.Counts, row) }

var idleWeights = sync.Pool{New: func() any { return new([BlockRows]float64) }}

// EachWeights visits the prior weights of the rows in memory, a run at a time, with zeros in the omitted rows.
func (d *Data) EachWeights(visit func(from int, weights []float64)) {
	buffer := idleWeights.Get().(*[BlockRows]float64)
	defer idleWeights.Put(buffer)
	for from := 0; from < len(d.Y); from += BlockRows {
		weights := buffer[:min(BlockRows, len(d.Y)-from)]
		d.readWeights(weights, from, d.Omit.within(from, len(weights)))
		visit(from, weights)
	}
}

func (d *Data) readWeights(dst []float64, from int, omitted Mask) {
	if d.Weights == nil {
		vec.Fill(dst, 1)
	} else {
		copy(dst, d.Weights[from:])
	}
	for _, row := range omitted {
		dst[row-from] = 0
	}
}

func valueOrOne(values []float64, row int) float64 {
	if values == nil {
		return 1
	}
	return values[row]
}

// Comm returns the communicator of the ranks that share the rows, or nil.
func (d *Data) Comm() allreduce.Comm {
	if d.Parts == nil {
		return nil
	}
	return d.Parts.Comm
}

// NumParts returns the number of parts in this process.
func (d *Data) NumParts() int {
	if d.Parts == nil {
		return 1
	}
	return d.Parts.Count
}

// Sum returns the total of what visits to each part add into sum, which has
// size elements. Of the first peaks it keeps the largest, or zero. Data in memory are one part.
func (d *Data) Sum(
	ctx context.Context, size, peaks int, visit func(part *Data, sum []float64) error,
) ([]float64, error) {
	return allreduce.Sum(ctx, d.Comm(), d.NumParts(), size, peaks, func(k int, sum []float64) error {
		if d.Parts == nil {
			return visit(d, sum)
		}
		return d.Parts.Visit(k, func(part *Data) error { return visit(part, sum) })
	})
}

// Collect joins what a function gives for each part, in the order of the rows. It is for a few numbers a part.
func (d *Data) Collect(ctx context.Context, take func(part *Data) ([]float64, error)) ([]float64, error) {
	if d.Parts == nil {
		return take(d)
	}
	taken := make([][]float64, d.Parts.Count)
	if _, err := d.Sum(ctx, 0, 0, func(part *Data, _ []float64) (err error) {
		taken[part.Index], err = take(part)
		return err
	}); err != nil {
		return nil, err
	}
	all, err := allreduce.Gather(ctx, d.Parts.Comm, slices.Concat(taken...))
	return slices.Concat(all...), err
}

// Range returns the least and the greatest of some values of each part.
func (d *Data) Range(ctx context.Context, of func(part *Data) []float64) (least, most float64, err error) {
	ends, err := d.Collect(ctx, func(part *Data) ([]float64, error) {
		least, most := vec.Range(of(part))
		return []float64{least, most}, nil
	})
	least, most = vec.Range(ends)
	return least, most, err
}

// ResponseRange returns the least and the greatest response.
func (d *Data) ResponseRange(ctx context.Context) (least, most float64, err error) {
	return d.Range(ctx, func(part *Data) []float64 { return part.Y })
}

// Map returns the data with fields that a function replaces: at once, and in each part as it is read.
func (d Data) Map(replace func(*Data)) Data {
	replace(&d)
	if d.Parts == nil {
		return d
	}
	parts, visit := *d.Parts, d.Parts.Visit
	parts.Visit = func(k int, use func(*Data) error) error {
		return visit(k, func(part *Data) error {
			changed := part.Map(replace)
			return use(&changed)
		})
	}
	d.Parts = &parts
	return d
}

// KeepColumns returns the data with the columns that [Spec.KeepColumns] gives, and none dropped.
func (d Data) KeepColumns(keep func(column int) bool) (Data, []int) {
	accepted := make([]bool, d.X.Columns)
	_, columns := d.X.KeepColumns(keep)
	for _, column := range columns {
		accepted[column] = true
	}
	return d.Map(func(part *Data) {
		whole := part.X
		part.X, _ = whole.KeepColumns(func(column int) bool { return accepted[column] })
		part.Whole, part.Drop = &whole, nil
	}), columns
}

// Centre gives the one row of data in parts a typical value of each number, from a few of the parts.
func (d *Data) Centre(ctx context.Context) error {
	const probes = 5
	d.X.Dense, d.X.Groups = slices.Clone(d.X.Dense), slices.Clone(d.X.Groups)
	own := d.X.numbers()
	found, err := d.everyNth(max(1, d.Parts.Count/probes)).Collect(ctx, func(part *Data) (centres []float64, _ error) {
		for _, values := range part.X.numbers() {
			centres = append(centres, typicalValue(*values))
		}
		return centres, nil
	})
	for j, values := range own {
		var centres table.Floats
		for i := j; i < len(found); i += len(own) {
			centres = append(centres, found[i])
		}
		*values = table.Floats{typicalValue(centres)}
	}
	return err
}

// numbers points to each dense column and slope.
func (s Spec) numbers() (all []*table.Numbers) {
	for j := range s.Dense {
		all = append(all, &s.Dense[j].Values)
	}
	for k, g := range s.Groups {
		if g.Slope != nil {
			all = append(all, &s.Groups[k].Slope)
		}
	}
	return all
}

// everyNth returns the data with only one part in so many.
func (d *Data) everyNth(n int) *Data {
	some, parts := *d, *d.Parts
	some.Parts = &parts
	parts.Visit = func(k int, visit func(*Data) error) error {
		if k%n != n/2 {
			return nil
		}
		return d.Parts.Visit(k, visit)
	}
	return &some
}
