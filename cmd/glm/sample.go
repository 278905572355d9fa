package main

import (
	"encoding/csv"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goglm/goglm/gibbs"
	"github.com/goglm/goglm/table"
)

type sampleFlags struct {
	modelFlags
	draws, warmup, chains int
	seed                  uint64
	// unsupported lists the model flags that sampling cannot honour.
	unsupported []string
}

// sampledModelFlags are those that it can. Any other, present or future, is refused.
var sampledModelFlags = []string{"family", "link", "offset", "levels", "prior-sd", "encoding", "sep", "decimal"}

func sampleCommand() *cobra.Command {
	var f sampleFlags
	cmd := &cobra.Command{
		Use:   "sample FORMULA DATA...",
		Short: "Sample the posterior of a probit regression",
		Example: `  glm sample "vote ~ age + educ" dataset:anes96 --prior-sd 2.5
  glm sample "cbind(killed, exposed - killed) ~ logdose" dataset:beetles --draws 10000 --seed 7`,
		Args: needs("a formula"),
		RunE: action(f.run),
	}
	f.register(cmd)
	flags := cmd.Flags()
	if flags.Lookup("prior-sd") == nil {
		flags.Float64("prior-sd", 0, "put N(0, `S`²) on each slope, in its own units (default: flat)")
	}
	f.family, f.link = "binomial", "probit"
	for name, only := range map[string]string{"family": f.family, "link": f.link} {
		flags.Lookup(name).DefValue, flags.Lookup(name).Usage = only, "the "+name+", which can only be "+only
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(sampledModelFlags, flag.Name) {
			f.unsupported, flag.Hidden = append(f.unsupported, flag.Name), true
		}
	})
	flags.IntVar(&f.draws, "draws", gibbs.DefaultDraws, "the draws that each chain keeps")
	flags.IntVar(&f.warmup, "warmup", gibbs.DefaultWarmup, "the sweeps that each chain first discards")
	flags.IntVar(&f.chains, "chains", gibbs.DefaultChains, "the number of chains")
	flags.Uint64Var(&f.seed, "seed", 1, "the seed of the random numbers")
	return cmd
}

// checkedPriorSD checks the flags of the model and returns its prior, with 0 for a flat one.
func (f *sampleFlags) checkedPriorSD(flags *pflag.FlagSet) (float64, error) {
	for _, name := range f.unsupported {
		switch {
		case !flags.Changed(name):
		case name == "weights" || name == "freq":
			return 0, wrongCallf("sample does not take --%s; for counts, write the response as cbind(successes, failures)", name)
		default:
			return 0, wrongCallf("sample does not take --%s; leave it out, or use glm fit", name)
		}
	}
	if !strings.EqualFold(f.family, "binomial") || !strings.EqualFold(f.link, "probit") {
		return 0, wrongCallf("sample takes only the binomial family with the probit link, not %s with %s; use glm fit for that", f.family, f.link)
	}
	sd, err := flags.GetFloat64("prior-sd")
	if flags.Changed("prior-sd") && !(sd >= 1e-100 && sd <= 1e100) {
		return 0, wrongCallf("--prior-sd is %v; give a positive number such as 2.5, or leave it out for a flat prior", sd)
	}
	return sd, err
}

func (f *sampleFlags) run(cmd *cobra.Command, args []string) error {
	sd, err := f.checkedPriorSD(cmd.Flags())
	if err != nil {
		return err
	}
	bar := newProgress(cmd, "sampling")
	options := []gibbs.Option{
		gibbs.Draws(f.draws), gibbs.Warmup(f.warmup), gibbs.Chains(f.chains), gibbs.Seed(f.seed),
		gibbs.Context(cmd.Context()), gibbs.Progress(bar.count),
	}
	if err := gibbs.CheckOptions(options...); err != nil {
		return wrongCall{err}
	}
	j, err := f.prepare(cmd, args)
	if err != nil {
		return err
	}
	t, err := f.withLevels(j.table)
	if err != nil {
		return err
	}
	posterior, err := gibbs.Run(gibbs.Probit{Formula: j.formula, Table: t, PriorSD: sd, Offset: f.offset}, options...)
	bar.finish()
	if err != nil {
		return err
	}
	return show(cmd, posterior)
}

// withLevels applies --levels to the table itself, since a job holds them only as options of a fit.
func (f *sampleFlags) withLevels(t *table.Table) (*table.Table, error) {
	for _, stated := range f.levels {
		column, list, _ := strings.Cut(stated, "=")
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace = true
		levels, err := reader.Read()
		if err == nil {
			t, err = t.WithLevels(column, levels)
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}
