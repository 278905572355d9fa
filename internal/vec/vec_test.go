package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachKernel runs a test under the portable code and every width that the machine has.
func eachKernel[T interface{ Run(string, func(T)) bool }](t T, test func(T)) {
	kernels, avx512 := enabledKernels, wide
	defer func() { enabledKernels, wide = kernels, avx512 }()
	enabledKernels, wide = 0, false
	t.Run(Kernels(), test)
	if kernels != 0 {
		enabledKernels = kernels
		t.Run(Kernels(), test)
	}
	if avx512 {
		wide = true
		t.Run(Kernels(), test)
	}
}

func TestEachKernelFallsBackAlone(t *testing.T) {
	all := enabledKernels
	defer func() { enabledKernels = all }()
	for missing := kernelSet(1); missing <= all; missing <<= 1 {
		enabledKernels = all &^ missing
		for _, test := range []func(*testing.T){TestMills, TestFlaggedElements, TestReductions, TestMatrixKernels} {
			test(t)
		}
	}
}

// The kernels leave their quick loop at the first argument that needs a special case.
func TestFunctionsDoNotDependOnNeighbours(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 10))
		for name, f := range functions {
			x := draw(rng, 2000)
			together := make([]float64, len(x))
			f(together, x)
			for i, v := range x {
				alone := slices.Repeat([]float64{v}, Lanes)
				f(alone, alone)
				if fmt.Sprint(alone[0]) != fmt.Sprint(together[i]) {
					t.Fatalf("%s(%v) = %v alone and %v among others", name, v, alone[0], together[i])
				}
			}
		}
	})
}

var functions = map[string]func(dst, x []float64){"exp": Exp, "log": Log, "log1p": Log1p, "mills": Mills}

var extremes = []float64{
	0, math.Copysign(0, -1), 1, -1, math.NaN(), math.Inf(1), math.Inf(-1),
	5e-324, 1e-310, 0x1p-1022, 1e-300, 1e-17, -1e-17,
	1e300, -1e300, math.MaxFloat64, 709.7, 709.8, -708.5, -744, -746,
	1 - 0x1p-53, -1 + 0x1p-53, 1 + 0x1p-52, math.Sqrt2, 0x1p53,
}

func draw(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		switch rng.IntN(5) {
		case 0:
			x[i] = extremes[rng.IntN(len(extremes))]
		case 1:
			x[i] = 1 + rng.NormFloat64()/100
		default:
			x[i] = rng.NormFloat64() * math.Pow(10, 3-6*rng.Float64())
		}
	}
	return x
}

func near(got, want, tolerance float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return fmt.Sprint(got) == fmt.Sprint(want)
	}
	return math.Abs(got-want) <= tolerance*math.Abs(want)+1e-323
}

func TestElementwiseMatchesScalarArithmetic(t *testing.T) {
	cases := map[string]struct {
		vector func(dst, x, y []float64)
		scalar func(x, y float64) float64
	}{
		"shift":    {func(d, x, _ []float64) { Shift(d, x, 2.5) }, func(x, _ float64) float64 { return x - 2.5 }},
		"fill":     {func(d, _, _ []float64) { Fill(d, 3) }, func(_, _ float64) float64 { return 3 }},
		"scale":    {func(d, x, _ []float64) { Scale(d, x, 2.5) }, func(x, _ float64) float64 { return x * 2.5 }},
		"over":     {func(d, x, _ []float64) { Over(d, 2.5, x) }, func(x, _ float64) float64 { return 2.5 / x }},
		"minusAbs": {func(d, x, _ []float64) { MinusAbs(d, x) }, func(x, _ float64) float64 { return -math.Abs(x) }},
		"swap": {func(d, x, y []float64) {
			copy(d, x)
			spare := make([]float64, len(d))
			SwapWherePositive(d, spare, y)
			AddScaled(d, d, 0.5, spare)
		}, func(x, y float64) float64 {
			if math.Signbit(y) {
				return x
			}
			return x / 2
		}},
		"mul": {Mul, func(x, y float64) float64 { return x * y }},
		"max": {Max, func(x, y float64) float64 {
			if x > y {
				return x
			}
			return y
		}},
		"div":       {Div, func(x, y float64) float64 { return x / y }},
		"addScaled": {func(d, x, y []float64) { AddScaled(d, x, -1, y) }, func(x, y float64) float64 { return x - y }},
		"exp": {
			func(d, x, _ []float64) { Exp(d, x) },
			func(x, _ float64) float64 { return math.Exp(x/2) * math.Exp(x/2) },
		},
		"log1p": {func(d, x, _ []float64) { Log1p(d, x) }, func(x, _ float64) float64 { return math.Log1p(x) }},
		"log": {func(d, x, _ []float64) { Log(d, x) }, func(x, _ float64) float64 {
			if x < 1e-300 { // math.Log misreads subnormal numbers on some machines
				return math.Log(x*0x1p100) - 100*math.Ln2
			}
			return math.Log(x)
		}},
	}
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for name, c := range cases {
			for n := range 200 {
				const guard = 12345
				x, y, room := draw(rng, n), draw(rng, n), slices.Repeat([]float64{guard}, n+2)
				c.vector(room[1:n+1], x, y)
				if room[0] != guard || room[n+1] != guard {
					t.Fatalf("%s wrote outside %d elements", name, n)
				}
				for i, got := range room[1 : n+1] {
					if want := c.scalar(x[i], y[i]); !near(got, want, 1e-15) {
						t.Fatalf("%s(%v, %v) = %v, want %v", name, x[i], y[i], got, want)
					}
				}
			}
		}
	})
}

