package sqltable

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/goglm/goglm/table"
)

func TestValuesThatSQLiteNeverReturns(t *testing.T) {
	c := newColumn("x", "numeric", false)
	for _, value := range []any{int16(-2), uint64(1 << 63), float32(0.5), big.NewInt(7), "1.25", true} {
		if err := c.Scan(value); err != nil {
			t.Error(err)
		}
	}
	if got := table.ReadAll(c.take().Numbers); !slices.Equal(got, []float64{-2, 1 << 63, 0.5, 7, 1.25, 1}) {
		t.Errorf("got %v", got)
	}
	if err := c.Scan([]int{1}); err == nil || !strings.Contains(err.Error(), "[]int") {
		t.Errorf("got the error %v", err)
	}
}
