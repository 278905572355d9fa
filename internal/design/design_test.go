package design

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/table"
)

func normals(rng *rand.Rand, n int, mean float64) table.Floats {
	x := make(table.Floats, n)
	for i := range x {
		x[i] = mean + rng.NormFloat64()
	}
	return x
}

// randomSpec mixes dense columns, small and large factors, and slopes within them.
func randomSpec(rng *rand.Rand) Spec {
	s := Spec{Rows: 900 + rng.IntN(600), Intercept: rng.IntN(4) > 0}
	next := func() int { s.Columns++; return s.Columns - 1 }
	if s.Intercept {
		next()
	}
	for range rng.IntN(4) {
		if rng.IntN(2) == 0 {
			s.Dense = append(s.Dense, Dense{next(), Product(normals(rng, s.Rows, 3), normals(rng, s.Rows, 1))})
		}
		levels, codes := []int{2, 5, 40}[rng.IntN(3)], make([]int32, s.Rows)
		for i := range codes {
			codes[i] = 1 + rng.Int32N(int32(levels))
		}
		for k := range 1 + rng.IntN(2) {
			g := Group{Codes: codes, Columns: []int{-1, -1}}
			if k > 0 || rng.IntN(4) == 0 {
				g.Slope = normals(rng, s.Rows, 2)
				if rng.IntN(2) == 0 {
					g.Columns[1] = next()
				}
			}
			for range levels - 1 {
				g.Columns = append(g.Columns, next())
			}
			s.Groups = append(s.Groups, g)
		}
	}
	s.Dense = append(s.Dense, Dense{next(), normals(rng, s.Rows, 10)})
	return s
}

