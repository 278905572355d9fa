package study

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/goglm/goglm/glm"
)

// The verifier knows only plain likelihoods. For the other estimators, which
// exist for separated data too, the problems at least show that the search gets there.
func TestOtherEstimatorsConverge(t *testing.T) {
	for name, fitted := range map[string]func(p *Problem) (*glm.Model, error){
		"Firth": func(p *Problem) (*glm.Model, error) {
			if lo, hi := p.bounds(); p.Family != "binomial" && p.Family != "poisson" || !math.IsInf(lo, 0) || !math.IsInf(hi, 0) {
				return nil, nil
			}
			return p.Fit(glm.Firth())
		},
		"prior": func(p *Problem) (*glm.Model, error) {
			if slices.Min(p.Y) == slices.Max(p.Y) {
				return nil, nil
			}
			return p.Fit(glm.PriorSD(2.5))
		},
		"negbin": func(p *Problem) (*glm.Model, error) {
			if !strings.HasSuffix(p.Family, "poisson") || slices.Max(p.Y) == 0 {
				return nil, nil
			}
			p.Family = "negbin"
			return p.Fit()
		},
	} {
		tried, failed := 0, 0
		for seed := *first; seed < *first+*problems; seed++ {
			m, err := fitted(Draw(seed))
			if m != nil || err != nil {
				tried++
			}
			if err != nil && !errors.Is(err, glm.ErrNoMaximum) {
				failed++
				t.Logf("%v %s: %v", Draw(seed), name, err)
			}
		}
		if t.Logf("map[%s: %d of %d failed]", name, failed, tried); failed*100 > tried {
			t.Errorf("%s: %d of %d fits failed", name, failed, tried)
		}
	}
}