func TestMills(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		x := []float64{40, 1e3, 1e10, 1e300, math.Inf(1), math.NaN()}
		for z := -9.0; z < 9; z += 1.0 / 64 {
			x = append(x, z)
		}
		got := make([]float64, len(x))
		Mills(got, x)
		for i, z := range x {
			z = math.Abs(z)
			want, tolerance := math.Erfc(z/math.Sqrt2)*math.Exp(z*z/2)*math.SqrtPi/math.Sqrt2, 1e-15*(2+z*z/2)
			if u := 1 / (z * z); z >= 40 { // the asymptotic series
				want, tolerance = (1-u*(1-3*u*(1-5*u*(1-7*u*(1-9*u*(1-11*u))))))/z, 2e-15
			}
			if !near(got[i], want, tolerance) {
				t.Errorf("Mills(%v) = %v, want %v", z, got[i], want)
			}
		}
	})
}

func TestFlaggedElements(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 4))
		for n := range 50 {
			floats, ints := make([]FlaggedFloat, n), make([]FlaggedInt, n)
			for i, v := range draw(rng, n) {
				floats[i] = FlaggedFloat{v, rng.IntN(4) == 0}
				ints[i] = FlaggedInt{int(rng.Uint64()) >> rng.IntN(64), floats[i].Missing}
			}
			fromFloats, fromInts := make([]float64, n), make([]float64, n)
			ShiftFloats(fromFloats, floats, 3)
			ShiftInts(fromInts, ints, 3)
			for i := range n {
				wantFloat, wantInt := floats[i].Value-3, float64(ints[i].Value)-3
				if floats[i].Missing {
					wantFloat, wantInt = math.NaN(), math.NaN()
				}
				if !near(fromFloats[i], wantFloat, 0) || !near(fromInts[i], wantInt, 0) {
					t.Fatalf("%v and %v gave %v and %v", floats[i], ints[i], fromFloats[i], fromInts[i])
				}
			}
		}
	})
}

// smallIntegers have sums that are exact in any order.
func smallIntegers(rng *rand.Rand, x []float64) []float64 {
	for i := range x {
		x[i] = float64(rng.IntN(19) - 9)
	}
	return x
}

func TestReductions(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		for n := 1; n < 150; n++ {
			x := draw(rng, n)
			if lo, hi := Range(x); !near(lo, slices.Min(x), 0) || !near(hi, slices.Max(x), 0) {
				t.Fatalf("Range(%v) = %v, %v", x, lo, hi)
			}
			y, want := smallIntegers(rng, make([]float64, n)), 0.0
			for i, v := range smallIntegers(rng, x) {
				want += v * y[i]
			}
			if got := Dot(x, y); got != want || !Finite(x) {
				t.Fatalf("Dot of %d = %v, want %v; finite %v", n, got, want, Finite(x))
			}
			x[rng.IntN(n)] = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[n%3]
			if Finite(x) || Finite([]float64{Dot(x, y)}) {
				t.Fatalf("%v passed as finite", x)
			}
		}
	})
}

func TestMatrixKernels(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 8))
		for range 200 {
			const cells = 5
			n, p := 1+rng.IntN(90), 1+rng.IntN(14)
			x := NewColumns(n, p)
			ld := x.Padded()
			w, beta, codes := make([]float64, x.Rows), make([]float64, ld), make([]int32, n)
			smallIntegers(rng, w[:n])
			for j := range smallIntegers(rng, beta[:p]) {
				smallIntegers(rng, x.Column(j)[:n])
			}
			var got, want [4][]float64
			for k, size := range []int{x.Rows, ld, ld * ld, cells * ld} {
				got[k], want[k] = make([]float64, size), make([]float64, size)
			}
			for i := range n {
				codes[i] = rng.Int32N(cells)
				for j := range p {
					v := x.Column(j)[i]
					want[0][i] += v * beta[j]
					want[1][j] += v * w[i]
					want[3][int(codes[i])*ld+j] += v * w[i]
					for k := range j + 1 {
						want[2][j*ld+k] += v * w[i] * x.Column(k)[i]
					}
				}
			}
			x.Combine(got[0], beta)
			x.AddDots(got[1], w)
			x.AddGram(got[2], w, NewColumns(n, Tile).Data, nil)
			x.AddByCode(got[3], ld, codes, w, nil)
			for j := range ld {
				clear(got[2][j*ld+j+1 : (j+1)*ld])
			}
			for k, name := range []string{"Combine", "AddDots", "AddGram", "AddByCode"} {
				if !slices.Equal(got[k], want[k]) {
					t.Fatalf("%s on %d × %d:\n got %v\nwant %v", name, n, p, got[k], want[k])
				}
			}
		}
	})
}

