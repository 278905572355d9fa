package syntax

// These are the limits that docs/formulas.md lists. Lowering one would refuse saved models.
const (
	maxLength        = 1 << 18 // bytes of formula
	maxNesting       = 100
	maxOperators     = 20_000
	maxTerms         = 20_000
	maxExpansionWork = 30_000_000

	maxGroupings         = 100 // of random terms, and also of absorbed effects
	maxGroupingVariables = 100 // in one of them, as a:b has two

	// MaxNames is the most columns that a formula within those limits can read.
	MaxNames = maxOperators + maxTerms
)
