package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goglm/goglm/gibbs"
	"github.com/goglm/goglm/internal/cli"
)

type sampleFlags struct {
	cli.JobFlags
	draws, warmup, chains int
	seed                  uint64
}

// sampledModelFlags are the model flags that sampling can honour. Any other, present or future, is refused.
var sampledModelFlags = []string{
	"family", "link", "offset", "levels", "prior-sd", "encoding", "sep", "decimal", "no-header", "na", "text", "stream",
}

func sampleCommand() *cobra.Command {
	var f sampleFlags
	cmd := &cobra.Command{
		Use:   "sample FORMULA DATA...",
		Short: "Sample the posterior of a probit regression",
		Example: `  glm sample "vote ~ age + educ" dataset:anes96 --prior-sd 2.5
  glm sample "cbind(killed, exposed - killed) ~ logdose" dataset:beetles --draws 10000 --seed 7`,
		Args: formulaAndData,
		RunE: cli.Action(f.run),
	}
	f.Register(cmd)
	flags := cmd.Flags()
	f.Family, f.Link = "binomial", "probit"
	for name, only := range map[string]string{"family": f.Family, "link": f.Link} {
		flag := flags.Lookup(name)
		flag.DefValue = only
		flag.Usage = "the " + name + ", which can only be " + only
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(sampledModelFlags, flag.Name) {
			cli.Refuse(cmd, "leave it out, or use glm fit", flag.Name)
		}
	})
	cli.Refuse(cmd, "for counts, write the response as cbind(successes, failures)", "weights", "freq")
	flags.IntVar(&f.draws, "draws", gibbs.DefaultDraws, "the draws that each chain keeps")
	flags.IntVar(&f.warmup, "warmup", gibbs.DefaultWarmup, "the draws that each chain discards at its start")
	flags.IntVar(&f.chains, "chains", gibbs.DefaultChains, "the number of chains")
	flags.Uint64Var(&f.seed, "seed", 1, "the seed of the random numbers")
	return cmd
}

func (f *sampleFlags) check() error {
	if len(f.Offsets) > 1 {
		return cli.UsageErrorf("sample takes --offset once; write the others in the formula, as offset(x)")
	}
	if !strings.EqualFold(f.Family, "binomial") || !strings.EqualFold(f.Link, "probit") {
		return cli.UsageErrorf("sample takes only the binomial family with the probit link, not %s with %s; "+
			"use glm fit for that", f.Family, f.Link)
	}
	return nil
}

func (f *sampleFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(); err != nil {
		return err
	}
	bar := cli.NewProgress(cmd, "sampling")
	options := []gibbs.Option{
		gibbs.Draws(f.draws), gibbs.Warmup(f.warmup), gibbs.Chains(f.chains), gibbs.Seed(f.seed),
		gibbs.Context(cmd.Context()), gibbs.Progress(bar.Count),
	}
	if err := gibbs.CheckOptions(options...); err != nil {
		return cli.UsageError(err)
	}
	j, err := f.Prepare(cmd, args, "sampling")
	if err != nil {
		return err
	}
	rows, err := j.Table()
	if err != nil {
		return err
	}
	probit := gibbs.Probit{Formula: j.Formula, Table: rows}
	if f.PriorSD != nil {
		probit.PriorSD = *f.PriorSD
	}
	if len(f.Offsets) == 1 {
		probit.Offset = f.Offsets[0]
	}
	posterior, err := gibbs.Run(probit, options...)
	bar.Finish()
	if err != nil {
		return err
	}
	return cli.Show(cmd, posterior)
}
