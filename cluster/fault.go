package cluster

import (
	"errors"

	"go.temporal.io/sdk/temporal"
)

const faultType = "GLMFault"

// fault marks an error that no retry and no other worker would mend.
func fault(err error) error {
	if err == nil || isFault(err) {
		return err
	}
	return temporal.NewApplicationErrorWithOptions(cause(err), faultType,
		temporal.ApplicationErrorOptions{NonRetryable: true, Category: temporal.ApplicationErrorCategoryBenign})
}

func isFault(err error) bool {
	var failure *temporal.ApplicationError
	return errors.As(err, &failure) && failure.Type() == faultType
}

// cause returns the words of an error without those that Temporal wraps around them.
func cause(err error) string {
	var (
		failure *temporal.ApplicationError
		timeout *temporal.TimeoutError
	)
	switch {
	case errors.As(err, &failure):
		return failure.Message()
	case errors.As(err, &timeout):
		return "the worker fell silent"
	}
	return err.Error()
}
