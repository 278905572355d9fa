package likelihood

// MinPower is the least Tweedie power that a fit seeks.
const MinPower = 1.01

// MaxPower returns the greatest Tweedie power that a fit seeks. Only a power below 2 allows exact zeros.
func MaxPower(hasZeros bool) float64 {
	if hasZeros {
		return 1.99
	}
	return 6
}
