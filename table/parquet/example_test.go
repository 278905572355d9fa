package parquet_test

import (
	"fmt"
	"log"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/link"
	"github.com/goglm/goglm/table"
	"github.com/goglm/goglm/table/parquet"
)

// The north has 16 claims in its three rows, and the south has 9.
func Example() {
	data, err := parquet.ReadFiles([]string{"testdata/claims.parquet"},
		table.Select(func([]string) []string { return []string{"claims", "region"} }))
	if err != nil {
		log.Fatal(err)
	}
	m, err := glm.FitTable("claims ~ region", data, family.Poisson().WithLink(link.Identity()))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.3f\n", m.Names(), m.Coef())
	// Output: [(Intercept) regionsouth] [5.333 -2.333]
}