func BenchmarkFunctions(b *testing.B) {
	x, dst := make([]float64, 256), make([]float64, 256)
	for i := range x {
		x[i] = 3 * rand.Float64()
	}
	for name, f := range functions {
		b.Run(name, func(b *testing.B) {
			eachKernel(b, func(b *testing.B) {
				for b.Loop() {
					f(dst, x)
				}
			})
		})
	}
}

func BenchmarkGram(b *testing.B) {
	for _, p := range []int{22, 301} {
		x, panel := NewColumns(256, p), NewColumns(256, Tile)
		gram, w := make([]float64, x.Padded()*x.Padded()), make([]float64, x.Rows)
		b.Run(fmt.Sprint(p), func(b *testing.B) {
			eachKernel(b, func(b *testing.B) {
				for b.Loop() {
					x.AddGram(gram, w, panel.Data, nil)
				}
				b.ReportMetric(float64(b.N*x.Rows*p*(p+1))/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			})
		})
	}
}

func TestCodeKernels(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 10))
		for n := 1; n < 70; n++ {
			const size = 40_000
			first, second, want := make([]int32, n), make([]int32, n), make([]int32, n)
			for i := range n {
				first[i], second[i] = rng.Int32N(size)-5, rng.Int32N(size)
				want[i] = first[i]*size + second[i]
			}
			JoinCodes(first, first, second, size)
			if !slices.Equal(first, want) {
				t.Fatalf("JoinCodes = %v, want %v", first, want)
			}
			if lo, hi := CodeRange(want); lo != slices.Min(want) || hi != slices.Max(want) {
				t.Fatalf("CodeRange(%v) = %d, %d", want, lo, hi)
			}
		}
	})
}

// A prefetch has no effect that a test can see, but its bursts divide the rows of tiles.
func TestPrefetchingLeavesTheGramUnchanged(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(11, 12))
		for range 100 {
			x := NewColumns(1+rng.IntN(256), 1+rng.IntN(60))
			for j := range x.Count {
				smallIntegers(rng, x.Column(j))
			}
			w, panel := smallIntegers(rng, make([]float64, x.Rows)), NewColumns(x.Rows, Tile).Data
			got, want := make([]float64, x.Padded()*x.Padded()), make([]float64, x.Padded()*x.Padded())
			arrays := slices.Repeat([]Array{ArrayOf(make([]float64, 512))}, rng.IntN(30))
			prefetcher := NewPrefetcher(arrays, 0, 256)
			prefetcher.Advance(256)
			prefetcher.FetchFirst(rng.IntN(40))
			x.AddGram(got, w, panel, &prefetcher)
			x.AddGram(want, w, panel, nil)
			if !slices.Equal(got, want) {
				t.Fatalf("%d × %d with %d arrays: the products differ", x.Rows, x.Count, len(arrays))
			}
		}
	})
}

func TestCubicsEqualTheirPolynomials(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(13, 14))
		knots := []float64{-2, 0, 1, 3}
		for count := 1; count <= 9; count++ {
			c, x := NewCubics(knots, count), smallIntegers(rng, make([]float64, rng.IntN(300)))
			coefficient := func(j, piece, power int) float64 { return float64(j - 2*piece + 3*power) }
			for index := range count * (len(knots) + 1) * CubicOrder {
				j, piece, power := index%count, index/count/CubicOrder, index/count%CubicOrder
				c.Set(j, piece, power, coefficient(j, piece, power))
			}
			got := make([]float64, count*len(x))
			c.Fill(got, len(x), x)
			for index, value := range got {
				j, at := index/len(x), x[index%len(x)]
				piece, _ := slices.BinarySearch(knots, at+0.5)
				want := 0.0
				for power := range CubicOrder {
					want += coefficient(j, piece, power) * math.Pow(at-knots[max(piece-1, 0)], float64(power))
				}
				if value != want {
					t.Fatalf("function %d of %d at %v is %v, want %v", j, count, at, value, want)
				}
			}
		}
	})
}
