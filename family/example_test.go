package family_test

import (
	"fmt"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/link"
)

func Example() {
	risks := family.Binomial().WithLink(link.Log())
	lo, hi := risks.Predictors()
	fmt.Println(risks, risks.IsCanonical(), lo, hi)
	// Output: binomial (link = log) false -Inf 0
}
