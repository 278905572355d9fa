package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/datasets"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/display"
)

func datasetsCommand() *cobra.Command {
	var describe bool
	cmd := &cobra.Command{
		Use:   "datasets [NAME]",
		Short: "List the bundled data sets, or print one as CSV",
		Example: `  glm datasets
  glm datasets penguins --describe
  glm datasets penguins > penguins.csv`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: datasets.Names(),
		RunE: cli.Action(func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 && describe:
				return cli.UsageErrorf("--describe needs the name of a data set, " +
					"as in glm datasets penguins --describe")
			case len(args) == 0:
				return listDatasets(cmd)
			case describe || cli.WantsJSON(cmd) || cmp.Or(cli.MarkupOf(cmd), display.CSV) != display.CSV:
				return describeDataset(cmd, args[0])
			}
			text, err := datasets.CSV(args[0])
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&describe, "describe", false, "give the source, the terms and the meaning of each column")
	return cmd
}

func listDatasets(cmd *cobra.Command) error {
	var all []datasets.Info
	var rows, titles []string
	for _, name := range datasets.Names() {
		info, err := datasets.Describe(name)
		if err != nil {
			return err
		}
		all = append(all, info)
		rows = append(rows, fmt.Sprint(info.Rows))
		titles = append(titles, info.Title)
	}
	if cli.WantsJSON(cmd) {
		return cli.WriteJSON(cmd.OutOrStdout(), map[string]any{"datasets": all})
	}
	var r display.Report
	r.Labels("name", datasets.Names())
	r.Cells("rows", rows)
	r.Labels("title", titles)
	return cli.Show(cmd, &r)
}

func describeDataset(cmd *cobra.Command, name string) error {
	info, err := datasets.Describe(name)
	if err != nil {
		return err
	}
	if cli.WantsJSON(cmd) {
		return cli.WriteJSON(cmd.OutOrStdout(), info)
	}
	r := display.Report{Above: []string{
		fmt.Sprintf("%s (%d rows)", info.Title, info.Rows), "Teaches: " + info.Teaches, "Source:  " + info.Source,
		"Terms:   " + info.Terms, "",
	}}
	var names, meanings []string
	for _, column := range info.Columns {
		names = append(names, column.Name)
		meanings = append(meanings, column.Meaning)
	}
	r.Labels("column", names)
	r.Labels("meaning", meanings)
	return cli.Show(cmd, &r)
}
