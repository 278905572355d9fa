package smooth

import (
	"errors"
	"testing"

	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

type unreadable struct{ table.Floats }

func (unreadable) Read([]float64, int, float64) { panic("unreadable") }

// The columns of few rows are stored when they are first read. A panic in the user's column must reach the fit, which
// reports it, and must not leave columns of zeros.
func TestPanicInAnInputIsNotLost(t *testing.T) {
	basis := splines(t)["cubic"]
	term := &Term{Basis: basis, Means: make([]float64, basis.Width())}
	columns := term.Columns([]table.Numbers{unreadable{make(table.Floats, 10)}})
	read := func() (err error) {
		defer parallel.Catch(&err)
		columns[0].At(0)
		return nil
	}
	var caught *parallel.PanicError
	if err := read(); !errors.As(err, &caught) || caught.Value != "unreadable" {
		t.Errorf("reading gives the error %v", err)
	}
}
