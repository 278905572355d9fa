package datasets_test

import (
	"fmt"
	"log"

	"github.com/goglm/goglm/datasets"
)

func ExampleLoad() {
	df, err := datasets.Load("beetles")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(df.Nrow(), df.Names(), df.Types())
	// Output: 8 [logdose exposed killed] [float int int]
}

func ExampleDescribe() {
	info, err := datasets.Describe("clotting")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Title)
	for _, column := range info.Columns {
		fmt.Printf("%s: %s\n", column.Name, column.Meaning)
	}
	// Output:
	// Clotting times of diluted blood plasma
	// plasma: concentration of normal plasma, per cent
	// lot: batch of the clotting agent: one or two
	// seconds: time taken to clot
}
