package cluster

import (
	"errors"
	"fmt"
	"testing"

	"github.com/goglm/goglm/table"
)

func TestTheErrorsOfATableKeepTheirIdentity(t *testing.T) {
	for _, sentinel := range []error{table.ErrChanged, table.ErrOnlyHeader} {
		sent := fmt.Errorf("a.csv: %w", sentinel)
		if got := decodeError(encodeError(sent)); !errors.Is(got, sentinel) || got.Error() != sent.Error() {
			t.Errorf("%q arrived as %q, which is not its sentinel or has other text", sent, got)
		}
	}
}
