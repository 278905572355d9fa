package parquet_test

import (
	"flag"
	"testing"

	"github.com/goglm/goglm/table"
	"github.com/goglm/goglm/table/parquet"
)

var benchFile = flag.String("file", "testdata/long.parquet", "the Parquet file that the benchmarks read")

func benchmark(b *testing.B, read func() (rows int)) {
	b.ReportAllocs()
	rows := 0
	for b.Loop() {
		rows += read()
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkReadFiles(b *testing.B) {
	benchmark(b, func() int { return must(parquet.ReadFiles([]string{*benchFile})).Rows() })
}

func BenchmarkSpool(b *testing.B) {
	benchmark(b, func() int {
		spool := must(table.NewSpool(b.Context(), parquet.Files(*benchFile)))
		defer spool.Close()
		return spool.Rows()
	})
}
