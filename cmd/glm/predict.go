package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/flagvalue"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

type predictFlags struct {
	cli.DataFlags
	scale                string
	interval, skipUnseen bool
	population           bool
	level                float64
	part                 string
	counts               *int
	forObservations      bool
	weights              string
	keep                 []string
}

func predictCommand() *cobra.Command {
	flags := predictFlags{scale: "response"}
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA...",
		Short: "Predict new rows with a saved model",
		Long: "Predict new rows with a saved model. The result is CSV with one row for each input row, in order.\n" +
			"Its last column, reason, says why a prediction is missing or at a bound.",
		Example: `  glm fit "Days ~ Eth + Age" dataset:quine --family poisson --save days.json
  glm predict days.json dataset:quine --interval`,
		Args: modelAndData,
		RunE: cli.Action(flags.run),
	}
	flagvalue.AddChoice(cmd, &flags.scale, "type", "the scale of the predictions", "response", "link")
	cmd.Flags().BoolVar(&flags.interval, "interval", false, "add standard errors and confidence intervals")
	cmd.Flags().BoolVar(&flags.forObservations, "prediction-interval", false,
		"add standard errors, and intervals for a new observation")
	cmd.Flags().StringVar(&flags.weights, "weights", "",
		"the `column` of weights or trials for --prediction-interval, or \"\" for none (default: the model's)")
	cmd.Flags().StringSliceVar(&flags.keep, "keep", nil, "copy these `columns` of the data to the output")
	cmd.Flags().Float64Var(&flags.level, "level", glm.DefaultLevel, "the confidence level of intervals")
	cmd.Flags().BoolVar(&flags.skipUnseen, "skip-unseen", false,
		"write NA for a row with a level that the fit did not see, and go on")
	cmd.Flags().BoolVar(&flags.population, "population", false,
		"average a mixed model over its random effects, as for new groups; the rows need no grouping columns")
	flagvalue.AddChoice(cmd, &flags.part, "part", "predict one part of a model with a zero part or a dispersion model",
		"mean", "zero", "dispersion")
	cmd.Flags().Var(flagvalue.OptionalInt(&flags.counts), "counts", "add the probability of each count from 0 to `N`")
	flags.Register(cmd)
	cmd.Flags().Bool("stream", true, "accepted for consistency: predict never holds all the data in memory")
	cli.Needs(cmd, "level", "interval", "prediction-interval")
	cli.Needs(cmd, "weights", "prediction-interval")
	cmd.MarkFlagsMutuallyExclusive("interval", "prediction-interval")
	return cmd
}

func (f *predictFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(cli.CheckLevel(f.level), f.checkCounts(), cli.CheckTextFlags(cmd, args[1:])); err != nil {
		return err
	}
	m, err := glm.Load(args[0])
	if err != nil {
		return err
	}
	w := newRowWriter(cmd)
	rowsByReason := map[string]int{}
	write := func(part *table.Table, kept [][]string) error {
		fields, reasons, err := f.predict(cmd, m, part)
		if err != nil {
			return err
		}
		counts, err := f.countFields(m, part)
		if err != nil {
			return err
		}
		fields, err = f.withKept(slices.Concat(fields, counts, []field{{name: "reason", texts: reasons}}), kept)
		if err != nil {
			return err
		}
		countReasons(rowsByReason, reasons)
		return w.write(cmd.Context(), fields...)
	}
	if err := f.eachPart(cmd, m, args[1:], write); err != nil {
		return err
	}
	for _, reason := range slices.Sorted(maps.Keys(rowsByReason)) {
		rows := display.Count(rowsByReason[reason], "row")
		fmt.Fprintf(cmd.ErrOrStderr(), "glm: %s: %s\n", rows, display.Plain(reason))
	}
	return w.close()
}

