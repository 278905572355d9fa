package workload

import (
	"bufio"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/table"
)

// Data are the rows of a workload. The columns are named y, then x1, x2, ..., then f1, f2, ...
type Data struct {
	Spec
	Y       []float64
	X       [][]float64 // by column
	Factors []Factor
}

// A Factor is a text column: row i holds Labels[Codes[i]]. The labels are sorted.
type Factor struct {
	Codes  []int32
	Labels []string
}

// cells allocates each string by itself, as a CSV reader would, so that comparing pointers gains nothing.
func (f Factor) cells() []string {
	cells := make([]string, len(f.Codes))
	for i, code := range f.Codes {
		cells[i] = strings.Clone(f.Labels[code])
	}
	return cells
}

// Names returns the names of the columns.
func (d *Data) Names() []string {
	names := []string{"y"}
	for j := range d.X {
		names = append(names, "x"+strconv.Itoa(j+1))
	}
	for j := range d.Factors {
		names = append(names, "f"+strconv.Itoa(j+1))
	}
	return names
}

// Formula returns the model of y on every other column.
func (d *Data) Formula() string {
	return "y ~ " + strings.Join(d.Names()[1:], " + ")
}

// Numbers returns y and the numeric predictors.
func (d *Data) Numbers() [][]float64 {
	return append([][]float64{d.Y}, d.X...)
}

// Gota returns the data as a frame.
func (d *Data) Gota() dataframe.DataFrame {
	names := d.Names()
	var columns []series.Series
	for _, values := range d.Numbers() {
		columns = append(columns, series.New(values, series.Float, names[len(columns)]))
	}
	for _, f := range d.Factors {
		columns = append(columns, series.New(f.cells(), series.String, names[len(columns)]))
	}
	return dataframe.New(columns...)
}

// Table returns the data as plain columns, typed already, so that a fit leaves nothing cached in them.
func (d *Data) Table() (*table.Table, error) {
	names := d.Names()
	var columns []*table.Column
	for _, values := range d.Numbers() {
		columns = append(columns, table.NumberColumn(names[len(columns)], values))
	}
	for _, f := range d.Factors {
		columns = append(columns, table.TextColumn(names[len(columns)], f.cells()))
	}
	return table.New(columns...)
}

// Matrix returns the numeric predictors.
func (d *Data) Matrix() *mat.Dense {
	x := mat.NewDense(len(d.Y), len(d.X), nil)
	for i := range d.Y {
		row := x.RawRowView(i)
		for j, column := range d.X {
			row[j] = column[i]
		}
	}
	return x
}

// WriteCSV writes the data to a file, with seven significant digits.
func (d *Data) WriteCSV(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	w := bufio.NewWriterSize(file, 1<<20)
	_, _ = w.WriteString(strings.Join(d.Names(), ",") + "\n")
	numbers := d.Numbers()
	var line []byte
	for i := range d.Y {
		line = line[:0]
		for _, column := range numbers {
			line = append(strconv.AppendFloat(line, column[i], 'g', 7, 64), ',')
		}
		for _, f := range d.Factors {
			line = append(append(line, f.Labels[f.Codes[i]]...), ',')
		}
		line[len(line)-1] = '\n'
		_, _ = w.Write(line)
	}
	return errors.Join(w.Flush(), file.Close())
}
