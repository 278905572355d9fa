package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goglm/goglm/gibbs"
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

func (f *sampleFlags) check(flags *pflag.FlagSet) error {
	for _, name := range f.unsupported {
		switch {
		case !flags.Changed(name):
		case name == "weights" || name == "freq":
			return wrongCallf("sample does not take --%s; for counts, write the response as cbind(successes, failures)", name)
		default:
			return wrongCallf("sample does not take --%s; leave it out, or use glm fit", name)
		}
	}
	if !strings.EqualFold(f.family, "binomial") || !strings.EqualFold(f.link, "probit") {
		return wrongCallf("sample takes only the binomial family with the probit link, not %s with %s; use glm fit for that", f.family, f.link)
	}
	return nil
}

func (f *sampleFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd.Flags()); err != nil {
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
	posterior, err := gibbs.Run(gibbs.Probit{Formula: j.formula, Table: j.table, PriorSD: f.priorSD, Offset: f.offset}, options...)
	bar.finish()
	if err != nil {
		return err
	}
	return show(cmd, posterior)
}
