package expfam

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/goglm/goglm/internal/prob"
)

// A Conjugate is the part of conjugacy that differs between families: the
// closed form of the prior p(η | λ) = exp(λ₁ᵀη − λ₂a(η) − a_c(λ)), a density in η.
type Conjugate struct {
	// Name and Parameters give the standard distribution that the prior is equivalent to.
	Name       string
	Parameters []string
	// LogNormalizer is a_c(λ). It is not finite where the prior is improper.
	LogNormalizer func(lambda1 []float64, lambda2 float64) float64
	// Draw returns an η.
	Draw         func(r *rand.Rand, lambda1 []float64, lambda2 float64) []float64
	ToFamiliar   func(lambda1 []float64, lambda2 float64) []float64
	FromFamiliar func(parameters []float64) (lambda1 []float64, lambda2 float64)
}

func dirichletPrior(k int, trials float64) *Conjugate {
	alpha := func(l1 []float64, l2 float64) []float64 { return withReference(remainder(trials*l2, l1), l1) }
	return &Conjugate{
		Name: "Dirichlet", Parameters: numbered("alpha", 0, k),
		LogNormalizer: func(l1 []float64, l2 float64) float64 { return logBeta(alpha(l1, l2)) },
		Draw: func(r *rand.Rand, l1 []float64, l2 float64) []float64 {
			logs := drawLogGammas(r, alpha(l1, l2))
			floats.AddConst(-logs[0], logs)
			return logs[1:]
		},
		ToFamiliar:   alpha,
		FromFamiliar: func(a []float64) ([]float64, float64) { return a[1:], floats.Sum(a) / trials },
	}
}

// betaPrior is the two-category Dirichlet prior, with the parameter of the successes listed first.
func betaPrior(trials float64) *Conjugate {
	c := dirichletPrior(2, trials)
	c.Name, c.Parameters = "beta", []string{"alpha", "beta"}
	c.ToFamiliar = func(l1 []float64, l2 float64) []float64 { return []float64{l1[0], trials*l2 - l1[0]} }
	c.FromFamiliar = func(p []float64) ([]float64, float64) { return p[:1], (p[0] + p[1]) / trials }
	return c
}

func logGammaIntegral(shape, rate float64) float64 {
	return prob.LogGamma(shape) - shape*math.Log(rate)
}

func gammaPriorOnMean() *Conjugate {
	return &Conjugate{
		Name: "gamma", Parameters: []string{"shape", "rate"},
		LogNormalizer: func(l1 []float64, l2 float64) float64 { return logGammaIntegral(l1[0], l2) },
		Draw: func(r *rand.Rand, l1 []float64, l2 float64) []float64 {
			return []float64{prob.DrawLogGamma(r, l1[0]) - math.Log(l2)}
		},
		ToFamiliar:   func(l1 []float64, l2 float64) []float64 { return []float64{l1[0], l2} },
		FromFamiliar: func(p []float64) ([]float64, float64) { return p[:1], p[1] },
	}
}

func gammaPriorOnRate(shape float64) *Conjugate {
	return &Conjugate{
		Name: "gamma", Parameters: []string{"shape", "rate"},
		LogNormalizer: func(l1 []float64, l2 float64) float64 { return logGammaIntegral(shape*l2+1, l1[0]) },
		Draw: func(r *rand.Rand, l1 []float64, l2 float64) []float64 {
			return []float64{-prob.DrawGamma(r, shape*l2+1, l1[0])}
		},
		ToFamiliar:   func(l1 []float64, l2 float64) []float64 { return []float64{shape*l2 + 1, l1[0]} },
		FromFamiliar: func(p []float64) ([]float64, float64) { return p[1:], (p[0] - 1) / shape },
	}
}

func gaussianPrior() *Conjugate {
	return &Conjugate{
		Name: "Gaussian", Parameters: []string{"mean", "variance"},
		LogNormalizer: func(l1 []float64, l2 float64) float64 { return (l1[0]*l1[0]/l2 + math.Log(2*math.Pi/l2)) / 2 },
		Draw: func(r *rand.Rand, l1 []float64, l2 float64) []float64 {
			return []float64{l1[0]/l2 + r.NormFloat64()/math.Sqrt(l2)}
		},
		ToFamiliar:   func(l1 []float64, l2 float64) []float64 { return []float64{l1[0] / l2, 1 / l2} },
		FromFamiliar: func(p []float64) ([]float64, float64) { return []float64{p[0] / p[1]}, 1 / p[1] },
	}
}

// normalGammaPrior has precision τ ~ gamma(shape, rate) and μ | τ ~ N(mean, 1/(count·τ)).
// The change from η to (μ, τ) has Jacobian τ/2, which makes the shape (count + 3)/2.
func normalGammaPrior() *Conjugate {
	precision := func(l1 []float64, l2 float64) (shape, rate float64) {
		return (l2 + 3) / 2, (l1[1] - l1[0]*l1[0]/l2) / 2
	}
	return &Conjugate{
		Name: "normal-gamma", Parameters: []string{"mean", "count", "shape", "rate"},
		LogNormalizer: func(l1 []float64, l2 float64) float64 {
			return logGammaIntegral(precision(l1, l2)) + math.Log(2*math.Pi/l2)/2 - math.Ln2
		},
		Draw: func(r *rand.Rand, l1 []float64, l2 float64) []float64 {
			shape, rate := precision(l1, l2)
			tau := prob.DrawGamma(r, shape, rate)
			return []float64{tau * (l1[0]/l2 + r.NormFloat64()/math.Sqrt(l2*tau)), -tau / 2}
		},
		ToFamiliar: func(l1 []float64, l2 float64) []float64 {
			shape, rate := precision(l1, l2)
			return []float64{l1[0] / l2, l2, shape, rate}
		},
		FromFamiliar: func(p []float64) ([]float64, float64) {
			return []float64{p[1] * p[0], 2*p[3] + p[1]*p[0]*p[0]}, p[1]
		},
	}
}
