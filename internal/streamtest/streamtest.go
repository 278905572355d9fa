// Package streamtest cuts tables into chunks and shares them among goroutines, for tests.
package streamtest

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/goglm/goglm/internal/allreduce"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

// Chunks returns the rows of t between each cut and the next. Each chunk has only
// its own levels, and all but the very first have their columns in reverse.
func Chunks(t *table.Table, cuts ...int) table.Source {
	return table.Chunks(func() (*table.Table, error) {
		if len(cuts) < 2 {
			return nil, io.EOF
		}
		from, to := cuts[0], cuts[1]
		cuts = cuts[1:]
		var columns []*table.Column
		for _, name := range t.Names() {
			c, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			c, err = slice(c, from, to)
			if err != nil {
				return nil, err
			}
			columns = append(columns, c)
		}
		if from > 0 {
			slices.Reverse(columns)
		}
		return table.New(columns...)
	})
}

// slice returns some rows of a column. Text goes through CSV, which keeps the spellings of its missing values.
func slice(c *table.Column, from, to int) (*table.Column, error) {
	if c.Kind != table.Text {
		return &table.Column{Name: c.Name, Kind: c.Kind, Numbers: table.Floats(table.ReadAll(c.Numbers)[from:to])}, nil
	}
	typed := c.AsTyped()
	byCode := append([]string{""}, typed.Levels...)
	labels := lists.Map(typed.Codes[from:to], func(code int32) string { return byCode[code] })
	if len(c.MissingSpellings()) == 0 || from == to {
		return table.TextColumn(c.Name, labels), nil
	}
	records := [][]string{{c.Name, "(filler)"}}
	for _, label := range labels {
		records = append(records, []string{label, "0"})
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return nil, err
	}
	t, err := table.ReadCSV(&text, table.KeepText(c.Name))
	if err != nil {
		return nil, err
	}
	return t.Column(c.Name)
}

// Together runs several ranks, and returns the error of the first to fail.
func Together(ranks int, run func(ctx context.Context, rank int) error) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	// Each rank has a channel from every rank, with room for a round.
	channels := make([][]chan any, ranks)
	for to := range channels {
		for range ranks {
			channels[to] = append(channels[to], make(chan any, 2))
		}
	}
	var running sync.WaitGroup
	for rank := range ranks {
		running.Go(func() {
			if err := run(allreduce.With(ctx, channelComm{rank, channels}), rank); err != nil {
				cancel(err)
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

type channelComm struct {
	rank     int
	channels [][]chan any
}

func (m channelComm) Rank() int { return m.rank }

func exchange[T any](ctx context.Context, m channelComm, own T) (all []T, err error) {
	for to := range m.channels {
		select {
		case m.channels[to][m.rank] <- own:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for _, from := range m.channels[m.rank] {
		select {
		case message := <-from:
			value, ok := message.(T)
			if !ok {
				return nil, errors.New("the ranks have diverged")
			}
			all = append(all, value)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return all, nil
}

func (m channelComm) AllReduce(ctx context.Context, values []float64, maxima int) ([]float64, error) {
	all, err := exchange(ctx, m, slices.Clone(values))
	if err != nil {
		return nil, err
	}
	total := slices.Clone(all[0])
	for _, part := range all[1:] {
		parallel.Fold(total, part, maxima)
	}
	return total, nil
}

func (m channelComm) AllGather(ctx context.Context, own []byte) ([][]byte, error) {
	return exchange(ctx, m, own)
}
