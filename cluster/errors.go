package cluster

import (
	"errors"
	"io/fs"
	"slices"

	"go.temporal.io/sdk/temporal"

	"github.com/goglm/goglm/formula"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
	"github.com/goglm/goglm/table/parquet"
)

// Errors to test for with [errors.Is].
var (
	// ErrBadRequest means that a field of a [Request] has an invalid value, or that two fields conflict.
	ErrBadRequest = errors.New("the request is not valid")
	// ErrNoWorkers means that no worker took up a fit, which was then withdrawn.
	ErrNoWorkers = errors.New("no worker answers")
	// ErrOtherFit means that an ID belongs to a fit of another model.
	ErrOtherFit = errors.New("the name is taken by a fit with another formula, shards, flags or queue")
	// ErrCancelled means that a fit was cancelled.
	ErrCancelled = errors.New("the fit was cancelled")
	// ErrIncompatible means that the workers differ in binary, platform or vector width, or from the client in version.
	ErrIncompatible = errors.New("incompatible workers")

	// errPermanent marks an error that neither a retry nor another worker would cure, such as one in the data.
	errPermanent = errors.New("permanent error")
)

// sentinels are the errors that keep their identity on the way through the server, which carries these names.
var sentinels = map[string]error{
	"cluster.ErrBadRequest":   ErrBadRequest,
	"cluster.ErrIncompatible": ErrIncompatible,
	"cluster.errPermanent":    errPermanent,
	"fs.ErrNotExist":          fs.ErrNotExist,
	"fs.ErrPermission":        fs.ErrPermission,
	"glm.ErrBadModel":         glm.ErrBadModel,
	"glm.ErrChanged":          glm.ErrChanged,
	"glm.ErrNoMaximum":        glm.ErrNoMaximum,
	"glm.ErrNoRows":           glm.ErrNoRows,
	"glm.ErrNotApplicable":    glm.ErrNotApplicable,
	"glm.ErrNotConverged":     glm.ErrNotConverged,
	"glm.ErrSeparation":       glm.ErrSeparation,
	"parquet.ErrDamaged":      parquet.ErrDamaged,
	"table.ErrChanged":        table.ErrChanged,
	"table.ErrOnlyHeader":     table.ErrOnlyHeader,
}

// A markedError wraps errors without adding their text to its message.
type markedError struct {
	message string
	wrapped []error
}

func (e *markedError) Error() string   { return e.message }
func (e *markedError) Unwrap() []error { return e.wrapped }

// mark returns an error with the message of err that is also the sentinel, or nil if err is nil.
func mark(err, sentinel error) error {
	if err == nil {
		return nil
	}
	return &markedError{err.Error(), []error{err, sentinel}}
}

// wireErrorType is the type of the Temporal failures that [encodeError] makes.
const wireErrorType = "glm.error"

// errorDetails go through the server with an error's message.
type errorDetails struct {
	Sentinels []string
	Cell      *table.CellError `json:",omitempty"`
	Formula   *formula.Error   `json:",omitempty"`
}

// encodeError returns the Temporal failure for an error of an activity or of the workflow.
func encodeError(err error) error {
	var details errorDetails
	for name, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			details.Sentinels = append(details.Sentinels, name)
		}
	}
	slices.Sort(details.Sentinels) // a workflow must not depend on the order of a map
	details.Cell, _ = errors.AsType[*table.CellError](err)
	details.Formula, _ = errors.AsType[*formula.Error](err)

	options := temporal.ApplicationErrorOptions{Details: []any{details}}
	if errors.Is(err, errPermanent) {
		options.NonRetryable = true
		options.Category = temporal.ApplicationErrorCategoryBenign // which keeps it out of the worker's log
	}
	return temporal.NewApplicationErrorWithOptions(err.Error(), wireErrorType, options)
}

// decodeError undoes [encodeError], and drops the text that Temporal adds. It returns other errors as they are.
// That includes a timeout, which may wrap the failure of an earlier attempt.
func decodeError(err error) error {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok || failure.Type() != wireErrorType || temporal.IsTimeoutError(err) {
		return err
	}
	decoded := &markedError{message: failure.Message()}
	var details errorDetails
	_ = failure.Details(&details) // without them, the message is still right
	for _, name := range details.Sentinels {
		if sentinel := sentinels[name]; sentinel != nil {
			decoded.wrapped = append(decoded.wrapped, sentinel)
		}
	}
	if details.Cell != nil {
		decoded.wrapped = append(decoded.wrapped, details.Cell)
	}
	if details.Formula != nil {
		decoded.wrapped = append(decoded.wrapped, details.Formula)
	}
	return decoded
}
