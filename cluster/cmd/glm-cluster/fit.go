package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/goglm/goglm/cluster"
	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/internal/cli"
	"github.com/goglm/goglm/internal/display"
)

type fitFlags struct {
	cli.ModelFlags
	request cluster.Request
	summary cli.SummaryFlags
	save    string
}

func fitCommand() *cobra.Command {
	var f fitFlags
	cmd := &cobra.Command{
		Use:   "fit FORMULA SHARD...",
		Short: "Fit a model on the workers and print its summary",
		Long: `Fit a model on the workers and print its summary.

A SHARD is a path or a glob below the workers' data folder. Quote a glob, so
that the workers expand it. Ctrl-C cancels the fit, unless it has an --id.`,
		Example: `  glm-cluster fit "claims ~ age + region" "2026/*.csv" --family poisson` +
			` --id claims --save model.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("fit needs a formula and then the shards: " +
					"paths or globs below the workers' data folder")
			}
			return nil
		},
		RunE: cli.Action(f.run),
	}
	f.Register(cmd)
	flags := cmd.Flags()
	f.summary.Register(cmd, "wald")
	flags.StringVar(&f.save, "save", "", "save the model to a JSON `file`, for glm predict")
	cli.AddFormat(cmd, flags)
	flags.StringVar(&f.request.ID, "id", "", "a `name` for the fit; the same command then attaches to it again")
	flags.StringVar(&f.request.Queue, "queue", cluster.DefaultQueue, "the task queue of the workers")
	flags.IntVar(&f.request.Members, "members", 0,
		"the number of ranks to split the shards among (default: one for each worker)")
	flags.DurationVar(&f.request.Patience, "patience", cluster.DefaultPatience,
		"the heartbeat timeout: a worker that is silent for twice as long is lost")
	return cmd
}

func (f *fitFlags) run(cmd *cobra.Command, args []string) error {
	f.request.Formula, f.request.Shards = args[0], args[1:]
	f.request.Model, f.request.Reading = f.Model, f.Reading
	if err := f.check(cmd); err != nil {
		return err
	}
	m, err := f.fit(cmd)
	if err == nil && f.save != "" {
		err = m.Save(f.save)
	}
	if err != nil {
		return err
	}
	summary, err := f.summary.Of(cmd, m, f.Level)
	if err != nil {
		return err
	}
	return cli.Show(cmd, summary)
}

// check finds the mistakes that show before the server is contacted.
func (f *fitFlags) check(cmd *cobra.Command) error {
	if _, _, err := f.Resolve(cmd); err != nil {
		return err
	}
	if err := cli.CheckTextFlags(cmd, f.request.Shards); err != nil {
		return err
	}
	err := f.request.Validate()
	if errors.Is(err, cluster.ErrBadRequest) {
		return cli.UsageError(err)
	}
	if err != nil {
		return err
	}
	return cli.CheckNotData("--save", f.save, f.request.Shards)
}

func (f *fitFlags) fit(cmd *cobra.Command) (*glm.Model, error) {
	ctx := cmd.Context()
	c, err := dial(ctx, newLogger(cmd, slog.LevelError))
	if err != nil {
		return nil, err
	}
	defer c.Close()
	// An interrupt waits for Start, or it would be unknown whether there is a fit to cancel.
	uncancelled := context.WithoutCancel(ctx)
	fit, err := cluster.Start(uncancelled, c, f.request)
	if err != nil {
		return nil, err
	}
	if fit.Earlier.IsZero() {
		say(cmd, "started fit %s", fit.ID)
	} else {
		say(cmd, "attached to fit %s, which began %s", fit.ID, fit.Earlier.Local().Format(time.DateTime))
	}
	m, err := wait(cmd, fit)
	switch {
	case err == nil || ctx.Err() == nil:
		return m, err
	case f.request.ID != "":
		return nil, fmt.Errorf(
			"fit %q goes on; repeat the command to attach to it, or stop it with glm-cluster cancel", fit.ID)
	}
	return nil, errors.Join(cluster.ErrCancelled, cluster.Cancel(uncancelled, c, fit.ID))
}

func wait(cmd *cobra.Command, fit *cluster.Fit) (*glm.Model, error) {
	bar := cli.NewProgress(cmd, "fitting")
	defer bar.Finish()
	var last cluster.Progress
	return fit.Wait(cmd.Context(), func(p cluster.Progress) {
		if p.Stalled && !last.Stalled {
			say(cmd, "no worker answers; waiting, since the fit goes on once a worker and the server are up")
		}
		if p.Moves > last.Moves {
			say(cmd, "a worker was lost, and another takes over its shards")
		}
		last = p
		bar.Show(fmt.Sprintf("fitting: round %d on %s", p.Round, display.Count(p.Workers, "worker")), p.Round, -1)
	})
}