// eachPart visits each part of the data with its cells of --keep. Data with only a header are one part with no rows.
func (f *predictFlags) eachPart(
	cmd *cobra.Command, m *glm.Model, data []string, visit func(part *table.Table, kept [][]string) error,
) error {
	var names, texts, header []string
	for _, input := range m.Inputs() {
		names = append(names, input.Name)
		if input.Kind == table.Text {
			texts = append(texts, input.Name)
		}
	}
	if f.forObservations {
		names = append(names, f.weights, m.WeightsColumn())
	}
	selection := table.Select(func(all []string) []string {
		header = all
		return names
	})
	rows, err := f.Spool(cmd, data, selection, table.KeepText(texts...), table.Carry(f.keep...))
	if errors.Is(err, table.ErrOnlyHeader) {
		columns := lists.Map(header, func(name string) *table.Column { return table.TextColumn(name, nil) })
		empty, err := table.New(columns...)
		if err != nil {
			return err
		}
		return visit(empty, slices.Repeat([][]string{{}}, len(f.keep)))
	}
	if err != nil {
		return err
	}
	defer rows.Close()
	for k := range rows.Parts() {
		kept, err := rows.Carried(k)
		if err == nil {
			err = rows.Visit(k, func(part *table.Table) error { return visit(part, kept) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withKept puts the columns of --keep before the others.
func (f *predictFlags) withKept(fields []field, kept [][]string) ([]field, error) {
	for i, name := range f.keep {
		if slices.ContainsFunc(fields, func(other field) bool { return other.name == name }) {
			return nil, cli.UsageErrorf("--keep %s would give the output two columns of that name; "+
				"rename it in the data, or leave it out", name)
		}
		fields = slices.Insert(fields, i, field{name: name, texts: kept[i]})
	}
	return fields, nil
}

// rowOptions say how to treat the levels of the new rows, whatever is predicted for them.
func (f *predictFlags) rowOptions() (options []glm.Option) {
	if f.skipUnseen {
		options = append(options, glm.SkipUnseen())
	}
	if f.population {
		options = append(options, glm.Population())
	}
	return options
}

// predict returns the columns of the predictions, and for each row the reason if one is missing or at a bound.
func (f *predictFlags) predict(
	cmd *cobra.Command, m *glm.Model, t *table.Table,
) (fields []field, reasons []string, err error) {
	options := givenOptions(cmd, map[string]glm.Option{
		"part": glm.Part(f.part), "weights": glm.Weights(f.weights), "level": glm.ConfLevel(f.level),
	})
	options = append(options, f.rowOptions()...)
	if f.scale == "link" {
		options = append(options, glm.LinkScale())
	}
	if f.forObservations {
		options = append(options, glm.PredictionInterval())
	}
	if m.Classes() != nil {
		return f.predictClasses(m, t, options)
	}
	intervals := f.interval || f.forObservations
	if !intervals {
		options = append(options, glm.NoIntervals())
	}
	p, err := m.PredictTableIntervals(t, options...)
	if err != nil {
		return nil, nil, err
	}
	fields = []field{{name: "fit", numbers: p.Fit}}
	if intervals {
		fields = append(fields, field{name: "std_error", numbers: p.StdErr}, field{name: "lower", numbers: p.Lower},
			field{name: "upper", numbers: p.Upper})
	}
	return fields, p.Reasons, nil
}

func (f *predictFlags) predictClasses(
	m *glm.Model, t *table.Table, options []glm.Option,
) (fields []field, reasons []string, err error) {
	if f.interval || f.forObservations || f.scale == "link" {
		return nil, nil, cli.UsageErrorf("a %s model predicts the probability of each class, with no --interval, "+
			"--prediction-interval or --type link; glm margins gives standard errors", m.Family().Name())
	}
	p, err := m.PredictTableClasses(t, options...)
	if err != nil {
		return nil, nil, err
	}
	fields = []field{{name: "class", texts: p.Likeliest}}
	for k, level := range p.Levels {
		fields = append(fields, field{name: "p_" + level, numbers: p.Probabilities[k]})
	}
	return fields, p.Reasons, nil
}

func countReasons(counts map[string]int, reasons []string) {
	for _, reason := range reasons {
		if reason != "" {
			counts[reason]++
		}
	}
}
