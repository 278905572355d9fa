package design

import (
	"math/rand/v2"
	"testing"
)

// manyFactors has several factors, some with slopes, and up to two dense columns.
func manyFactors(rng *rand.Rand) Spec {
	s := Spec{Rows: 9000 + rng.IntN(9000), Intercept: rng.IntN(4) > 0}
	next := func() int { s.Columns++; return s.Columns - 1 }
	if s.Intercept {
		next()
	}
	for range rng.IntN(3) {
		s.Dense = append(s.Dense, Dense{next(), normals(rng, s.Rows, 3)})
	}
	for range 3 + rng.IntN(4) {
		levels, codes := []int{4, 5, 7, 12, 35}[rng.IntN(5)], make([]int32, s.Rows)
		for i := range codes {
			codes[i] = 1 + rng.Int32N(int32(levels))
		}
		for k := range 1 + rng.IntN(5)/4 {
			g := Group{Codes: codes, Columns: []int{-1, -1}}
			if k > 0 {
				g.Slope = normals(rng, s.Rows, 2)
			}
			for range levels - 1 {
				g.Columns = append(g.Columns, next())
			}
			s.Groups = append(s.Groups, g)
		}
	}
	return s
}

func TestJoinedFactorsMatchDenseArithmetic(t *testing.T) {
	singles, crossed := 0, 0
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 1))
		spec := manyFactors(rng)
		m := must(New(spec, Centred(spec), []int{0, 255, 256, 700})).Joined()
		singles, crossed = singles+len(m.singles), crossed+len(m.crossed)
		beta, r, w := normals(rng, spec.Columns, 0), normals(rng, spec.Rows, 0), normals(rng, spec.Rows, 9)
		assertProducts(t, m, writtenOut(m), beta, r, w)
	}
	if singles < 20 || crossed < 20 {
		t.Fatalf("only %d and %d joint tables were tested", singles, crossed)
	}
}
