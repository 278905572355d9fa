//go:build !linux

package parquet

func preferHugePages[T cell]([]T) {}
