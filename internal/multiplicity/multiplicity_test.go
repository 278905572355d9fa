package multiplicity

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/goglm/goglm/internal/lists"
)

func TestHolmAndBonferroni(t *testing.T) {
	nan := math.NaN()
	p := []float64{0.04, nan, 0.01, 0.03, 0.6}
	got := [][]float64{Holm(p), Bonferroni(p)}
	want := [][]float64{{0.09, nan, 0.04, 0.09, 0.6}, {0.16, nan, 0.04, 0.12, 1}}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-15, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestRangeMatchesR(t *testing.T) {
	const accuracyOfR = 1e-10 // of its numerical integrals
	file, err := os.Open("testdata/range.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		v := lists.Map(record, func(cell string) float64 {
			x, _ := strconv.ParseFloat(cell, 64)
			return x
		})
		if got := (Range{int(v[1]), v[2]}).tail(v[0]); !(math.Abs(got-v[3]) < accuracyOfR) {
			t.Errorf("%v: got %v", record, got)
		}
	}
}

// The range of two means is √2 times the size of a t statistic, which checks tails that R cannot reach.
func TestRangeOfTwoIsStudent(t *testing.T) {
	statistics := floats.Span(make([]float64, 40), 0, 20)
	for _, df := range []float64{2.5, 40, 1e5, math.Inf(1)} {
		r := Range{2, df}
		for i, got := range r.Tukey(statistics) {
			x := statistics[i]
			want := math.Erfc(x / math.Sqrt2)
			if !math.IsInf(df, 1) {
				want = mathext.RegIncBeta(df/2, 0.5, df/(df+x*x))
			}
			if !(math.Abs(got-want) < 1e-8*want) {
				t.Errorf("t = %v on %v: got %v, want %v", x, df, got, want)
			}
		}
	}
}

func TestHalfWidthInvertsTheTail(t *testing.T) {
	for _, r := range []Range{{3, 1}, {10, 12}, {200, math.Inf(1)}} {
		if p := r.Tukey([]float64{r.HalfWidth(0.9)})[0]; !(math.Abs(p-0.1) < 1e-10) {
			t.Errorf("%v: the tail is %v", r, p)
		}
	}
}
