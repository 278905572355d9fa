package table

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

func TestBorrowingAgreesWithPublicAPI(t *testing.T) {
	if !canBorrow {
		t.Fatal("Gota's layout has changed")
	}
	cells := strings.Fields(strings.Repeat("1 0 NaN 7 -2.5 true x ", 5))
	df := dataframe.New(series.New(cells, series.Float, "f"), series.New(cells, series.Int, "i"),
		series.New(cells, series.Bool, "b"), series.New(cells, series.String, "s"))
	borrowed := must(fromGota(df, true))
	equal(t, dump(borrowed), dump(must(fromGota(df, false))))
	for _, name := range []string{"f", "i", "b"} {
		numbers, block := must(borrowed.NumbersOf(name)), make([]float64, 19)
		numbers.Read(block, 3, 0.5)
		for i, got := range block {
			want := df.Col(name).Elem(3 + i).Float()
			for _, got := range []float64{got + 0.5, numbers.At(3 + i)} {
				if got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
					t.Errorf("%s[%d] = %v, want %v", name, 3+i, got, want)
				}
			}
		}
	}
}

func TestFramesAsTheyArrive(t *testing.T) {
	const want = `x[1.5 NaN 2] g["a" "" "b"] ok?[1 0 1]`
	for _, text := range []string{
		"x,g,ok\n1.5,a,true\nNA,NA,false\n2,b,true",
		"\ufeffx, g ,ok\n1.5, a ,TRUE\nN/A,,FALSE\n 2.0,b,TRUE",
		"\ufeff\"x\",g,ok\n1.5,a,True\n.,,False\n2,b,True",
		",x,g,ok\n0,1.5,a,T\n1,,,F\n2,2,b,T",
		"\ufeff,x,g,ok\n1,1.5,a,T\n2,,,F\n3,2,b,T",
		",x,g,ok,\n1,1.5,a,T,\n2,,,F,\n3,2,b,T,",
	} {
		df := dataframe.ReadCSV(strings.NewReader(text), dataframe.WithLazyQuotes(true))
		equal(t, dump(must(FromGota(df.RBind(df).Subset([]int{0, 4, 2})))), want)
	}
}

func TestStringSeriesOfNumbers(t *testing.T) {
	text := func(cells ...string) series.Series { return series.New(cells, series.String, "x") }
	y := series.New([]int{1, 2}, series.Int, "y")
	for want, df := range map[string]dataframe.DataFrame{
		`["10" "2"]`: dataframe.New(text("10", "2"), y),
		`[10 2]`:     dataframe.New(text("10", "2")),
		`[10 3]`:     dataframe.New(text("10", " 3"), y),
		`[10 NaN]`:   dataframe.New(text("10", "N/A"), y),
		`[1.5 2]`:    dataframe.New(text("1.5", "2"), y),
	} {
		equal(t, show(must(must(FromGota(df)).Column("x"))), want)
	}
}

func TestRealX0IsKept(t *testing.T) {
	for _, text := range []string{"X0,X1\n1,5\n2,6\n3,7", "X0,y\n1,5\n2,6\n4,7"} {
		if names := must(FromGota(dataframe.ReadCSV(strings.NewReader(text)))).Names(); len(names) != 2 {
			t.Errorf("got %q", names)
		}
	}
}

func TestFaultyFrames(t *testing.T) {
	cause := errors.New("cause")
	if err := errOf(FromGota(dataframe.DataFrame{Err: cause})); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
	failsWith(t, errOf(FromGota(dataframe.DataFrame{})), "no columns")
	failsWith(t, errOf(FromGota(dataframe.ReadCSV(strings.NewReader("x, x\n1,2")))), "more than once")
	failsWith(t, errOf(must(FromGota(dataframe.ReadCSV(strings.NewReader("x;y\n1;2")))).Column("x")), "separator")
	lost := must(FromGota(dataframe.New(series.New([]int64{1, 2}, series.Int, "x"))))
	failsWith(t, must(lost.Column("x")).Doubt, "int64")
}