// writtenOut returns the working columns in full, with zeros in the omitted rows.
func writtenOut(m *Matrix) *mat.Dense {
	x := mat.NewDense(m.Rows(), m.Columns(), nil)
	for i := range m.Rows() {
		if row := x.RawRowView(i); !slices.Contains(m.omit, i) {
			m.spec.AppendRow(nil, i).AddTo(row, 1)
			raw := slices.Clone(row)
			for _, r := range m.basis {
				row[r.Column], _ = r.Of.Dot(raw)
			}
		}
	}
	return x
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func assertMatrix(t *testing.T, what string, got func(i, j int) float64, want mat.Matrix) {
	t.Helper()
	rows, columns := want.Dims()
	scale := mat.Norm(want, math.Inf(1))
	for i := range rows {
		for j := range columns {
			if !(math.Abs(got(i, j)-want.At(i, j)) <= 1e-9*scale) {
				t.Fatalf("%s[%d, %d] = %v, want %v", what, i, j, got(i, j), want.At(i, j))
			}
		}
	}
}

func assertVector(t *testing.T, what string, got []float64, a mat.Matrix, v []float64) {
	t.Helper()
	var want mat.VecDense
	want.MulVec(a, mat.NewVecDense(len(v), v))
	assertMatrix(t, what, func(i, _ int) float64 { return got[i] }, &want)
}

// assertProducts checks Xβ, Xᵀr and XᵀWX against the matrix written out, and returns both forms of the last.
func assertProducts(t *testing.T, m *Matrix, x *mat.Dense, beta, r, w []float64) (linalg.Information, *mat.Dense) {
	t.Helper()
	eta := must(m.Times(t.Context(), beta))
	for _, row := range m.omit {
		eta[row] = 0
	}
	assertVector(t, "Xβ", eta, x, beta)
	assertVector(t, "Xᵀr", m.Score(must(m.Sweep(t.Context(), m.ScoreSize(), func(b *Block, sum []float64) {
		copy(b.Vector(0), r[b.From:])
		b.Blank(b.Vector(0))
		b.AddScore(sum, b.Vector(0))
	}))), x.T(), r)

	var weighted, gram mat.Dense
	weighted.Apply(func(i, _ int, v float64) float64 { return w[i] * v }, x)
	gram.Mul(x.T(), &weighted)
	got := must(m.WeightedGram(t.Context(), func(*Matrix) ([]float64, error) { return w, nil }))
	assertMatrix(t, "XᵀWX", got.At, &gram)
	return got, &gram
}

func TestFactorAlgebraMatchesDenseArithmetic(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		spec := randomSpec(rng)
		m := must(New(spec, Centred(spec), []int{0, 255, 256, 700}))
		x, beta, r, w := writtenOut(m), normals(rng, spec.Columns, 0), normals(rng, spec.Rows, 0),
			normals(rng, spec.Rows, 9)

		rawEta := table.ReadAll(spec.Combination(linalg.SparseOf(m.basis.Raw(beta))))
		for _, row := range m.omit {
			rawEta[row] = 0
		}
		assertVector(t, "raw Xβ", rawEta, x, beta)
		got, gram := assertProducts(t, m, x, beta, r, w)

		var inverse, spread mat.Dense
		if err := inverse.Inverse(gram); err != nil {
			t.Fatal(err)
		}
		factor := must(got.Factor(t.Context(), nil, linalg.PivotAbove(1e-10)))
		assertVector(t, "solve", factor.Solve(beta), &inverse, beta)
		if want, _ := mat.LogDet(gram); math.Abs(factor.LogDeterminant()-want) > 1e-8 {
			t.Fatalf("log determinant = %v, want %v", factor.LogDeterminant(), want)
		}
		covariance := new(linalg.Covariance)
		if err := json.Unmarshal(must(json.Marshal(must(factor.Inverse(t.Context())))), covariance); err != nil {
			t.Fatal(err)
		}
		assertMatrix(t, "inverse", covariance.At, &inverse)
		assertVector(t, "inverse times", covariance.Times(beta), &inverse, beta)

		spread.Mul(x, &inverse)
		spread.MulElem(&spread, x)
		variances, quadratic := make([]float64, spec.Rows), m.Quadratic(covariance)
		must(m.Sweep(t.Context(), 0, func(b *Block, _ []float64) {
			b.Variances(b.Vector(0), quadratic)
			b.Blank(b.Vector(0))
			copy(variances[b.From:], b.Vector(0)[:b.Len])
		}))
		assertVector(t, "xᵀVx", variances, &spread, slices.Repeat([]float64{1}, spec.Columns))
	}
}

func TestReduceFindsAPlantedAliasAndNoOther(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 1))
		spec := randomSpec(rng)
		sum, noise := table.ReadAll(spec.Combination(linalg.SparseOf(normals(rng, spec.Columns, 0)))),
			normals(rng, spec.Rows, 0)
		for i := range noise {
			noise[i] = sum[i] * (1 + 1e-9*noise[i])
		}
		planted := spec.Columns + 1
		spec.Dense, spec.Columns = append(spec.Dense, Dense{planted - 1, noise}, Dense{planted, table.Floats(sum)}),
			planted+1
		_, aliases, err := must(New(spec, Centred(spec), nil)).Reduce(t.Context(), make([]bool, spec.Columns))
		if err != nil || len(aliases) != 1 || aliases[0].Column != planted {
			t.Fatalf("seed %d: aliases %v, %v; want column %d", seed, aliases, err, planted)
		}
		if left := table.ReadAll(spec.Combination(aliases[0].Null)); max(slices.Max(left), -slices.Min(left)) > 1e-9 {
			t.Fatalf("seed %d: the null vector leaves %v", seed, slices.Max(left))
		}
	}
}

func TestCodesOutOfRangeAreRefused(t *testing.T) {
	if _, err := New(Spec{Rows: 1, Columns: 1, Groups: []Group{{Codes: []int32{2}, Columns: []int{-1, 0}}}}, nil,
		nil); err == nil {
		t.Error("a code past the last cell was accepted")
	}
}
