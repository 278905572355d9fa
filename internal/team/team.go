// Package team lets several processes fit one model together.
//
// Each member runs the same fit on its own rows. Wherever the fit needs a
// result for all rows, the members exchange their parts and all go on with the
// same total, so they stay in step without any other messages. The fit is
// deterministic: a member that is lost is rebuilt by running it again and
// answering its exchanges with the earlier results.
package team

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"slices"

	"github.com/goglm/goglm/internal/parallel"
)

// A Team is one member's link to the others. Every member makes the same calls
// in the same order, one at a time.
type Team interface {
	// Rank is the member's place, from 0. Rows are numbered through the members in that order.
	Rank() int
	// Add returns the values of all members, folded in order of rank by [parallel.Fold]. The result is the caller's own.
	Add(ctx context.Context, values []float64, peaks int) ([]float64, error)
	// Gather returns what each member passes, in order of rank. That may hold labels and single rows.
	Gather(ctx context.Context, own []byte) ([][]byte, error)
}

type key struct{}

// With returns a context under which a streamed fit is that of one member of a team.
func With(ctx context.Context, t Team) context.Context { return context.WithValue(ctx, key{}, t) }

// From returns the team of a context, or nil for a process that works alone.
func From(ctx context.Context) Team {
	t, _ := ctx.Value(key{}).(Team)
	return t
}

// Sum is [parallel.Sum] over this member's parts of the data, and then over the team, which may be nil.
func Sum(ctx context.Context, t Team, parts, size, peaks int, add func(part int, sum []float64) error) ([]float64, error) {
	const mostTasks = 96
	tasks := max(1, min(parts, mostTasks))
	sum, err := parallel.SumAndMax(ctx, tasks, size, peaks, func(task int, sum []float64) (err error) {
		for k := task * parts / tasks; k < (task+1)*parts/tasks && err == nil; k++ {
			if err = ctx.Err(); err == nil {
				err = add(k, sum)
			}
		}
		return err
	})
	if err != nil || t == nil || size == 0 {
		return sum, err
	}
	return t.Add(ctx, sum, peaks)
}

// Gather returns each member's value, in order of rank. The team may be nil.
func Gather[T any](ctx context.Context, t Team, own T) ([]T, error) {
	if t == nil {
		return []T{own}, nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(own); err != nil {
		return nil, err
	}
	messages, err := t.Gather(ctx, encoded.Bytes())
	all := make([]T, len(messages))
	for i, message := range messages {
		err = cmp.Or(err, gob.NewDecoder(bytes.NewReader(message)).Decode(&all[i]))
	}
	return all, err
}

// Union returns the distinct values of all members, in order.
func Union[T cmp.Ordered](ctx context.Context, t Team, own []T) ([]T, error) {
	all, err := Gather(ctx, t, own)
	values := slices.Concat(all...)
	slices.Sort(values)
	return slices.Compact(values), err
}
