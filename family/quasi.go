package family

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goglm/goglm/link"
)

// QuasiBinomial is [Binomial] with an estimated dispersion and no likelihood.
func QuasiBinomial() Family { return canonicalFamily(quasiBinomial, true) }

// QuasiPoisson is [Poisson] with an estimated dispersion and no likelihood.
func QuasiPoisson() Family { return canonicalFamily(quasiPoisson, false) }

// Quasi has a variance function and no likelihood. As in R, the variance is
// "constant", "mu(1-mu)", "mu", "mu^2" or "mu^3", and the link is the identity.
// Other powers from 1 up work too, such as "mu^1.5". For any other variance,
// give [New] a [Distribution] with no LogDensity.
func Quasi(variance string) Family {
	variance = strings.ReplaceAll(variance, " ", "")
	text, isPower := strings.CutPrefix(variance, "mu^")
	power, err := strconv.ParseFloat(text, 64)
	base := gaussian
	switch {
	case variance == "constant":
		power = 0
	case variance == "mu(1-mu)":
		base = binomial
	case variance == "mu", isPower && power == 1:
		base, power = poisson, 1
	case isPower && err == nil && power > 1 && power <= maxPower:
		base = tweedie(power)
	default:
		return Family{err: fmt.Errorf(`unknown variance %q: use "constant", "mu(1-mu)", "mu" or a power such as "mu^2"`,
			variance)}
	}
	d := quasi(*base)
	d.Name = "quasi(" + variance + ")"
	if base == binomial {
		return Family{dist: d, binomial: true}.WithLink(link.Identity())
	}
	return Family{dist: d, quasiPower: &power}.WithLink(link.Identity())
}

var (
	quasiBinomial = quasi(*binomial)
	quasiPoisson  = quasi(*poisson)
)

// quasi returns a distribution with the same variance function, an estimated dispersion and no likelihood.
func quasi(d Distribution) *Distribution {
	d.Name = "quasi" + d.Name
	d.FixedDispersion = false
	d.LogDensity = nil
	d.Law = nil
	return &d
}
