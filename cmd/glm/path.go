package main

import (
	"github.com/spf13/cobra"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/flagvalue"
)

type pathFlags struct {
	cli.JobFlags
	folds        int
	seed         uint64
	save, choice string
}

func pathCommand() *cobra.Command {
	f := pathFlags{choice: "best"}
	cmd := &cobra.Command{
		Use:   "path FORMULA DATA...",
		Short: "Fit a lasso or elastic net path, and choose lambda by cross-validation",
		Example: `  glm path "mdvis ~ ." dataset:randhie --family poisson
  glm path "churn ~ .^2" customers.csv --family binomial --alpha 0.5 --save model.json`,
		Args: formulaAndData,
		RunE: cli.Action(f.run),
	}
	f.Register(cmd)
	cmd.Flags().IntVar(&f.folds, "folds", 10, "the number of folds, or 0 for no cross-validation")
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the seed of the folds")
	cmd.Flags().StringVar(&f.save, "save", "", "save the model at the chosen lambda to a JSON `file`, for glm predict")
	flagvalue.AddChoice(cmd, &f.choice, "choose",
		"the lambda to save: the best, or the largest within one standard error", "best", "1se")
	cli.Needs(cmd, "choose", "save")
	cli.Refuse(cmd, "a path has many values of lambda; for one, use glm fit --lambda", "lambda")
	cli.Refuse(cmd, "a path has no standard errors or intervals; leave it out", "level", "cov", "newey-west")
	cli.Refuse(cmd, "a path is an elastic net, fitted by coordinate descent; use glm fit",
		"solver", "firth", "prior-sd")
	cli.Refuse(cmd, "a path has one linear predictor; use glm fit", "zero-inflated", "hurdle", "dispersion")
	return cmd
}

func (f *pathFlags) run(cmd *cobra.Command, args []string) error {
	options := []glm.Option{glm.Folds(f.folds)}
	if f.Alpha != nil {
		options = append(options, glm.Alpha(*f.Alpha))
		f.Alpha = nil // it belongs to the path, and not to a model with one lambda
	}
	if err := f.check(cmd, args, options); err != nil {
		return err
	}
	bar := cli.NewProgress(cmd, "cross-validating")
	defer bar.Finish()
	inMemory := ""
	if f.folds > 0 {
		inMemory = "cross-validation, unlike --folds 0,"
		options = append(options, glm.Seed(f.seed), glm.WorkProgress(bar.Count))
	}
	j, err := f.Prepare(cmd, args, inMemory)
	if err != nil {
		return err
	}
	defer j.Close()
	options = append(options, glm.Progress(bar.Iteration))
	path, err := glm.FitPathTable(j.Formula, j.Rows, j.Family, append(j.Options, options...)...)
	if err == nil && f.save != "" {
		err = f.saveChosen(cmd, path)
	}
	if err != nil {
		return err
	}
	bar.Finish()
	return cli.Show(cmd, path)
}

func (f *pathFlags) check(cmd *cobra.Command, args []string, options []glm.Option) error {
	fam, _, err := f.Resolve(cmd)
	switch {
	case err != nil:
		return err
	case f.save != "" && f.folds == 0:
		return cli.UsageErrorf("--save needs cross-validation to choose lambda; " +
			"leave out --folds 0, or use glm fit --lambda")
	}
	if f.folds == 0 {
		if err := cli.RefuseGiven(cmd, "it serves only to form folds", "seed", "cluster"); err != nil {
			return err
		}
	}
	if err := glm.CheckOptions(fam, options...); err != nil {
		return cli.UsageError(err)
	}
	return cli.CheckNotData("--save", f.save, args[1:])
}

func (f *pathFlags) saveChosen(cmd *cobra.Command, path *glm.Path) error {
	v := path.Validation()
	lambda := v.Best
	if f.choice == "1se" {
		lambda = v.OneSE
	}
	m, err := path.Model(lambda, glm.Context(cmd.Context()))
	if err != nil {
		return err
	}
	return m.Save(f.save)
}
