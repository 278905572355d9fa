package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// DefaultExchange is the exchange folder of workers that name no other, below their data folder.
const DefaultExchange = ".glm-exchange"

const heartbeatEvery = 2 * time.Second

// WorkerOptions describe a worker. Only Data is needed.
type WorkerOptions struct {
	// Data is the folder of the shards. No fit can read outside it.
	Data string
	// Exchange is a folder that all workers of the queue share and can write to.
	Exchange string
	Queue    string
	// Log is told when the worker is ready, and of each member that it takes up or drops.
	Log *slog.Logger
}

// A host is a running worker.
type host struct {
	// name is also the task queue that this worker alone serves.
	name, queue    string
	client         client.Client
	data, exchange *os.Root
	build          build
	log            *slog.Logger
	compute        computation

	life    context.Context
	running sync.WaitGroup
	mu      sync.Mutex
	fits    map[fitRef]*holding
}

// Serve works on fits until the context ends, and then returns nil. Other workers take over its members.
func Serve(ctx context.Context, c client.Client, options WorkerOptions) error {
	return serve(ctx, c, options, fitShards)
}

func serve(ctx context.Context, c client.Client, options WorkerOptions, compute computation) (err error) {
	h := &host{
		queue: cmp.Or(options.Queue, DefaultQueue), client: c, compute: compute,
		log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), fits: map[fitRef]*holding{},
	}
	machine, _ := os.Hostname() // only for people to read
	h.name = fmt.Sprintf("%s@%s:%d-%s", h.queue, machine, os.Getpid(), rand.Text()[:6])
	if h.build, err = thisBuild(); err != nil {
		return err
	}
	if h.data, err = os.OpenRoot(options.Data); err != nil {
		return fmt.Errorf("cannot use the data folder: %w", err)
	}
	defer h.data.Close()
	exchange := cmp.Or(options.Exchange, filepath.Join(options.Data, DefaultExchange))
	if err = os.MkdirAll(exchange, 0o700); err == nil {
		h.exchange, err = os.OpenRoot(exchange)
	}
	if err != nil {
		return fmt.Errorf("cannot use the exchange folder: %w; name one with --exchange that all workers can write to", err)
	}
	defer h.exchange.Close()
	return h.poll(ctx)
}

// poll serves the worker's own queue and the shared one.
func (h *host) poll(ctx context.Context) error {
	var stop context.CancelFunc
	h.life, stop = context.WithCancel(context.WithoutCancel(ctx))
	defer func() { // after the activities, so that none waits for a member that is gone
		h.mu.Lock()
		stop()
		h.mu.Unlock()
		h.running.Wait()
	}()
	fatal := make(chan error, 2)
	for _, queue := range []string{h.name, h.queue} {
		w := worker.New(h.client, queue, worker.Options{
			Identity:                         h.name,
			DisableWorkflowWorker:            queue == h.name,
			MaxConcurrentActivityTaskPollers: 4,
			MaxHeartbeatThrottleInterval:     heartbeatEvery,
			DeadlockDetectionTimeout:         8 * time.Second, // the members keep every core busy
			OnFatalError:                     func(err error) { fatal <- err },
		})
		if queue == h.queue {
			w.RegisterWorkflowWithOptions(fitWorkflow, workflow.RegisterOptions{Name: fitWorkflowName})
			w.RegisterWorkflowWithOptions(parcelWorkflow, workflow.RegisterOptions{Name: parcelWorkflowName})
		}
		register(w, h, planActivity, h.plan)
		register(w, h, enlistActivity, h.enlist)
		register(w, h, stepActivity, h.step)
		register(w, h, combineActivity, h.combine)
		register(w, h, deliverActivity, h.deliver)
		register(w, h, clearActivity, h.clear)
		if err := w.Start(); err != nil {
			return fmt.Errorf("cannot start the worker: %w", err)
		}
		defer w.Stop()
	}
	h.log.Info("ready", "worker", h.name, "data", h.data.Name(), "build", h.build.Program, "kernels", h.build.Kernels)
	select {
	case err := <-fatal:
		return err
	case <-ctx.Done():
		return nil
	}
}

// register makes an activity of some work on a fit, with heartbeats for as long as that takes.
func register[In, Out any](w worker.Worker, h *host, name string, work func(context.Context, *holding, In) (Out, error)) {
	w.RegisterActivityWithOptions(func(ctx context.Context, ref fitRef, in In) (out Out, err error) {
		fit, err := h.hold(ref)
		if err != nil {
			return out, err
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(fit.life, stop)()
		go func() {
			for pause(ctx, heartbeatEvery/4) {
				activity.RecordHeartbeat(ctx)
			}
		}()
		return work(ctx, fit, in)
	}, activity.RegisterOptions{Name: name})
}

// pause waits, and reports whether the context is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
