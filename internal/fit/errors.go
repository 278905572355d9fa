package fit

import (
	"errors"

	"github.com/goglm/goglm/internal/design"
	"github.com/goglm/goglm/internal/likelihood"
	"github.com/goglm/goglm/internal/outer"
)

// Errors that a fit can end in, besides those of packages solver and separation. Test for them with errors.Is.
var (
	ErrNoMaximum = outer.ErrNoMaximum
	ErrNoStart   = likelihood.ErrNoValidMean
	ErrChanged   = errors.New("the predictors have been changed since the fit, and this needs them: " +
		"fit again, or fit a copy")
	ErrNotFinite = errors.New("the sums over the rows are not finite; rescale columns or weights that are near 1e150")
)

// A NoMaximumError says that the likelihood keeps rising as the means of some rows go to a limit, zero or infinity,
// that they cannot take.
type NoMaximumError struct {
	Rows design.RowList
	Mean float64
	// Coef is the last iterate, at which those means have all but reached the limit.
	Coef []float64
	// Value is the deviance plus any penalty there.
	Value float64
}

func (e *NoMaximumError) Error() string { return ErrNoMaximum.Error() }
func (e *NoMaximumError) Unwrap() error { return ErrNoMaximum }

func (d *driver) noMaximum(rows *design.RowSet, mean float64, beta []float64, value float64) error {
	listed, err := d.X.Data().List(d.ctx, rows)
	if err != nil {
		return err
	}
	return &NoMaximumError{listed, mean, d.Basis().Raw(d.WithHeld(beta)), value}
}

// A ShrinkingError says that the likelihood has no bound, because some rows are fitted exactly as their dispersion
// goes to zero.
type ShrinkingError struct{ Rows design.RowList }

func (e *ShrinkingError) Error() string { return ErrNoMaximum.Error() }
func (e *ShrinkingError) Unwrap() error { return ErrNoMaximum }
