package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/files"
	"github.com/goglm/goglm/report"
)

// checkReport keeps the report from overwriting the data or the saved model.
func checkReport(path, save string, sources []string) error {
	if path != "" && save != "" && samePlace(path, save) {
		return cli.UsageErrorf("--report and --save both name %s; give each its own file", path)
	}
	return cli.CheckNotData("--report", path, sources)
}

// samePlace reports whether two paths lead to one file, which need not exist yet.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return os.SameFile(first, second)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// writeReport writes the page if one is asked for. It reuses the summary if that has its own kind of intervals.
func writeReport(cmd *cobra.Command, path string, m *glm.Model, summary *glm.Summary, level float64) error {
	if path == "" {
		return nil
	}
	bar := cli.NewProgress(cmd, "report")
	defer bar.Finish()
	options := []report.Option{report.ConfLevel(level), report.Context(cmd.Context()), report.Progress(bar.Count)}
	if cmd.Flags().Changed("ci") || cmd.Flags().Changed("ratios") {
		options = append(options, report.Summary(summary))
	}
	page, err := report.HTML(m, options...)
	if err != nil {
		return err
	}
	return files.Replace(path, page)
}
